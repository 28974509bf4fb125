//! Sends and receives the protocol's packets, in bounded memory.

use std::io;
use std::time::Instant;

use bytes::{Buf, BytesMut};

use super::packet::malformed;
use crate::net::{Route, Socket};

/// A packet is sent in frames of this size, and ends with a shorter one.
const FULL_FRAME: usize = 0xff_ffff;
/// No packet but a row has a reason to be larger.
const MAX_PACKET: usize = 1 << 20;

pub struct Wire {
    pub socket: Socket,
    /// The number of the next frame. It counts both sides' frames, from each command on.
    sequence: u8,
    inbox: BytesMut,
    chunk: Box<[u8]>,
}

impl Wire {
    pub fn open(route: &Route, deadline: Instant) -> io::Result<Self> {
        let socket = Socket::open(route, deadline)?;
        Ok(Self { socket, sequence: 0, inbox: BytesMut::new(), chunk: vec![0; 32 << 10].into() })
    }

    /// Whether the server has sent nothing that is still unread.
    pub fn is_drained(&self) -> bool {
        self.inbox.is_empty()
    }

    /// Begins an exchange.
    pub fn command(&mut self, code: u8, body: &[u8]) -> io::Result<()> {
        self.sequence = 0;
        self.send(&[&[code], body].concat())
    }

    pub fn send(&mut self, mut packet: &[u8]) -> io::Result<()> {
        let mut frames = Vec::with_capacity(packet.len() + 4);
        loop {
            let (frame, rest) = packet.split_at(packet.len().min(FULL_FRAME));
            frames.extend(&frame.len().to_le_bytes()[..3]);
            frames.push(self.sequence);
            frames.extend(frame);
            (packet, self.sequence) = (rest, self.sequence.wrapping_add(1));
            if frame.len() < FULL_FRAME {
                return self.socket.send(&frames);
            }
        }
    }

    pub fn receive(&mut self) -> io::Result<BytesMut> {
        // What is not MySQL shows in the first frame's size, so the rest is not waited for.
        self.fill(4)?;
        if self.frame_size() > MAX_PACKET {
            return Err(malformed());
        }
        self.receive_row(MAX_PACKET)?.ok_or_else(malformed)
    }

    /// The next packet, or `None` if it is a row of more than `limit` bytes, which is passed over.
    pub fn receive_row(&mut self, limit: usize) -> io::Result<Option<BytesMut>> {
        let limit = limit.max(MAX_PACKET);
        let mut packet = Some(BytesMut::new());
        loop {
            self.fill(4)?;
            let size = self.frame_size();
            self.sequence = self.inbox[3].wrapping_add(1);
            self.inbox.advance(4);
            self.fill(size)?;
            let frame = self.inbox.split_to(size);
            packet = packet.filter(|it| it.len() + size <= limit);
            if let Some(packet) = &mut packet {
                packet.unsplit(frame);
            }
            if size < FULL_FRAME {
                return Ok(packet);
            }
        }
    }

    fn frame_size(&self) -> usize {
        self.inbox[..3].iter().rfold(0, |size, byte| size << 8 | usize::from(*byte))
    }

    fn fill(&mut self, size: usize) -> io::Result<()> {
        while self.inbox.len() < size {
            let length = self.socket.receive(&mut self.chunk)?;
            self.inbox.extend_from_slice(&self.chunk[..length]);
        }
        Ok(())
    }
}
