//! Finds a check's JSON body, in a table or in text, and writes another in its place.

use serde_json::Value;
use uat_plugin_api::Error;
use uat_plugin_api::request::{CLOSE, OPEN};

use super::outline::{Argument, Outline};
use super::{cannot_write, marked};

/// Begins the string that holds a placeholder which stood outside the strings of JSON text.
const BARE: char = '\u{fdd2}';

pub fn read(outline: &Outline) -> Option<Value> {
    match outline.params.get("json") {
        Some(Value::String(text)) => parse(text).as_ref().map(without_bare),
        Some(table) => has_fields(table).then(|| table.clone()),
        None => in_arguments(outline).map(|(_, json)| without_bare(&json)),
    }
}

pub fn write(outline: &mut Outline, wanted: Option<&Value>) -> Result<(), Error> {
    let refusal = || cannot_write("the JSON body");
    let wanted = wanted.filter(|it| has_fields(it)).ok_or_else(refusal)?;
    match outline.params.get_mut("json") {
        Some(Value::String(text)) => {
            *text = as_text(&with_bare(wanted, &parse(text).ok_or_else(refusal)?));
        }
        Some(table) => table.clone_from(wanted),
        None => {
            let (at, original) = in_arguments(outline).ok_or_else(refusal)?;
            outline.arguments[at].set(&as_text(&with_bare(wanted, &original)));
        }
    }
    Ok(())
}

/// TOML has no null and no number past 64 bits, so a `json` table with one becomes JSON text. Only
/// in a curl line does a placeholder of JSON text keep its type, as that of a table does.
pub fn fit_toml(outline: &mut Outline) {
    outline.params.retain(|key, value| key == "json" || !value.is_null());
    for (_, value) in outline.params.iter_mut().filter(|(key, _)| *key != "json") {
        spell_out_numbers(value);
    }
    let Some(table) = outline.params.get("json").filter(|it| !fits_toml(it)) else { return };
    let text = as_text(&with_bare(table, &Value::Null));
    if !text.contains(OPEN) {
        outline.params["json"] = text.into();
        return;
    }
    outline.params.shift_remove("json");
    outline.make_curl_line();
    if !outline.arguments.iter().any(|it| it.text().to_lowercase().starts_with("content-type:")) {
        outline.arguments.push(Argument::new("header", "Content-Type: application/json"));
    }
    outline.arguments.push(Argument::new("data-raw", &text));
}

fn fits_toml(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Number(number) => number.is_i64() || number.is_f64() && number.as_str().len() < 17,
        Value::Array(items) => items.iter().all(fits_toml),
        Value::Object(fields) => fields.values().all(fits_toml),
        Value::Bool(_) | Value::String(_) => true,
    }
}

/// Outside `json`, a number is sent as text anyway, and null says nothing.
fn spell_out_numbers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(spell_out_numbers),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(spell_out_numbers);
        }
        Value::Number(_) if !fits_toml(value) => *value = value.to_string().into(),
        _ => {}
    }
}

fn has_fields(value: &Value) -> bool {
    value.is_object() || value.is_array()
}

fn in_arguments(outline: &Outline) -> Option<(usize, Value)> {
    let mut data = outline.arguments.iter().enumerate().filter(|(_, it)| it.is_data());
    data.find_map(|(at, argument)| Some((at, parse(&argument.text())?)))
}

/// Reads an object or a list from text in which a placeholder may stand for a whole value.
pub fn parse(text: &str) -> Option<Value> {
    let (mut quoted, mut in_string, mut escaped) = (String::new(), false, false);
    for c in text.chars() {
        match c {
            OPEN if !in_string => quoted.extend(['"', BARE, OPEN]),
            CLOSE if !in_string => quoted.extend([CLOSE, '"']),
            _ => quoted.push(c),
        }
        in_string ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
    }
    serde_json::from_str(&quoted).ok().filter(has_fields)
}

/// The reverse of [`parse`].
fn as_text(value: &Value) -> String {
    let text = value.to_string();
    let opening = format!("\"{BARE}");
    let mut pieces = text.split(&opening);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| text + &piece.replacen('"', "", 1))
}

fn without_bare(value: &Value) -> Value {
    match value {
        Value::String(text) => text.trim_start_matches(BARE).into(),
        Value::Array(items) => items.iter().map(without_bare).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| (key.clone(), without_bare(it))).collect()
        }
        other => other.clone(),
    }
}

/// Makes each placeholder bare that is alone in its string, unless `original` has it in quotes.
fn with_bare(value: &Value, original: &Value) -> Value {
    match value {
        Value::String(text) if marked::is_one_placeholder(text) && value != original => {
            format!("{BARE}{text}").into()
        }
        Value::Array(items) => {
            let mut originals = original.as_array().into_iter().flatten();
            let has_fewer = items.len() < original.as_array().map_or(0, Vec::len);
            let item = |item: &Value| {
                let was = originals.find(|it| !has_fewer || without_bare(it) == *item);
                with_bare(item, was.unwrap_or(&Value::Null))
            };
            items.iter().map(item).collect()
        }
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| (key.clone(), with_bare(it, &original[key]))).collect()
        }
        other => other.clone(),
    }
}
