//! Finds the requirements that one block defines by their ids.

use std::sync::LazyLock;

use regex::Regex;

use super::id;
use super::outline::{Block, Shape, words};

/// What stands between an id and its text.
const SEPARATORS: [char; 6] = [':', '：', '-', '–', '—', '|'];

/// How an id is placed. Of two definitions of one id, that with the greater form counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// In a table of contents or of traceability, or first of several that a sentence is about.
    Recap,
    /// After a label, a title or other cells.
    Inside,
    Opening,
}

#[derive(Debug)]
pub struct Defined {
    pub id: String,
    pub text: String,
    pub form: Form,
}

impl Defined {
    pub fn new(id: String, text: &str, form: Form) -> Self {
        let is_filler = |c: char| c.is_whitespace() || SEPARATORS.contains(&c);
        let text = words(text.trim_start_matches(['.', ']', ')']).trim_matches(is_filler));
        Self { id, text, form }
    }
}

/// What each of the blocks defines.
pub fn defined_in(blocks: &[Block]) -> Vec<Vec<Defined>> {
    static ID_TITLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?i)^\s*((n?fr|req\.?|requirement)[-_ ]*)?(id|identifier|code|key|no\.?|#)\s*$",
        )
        .expect("the pattern is valid")
    });
    let mut id_columns = Vec::new();
    let each = blocks.iter().map(|block| {
        if block.shape != Shape::Row {
            id_columns.clear();
            return in_lines(block);
        }
        let cells = block.parts.iter().enumerate();
        id_columns.extend(cells.filter(|(_, it)| ID_TITLE.is_match(it)).map(|(at, _)| at));
        in_row(&block.parts, &id_columns).into_iter().collect()
    });
    each.collect()
}

fn in_row(cells: &[String], id_columns: &[usize]) -> Option<Defined> {
    let first = cells.iter().position(|it| !id::is_only_labels(it) || id::labelled(it).is_some());
    let mut columns = [0].into_iter().chain(first).chain(id_columns.iter().copied());
    columns.find_map(|column| {
        let cell = cells.get(column)?;
        let (id, rest, form) = match id::opening(cell) {
            Some((id, rest)) if column == 0 => (id, rest, Form::Opening),
            opening => {
                let found = opening.or_else(|| id::labelled(cell));
                let (id, rest) = found.filter(|(_, rest)| !id::goes_on_listing(rest))?;
                (id, rest, Form::Inside)
            }
        };
        // Cells of one word hold a priority or a status.
        let after = || cells[column + 1..].iter().map(|it| it.trim()).filter(|it| !it.is_empty());
        let mut pieces: Vec<_> = after().filter(|cell| cell.contains(' ')).collect();
        if pieces.is_empty() {
            pieces.extend(after().take(1));
        }
        Some(Defined::new(id, &format!("{rest} — {}", pieces.join(" — ")), form))
    })
}

fn in_lines(block: &Block) -> Vec<Defined> {
    let mut defined = Vec::<Defined>::new();
    for (number, line) in block.parts.iter().enumerate() {
        // One definition a line, with no blank lines between, is one paragraph to markdown.
        let is_definition = |(_, rest): &(String, &str)| {
            let rest = rest.trim_start();
            number == 0
                || rest.starts_with(SEPARATORS)
                || !defined.is_empty() && rest.starts_with(char::is_uppercase)
        };
        let labelled = || {
            let found = id::labelled(line).filter(|(_, rest)| !id::goes_on_listing(rest))?;
            let is_tagged = id::is_tagged(line) && (number == 0 || !defined.is_empty());
            // "Requirement FR-2 is met" only speaks of one.
            let is_sentence =
                !block.is_heading() && found.1.trim_start().starts_with(char::is_lowercase);
            (is_tagged || is_definition(&found) && !is_sentence).then_some(found)
        };
        if let Some((id, rest)) = id::opening(line).filter(is_definition) {
            let form = if id::goes_on_listing(rest) { Form::Recap } else { Form::Opening };
            defined.push(Defined { id, text: rest.to_owned(), form });
        } else if let Some((id, rest)) = labelled() {
            defined.push(Defined { id, text: rest.to_owned(), form: Form::Inside });
        } else if let Some((title, id, rest)) = id::after_title(line)
            && (block.is_heading() || rest.trim_start().starts_with([':', '：']))
        {
            defined.push(Defined { id, text: format!("{title}{rest}"), form: Form::Inside });
        } else if let Some(last) = defined.last_mut() {
            last.text.extend([" ", line]);
        }
    }
    defined.into_iter().map(|it| Defined::new(it.id, &it.text, it.form)).collect()
}
