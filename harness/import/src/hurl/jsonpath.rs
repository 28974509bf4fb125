//! Hurl's JSONPath as one of ours. Both are RFC 9535, but Hurl pastes a variable into the text.

use super::syntax::placeholders;
use crate::draft::Why;
use crate::text::{self, Piece};

pub struct Path {
    /// What follows the `$`.
    pub steps: String,
    /// It can match several values.
    pub is_plural: bool,
    pub has_filter: bool,
    /// Its matches may be an object's members, which come in no agreed order.
    pub is_unordered: bool,
}

pub fn translate(written: &[Piece]) -> Result<Path, Why> {
    let (mut pieces, mut outside_quotes) = (Vec::new(), String::new());
    let (mut quote, mut escaped, mut depth) = (None, false, 0_usize);
    for piece in written {
        let part = match piece {
            Piece::Text(part) => part,
            Piece::Placeholder(name) => {
                pieces.push(Piece::Placeholder(match quote {
                    Some(_) => name.clone(),
                    None if depth > 0 && !outside_quotes.ends_with(is_of_a_name) => {
                        format!("{name} number")
                    }
                    None => return Err("a variable stands for a part of the path".into()),
                }));
                continue;
            }
        };
        if quote.is_some() && has_a_time(part) || part.split(['\'', '"']).any(has_a_time) {
            return Err("a filter compares times as instants here".into());
        }
        let mut ours = String::new();
        for letter in part.chars() {
            ours.push(letter);
            match (quote, letter) {
                (Some(open), _) if letter == open && !escaped => quote = None,
                (Some(_), _) => {}
                (None, '\'' | '"') => quote = Some(letter),
                (None, '-') if outside_quotes.ends_with(char::is_alphabetic) => {
                    return Err(
                        "Hurl 8 refuses a name with a hyphen, unless it is in brackets".into()
                    );
                }
                (None, ' ') if depth == 0 => return Err("the path has a space".into()),
                (None, _) => {
                    depth =
                        (depth + usize::from(letter == '[')).saturating_sub((letter == ']').into());
                    if letter == '$' && depth > 0 {
                        ours.push_str(".json");
                    }
                    outside_quotes.push(letter);
                }
            }
            escaped = letter == '\\' && !escaped;
        }
        pieces.push(Piece::Text(ours));
    }
    // In quotes by itself, a placeholder would keep its value's type.
    let mut steps = text::join(&pieces)?;
    for name in placeholders(written) {
        for quote in ['\'', '"'] {
            steps = steps
                .replace(&format!("{quote}{{{{{name}}}}}{quote}"), &format!("{{{{{name} text}}}}"));
        }
    }
    let steps = steps.strip_prefix('$').filter(|it| it.is_empty() || it.starts_with(['.', '[']));
    let descends = outside_quotes.contains("..");
    Ok(Path {
        steps: steps.ok_or("the path does not start with $")?.into(),
        is_plural: descends || outside_quotes.contains(['*', '?', ':', ',']),
        has_filter: outside_quotes.contains('?'),
        is_unordered: descends || outside_quotes.contains(".*"),
    })
}

fn is_of_a_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '.' || letter == '_'
}

/// Whether the text starts as an RFC 3339 time does. We take two spellings of one instant for equal.
pub fn has_a_time(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T' | b't' | b' ', b'0'..=b'9', ..]
    )
}
