//! What becomes of a statement's rows as they arrive.

use std::io;

use super::column::Column;
use super::packet::Fields;
use crate::rows::{Cell, Rows};

pub trait Results {
    /// The size of the largest row to read, in bytes.
    fn limit(&self) -> usize;

    fn row(&mut self, row: Fields) -> io::Result<()>;

    /// A result with rows begins.
    fn begin(&mut self, _columns: Vec<Column>) {}

    /// A result has no rows.
    fn changed(&mut self, _count: u64) {}

    fn too_large(&mut self) -> io::Result<()> {
        Err(io::Error::other("a row is too large"))
    }
}

/// Keeps the last result that has rows, for the observation.
pub struct Collector {
    pub rows: Rows,
    columns: Vec<Column>,
    /// Whether the rows are those of a prepared statement.
    is_binary: bool,
    offset: String,
    limit: usize,
}

impl Collector {
    pub fn new(is_binary: bool, offset: String, limit: usize) -> Self {
        Self { rows: Rows::default(), columns: Vec::new(), is_binary, offset, limit }
    }
}

impl Results for Collector {
    fn limit(&self) -> usize {
        self.limit
    }

    fn row(&mut self, mut row: Fields) -> io::Result<()> {
        let mut cells = Vec::with_capacity(self.columns.len());
        if self.is_binary {
            // After the first byte and two spare bits, each column has a bit that says NULL.
            const FIRST_BIT: usize = 10;
            let nulls = row.take((FIRST_BIT + self.columns.len()).div_ceil(8))?;
            for (bit, column) in (FIRST_BIT..).zip(&self.columns) {
                let is_null = nulls[bit / 8] >> (bit % 8) & 1 == 1;
                cells.push(if is_null {
                    Cell::Null
                } else {
                    column.binary_cell(&mut row, &self.offset)?
                });
            }
        } else {
            for column in &self.columns {
                let cell = row.cell()?.map(|it| column.text_cell(it, &self.offset));
                cells.push(cell.transpose()?.unwrap_or(Cell::Null));
            }
        }
        self.rows.push(&cells);
        Ok(())
    }

    fn begin(&mut self, columns: Vec<Column>) {
        let names: Vec<_> = columns.iter().map(|it| it.name.as_str()).collect();
        self.rows = Rows::new(&names, self.limit).reading_text_as_json();
        self.columns = columns;
    }

    fn changed(&mut self, count: u64) {
        if self.columns.is_empty() {
            self.rows = Rows::changed(count);
        }
    }

    fn too_large(&mut self) -> io::Result<()> {
        self.rows.push_unread();
        Ok(())
    }
}

/// The rows of a query of our own, with NULL as empty text.
pub struct Texts {
    pub rows: Vec<Vec<String>>,
    /// How many more bytes may come.
    room: usize,
}

impl Default for Texts {
    fn default() -> Self {
        Self { rows: Vec::new(), room: 16 << 20 }
    }
}

impl Results for Texts {
    fn limit(&self) -> usize {
        self.room
    }

    fn row(&mut self, mut row: Fields) -> io::Result<()> {
        let Some(room) = self.room.checked_sub(row.0.len()) else { return self.too_large() };
        let mut cells = Vec::new();
        while !row.0.is_empty() {
            cells.push(String::from_utf8_lossy(row.cell()?.unwrap_or_default()).into());
        }
        self.room = room;
        self.rows.push(cells);
        Ok(())
    }
}
