//! Which values of a dotenv file are secrets. Such files exist to hold them, so more names count
//! than in the environment at large.

use uat_lang::check::Masker;

pub fn learn(name: &str, value: &str, masker: &Masker) {
    masker.add_variable(name, value);
    let name = name.to_ascii_uppercase();
    let words: Vec<_> = name.split(['_', '.', '-']).collect();
    let has = |word| words.contains(&word);
    match words.last().copied().unwrap_or_default() {
        "PASS" | "PW" | "PWD" if words.len() > 1 => masker.add_variable("password", value),
        "KEY" | "KEYS" | "SALT" | "PEPPER" | "CREDENTIALS" | "TOKENS" | "DSN" if !has("PUBLIC") => {
            masker.add_variable("secret", value);
        }
        // These say where a secret is, or how it is treated.
        "FILE" | "PATH" | "DIR" | "URL" | "NAME" | "HEADER" => {}
        _ if has("SECRET") || has("SECRETS") => masker.add_variable("secret", value),
        _ => {}
    }
}
