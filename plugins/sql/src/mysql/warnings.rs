//! Reads a statement's warnings. MySQL only warns of much that other databases refuse.

use super::session::{Reply, Session};
use crate::database::Refusal;

pub const MOST_LISTED: u16 = 10_000;
const MOST_NOTES: usize = 5;

/// The result is not whole: a sort or a pattern was given up, a value was cut by `GROUP_CONCAT` or
/// at a size, the query was stopped at a limit, or JSON was too deep.
const CUT: [u16; 9] = [1028, 1139, 1256, 1260, 1301, 1931, 1969, 3024, 4040];
/// A value became another one, or NULL, to fit a type or a character set.
const COERCED: [u16; 11] = [1264, 1265, 1292, 1300, 1366, 1367, 1525, 1916, 1917, 1918, 1977];
/// MariaDB gives NULL for a JSON path that is not valid.
const BAD_PATH: std::ops::RangeInclusive<u16> = 4041..=4044;

/// Notes on the last statement's warnings, or a refusal with no number if its result cannot be trusted.
pub fn read(session: &mut Session, is_query: bool) -> Reply<Vec<String>> {
    let count = usize::from(session.warnings);
    if count == 0 {
        return Ok(Ok(Vec::new()));
    }
    let distrust = |message| Ok(Err(Refusal { message, ..Refusal::default() }));
    let listed = session.command(format!("show warnings limit {MOST_LISTED}"))?;
    let mut notes = Vec::new();
    for row in &listed {
        let [level, number, message] = &row[..] else { continue };
        let told = format!("{} {number}: {message}", level.to_lowercase());
        let number = number.parse().unwrap_or_default();
        // As under INSERT IGNORE, which asks for it.
        let is_stored = !is_query && message.contains(" at row ");
        let is_coerced =
            COERCED.contains(&number) && !is_stored && !drops_own_offset(message, &session.offset);
        if level != "Note" && (is_coerced || CUT.contains(&number) || BAD_PATH.contains(&number)) {
            return distrust(format!(
                "the server cut a result or changed a value, so its answer cannot be judged ({told})"
            ));
        }
        if notes.len() < MOST_NOTES && !notes.contains(&told) {
            notes.push(told);
        }
    }
    if is_query && listed.len() < count {
        return distrust(format!(
            "the server lists only {} of its {count} warnings, so its answer may have been cut",
            listed.len()
        ));
    }
    if count > notes.len() {
        notes.push(format!("the server gave {count} warnings in all"));
    }
    Ok(Ok(notes))
}

/// MariaDB compares a time without its offset, which changes nothing if that is the session's own.
fn drops_own_offset(message: &str, offset: &str) -> bool {
    let value = message.split('\'').nth(1).unwrap_or_default();
    let local =
        value.strip_suffix(offset).or(value.strip_suffix('Z').filter(|_| offset == "+00:00"));
    !offset.is_empty()
        && message.starts_with("Truncated incorrect datetime")
        && local.is_some_and(|it| it.bytes().all(|c| c.is_ascii_digit() || b"-:T .".contains(&c)))
}
