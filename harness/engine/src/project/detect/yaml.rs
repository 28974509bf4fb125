//! Reads another tool's YAML file, with its merge keys applied.

use std::path::Path;

use serde_json::{Map, Value};
use uat_lang::source::read_text;
use yaml_rust2::{Yaml, YamlLoader};

/// The file's first document. Every scalar but null becomes a string.
pub fn read(path: &Path) -> Result<Value, String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let text = read_text(path).map_err(|error| format!("{name}: {error}"))?;
    let documents = YamlLoader::load_from_str(&text).map_err(|error| format!("{name}: {error}"))?;
    Ok(documents.first().map(value).unwrap_or_default())
}

fn value(yaml: &Yaml) -> Value {
    match yaml {
        Yaml::String(text) | Yaml::Real(text) => text.as_str().into(),
        Yaml::Integer(number) => number.to_string().into(),
        Yaml::Boolean(flag) => flag.to_string().into(),
        Yaml::Array(items) => items.iter().map(value).collect(),
        Yaml::Hash(entries) => {
            let named = |(key, it)| Some((value(key).as_str()?.to_owned(), value(it)));
            let mut map: Map<_, _> = entries.iter().filter_map(named).collect();
            // A mapping's own keys win, and then those of the first that it merges.
            let merged = match map.shift_remove("<<") {
                Some(Value::Array(several)) => several,
                one => one.into_iter().collect(),
            };
            for (key, it) in merged.iter().filter_map(Value::as_object).flatten() {
                map.entry(key).or_insert_with(|| it.clone());
            }
            map.into()
        }
        Yaml::Alias(_) | Yaml::Null | Yaml::BadValue => Value::Null,
    }
}
