//! The JSON Schemas that `schema` expectations name.

use std::collections::HashMap;

use jsonschema::{ValidationError, Validator};
use serde_json::Value;

#[derive(Debug)]
pub struct Schema {
    pub(super) validator: Validator,
    /// Whether every value meets it, as it does a sample or an OpenAPI document.
    pub(super) takes_anything: bool,
}

impl Schema {
    /// Compiles `schema`, or says what is wrong with it.
    pub fn new(schema: &Value) -> Result<Self, String> {
        let options = jsonschema::options().should_validate_formats(true);
        let validator = options.build(schema).map_err(|error| explain(&error))?;
        Ok(Self { validator, takes_anything: !constrains(schema, schema, &mut HashMap::new()) })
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
