//! Turns the values that MySQL sends for a column into their JSON form.

use std::borrow::Cow;
use std::fmt::Write;
use std::io;

use serde::de::IgnoredAny;

use super::packet::Fields;
use crate::rows::Cell;

/// The protocol's numbers for the types.
pub mod kind {
    pub const OLD_DECIMAL: u8 = 0;
    pub const TINY: u8 = 1;
    pub const SHORT: u8 = 2;
    pub const LONG: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const DOUBLE: u8 = 5;
    pub const NULL: u8 = 6;
    pub const TIMESTAMP: u8 = 7;
    pub const LONGLONG: u8 = 8;
    pub const MEDIUM: u8 = 9;
    pub const DATE: u8 = 10;
    pub const TIME: u8 = 11;
    pub const DATETIME: u8 = 12;
    pub const YEAR: u8 = 13;
    pub const BIT: u8 = 16;
    pub const JSON: u8 = 245;
    pub const DECIMAL: u8 = 246;
    pub const TEXT: u8 = 253;
}

const BINARY_CHARSET: u16 = 63;
const UNSIGNED: u16 = 1 << 5;
/// On a BIT, this flag says that it comes from an expression or a UNION, and not from a table.
const COMPUTED: u16 = 1 << 7;
/// In MariaDB's extended metadata: the format, and its name.
const JSON_FORMAT: &[u8] = b"\x01\x04json";

pub struct Column {
    pub name: String,
    kind: u8,
    is_unsigned: bool,
    is_binary: bool,
    is_computed: bool,
    width: u32,
}

impl Column {
    pub fn read(packet: &[u8], has_extended_metadata: bool) -> io::Result<Self> {
        let mut fields = Fields(packet);
        for _catalog_schema_and_tables in 0..4 {
            fields.counted()?;
        }
        let name = String::from_utf8_lossy(fields.counted()?).into();
        let _original_name = fields.counted()?;
        let is_json = has_extended_metadata && fields.counted()?.ends_with(JSON_FORMAT);
        let mut fields = Fields(fields.counted()?);
        let (charset, width) = (fields.u16()?, fields.u32()?);
        let (kind, flags) = (fields.u8()?, fields.u16()?);
        Ok(Self {
            name,
            kind: if is_json && kind > kind::DECIMAL { kind::JSON } else { kind },
            is_unsigned: flags & UNSIGNED != 0,
            is_binary: charset == BINARY_CHARSET,
            is_computed: flags & COMPUTED != 0,
            width,
        })
    }

