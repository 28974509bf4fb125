//! Times as text: reading them, moving them, and writing them in the form that they came in.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::civil::{self, DateTime};
use jiff::fmt::rfc2822;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::{Pieces, PiecesOffset};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use serde_json::Value;

use super::arithmetic;
use crate::check::compare::looks_like_a_date;

const DAY: i128 = 24 * 3600 * 1_000_000_000;
const OUT_OF_RANGE: &str = "but the time is outside the years 0 to 9999";

/// An instant, a date, or a time without a zone.
pub(super) struct Time {
    civil: DateTime,
    offset: Option<PiecesOffset>,
    /// What stood between the date and the time. A date has none.
    separator: Option<char>,
    decimals: usize,
}

impl Time {
    pub fn read(text: &str) -> Option<Self> {
        let pieces = looks_like_a_date(text).then(|| Pieces::parse(text).ok())??;
        let decimals = text.split_once('.').map_or("", |(_, decimals)| decimals);
        Some(Self {
            civil: pieces.date().to_datetime(pieces.time().unwrap_or(civil::Time::MIN)),
            offset: pieces.offset(),
            separator: pieces.time().and(text.chars().nth(10)),
            decimals: decimals.bytes().take_while(u8::is_ascii_digit).count(),
        })
    }

    fn timestamp(&self) -> Option<Timestamp> {
        self.offset?.to_numeric_offset().to_timestamp(self.civil).ok()
    }

    pub fn later_by(&self, duration: SignedDuration) -> Result<String, String> {
        if self.separator.is_none() && duration.as_nanos() % DAY != 0 {
            return Err("which is a date, and moves only by whole days".into());
        }
        let moved = self.civil.checked_add(duration).ok().filter(|it| it.year() >= 0);
        let moved = moved.ok_or(OUT_OF_RANGE)?;
        let Some(separator) = self.separator else { return Ok(moved.date().to_string()) };
        let nanos = format!("{:09}", moved.subsec_nanosecond());
        let decimals = self.decimals.max(nanos.trim_end_matches('0').len());
        let offset = match self.offset {
            None => String::new(),
            Some(PiecesOffset::Zulu) => "Z".to_owned(),
            Some(numeric) => {
                let mut zone = BrokenDownTime::default();
                zone.set_offset(Some(numeric.to_numeric_offset()));
                zone.to_string("%:z").unwrap_or_default()
            }
        };
        Ok(format!("{}{separator}{:.decimals$}{offset}", moved.date(), moved.time()))
    }

    pub fn since(&self, earlier: &Self) -> Result<SignedDuration, String> {
        let offset = |it: &Self| it.offset.map(|it| i64::from(it.to_numeric_offset().seconds()));
        let zones = match (offset(self), offset(earlier)) {
            (None, None) => 0,
            (Some(later), Some(earlier)) => later - earlier,
            _ => return Err("but only one side is a time with a zone".into()),
        };
        Ok(self.civil.duration_since(earlier.civil) - SignedDuration::from_secs(zones))
    }
}

pub(super) fn signed(duration: Duration) -> Result<SignedDuration, &'static str> {
    duration.try_into().map_err(|_| "this duration is too long")
}

/// The function `time`: an RFC 3339 instant, from Unix seconds or an HTTP date.
pub(super) fn instant(value: &Value) -> Result<Value, String> {
    let timestamp = match value {
        Value::Number(count) => {
            let moved = Timestamp::UNIX_EPOCH.checked_add(arithmetic::seconds(count)?).ok();
            let moved = moved.filter(|it| Offset::UTC.to_datetime(*it).year() >= 0);
            Some(moved.ok_or(format!("{OUT_OF_RANGE}; for milliseconds, divide by 1000"))?)
        }
        Value::String(text) => {
            Time::read(text.trim()).and_then(|it| it.timestamp()).or_else(|| http_date(text.trim()))
        }
        _ => None,
    };
    let unread = "which is neither an HTTP date nor a number of Unix seconds";
    Ok(timestamp.ok_or(unread)?.to_string().into())
}

/// The three forms of RFC 9110, and that of older cookies.
fn http_date(text: &str) -> Option<Timestamp> {
    let older = ["%A, %d-%b-%y %T GMT", "%a, %d-%b-%Y %T GMT", "%a %b %e %T %Y"];
    let in_utc = |form: &&str| Offset::UTC.to_timestamp(DateTime::strptime(form, text).ok()?).ok();
    let current = rfc2822::DateTimeParser::new().parse_timestamp(text).ok();
    current.or_else(|| older.iter().find_map(in_utc))
}

/// Whether text opens as a date does, in any common form.
pub(super) fn looks_like_one(text: &str) -> bool {
    static DATE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let forms = r"\d{4}-\d\d-\d\d([T ]\d|$)|\d\d?[-/.]\d\d?[-/.]\d{4}\b|(Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? (\d\d?[ -][A-Z][a-z]{2}|[A-Z][a-z]{2} +\d)";
        Regex::new(&format!("^(?:{forms})")).ok()
    });
    DATE.as_ref().is_some_and(|it| it.is_match(text))
}

/// Whole Unix seconds, rounded down.
pub(super) fn epoch(text: &str) -> Result<Value, String> {
    let timestamp = Time::read(text).and_then(|it| it.timestamp());
    let timestamp = timestamp.ok_or("which is not an RFC 3339 time with a zone")?;
    Ok((timestamp.as_second() - i64::from(timestamp.subsec_nanosecond() < 0)).into())
}

/// A time by a `strftime` pattern, in its own zone.
pub(super) fn format(text: &str, pattern: &str) -> Result<Value, String> {
    let time = Time::read(text).ok_or("which is not a date or an RFC 3339 time")?;
    let parts = match (time.timestamp().zip(time.offset), time.separator) {
        (Some((at, offset)), _) => {
            BrokenDownTime::from(&at.to_zoned_datetime(TimeZone::fixed(offset.to_numeric_offset())))
        }
        (None, Some(_)) => time.civil.into(),
        (None, None) => time.civil.date().into(),
    };
    parts.to_string(pattern).map(Value::from).map_err(|error| format!("but {error}"))
}
