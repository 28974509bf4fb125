//! Exact comparison of JSON numbers of any size.

use std::cmp::Ordering;

use serde_json::Number;

pub(super) fn compare(left: &Number, right: &Number) -> Ordering {
    if let (Some(left), Some(right)) = (left.as_i64(), right.as_i64()) {
        return left.cmp(&right);
    }
    let (left, right) = (Decimal::of(left), Decimal::of(right));
    let size = (left.exponent, &left.digits).cmp(&(right.exponent, &right.digits));
    left.sign.cmp(&right.sign).then(if left.sign < 0 { size.reverse() } else { size })
}

/// Whether the number is whole, however it is written.
pub(super) fn is_integer(number: &Number) -> bool {
    let Decimal { digits, exponent, .. } = Decimal::of(number);
    i128::try_from(digits.len()).is_ok_and(|length| length <= exponent)
}

/// Reads a number as programs print it: spaces around it, `+` and leading zeros are fine.
pub fn read(text: &str) -> Option<Number> {
    let text = text.trim();
    let sign = if text.starts_with('-') { "-" } else { "" };
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let is_digit = |c: char| c.is_ascii_digit();
    if !unsigned.starts_with(|c| is_digit(c) || c == '.') {
        return None;
    }
    let digits = unsigned.trim_start_matches('0');
    let zero = if digits.starts_with(is_digit) { "" } else { "0" };
    format!("{sign}{zero}{digits}").parse().ok()
}

/// `sign × 0.digits × 10^exponent`, with no zero at either end of `digits`.
pub(super) struct Decimal {
    pub sign: i8,
    pub digits: String,
    pub exponent: i128,
}

impl Decimal {
    pub fn of(number: &Number) -> Self {
        let text = number.as_str();
        let (sign, text) = text.strip_prefix('-').map_or((1, text), |text| (-1, text));
        let (mantissa, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        let significant = all.trim_start_matches('0');
        if significant.is_empty() {
            return Self { sign: 0, digits: String::new(), exponent: 0 };
        }
        let beyond = if power.starts_with('-') { i128::MIN } else { i128::MAX };
        let shift = significant.len() as i128 - fraction.len() as i128;
        let exponent = power.parse().unwrap_or(beyond).saturating_add(shift);
        Self { sign, digits: significant.trim_end_matches('0').to_owned(), exponent }
    }
}
