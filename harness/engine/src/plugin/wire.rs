//! The messages, as the harness writes and reads them.

use std::collections::BTreeMap;
use std::ops::{Not, Range};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use uat_lang::check::{Document, Lookup, Unbound, pointer};
use uat_lang::recipe::Check;
use uat_plugin_api::{Context, Description, Evidence, Part, capability};
use uat_record::Phase;

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(super) enum Op<'a> {
    Describe { protocol: u32 },
    Validate { settings: &'a Value, context: &'a Context },
    Open { settings: &'a Value, context: &'a Context },
    Observe(&'a Call),
    Lint(&'a Call),
    Coverage,
    Release,
    Session,
    Reset { context: &'a Context, session: Option<&'a Value> },
    Close,
}

#[derive(Serialize)]
pub(super) struct Request<'a, O> {
    pub id: u64,
    #[serde(flatten)]
    pub op: &'a O,
}

/// A check with its placeholders filled.
#[derive(Debug, Clone, Serialize)]
pub struct Call {
    pub text: String,
    pub parts: Vec<Part>,
    pub params: serde_json::Map<String, Value>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub param_parts: BTreeMap<String, Vec<Part>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub file_parts: BTreeMap<String, Vec<Part>>,
    pub read_only: bool,
    pub timeout_ms: u64,
    #[serde(skip_serializing_if = "Not::not")]
    pub repeated: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub beforehand: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub sessions: BTreeMap<String, Value>,
}

impl Call {
    /// The check as it is made in `phase`. It has no timeout, files or sessions yet.
    pub fn of(
        check: &Check,
        phase: Phase,
        plugin: Option<&Description>,
        lookup: Lookup,
    ) -> Result<Self, Unbound> {
        let parts = check.text.parts(lookup)?;
        let wants_parts =
            !check.params.is_empty() && plugin.is_some_and(|it| it.can(capability::PARAM_PARTS));
        let wants_nested = wants_parts && plugin.is_some_and(|it| it.can(capability::NESTED_PARTS));
        let (mut params, mut param_parts) = (serde_json::Map::new(), BTreeMap::new());
        for (key, value) in &check.params {
            // Filled once for both forms, since a random variable is new at each use.
            let filled = match value.as_text().filter(|_| wants_parts) {
                Some(_) => value.render_in_parts(&key.value, lookup, &mut param_parts)?,
                None if wants_nested && value.as_literal().is_none() => {
                    value.render_in_parts(&pointer("", key), lookup, &mut param_parts)?
                }
                None => value.render(lookup)?,
            };
            params.insert(key.value.clone(), filled);
        }
        Ok(Self {
            param_parts,
            file_parts: BTreeMap::new(),
            text: parts.iter().map(Part::as_text).collect(),
            parts,
            params,
            read_only: phase != Phase::Scenario || check.repeats(),
            timeout_ms: 0,
            repeated: false,
            beforehand: phase == Phase::Before,
            sessions: BTreeMap::new(),
        })
    }
}

#[derive(Deserialize)]
pub(super) struct Reply<'a> {
    pub id: Option<u64>,
    /// Present even when it is null.
    #[serde(borrow, default, deserialize_with = "present")]
    pub ok: Option<&'a RawValue>,
    #[serde(borrow)]
    pub error: Option<&'a RawValue>,
    /// Belongs inside `ok` or `error`, but a misplaced secret must not leak.
    pub secrets: Option<Vec<String>>,
}

impl<'a> Reply<'a> {
    pub fn parse(line: &'a [u8]) -> Result<Self, String> {
        // serde would take a list for the fields in order.
        if !opens_an_object(line) {
            return Err("it is not a JSON object".into());
        }
        serde_json::from_slice(line).map_err(|error| error.to_string())
    }
}

/// The usual reply to `observe`, read in one pass where a [`Reply`] takes three.
#[derive(Deserialize)]
pub(super) struct Success {
    pub id: Option<u64>,
    ok: Body<Value>,
    error: Option<IgnoredAny>,
    secrets: Option<Vec<String>>,
}

impl Success {
    /// Nothing for any other line: as a [`Reply`], it will show what is wrong with it.
    pub fn parse(line: &[u8]) -> Option<Self> {
        if !opens_an_object(line) {
            return None;
        }
        let text = str::from_utf8(line).ok()?;
        serde_json::from_str::<Self>(text).ok().filter(|it| it.error.is_none())
    }

    pub fn into_answer(mut self) -> Option<Answer> {
        let observation = self.ok.observation.take()?.into();
        Some(Answer { observation, evidence: self.ok.into_evidence(self.secrets) })
    }
}

/// The JSON at `span`, in the line's own memory, so that a large one is not held twice.
pub(super) fn cut_to(mut line: Vec<u8>, span: Range<usize>) -> String {
    line.truncate(span.end);
    line.drain(..span.start);
    line.shrink_to_fit();
    String::from_utf8(line).unwrap_or_default()
}

pub(super) fn opens_an_object(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"{")
}

/// The secrets that a line flags, however wrong the rest of it is.
pub(super) fn flagged_in(line: &[u8]) -> Vec<String> {
    let reply: Value = serde_json::from_slice(line).unwrap_or_default();
    let places = [&reply["secrets"], &reply["ok"]["secrets"], &reply["error"]["secrets"]];
    let values = places
        .into_iter()
        .flat_map(|place| place.as_array().map_or(std::slice::from_ref(place), Vec::as_slice));
    values.filter_map(Value::as_str).map(str::to_owned).collect()
}

fn present<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(input).map(Some)
}

/// What stands under `ok` in the reply to `observe`, or under `error` in any reply.
#[derive(Deserialize)]
pub(super) struct Body<O> {
    pub observation: Option<O>,
    pub kind: Option<String>,
    pub message: Option<String>,
    command: Option<String>,
    output: Option<String>,
    attachments: Option<Vec<std::path::PathBuf>>,
    secrets: Option<Vec<String>>,
    truncated: Option<Vec<String>>,
    unread: Option<BTreeMap<String, String>>,
    field_types: Option<BTreeMap<String, BTreeMap<String, String>>>,
    notes: Option<Vec<String>>,
    /// An older plugin may use the name for something else.
    covers: Option<Box<RawValue>>,
}

impl<O> Body<O> {
    pub fn into_evidence(self, more_secrets: Option<Vec<String>>) -> Evidence {
        let mut evidence = Evidence::new();
        (evidence.command, evidence.output) = (self.command, self.output);
        evidence.attachments = self.attachments.unwrap_or_default();
        evidence.secrets = self.secrets.into_iter().chain(more_secrets).flatten().collect();
        evidence.truncated = self.truncated.unwrap_or_default();
        evidence.unread = self.unread.unwrap_or_default();
        evidence.field_types = self.field_types.unwrap_or_default();
        evidence.notes = self.notes.unwrap_or_default();
        evidence.covers =
            self.covers.and_then(|it| serde_json::from_str(it.get()).ok()).unwrap_or_default();
        evidence
    }
}

/// What a verifier observed.
#[derive(Debug, Clone)]
pub struct Answer {
    pub observation: Document,
    pub evidence: Evidence,
}
