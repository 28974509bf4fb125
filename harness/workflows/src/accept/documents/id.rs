//! Recognises the id of a requirement, and where in a line it stands.

use std::sync::LazyLock;

use regex::{Match, Regex};

/// An id's last part has a digit or is a single letter.
const ID: &str = r"
    (?<id>
        (?: (?:NFR|FR|REQ) (?: [-_‐‑–] (?: [A-Za-z]+ [-_.‐‑] )* [A-Za-z]* | \s? )
          | SC [-‐‑] (?: [A-Z]+ - )*
          | (?i:NFR|FR|REQ) - )
        [0-9] [0-9A-Za-z]*
        (?: [-_.‐‑] (?: [A-Z]* [0-9] [0-9A-Za-z]* | [A-Za-z] (?-u:\b) ) )*
    )";

/// Bullets, ticks, emoji and punctuation.
const DECORATION: &str = r#"[^0-9A-Za-z\p{L}("“]*"#;

/// A number, a tag in brackets, a priority, or a word that announces an id.
const LABEL: &str = r"
    (?: \[ [^\]]+ \] | \( [^)]+ \)
      | (?i-u: [0-9]+ | P[0-9] | must | should | could | may | shall | have | high | medium | low
          | critical | optional | new | non | (?:non)?functional | requirement | req | id ) (?-u:\b) )";

fn compiled(pattern: &str) -> Regex {
    Regex::new(&format!("(?x){pattern}")).expect("the pattern is valid")
}

/// The id with plain hyphens.
fn plain(id: Match<'_>) -> String {
    id.as_str().chars().map(|c| if c.is_ascii_graphic() { c } else { '-' }).collect()
}

/// The id that `pattern` finds, and the rest of the line. A range such as `FR1-FR5` is no id.
fn split<'a>(pattern: &Regex, line: &'a str) -> Option<(String, &'a str)> {
    let found = pattern.captures(line)?.name("id")?;
    let id = plain(found);
    let is_range = id.split_once('-').is_some_and(|(from, to)| {
        from.ends_with(|c: char| c.is_ascii_digit()) && to.starts_with(&from[..2])
    });
    if is_range { None } else { Some((id, &line[found.end()..])) }
}

/// The id that opens `line`, after any decoration and a section's number, and the rest of the line.
pub fn opening(line: &str) -> Option<(String, &str)> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        compiled(&format!(r"^ {DECORATION} (?: [0-9]+ (?: \.[0-9]+ )* [.)]? \s+ \[? )? {ID}"))
    });
    split(&OPENING, line)
}

/// As [`opening`], but after labels: `[MUST] FR-002`, `Requirement FR-003`.
pub fn labelled(line: &str) -> Option<(String, &str)> {
    static LABELLED: LazyLock<Regex> =
        LazyLock::new(|| compiled(&format!("^ {DECORATION} (?: {LABEL} {DECORATION} )+? {ID}")));
    split(&LABELLED, line)
}

/// Whether the id of a [`labelled`] line follows a tag, which no sentence would begin with:
/// `[MUST]`, `P1`, `Should:`.
pub fn is_tagged(line: &str) -> bool {
    static TAGGED: LazyLock<Regex> = LazyLock::new(|| {
        let tag = format!(r"\[ [^\]]+ \] | \( [^)]+ \) | [A-Z] [A-Z0-9]+ \s | {LABEL} \s* [-–—:|]");
        compiled(&format!(
            "^ {DECORATION} (?: {LABEL} {DECORATION} )*? (?: {tag} ) {DECORATION} {ID}"
        ))
    });
    TAGGED.is_match(line)
}

/// Whether what follows an id goes on to other ids, or to other things: `and FR-2`, `and the rest`.
pub fn goes_on_listing(rest: &str) -> bool {
    let mut words = rest.split_whitespace();
    match words.next() {
        Some("and" | "or" | "&") => true,
        Some("to" | "through") => words.next().is_some_and(|it| opening(it).is_some()),
        first => first.is_some_and(|it| it.starts_with(',')),
    }
}

