//! Shortens text for reports. Mask it first: a cut can split a secret.

use std::borrow::Cow;

const MAX_LINES: usize = 50;
const MAX_BYTES: usize = 8 * 1024;
const MAX_LINE_BYTES: usize = 2000;

/// At most `max_chars` characters, of which the last is `…` if the text was cut.
pub fn clip(text: &str, max_chars: usize) -> Cow<'_, str> {
    if text.len() <= max_chars {
        return Cow::Borrowed(text);
    }
    let mut starts = text.char_indices().map(|(at, _)| at).skip(max_chars.saturating_sub(1));
    match (starts.next(), starts.next()) {
        _ if max_chars == 0 => Cow::Borrowed(""),
        (Some(last), Some(_)) => Cow::Owned(format!("{}…", &text[..last])),
        _ => Cow::Borrowed(text),
    }
}

/// At most 50 lines and about 8 KB of `output`, around the first line that holds `focus`, or else
/// from the start. Also says whether anything was left out.
pub fn excerpt(output: &str, focus: Option<&str>) -> (String, bool) {
    if output.len() <= MAX_BYTES && output.lines().nth(MAX_LINES).is_none() {
        return (output.to_owned(), false);
    }
    let at = focus.and_then(|focus| output.find(focus)).unwrap_or(0);
    let start = output[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let mut earlier = output[..start].lines().rev();
    let mut later = output[start..].lines();

    let mut lines = std::collections::VecDeque::new();
    lines.push_back(window(later.next().unwrap_or_default(), at - start));
    let mut bytes = lines[0].len();
    let mut whole = true;
    for turn in 1.. {
        // Sides take turns, until one runs out.
        let mut up = || earlier.next().map(|line| (line, true));
        let mut down = || later.next().map(|line| (line, false));
        let next = if turn % 2 == 0 { up().or_else(down) } else { down().or_else(up) };
        let Some((line, above)) = next else { break };
        let line = window(line, 0);
        bytes += line.len() + 1;
        if lines.len() == MAX_LINES || bytes > MAX_BYTES {
            whole = false;
            break;
        }
        if above { lines.push_front(line) } else { lines.push_back(line) }
    }
    let cut = !whole || lines.iter().any(|line| matches!(line, Cow::Owned(_)));
    (Vec::from(lines).join("\n"), cut)
}

/// The line, or if it is very long, the part of it around the byte `at`.
fn window(line: &str, at: usize) -> Cow<'_, str> {
    if line.len() <= MAX_LINE_BYTES {
        return Cow::Borrowed(line);
    }
    let boundary = |from: usize| (0..=from).rfind(|&at| line.is_char_boundary(at)).unwrap_or(0);
    let from = at.saturating_sub(MAX_LINE_BYTES / 4).min(line.len() - MAX_LINE_BYTES);
    let (start, end) = (boundary(from), boundary(from + MAX_LINE_BYTES));
    let mark = |cut: bool| if cut { "…" } else { "" };
    Cow::Owned([mark(start > 0), &line[start..end], mark(end < line.len())].concat())
}
