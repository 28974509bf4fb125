//! Reads CSV as spreadsheets and people save it, with a first row that names the columns.

#[cfg(test)]
mod tests;

use std::path::Path;

use crate::check::is_variable_name;

/// No column's name has one of these, so the first in the header is the file's.
const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];

const HEADER: &str = "the first row names the columns, in letters, digits, `_` and `-`; take out any title or comment above it";

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Table {
    pub columns: Vec<String>,
    /// Each has a cell for every column.
    pub rows: Vec<Vec<String>>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Error {
    pub line: usize,
    pub message: String,
    pub help: &'static str,
}

struct Cell {
    text: String,
    quoted: bool,
}

impl Cell {
    fn is_blank(&self) -> bool {
        !self.quoted && self.text.trim().is_empty()
    }
}

/// Whether the file's extension is one that spreadsheets give such text.
pub fn is_named_so(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| ["csv", "tsv", "txt"].iter().any(|known| it.eq_ignore_ascii_case(known)))
}

/// `text` has its line endings as [`read_text`](super::read_text) leaves them.
pub fn parse(text: &str) -> Result<Table, Error> {
    let mut reader = Reader::new(text);
    let Some((line, header)) = reader.row()? else { return Ok(Table::default()) };
    // Spaces around the names show that the file is laid out for the eye.
    let padded = header.iter().any(|it| !it.quoted && it.text.trim() != it.text);
    let names: Vec<&str> = header.iter().map(|it| it.text.trim()).collect();
    let columns = columns(&names, line)?;
    let width = names.iter().rposition(|it| !it.is_empty()).map_or(0, |last| last + 1);
    let mut rows = Vec::new();
    while let Some((line, cells)) = reader.row()? {
        let error = |message: String, help| Err(Error { line, message, help });
        let is_named = |at: usize| names.get(at).is_some_and(|it| !it.is_empty());
        if cells.len() < width {
            let message = format!("this row has {} of the {width} cells", cells.len());
            return error(message, "give every row a cell for each column, even an empty one");
        }
        if let Some(at) =
            (0..cells.len()).find(|at| !is_named(*at) && !cells[*at].text.trim().is_empty())
        {
            let help = "the first row names the columns; put a cell that holds the delimiter in double quotes";
            return error(format!("cell {} is in a column with no name", at + 1), help);
        }
        let cells = cells.into_iter().enumerate().filter(|(at, _)| is_named(*at));
        let text =
            |Cell { text, quoted }| if padded && !quoted { text.trim().into() } else { text };
        let row: Vec<String> = cells.map(|(_, cell)| text(cell)).collect();
        if row == columns && columns.len() > 1 {
            return error("this row repeats the names of the columns".into(), "take it out");
        }
        rows.push(row);
    }
    Ok(Table { columns, rows })
}

fn columns(names: &[&str], line: usize) -> Result<Vec<String>, Error> {
    let mut columns = indexmap::IndexSet::new();
    for (number, name) in (1..).zip(names).filter(|(_, name)| !name.is_empty()) {
        // A file that lacks its header has data here, which may be secret.
        if !is_variable_name(name) {
            let message = format!("the name of column {number} cannot name a variable");
            return Err(Error { line, message, help: HEADER });
        }
        if !columns.insert((*name).to_owned()) {
            let message = format!("two columns are named `{name}`");
            return Err(Error { line, message, help: "give each a name of its own" });
        }
    }
    Ok(columns.into_iter().collect())
}

struct Reader<'a> {
    rest: &'a str,
    line: usize,
    delimiter: char,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        // Excel reads and writes the delimiter on a line of its own.
        for delimiter in DELIMITERS {
            if let Some(rest) = text.strip_prefix(&format!("sep={delimiter}\n")) {
                return Self { rest, line: 2, delimiter };
            }
        }
        let header = text.lines().find(|it| it.contains(char::is_alphanumeric)).unwrap_or_default();
        let delimiter = DELIMITERS.into_iter().find(|it| header.contains(*it)).unwrap_or(',');
        Self { rest: text, line: 1, delimiter }
    }

    /// The next row that is not blank, with its line.
    fn row(&mut self) -> Result<Option<(usize, Vec<Cell>)>, Error> {
        while !self.rest.is_empty() {
            let line = self.line;
            let mut cells = vec![self.cell()?];
            while let Some(rest) = self.rest.strip_prefix(self.delimiter) {
                self.rest = rest;
                cells.push(self.cell()?);
            }
            self.rest = self.rest.strip_prefix('\n').unwrap_or(self.rest);
            self.line += 1;
            if !cells.iter().all(Cell::is_blank) {
                return Ok(Some((line, cells)));
            }
        }
        Ok(None)
    }

    /// Reads up to the next delimiter or the end of the row.
    fn cell(&mut self) -> Result<Cell, Error> {
        let ends = [self.delimiter, '\n'];
        let Some(mut rest) = self.rest.trim_start_matches(' ').strip_prefix('"') else {
            let (text, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
            self.rest = rest;
            return Ok(Cell { text: text.to_owned(), quoted: false });
        };
        let unclosed = || Error {
            line: self.line,
            message: "a cell opens with a double quote, and does not end with one".into(),
            help: "close the quote, and write a quote within the cell twice: \"a \"\"b\"\"\"",
        };
        let mut text = String::new();
        loop {
            let (piece, after) = rest.split_once('"').ok_or_else(unclosed)?;
            text.push_str(piece);
            let Some(more) = after.strip_prefix('"') else {
                rest = after.trim_start_matches(' ');
                break;
            };
            text.push('"');
            rest = more;
        }
        if !rest.is_empty() && !rest.starts_with(ends) {
            return Err(unclosed());
        }
        self.rest = rest;
        self.line += text.matches('\n').count();
        Ok(Cell { text, quoted: true })
    }
}
