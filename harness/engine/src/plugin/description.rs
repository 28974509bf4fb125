//! Reads what a plugin says about itself. Each error goes on from the plugin's name.

use serde_json::Value;
use uat_lang::check::Expectation;
use uat_lang::recipe::MANUAL;
use uat_plugin_api::{Description, PROTOCOL, capability};

/// Reads the reply to `describe`.
pub(super) fn read(reply: &Value) -> Result<Description, String> {
    // First, since a newer protocol may describe itself in another shape.
    if let Some(theirs) = reply["protocol"].as_u64().filter(|it| *it > PROTOCOL.into()) {
        return Err(format!(
            "speaks protocol {theirs}, and this uat speaks protocol {PROTOCOL}; upgrade uat"
        ));
    }
    let wrong = |cause: &dyn std::fmt::Display| format!("described itself wrongly: {cause}");
    let fields = reply.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let mut fields: Value = fields.map(|(key, value)| (key.clone(), value.clone())).collect();
    // An older plugin may use the name for something else.
    let announced = fields["capabilities"].as_array().into_iter().flatten();
    if announced.into_iter().any(|it| it == capability::SERVICES) {
        let offers = fields.get_mut("services").and_then(Value::as_array_mut);
        offers.into_iter().flatten().for_each(super::services::drop_nulls);
    } else if let Some(fields) = fields.as_object_mut() {
        fields.remove("services");
    }
    let description: Description = serde_json::from_value(fields).map_err(|it| wrong(&it))?;
    if description.protocol == 0 {
        return Err(wrong(&"the first protocol is 1"));
    }
    check_name(&description.name).map_err(|cause| wrong(&cause))?;
    Ok(description)
}

/// Refuses a name that could not be a check's `kind`.
pub fn check_name(name: &str) -> Result<(), String> {
    let is_plain = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    if name.eq_ignore_ascii_case(MANUAL) {
        Err(format!("`{MANUAL}` is the kind for a person, and cannot name a plugin"))
    } else if name.is_empty() || !name.chars().all(is_plain) {
        Err(format!("a name has letters, digits, `_`, `-` and `.`, unlike {name:?}"))
    } else {
        Ok(())
    }
}

/// Parses a description's implied or default expectations.
pub fn expectations(texts: &[String]) -> Result<Vec<Expectation>, String> {
    let parse = |text: &String| {
        Expectation::parse(text)
            .map_err(|error| format!("gives a bad expectation, `{text}`: {}", error.message))
    };
    texts.iter().map(parse).collect()
}
