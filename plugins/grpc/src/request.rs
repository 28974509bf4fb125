//! Turns a check's messages into Protobuf. Nothing is dropped or rounded on the way.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;
use prost_reflect::{DynamicMessage, Kind, MessageDescriptor, MethodDescriptor};
use serde_json::{Value, json};
use uat_plugin_api::Error;

use crate::keys::Params;
use crate::response::{ANY, Survey};
use crate::schema::{name_of, suggest};

/// From here on, a float stands for more than one whole number.
const FIRST_INEXACT: f64 = 9_007_199_254_740_992.0;

/// The messages to send, and the same as JSON.
pub fn encode(
    method: &MethodDescriptor,
    params: &Params,
) -> Result<(Vec<Vec<u8>>, Vec<Value>), Error> {
    let refuse = |why: &str| Err(Error::invalid(format!("{} {why}", name_of(method))));
    if params.send.is_some() && !method.is_client_streaming() {
        return refuse("takes one request: give it as `message`, not `send`");
    }
    if params.send.is_some() && params.message.is_some() {
        return refuse("can be given `message` or `send`, not both");
    }
    if params.receive.is_some() && !method.is_server_streaming() {
        return refuse("answers with one message, so `receive` does not apply");
    }
    let (input, mut encoded, mut written) = (method.input(), Vec::new(), params.written());
    if params.send.is_none() && params.message.is_none() {
        let empty = whole(DynamicMessage::new(input), "message")?;
        // Not every type's JSON is an object.
        let empty = serde_json::to_value(empty).unwrap_or_else(|_| json!({}));
        return Ok((vec![Vec::new()], vec![empty]));
    }
    for (index, value) in written.iter_mut().enumerate() {
        let place = if params.send.is_some() { format!("send[{index}]") } else { "message".into() };
        fit_message(&input, value, &place)?;
        encoded.push(whole(read(&input, value, &place)?, &place)?.encode_to_vec());
    }
    Ok((encoded, written))
}

fn read(of: &MessageDescriptor, value: &Value, place: &str) -> Result<DynamicMessage, Error> {
    DynamicMessage::deserialize(of.clone(), value).map_err(|cause| misfit(place, cause))
}

/// The message, unless it lacks a `required` field.
fn whole(message: DynamicMessage, place: &str) -> Result<DynamicMessage, Error> {
    Survey::default().search(&message, 0).map_err(|cause| misfit(place, cause.message))?;
    Ok(message)
}

fn misfit(place: &str, cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("`{place}`: {cause}"))
}

/// Goes through the fields ahead of the decoder, whose errors name no place.
fn fit_message(of: &MessageDescriptor, value: &mut Value, place: &str) -> Result<(), Error> {
    if of.full_name() == ANY {
        return fit_packed(of, value, place);
    }
    if of.package_name() == "google.protobuf" {
        // These have JSON forms of their own. That of a wrapper is its one field's.
        return match of.get_field_by_name("value") {
            Some(wrapped) if of.fields().len() == 1 => fit_value(&wrapped.kind(), value, place),
            _ => Ok(()),
        };
    }
    let mut given = BTreeMap::new();
    for (name, value) in value.as_object_mut().into_iter().flatten() {
        let Some(field) = of.get_field_by_json_name(name).or_else(|| of.get_field_by_name(name))
        else {
            if let Some(extension) = of.get_extension_by_json_name(name) {
                fit_field(
                    extension.kind(),
                    extension.is_list(),
                    value,
                    &format!("{place}.{name}"),
                )?;
                continue;
            }
            let known: Vec<_> = of.fields().map(|it| it.name().to_owned()).collect();
            let (of, help) = (of.full_name(), suggest(name, &known));
            return Err(misfit(place, format!("{of} has no field `{name}`; {help}")));
        };
        if let Some(other) = given.insert(field.number(), name) {
            return Err(misfit(place, format!("`{other}` and `{name}` are the same field")));
        }
        let place = format!("{place}.{name}");
        fit_field(field.kind(), field.is_list(), value, &place)?;
        read(of, &json!({ name: value }), &place)?;
    }
    Ok(())
}

/// An `Any` whose type is unknown is left for the decoder to refuse.
fn fit_packed(any: &MessageDescriptor, value: &mut Value, place: &str) -> Result<(), Error> {
    let Some(url) = value.get("@type").and_then(Value::as_str).map(str::to_owned) else {
        return Ok(());
    };
    let Some(of) = any.parent_pool().get_message_by_name(type_name(&url)) else { return Ok(()) };
    if of.package_name() == "google.protobuf" {
        let inner = value.get_mut("value");
        return inner.map_or(Ok(()), |it| fit_message(&of, it, &format!("{place}.value")));
    }
    value.as_object_mut().and_then(|it| it.remove("@type"));
    fit_message(&of, value, place)?;
    value["@type"] = url.into();
    Ok(())
}

fn fit_field(kind: Kind, is_list: bool, value: &mut Value, place: &str) -> Result<(), Error> {
    match (kind, value) {
        (Kind::Message(entry), Value::Object(entries)) if entry.is_map_entry() => {
            let kind = entry.map_entry_value_field().kind();
            entries
                .iter_mut()
                .try_for_each(|(key, it)| fit_value(&kind, it, &format!("{place}.{key}")))
        }
        (kind, Value::Array(items)) if is_list => {
            let mut items = items.iter_mut().enumerate();
            items.try_for_each(|(index, it)| fit_value(&kind, it, &format!("{place}[{index}]")))
        }
        (kind, value) => fit_value(&kind, value, place),
    }
}

fn fit_value(kind: &Kind, value: &mut Value, place: &str) -> Result<(), Error> {
    match (kind, &*value) {
        (Kind::Message(of), _) => return fit_message(of, value, place),
        // `--var` and CSV give only text, and a captured id may be a number.
        (Kind::Bool, Value::String(text)) if text == "true" || text == "false" => {
            *value = (text == "true").into();
        }
        (Kind::Float | Kind::Double, Value::String(text)) if overflows(kind, text) => {
            return Err(misfit(place, "the number is out of range"));
        }
        (Kind::String, Value::Number(number)) if !number.is_f64() => {
            *value = number.to_string().into();
        }
        (Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 | Kind::Uint64 | Kind::Fixed64, _)
            if value.is_f64() && value.as_f64().is_some_and(|it| it.abs() >= FIRST_INEXACT) =>
        {
            return Err(misfit(
                place,
                "the number is out of range, or a float too large to be exact",
            ));
        }
        _ => {}
    }
    Ok(())
}

/// Whether the decoder would take this text, which does not say so, for infinity.
fn overflows(kind: &Kind, text: &str) -> bool {
    let is_infinite = match kind {
        Kind::Float => text.parse().is_ok_and(f32::is_infinite),
        _ => text.parse().is_ok_and(f64::is_infinite),
    };
    is_infinite && text.contains(|it: char| it.is_ascii_digit())
}

/// The types that the `Any` values among these name.
pub fn packed_types(values: &[Value]) -> BTreeSet<String> {
    let (mut found, mut rest) = (BTreeSet::new(), values.iter().collect::<Vec<_>>());
    while let Some(value) = rest.pop() {
        found.extend(value.get("@type").and_then(Value::as_str).map(|it| type_name(it).to_owned()));
        rest.extend(value.as_array().into_iter().flatten());
        rest.extend(value.as_object().into_iter().flat_map(serde_json::Map::values));
    }
    found
}

/// The name at the end of an `Any`'s type URL.
pub fn type_name(url: &str) -> &str {
    url.rsplit('/').next().unwrap_or(url)
}
