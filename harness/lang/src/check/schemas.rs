//! The JSON Schemas that `schema` expectations name.

use std::collections::HashMap;
use std::sync::Arc;

use jsonschema::{ValidationError, Validator};
use serde_json::Value;

/// Compiled schemas, by the file name that expectations use.
#[derive(Debug, Clone, Default)]
pub struct Schemas(HashMap<String, Arc<Schema>>);

#[derive(Debug)]
struct Schema {
    validator: Validator,
    takes_anything: bool,
}

impl Schemas {
    /// Compiles `schema`, or says what is wrong with it.
    pub fn insert(&mut self, file: &str, schema: &Value) -> Result<(), String> {
        let options = jsonschema::options().should_validate_formats(true);
        let validator = options.build(schema).map_err(|error| explain(&error))?;
        let takes_anything = !constrains(schema, schema, &mut HashMap::new());
        self.0.insert(file.to_owned(), Arc::new(Schema { validator, takes_anything }));
        Ok(())
    }

    pub fn contains(&self, file: &str) -> bool {
        self.0.contains_key(file)
    }

    pub(super) fn get(&self, file: &str) -> Option<&Validator> {
        self.0.get(file).map(|it| &it.validator)
    }

    /// Whether every value meets the schema, as it does a sample or an OpenAPI document.
    pub(super) fn takes_anything(&self, file: &str) -> bool {
        self.0.get(file).is_some_and(|it| it.takes_anything)
    }
}

/// The formats that are checked. Any other is only a remark.
const FORMATS: &str = "date-time date time duration email idn-email hostname idn-hostname ipv4 ipv6 \
    uri uri-reference iri iri-reference uuid uri-template json-pointer relative-json-pointer regex";

/// Whether some value could fail the schema. `known` has the answer for each reference met.
fn constrains<'a>(schema: &'a Value, root: &'a Value, known: &mut HashMap<&'a str, bool>) -> bool {
    let Value::Object(keywords) = schema else { return *schema != true };
    keywords.iter().any(|(keyword, value)| {
        let mut inner = |it: &'a Value| constrains(it, root, known);
        match (keyword.as_str(), value) {
            ("required", Value::Array(names)) => !names.is_empty(),
            ("minLength" | "minItems" | "minProperties", least) => *least != 0,
            ("format", Value::String(name)) => FORMATS.split(' ').any(|it| it == name),
            ("uniqueItems", unique) => *unique == true,
            (
                "type" | "enum" | "const" | "pattern" | "not" | "oneOf" | "contains" | "minimum"
                | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" | "maxLength"
                | "maxItems" | "maxProperties" | "dependentRequired" | "dependencies"
                | "contentEncoding" | "contentMediaType" | "$dynamicRef" | "$recursiveRef",
                _,
            ) => true,
            ("anyOf", Value::Array(all)) => all.iter().all(inner),
            ("allOf" | "prefixItems" | "items", Value::Array(all)) => all.iter().any(inner),
            ("properties" | "patternProperties" | "dependentSchemas", Value::Object(all)) => {
                all.values().any(inner)
            }
            ("then" | "else", one) => keywords.contains_key("if") && inner(one),
            (
                "items"
                | "additionalItems"
                | "unevaluatedItems"
                | "additionalProperties"
                | "unevaluatedProperties"
                | "propertyNames",
                one,
            ) => inner(one),
            ("$ref", Value::String(address)) => {
                match address.strip_prefix('#').and_then(|pointer| root.pointer(pointer)) {
                    Some(target) => follow(address, target, root, known),
                    None => true,
                }
            }
            _ => false,
        }
    })
}

fn follow<'a>(
    address: &'a str,
    target: &'a Value,
    root: &'a Value,
    known: &mut HashMap<&'a str, bool>,
) -> bool {
    if let Some(answer) = known.get(address) {
        return *answer;
    }
    // A reference that leads back to itself adds nothing.
    known.insert(address, false);
    let answer = constrains(target, root, known);
    known.insert(address, answer);
    answer
}

/// A violation, and where it is.
pub(super) fn explain(error: &ValidationError) -> String {
    match error.instance_path().to_string().as_str() {
        "" => error.to_string(),
        place => format!("at {place}, {error}"),
    }
}
