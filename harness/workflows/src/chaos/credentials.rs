//! Which requests rest on credentials, and how to leave those off.

use std::sync::LazyLock;

use regex::Regex;
use uat_plugin_api::request::{Field, HttpRequest};

use super::input::inputs;
use super::request::Request;
use super::step::Step;

/// What a request shows to say who sends it. Each is a stronger sign of need than the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Credentials {
    None,
    /// Whatever cookies signing in has left.
    Session,
    /// Those that the verifier's settings give every request.
    Default,
    /// Those written in the check itself.
    Own,
}

/// The credentials of a request that comes after `setups` and the `steps` of its own recipe.
pub fn carried(request: Request, setups: &[&Step], steps: &[Step]) -> Credentials {
    let data = request.data;
    let any_credential = |headers: &[Field]| headers.iter().any(|it| is_credential(&it.name));
    let same_jar = |step: &&Step| step.kind() == request.step.kind();
    // A setup exists to sign in, whatever it calls that. Cookies from elsewhere may be anyone's.
    let mut in_setups = setups.iter().copied().filter(same_jar).filter_map(Request::of);
    let mut in_steps = steps.iter().filter(same_jar).filter_map(Request::of);
    if data.auth.is_some() || any_credential(&data.headers) {
        Credentials::Own
    } else if any_credential(&data.default_headers) {
        Credentials::Default
    } else if data.cookies
        && (in_setups.any(|it| it.is_write() || opens_session(it)) || in_steps.any(opens_session))
    {
        Credentials::Session
    } else {
        Credentials::None
    }
}

/// Whether the request is one that somebody with no credentials yet must be able to make: signing
/// in, up or out. One with credentials of its own and a password is an administrator's, say.
pub fn is_way_in(request: Request, credentials: Credentials) -> bool {
    const ALWAYS: [&str; 7] =
        ["login", "logon", "logout", "signin", "signout", "signup", "authenticate"];
    const USUALLY: [&str; 6] = ["auth", "register", "session", "sessions", "token", "tokens"];
    let shape = request.shape();
    let last = shape.trim_end_matches('/').rsplit('/').next().unwrap_or("");
    let has_password =
        request.data.auth.as_ref().is_some_and(|it| it.eq_ignore_ascii_case("basic"));
    let names: Vec<_> = inputs(request).iter().map(|it| squeezed(&it.name)).collect();
    let has = |words: &[&str]| names.iter().any(|name| words.iter().any(|it| name.contains(it)));
    let names_an_account = has(&["password", "passwd", "passphrase"])
        && has(&["user", "mail", "account", "login", "name"]);
    mentions(last, &ALWAYS)
        || USUALLY.contains(&&*squeezed(last))
            && (credentials < Credentials::Own || has_password || names_an_account)
        || names_an_account && credentials < Credentials::Own
}

/// Fetching the form does not sign anybody in.
fn opens_session(request: Request) -> bool {
    let shows_something = request.is_write()
        || !inputs(request).is_empty()
        || request.data.auth.is_some()
        || request.step.check.captures.is_empty();
    shows_something && is_way_in(request, Credentials::None)
}

/// The request with no credentials. It follows no redirect, since that is the answer.
pub fn leave_off(request: &HttpRequest) -> HttpRequest {
    let mut bare = request.clone();
    bare.headers.retain(|it| !is_credential(&it.name));
    bare.default_headers.retain(|it| !is_credential(&it.name));
    (bare.auth, bare.cookies, bare.follow) = (None, false, false);
    bare
}

fn is_credential(header: &str) -> bool {
    const SIGNS: [&str; 7] =
        ["authorization", "cookie", "token", "secret", "password", "apikey", "accesskey"];
    const NO_IDENTITY: [&str; 4] = ["csrf", "xsrf", "idempotency", "verification"];
    let name = squeezed(header);
    let has_word = |word: &str| header.split(['-', '_']).any(|it| it.eq_ignore_ascii_case(word));
    (SIGNS.iter().any(|it| name.contains(it)) || has_word("auth"))
        && !NO_IDENTITY.iter().any(|it| name.contains(it))
}

/// A name in lower case, without what parts its words.
fn squeezed(name: &str) -> String {
    name.to_lowercase().replace(['-', '_'], "")
}

/// Whether one of `words` stands in `text` whole, or split in two as in `sign-in` and `signIn`.
pub fn mentions(text: &str, words: &[&str]) -> bool {
    static PIECE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[A-Z]?[a-z]+|[A-Z]+").expect("the pattern is valid"));
    let pieces: Vec<_> = PIECE.find_iter(text).map(|it| it.as_str().to_lowercase()).collect();
    let mut runs = pieces.windows(1).chain(pieces.windows(2));
    runs.any(|run| words.contains(&run.concat().as_str()))
}

#[cfg(test)]
mod tests {
    use super::mentions;

    #[test]
    fn a_word_is_not_found_across_or_inside_other_words() {
        let has = |text| mentions(text, &["login", "signin"]);
        assert!(["login.php", "/users/sign_in?next=/", "doSignIn", "LOGIN"].into_iter().all(has));
        assert!(!["catalog-index", "design-inbox", "blogin"].into_iter().any(has));
    }
}
