//! The messages so far, by their recipients.

use std::collections::BTreeSet;
use std::io;
use std::sync::Mutex;

use uat_listener::{Client, Inbox, LARGEST_ARRIVAL, Protocol, lock};
use uat_plugin_api::{Check, Empty, Error, Evidence, Observation, Part};

use crate::message::Message;
use crate::smtp::{self, Envelope};

/// How many other recipients a note names.
const NAMED: usize = 5;

#[derive(Default)]
pub struct Mailbox {
    inbox: Mutex<Inbox<Vec<String>>>,
    /// The last thing that a client was refused, which may be why no message came.
    refusal: Mutex<Option<String>>,
}

impl Mailbox {
    pub fn reset(&self) {
        lock(&self.inbox).reset();
        lock(&self.refusal).take();
    }

    pub fn recall(&self, reset: u32) {
        lock(&self.inbox).recall(reset);
    }

    /// `data` is absent if the message was too large to hold.
    pub fn deliver(&self, envelope: Envelope, data: Option<&[u8]>) {
        let key: Vec<_> = envelope.to.iter().map(|it| comparable(it)).collect();
        let size = key.iter().map(String::len).sum();
        let data = data.ok_or_else(|| format!("a message is over {} MiB", LARGEST_ARRIVAL >> 20));
        let message = data.and_then(|data| Message::read(envelope, data));
        lock(&self.inbox).add(key, size, message);
    }

    pub fn refused(&self, what: &str) {
        *lock(&self.refusal) = Some(format!("a client was refused {what}"));
    }

    pub fn observe(&self, recipient: Option<&str>) -> Result<Observation, Error> {
        let is_selected =
            |to: &Vec<String>| recipient.is_none_or(|wanted| to.iter().any(|it| it == wanted));
        let inbox = lock(&self.inbox);
        let mut evidence = Evidence::new();
        evidence.notes.extend(lock(&self.refusal).clone());
        let all: BTreeSet<_> = inbox.keys().flatten().map(String::as_str).collect();
        if !all.is_empty() && !inbox.keys().any(is_selected) {
            let others: Vec<_> = all.into_iter().take(NAMED).collect();
            evidence.notes.push(format!("mail came for others, such as {}", others.join(", ")));
        }
        inbox.observe("messages", is_selected, evidence)
    }
}

impl Protocol for Mailbox {
    fn converse(&self, client: &mut Client) -> io::Result<()> {
        smtp::converse(client, self)
    }

    fn missed(&self, why: &str) {
        lock(&self.inbox).lose(why);
    }
}

/// Whose mail a check asks for; nobody in particular if it has no text.
///
/// Anything but one address is refused, since it would match nothing and let `count == 0` pass.
pub fn recipient(check: &Check<Empty>) -> Result<Option<String>, Error> {
    let text = check.text.trim();
    if text.is_empty() && !check.parts.iter().any(|it| matches!(it, Part::Value(_))) {
        return Ok(None);
    }
    let is_plain = |part: &str| {
        !part.is_empty()
            && !part.contains(|it: char| it.is_whitespace() || "@*<>,;:\"".contains(it))
    };
    match text.split_once('@') {
        Some((name, domain)) if is_plain(name) && is_plain(domain) => Ok(Some(comparable(text))),
        _ => Err(Error::invalid(format!(
            "`{text}` is not one address, such as ann@example.test; no `text` means all mail"
        ))),
    }
}

/// In lower case, and with the domain as DNS has it: some clients convert it, and some do not.
fn comparable(address: &str) -> String {
    let (name, domain) = address.rsplit_once('@').unwrap_or((address, ""));
    let domain = url::Host::parse(domain).map_or_else(|_| domain.to_owned(), |it| it.to_string());
    format!("{name}@{domain}").to_lowercase()
}
