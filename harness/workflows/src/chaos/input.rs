//! Finds the inputs of a request, and puts other values in their places.

use std::ops::Range;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::curl::Argument;
use super::marked::{self, OPEN};
use super::request::Request;

/// The items of a list are alike, so only the first few are varied.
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
    /// A stretch of the target.
    Segment(Range<usize>),
    /// The nth of `a=1&b=2`.
    Pair(Text, usize),
    /// A value in JSON text, by its pointer.
    InJson(Text, String),
    /// A value in the table of `json`, or a field of another parameter, by its pointer.
    Param(String),
    /// The content of a multipart file, or its name.
    File { pointer: String, key: &'static str },
    /// A curl option of the form `name=value`, which takes the value as it is.
    Field(usize),
}

/// A text that holds several inputs.
#[derive(Debug, Clone, Copy)]
enum Text {
    Query,
    JsonParam,
    Argument(usize),
}

impl Text {
    fn get(self, request: &Request) -> &str {
        match self {
            Self::Query => request.target().split_once('?').unwrap_or_default().1,
            Self::JsonParam => request.step.params["json"].as_str().unwrap_or_default(),
            Self::Argument(at) => request.arguments[at].text(),
        }
    }

    fn set(self, request: &mut Request, text: String) {
        match self {
            Self::Query => {
                let path = request.target().split('?').next().unwrap_or_default();
                request.set_target(format!("{path}?{text}").trim_end_matches('?').to_owned());
            }
            Self::JsonParam => request.step.params["json"] = text.into(),
            Self::Argument(at) => request.arguments[at].value = Some(text),
        }
    }
}

pub fn inputs(request: &Request) -> Vec<Input> {
    let mut found = Found { request, inputs: Vec::new() };
    let segments = request.id_segments();
    for (at, range) in segments.iter().enumerate() {
        let name = if segments.len() == 1 { "path.id".into() } else { format!("path.id[{at}]") };
        found.add(&name, request.target()[range.clone()].into(), Slot::Segment(range.clone()));
    }
    found.pairs("query", Text::Query);
    for (param, value) in &request.step.params {
        match (param.as_str(), value) {
            ("json", Value::String(_)) => _ = found.json_text(Text::JsonParam),
            ("json", _) => found.json("json", "/json", value, &Slot::Param),
            ("query" | "form" | "multipart", Value::Object(fields)) => {
                for (key, field) in fields {
                    found.field(&format!("{param}.{key}"), child(&format!("/{param}"), key), field);
                }
            }
            _ => {}
        }
    }
    for (at, argument) in request.arguments.iter().enumerate() {
        found.argument(at, argument);
    }
    found.inputs
}

struct Found<'a> {
    request: &'a Request,
    inputs: Vec<Input>,
}

impl Found<'_> {
    fn add(&mut self, name: &str, original: Value, slot: Slot) {
        self.inputs.push(Input { name: marked::source(name), original, slot });
    }

    fn pairs(&mut self, group: &str, text: Text) {
        for (at, pair) in text.get(self.request).split('&').enumerate() {
            if let Some((name, value)) = pair.split_once('=') {
                self.add(&format!("{group}.{name}"), value.into(), Slot::Pair(text, at));
            }
        }
    }

    /// Says whether the text is a JSON object or list.
    fn json_text(&mut self, text: Text) -> bool {
        let parsed = marked::parse_json(text.get(self.request));
        let Some(value) = parsed.filter(|it| it.is_object() || it.is_array()) else { return false };
        self.json("json", "", &value, &|pointer| Slot::InJson(text, pointer));
        true
    }

    fn json(&mut self, name: &str, pointer: &str, value: &Value, slot: &dyn Fn(String) -> Slot) {
        let fields = value.as_object().into_iter().flatten();
        let fields = fields.map(|(key, it)| (format!("{name}.{key}"), child(pointer, key), it));
        let items = value.as_array().into_iter().flatten().take(LIST_ITEMS).enumerate();
        let items = items.map(|(at, it)| (format!("{name}[{at}]"), format!("{pointer}/{at}"), it));
        for (name, pointer, value) in fields.chain(items) {
            self.add(&name, value.clone(), slot(pointer.clone()));
            self.json(&name, &pointer, value, slot);
        }
    }

    fn field(&mut self, name: &str, pointer: String, field: &Value) {
        match field {
            Value::Array(items) if !items.is_empty() => {
                self.field(name, pointer + "/0", &items[0]);
            }
            Value::Object(part) => {
                if part.contains_key("file") || part.contains_key("filename") {
                    let slot = Slot::File { pointer: pointer.clone(), key: "filename" };
                    self.add(&format!("{name}.filename"), "name".into(), slot);
                }
                self.add(name, "content".into(), Slot::File { pointer, key: "text" });
            }
            _ => self.add(name, field.clone(), Slot::Param(pointer)),
        }
    }

    fn argument(&mut self, at: usize, argument: &Argument) {
        let group = match &*argument.option {
            "--data" | "--data-ascii" | "--data-binary" | "--data-raw" | "--json" => {
                if !self.json_text(Text::Argument(at)) && !argument.text().starts_with(['@', '<']) {
                    self.pairs("form", Text::Argument(at));
                }
                return;
            }
            "--data-urlencode" => "form",
            "--url-query" => "query",
            "--form" | "--form-string" => "multipart",
            _ => return,
        };
        if let Some((name, value)) = argument.text().split_once('=') {
            self.add(&format!("{group}.{name}"), value.into(), Slot::Field(at));
        }
    }
}

