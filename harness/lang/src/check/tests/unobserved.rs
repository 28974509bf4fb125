//! Nothing holds on data that it never saw, or on any data at all.

use std::collections::BTreeMap;

use proptest::prelude::{Just, Strategy, prop_assert, prop_oneof, proptest};
use proptest::sample::select;
use proptest::test_runner::Config;
use serde_json::{Value, json};

use super::properties::seeded;
use super::{Schemas, VARIABLES, assert_fail, assert_hold, judge, seen, whole};
use crate::check::{Expectation, Observed};

#[test]
fn a_name_does_not_exist_only_where_it_could_have() {
    let value = json!({
        "user": { "id": 1, "spouse": null }, "users": [{ "password": "x" }], "none": [],
        "text": "{\"password\":\"x\"}", "count": 3, "mixed": [1, { "id": 1 }],
        "page": { "items": [{ "password": "x" }] },
    });
    assert_hold(
        &value,
        &[
            "user.password not exists",
            "user.spouse.password not exists",
            "nobody.password not exists",
            "none[*].password not exists",
            "none[0].password not exists",
            "users[1] not exists",
            "user..password not exists",
            "mixed[*].password not exists",
            "user.spouse[*] not exists",
            "user[{{id}}] not exists",
            "users[?@.role && @.role == 'admin'] not exists",
        ],
    );
    assert_fail(
        &value,
        &[
            "users.password not exists",
            "page[*].password not exists",
            "text.password not exists",
            "text..password not exists",
            "text[*] not exists",
            "text[0] not exists",
            "count.password not exists",
            "user[0] not exists",
            "user[1:] not exists",
            "user.id[?@.a == 1] not exists",
        ],
    );
    assert!(seen("users.password not exists", &value).contains("an array has no names"));
    assert!(seen("text.password not exists", &value).contains("a string could never have one"));
}

