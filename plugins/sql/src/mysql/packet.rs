//! Reads the fields of one packet. A packet that ends too soon is an error, never a panic.

use std::io;

use crate::database::Refusal;

pub const OK: u8 = 0x00;
/// In a row of text it stands for NULL; as an answer, it asks for a file of the client's.
pub const NULL: u8 = 0xfb;
pub const END: u8 = 0xfe;
pub const ERROR: u8 = 0xff;

#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn take(&mut self, length: usize) -> io::Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(malformed)
    }

    pub fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| malformed())
    }

    pub fn u8(&mut self) -> io::Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> io::Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> io::Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    /// A number of up to 8 bytes, the lowest first.
    pub fn unsigned(&mut self, length: usize) -> io::Result<u64> {
        Ok(self.take(length)?.iter().rfold(0, |number, byte| number << 8 | u64::from(*byte)))
    }

    /// A number whose first byte says how long it is.
    pub fn count(&mut self) -> io::Result<u64> {
        match self.u8()? {
            0xfc => self.unsigned(2),
            0xfd => self.unsigned(3),
            0xfe => self.unsigned(8),
            0xfb | 0xff => Err(malformed()),
            small => Ok(small.into()),
        }
    }

    /// Bytes after their count.
    pub fn counted(&mut self) -> io::Result<&'a [u8]> {
        let length = usize::try_from(self.count()?).map_err(|_| malformed())?;
        self.take(length)
    }

    /// A cell of a row of text; `None` for NULL.
    pub fn cell(&mut self) -> io::Result<Option<&'a [u8]>> {
        if self.0.first() == Some(&NULL) {
            return self.take(1).map(|_| None);
        }
        self.counted().map(Some)
    }

    /// Bytes up to a NUL, or to the end.
    pub fn terminated(&mut self) -> &'a [u8] {
        let mut pieces = self.0.splitn(2, |byte| *byte == 0);
        let first = pieces.next().unwrap_or_default();
        self.0 = pieces.next().unwrap_or_default();
        first
    }
}

pub fn push_counted(packet: &mut Vec<u8>, bytes: &[u8]) {
    match u8::try_from(bytes.len()) {
        Ok(length) if length < NULL => packet.push(length),
        _ => {
            packet.push(0xfe);
            packet.extend((bytes.len() as u64).to_le_bytes());
        }
    }
    packet.extend(bytes);
}

/// What the packet says, if it is an error.
pub fn refusal(packet: &[u8]) -> io::Result<Option<Refusal>> {
    let mut fields = Fields(packet);
    if fields.u8()? != ERROR {
        return Ok(None);
    }
    let number = Some(fields.u16()?);
    // Before the sign-in there is no SQLSTATE.
    let code = if fields.0.starts_with(b"#") { &fields.take(6)?[1..] } else { b"HY000" };
    let [code, message] = [code, fields.0].map(|it| String::from_utf8_lossy(it).into_owned());
    Ok(Some(Refusal { code, number, message, remarks: Vec::new() }))
}

pub fn malformed() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the answer is not one of MySQL's")
}
