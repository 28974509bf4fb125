//! Builds the observation of a result as its rows arrive, within the size limit.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Write;

use serde_json::value::RawValue;
use uat_plugin_api::{Error, Evidence, Observation};

use crate::table::Table;

/// Room for the observation's field names, `row_count` and `found`.
const FRAME: usize = 100;

pub enum Cell<'a> {
    Null,
    /// A number, a boolean, an array or an object, as JSON text.
    Json(Cow<'a, str>),
    Text(Cow<'a, str>),
    Bytes(&'a [u8]),
}

impl<'a> Cell<'a> {
    /// Text, or bytes if it is not UTF-8.
    pub fn text(bytes: &'a [u8]) -> Self {
        str::from_utf8(bytes).map_or(Self::Bytes(bytes), |text| Self::Text(text.into()))
    }

    pub fn write_json(&self, json: &mut String) {
        match self {
            Self::Null => json.push_str("null"),
            Self::Json(text) => json.push_str(text),
            Self::Text(text) => json.push_str(&quoted(text)),
            Self::Bytes(_) => json.push_str(&quoted(&self.shown())),
        }
    }

    /// The fewest bytes that its JSON can take.
    fn least_size(&self) -> usize {
        match self {
            Self::Null => 4,
            Self::Json(text) | Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len() * 2,
        }
    }

    /// Whether it is something other than 0, false and null.
    fn counts_as_found(&self) -> bool {
        match self {
            Self::Null => false,
            Self::Json(json) => {
                let json = json.trim();
                let mut mantissa = json.bytes().take_while(|byte| !matches!(byte, b'e' | b'E'));
                !matches!(json, "null" | "false") && !mantissa.all(|byte| b"-0.".contains(&byte))
            }
            Self::Text(text) => text != "false",
            Self::Bytes(_) => true,
        }
    }

    /// The same if its text was taken out of JSON, where `0` and `null` were no strings.
    fn counts_as_found_in_json(&self) -> bool {
        match self {
            Self::Text(text) => {
                Cell::Json(text.as_ref().into()).counts_as_found()
                    || serde_json::from_str::<&RawValue>(text).is_err()
            }
            other => other.counts_as_found(),
        }
    }

    fn shown(&self) -> String {
        match self {
            Self::Null => "NULL".into(),
            Self::Json(text) | Self::Text(text) => text.to_string(),
            Self::Bytes(bytes) => bytes.iter().fold(String::from("\\x"), |mut hex, byte| {
                let _ = write!(hex, "{byte:02x}");
                hex
            }),
        }
    }
}

/// A result. Rows past the limit are still counted, and still decide `found`.
#[derive(Default)]
pub struct Rows {
    /// The columns' names, as JSON strings.
    keys: Vec<String>,
    /// The rows so far, as JSON objects between commas.
    objects: String,
    value: Option<String>,
    count: u64,
    found: bool,
    found_in_json: bool,
    /// How many more bytes the observation may take.
    room: usize,
    cut: Vec<&'static str>,
    table: Table,
    /// The text may be a scalar out of JSON, so `'0'` and `'null'` are not found. In MySQL, any may.
    reads_text_as_json: bool,
    pub notes: Vec<String>,
}

impl Rows {
    pub fn new(names: &[&str], limit: usize) -> Self {
        let names = distinct(names);
        let keys: Vec<_> = names.iter().map(|name| quoted(name)).collect();
        let size = keys.iter().map(|key| key.len() + 1).sum::<usize>() + FRAME;
        let mut rows = Self { table: Table::new(names), ..Self::default() };
        match limit.checked_sub(size) {
            Some(room) => (rows.keys, rows.room) = (keys, room),
            None => rows.cut = vec!["columns", "rows"],
        }
        rows
    }

    /// The result of a statement that returns no rows, and changed `count` of them.
    pub fn changed(count: u64) -> Self {
        Self { count, ..Self::default() }
    }

    pub fn reading_text_as_json(self) -> Self {
        Self { reads_text_as_json: true, ..self }
    }

    pub fn push(&mut self, cells: &[Cell<'_>]) {
        self.count += 1;
        // PostgreSQL's `select from orders` gives rows without cells.
        self.found |= cells.first().is_none_or(Cell::counts_as_found);
        self.found_in_json =
            self.found_in_json || cells.first().is_none_or(Cell::counts_as_found_in_json);
        if let (1, Some(first)) = (self.count, cells.first()) {
            self.value = self.fit("value", first.least_size(), |_, json| first.write_json(json));
        }
        if self.cut.contains(&"rows") {
            return;
        }
        let least_size = cells.iter().map(Cell::least_size).sum();
        let object = self.fit("rows", least_size, |rows, json| {
            json.push_str(if rows.count == 1 { "{" } else { ",{" });
            for (index, (key, cell)) in rows.keys.iter().zip(cells).enumerate() {
                json.extend([if index == 0 { "" } else { "," }, key, ":"]);
                cell.write_json(json);
            }
            json.push('}');
        });
        if let Some(object) = object {
            self.objects.push_str(&object);
            self.table.push(cells.iter().map(Cell::shown));
        }
    }

    /// Counts a row that was too large to read.
    pub fn push_unread(&mut self) {
        self.count += 1;
        if self.count == 1 {
            self.mark_cut("value");
        }
        self.mark_cut("rows");
        self.mark_cut("found");
    }

    pub fn observe(mut self, mut evidence: Evidence) -> Result<Observation, Error> {
        if self.reads_text_as_json {
            self.found = self.found_in_json;
        }
        if !self.objects.is_empty() {
            let why = "the result has a column that is spelt nearly so. If this name is meant, \
                       write `columns not contains`";
            evidence =
                evidence.unread(format!("rows..[~{}]", self.table.headings().join(",")), why);
        }
        let value = self.value.map_or_else(String::new, |value| format!(r#""value":{value},"#));
        let json = format!(
            r#"{{"rows":[{}],"columns":[{}],"row_count":{},{value}"found":{}}}"#,
            std::mem::take(&mut self.objects),
            self.keys.join(","),
            self.count,
            self.found,
        );
        // One row settles `found`, whatever the unread ones hold.
        self.cut.retain(|field| *field != "found" || !self.found);
        evidence.truncated = self.cut.iter().map(ToString::to_string).collect();
        evidence.notes.append(&mut self.notes);
        let evidence = evidence.output(self.table.render(self.count));
        Ok(Observation::new(&RawValue::from_string(json)?)?.with(evidence))
    }

    /// The JSON that `write` gives, if there is room for it. Otherwise `field` is cut.
    fn fit(
        &mut self,
        field: &'static str,
        least_size: usize,
        write: impl FnOnce(&Self, &mut String),
    ) -> Option<String> {
        if least_size <= self.room {
            let mut json = String::with_capacity(least_size + 64);
            write(self, &mut json);
            if let Some(room) = self.room.checked_sub(json.len()) {
                self.room = room;
                return Some(json);
            }
        }
        self.mark_cut(field);
        None
    }

    pub fn mark_cut(&mut self, field: &'static str) {
        if !self.cut.contains(&field) {
            self.cut.push(field);
        }
    }
}

/// Gives a repeated name a suffix that no other column has: `id`, `id_2`, `id_3`.
fn distinct(names: &[&str]) -> Vec<String> {
    let mut taken = HashSet::new();
    let mut rename = |name: &str| {
        let mut key = name.to_owned();
        let mut suffix = 1;
        while taken.contains(&key) || (suffix > 1 && names.contains(&key.as_str())) {
            suffix += 1;
            key = format!("{name}_{suffix}");
        }
        taken.insert(key.clone());
        key
    };
    names.iter().map(|name| rename(name)).collect()
}

fn quoted(text: &str) -> String {
    // Writing a string as JSON cannot fail.
    serde_json::to_string(text).unwrap_or_default()
}
