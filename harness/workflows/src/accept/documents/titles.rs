//! What a heading says of the requirements under it.

use super::outline::Block;

/// The negation, and how "functional" begins, in English, French, Spanish, Portuguese, Italian,
/// German, Korean, Chinese and Japanese.
const NON_FUNCTIONAL: [(&str, &str); 10] = [
    ("non", "functional"),
    ("non", "fonctionnel"),
    ("no", "funcional"),
    ("não", "funciona"),
    ("nao", "funciona"),
    ("non", "funzional"),
    ("nicht", "funktional"),
    ("비", "기능"),
    (UNSPACED_NOT, "功能"),
    (UNSPACED_NOT, "機能"),
];
/// In languages that put no space between words.
const UNSPACED_NOT: &str = "非";
/// Headings of requirements, beside those that say "non-functional".
const TITLES: [&str; 11] = [
    "nfr",
    "nfrs",
    "quality attributes",
    "exigences fonctionnelles",
    "requisitos funcionales",
    "requisitos funcionais",
    "requisiti funzionali",
    "funktionale anforderungen",
    "기능 요구사항",
    "功能需求",
    "機能要件",
];
/// What stands before "requirements" in the others.
const KINDS: [&str; 9] = [
    "functional",
    "quality",
    "security",
    "performance",
    "reliability",
    "availability",
    "scalability",
    "usability",
    "accessibility",
];

/// The parts of a section of requirements that only explain it.
const ASIDES: [&str; 18] = [
    "overview",
    "introduction",
    "purpose",
    "scope",
    "out of scope",
    "summary",
    "description",
    "note",
    "notes",
    "legend",
    "conventions",
    "priorities",
    "assumptions",
    "key entities",
    "glossary",
    "references",
    "traceability",
    "traceability matrix",
];

/// "Functional & Non-functional" does not, since it heads both kinds.
pub fn says_non_functional(block: &Block) -> bool {
    let title = block.title().unwrap_or_default();
    NON_FUNCTIONAL.iter().any(|words| negations(&title, *words).next() == Some(true))
}

pub fn heads_requirements(title: &str) -> bool {
    let is_kind = |word| KINDS.contains(&word) || word == "and";
    TITLES.contains(&title)
        || title.strip_suffix(" requirements").is_some_and(|it| it.split(' ').all(is_kind))
        || NON_FUNCTIONAL.iter().any(|words| negations(title, *words).any(|it| it))
}

/// As in `### Requirement: Refunds`.
pub fn heads_one_requirement(block: &Block) -> bool {
    block.is_heading() && block.text().to_lowercase().starts_with("requirement:")
}

pub fn is_aside(title: &str) -> bool {
    ASIDES.contains(&title)
}

/// For each "functional" in the title, whether it is negated.
fn negations(title: &str, (not, functional): (&str, &str)) -> impl Iterator<Item = bool> {
    title.match_indices(functional).map(move |(at, _)| {
        let before = title[..at].trim_end().strip_suffix(not);
        before.is_some_and(|it| not == UNSPACED_NOT || it.is_empty() || it.ends_with(' '))
    })
}
