//! One check on an open connection: sends, waits, and says what it saw.

use std::fmt::Write as _;
use std::time::Instant;

use tungstenite::Message;
use uat_plugin_api::{Check, Error, Evidence, Observation};
use ureq::http::response::Parts;

use super::connection::{ABNORMAL, Connection, End, State};
use super::handshake::Handshake;
use super::inbox::Received;
use super::keys::Params;
use super::observed::{Close, Observed};
use super::outgoing::Outgoing;
use crate::amount::Amount;

const CAME_LATE: &str = "the connection was not open while the scenario was played; open it in a \
                         scenario check of the same story or steps, without `within` or `holds`";
const HAD_CLOSED: &str = "the connection had closed earlier, and has heard nothing since; open it \
                          again in a scenario check";

/// A connection, and what the checks so far have done with it.
pub struct Opened {
    pub handshake: Handshake,
    pub connection: Connection,
    head: Parts,
    /// Why it may have missed what this case's scenario caused, so that its silence shows nothing.
    deaf: Option<&'static str>,
    /// It ended before this case began.
    is_stale: bool,
    is_close_seen: bool,
}

impl Opened {
    pub fn new(
        check: &Check<Params>,
        handshake: Handshake,
        head: Parts,
        connection: Connection,
    ) -> Self {
        let deaf = (check.read_only && !check.beforehand).then_some(CAME_LATE);
        Self { handshake, connection, head, deaf, is_stale: false, is_close_seen: false }
    }

    /// Whether a check has seen it close, so that a scenario means a new one.
    pub fn is_over(&self) -> bool {
        self.is_close_seen
    }

    pub fn begin_case(&mut self) {
        let mut state = self.connection.lock();
        state.inbox.begin_case();
        self.is_stale = state.end.is_some();
        self.deaf = self.is_stale.then_some(HAD_CLOSED);
    }
}

/// Which messages a check sees.
#[derive(Clone, Copy)]
enum View {
    Takes(Amount),
    /// All that have come, which stay for the case's other checks.
    Looks,
    /// None, for this reason.
    Blind(&'static str),
}

pub struct Exchange<'a> {
    pub check: &'a Check<Params>,
    /// Whether this check opened the connection.
    pub is_new: bool,
    pub started: Instant,
    pub deadline: Instant,
}

