//! Which revision of a recipe a run answered: the SHA-256 of what JavaScript's
//! `JSON.stringify(JSON.parse(text))` gives.

use std::fmt::Write;
use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use uat_lang::recipe::Recipe;
use uat_lang::source::{self, Diagnostics, Kind, Node, Source, csv};

/// The files that the recipe includes or takes rows from count too, each behind a line break.
pub fn of(recipe: &Recipe) -> Result<String, Diagnostics> {
    let mut json = String::new();
    stringify(&source::parse(&recipe.origin.source)?, &mut json);
    for path in &recipe.inputs {
        let input = Source::read(path, Path::new(""))?;
        json.push('\n');
        match csv::parse(&input.text) {
            Ok(table) if csv::is_named_so(path) => {
                json.push_str(&json!([table.columns, table.rows]).to_string());
            }
            _ => stringify(&source::parse(&input)?, &mut json),
        }
    }
    Ok(sha256(&json))
}

/// In lower-case hex.
pub fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

fn stringify(node: &Node, out: &mut String) {
    match &node.kind {
        Kind::Null | Kind::Bool(_) | Kind::String(_) => out.push_str(&node.to_json().to_string()),
        Kind::Number(written) => out.push_str(&number(written.as_str())),
        Kind::List(items) => {
            out.push('[');
            for (at, item) in items.iter().enumerate() {
                out.push_str(if at == 0 { "" } else { "," });
                stringify(item, out);
            }
            out.push(']');
        }
        Kind::Table(entries) => {
            // JavaScript lists the keys that could index an array first, and in numeric order.
            let mut entries: Vec<_> = entries.iter().collect();
            entries.sort_by_key(|(key, _)| array_index(key).unwrap_or(u32::MAX));
            out.push('{');
            for (at, (key, value)) in entries.into_iter().enumerate() {
                let _ = write!(out, "{}{}:", if at == 0 { "" } else { "," }, Value::from(&***key));
                stringify(value, out);
            }
            out.push('}');
        }
    }
}

fn array_index(key: &str) -> Option<u32> {
    key.parse().ok().filter(|index: &u32| index.to_string() == key)
}

/// The nearest double, as ECMAScript's `Number::toString` writes it.
fn number(written: &str) -> String {
    let Some(value) = written.parse().ok().filter(|value: &f64| value.is_finite()) else {
        return "null".into();
    };
    if value == 0.0 {
        "0".into()
    } else if (1e-6..1e21).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}").replace('e', "e+").replace("+-", "-")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compact(name: &str, text: &str) -> String {
        let mut json = String::new();
        stringify(
            &source::parse(&Source::new(Path::new(name), name, text.into())).unwrap(),
            &mut json,
        );
        json
    }

    #[test]
    fn numbers_are_written_as_javascript_writes_them() {
        assert_eq!(
            compact(
                "a.json",
                "[1.0, -0, 1E3, 1e21, 1e20, 0.000001, 15e-8, 9007199254740993, 1e999]"
            ),
            "[1,0,1000,1e+21,100000000000000000000,0.000001,1.5e-7,9007199254740992,null]"
        );
    }

    #[test]
    fn keys_that_could_index_an_array_come_first() {
        assert_eq!(
            compact("a.json", r#"{"b":0,"10":0,"02":0,"2":0,"4294967295":0,"+1":0,"a":0}"#),
            r#"{"2":0,"10":0,"b":0,"02":0,"4294967295":0,"+1":0,"a":0}"#
        );
    }

    #[test]
    fn toml_gives_the_json_of_the_same_recipe() {
        let json = compact("a.json", r#"{"z": "\u00e9\/\u001f\n", "steps": [{"n": 16}]}"#);
        assert_eq!(json, r#"{"z":"é/\u001f\n","steps":[{"n":16}]}"#);
        assert_eq!(compact("a.toml", "z = \"é/\\u001F\\n\"\n[[steps]]\nn = 0x10"), json);
    }
}
