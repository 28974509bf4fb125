//! Postman's names for statuses. It compares them with the response's reason phrase, and takes the
//! usual name if that is empty.

use super::claim::{Claim, Subject};
use crate::draft::Why;
use crate::text;

/// Each with its word in a chain, if it has one.
const STATUSES: &[(&str, &str, u16)] = &[
    ("ok", "OK", 200),
    ("", "Created", 201),
    ("accepted", "Accepted", 202),
    ("withoutContent", "No Content", 204),
    ("badRequest", "Bad Request", 400),
    ("unauthorized", "Unauthorized", 401),
    ("forbidden", "Forbidden", 403),
    ("notFound", "Not Found", 404),
    ("", "Conflict", 409),
    ("rateLimited", "Too Many Requests", 429),
];

/// `pm.response.to.have.status("OK")`.
pub fn named(name: &str) -> Claim {
    let (reason, quoted) = (Subject::path("reason"), text::value(&name.into()));
    match STATUSES.iter().find(|it| it.1 == name) {
        Some((.., code)) => has_code(*code).and(reason.that(format!("in [{quoted}, '']"))),
        None => reason.that(format!("== {quoted}")).stricter(),
    }
}

/// `pm.response.to.be.ok`. With `not`, both the code and the name must be others.
pub fn of_word(word: &str, not: bool) -> Option<Result<Claim, Why>> {
    let (_, name, code) = STATUSES.iter().find(|it| it.0 == word && !word.is_empty())?;
    let (reason, name) = (Subject::path("reason").apply("upper"), name.to_uppercase());
    Some(if not {
        has_code(*code).negated().map(|it| it.and(reason.that(format!("!= '{name}'"))))
    } else {
        Ok(has_code(*code).and(reason.that(format!("in ['{name}', '']"))))
    })
}

fn has_code(code: u16) -> Claim {
    Subject::path("status").that(format!("== {code}"))
}
