//! Messages in a call's body: each behind a flag for compression and four bytes of length.

use std::io::Read;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use http::HeaderMap;
use uat_plugin_api::Error;

/// What an answer may be compressed with.
pub const ENCODINGS: &str = "identity,gzip,deflate";
const PREFIX: usize = 5;

pub fn join(messages: &[Vec<u8>]) -> Result<Bytes, Error> {
    let mut body = BytesMut::new();
    for message in messages {
        body.put_u8(0);
        body.put_u32(message.len().try_into()?);
        body.put_slice(message);
    }
    Ok(body.freeze())
}

/// Takes a body as it comes, and gives its messages until they have used up the room.
pub struct Splitter {
    buffer: BytesMut,
    encoding: String,
    room: usize,
}

impl Splitter {
    pub fn new(headers: &HeaderMap, room: usize) -> Self {
        let encoding = headers.get("grpc-encoding").and_then(|it| it.to_str().ok());
        Self { buffer: BytesMut::new(), encoding: encoding.unwrap_or("identity").into(), room }
    }

    pub fn add(&mut self, chunk: &[u8]) {
        self.buffer.extend_from_slice(chunk);
    }

    /// Whether part of a message is waiting for the rest.
    pub fn has_rest(&self) -> bool {
        !self.buffer.is_empty()
    }

    pub fn next_message(&mut self) -> Result<Option<Bytes>, Error> {
        let Some(&[flag, length @ ..]) = self.buffer.first_chunk::<PREFIX>() else {
            return Ok(None);
        };
        let length = usize::try_from(u32::from_be_bytes(length))?;
        if length > self.room {
            return Err(too_large());
        }
        if self.buffer.len() < PREFIX + length {
            return Ok(None);
        }
        self.buffer.advance(PREFIX);
        let sent = self.buffer.split_to(length).freeze();
        let message = match (flag, self.encoding.as_str()) {
            (0, _) => sent,
            (1, "gzip") => self.inflate(MultiGzDecoder::new(&sent[..]))?,
            (1, "deflate") => self.inflate(ZlibDecoder::new(&sent[..]))?,
            (_, encoding) => {
                let message = format!("cannot read a message with the flag {flag}, in {encoding}");
                return Err(Error::other(message));
            }
        };
        // Even an empty message takes memory.
        let size = message.len() + size_of::<Bytes>();
        self.room = self.room.checked_sub(size).ok_or_else(too_large)?;
        Ok(Some(message))
    }

    fn inflate(&self, decoder: impl Read) -> Result<Bytes, Error> {
        let mut message = Vec::new();
        let read = decoder.take(self.room.try_into()?).read_to_end(&mut message);
        read.map_err(|cause| Error::other(format!("a compressed message is corrupt: {cause}")))?;
        Ok(message.into())
    }
}

pub fn too_large() -> Error {
    Error::other(
        "the answer is over the size limit. Raise `observation_mib` under [limits], or end a \
         stream early with `receive`",
    )
}
