//! Durations as people write and read them.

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

/// `850 ms`, `1.2 s`, `5 s`, `1 min 30 s` or `2 h 5 min`.
pub fn show_duration(duration: Duration) -> String {
    let millis = duration.as_millis();
    let (tenths, seconds) = ((millis + 50) / 100, (millis + 500) / 1000);
    let two_units = |count: u128, large: &str, small: &str| match (count / 60, count % 60) {
        (whole, 0) => format!("{whole} {large}"),
        (whole, rest) => format!("{whole} {large} {rest} {small}"),
    };
    match tenths {
        _ if millis < 1000 => format!("{millis} ms"),
        ..600 if tenths % 10 == 0 => format!("{} s", tenths / 10),
        ..600 => format!("{}.{} s", tenths / 10, tenths % 10),
        _ if seconds < 3600 => two_units(seconds, "min", "s"),
        _ => two_units((seconds + 30) / 60, "h", "min"),
    }
}