impl Input {
    /// Whether a value there has a type, as against being text whatever it was.
    pub fn is_typed(&self) -> bool {
        match &self.slot {
            Slot::InJson(..) => true,
            Slot::Param(pointer) => pointer.starts_with("/json"),
            _ => false,
        }
    }

    /// Whether it is a number, or a placeholder that may be one.
    pub fn may_be_number(&self) -> bool {
        let numeric = |text: &str| text.parse::<f64>().is_ok() || text.contains(OPEN);
        self.original.is_number() || self.original.as_str().is_some_and(numeric)
    }

    /// The request with `value` in this place, or without the input.
    pub fn put(&self, request: &Request, value: Option<&Value>) -> Request {
        let mut request = request.clone();
        request.pin_method();
        let text = value.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
        let encoded = text.as_deref().map(encode);
        match &self.slot {
            Slot::Segment(range) => {
                let mut target = request.target().to_owned();
                let start = range.start.saturating_sub(usize::from(value.is_none()));
                target.replace_range(start..range.end, &encoded.unwrap_or_default());
                request.set_target(if target.is_empty() { "/".into() } else { target });
            }
            Slot::Pair(holder, at) => {
                let mut pairs: Vec<_> = holder.get(&request).split('&').map(String::from).collect();
                let pair = pairs.remove(*at);
                if let Some(encoded) = encoded {
                    pairs.insert(*at, with_value(&pair, &encoded));
                }
                holder.set(&mut request, pairs.join("&"));
            }
            Slot::InJson(holder, pointer) => {
                let mut json = marked::parse_json(holder.get(&request)).unwrap_or_default();
                replace(&mut json, pointer, value.cloned());
                holder.set(&mut request, marked::json_text(&json));
            }
            Slot::Param(pointer) => {
                let value = if self.is_typed() { value.cloned() } else { text.map(Value::from) };
                edit_params(&mut request, |params| replace(params, pointer, value));
            }
            Slot::File { pointer, key } => edit_params(&mut request, |params| {
                let part = params.pointer(pointer).and_then(|it| file_part(it, key, text));
                replace(params, pointer, part);
            }),
            Slot::Field(at) => {
                let argument = request.arguments.remove(*at);
                // `--form` would read a value that starts with `@` or `<` as a file's name.
                let option = Some(&*argument.option).filter(|it| *it != "--form");
                if let Some(text) = text {
                    let field = with_value(argument.text(), &text);
                    let option = option.unwrap_or("--form-string");
                    request.arguments.insert(*at, Argument::new(option, &field));
                }
            }
        }
        request
    }
}

/// A multipart part with another `text` or `filename`. Without its content there is no part.
fn file_part(part: &Value, key: &str, text: Option<String>) -> Option<Value> {
    let mut part = part.as_object()?.clone();
    if key == "text"
        && let Some(Value::String(file)) = part.shift_remove("file")
    {
        part.entry("filename").or_insert_with(|| json!(file.rsplit('/').next()));
    }
    part.insert(key.to_owned(), text?.into());
    Some(part.into())
}

fn edit_params(request: &mut Request, edit: impl FnOnce(&mut Value)) {
    let mut params = Value::Object(std::mem::take(&mut request.step.params));
    edit(&mut params);
    if let Value::Object(params) = params {
        request.step.params = params;
    }
}

fn with_value(pair: &str, value: &str) -> String {
    format!("{}={value}", pair.split('=').next().unwrap_or_default())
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
