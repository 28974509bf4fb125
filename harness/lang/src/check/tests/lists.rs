//! `every`, `some`, what `is` says, amounts of change, and diffs.

use serde_json::{Value, json};

use super::{assert_fail, assert_hold, assert_neither, judge, seen, whole};
use crate::check::clip_seen;

fn books() -> Value {
    json!({ "json": [
        { "id": 1, "author": "ann", "price": 5, "note": "x" },
        { "id": 2, "author": "bob", "price": 0 },
        { "id": 3, "author": "ann", "price": 0 },
    ], "none": [], "out": "ok 1\nok 2", "one": 1 })
}

#[test]
fn every_and_some_judge_the_items() {
    assert_hold(
        &books(),
        &[
            "every json[*].price >= 0",
            "some json[*].author == 'bob'",
            "every json[*].author not contains 'z'",
            "every json[*].author length == 3",
            "every json[*].author upper in ['ANN', 'BOB']",
            "some json includes {'id': 1}",
            "every out lines startswith 'ok'",
            "every json[*].id exists",
            "some json[*].note == 'x'",
            "every json[*].id >= one",
        ],
    );
    assert_fail(&books(), &["some json[*].price > 5", "every json[*].author != 'bob'"]);
}

#[test]
fn a_failure_names_the_items_that_broke_it() {
    assert_eq!(
        seen("every json[*].price > 0", &books()),
        "2 of 3 items fail: json[1].price is 0 (number); json[2].price is 0 (number)"
    );
    assert_eq!(seen("every json[*].note == 'x'", &books()), r#"no "note" in json[1]"#);
}

#[test]
fn neither_holds_on_what_it_never_saw() {
    for quantifier in ["every", "some"] {
        for subject in ["none", "none[*].id", "json[?@.id > 9].id", "json[*].prcie", "one", "gone"]
        {
            assert_neither(&books(), &format!("{quantifier} {subject}"), &["== 1", "is null"]);
            assert_fail(&books(), &[&format!("{quantifier} {subject} exists")]);
        }
        assert_neither(&books(), &format!("{quantifier} json[*].id"), &["== '1'"]);
        assert_fail(&books(), &[&format!("{quantifier} json[*].author contains ''")]);
        assert_fail(&books(), &[&format!("{quantifier} json[*].author length >= 0")]);
    }
    assert_fail(&books(), &["every json[*].note exists", "every json[*].note != 'y'"]);
}

#[test]
fn a_field_may_still_be_called_every_or_some() {
    let value = json!({ "some": [1], "every": "a", "text": ["b"] });
    assert_hold(
        &value,
        &["some length == 1", "some contains 1", "some [0] == 1", "every == 'a'", "every exists"],
    );
    assert_hold(&value, &["every not in ['b']", "every is string", "every text == 'b'"]);
}

#[test]
fn a_list_of_matches_against_one_value_suggests_every() {
    assert!(seen("json[*].author == 'ann'", &books()).contains("`every`"));
    assert!(!seen("json[*].author == ['ann']", &books()).contains("`every`"));
}

#[test]
fn order_and_uniqueness_need_items() {
    assert_hold(
        &books(),
        &[
            "json[*].id is ascending",
            "json[*].price is descending",
            "json[*].id is unique",
            "json[*].author not is unique",
            "json[0:2].author is ascending",
            "none is empty",
            "json[?@.id > 9] is empty",
            "json not is empty",
        ],
    );
    assert!(
        seen("json[*].author is ascending", &books()).ends_with(r#"[2] is "ann", after "bob""#)
    );
    assert!(seen("json[*].price is unique", &books()).ends_with("[1] and [2] are both 0"));
    for subject in ["none", "one", "out"] {
        assert_neither(&books(), subject, &["is ascending", "is descending", "is unique"]);
    }
    assert_neither(&json!({ "v": [null], "w": ["10", "9"] }), "v", &["is ascending"]);
    assert_neither(&json!({ "v": ["10", "9"] }), "v", &["is ascending"]);
    assert_neither(&json!({ "v": null }), "v", &["is empty", "is uuid"]);
    assert_fail(&books(), &["json[*].id sort is ascending", "json distinct is unique"]);
}

#[test]
fn times_are_never_ordered_as_text() {
    for times in [
        ["Fri, 02 Jan 2026 00:00:00 GMT", "Thu, 01 Jan 2026 00:00:00 GMT"],
        ["2026-01-01T11:00:00+05:00", "2026-01-02"],
        ["01/02/2026", "02/01/2026"],
    ] {
        assert_neither(&json!({ "v": times }), "v", &["is ascending", "is descending"]);
    }
}

#[test]
fn two_lists_that_were_made_from_empty_ones_show_nothing() {
    let lists = json!({ "a": [], "b": [] });
    assert_fail(&lists, &["a == a sort", "a sort == b sort", "a[*].id == b"]);
    assert_hold(&lists, &["a == b", "a sort == []"]);
}

#[test]
fn the_reason_outlasts_a_long_value() {
    let long = json!({ "v": (0..1000).chain([7]).collect::<Vec<_>>() });
    assert!(clip_seen(&seen("v is unique", &long), 600).ends_with("are both 7"));
}

#[test]
fn formats_are_those_of_json_schema() {
    let value = json!({
        "id": "f81d4fae-7dec-11d0-a765-00a0c91e6bf6", "mail": "ann@example.com",
        "at": "2026-01-01T10:00:00Z", "day": "2026-01-01", "empty": "",
    });
    assert_hold(&value, &["id is uuid", "mail is email", "at is date-time"]);
    assert_fail(&value, &["mail is uuid", "id is email", "day is date-time", "empty is email"]);
}

#[test]
fn a_change_has_a_direction_and_an_amount() {
    let holds = |source, before: Value, now: Value| {
        let (before, now) = (json!({ "v": before }), json!({ "v": now }));
        judge(source, whole(&now), Some(whole(&before))).miss.is_none()
    };
    assert!(holds("v increased by 1", json!(1), json!(2)));
    assert!(holds("v decreased by 0.1", json!(0.3), json!(0.2)));
    assert!(holds("v length increased by 1", json!([]), json!([1])));
    assert!(holds("v decreased", json!(2), json!(1)));
    assert!(holds("v increased by 1d", json!("2026-01-31"), json!("2026-02-01")));
    assert!(!holds("v increased by 1", json!(1), json!(3)));
    assert!(!holds("v increased by 1", json!(2), json!(1)));
    assert!(!holds("v decreased", json!(1), json!(1)));
    for source in ["v increased by 1", "v not increased by 1", "v not decreased"] {
        assert!(!holds(source, json!("1"), json!("2")) && !holds(source, json!(null), json!(1)));
    }
}

fn diff(source: &str, value: &Value) -> Vec<String> {
    judge(source, whole(value), None).miss.unwrap().diff
}

#[test]
fn a_structure_that_differs_is_listed_by_path() {
    let value = json!({ "json": { "a b": 1, "lines": [{ "n": 1 }, { "n": 2 }], "extra": true } });
    assert_eq!(
        diff("json == {'a b': '1', 'lines': [{'n': 1}], 'id': 7}", &value),
        [
            r#"json["a b"]: expected "1", saw 1"#,
            r#"json.lines[1]: expected nothing, saw {"n":2}"#,
            "json.id: expected 7, saw nothing",
            "json.extra: expected nothing, saw true",
        ]
    );
    assert_eq!(
        diff("json includes {'lines': [{'n': 3}], 'extra': true}", &value),
        [r#"json.lines: no item has {"n":3}"#]
    );
    assert!(diff("json.extra == false", &value).is_empty());
}

#[test]
fn long_text_that_differs_is_shown_by_line() {
    let long = "x".repeat(500);
    let value = json!({ "a": "1\n2\n3\n", "b": "1\ntwo\n3\n", "c": "1\r\n2\r\n3\r\n", "d": format!("{long}d"), "e": format!("{long}e") });
    assert_eq!(
        diff("a == b", &value),
        ["- expected, + saw", "@ line 1", "  1", "- two", "+ 2", "  3"]
    );
    assert!(diff("a == c", &value)[0].contains("line endings"));
    assert!(diff("d == e", &value)[3].ends_with("xd"));
}
