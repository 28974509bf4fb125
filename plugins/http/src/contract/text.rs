//! Reads values that travel as text (parameters, headers, forms) as the types that a schema wants.

use serde_json::{Map, Number, Value};
use uat_openapi::{Location, Parameter, View};

use super::Audit;
use super::bundle::Direction;
use super::explain::Quote;

/// Brackets past this many stay part of the name.
const DEEPEST: usize = 16;

impl Audit<'_> {
    /// `value` is made of strings, and nothing if the parameter is absent.
    pub(super) fn hold_parameter(
        &mut self,
        parameter: &Parameter,
        direction: Direction,
        name: &str,
        value: Option<Value>,
    ) {
        let Some(value) = value else {
            if parameter.required {
                let what = format!("the required {name} is missing");
                self.violation_by(direction, what, &parameter.origin);
            }
            return;
        };
        let Some(schema) = &parameter.schema else { return };
        let view = self.contract.document.view(schema);
        let whole = value.as_str().unwrap_or_default().to_owned();
        let value = match value {
            Value::String(text) if text.is_empty() && parameter.allows_empty => return,
            Value::String(text) if parameter.is_json => {
                let Ok(value) = serde_json::from_str(&text) else {
                    let what = format!("{name} is not JSON");
                    return self.violation_by(direction, what, &parameter.origin);
                };
                value
            }
            Value::String(text) => typed(unstyled(text, parameter, view), &[view]),
            other => typed(other, &[view]),
        };
        self.hold_value(schema, direction, name, &value, Quote::of_text(direction, &whole, &value));
    }
}

/// Splits a parameter's text by its `style`, if it is to be a list or an object.
fn unstyled(text: String, parameter: &Parameter, schema: View) -> Value {
    let Parameter { name, explode, location, .. } = parameter;
    let all = schema.alternatives();
    let (is_list, is_object) = (admits(&all, "array"), admits(&all, "object"));
    let (opening, separator) = match (parameter.style.as_str(), explode) {
        ("label", _) => (".".to_owned(), if *explode { "." } else { "," }.to_owned()),
        ("matrix", true) if is_object => (";".into(), ";".into()),
        ("matrix", true) => (format!(";{name}="), format!(";{name}=")),
        ("matrix", false) => (format!(";{name}="), ",".into()),
        _ if !is_list && !is_object => return text.into(),
        ("spaceDelimited", false) => (String::new(), " ".into()),
        ("pipeDelimited", false) => (String::new(), "|".into()),
        (_, true) if *location == Location::Query => return text.into(),
        _ => (String::new(), ",".into()),
    };
    let text = text.strip_prefix(&opening).unwrap_or(&text);
    let is_header = *location == Location::Header;
    let pieces = text.split(&separator).map(|it| if is_header { it.trim() } else { it });
    let pieces: Vec<_> = pieces.filter(|_| !text.is_empty()).collect();
    match (is_list, is_object, explode) {
        (true, ..) => pieces.into(),
        (_, true, true) => pieces.iter().map(|it| it.split_once('=').unwrap_or((it, ""))).collect(),
        (_, true, false) if pieces.len() % 2 == 0 => {
            pieces.chunks(2).map(|it| (it[0], it[1])).collect()
        }
        _ => text.into(),
    }
}

/// The fields of a query or a form. A repeated name gives a list, and `a[b]` an object, unless
/// that whole name `is_known`.
pub(super) fn fields(
    pairs: impl Iterator<Item = (String, String)>,
    is_known: &dyn Fn(&str) -> bool,
) -> Map<String, Value> {
    let mut all = Map::new();
    for (name, value) in pairs {
        let steps: Vec<_> = match name.strip_suffix(']').filter(|_| !is_known(&name)) {
            Some(nested) => {
                nested.splitn(DEEPEST, '[').map(|it| it.trim_end_matches(']')).collect()
            }
            None => vec![&name],
        };
        put(all.entry(steps[0]).or_insert(Value::Null), &steps[1..], value);
    }
    all
}

