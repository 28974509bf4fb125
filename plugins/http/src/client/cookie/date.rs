//! Reads the date of a cookie as loosely as browsers do (RFC 6265, section 5.1.1).

use jiff::civil::DateTime;
use jiff::tz::Offset;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Unix seconds. The parts may come in any order, and every zone counts as UTC.
pub fn parse(text: &str) -> Option<i64> {
    let (mut day, mut month, mut year, mut time) = (None, None, None, None);
    let is_delimiter = |c: char| c != ':' && (c.is_ascii_punctuation() || c == ' ' || c == '\t');
    for token in text.split(is_delimiter) {
        if !token.starts_with(|c: char| c.is_ascii_digit()) {
            month = month.or_else(|| month_of(token));
        } else if token.contains(':') {
            time = time.or_else(|| time_of(token));
        } else if day.is_none() && token.len() <= 2 {
            day = leading_number::<i8>(token);
        } else if year.is_none() && token.len() <= 5 {
            year = leading_number::<i32>(token);
        }
    }
    let year = match year? {
        year @ 0..70 => year + 2000,
        year @ 70..100 => year + 1900,
        // As good as never, and within what a timestamp holds. It is a leap year.
        9997.. => 9996,
        year => year,
    };
    let [hour, minute, second] = time?;
    let date = DateTime::new(year.try_into().ok()?, month?, day?, hour, minute, second, 0).ok()?;
    Some(Offset::UTC.to_timestamp(date).ok()?.as_second())
}

fn month_of(token: &str) -> Option<i8> {
    let start = token.get(..3)?;
    (1..).zip(MONTHS).find(|(_, name)| name.eq_ignore_ascii_case(start)).map(|(month, _)| month)
}

fn time_of(token: &str) -> Option<[i8; 3]> {
    let mut fields = token.split(':');
    let mut whole = || fields.next().filter(|field| field.len() <= 2)?.parse().ok();
    let (hour, minute) = (whole()?, whole()?);
    let last = fields.next()?;
    Some([hour, minute, leading_number(last.get(..2).unwrap_or(last))?])
}

fn leading_number<T: std::str::FromStr>(token: &str) -> Option<T> {
    token.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
