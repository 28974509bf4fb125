//! Finds the inputs of a request, and puts other values in their places.

use std::ops::Range;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use uat_lang::check::spell;
use uat_plugin_api::request::{Field, HttpRequest, InputLimits};

use super::marked::{self, OPEN};
use super::request::Request;

/// The items of a list are alike, as are the fields of one name, so only the first few are varied.
const LIST_ITEMS: usize = 3;

#[derive(Debug, Clone)]
pub struct Input {
    /// As in `json.items[0].quantity`.
    pub name: String,
    pub original: Value,
    slot: Slot,
}

#[derive(Debug, Clone)]
enum Slot {
    /// A stretch of the URL.
    Segment(Range<usize>),
    /// A value in the JSON body, by its pointer.
    Json(String),
    /// The value of the nth field.
    Field(Group, usize),
    /// The name of the file that is the nth part.
    Filename(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Group {
    Query,
    Form,
    Multipart,
}

pub fn inputs(request: Request) -> Vec<Input> {
    let (data, mut found) = (request.data, Found(Vec::new()));
    let segments = request.id_segments();
    for (at, range) in segments.iter().enumerate() {
        let name = if segments.len() == 1 { "path.id".into() } else { format!("path.id[{at}]") };
        found.add(&name, data.url[range.clone()].into(), Slot::Segment(range.clone()));
    }
    found.fields("query", Group::Query, &data.query);
    if let Some(json) = &data.json {
        found.json("json", "", json);
    }
    found.fields("form", Group::Form, &data.form);
    found.fields("multipart", Group::Multipart, &data.multipart);
    found.0
}

/// The input that the limits are for. A segment of the path need not look like an id for that.
pub fn limited(request: Request, limits: &InputLimits) -> Option<Input> {
    let (part, name, url) = (limits.part.as_str(), &limits.name, &request.data.url);
    let mut all = inputs(request).into_iter();
    match part {
        "json" => all.find(|it| matches!(&it.slot, Slot::Json(pointer) if pointer == name)),
        "path" => {
            let start =
                url.match_indices('/').nth(name.parse::<usize>().ok()?.checked_sub(1)?)?.0 + 1;
            let range = start..url[start..].find('/').map_or(url.len(), |it| start + it);
            let id = all.find(|it| matches!(&it.slot, Slot::Segment(it) if *it == range));
            let (name, original) = (format!("path.segment[{name}]"), url[range.clone()].into());
            id.or(Some(Input { name, original, slot: Slot::Segment(range) }))
        }
        _ => {
            let name = marked::source(&format!("{part}.{name}"));
            all.find(|it| matches!(it.slot, Slot::Field(..)) && it.name == name)
        }
    }
}

struct Found(Vec<Input>);

impl Found {
    fn add(&mut self, name: &str, original: Value, slot: Slot) {
        self.0.push(Input { name: marked::source(name), original, slot });
    }

    fn fields(&mut self, prefix: &str, group: Group, fields: &[Field]) {
        for (at, field) in fields.iter().enumerate() {
            if fields[..at].iter().filter(|it| it.name == field.name).count() >= LIST_ITEMS {
                continue;
            }
            let name = format!("{prefix}.{}", field.name);
            if let (Group::Multipart, Some(filename)) = (group, &field.filename) {
                self.add(&format!("{name}.filename"), filename.as_str().into(), Slot::Filename(at));
            }
            // A file's content is not known, and counts as some text.
            let value = field.value.as_deref().unwrap_or("content");
            self.add(&name, value.into(), Slot::Field(group, at));
        }
    }

    fn json(&mut self, name: &str, pointer: &str, value: &Value) {
        let fields = value.as_object().into_iter().flatten();
        let fields = fields.map(|(key, it)| (format!("{name}.{key}"), child(pointer, key), it));
        let items = value.as_array().into_iter().flatten().take(LIST_ITEMS).enumerate();
        let items = items.map(|(at, it)| (format!("{name}[{at}]"), format!("{pointer}/{at}"), it));
        for (name, pointer, value) in fields.chain(items) {
            self.add(&name, value.clone(), Slot::Json(pointer.clone()));
            self.json(&name, &pointer, value);
        }
    }
}

impl Input {
    /// Whether a value there has a type, as against being text whatever it was.
    pub fn is_typed(&self) -> bool {
        matches!(self.slot, Slot::Json(_))
    }

    /// Whether it is a number, or a placeholder that may be one.
    pub fn may_be_number(&self) -> bool {
        let numeric = |text: &str| text.parse::<f64>().is_ok() || text.contains(OPEN);
        self.original.is_number() || self.original.as_str().is_some_and(numeric)
    }

    /// Whether `value` is what it has already.
    pub fn has(&self, value: &Value) -> bool {
        if self.is_typed() { *value == self.original } else { self.original == *spell(value) }
    }

    /// The request with `value` in this place, or without the input.
    pub fn put(&self, request: &HttpRequest, value: Option<&Value>) -> HttpRequest {
        let mut request = request.clone();
        match (&self.slot, value.map(|it| spell(it).into_owned())) {
            (Slot::Segment(range), text) => {
                let start = range.start.saturating_sub(usize::from(text.is_none()));
                request.url.replace_range(start..range.end, &encode(&text.unwrap_or_default()));
                if request.url.is_empty() {
                    request.url.push('/');
                }
            }
            (Slot::Json(pointer), _) => {
                replace(request.json.get_or_insert_default(), pointer, value.cloned());
            }
            (Slot::Field(group, at), text) => {
                let fields = match group {
                    Group::Query => &mut request.query,
                    Group::Form => &mut request.form,
                    Group::Multipart => &mut request.multipart,
                };
                match text {
                    Some(text) => fields[*at].value = Some(text),
                    None => drop(fields.remove(*at)),
                }
            }
            (Slot::Filename(at), Some(text)) => request.multipart[*at].filename = Some(text),
            (Slot::Filename(at), None) => drop(request.multipart.remove(*at)),
        }
        request
    }
}

fn encode(text: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// The JSON pointer to a field.
fn child(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// Replaces the value at a JSON pointer, or removes it.
fn replace(root: &mut Value, pointer: &str, value: Option<Value>) {
    if let Some(value) = value {
        if let Some(slot) = root.pointer_mut(pointer) {
            *slot = value;
        }
        return;
    }
    let (parent, last) = pointer.rsplit_once('/').unwrap_or_default();
    match (root.pointer_mut(parent), last.parse::<usize>()) {
        (Some(Value::Object(fields)), _) => fields.retain(|key, _| child(parent, key) != pointer),
        (Some(Value::Array(items)), Ok(at)) if at < items.len() => drop(items.remove(at)),
        _ => {}
    }
}