    /// The next cell of a prepared statement's row. `offset` is that of the session's time zone.
    pub fn binary_cell<'a>(&self, row: &mut Fields<'a>, offset: &str) -> io::Result<Cell<'a>> {
        let number = |json: String| Cell::Json(json.into());
        let mut integer = |length: usize| {
            let (value, spare) = (row.unsigned(length)?, 64 - 8 * length);
            let signed = (value << spare).cast_signed() >> spare;
            Ok(number(if self.is_unsigned { value.to_string() } else { signed.to_string() }))
        };
        match self.kind {
            kind::TINY => integer(1),
            kind::SHORT | kind::YEAR => integer(2),
            kind::LONG | kind::MEDIUM => integer(4),
            kind::LONGLONG => integer(8),
            kind::FLOAT => {
                Ok(json_or_text(format!("{:?}", f32::from_le_bytes(row.array()?)).into()))
            }
            kind::DOUBLE => {
                Ok(json_or_text(format!("{:?}", f64::from_le_bytes(row.array()?)).into()))
            }
            kind::DATE | kind::DATETIME | kind::TIMESTAMP => {
                Ok(self.moment(&date_time(row.counted()?)?, offset))
            }
            kind::TIME => Ok(self.moment(&time(row.counted()?)?, offset)),
            _ => self.text_cell(row.counted()?, offset),
        }
    }

    /// A cell from the server's text for it.
    pub fn text_cell<'a>(&self, bytes: &'a [u8], offset: &str) -> io::Result<Cell<'a>> {
        use kind::{
            BIT, DATE, DATETIME, DECIMAL, DOUBLE, JSON, LONGLONG, MEDIUM, OLD_DECIMAL, TIME,
            TIMESTAMP, YEAR,
        };
        Ok(match (self.kind, str::from_utf8(bytes)) {
            (BIT, _) => Cell::Json(self.bits(bytes)?.to_string().into()),
            (OLD_DECIMAL..=DOUBLE | LONGLONG | MEDIUM | YEAR | DECIMAL, Ok(text)) => {
                // ZEROFILL pads a number with zeros that JSON forbids.
                let is_padding = |pair: &&[u8]| pair[0] == b'0' && pair[1].is_ascii_digit();
                json_or_text(text[bytes.windows(2).take_while(is_padding).count()..].into())
            }
            (JSON, Ok(text)) => json_or_text(text.into()),
            (DATE | DATETIME | TIMESTAMP | TIME, Ok(text)) => self.moment(text, offset),
            (_, Ok(text)) if !self.is_binary => Cell::Text(text.into()),
            _ => Cell::Bytes(bytes),
        })
    }

    /// A BIT comes as its bytes, or from some expressions as decimal digits. The server does not
    /// say which, but seldom do both readings fit the column's width.
    fn bits(&self, bytes: &[u8]) -> io::Result<u64> {
        let fits = |number: &u64| u64::BITS - number.leading_zeros() <= self.width;
        let as_bytes = (bytes.len() <= 8)
            .then(|| bytes.iter().fold(0, |bits, byte| bits << 8 | u64::from(*byte)));
        let as_digits = str::from_utf8(bytes)
            .ok()
            .and_then(|text| text.parse::<u64>().ok().filter(|it| it.to_string() == text));
        let is_full = bytes.len() as u64 == u64::from(self.width.div_ceil(8));
        match (as_bytes, as_digits.filter(fits)) {
            (Some(bits), None) => Ok(bits),
            (Some(bits), Some(_)) if is_full && fits(&bits) && !self.is_computed => Ok(bits),
            (bits, Some(number)) if !(is_full && bits.as_ref().is_some_and(fits)) => Ok(number),
            _ => Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                format!(
                    "the server sends the BIT `{}` in a form that can mean two numbers: select it \
                     with `+ 0`",
                    self.name
                ),
            )),
        }
    }

    /// `2024-01-02 03:04:05.600` as `2024-01-02T03:04:05.6`.
    fn moment(&self, mut text: &str, offset: &str) -> Cell<'static> {
        if self.kind == kind::DATE {
            text = text.split(' ').next().unwrap_or(text);
        } else if text.contains('.') {
            text = text.trim_end_matches('0').trim_end_matches('.');
        }
        let is_instant = self.kind == kind::TIMESTAMP && !text.starts_with("0000");
        Cell::Text((text.replace(' ', "T") + if is_instant { offset } else { "" }).into())
    }
}

/// MariaDB's JSON is text, and only a constraint keeps it valid.
fn json_or_text(text: Cow<'_, str>) -> Cell<'_> {
    if serde_json::from_str::<IgnoredAny>(&text).is_ok() {
        Cell::Json(text)
    } else {
        Cell::Text(text)
    }
}

/// The server leaves out the fields at the end that are zero.
fn padded(bytes: &[u8]) -> Vec<u8> {
    [bytes, &[0; 12]].concat()
}

fn date_time(bytes: &[u8]) -> io::Result<String> {
    let bytes = padded(bytes);
    let mut fields = Fields(&bytes);
    let mut text = format!("{:04}-{:02}-{:02} ", fields.u16()?, fields.u8()?, fields.u8()?);
    push_clock(&mut text, 0, fields)?;
    Ok(text)
}

fn time(bytes: &[u8]) -> io::Result<String> {
    let bytes = padded(bytes);
    let mut fields = Fields(&bytes);
    let mut text = String::from(if fields.u8()? == 0 { "" } else { "-" });
    let days = fields.u32()?;
    push_clock(&mut text, days, fields)?;
    Ok(text)
}

fn push_clock(text: &mut String, days: u32, mut fields: Fields) -> io::Result<()> {
    let ([hours, minutes, seconds], micros) = (fields.array()?, fields.u32()?);
    let hours = u64::from(days) * 24 + u64::from(hours);
    let _ = write!(text, "{hours:02}:{minutes:02}:{seconds:02}.{micros:06}");
    Ok(())
}
