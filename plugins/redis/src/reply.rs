//! Turns a reply into an observation.

use base64::prelude::{BASE64_STANDARD, Engine};
use redis::Value as Reply;
use serde_json::{Map, Value, json};
use uat_plugin_api::{Error, Evidence, Observation};

use crate::command::Command;
use crate::found::found;

/// Readers of JSON stop at 128 levels, and the messages around a field take some of those.
const MAX_NESTING: usize = 120;

/// Why a reply has no value.
struct Refusal {
    code: String,
    message: String,
}

pub fn observe(
    command: &Command,
    reply: &Reply,
    limit: usize,
    mut evidence: Evidence,
) -> Result<Observation, Error> {
    let value = match convert(reply) {
        Ok(value) => value,
        Err(Refusal { code, message }) => {
            let evidence = evidence.output(format!("(error) {code} {message}"));
            let fields = json!({ "error": { "code": code, "message": message } });
            return Ok(Observation::new(&fields)?.with(evidence));
        }
    };
    let mut fields = Map::new();
    match found(command, &value) {
        Ok(found) => fields.extend([("found".into(), found.into())]),
        Err(why) => evidence = evidence.unread("found", why),
    }
    let parsed = parse(&value);
    if let Err(why) = &parsed {
        evidence = evidence.unread("json", why);
    }
    let mut output = match &value {
        Value::String(text) => text.clone(),
        Value::Null => "(nil)".into(),
        _ => format!("{value:#}"),
    };
    let mut room = limit.saturating_sub(r#"{"found":false,"value":,"json":}"#.len());
    for (name, field) in [("value", Some(value)), ("json", parsed.ok())] {
        let Some(field) = field else { continue };
        let size = serde_json::to_vec(&field)?.len();
        if size <= room && nesting(&field) <= MAX_NESTING {
            room -= size;
            fields.insert(name.into(), field);
        } else {
            evidence.truncated.push(name.into());
            if name == "value" {
                output = format!("(a reply of {size} bytes, past the observation's limits)");
            }
        }
    }
    Ok(Observation::new(&fields)?.with(evidence.output(output)))
}

/// A refusal at any depth, as in the reply to `EXEC`, counts for the whole reply.
fn convert(reply: &Reply) -> Result<Value, Refusal> {
    let list = |items: &[Reply]| items.iter().map(convert).collect::<Result<Vec<_>, _>>();
    Ok(match reply {
        Reply::Nil => Value::Null,
        Reply::Okay => "OK".into(),
        Reply::Int(number) => (*number).into(),
        Reply::Boolean(truth) => (*truth).into(),
        Reply::Double(number) => number_or_text(&number.to_string()),
        Reply::BigNumber(digits) => number_or_text(&String::from_utf8_lossy(digits)),
        Reply::SimpleString(text) | Reply::VerbatimString { text, .. } => text.as_str().into(),
        Reply::BulkString(bytes) => str::from_utf8(bytes)
            .map_or_else(|_| json!({ "base64": BASE64_STANDARD.encode(bytes) }), Value::from),
        Reply::Array(items) => list(items)?.into(),
        Reply::Set(items) => {
            let mut items = list(items)?;
            items.sort_by_cached_key(|item| {
                item.as_str().map_or_else(|| item.to_string(), Into::into)
            });
            items.into()
        }
        Reply::Map(entries) => map(entries)?,
        Reply::Attribute { data, .. } => convert(data)?,
        Reply::ServerError(error) => {
            let message = error.details().unwrap_or_default().to_owned();
            return Err(Refusal { code: error.code().to_owned(), message });
        }
        other => {
            let message = format!("a reply of a type that this verifier cannot read: {other:?}");
            return Err(Refusal { code: "UNREADABLE".into(), message });
        }
    })
}

/// JSON has no number for `inf`, `-inf` and `NaN`.
fn number_or_text(text: &str) -> Value {
    text.parse().map_or_else(|_| text.into(), Value::Number)
}

/// An object or, if some key is not text, a list of `[key, value]` pairs.
fn map(entries: &[(Reply, Reply)]) -> Result<Value, Refusal> {
    let pairs = entries.iter().map(|(key, value)| Ok([convert(key)?, convert(value)?]));
    let pairs = pairs.collect::<Result<Vec<_>, _>>()?;
    if !pairs.iter().all(|[key, _]| key.is_string()) {
        return Ok(pairs.into_iter().map(Vec::from).collect());
    }
    Ok(pairs
        .into_iter()
        .map(|[key, value]| (key.as_str().unwrap_or("").to_owned(), value))
        .collect())
}

/// The JSON that a string holds, or why there is none.
fn parse(value: &Value) -> Result<Value, String> {
    match value {
        Value::String(text) => serde_json::from_str(text.strip_prefix('\u{feff}').unwrap_or(text))
            .map_err(|error| format!("the reply is not JSON: {error}")),
        Value::Null => Err("the reply is nil".into()),
        _ => Err("the reply is not text: judge `value` instead".into()),
    }
}

fn nesting(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(nesting).max().unwrap_or(0),
        Value::Object(entries) => 1 + entries.values().map(nesting).max().unwrap_or(0),
        _ => 0,
    }
}
