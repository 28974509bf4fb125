//! One instance of a plugin, and the operations of the protocol.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use uat_lang::check::Document;
use uat_plugin_api::__private::PANIC;
use uat_plugin_api::coverage::Coverage;
use uat_plugin_api::{Context, Description, ErrorKind, Evidence, PROTOCOL};
use uat_text::show_duration;

use super::transport::{EXIT_WAIT, whole_or_size};
use super::wire::{self, Answer, Body, Call, Op, Reply, Request, Success};
use super::{CallError, Fault, Home, Transport};

/// How long a plugin may take over anything but a check. Opening may launch a browser.
const PATIENCE: Duration = Duration::from_mins(1);
const CLOSE_PATIENCE: Duration = Duration::from_secs(5);
/// How long after a check's timeout a plugin may still report it, with its evidence.
const TIMEOUT_GRACE: Duration = Duration::from_secs(3);
/// How long after a check's timeout an observation still counts. Gathering evidence takes a moment.
const LATENESS: Duration = Duration::from_millis(500);

pub struct Connection {
    transport: Transport,
    /// How messages name the plugin.
    label: String,
    pub(super) last_id: u64,
    /// How long anything but a check may take.
    pub(super) patience: Duration,
    pub(super) observation_limit: usize,
    /// Secrets flagged in replies that carry no evidence. They go out with the next that does.
    pub(super) flagged: Vec<String>,
    /// It has failed or been closed.
    over: bool,
}

impl Connection {
    pub(super) fn new(transport: Transport, label: String) -> Self {
        let observation_limit = Context::default().observation_limit;
        Self {
            transport,
            label,
            last_id: 0,
            patience: PATIENCE,
            observation_limit,
            flagged: Vec::new(),
            over: false,
        }
    }

    pub fn start(home: &Home, label: String, root: &Path) -> Result<Self, CallError> {
        Self::over(Transport::start(home, root, Vec::new()), label)
    }

    pub(super) fn over(transport: io::Result<Transport>, label: String) -> Result<Self, CallError> {
        match transport {
            Ok(transport) => Ok(Self::new(transport, label)),
            Err(error) => {
                let message = format!("{label} could not be started: {error}");
                Err(CallError { fatal: true, ..CallError::new(ErrorKind::Other, message) })
            }
        }
    }

    /// The handshake. It refuses a plugin that speaks a newer protocol.
    pub fn describe(&mut self) -> Result<Description, CallError> {
        let reply = self.ask(&Op::Describe { protocol: PROTOCOL })?;
        super::description::read(&reply).map_err(|cause| self.fail(ErrorKind::Other, &cause))
    }

    pub fn validate(&mut self, settings: &Value, context: &Context) -> Result<(), CallError> {
        self.ask_optional(&Op::Validate { settings, context }).map(drop)
    }

    pub fn open(&mut self, settings: &Value, context: &Context) -> Result<(), CallError> {
        self.observation_limit = context.observation_limit;
        self.ask_optional(&Op::Open { settings, context }).map(drop)
    }

    pub fn observe(&mut self, call: &Call) -> Result<Answer, CallError> {
        self.observe_by(&Op::Observe(call), Duration::from_millis(call.timeout_ms))
    }