impl Exchange<'_> {
    pub fn make(
        &self,
        opened: &mut Opened,
        outgoing: Outgoing,
        evidence: &mut Evidence,
    ) -> Result<Observation, Error> {
        if !self.check.read_only && !opened.is_stale {
            opened.deaf = None;
        }
        let deaf = opened.deaf;
        let view = self.view(deaf);
        let mut state = opened.connection.lock();
        if !self.check.repeated {
            state.inbox.begin_check();
        }
        if !state.catch_up(self.deadline) && matches!(view, View::Looks) {
            return Err(Error::timeout("the server sends faster than it can be read"));
        }
        let was_over = !self.is_new && state.end.is_some();
        let is_sent = self.send(&mut state, outgoing.messages, evidence)?;
        if let View::Takes(amount) = view
            && (amount != Amount::All || outgoing.close.is_none())
        {
            state.wait_until(self.deadline, |it| amount.is_reached_by(it.inbox.messages().len()));
        }
        let came = state.inbox.messages().len();
        let is_closer = outgoing.close.is_some() && state.end.is_none();
        if let Some(code) = outgoing.close {
            state.close(code);
            state.wait_until(self.deadline, |_| false);
        }

        let takes_all = matches!(view, View::Takes(Amount::All));
        let (count, is_at_end) = match view {
            View::Takes(Amount::Count(count)) => (count.min(came), came < count),
            View::Takes(Amount::All) | View::Looks => (state.inbox.messages().len(), true),
            View::Blind(_) => (0, was_over),
        };
        let is_at_end = is_at_end || !is_sent || outgoing.close.is_some();
        match view {
            _ if self.check.beforehand => {}
            View::Takes(_) => state.inbox.take(count),
            View::Looks | View::Blind(_) => state.inbox.look_at(count),
        }
        let (messages, left) = state.inbox.messages().split_at(count);
        show(messages, evidence);
        let close = match state.end.as_ref().filter(|_| is_at_end) {
            Some(End::Unreadable(why)) => {
                return Err(Error::other(format!("the connection could not be read: {why}")));
            }
            Some(End::Closed { code, reason }) => {
                let is_asked_for = is_closer || takes_all && outgoing.close.is_none();
                let unexpected = !is_asked_for || !is_sent || *code == ABNORMAL;
                let _ =
                    writeln!(evidence.output.get_or_insert_default(), "closed: {code} {reason}");
                opened.is_close_seen |= !self.check.beforehand;
                if opened.is_stale {
                    return Err(Error::unavailable(format!(
                        "the connection had closed in an earlier step, with {code} {reason:?}"
                    )));
                }
                if !self.check.read_only {
                    opened.deaf = Some(HAD_CLOSED);
                }
                Some(Close { code: *code, reason, unexpected })
            }
            None if is_closer => {
                return Err(Error::timeout(format!(
                    "waited {:?} for the server to answer the close; {count} messages came",
                    self.check.timeout
                )));
            }
            None => None,
        };
        if !is_at_end {
            let why = "the check did not wait for it, as `receive = \"all\"` does";
            evidence.unread.extend(["close", "$.close"].map(|it| (it.into(), why.into())));
        }

        let mut observed = Observed::of_handshake(&opened.head, self.started);
        match view {
            View::Takes(amount) => {
                let shortfall = shortfall(amount, count, close.as_ref());
                // Or a recipe could expect that silence.
                match (deaf, &shortfall) {
                    (Some(why), Some(shortfall)) => {
                        let error = if close.is_none() { Error::timeout } else { Error::other };
                        return Err(error(format!("{shortfall}; {why}")));
                    }
                    (Some(why), None) if takes_all => {
                        evidence.unread.insert("messages".into(), why.into());
                    }
                    _ => observed.messages = Some(messages),
                }
                if amount.is_reached_by(count) && (close.is_none() || !left.is_empty()) {
                    let why = "`receive` took no more; without it, a verify sees all that came";
                    evidence.unread.insert(format!("messages[{count}:]"), why.into());
                }
                observed.enough_messages = Some(shortfall.is_none());
                evidence.notes.extend(shortfall);
                if !left.is_empty() {
                    evidence.notes.push(format!("{} more had come, and were left", left.len()));
                }
            }
            View::Looks => observed.messages = Some(messages),
            View::Blind(why) => _ = evidence.unread.insert("messages".into(), why.into()),
        }
        Observation::new(&Observed { close, ..observed })
    }

    fn view(&self, deaf: Option<&'static str>) -> View {
        match self.check.params.receive {
            Some(Amount::Count(0)) => View::Blind("`receive = 0` takes none"),
            Some(amount) => View::Takes(amount),
            None if !self.check.read_only => {
                View::Blind("a scenario check sees them only with `receive`")
            }
            None => deaf.map_or(View::Looks, View::Blind),
        }
    }

    /// Says whether all of them went out. A server may close as soon as it has been reached.
    fn send(
        &self,
        state: &mut State,
        messages: Vec<Message>,
        evidence: &mut Evidence,
    ) -> Result<bool, Error> {
        if messages.is_empty() {
            return Ok(true);
        }
        if let (false, Some(End::Closed { code, reason })) = (self.is_new, &state.end) {
            return Err(Error::unavailable(format!(
                "nothing was sent: the connection had closed before this check, with {code} {reason:?}"
            )));
        }
        let output = evidence.output.get_or_insert_default();
        let mut is_queued = true;
        for message in messages {
            let _ = match &message {
                Message::Text(text) => writeln!(output, "> {text}"),
                other => writeln!(output, "> [{} bytes]", other.len()),
            };
            is_queued = is_queued && state.send(message);
        }
        state.wait_until(self.deadline, |it| is_queued && it.is_flushed);
        if is_queued && state.is_flushed {
            return Ok(true);
        }
        if state.end.is_none() {
            let timeout = self.check.timeout;
            return Err(Error::timeout(format!(
                "waited {timeout:?} for the server to take the messages"
            )));
        }
        evidence.notes.push("the connection closed before all of the messages were sent".into());
        Ok(false)
    }
}

fn shortfall(amount: Amount, came: usize, close: Option<&Close>) -> Option<String> {
    let then = match close {
        _ if amount.is_reached_by(came) => return None,
        Some(Close { code: ABNORMAL, .. }) => "the connection broke off",
        Some(_) if amount == Amount::All => return None,
        Some(_) => "the connection was closed",
        None => "the time was up",
    };
    Some(amount.shortfall(came, "messages", then))
}

fn show(messages: &[Received], evidence: &mut Evidence) {
    let output = evidence.output.get_or_insert_default();
    for message in messages {
        let _ = match message {
            Received::Text { text, .. } => writeln!(output, "< {text}"),
            Received::Binary { base64 } => writeln!(output, "< [in base64] {base64}"),
        };
    }
    if !messages.iter().all(Received::has_json) {
        let why = "a message is not JSON; a filter that asks for `@.json &&` first, or `[?@.json]`, \
                   leaves such messages out";
        evidence.unread.insert("messages[*].json".into(), why.into());
    }
}
