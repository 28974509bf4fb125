//! Lays rows out as text for a person.

/// Rows past this many are counted but not shown.
const MAX_ROWS: usize = 10_000;
/// A longer cell is shown whole, and pushes its neighbours aside.
const MAX_PADDING: usize = 40;

#[derive(Default)]
pub struct Table {
    /// The headings, then the rows.
    lines: Vec<Vec<String>>,
}

impl Table {
    pub fn new(headings: Vec<String>) -> Self {
        Self { lines: vec![headings] }
    }

    pub fn headings(&self) -> &[String] {
        self.lines.first().map_or(&[], Vec::as_slice)
    }

    pub fn push(&mut self, cells: impl Iterator<Item = String>) {
        if self.lines.len() <= MAX_ROWS {
            self.lines.push(cells.collect());
        }
    }

    /// The table, closed by a line that gives `row_count`.
    pub fn render(&self, row_count: u64) -> String {
        let noun = if row_count == 1 { "row" } else { "rows" };
        let Some((headings, rows)) = self.lines.split_first() else {
            return format!("({row_count} {noun} changed)");
        };
        let mut widths = vec![0; headings.len()];
        for line in &self.lines {
            for (width, cell) in widths.iter_mut().zip(line) {
                *width = cell.chars().take(MAX_PADDING).count().max(*width);
            }
        }

        let mut text = String::new();
        write_line(&mut text, headings, &widths, " | ");
        let rules: Vec<_> = widths.iter().map(|width| "-".repeat(*width)).collect();
        write_line(&mut text, &rules, &widths, "-+-");
        for row in rows {
            write_line(&mut text, row, &widths, " | ");
        }
        if rows.len() as u64 == row_count {
            text + &format!("({row_count} {noun})")
        } else {
            text + &format!("({row_count} {noun}, {} shown)", rows.len())
        }
    }
}

fn write_line(text: &mut String, cells: &[String], widths: &[usize], separator: &str) {
    for (index, (cell, width)) in cells.iter().zip(widths).enumerate() {
        text.push_str(cell);
        if index + 1 < cells.len() {
            text.extend(std::iter::repeat_n(' ', width - cell.chars().take(*width).count()));
            text.push_str(separator);
        }
    }
    text.push('\n');
}
