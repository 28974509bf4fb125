//! Finds the fields of a query, a form or a multipart body, and changes them where they stand.

use serde_json::Value;
use uat_plugin_api::Error;
use uat_plugin_api::request::Field;

use super::outline::{Argument, Outline};
use super::{Table, cannot_write, json, marked};
use crate::mode::Mode;
use crate::params::FormPart;
use crate::text::form_part;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    Query,
    Form,
    Multipart,
}

impl Group {
    fn param(self) -> &'static str {
        match self {
            Self::Query => "query",
            Self::Form => "form",
            Self::Multipart => "multipart",
        }
    }
}

/// Where a field is written.
enum Place {
    /// The nth of `a=1&b=2` in the target.
    InTarget(usize),
    /// The same in an argument.
    InData { argument: usize, pair: usize },
    /// An argument of the form `name=value`, which takes the value as it is.
    Argument(usize),
    /// An argument of `--form`, with what it says of the part.
    FormArgument(usize, FormPart),
    /// Under its name in the group's parameter, and perhaps in a list there.
    Param(Option<usize>),
}

pub fn read(outline: &Outline, group: Group) -> Vec<Field> {
    find(outline, group).into_iter().map(|(field, _)| field).collect()
}

/// Gives fields other contents, or leaves some out.
pub fn write(outline: &mut Outline, group: Group, wanted: &[Field]) -> Result<(), Error> {
    let found = find(outline, group);
    let none_missing = found.len() == wanted.len();
    let mut wanted = wanted.iter().rev().peekable();
    // From the end, so that a removal moves no place that is still to come.
    for (field, place) in found.into_iter().rev() {
        let new = wanted.next_if(|it| **it == field || none_missing && it.name == field.name);
        if new != Some(&field) {
            put(outline, group, &field.name, place, new);
        }
    }
    wanted.next().map_or(Ok(()), |_| Err(cannot_write(&format!("the {}", group.param()))))
}

fn find(outline: &Outline, group: Group) -> Vec<(Field, Place)> {
    let mut found = Vec::new();
    if group == Group::Query {
        found.extend(pairs(&outline.query()).map(|(at, field)| (field, Place::InTarget(at))));
    }
    let of_data = if outline.find("get").is_some() { Group::Query } else { Group::Form };
    for (at, argument) in outline.arguments.iter().enumerate() {
        let text = argument.text();
        let plain = || {
            let (name, value) = text.split_once('=')?;
            Some((Field::new(name, Some(value.into())), Place::Argument(at)))
        };
        match (&*argument.option, group) {
            ("url-query", Group::Query) | ("form-string", Group::Multipart) => {
                found.extend(plain());
            }
            ("data-urlencode", _) if group == of_data => found.extend(plain()),
            ("form", Group::Multipart) => found.extend(form_argument(at, argument)),
            _ if group == of_data && argument.is_data() && is_form(&text) => {
                let place = |pair| Place::InData { argument: at, pair };
                found.extend(pairs(&text).map(|(pair, field)| (field, place(pair))));
            }
            _ => {}
        }
    }
    let in_param = in_table(outline.params.get(group.param()));
    found.extend(in_param.into_iter().map(|(field, item)| (field, Place::Param(item))));
    found
}

/// Data is a form unless it is a file, XML or JSON.
fn is_form(data: &str) -> bool {
    !data.starts_with(['@', '<']) && json::parse(data).is_none()
}

/// The fields of `a=1&b=2`, each with its number. A piece with no `=` is none.
fn pairs(text: &str) -> impl Iterator<Item = (usize, Field)> {
    text.split('&').enumerate().filter_map(|(at, pair)| {
        let (name, value) = pair.split_once('=')?;
        Some((at, Field::new(marked::decode(name), Some(marked::decode(value)))))
    })
}

fn form_argument(at: usize, argument: &Argument) -> Option<(Field, Place)> {
    let word = argument.value.as_ref()?;
    let (name, part) = form_part(word, Mode::Lint).ok()?;
    let is_text_of_a_file = word.split_once("=")?.1.strip_prefix("<").is_some();
    let text = if is_text_of_a_file { None } else { part.text.clone() };
    let mut field = Field::new(name, text.map(|it| it.0));
    let own_name = || Some(file_name(part.file.as_ref()?.to_str()?));
    field.filename = part.filename.clone().or_else(own_name);
    Some((field, Place::FormArgument(at, part)))
}

