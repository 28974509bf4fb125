//! The plugin's side of the protocol: reads a request, calls the verifier, writes the reply.

mod requests;
mod services;

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Write as _;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::{Check, Context, Description, Error, Observation, Part, Verifier};

/// The error kind that reports a caught panic. The harness discards the instance.
pub const PANIC: &str = "panic";

/// What every request has. Each op reads its other fields by itself and ignores the rest, so a
/// later op may give any name any type.
#[derive(Deserialize)]
struct Envelope {
    id: u64,
    op: String,
}

/// `validate` and `open`.
#[derive(Deserialize)]
struct Opening<'a> {
    #[serde(borrow)]
    settings: Option<&'a RawValue>,
    #[serde(default)]
    context: Context,
}

#[derive(Deserialize)]
struct Reset {
    #[serde(default)]
    context: Context,
    session: Option<Value>,
}

/// `observe` and `lint`.
#[derive(Deserialize)]
struct Observe<'a> {
    #[serde(default)]
    text: String,
    parts: Option<Vec<WirePart>>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    param_parts: Option<BTreeMap<String, Vec<WirePart>>>,
    file_parts: Option<BTreeMap<String, Vec<WirePart>>>,
    #[serde(default)]
    read_only: bool,
    timeout_ms: Option<u64>,
    repeated: Option<bool>,
    beforehand: Option<bool>,
    sessions: Option<BTreeMap<String, Value>>,
}

impl Observe<'_> {
    fn into_check<P: DeserializeOwned>(self) -> Result<Check<P>, Error> {
        let read = |parts: Vec<WirePart>| parts.into_iter().map(Part::from).collect();
        let param_parts = self.param_parts.into_iter().flatten();
        let file_parts = self.file_parts.into_iter().flatten();
        Ok(Check {
            parts: match self.parts {
                Some(parts) => read(parts),
                None => vec![Part::text(&self.text)],
            },
            text: self.text,
            params: typed(self.params, "parameters")?,
            param_parts: param_parts.map(|(key, parts)| (key, read(parts))).collect(),
            file_parts: file_parts.map(|(path, parts)| (path, read(parts))).collect(),
            read_only: self.read_only,
            timeout: Duration::from_millis(self.timeout_ms.unwrap_or(30_000)),
            repeated: self.repeated.unwrap_or_default(),
            beforehand: self.beforehand.unwrap_or_default(),
            sessions: self.sessions.unwrap_or_default(),
        })
    }
}

#[derive(Deserialize)]
struct WirePart {
    text: Option<String>,
    value: Option<crate::Literal>,
}

impl From<WirePart> for Part {
    fn from(part: WirePart) -> Self {
        match (part.text, part.value) {
            (Some(text), _) => Self::Text(text),
            (None, Some(value)) => Self::Value(value),
            (None, None) => Self::value(Value::Null),
        }
    }
}

/// Serves one instance of a verifier.
pub struct Host<V> {
    instance: Option<V>,
}

impl<V> Default for Host<V> {
    fn default() -> Self {
        Self { instance: None }
    }
}

impl<V: Verifier> Host<V> {
    /// Answers one request with one line of JSON, without its newline. Never unwinds.
    pub fn call(&mut self, request: &[u8]) -> Vec<u8> {
        let Envelope { id, op } = match fields(request) {
            Ok(envelope) => envelope,
            Err(error) => return reply(0, "error", &error),
        };
        match catch_unwind(AssertUnwindSafe(|| self.answer(id, &op, request))) {
            Ok(Ok(bytes)) => bytes,
            Ok(Err(error)) => reply(id, "error", &error),
            Err(payload) => {
                let instance = self.instance.take();
                // What a panic left half-changed may panic again when it is dropped.
                let _ = catch_unwind(AssertUnwindSafe(|| drop(instance)));
                reply(id, "error", &json!({ "kind": PANIC, "message": panic_text(&*payload) }))
            }
        }
    }