#[test]
fn a_filter_on_a_name_that_no_item_has_shows_no_absence() {
    let value = json!({
        "json": [
            { "status": "bad", "owner": null, "tags": [], "lines": [{ "sku": "a" }] },
            { "status": "ok", "note": { "by": "ann" } },
        ],
        "none": [],
    });
    for filter in [
        "@.stauts == 'bad'",
        "@.stauts > 1 || @.status == 'lost'",
        "@.status == 'bad' && @.stauts == 'bad'",
        "match(@.stauts, 'b.*')",
        "length(@.stauts) > 0",
        "value(@.stauts) == 'bad'",
        "@.note.bye == 'ann'",
        "@.status == $.wanted",
        "@.lines[?@.skew == 'a']",
        "count(@.lines[?@.skew == 'a']) > 0",
    ] {
        for test in [" not exists", ".status not exists", " is empty", " length == 0"] {
            assert_fail(&value, &[&format!("json[?{filter}]{test}")]);
        }
    }
    assert_hold(
        &value,
        &[
            "json[?@.error] not exists",
            "json[?@.error && @.error.code == 5] not exists",
            "json[?@.status == 'lost'] not exists",
            "json[?@.note.by == 'bob'] not exists",
            "json[?@.owner.id == 7] not exists",
            "json[?@.tags[0] == 'x'] not exists",
            "json[?count(@.lines[?@.sku == 'b']) > 0] not exists",
            "none[?@.stauts == 'bad'] not exists",
        ],
    );
    let seen_of = |filter| seen(&format!("json[?{filter}] not exists"), &value);
    assert!(seen_of("@.stauts == 'bad'").contains(r#"(did you mean "status"?)"#));
    assert!(seen_of("@.note.bye == 'ann'").contains("write `[?@.note.bye] not exists`"));
}

#[test]
fn nothing_is_concluded_below_a_field_that_was_not_read() {
    let (value, why) = (json!({ "body": "oops" }), "the body is not JSON");
    let unread = BTreeMap::from([("json".to_owned(), why.to_owned())]);
    let miss = |source| judge(source, Observed { unread: &unread, ..whole(&value) }, None).miss;
    for source in [
        "json.a not exists",
        "json..a not exists",
        "$..a not exists",
        "$.*.a not exists",
        "json == 1",
    ] {
        assert!(miss(source).is_some_and(|it| it.seen.contains(why)), "{source}");
    }
    assert_eq!((miss("json not exists"), miss("body == 'oops'")), (None, None));
}

#[test]
fn a_field_that_the_verifier_never_observes_cannot_be_said_not_to_exist() {
    let (value, declared) = (json!({ "json": {} }), ["json".to_owned(), "error".to_owned()]);
    let miss = |source| judge(source, Observed { declared: &declared, ..whole(&value) }, None).miss;
    assert!(miss("jsn.password not exists").unwrap().seen.contains("never observes `jsn`"));
    assert!(miss("eror not exists").is_some());
    assert_eq!(miss("error.code not exists"), None);
}

#[test]
fn an_expectation_that_cannot_fail_fails_and_is_known_beforehand() {
    let value = json!({ "list": [{ "id": 1, "at": null }], "text": "abc", "object": { "a": 1 } });
    for source in [
        "list[?@.id == 7] != null",
        "list[?@.id == 1].at not == null",
        "list[*].at not is null",
        "list[*].id not is string",
        "list[*].id is array",
        "list[*].at not in [null]",
        "list[*].id number != null",
        "text not in []",
        "object includes {}",
        "list includes []",
        "text contains ''",
        "text startswith ''",
        "text endswith ''",
        "text matches ''",
        "text matches '.*'",
        r"text matches '^\d*'",
        "text matches 'x|$'",
        "list length >= 0",
        "list length > -1",
        "list length not < 0",
        "list length != 0.5",
        "list length is integer",
        "$ exists",
    ] {
        assert!(seen(source, &value).starts_with("nothing that could make it fail"), "{source}");
        let known = Expectation::parse(source).unwrap().why_it_cannot_fail(&Schemas::default());
        assert!(known.is_some(), "{source}");
    }
    assert_hold(
        &value,
        &[
            "list[0] != null",
            "list[*].id not contains null",
            "list[*].id != []",
            "list length > 0",
            "list length != 0",
            "text matches '^[a-c]*$'",
            "list includes [{}]",
            "list[*].id exists",
        ],
    );
    assert_hold(&json!({ "tags": [""] }), &["tags contains ''"]);
}

#[test]
fn an_empty_capture_is_in_no_text() {
    let value = json!({ "text": "nope" });
    let empty = crate::check::known(|_: &str| Some(json!("")));
    for source in ["text contains '{{id}}'", "text endswith {{id}}", "text matches '{{id}}'"] {
        let expectation = Expectation::parse(source).unwrap();
        assert_eq!(expectation.why_it_cannot_fail(&Schemas::default()), None);
        let judged = expectation.judge(whole(&value), None, &empty, &Schemas::default());
        assert!(judged.unwrap().miss.is_some(), "{source}");
    }
}

#[test]
fn a_schema_must_constrain_something() {
    let holds = |schema: &Value| {
        let mut schemas = Schemas::default();
        schemas.insert("s.json", schema).unwrap();
        let expectation = Expectation::parse("v schema s.json").unwrap();
        let value = json!({ "v": { "id": 1 } });
        expectation.judge(whole(&value), None, VARIABLES, &schemas).unwrap().miss.is_none()
    };
    for schema in [
        json!(true),
        json!({}),
        json!({ "id": 1, "title": "Dune", "format": "paperback" }),
        json!({ "typ": "array", "requird": ["id"] }),
        json!({ "openapi": "3.1.0", "components": { "schemas": { "B": { "type": "object" } } } }),
        json!({ "properties": { "id": { "description": "any" } }, "required": [] }),
        json!({ "anyOf": [{ "type": "array" }, {}] }),
        json!({ "items": { "$ref": "#" }, "$defs": { "a": { "type": "string" } } }),
    ] {
        assert!(!holds(&schema), "{schema}");
    }
    for schema in [
        json!({ "required": ["id"] }),
        json!({ "properties": { "id": { "minimum": 1 } } }),
        json!({ "$ref": "#/$defs/a", "$defs": { "a": { "type": "object" } } }),
    ] {
        assert!(holds(&schema), "{schema}");
    }
}

fn observations() -> impl Strategy<Value = Value> {
    let leaves = select(vec![json!(null), json!(true), json!(0), json!(2), json!(""), json!("x")]);
    leaves.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            proptest::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            proptest::collection::vec((select(vec!["a", "b"]), inner), 0..3)
                .prop_map(|fields| fields.into_iter().collect()),
        ]
    })
}

