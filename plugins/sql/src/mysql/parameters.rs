//! Writes a statement's values as the parameters of its execution.

use super::column::kind;
use super::packet::push_counted;
use crate::statement::Value;

const UNSIGNED: u8 = 0x80;

/// The body of the command that runs the prepared statement `id`.
pub fn execution(id: u32, values: &[&Value]) -> Vec<u8> {
    // No cursor, and one round.
    let mut body = [&id.to_le_bytes()[..], &[0, 1, 0, 0, 0]].concat();
    if values.is_empty() {
        return body;
    }
    let is_null = |bits: u8, value: &&Value| bits << 1 | u8::from(**value == Value::Null);
    body.extend(values.chunks(8).map(|eight| eight.iter().rfold(0, is_null)));
    // The types follow.
    body.push(1);
    let mut data = Vec::new();
    for value in values {
        body.extend(write(value, &mut data));
    }
    body.extend(data);
    body
}

/// Adds the value, and gives the type that its literal would have.
fn write(value: &Value, data: &mut Vec<u8>) -> [u8; 2] {
    let (kind, flags, bytes) = match value {
        Value::Null => return [kind::NULL, 0],
        Value::Bool(value) => (kind::LONGLONG, 0, i64::from(*value).to_le_bytes()),
        Value::Text(text) => {
            push_counted(data, text.as_bytes());
            return [kind::TEXT, 0];
        }
        Value::Number(digits) => {
            match (digits.parse::<i64>(), digits.parse::<u64>(), digits.parse::<f64>()) {
                (Ok(number), ..) => (kind::LONGLONG, 0, number.to_le_bytes()),
                (_, Ok(number), _) => (kind::LONGLONG, UNSIGNED, number.to_le_bytes()),
                (.., Ok(number)) if digits.contains(['e', 'E']) && number.is_finite() => {
                    (kind::DOUBLE, 0, number.to_le_bytes())
                }
                _ => {
                    push_counted(data, digits.as_bytes());
                    return [kind::DECIMAL, 0];
                }
            }
        }
    };
    data.extend(bytes);
    [kind, flags]
}
