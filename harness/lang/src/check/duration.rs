//! Durations as people write them.

use std::time::Duration;

use super::cursor::Cursor;
use super::{SyntaxError, clip};

/// Ten years: longer than any run, and safe to add to an `Instant`.
const LONGEST: Duration = Duration::from_hours(10 * 365 * 24);

/// Reads `500ms`, `2 s`, `1.5s`, `1m30s` and the like. Anything past ten years is ten years.
pub fn parse_duration(text: &str) -> Result<Duration, SyntaxError> {
    let text = text.trim();
    let invalid = || {
        SyntaxError::new(format!("`{}` is not a duration", clip(text, 40)))
            .help("write one such as `500ms`, `2s`, `1m30s` or `1h`")
    };
    let mut cursor = Cursor::new(text);
    let mut seconds = 0.0;
    loop {
        let digits = cursor.take_while(|c| c.is_ascii_digit() || c == '.');
        let amount: f64 = digits.parse().map_err(|_| invalid())?;
        cursor.skip_space();
        seconds += match cursor.take_while(char::is_alphabetic).to_lowercase().as_str() {
            "ms" | "msec" | "millisecond" | "milliseconds" => amount / 1000.0,
            "s" | "sec" | "secs" | "second" | "seconds" => amount,
            "m" | "min" | "mins" | "minute" | "minutes" => amount * 60.0,
            "h" | "hr" | "hrs" | "hour" | "hours" => amount * 3600.0,
            "" if digits == text => {
                return Err(SyntaxError::new(format!("the duration `{text}` has no unit"))
                    .help(format!("did you mean `{text}s` or `{text}ms`?")));
            }
            _ => return Err(invalid()),
        };
        cursor.skip_space();
        if cursor.rest().is_empty() {
            return Ok(Duration::try_from_secs_f64(seconds).unwrap_or(LONGEST).min(LONGEST));
        }
    }
}
