//! A JavaScript regular expression, in the syntax of `matches`.

use std::collections::HashSet;
use std::str::Chars;
use std::sync::LazyLock;

use regex::Regex;

use super::claim::{Atom, Claim, Subject};
use crate::draft::Why;
use crate::text::quote;

/// The characters that are two to JavaScript, such as emoji.
const PAIRS: &str = r"[^\x00-\uFFFF]";
/// What ends a line in JavaScript.
const LINE_ENDS: &str = r"\n\r\u2028\u2029";

#[derive(Debug, Clone)]
pub struct Pattern {
    /// It matches only where JavaScript's does.
    source: String,
    /// It matches wherever JavaScript's does.
    widest: String,
}

impl Pattern {
    pub fn is_found_in(&self, subject: &Subject) -> Claim {
        let test = |source| format!("matches {}", quote(source));
        Claim(vec![Atom { denied: Some(test(&self.widest)), ..subject.atom(test(&self.source)) }])
    }
}

pub fn translate(pattern: &str, flags: &str) -> Result<Pattern, Why> {
    let refusal = || format!("`matches` cannot say /{pattern}/{flags}");
    let known = "igms".chars().filter(|it| flags.contains(*it)).count();
    if known != flags.len() || pattern.contains("{{") {
        return Err(refusal());
    }
    // Unicode's cases are not JavaScript's, to which the Kelvin sign is no `k`.
    let ignores_case = flags.contains('i');
    let modes = flags.replace('g', "") + if ignores_case { "-u" } else { "" };
    let mut source = if modes.is_empty() { modes } else { format!("(?{modes})") };
    let (mut letters, mut counts_halves) = (pattern.chars(), false);
    while let Some(letter) = letters.next() {
        if is_malformed(letter, letters.as_str()) {
            return Err(refusal());
        }
        // With whether it matches each half of a pair.
        let (ours, is_wide) = match letter {
            '.' if flags.contains('s') => (".".into(), true),
            '.' => (format!("[^{LINE_ENDS}]"), true),
            '[' => class(&mut letters).ok_or_else(refusal)?,
            '\\' => {
                let is_wide = letters.as_str().starts_with(['D', 'S', 'W']);
                (escape(&mut letters, false).ok_or_else(refusal)?, is_wide)
            }
            _ if letter.len_utf16() > 1 && letters.as_str().starts_with(['*', '+', '?', '{']) => {
                return Err(refusal());
            }
            _ => (letter.into(), false),
        };
        let is_ascii =
            !is_wide && ours.is_ascii() && ![r"\u", r"\x", "[^"].iter().any(|it| ours.contains(it));
        let is_apart = ignores_case && !is_ascii;
        let ours = if is_apart { in_any_case(ours).ok_or_else(refusal)? } else { ours };
        let next = letters.as_str();
        counts_halves |= is_wide && !next.starts_with('*');
        let counted = match letter {
            _ if !is_wide || next.starts_with(['*', '+']) => ours,
            '.' if flags.contains('s') => r"[\x00-\uFFFF]".into(),
            '.' => format!(r"[\x00-\uFFFF--{LINE_ENDS}]"),
            _ => format!(r"[\x00-\uFFFF&&{ours}]"),
        };
        let (open, close) = if is_apart { ("(?u-i:", ")") } else { ("", "") };
        source.extend([open, &counted, close]);
    }
    Regex::new(&source).map_err(|_| refusal())?;
    let mut widest = source.clone();
    let or = if ignores_case { "|(?u-i)" } else { "|" };
    if counts_halves {
        widest.extend([or, PAIRS]);
    }
    if flags.contains('m') {
        widest.extend([or, r"[\r\u2028\u2029]"]);
    }
    Ok(Pattern { source, widest })
}

/// Whether what starts here has a meaning to us that it lacks in JavaScript, as `(?i)`, `a++` and `a{1, 2}` do.
fn is_malformed(letter: char, rest: &str) -> bool {
    let repeats = |it: &str| it.starts_with(['*', '+', '?', '{']);
    match letter {
        '(' => rest.starts_with('?') && !rest.starts_with("?:") && !rest.starts_with("?<"),
        '{' => {
            !rest.trim_start_matches(|it: char| it.is_ascii_digit() || it == ',').starts_with('}')
        }
        '^' | '$' => repeats(rest),
        '\\' => rest.strip_prefix('b').is_some_and(repeats),
        '*' | '+' | '?' | '}' => repeats(rest.strip_prefix('?').unwrap_or(rest)),
        _ => false,
    }
}