fn put(slot: &mut Value, steps: &[&str], text: String) {
    match (steps, &mut *slot) {
        ([], Value::Null) => *slot = text.into(),
        ([step, rest @ ..], Value::Null | Value::Object(_)) if !step.is_empty() => {
            put(&mut slot[*step], rest, text);
        }
        (_, Value::Array(items)) => {
            let mut item = Value::Null;
            put(&mut item, steps.get(1..).unwrap_or_default(), text);
            items.push(item);
        }
        _ => {
            *slot = Some(slot.take()).into_iter().filter(|it| !it.is_null()).collect();
            put(slot, steps, text);
        }
    }
}

/// Gives each string in `value` the type that one of the schemas wants, if it spells such a value.
pub(super) fn typed(value: Value, schemas: &[View]) -> Value {
    read(value, schemas, 0)
}

fn read(value: Value, schemas: &[View], depth: usize) -> Value {
    let all: Vec<_> = schemas.iter().flat_map(|it| it.alternatives()).collect();
    let list = |items: Vec<Value>| {
        let schemas: Vec<_> = all.iter().filter_map(|it| it.get("items")).collect();
        items.into_iter().map(|it| read(it, &schemas, depth + 1)).collect()
    };
    let is_list = depth < DEEPEST && admits(&all, "array");
    match value {
        Value::String(text) => match scalar(&text, &all) {
            Some(value) => value,
            None if is_list => list(vec![text.into()]),
            None => text.into(),
        },
        Value::Array(items) => list(items),
        Value::Object(fields) if is_list && fields.keys().all(|it| it.parse::<u32>().is_ok()) => {
            list(fields.into_iter().map(|(_, it)| it).collect())
        }
        Value::Object(fields) => {
            let field = |(name, value): (String, Value)| {
                let schemas: Vec<_> = all.iter().filter_map(|it| field_of(*it, &name)).collect();
                (name, read(value, &schemas, depth + 1))
            };
            fields.into_iter().map(field).collect()
        }
        other => other,
    }
}

/// The schema that an object's own keywords give to one of its fields.
pub(super) fn field_of<'d>(object: View<'d>, name: &str) -> Option<View<'d>> {
    object.get("properties").and_then(|it| it.get(name)).or(object.get("additionalProperties"))
}

fn scalar(text: &str, all: &[View]) -> Option<Value> {
    let mut listed = all.iter().flat_map(|it| it.items_of("enum").chain(it.get("const")));
    let spells = |it: &Value| {
        it.as_str()
            .map_or_else(|| text.parse::<Value>().is_ok_and(|read| read == *it), |it| it == text)
    };
    if let Some(value) = listed.find_map(|it| Some(it.node.to_json()).filter(spells)) {
        return Some(value);
    }
    let is_free_text = |it: &View| {
        it.types().any(|it| it == "string") && it.get("enum").or(it.get("const")).is_none()
    };
    if all.iter().any(is_free_text) {
        return Some(text.into());
    }
    if admits(all, "integer") || admits(all, "number") {
        let whole = text.parse::<i64>().ok().map(Number::from);
        if let Some(number) = whole.or_else(|| text.parse().ok()) {
            return Some(number.into());
        }
    }
    match &*text.to_ascii_lowercase() {
        "true" | "1" | "on" | "yes" if admits(all, "boolean") => Some(true.into()),
        "false" | "0" | "off" | "no" if admits(all, "boolean") => Some(false.into()),
        // A form's field may hold JSON.
        _ if admits(all, "object") => text.parse().ok().filter(Value::is_object),
        _ if admits(all, "array") => text.parse().ok().filter(|it: &Value| it[0].is_object()),
        _ => None,
    }
}

fn admits(all: &[View], name: &str) -> bool {
    let sign = match name {
        "object" => "properties",
        "array" => "items",
        _ => "",
    };
    all.iter().any(|it| it.types().any(|it| it == name) || it.get(sign).is_some())
}
