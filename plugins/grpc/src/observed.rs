//! Makes the observation of a call, or the error of one that gave nothing to judge.

use std::collections::BTreeMap;
use std::time::Duration;

use prost_reflect::MethodDescriptor;
use serde::Serialize;
use serde_json::value::RawValue;
use uat_plugin_api::{Error, Evidence, Observation};

use crate::call::{Answer, End};
use crate::response::{Reader, Survey};
use crate::{field_types, metadata};

#[derive(Serialize)]
struct Observed<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Refusal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    json: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    messages: Option<&'a [Box<RawValue>]>,
    complete: bool,
    metadata: BTreeMap<&'a str, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trailers: Option<BTreeMap<&'a str, String>>,
    duration_ms: u128,
}

#[derive(Serialize)]
struct Refusal {
    message: String,
    details: Vec<Box<RawValue>>,
}

pub fn observe(
    method: &MethodDescriptor,
    answer: Answer,
    enough: Option<usize>,
    duration: Duration,
    limit: usize,
    evidence: &mut Evidence,
) -> Result<Observation, Error> {
    let Answer { headers, messages, trailers, end } = answer;
    let (mut reader, is_stream) = (Reader::new(limit), method.is_server_streaming());
    let messages = messages.into_iter().map(|it| reader.read(&method.output(), it));
    let messages: Vec<_> = messages.collect::<Result<_, _>>()?;
    let (count, mut lines) =
        (messages.len(), messages.iter().map(|it| it.get()).collect::<Vec<_>>());
    evidence.output = Some(lines.join("\n"));

    let has_trailers = matches!(end, End::Status { .. });
    let (code, message) = match end {
        End::Status { code, message } => (Some(code), message),
        End::Deadline => (Some("DEADLINE_EXCEEDED"), "the check's `deadline` passed".to_owned()),
        End::Enough => (None, String::new()),
        End::OutOfTime if enough.is_some() => (None, String::new()),
        End::OutOfTime if is_stream => {
            return Err(Error::timeout(
                "the stream did not end in time. For one that never ends, say how many to `receive`",
            ));
        }
        End::OutOfTime => return Err(Error::timeout("the call did not end in time")),
        End::Failed(error) => return Err(error),
    };
    if code == Some("OK") && !is_stream && count != 1 {
        return Err(Error::other(format!(
            "the server said OK with {count} messages, in place of one"
        )));
    }
    let mut error = None;
    if let Some(code) = code.filter(|it| *it != "OK") {
        let details = reader.details(method.parent_pool(), &trailers)?;
        let status = format!("{code}: {message}");
        lines.push(&status);
        lines.extend(details.iter().map(|it| it.get()));
        evidence.output = Some(lines.join("\n"));
        evidence.unread.insert("json".into(), format!("the call ended with {code}"));
        error = Some(Refusal { message, details });
    }

    evidence.field_types = field_types::of(method);
    let mut absent = |field: &str, why: &str| _ = evidence.unread.insert(field.into(), why.into());
    if is_stream {
        absent("json", "the method streams, so see `messages`");
    } else {
        absent("messages", "the method answers once, so see `json`");
    }
    guard_names(&reader.survey, &mut absent);
    if enough == Some(count) {
        absent(&format!("messages[{count}:]"), "`receive` left the stream there");
    }
    let unfinished = "the call was not read to its end";
    if !has_trailers {
        absent("trailers", unfinished);
        absent("$.trailers", unfinished);
    }
    if code.is_none() {
        for field in ["error", "$.error", "$.code"] {
            absent(field, unfinished);
        }
        evidence
            .notes
            .push(format!("the stream was left after {count} of its messages, with no status"));
    }
    if !reader.survey.unknown_fields.is_empty() {
        let fields = Vec::from_iter(reader.survey.unknown_fields).join(", ");
        evidence.notes.push(format!("the server sent what the descriptors do not have: {fields}"));
    }
    Observation::new(&Observed {
        code,
        json: messages.first().map(AsRef::as_ref).filter(|_| !is_stream && error.is_none()),
        error,
        messages: is_stream.then_some(&messages),
        complete: enough.is_none_or(|it| it == count),
        metadata: metadata::observed(&headers),
        trailers: has_trailers.then(|| metadata::observed(&trailers)),
        duration_ms: duration.as_millis(),
    })
}

/// Tells the harness of the names whose absence shows nothing, where the types cannot: within an
/// `Any`, under `..` and for `keys`.
fn guard_names(survey: &Survey, absent: &mut impl FnMut(&str, &str)) {
    let (aliases, names) = (survey.aliases(), Vec::from_iter(survey.names()).join(","));
    for (field, own) in
        [("json", "json"), ("messages", "messages"), ("error", "error,message,details")]
    {
        for (alias, name) in &aliases {
            absent(&format!("{field}..{alias}"), &format!("that field is observed as `{name}`"));
        }
        let why = "the descriptors have no such field, but one that is spelt nearly so. If it is \
                   meant, write `keys not contains`";
        absent(&format!("{field}..[~{own},{names}]"), why);
        if !survey.unknown_fields.is_empty() {
            let why = "the server sent a field that the descriptors lack, which may be this one";
            absent(&format!("{field}..[^{own},{names}]"), why);
        }
    }
    for field in ["metadata", "trailers"] {
        absent(&format!("{field}..[A-Z]"), "the names of metadata are in lower case");
    }
    for name in metadata::STATUS {
        absent(&format!("trailers..{name}"), "the status is observed as `code` and `error`");
    }
}
