//! The observation's fields.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Instant;

use serde::Serialize;
use uat_plugin_api::{Check, Error, Evidence, Observation};
use ureq::http::header::SEC_WEBSOCKET_PROTOCOL;
use ureq::http::response::Parts;

use super::inbox::Received;
use super::keys::Params;
use crate::response::by_name;

/// Every name that [`Observed`] has.
pub const FIELDS: [&str; 7] =
    ["status", "headers", "subprotocol", "messages", "enough_messages", "close", "duration_ms"];

#[derive(Serialize)]
pub struct Observed<'a> {
    pub status: u16,
    pub headers: BTreeMap<&'a str, Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subprotocol: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub messages: Option<&'a [Received]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enough_messages: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub close: Option<Close<'a>>,
    pub duration_ms: u128,
}

#[derive(Serialize)]
pub struct Close<'a> {
    pub code: u16,
    pub reason: &'a str,
    /// The check did not ask for it, or there was no close frame.
    pub unexpected: bool,
}

impl<'a> Observed<'a> {
    pub fn of_handshake(head: &'a Parts, started: Instant) -> Self {
        Self {
            status: head.status.as_u16(),
            headers: by_name(&head.headers),
            subprotocol: head.headers.get(SEC_WEBSOCKET_PROTOCOL).and_then(|it| it.to_str().ok()),
            messages: None,
            enough_messages: None,
            close: None,
            duration_ms: started.elapsed().as_millis(),
        }
    }
}

/// What a check sees when the server answers the handshake with anything but 101.
pub fn refused(
    check: &Check<Params>,
    head: &Parts,
    started: Instant,
    evidence: &mut Evidence,
) -> Result<Observation, Error> {
    for field in ["messages", "close"] {
        evidence.unread.insert(field.into(), "the server refused the handshake".into());
    }
    let enough_messages = check.params.receive.map(|it| it.is_reached_by(0));
    Observation::new(&Observed { enough_messages, ..Observed::of_handshake(head, started) })
}
