//! The expectations that a script makes under one condition, and the shortest way to write them.

use super::claim::{Atom, Claim};

#[derive(Debug, Default)]
pub struct Findings {
    pub asserted: Vec<Atom>,
    /// What must be so for the script not to throw, or for an expectation to mean what it does.
    pub needed: Vec<Atom>,
}

impl Findings {
    pub fn has(&self, claim: &Claim) -> bool {
        claim.0.iter().all(|wanted| self.asserted.iter().any(|it| it.line() == wanted.line()))
    }

    /// Leaves out what other lines, those of `outer` or the paths that are `captured`, already ask for.
    pub fn lines(&self, outer: &[Atom], captured: &[&str]) -> Vec<String> {
        let stated = || self.asserted.iter().chain(outer);
        let all = || stated().chain(&self.needed);
        let is_news = |atom: &&Atom| {
            let path = &*atom.subject.text;
            let same = || all().filter(|it| it.subject.text == path && it.line() != atom.line());
            let is_entered = || {
                let present = all().filter(|it| !it.asks_for_absence()).map(|it| &*it.subject.text);
                present.chain(captured.iter().copied()).any(|it| is_below(it, path))
            };
            let is_stated = |path: &str, tests: &[&str]| {
                let mut same = stated().filter(|it| it.subject.text == path);
                same.any(|it| tests.iter().any(|test| it.test.starts_with(test)))
            };
            match &*atom.predicate() {
                "exists" if let Some(path) = path.strip_suffix(" utf16length") => {
                    !is_stated(path, &["contains "])
                }
                "is string" => {
                    let operands = stated().filter_map(|it| Some(it.test.split_once(' ')?.1));
                    let subjects = stated().map(|it| &*it.subject.text);
                    let mut used = subjects.chain(operands).chain(captured.iter().copied());
                    !is_stated(path, &["startswith ", "endswith "])
                        && !used.any(|it| is_made_of_a_string(it, path))
                }
                "is object" => !stated().any(|it| {
                    let rest = it.subject.text.strip_prefix(path);
                    !it.asks_for_absence() && rest.is_some_and(|it| it.starts_with(['.', '[']))
                }),
                "exists" => !is_entered() && same().all(Atom::asks_for_absence),
                "!= null" => !is_entered() && !same().any(rules_out_null),
                "not is object" => {
                    let indexed = format!("{path}[0]");
                    let counted = format!("{path} utf16length ");
                    !all().any(|it| it.line().trim_start_matches("every ").starts_with(&counted))
                        && !same().any(|it| matches!(&*it.predicate(), "is array" | "is string"))
                        && !all().any(|it| {
                            it.subject.text.starts_with(&indexed) && !it.asks_for_absence()
                        })
                }
                _ => true,
            }
        };
        let known: Vec<_> = outer.iter().map(Atom::line).collect();
        let mut lines = Vec::new();
        for line in self.asserted.iter().chain(self.needed.iter().filter(is_news)).map(Atom::line) {
            if !lines.contains(&line) && !known.contains(&line) {
                lines.push(line);
            }
        }
        lines
    }
}

/// Whether `longer` can have a value only if `path` has one that is not null.
fn is_below(longer: &str, path: &str) -> bool {
    longer.strip_prefix(path).is_some_and(|rest| rest.starts_with(['.', '[', ' ']))
}

/// Whether `longer` can have a value only if `path` is a string.
fn is_made_of_a_string(longer: &str, path: &str) -> bool {
    let rest = longer.strip_prefix(path).unwrap_or_default();
    [" lower", " upper", " trim"].iter().any(|it| rest.starts_with(it))
}

fn rules_out_null(atom: &Atom) -> bool {
    let predicate = atom.predicate();
    predicate.starts_with("is ") && predicate != "is null"
        || predicate.starts_with("not in [null")
        || ["contains ", "startswith ", "endswith "].iter().any(|it| atom.test.starts_with(it))
}