    pub(super) fn observe_by(
        &mut self,
        op: &impl Serialize,
        timeout: Duration,
    ) -> Result<Answer, CallError> {
        let started = Instant::now();
        let line = self.exchange(op, timeout, TIMEOUT_GRACE)?;
        let late = started.elapsed() > timeout + LATENESS;
        if !late
            && line.len() <= self.observation_limit.min(Document::LARGE)
            && let Some(success) = Success::parse(&line)
        {
            self.check_turn(success.id, &line)?;
            if let Some(Answer { observation, evidence }) = success.into_answer() {
                return Ok(Answer { observation, evidence: self.with_flagged(evidence) });
            }
        }
        let (ok, secrets) = self.read(&line)?;
        let body: Body<&RawValue> =
            serde_json::from_str(ok.get()).map_err(|error| self.garbage(&line, &error))?;
        let Some(raw) = body.observation else {
            return Err(self.garbage(&line, &"it has no `observation`"));
        };
        let evidence = self.with_flagged(body.into_evidence(secrets));
        let (kind, message) = if late {
            (
                ErrorKind::Timeout,
                format!("{} answered after the timeout of {}", self.label, show_duration(timeout)),
            )
        } else if raw.get().len() > self.observation_limit {
            (ErrorKind::Other, format!("{} {}", self.label, self.too_large()))
        } else {
            let start = raw.get().as_ptr().addr() - line.as_ptr().addr();
            let span = start..start + raw.get().len();
            match Document::read(wire::cut_to(line, span)) {
                Ok(observation) => return Ok(Answer { observation, evidence }),
                Err(error) => (
                    ErrorKind::Other,
                    format!("the observation cannot be read (the limit is 128 levels): {error}"),
                ),
            }
        };
        Err(CallError { evidence: Box::new(evidence), ..CallError::new(kind, message) })
    }

    /// The plugin's warnings about a check that is not filled in yet.
    pub fn lint(&mut self, call: &Call) -> Result<Vec<String>, CallError> {
        let reply = self.ask_optional(&Op::Lint(call))?;
        let warnings = reply["warnings"].as_array().into_iter().flatten();
        Ok(warnings.filter_map(Value::as_str).map(str::to_owned).collect())
    }

    /// The items that the instance's checks can meet, if it has any.
    pub fn coverage(&mut self) -> Result<Option<Coverage>, CallError> {
        super::requests::under("coverage", &self.ask(&Op::Coverage)?)
    }

    pub fn release(&mut self) -> Result<(), CallError> {
        self.ask_optional(&Op::Release).map(drop)
    }

    /// The plugin's state, if it has any.
    pub fn session(&mut self) -> Result<Option<Value>, CallError> {
        let session = match self.ask_optional(&Op::Session)? {
            Value::Object(mut reply) if reply.len() == 1 && reply.contains_key("session") => {
                reply["session"].take()
            }
            reply => reply,
        };
        Ok(Some(session).filter(|it| !it.is_null()))
    }

    pub fn reset(&mut self, context: &Context, session: Option<&Value>) -> Result<(), CallError> {
        self.ask_optional(&Op::Reset { context, session }).map(drop)
    }

    /// Says goodbye, and whether the plugin then exited by itself in time.
    pub(super) fn close(&mut self, exit_wait: Duration) -> Result<bool, CallError> {
        self.ask_optional(&Op::Close)?;
        self.over = true;
        Ok(self.transport.hang_up(exit_wait))
    }

    pub(super) fn ask_optional(&mut self, op: &impl Serialize) -> Result<Value, CallError> {
        match self.ask(op) {
            Err(error) if error.kind == ErrorKind::Unsupported => Ok(Value::Null),
            other => other,
        }
    }

    pub(super) fn ask(&mut self, op: &impl Serialize) -> Result<Value, CallError> {
        let line = self.exchange(op, self.patience, Duration::ZERO)?;
        self.flagged.extend(wire::flagged_in(&line));
        let (ok, _) = self.read(&line)?;
        serde_json::from_str(ok.get()).map_err(|error| self.garbage(&line, &error))
    }

    fn exchange(
        &mut self,
        op: &impl Serialize,
        patience: Duration,
        grace: Duration,
    ) -> Result<Vec<u8>, CallError> {
        self.last_id += 1;
        let mut request = Vec::with_capacity(512);
        serde_json::to_writer(&mut request, &Request { id: self.last_id, op }).map_err(
            |error| CallError::new(ErrorKind::Invalid, format!("the request is not JSON: {error}")),
        )?;
        request.push(b'\n');
        // Beside the observation, a reply may hold the same data as output.
        let max_bytes = self.observation_limit.saturating_mul(3);
        self.transport.exchange(&request, patience + grace, max_bytes).map_err(
            |fault| match fault {
                Fault::Ended(how) => {
                    self.fail(ErrorKind::Other, &format!("{how} before it answered"))
                }
                Fault::Silent => self.fail(
                    ErrorKind::Timeout,
                    &format!("did not answer within {}", show_duration(patience)),
                ),
                Fault::TooLarge => self.fail(ErrorKind::Other, &self.too_large()),
                Fault::Interrupted => self.fail(ErrorKind::Other, "was interrupted"),
            },
        )
    }

