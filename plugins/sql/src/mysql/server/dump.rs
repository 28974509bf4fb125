//! Copies a table's rows to a file, as the lists that INSERT takes, and back.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;

use ring::digest::{Context, SHA256};

use super::catalog::Table;
use crate::mysql::packet::Fields;
use crate::mysql::results::Results;
use crate::mysql::session::Session;

/// Rows go back in statements of about this many bytes.
const BATCH: usize = 512 << 10;
/// The most that the server takes in a packet.
const LARGEST_ROW: usize = 1 << 30;
/// The types whose text is no string of bytes to the server.
const AS_TEXT: [&str; 4] = ["json", "uuid", "inet4", "inet6"];

/// What differs between any two contents of a table.
pub type Fingerprint = Vec<u8>;

/// Where in the file of copies a table's rows are.
#[derive(Default)]
pub struct Dump {
    pub fingerprint: Fingerprint,
    columns: Vec<String>,
    /// The offset and the length of each batch.
    batches: Vec<(u64, usize)>,
}

impl Dump {
    /// Adds the table's rows to the end of `file`.
    pub fn take(session: &mut Session, name: &str, table: &Table, file: &File) -> io::Result<Self> {
        let out = Some((BufWriter::new(file), file.metadata()?.len()));
        let reader = read(session, name, table, out)?;
        Ok(Self { columns: table.columns.iter().map(|it| it.0.clone()).collect(), ..reader })
    }

    pub fn column_missing_from(&self, table: &Table) -> Option<&String> {
        let has = |name: &str| table.columns.iter().any(|it| it.0.to_lowercase() == name);
        self.columns.iter().find(|name| !has(&name.to_lowercase()))
    }

    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    pub fn insert(&self, session: &mut Session, name: &str, file: &File) -> io::Result<()> {
        for &(offset, length) in &self.batches {
            let mut sql =
                format!("insert into {name} ({}) values ", self.columns.join(",")).into_bytes();
            let start = sql.len();
            sql.resize(start + length, 0);
            file.read_exact_at(&mut sql[start..], offset)?;
            session.command(sql)?;
        }
        Ok(())
    }
}

/// Empty for a table with no rows. `CHECKSUM TABLE` would miss some changes.
pub fn fingerprint(session: &mut Session, name: &str, table: &Table) -> io::Result<Fingerprint> {
    read(session, name, table, None).map(|it| it.fingerprint)
}

fn read(
    session: &mut Session,
    name: &str,
    table: &Table,
    out: Option<(BufWriter<&File>, u64)>,
) -> io::Result<Dump> {
    let select = |(name, kind): &(String, String)| match kind.as_str() {
        // A FLOAT prints only six digits, and the labels of an ENUM may look like numbers.
        "float" | "double" => (format!("{name} * 1e0"), ""),
        "enum" | "set" | "bit" => (format!("cast({name} as unsigned)"), ""),
        "year" => (format!("{name} + 0"), ""),
        kind if AS_TEXT.contains(&kind) => (format!("convert({name} using utf8mb4)"), "_utf8mb4'"),
        _ => (format!("cast({name} as binary)"), "_binary'"),
    };
    let (mut cells, mut openings): (Vec<_>, Vec<_>) = table.columns.iter().map(select).unzip();
    if cells.is_empty() {
        // Every column is generated, so only the rows are counted.
        (cells, openings) = (vec!["1".into()], Vec::new());
    }
    let sql = format!("select {} from {name}", cells.join(","));
    let mut reader = Reader { openings, hash: None, batch: Vec::new(), out, dump: Dump::default() };
    session.stream(sql.as_bytes(), &mut reader)?;
    reader.end_batch()?;
    reader.out.map_or(Ok(()), |(mut file, _)| file.flush())?;
    if let Some(mut hash) = reader.hash {
        hash.update(sql.as_bytes());
        reader.dump.fingerprint = hash.finish().as_ref().to_vec();
    }
    Ok(reader.dump)
}

struct Reader<'a> {
    /// How each column's literal opens. A number's has no quotes.
    openings: Vec<&'static str>,
    hash: Option<Context>,
    batch: Vec<u8>,
    /// The file to copy to, and its length.
    out: Option<(BufWriter<&'a File>, u64)>,
    dump: Dump,
}

impl Reader<'_> {
    fn end_batch(&mut self) -> io::Result<()> {
        if let (Some((file, length)), false) = (&mut self.out, self.batch.is_empty()) {
            file.write_all(&self.batch)?;
            self.dump.batches.push((*length, self.batch.len()));
            *length += self.batch.len() as u64;
            self.batch.clear();
        }
        Ok(())
    }
}

impl Results for Reader<'_> {
    fn limit(&self) -> usize {
        LARGEST_ROW
    }

    fn row(&mut self, mut row: Fields) -> io::Result<()> {
        self.hash.get_or_insert_with(|| Context::new(&SHA256)).update(row.0);
        if self.out.is_none() {
            return Ok(());
        }
        if self.batch.len() + row.0.len() > BATCH {
            self.end_batch()?;
        }
        let batch = &mut self.batch;
        batch.extend(if batch.is_empty() { "(" } else { ",(" }.bytes());
        for (at, opening) in self.openings.iter().enumerate() {
            if at > 0 {
                batch.push(b',');
            }
            match row.cell()? {
                None => batch.extend(b"null"),
                Some(number) if opening.is_empty() => batch.extend(number),
                Some(bytes) => {
                    batch.extend(opening.bytes());
                    for &byte in bytes {
                        if matches!(byte, b'\'' | b'\\') {
                            batch.push(byte);
                        }
                        batch.push(byte);
                    }
                    batch.push(b'\'');
                }
            }
        }
        batch.push(b')');
        Ok(())
    }
}
