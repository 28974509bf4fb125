//! Tells by a header's name that its value is a credential, which a line to paste must not show.

/// Whether a header, or gRPC metadata, is named like `Cookie`, `X-Api-Key` or `accessToken`.
pub fn is_credential(name: &str) -> bool {
    const WORDS: [&str; 4] = ["auth", "bearer", "cookie", "pwd"];
    // Names often come in lower case, where camel case no longer parts their words.
    const ENDINGS: [&str; 9] = [
        "authorization",
        "credential",
        "credentials",
        "jwt",
        "passphrase",
        "passwd",
        "password",
        "secret",
        "token",
    ];
    const PAIRS: [&str; 12] = [
        "accesskey",
        "apikey",
        "appkey",
        "authkey",
        "encryptionkey",
        "masterkey",
        "privatekey",
        "secretkey",
        "sessionid",
        "sessionkey",
        "signingkey",
        "subscriptionkey",
    ];
    const SEPARATORS: [char; 3] = ['-', '_', '.'];
    let name = name.to_ascii_lowercase();
    let is_telling =
        |word: &str| WORDS.contains(&word) || ENDINGS.iter().any(|it| word.ends_with(it));
    let joined = name.replace(SEPARATORS, "");
    // Spares most headers the twelve searches.
    let may_have_pair = joined.contains("key") || joined.contains("id");
    name != "access-control-allow-credentials"
        && (name.split(SEPARATORS).any(is_telling)
            || may_have_pair && PAIRS.iter().any(|it| joined.contains(it)))
}