    fn answer(&mut self, id: u64, op: &str, request: &[u8]) -> Result<Vec<u8>, Error> {
        match op {
            "describe" => return Ok(reply(id, "ok", &describe::<V>())),
            "validate" => {
                let Opening { settings, context } = fields(request)?;
                V::validate(&typed(settings, "settings")?, &context)?;
            }
            "open" => {
                let Opening { settings, context } = fields(request)?;
                self.instance = Some(V::open(typed(settings, "settings")?, &context)?);
            }
            "observe" => {
                let check = fields::<Observe<'_>>(request)?.into_check()?;
                return observed(id, self.opened()?.observe(&check)?);
            }
            "lint" => {
                // A placeholder where a number belongs hides the check until it is filled.
                let check = fields::<Observe<'_>>(request)?.into_check();
                let warnings = check.map_or(Ok(Vec::new()), |check| V::lint(&check))?;
                return Ok(reply(id, "ok", &json!({ "warnings": warnings })));
            }
            "read_request" => return Ok(reply(id, "ok", &requests::read::<V>(request)?)),
            "write_request" => return Ok(reply(id, "ok", &requests::write::<V>(request)?)),
            "input_limits" => {
                return Ok(reply(id, "ok", &requests::limits(self.opened()?, request)?));
            }
            "coverage" => {
                return Ok(reply(id, "ok", &json!({ "coverage": self.opened()?.coverage()? })));
            }
            "release" => self.opened()?.release()?,
            "session" => {
                return Ok(reply(id, "ok", &json!({ "session": self.opened()?.session()? })));
            }
            "reset" => {
                let Reset { context, session } = fields(request)?;
                self.opened()?.reset(&context, session)?;
            }
            "close" => {
                if let Some(instance) = self.instance.take() {
                    instance.close();
                }
            }
            op => return Ok(reply(id, "ok", &self.answer_for_services(op, request)?)),
        }
        Ok(reply(id, "ok", &json!({})))
    }

    fn opened(&mut self) -> Result<&mut V, Error> {
        self.instance.as_mut().ok_or_else(|| Error::invalid("the verifier is not open"))
    }
}

/// Answers for the one instance that a library serves in its worker process.
pub fn call_shared<V: Verifier>(request: &[u8]) -> Vec<u8> {
    thread_local! {
        // Never dropped: a verifier's destructor may need thread-locals that are gone by then.
        static HOST: RefCell<Option<ManuallyDrop<Box<dyn Any>>>> = const { RefCell::new(None) };
    }
    HOST.with_borrow_mut(|host| {
        host.get_or_insert_with(|| ManuallyDrop::new(Box::new(Host::<V>::default())))
            .downcast_mut::<Host<V>>()
            .map_or_else(
                || reply(0, "error", &Error::invalid("a library exports one verifier")),
                |host| host.call(request),
            )
    })
}

fn describe<V: Verifier>() -> Description {
    let mut description = V::describe();
    description.settings_schema.get_or_insert_with(|| schemars::schema_for!(V::Settings).into());
    description.params_schema.get_or_insert_with(|| schemars::schema_for!(V::Params).into());
    description
}

fn fields<'a, T: Deserialize<'a>>(request: &'a [u8]) -> Result<T, Error> {
    serde_json::from_slice(request).map_err(|error| Error::invalid(format!("bad request: {error}")))
}

pub(crate) fn typed<T: DeserializeOwned>(raw: Option<&RawValue>, what: &str) -> Result<T, Error> {
    serde_json::from_str(raw.map_or("{}", RawValue::get)).map_err(|error| {
        // The position is one in a message that the user never sees.
        let cause = error.to_string();
        let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause);
        Error::invalid(format!("bad {what}: {cause}"))
    })
}

fn reply(id: u64, key: &str, body: &impl Serialize) -> Vec<u8> {
    let mut line = Vec::with_capacity(1024);
    let _ = write!(line, r#"{{"id":{id},"{key}":"#);
    if let Err(error) = serde_json::to_writer(&mut line, body) {
        return reply(id, "error", &not_json(&error));
    }
    finished(line)
}

/// What [`reply`] would give. A large observation is freed before its output is copied too.
fn observed(id: u64, Observation { observation, evidence }: Observation) -> Result<Vec<u8>, Error> {
    // Room that is never written to takes no memory, and growing would copy all that came before.
    let output = evidence.output.as_ref().map_or(0, String::len);
    let mut line = Vec::with_capacity(observation.get().len() + 2 * output + 1024);
    let _ = write!(line, r#"{{"id":{id},"ok":{{"observation":{observation}"#);
    drop(observation);
    let seam = line.len();
    serde_json::to_writer(&mut line, &evidence).map_err(|error| not_json(&error))?;
    // The evidence's keys go on in the same object.
    if line[seam..] == *b"{}" {
        line.remove(seam);
    } else {
        line[seam] = b',';
    }
    Ok(finished(line))
}

fn not_json(error: &serde_json::Error) -> Error {
    Error::other(format!("the reply is not JSON: {error}"))
}

fn finished(mut line: Vec<u8>) -> Vec<u8> {
    line.push(b'}');
    // Raw JSON may hold line breaks between its tokens, and a message is one line.
    if line.contains(&b'\n') {
        line.retain(|byte| *byte != b'\n');
    }
    line
}

fn panic_text(payload: &(dyn Any + Send)) -> &str {
    let owned = || payload.downcast_ref::<String>().map(String::as_str);
    payload.downcast_ref::<&str>().copied().or_else(owned).unwrap_or("no message")
}

#[cfg(test)]
mod tests;