/// A path's segments, each with a value in which it finds `$`.
const SEGMENTS: [(&str, &str); 6] = [
    (".a", r#"{"a":$}"#),
    (".b", r#"{"b":$}"#),
    ("[0]", "[$]"),
    ("[*]", "[$]"),
    ("[0:]", "[$]"),
    ("[?@]", "[$]"),
];

fn tests() -> impl Strategy<Value = String> {
    let values = || {
        select(vec!["null", "0", "-1", "2", "''", "'x'", "[]", "[null]", "[2]", "{}", "{'a':2}"])
    };
    let relations = select(vec!["==", "!=", "<", "<=", ">", ">=", "contains", "includes"]);
    let on_text = select(vec![
        "startswith ''",
        "startswith 'x'",
        "endswith ''",
        "endswith 'x'",
        "matches ''",
        "matches 'x'",
        "matches 'x*'",
        "matches '^x*$'",
        "matches '^'",
    ]);
    let types = select(vec!["null", "string", "number", "integer", "array", "object", "boolean"]);
    prop_oneof![
        1 => Just("exists".to_owned()),
        6 => (relations, values()).prop_map(|(relation, value)| format!("{relation} {value}")),
        1 => on_text.prop_map(str::to_owned),
        1 => select(vec!["in []", "in [null]", "in [2, 'x']"]).prop_map(str::to_owned),
        2 => types.prop_map(|name| format!("is {name}")),
    ]
}

/// Values to put where the path leads.
const PLANTED: [&str; 19] = [
    "-1",
    "[null]",
    r#"{"a":2}"#,
    "null",
    "true",
    "-5",
    "0",
    "0.5",
    "2",
    "7",
    r#""""#,
    r#""x""#,
    r#""y""#,
    r#""yxy""#,
    "[]",
    "[2]",
    "[null,0,-1,2,\"\",\"x\",[],[null],[2],{},{\"a\":2}]",
    "{}",
    r#"{"a":2,"b":1}"#,
];

proptest! {
    #![proptest_config(Config { cases: 20_000, ..seeded() })]

    /// Removing the value or changing its type fails nearly anything, so neither counts here: the
    /// change must be one that the expectation itself tells apart, so that its negation holds.
    #[test]
    fn an_expectation_that_holds_can_be_made_to_fail(
        value in observations(),
        segments in proptest::collection::vec(select(&SEGMENTS[..]), 0..3),
        reading in select(vec!["", "", "", "length"]),
        negated: bool,
        test in tests(),
    ) {
        let path: String = segments.iter().map(|(segment, _)| *segment).collect();
        let holds = |negated: bool, value: &Value| {
            let source = format!("v{path} {reading} {} {test}", if negated { "not" } else { "" });
            judge(&source, whole(&json!({ "v": value })), None).miss.is_none()
        };
        // These ask for a type or for presence, and so rightly fail by the lack of one.
        let asks_for_presence = test == "exists" && (!negated || !reading.is_empty());
        if holds(negated, &value) && !asks_for_presence {
            // The first list on the way gets so many copies of its item.
            let wrap = |leaf: &str, depth: usize, copies: usize| {
                let first_list = segments.iter().position(|(it, around)| *around == "[$]" && *it != "[0]");
                let around = |inner: String, (at, (_, around)): (usize, &(&str, &str))| {
                    around.replace('$', &vec![inner; if Some(at) == first_list { copies } else { 1 }].join(","))
                };
                super::parsed(&segments[..depth].iter().enumerate().rev().fold(leaf.to_owned(), around))
            };
            let shapes = (0..=segments.len()).flat_map(|depth| [1, 2, 3].map(|copies| (depth, copies)));
            let mut changes = shapes.flat_map(|(depth, copies)| PLANTED.map(|leaf| wrap(leaf, depth, copies)));
            prop_assert!(
                changes.any(|changed| holds(!negated, &changed) && !holds(negated, &changed)),
                "`v{path} {reading} {test}` (negated: {negated}) holds on {value} and on every change",
            );
        }
    }
}

#[test]
fn a_filter_does_not_pass_over_an_item_that_was_not_read() {
    let value = json!({ "events": [{ "event": "a", "json": { "n": 1 } }, { "event": "b" }] });
    let unread = BTreeMap::from([("events[*].json".to_owned(), "not JSON".to_owned())]);
    let miss = |source| judge(source, Observed { unread: &unread, ..whole(&value) }, None).miss;
    for source in [
        "events[?@.json.pin] not exists",
        "events[?@.json.n == 2] is empty",
        "events[?@.json.n == 1] length == 1",
        "events[?@..pin] is empty",
        "events[?@.event == 'c' || @.json.pin] is empty",
        "events..[?@.pin] is empty",
    ] {
        assert!(miss(source).is_some_and(|it| it.seen.contains("not JSON")), "{source}");
    }
    for source in [
        "events[?@.json && @.json.pin] not exists",
        "events[?@.json.n == 1 && @.event == 'a'] length == 1",
        "events[?!@.json] length == 1",
        "events[?@.event == 'b'] exists",
    ] {
        assert_eq!(miss(source), None, "{source}");
    }
}
