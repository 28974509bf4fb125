//! Paths, filters and captures.

use serde_json::{Value, json};

use super::{NASTY, VARIABLES, assert_fail, assert_hold, judge, parsed, seen, whole};
use crate::check::{Capture, Miss, Observed};

fn books() -> Value {
    json!({
        "headers": { "set-cookie": "a=1" },
        "body": "order 0042 placed",
        "nothing": null,
        "json": [
            { "id": 7, "title": "Dune", "status": "new", "tags": ["a", "b"] },
            { "id": 8, "title": NASTY, "status": "new", "sale": { "off": 10 } },
            { "id": 9, "title": "abc", "status": "old", "tags": [] },
        ],
    })
}

fn take(path: &str, regex: Option<&str>, observation: &Value) -> Result<Value, Miss> {
    Capture::parse(path, regex).unwrap().take(whole(observation), VARIABLES).unwrap()
}

#[test]
fn a_filter_gives_a_list_of_none_one_or_two() {
    assert_hold(
        &books(),
        &[
            "json[?@.status == 'sold'].id == []",
            "json[?@.status == 'old'].id == [9]",
            "json[?@.status == 'new'].id == [7, 8]",
            "json[?@.status == 'sold'] not exists",
            "json[?@.deleted] length == 0",
        ],
    );
    assert_fail(&books(), &["json[?@.status == 'sold'] exists", "json[?@.id == 9].id == 9"]);
}

#[test]
fn a_misspelt_name_fails_all_but_not_exists() {
    for path in ["json[0].stauts", "json[*].stauts", "json..stauts", "json[5]", "nothing[*]"] {
        for test in ["!= 'x'", "not contains 'x'", "length == 0", "exists"] {
            assert_fail(&books(), &[&format!("{path} {test}")]);
        }
        assert_hold(&books(), &[&format!("{path} not exists")]);
    }
    assert_eq!(
        seen("json[*].stauts != 1", &books()),
        r#"nothing: there is no "stauts" in json[*] (did you mean "status"?)"#
    );
}

#[test]
fn a_filter_that_tests_nothing_is_never_a_pass() {
    for path in [
        "json[?@.stauts != 'x']",
        "json[?@.id == '7']",
        "json[?search(@.id, '7')]",
        "json[0]['id', 'x']",
    ] {
        assert_fail(&books(), &[&format!("{path} exists"), &format!("{path} not exists")]);
    }
    assert_hold(
        &books(),
        &["json[?@.sale.off > 5].id == [8]", "json[?@.id > 9 && @.x == 1] == []"],
    );
}

#[test]
fn a_header_in_the_wrong_case_is_not_taken_for_absent() {
    assert_hold(&books(), &["headers.set-cookie exists", "headers.location not exists"]);
    assert!(
        seen("headers.Set-Cookie not exists", &books()).contains("did you mean \"set-cookie\"")
    );
}

#[test]
fn filters_tell_big_numbers_from_their_neighbours() {
    let rows = parsed(r#"{"rows":[{"id":9007199254740992},{"id":9007199254740993}]}"#);
    assert_hold(
        &rows,
        &["rows[?@.id == 9007199254740993] length == 1", "rows[?@.id < {{big}}] length == 1"],
    );
    assert_eq!(take("rows[-1].id", None, &rows).unwrap().to_string(), "9007199254740993");
}

#[test]
fn a_placeholder_in_a_path_stays_a_value() {
    assert_hold(
        &books(),
        &[
            "json[?@.title == {{nasty}}].id == [8]",
            "json[?@.title == '{{nasty}}'].id == [8]",
            "json[?@.title == \"{{nasty}}\"].id == [8]",
            "json[?match(@.title, '{{dots}}')] == []",
            "json[?match(@.title, {{dots}})].id == [9]",
        ],
    );
    assert_hold(&json!({ "by": { "7": 1, "a.c": 2 } }), &["by[{{id}}] == 1", "by.{{dots}} == 2"]);
}

#[test]
fn a_path_that_touches_a_cut_field_fails() {
    let (value, truncated) = (books(), ["json".to_owned()]);
    let holds = |source| {
        judge(source, Observed { truncated: &truncated, ..Observed::whole(&value) }, None)
            .miss
            .is_none()
    };
    for source in [
        "json exists",
        "json[0].x not exists",
        "$ is object",
        "$..x not exists",
        "headers[?$.json] exists",
    ] {
        assert!(!holds(source), "{source}");
    }
    assert!(holds("body exists") && holds("js not exists"));
}

#[test]
fn a_capture_takes_a_value_or_the_first_group() {
    assert_eq!(take("json length", None, &books()), Ok(json!(3)));
    assert_eq!(take("json[?@.id == {{id}}].title", None, &books()), Ok(json!(["Dune"])));
    assert_eq!(take("body", Some(r"order (\d+)"), &books()), Ok(json!("0042")));
    assert_eq!(take("body number", Some(r"\d+"), &books()), Ok(json!(42)));
    for (path, regex) in [("json[0].x", None), ("body", Some("(x)")), ("json[*].id", Some("7"))] {
        assert!(take(path, regex, &books()).is_err(), "{path}");
    }
    assert!(
        Capture::parse("body == 1", None).is_err() && Capture::parse("body", Some("(")).is_err()
    );
}

#[test]
fn paths_select_what_another_rfc_9535_implementation_does() {
    let mut paths: Vec<String> = [
        "$.json[*].id",
        "$..id",
        "$.json..*",
        "$.json..[0]",
        "$.json[0, 2, -1]['id', \"title\"]",
        "$.json[?@.tags]",
        "$.json[?!@.tags || (@.id >= 9 && @.status != 'new')].id",
        "$.json[?length(@.tags) == 2].id",
        "$.json[?count(@.*) == 4].id",
        "$.json[?value(@..off) == 10].id",
        "$.json[?@.tags[?@ == 'b']].id",
        "$.json[?@.id > $.json[0].id].id",
        "$.json[?@.title < 'a'].id",
        "$.json[?search(@.title, 'u.e') || match(@.title, 'b')].id",
    ]
    .map(String::from)
    .into();
    let bounds = ["", "-5", "-3", "-1", "0", "1", "2", "5"];
    for (start, end) in bounds.iter().flat_map(|start| bounds.map(|end| (start, end))) {
        paths.extend([0, 1, 2].map(|step| format!("$.json[{start}:{end}:{step}].id")));
    }
    let books = books();
    for path in paths {
        let theirs = serde_json_path::JsonPath::parse(&path).unwrap().query(&books).all();
        assert_eq!(take(&path, None, &books), Ok(theirs.into_iter().cloned().collect()), "{path}");
    }
}

#[test]
fn a_slice_can_run_backwards() {
    assert_hold(
        &json!({ "v": [0, 1, 2, 3, 4, 5, 6] }),
        &[
            "v[5:1:-2] == [5, 3]",
            "v[::-3] == [6, 3, 0]",
            "v[-1:-3:-1] == [6, 5]",
            "v[1:-99:-1] == [1, 0]",
            "v[-99::-1] == []",
            "v[99:4:-1] == [6, 5]",
        ],
    );
}
