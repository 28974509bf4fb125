//! The messages of one connection, and which of them a check may still see.
//!
//! What a check takes stays until another check begins, so that a repeated one sees it again. What
//! a check only looks at stays until the case ends.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::response::Json;

/// What a message takes beside its texts.
const OVERHEAD: usize = 64;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Received {
    Text {
        text: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        json: Option<Box<RawValue>>,
    },
    Binary {
        base64: String,
    },
}

impl Received {
    pub fn text(text: &str) -> Self {
        Self::Text { text: text.into(), json: Json::of_message(text) }
    }

    pub fn binary(bytes: &[u8]) -> Self {
        Self::Binary { base64: BASE64_STANDARD.encode(bytes) }
    }

    pub fn has_json(&self) -> bool {
        matches!(self, Self::Text { json: Some(_), .. })
    }

    fn size(&self) -> usize {
        OVERHEAD
            + match self {
                Self::Text { text, json } => {
                    text.len() + json.as_ref().map_or(0, |it| it.get().len())
                }
                Self::Binary { base64 } => base64.len(),
            }
    }
}

#[derive(Default)]
pub struct Inbox {
    messages: Vec<Received>,
    size: usize,
    /// How many of the first the latest check took.
    taken: usize,
    /// How many of the first some check of this case saw.
    seen: usize,
}

impl Inbox {
    /// Says whether it fits within `limit`. If not, it is left out.
    pub fn push(&mut self, message: Received, limit: usize) -> bool {
        let fits = self.size + message.size() <= limit;
        if fits {
            self.size += message.size();
            self.messages.push(message);
        }
        fits
    }

    pub fn messages(&self) -> &[Received] {
        &self.messages
    }

    pub fn take(&mut self, count: usize) {
        self.taken = count;
        self.look_at(count);
    }

    pub fn look_at(&mut self, count: usize) {
        self.seen = self.seen.max(count);
    }

    pub fn begin_check(&mut self) {
        self.forget(self.taken);
    }

    pub fn begin_case(&mut self) {
        self.forget(self.seen);
    }

    fn forget(&mut self, count: usize) {
        self.size -= self.messages.drain(..count).map(|it| it.size()).sum::<usize>();
        (self.taken, self.seen) = (0, self.seen - count);
    }
}