    /// What a reply has under `ok`, and any secrets beside it.
    fn read<'a>(
        &mut self,
        line: &'a [u8],
    ) -> Result<(&'a RawValue, Option<Vec<String>>), CallError> {
        let reply = Reply::parse(line).map_err(|cause| self.garbage(line, &cause))?;
        self.check_turn(reply.id, line)?;
        let Some(error) = reply.error else {
            let ok =
                reply.ok.ok_or_else(|| self.garbage(line, &"it has neither `ok` nor `error`"))?;
            return Ok((ok, reply.secrets));
        };
        let mut body: Body<&RawValue> =
            serde_json::from_str(error.get()).map_err(|error| self.garbage(line, &error))?;
        let kind = body.kind.take().unwrap_or_default();
        let message = body
            .message
            .take()
            .unwrap_or_else(|| format!("{} failed without saying why", self.label));
        if kind == PANIC {
            return Err(self.reject(line, &format!("panicked: {message}")));
        }
        let kind = serde_json::from_value(kind.into()).unwrap_or(ErrorKind::Other);
        Err(CallError {
            evidence: Box::new(self.with_flagged(body.into_evidence(reply.secrets))),
            ..CallError::new(kind, message)
        })
    }

    /// Refuses a reply that is not the one reply to the last request.
    fn check_turn(&mut self, id: Option<u64>, line: &[u8]) -> Result<(), CallError> {
        let ours = self.last_id;
        let out_of_turn = match id {
            Some(id) if id == ours => self
                .transport
                .has_more()
                .then(|| "answered twice, or printed after its reply".into()),
            Some(id) if id > 0 && id == ours - 1 => {
                Some(format!("answered request {id} twice, in place of request {ours}"))
            }
            Some(id) => Some(format!("answered request {ours} with the id {id}")),
            None => Some(format!("answered request {ours} with no id")),
        };
        out_of_turn.map_or(Ok(()), |cause| Err(self.reject(line, &cause)))
    }

    fn too_large(&self) -> String {
        let limit = self.observation_limit >> 20;
        format!("sent an observation over the limit of {limit} MiB (`[limits] observation_mib`)")
    }

    fn with_flagged(&mut self, mut evidence: Evidence) -> Evidence {
        evidence.secrets.append(&mut self.flagged);
        evidence
    }

    fn garbage(&mut self, line: &[u8], cause: &dyn std::fmt::Display) -> CallError {
        // A broken reply may hold secrets that nobody has learned, so only stray text is quoted.
        let quoted = if wire::opens_an_object(line) {
            String::new()
        } else {
            let text = whole_or_size(&String::from_utf8_lossy(line));
            format!(": `{text}`\nstandard output is for replies alone; log to standard error")
        };
        self.reject(line, &format!("answered with something that is not a reply ({cause}){quoted}"))
    }

    /// Fails for a line that it sent.
    fn reject(&mut self, line: &[u8], cause: &str) -> CallError {
        self.flagged.extend(wire::flagged_in(line));
        self.fail(ErrorKind::Other, cause)
    }

    /// Ends a plugin that cannot be trusted any more, and says what it did.
    fn fail(&mut self, kind: ErrorKind, cause: &str) -> CallError {
        self.over = true;
        self.transport.kill();
        let last_words = self.transport.last_words();
        let message = match last_words.trim() {
            "" => format!("{} {cause}", self.label),
            words => format!("{} {cause}\nits last lines on standard error:\n{words}", self.label),
        };
        let evidence = Box::new(self.with_flagged(Evidence::new()));
        CallError { kind, message, evidence, fatal: true }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if !self.over {
            self.patience = CLOSE_PATIENCE;
            // Nothing depends on the answer, and the keeper ends whatever is left.
            let _ = self.close(EXIT_WAIT);
        }
    }
}
