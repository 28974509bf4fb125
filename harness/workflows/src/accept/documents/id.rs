//! Recognises the id of a requirement at the start of a line.

use std::sync::LazyLock;

use regex::Regex;

/// What may stand before an id: bullets, ticks, emoji and a section's number. Then the id, whose
/// last part has a digit or is a single letter.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        ^ [^0-9A-Za-z\p{L}("“]* (?: [0-9]+ (?: \.[0-9]+ )* [.)]? \s+ \[? )?
        (?<id>
            (?: (?:NFR|FR|REQ) (?: [-_‐‑–] (?: [A-Za-z]+ [-_.‐‑] )* [A-Za-z]* | \s? )
              | (?i:NFR|FR|REQ) - )
            [0-9] [0-9A-Za-z]*
            (?: [-_.‐‑] (?: [A-Z]* [0-9] [0-9A-Za-z]* | [A-Za-z] (?-u:\b) ) )*
        )"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// The id that opens `line`, with plain hyphens, and the rest of the line.
pub fn opening(line: &str) -> Option<(String, &str)> {
    let id = OPENING.captures(line)?.name("id")?;
    let plain = |c: char| if c.is_ascii_graphic() { c } else { '-' };
    Some((id.as_str().chars().map(plain).collect(), &line[id.end()..]))
}

/// The ids that `id` is a part of, nearest first: `FR-01` for `FR-01.1`.
pub fn groups(id: &str) -> impl Iterator<Item = &str> {
    id.rmatch_indices(['.', '-']).map(|(at, _)| &id[..at])
}

/// Whether the id itself says that its requirement is functional. `REQ-001` leaves it open.
pub fn is_functional(id: &str) -> Option<bool> {
    let id = id.to_ascii_uppercase();
    if id.starts_with("NFR") || id.split(['-', '_', '.']).any(|it| matches!(it, "NFR" | "NF")) {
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
                   FR-A11Y-002 FR_7 FR-2.b fr-4";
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
}
