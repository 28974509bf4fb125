//! Makes a value for a request from a schema's examples, and failing those from its type.

use serde_json::{Map, Value, json};

use crate::View;

/// Schemas may refer to themselves, and may have many required fields at each level.
const DEEPEST: usize = 8;
const MOST_VALUES: usize = 1000;

impl View<'_> {
    /// A value that this schema is likely to take in a request. An object has its required fields,
    /// and those that have an example.
    pub fn example(self) -> Value {
        make(self, 0, &mut 0)
    }
}

fn written(schema: View) -> Option<Value> {
    let given = |it: &View| {
        let first = |key| it.items_of(key).next();
        let example = it.get("example").or_else(|| first("examples"));
        example.map(|it| it.node.to_json())
    };
    schema.conjuncts().iter().find_map(given)
}

fn make(schema: View, depth: usize, made: &mut usize) -> Value {
    *made += 1;
    if depth > DEEPEST || *made > MOST_VALUES {
        return Value::Null;
    }
    if let Some(example) = written(schema) {
        return example;
    }
    let mut all = schema.conjuncts();
    let choices = all.iter().flat_map(|it| it.items_of("oneOf").chain(it.items_of("anyOf")));
    let choice = choices.into_iter().find(|it| it.text("type") != Some("null"));
    if let Some(example) = choice.and_then(written) {
        return example;
    }
    all.extend(choice.into_iter().flat_map(View::conjuncts));
    let get = |key: &str| all.iter().find_map(|it| it.get(key));
    let json = |key: &str| get(key).map(|it| it.node.to_json()).filter(|it| !it.is_null());
    let listed = || Some(get("enum")?.items().next()?.node.to_json());
    if let Some(value) = json("const").or_else(|| json("default")).or_else(listed) {
        return value;
    }
    match all.iter().flat_map(|it| it.types()).find(|it| *it != "null") {
        Some("string") => {
            let format = get("format").and_then(|it| it.node.as_str());
            text(format, json("minLength").and_then(|it| it.as_u64())).into()
        }
        Some("integer" | "number") => json("minimum").unwrap_or(json!(1)),
        Some("boolean") => true.into(),
        Some("array") => get("items").map(|it| make(it, depth + 1, made)).into_iter().collect(),
        _ => object(&all, depth, made).into(),
    }
}

fn object(all: &[View], depth: usize, made: &mut usize) -> Map<String, Value> {
    let required = all.iter().flat_map(|it| it.items_of("required"));
    let required: Vec<_> = required.filter_map(|it| it.node.as_str()).collect();
    let fields = all.iter().flat_map(|it| it.entries_of("properties"));
    fields
        .filter(|(name, it)| required.contains(name) || written(*it).is_some())
        .filter(|(_, it)| !it.is_marked("readOnly"))
        .map(|(name, it)| (name.to_owned(), make(it, depth + 1, made)))
        .collect()
}

fn text(format: Option<&str>, least: Option<u64>) -> String {
    match format {
        Some("date") => "2030-01-31".into(),
        Some("date-time") => "2030-01-31T12:00:00Z".into(),
        Some("email") => "someone@example.com".into(),
        Some("uri" | "url") => "https://example.com/".into(),
        Some("uuid") => "00000000-0000-4000-8000-000000000000".into(),
        _ => format!("{:x<1$}", "text", least.map_or(0, |it| it.min(1000) as usize)),
    }
}
