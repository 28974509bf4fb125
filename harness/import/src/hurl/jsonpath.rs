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
        steps: by_letters(steps.ok_or("the path does not start with $")?),
        is_plural: descends || outside_quotes.contains(['*', '?', ':', ',']),
        has_filter: outside_quotes.contains('?'),
        is_unordered: descends || outside_quotes.contains(".*"),
    })
}

/// Puts `exactly` after each comparison that could have a time on both sides.
fn by_letters(steps: &str) -> String {
    let may_be_a_time = |side: &str| {
        let side = side.trim_start_matches(['?', ' ']).trim_end();
        match side.strip_prefix(['\'', '"']).and_then(|it| it.strip_suffix(['\'', '"'])) {
            Some(inside) if inside.contains('\\') => true,
            Some(inside) => {
                text::split(inside, |it| Ok(it.into())).is_ok_and(|it| text::may_be_a_time(&it))
            }
            None => {
                side.starts_with(['@', '$'])
                    || side.starts_with("value")
                    || side.ends_with(" text}}")
            }
        }
    };
    let (mut ours, mut quote, mut escaped) = (String::new(), None, false);
    // For each open bracket, where its latest test starts and where that has its operator.
    let mut tests: Vec<(usize, Option<usize>)> = Vec::new();
    for letter in steps.chars() {
        match (quote, letter, tests.last_mut()) {
            (Some(open), ..) => quote = (letter != open || escaped).then_some(open),
            (_, '\'' | '"', _) => quote = Some(letter),
            (_, '[' | '(', _) => tests.push((ours.len() + 1, None)),
            (_, '=' | '<' | '>', Some((_, operator))) => _ = operator.get_or_insert(ours.len()),
            (_, ']' | ')' | '&' | '|' | ',', Some((start, operator))) => {
                if let Some(at) = operator.take()
                    && may_be_a_time(ours[*start..at].trim_end_matches('!'))
                    && may_be_a_time(ours[at..].trim_start_matches(['=', '<', '>']))
                {
                    ours.insert_str(ours.trim_end().len(), " exactly");
                }
                *start = ours.len() + 1;
                if matches!(letter, ']' | ')') {
                    tests.pop();
                }
            }
            _ => {}
        }
        escaped = letter == '\\' && !escaped;
        ours.push(letter);
    }
    ours
}

fn is_of_a_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '.' || letter == '_'
}
