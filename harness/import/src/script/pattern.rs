//! A JavaScript regular expression, in the syntax of `matches`.

use crate::draft::Why;

pub fn translate(pattern: &str, flags: &str) -> Result<String, Why> {
    let refusal = || format!("`matches` cannot say /{pattern}/{flags}");
    if flags.contains(|flag| !"igms".contains(flag)) || pattern.contains("{{") {
        return Err(refusal());
    }
    let modes = flags.replace('g', "");
    let mut ours = if modes.is_empty() { modes } else { format!("(?{modes})") };
    let (mut letters, mut in_class) = (pattern.chars().peekable(), false);
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => ours += &escape(letters.next(), in_class).ok_or_else(refusal)?,
            // Ours nests classes, and has operators in them.
            '[' | '&' | '~' if in_class => ours.extend(['\\', letter]),
            '-' if in_class && letters.peek() == Some(&'-') => return Err(refusal()),
            // To JavaScript `[]` and `[^]` are whole classes.
            ']' if in_class
                && (ours.ends_with("[^") || ours.ends_with('['))
                && !ours.ends_with(r"\[") =>
            {
                return Err(refusal());
            }
            _ => {
                in_class = letter == '[' || (in_class && letter != ']');
                ours.push(letter);
            }
        }
    }
    regex::Regex::new(&ours).map(|_| ours).map_err(|_| refusal())
}

/// JavaScript's digits and words are ASCII, and ours are Unicode's.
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
        (it @ ('s' | 'S' | 'n' | 'r' | 't' | 'f' | 'v' | 'x' | 'u'), _) => format!(r"\{it}"),
        (it, _) if it.is_ascii_alphanumeric() => return None,
        (it, _) => regex::escape(&it.to_string()),
    })
}

#[cfg(test)]
mod tests {
    use super::translate;

    #[test]
    fn a_pattern_keeps_its_meaning_or_is_refused() {
        assert_eq!(translate(r"^\d\/[\w[]\<$", "gi").unwrap(), r"(?i)^[0-9]/[A-Za-z0-9_\[]<$");
        for pattern in [r"(?=a)", r"(a)\1", "[^]a]", r"\p{L}", "[a--b]"] {
            assert!(translate(pattern, "").is_err(), "{pattern}");
        }
    }
}
