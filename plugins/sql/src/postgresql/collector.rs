//! Gathers the rows of one result as the server sends them.

use std::collections::HashMap;
use std::io;

use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{DataRowBody, Field, RowDescriptionBody};
use postgres_types::Oid;

use super::form::Form;
use crate::rows::{Cell, Rows};

/// The forms of the database's own types, such as enums and their arrays.
pub type Catalog = HashMap<Oid, Form>;

pub struct Collector {
    rows: Rows,
    /// Each column's type, and its form once that is known.
    columns: Vec<(Oid, Option<Form>)>,
    /// Rows that wait for a type to be looked up, which cannot happen while they arrive.
    held: Option<Vec<DataRowBody>>,
    /// How many more bytes may be held.
    room: usize,
}

impl Collector {
    pub fn new(body: &RowDescriptionBody, catalog: &Catalog, limit: usize) -> io::Result<Self> {
        let fields: Vec<_> = body.fields().collect()?;
        let names: Vec<_> = fields.iter().map(Field::name).collect();
        let column = |oid| (oid, Form::built_in(oid).or_else(|| catalog.get(&oid).cloned()));
        let columns: Vec<_> = fields.iter().map(|field| column(field.type_oid())).collect();
        let held = columns.iter().any(|(_, form)| form.is_none()).then(Vec::new);
        Ok(Self { rows: Rows::new(&names, limit), columns, held, room: limit })
    }

    pub fn push(&mut self, row: DataRowBody) -> io::Result<()> {
        if let Some(held) = &mut self.held
            && let Some(room) = self.room.checked_sub(row.buffer().len())
        {
            self.room = room;
            held.push(row);
            return Ok(());
        }
        self.stop_holding()?;
        self.decode(&row)
    }

    /// Counts a row that was too large to read.
    pub fn push_unread(&mut self) -> io::Result<()> {
        self.stop_holding()?;
        self.rows.push_unread();
        Ok(())
    }

    /// The types that must be in the catalog before [`Self::finish`].
    pub fn unknown_types(&self) -> Vec<Oid> {
        self.columns.iter().filter(|(_, form)| form.is_none()).map(|(oid, _)| *oid).collect()
    }

    pub fn finish(mut self, catalog: &Catalog) -> io::Result<Rows> {
        for (oid, form) in self.columns.iter_mut().filter(|(_, form)| form.is_none()) {
            *form = catalog.get(oid).cloned();
        }
        self.held.take().iter().flatten().try_for_each(|row| self.decode(row))?;
        Ok(self.rows)
    }

    /// Past the limit, the rows are cut anyway. Those so far are read as text, to be shown.
    fn stop_holding(&mut self) -> io::Result<()> {
        if let Some(held) = self.held.take() {
            held.iter().try_for_each(|row| self.decode(row))?;
            self.rows.mark_cut("rows");
            if matches!(self.columns.first(), Some((_, None))) {
                self.rows.mark_cut("value");
            }
        }
        Ok(())
    }

    fn decode(&mut self, row: &DataRowBody) -> io::Result<()> {
        let cells = fields(row)?.into_iter().zip(&self.columns).map(|(bytes, (_, form))| {
            bytes.map_or(Cell::Null, |bytes| form.as_ref().unwrap_or(&Form::Text).cell(bytes))
        });
        self.rows.push(&cells.collect::<Vec<_>>());
        Ok(())
    }
}

/// The text of each cell of a row; `None` for NULL.
pub fn fields(row: &DataRowBody) -> io::Result<Vec<Option<&[u8]>>> {
    row.ranges().map(|range| Ok(range.and_then(|range| row.buffer().get(range)))).collect()
}