/// Whether `text` has nothing but labels, as a cell with a row's number or priority does.
pub fn is_only_labels(text: &str) -> bool {
    static LABELS: LazyLock<Regex> =
        LazyLock::new(|| compiled(&format!("^ {DECORATION} (?: {LABEL} {DECORATION} )* $")));
    LABELS.is_match(text)
}

/// The one id that follows a title, as in `Refunds (FR-003)` or `Refunds — FR-003`: the title, the
/// id and the rest of the line.
pub fn after_title(line: &str) -> Option<(&str, String, &str)> {
    static BRACKETED: LazyLock<Regex> = LazyLock::new(|| {
        compiled(&format!(r"\s* [(\[] (?i-u: ID :? \s* )? {ID} (?: [,;\s] [^)\]]* )? [)\]]"))
    });
    static LAST: LazyLock<Regex> =
        LazyLock::new(|| compiled(&format!(r"\s* [-–—:|] \s+ {ID} \s* $")));
    let found = BRACKETED.captures(line).or_else(|| LAST.captures(line))?;
    let (whole, id) = (found.get(0)?, found.name("id")?);
    if mentioned(whole.as_str()).count() > 1 {
        return None;
    }
    let (id, _) = opening(id.as_str())?;
    Some((&line[..whole.start()], id, &line[whole.end()..]))
}

/// Every id in `text`.
pub fn mentioned(text: &str) -> impl Iterator<Item = String> {
    static ANYWHERE: LazyLock<Regex> = LazyLock::new(|| compiled(&format!(r"(?-u:\b) {ID}")));
    ANYWHERE.find_iter(text).map(plain)
}

/// What `id` is a part of, nearest first: `FR-01` for `FR-01.1`, and `cart` for `cart/FR-1`.
pub fn groups(id: &str) -> impl Iterator<Item = &str> {
    let document = id.rfind('/').unwrap_or(0);
    let ends = id.rmatch_indices(['.', '-', '/']).take_while(move |(at, _)| *at >= document);
    ends.map(|(at, _)| &id[..at])
}

/// Whether the id itself says that its requirement is functional. `REQ-001` leaves it open.
pub fn is_functional(id: &str) -> Option<bool> {
    let id = id.to_ascii_uppercase();
    if id.starts_with("NFR")
        || id.starts_with("SC")
        || id.split(['-', '_', '.']).any(|it| matches!(it, "NFR" | "NF"))
    {
        return Some(false);
    }
    id.starts_with("FR").then_some(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_spelling_is_an_id() {
        let ids = "FR-001 FR-01.1 REQ-GHA-001 FR-AUTH-001 FR1 NFR001 NFR-P.1 NFR-P1 FR-003a \
                   FR-A11Y-002 FR_7 FR-2.b fr-4 SC-001";
        for id in ids.split_whitespace() {
            for rest in ["", ": It works", ". It works", " (Login)", "-based login"] {
                assert_eq!(opening(&format!("{id}{rest}")), Some((id.to_owned(), rest)));
            }
        }
    }

    #[test]
    fn decoration_before_and_inside_an_id_is_ignored() {
        for line in ["3.1 FR-001", "✅ FR-001", "[FR-001]", "FR‑001", "FR 001", "• FR-001"] {
            assert_eq!(opening(line).unwrap().0, "FR-001", "{line}");
        }
    }

    #[test]
    fn words_and_mentions_are_no_ids() {
        for line in ["FRONT-1", "REQUEST 2", "FR-CA", "NFR Design 10", "See FR-1", "(FR-1 too)"] {
            assert_eq!(opening(line), None, "{line}");
        }
    }

    #[test]
    fn a_range_and_a_wcag_criterion_are_no_ids() {
        for line in ["FR1-FR5: Accounts", "NFR1-NFR3", "SC 1.4.3 Contrast"] {
            assert_eq!(opening(line), None, "{line}");
        }
    }

    #[test]
    fn a_documents_name_is_one_group() {
        assert_eq!(groups("a-b/FR-1.2").collect::<Vec<_>>(), ["a-b/FR-1", "a-b/FR", "a-b"]);
    }
}