/// A letter or a class, with the other cases that JavaScript's `i` gives its letters.
fn in_any_case(ours: String) -> Option<String> {
    /// Each letter that has cases, with the capital that JavaScript compares in its place.
    static CAPITALS: LazyLock<Vec<(char, char)>> = LazyLock::new(|| {
        let with_capital = |letter: char| {
            let mut upper = letter.to_uppercase();
            let capital = upper.next().filter(|_| upper.next().is_none());
            (letter, capital.filter(|it| it.is_ascii() == letter.is_ascii()).unwrap_or(letter))
        };
        let has_cases = |it: &char| !it.to_uppercase().eq(it.to_lowercase());
        ('A'..='\u{ffff}').filter(has_cases).map(with_capital).collect()
    });
    let (regex, is_negated) = (Regex::new(&ours).ok()?, ours.starts_with("[^"));
    let (listed, others): (Vec<_>, Vec<_>) = CAPITALS
        .iter()
        .copied()
        .partition(|(letter, _)| regex.is_match(&letter.to_string()) != is_negated);
    let capitals: HashSet<char> = listed.into_iter().map(|(_, capital)| capital).collect();
    let more: String =
        others.into_iter().filter(|it| capitals.contains(&it.1)).map(|it| it.0).collect();
    Some(match (more.is_empty(), is_negated) {
        (true, _) => ours,
        (false, true) => format!("[{ours}--{more}]"),
        (false, false) => format!("[{ours}{more}]"),
    })
}

/// Reads on from a `[`. Gives our class, and whether it has all the halves of pairs.
fn class(letters: &mut Chars) -> Option<(String, bool)> {
    let is_negated = letters.as_str().starts_with('^');
    let (mut ours, mut has_halves) = (String::from("["), false);
    loop {
        match letters.next()? {
            // To JavaScript `[]` and `[^]` are whole classes.
            ']' if ours == "[" || ours == "[^" => return None,
            ']' => return Some((ours + "]", has_halves != is_negated)),
            '\\' => {
                // A range that ends so high may have the halves in it.
                let code = letters.as_str().strip_prefix('u');
                if code.is_some_and(|it| it.starts_with(|it| "defDEF".contains(it))) {
                    return None;
                }
                has_halves |= letters.as_str().starts_with(['D', 'S', 'W']);
                ours += &escape(letters, true)?;
            }
            // Ours nests classes, and has operators in them.
            letter @ ('[' | '&' | '~') => ours.extend(['\\', letter]),
            '-' if letters.as_str().starts_with('-') => return None,
            letter if letter.len_utf16() > 1 || letter > '\u{d7ff}' && ours.ends_with('-') => {
                return None;
            }
            letter => ours.push(letter),
        }
    }
}

/// JavaScript's digits and words are ASCII, and ours are Unicode's. Its white space is its own too.
fn escape(letters: &mut Chars, in_class: bool) -> Option<String> {
    Some(match (letters.next()?, in_class) {
        ('d', true) => "0-9".into(),
        ('d', false) => "[0-9]".into(),
        ('D', _) => "[^0-9]".into(),
        ('w', true) => "A-Za-z0-9_".into(),
        ('w', false) => "[A-Za-z0-9_]".into(),
        ('W', _) => "[^A-Za-z0-9_]".into(),
        ('b', false) => r"(?-u:\b)".into(),
        ('\\', _) => r"\x5C".into(),
        ('s', _) => r"[\s\uFEFF--\x85]".into(),
        ('S', _) => r"[^\s\uFEFF--\x85]".into(),
        (it @ ('n' | 'r' | 't' | 'f' | 'v'), _) => format!(r"\{it}"),
        (it @ ('x' | 'u'), _) => {
            let digits = (0..if it == 'x' { 2 } else { 4 })
                .map(|_| letters.next().filter(char::is_ascii_hexdigit));
            format!(r"\{it}{}", digits.collect::<Option<String>>()?)
        }
        (it, _) if it.is_ascii_alphanumeric() => return None,
        (it, _) => regex::escape(&it.to_string()),
    })
}

#[cfg(test)]
mod tests {
    use super::translate;

    #[test]
    fn a_pattern_keeps_its_meaning_or_is_refused() {
        assert_eq!(
            translate(r"^\d\/[\w[]\<$", "gi").unwrap().source,
            r"(?i-u)^[0-9]/[A-Za-z0-9_\[]<$"
        );
        for pattern in
            [r"(?=a)", r"(a)\1", "[^]a]", r"\p{L}", "[a--b]", "[😀]", "😀+", r"[^\0-\uffff]"]
        {
            assert!(translate(pattern, "").is_err(), "{pattern}");
        }
    }
}
