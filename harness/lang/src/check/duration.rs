//! Durations as people write them.

use std::time::Duration;

use super::cursor::Cursor;
use super::{SyntaxError, clip};

/// Ten years: longer than any run, and safe to add to an `Instant`.
const LONGEST: Duration = Duration::from_hours(10 * 365 * 24);

/// Reads `500ms`, `2 s`, `1.5s`, `1m30s` and the like. Anything past ten years is ten years.
pub fn parse_duration(text: &str) -> Result<Duration, SyntaxError> {
    read(text).map(|duration| duration.min(LONGEST))
}

/// The same, exactly, and at any length that a `Duration` has.
pub(super) fn read(text: &str) -> Result<Duration, SyntaxError> {
    const SECOND: u128 = 1_000_000_000;
    let text = text.trim();
    let invalid = || {
        SyntaxError::new(format!("`{}` is not a duration", clip(text, 40)))
            .help("write one such as `500ms`, `2s`, `1m30s`, `1h` or `2d`")
    };
    let mut cursor = Cursor::new(text);
    let mut nanos = 0_u128;
    loop {
        let digits = cursor.take_while(|c| c.is_ascii_digit() || c == '.');
        digits.parse::<f64>().map_err(|_| invalid())?;
        cursor.skip_space();
        let unit = match cursor.take_while(char::is_alphabetic).to_lowercase().as_str() {
            "ms" | "msec" | "millisecond" | "milliseconds" => SECOND / 1000,
            "s" | "sec" | "secs" | "second" | "seconds" => SECOND,
            "m" | "min" | "mins" | "minute" | "minutes" => 60 * SECOND,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600 * SECOND,
            "d" | "day" | "days" => 24 * 3600 * SECOND,
            "" if digits == text => {
                return Err(SyntaxError::new(format!("the duration `{text}` has no unit"))
                    .help(format!("did you mean `{text}s` or `{text}ms`?")));
            }
            _ => return Err(invalid()),
        };
        let (whole, decimals) = digits.split_once('.').unwrap_or((digits, ""));
        let billionths: u128 = format!("0{whole}{decimals:0<9.9}").parse().unwrap_or(u128::MAX);
        nanos = nanos.saturating_add(billionths.saturating_mul(unit) / SECOND);
        cursor.skip_space();
        if cursor.rest().is_empty() {
            return Ok(Duration::from_nanos_u128(nanos.min(Duration::MAX.as_nanos())));
        }
    }
}
