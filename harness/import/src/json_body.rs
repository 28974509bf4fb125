//! Picks the most readable way to write a JSON body that still sends the same value.

use serde_json::Value;
use uat_lang::check::Template;

/// The value of a check's `json`: a table, or else JSON text. `None` if the text is no JSON.
pub fn parameter(text: &str) -> Option<Value> {
    let (compact, sample) = squeeze(text);
    serde_json::from_str::<Value>(&sample).ok()?;
    let table = serde_json::from_str::<Value>(&compact).ok().filter(|value| {
        // A repeated key or an unusual escape would not come back.
        let comes_back = serde_json::to_string(value).is_ok_and(|it| it == compact);
        comes_back && (value.is_object() || value.is_array()) && suits_toml(value)
    });
    Some(table.unwrap_or_else(|| text.trim().into()))
}

/// The text without the space between its tokens, and with a number in place of each placeholder.
fn squeeze(text: &str) -> (String, String) {
    let (mut compact, mut sample) = (String::new(), String::new());
    let (mut in_string, mut escaped, mut rest) = (false, false, text);
    while let Some(letter) = rest.chars().next() {
        let (taken, stand_in) = match rest.strip_prefix("{{").and_then(|_| rest.find("}}")) {
            Some(end) if !rest.starts_with("{{{") && !escaped => (&rest[..end + 2], "1"),
            _ if rest.starts_with(r"\{{") && !escaped => (&rest[..3], "{{"),
            _ => (&rest[..letter.len_utf8()], &rest[..letter.len_utf8()]),
        };
        rest = &rest[taken.len()..];
        sample.push_str(stand_in);
        if in_string || !letter.is_ascii_whitespace() {
            compact.push_str(taken);
        }
        in_string ^= taken == "\"" && !escaped;
        escaped = taken == "\\" && !escaped;
    }
    (compact, sample)
}

fn suits_toml(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(_) => true,
        Value::Number(number) => number.is_i64() || number.as_str().len() < 16 && number.is_f64(),
        // In a table, a placeholder that is a whole string would keep its value's type.
        Value::String(text) => {
            let template = Template::parse(text);
            let is_alone = text.starts_with("{{") && text.ends_with("}}");
            let mut all = template.placeholders();
            match (all.next(), all.next()) {
                (Some(only), None) if is_alone => {
                    ["random.uuid", "random.text", "random.email", "now"].contains(&only.inside())
                }
                _ => true,
            }
        }
        Value::Array(items) => items.iter().all(suits_toml),
        Value::Object(fields) => fields.values().all(suits_toml),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::parameter;

    #[test]
    fn a_body_is_a_table_only_where_that_sends_the_same() {
        let table = parameter("{ \"a\": [1, true],\n \"b\": \"x {{id}}\" }");
        assert_eq!(table, Some(json!({ "a": [1, true], "b": "x {{id}}" })));
        for text in
            [r#"{"a": null}"#, r#"{"a": "{{id}}"}"#, r#"{"a": {{id}}}"#, r#"{"a":1,"a":2}"#, "7"]
        {
            assert_eq!(parameter(text), Some(text.into()));
        }
        assert_eq!(parameter(r#"{"a": 1 2}"#), None);
    }
}
