//! Durations as people read them, to a precision that suits their length.

use std::time::Duration;

/// For a sentence: `850 ms`, `1.25 s`, `5 s`, `1 min 30 s` or `2 h 5 min`.
pub fn show_duration(duration: Duration) -> String {
    spell(duration, [" ms", " s", " min", " h"])
}

/// For a column, and as recipes spell it: `850ms`, `1.25s`, `5s`, `1m 30s` or `2h 5m`.
pub fn compact_duration(duration: Duration) -> String {
    spell(duration, ["ms", "s", "m", "h"])
}

fn spell(duration: Duration, [ms, s, min, h]: [&str; 4]) -> String {
    let millis = duration.as_millis();
    let (hundredths, seconds) = ((millis + 5) / 10, (millis + 500) / 1000);
    let two_units = |count: u128, large: &str, small: &str| match (count / 60, count % 60) {
        (whole, 0) => format!("{whole}{large}"),
        (whole, rest) => format!("{whole}{large} {rest}{small}"),
    };
    if millis < 1000 {
        format!("{millis}{ms}")
    } else if hundredths < 6000 {
        let number = format!("{}.{:02}", hundredths / 100, hundredths % 100);
        format!("{}{s}", number.trim_end_matches('0').trim_end_matches('.'))
    } else if seconds < 3600 {
        two_units(seconds, min, s)
    } else {
        two_units((seconds + 30) / 60, h, min)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_round_alike() {
        for (millis, shown, compact) in [
            (0, "0 ms", "0ms"),
            (850, "850 ms", "850ms"),
            (1050, "1.05 s", "1.05s"),
            (1204, "1.2 s", "1.2s"),
            (10_000, "10 s", "10s"),
            (59_996, "1 min", "1m"),
            (90_000, "1 min 30 s", "1m 30s"),
            (3_599_600, "1 h", "1h"),
            (7_500_000, "2 h 5 min", "2h 5m"),
        ] {
            let duration = Duration::from_millis(millis);
            assert_eq!((&*show_duration(duration), &*compact_duration(duration)), (shown, compact));
        }
    }
}
