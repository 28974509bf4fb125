//! `exactly`, and the functions that count and read as other tools do.

use serde_json::json;

use super::{assert_fail, assert_hold, assert_neither};
use crate::check::Expectation;

#[test]
fn exactly_tells_two_spellings_of_an_instant_apart() {
    let (a, b) = ("2030-01-01T00:00:00Z", "2030-01-01T01:00:00+01:00");
    let seen = json!({ "a": a, "b": b, "as": [a], "bs": [b], "n": 7, "o": { "a": [a] } });
    for line in
        ["a == b", "as == bs", "as contains b", "a in bs", "as includes bs", "every as == b"]
    {
        assert_hold(&seen, &[line]);
        assert_fail(&seen, &[&format!("{line} exactly")]);
    }
    assert_hold(&seen, &["a != b exactly", "o.a == as exactly", "as contains a exactly"]);
    assert_hold(
        &seen,
        &["n == 7.0 exactly", "a contains '01T' exactly", "as not contains b exactly"],
    );
    assert_hold(
        &seen,
        &["as[?@ == $.b] exists", "as[?@ < $.b exactly && @ == $.a exactly] exists"],
    );
    assert_fail(&seen, &["as[?@ == $.b exactly] exists", "as[?@.gone != 1 exactly] exists"]);
    assert_neither(&seen, "n", &["== '7' exactly"]);
    for line in ["a < b exactly", "a exists exactly", "a matches 'x' exactly"] {
        assert!(Expectation::parse(line).unwrap_err().message.contains("`exactly`"), "{line}");
    }
}

#[test]
fn utf16length_counts_an_emoji_twice() {
    let seen = json!({ "face": "é😀", "list": ["😀"], "object": { "a": 1 } });
    assert_hold(
        &seen,
        &["face utf16length == 3", "list utf16length == 1", "every list[*] utf16length == 2"],
    );
    assert_neither(&seen, "object utf16length", &["== 1"]);
}

#[test]
fn typed_reads_text_as_a_command_line_means_it() {
    let seen = json!({ "all": ["007", "1.5", "true", "null", "\"7\"", "7a", 7, [1]], "odd": ["", "nan", "\"a"] });
    assert_hold(&seen, &["all[*] typed == [7, 1.5, true, null, '7', '7a', 7, [1]]"]);
    assert_fail(&seen, &["odd[0] typed exists", "odd[1] typed exists", "odd[2] typed exists"]);
    let seen =
        json!({ "all": ["+1", "-0", "1.50", "1e3", ".5", "5.", "1E-7", "18446744073709551616"] });
    let spelt = "['1', '0', '1.5', '1000.0', '0.5', '5.0', '0.0000001', '18446744073709551616']";
    assert_hold(&seen, &[&format!("all[*] typed text == {spelt}")]);
}
