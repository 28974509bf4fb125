//! A JavaScript regular expression, in the syntax of `matches`.

use std::str::Chars;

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
    if flags.contains(|flag| !"igms".contains(flag)) || pattern.contains("{{") {
        return Err(refusal());
    }
    let modes = flags.replace('g', "");
    let mut source = if modes.is_empty() { modes } else { format!("(?{modes})") };
    let (mut letters, mut counts_halves) = (pattern.chars(), false);
    while let Some(letter) = letters.next() {
        // With whether it matches each half of a pair.
        let (ours, is_wide) = match letter {
            '.' if flags.contains('s') => (".".into(), true),
            '.' => (format!("[^{LINE_ENDS}]"), true),
            '[' => class(&mut letters).ok_or_else(refusal)?,
            '\\' => {
                let letter = letters.next();
                (
                    escape(letter, false).ok_or_else(refusal)?,
                    matches!(letter, Some('D' | 'S' | 'W')),
                )
            }
            _ if letter.len_utf16() > 1 && letters.as_str().starts_with(['*', '+', '?', '{']) => {
                return Err(refusal());
            }
            _ => (letter.into(), false),
        };
        let next = letters.as_str();
        counts_halves |= is_wide && !next.starts_with('*');
        let counted = match letter {
            _ if !is_wide || next.starts_with(['*', '+']) => ours,
            '.' if flags.contains('s') => r"[\x00-\uFFFF]".into(),
            '.' => format!(r"[\x00-\uFFFF--{LINE_ENDS}]"),
            _ => format!(r"[\x00-\uFFFF&&{ours}]"),
        };
        source += &counted;
    }
    regex::Regex::new(&source).map_err(|_| refusal())?;
    let mut widest = source.clone();
    if counts_halves {
        widest.extend(["|", PAIRS]);
    }
    if flags.contains('m') {
        widest += r"|[\r\u2028\u2029]";
    }
    Ok(Pattern { source, widest })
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
                let letter = letters.next();
                // A range that ends so high may have the halves in it.
                if letter == Some('u') && letters.as_str().starts_with(|it| "defDEF".contains(it)) {
                    return None;
                }
                has_halves |= matches!(letter, Some('D' | 'S' | 'W'));
                ours += &escape(letter, true)?;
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
fn escape(letter: Option<char>, in_class: bool) -> Option<String> {
    Some(match (letter?, in_class) {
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
        (it @ ('n' | 'r' | 't' | 'f' | 'v' | 'x' | 'u'), _) => format!(r"\{it}"),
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
            r"(?i)^[0-9]/[A-Za-z0-9_\[]<$"
        );
        for pattern in
            [r"(?=a)", r"(a)\1", "[^]a]", r"\p{L}", "[a--b]", "[😀]", "😀+", r"[^\0-\uffff]"]
        {
            assert!(translate(pattern, "").is_err(), "{pattern}");
        }
    }
}