/// The fields of a parameter or a setting, each with its number if it is in a list.
pub fn in_table(table: Option<&Value>) -> Vec<(Field, Option<usize>)> {
    let field = |name: &str, value: &Value| {
        if !value.is_object() {
            return Field::new(name, spell(value));
        }
        let mut field = Field::new(name, spell(&value["text"]));
        field.filename =
            spell(&value["filename"]).or_else(|| value["file"].as_str().map(file_name));
        field
    };
    let mut fields = Vec::new();
    for (name, value) in table.and_then(Value::as_object).into_iter().flatten() {
        match value {
            Value::Array(items) => {
                fields.extend(items.iter().enumerate().map(|(at, it)| (field(name, it), Some(at))));
            }
            one => fields.push((field(name, one), None)),
        }
    }
    fields
}

fn spell(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or_default().to_owned()
}

/// Puts `new` in the place, or removes what is there.
fn put(outline: &mut Outline, group: Group, name: &str, place: Place, new: Option<&Field>) {
    let value = new.map(|it| it.value.as_deref().unwrap_or_default());
    match (place, new) {
        (Place::InTarget(pair), _) => outline.set_query(&with_pair(&outline.query(), pair, value)),
        (Place::InData { argument, pair }, _) => {
            let argument = &mut outline.arguments[argument];
            argument.set(&with_pair(&argument.text(), pair, value));
        }
        (Place::Argument(at) | Place::FormArgument(at, _), None) => {
            outline.arguments.remove(at);
        }
        (Place::Argument(at), Some(_)) => {
            outline.arguments[at].set(&format!("{name}={}", value.unwrap_or_default()));
        }
        (Place::FormArgument(at, part), Some(new)) => outline.arguments[at] = as_form(new, &part),
        (Place::Param(item), _) => {
            if let Some(Value::Object(table)) = outline.params.get_mut(group.param()) {
                put_in_table(table, name, item, new);
            }
        }
    }
}

fn with_pair(text: &str, at: usize, value: Option<&str>) -> String {
    let mut pairs: Vec<_> = text.split('&').map(String::from).collect();
    let pair = pairs.remove(at);
    if let Some(value) = value {
        let name = pair.split('=').next().unwrap_or_default();
        pairs.insert(at, format!("{name}={}", marked::encode(value)));
    }
    pairs.join("&")
}

/// The argument for a part that `was` otherwise.
fn as_form(new: &Field, was: &FormPart) -> Argument {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""));
    let attributes = [("filename", &new.filename), ("type", &was.media_type)].into_iter();
    let attributes: String = attributes
        .filter_map(|(key, value)| Some(format!(";{key}={}", quoted(value.as_deref()?))))
        .collect();
    let name = &new.name;
    let content = match (&new.value, &was.file) {
        (Some(text), _) if attributes.is_empty() => {
            return Argument::new("form-string", &format!("{name}={text}"));
        }
        (None, Some(file)) => format!("@{}", quoted(&file.to_string_lossy())),
        (text, _) => quoted(text.as_deref().unwrap_or_default()),
    };
    Argument::new("form", &format!("{name}={content}{attributes}"))
}

fn put_in_table(table: &mut Table, name: &str, item: Option<usize>, new: Option<&Field>) {
    let Some(entry) = table.get_mut(name) else { return };
    match (entry, item, new) {
        (Value::Array(items), Some(at), None) => drop(items.remove(at)),
        (Value::Array(items), Some(at), Some(new)) => items[at] = as_entry(new, &items[at]),
        (entry, _, Some(new)) => *entry = as_entry(new, entry),
        (_, _, None) => drop(table.shift_remove(name)),
    }
}

/// The entry of a table for a field that `was` otherwise.
fn as_entry(new: &Field, was: &Value) -> Value {
    let Some(mut part) = was.as_object().cloned() else {
        return new.value.clone().unwrap_or_default().into();
    };
    if let Some(text) = &new.value {
        part.shift_remove("file");
        part.shift_remove("template");
        part.insert("text".into(), text.as_str().into());
    }
    match &new.filename {
        Some(filename) => part.insert("filename".into(), filename.as_str().into()),
        None => part.shift_remove("filename"),
    };
    part.into()
}
