//! Operators, types and syntax errors.

use serde_json::{Value, json};

use super::{Schemas, VARIABLES, assert_fail, assert_hold, judge, parsed, seen, whole};
use crate::check::Expectation;

#[test]
fn empty_values_fail_against_a_number() {
    for value in [json!(0), json!(false), json!(""), json!(null)] {
        assert_fail(&json!({ "v": value }), &["v == 4", "v >= 4", "v in [4]", "v includes 4"]);
    }
}

#[test]
fn a_wrong_type_fails_with_or_without_negation() {
    let observation = json!({ "text": "0", "list": [1, null, 2], "n": 5, "row": { "id": 1 } });
    for (path, test) in [
        ("text", "== 0"),
        ("text", "!= 0"),
        ("text", "< 1"),
        ("text", "contains 0"),
        ("text", "in [0, 1]"),
        ("text", "startswith {{id}}"),
        ("list", "contains '1'"),
        ("list", "!= ['1']"),
        ("list", "includes ['1']"),
        ("n", "contains 5"),
        ("n", "matches '5'"),
        ("n", "in {{id}}"),
        ("n length", "== 1"),
        ("row", "includes {'id': '1'}"),
        ("row", "contains 'id'"),
    ] {
        assert_fail(&observation, &[&format!("{path} {test}"), &format!("{path} not {test}")]);
    }
    assert_eq!(
        seen("text != 0", &observation),
        r#""0" (string), which cannot be compared with a number"#
    );
}

#[test]
fn null_empty_and_missing_are_three_things() {
    let observation = json!({ "null": null, "empty": "" });
    assert_hold(
        &observation,
        &["null == null", "null != 4", "null exists", "empty != null", "gone not exists"],
    );
    assert_fail(
        &observation,
        &["null == ''", "null not > 1", "null not contains 'a'", "null not includes {}"],
    );
    assert_fail(
        &observation,
        &["gone == null", "gone != 1", "gone not is null", "gone length == 0"],
    );
}

#[test]
fn numbers_compare_exactly_at_any_size() {
    let observation =
        parsed(r#"{"big":9007199254740993,"huge":1e400,"price":24.50,"low":-0.001,"zero":-0.0}"#);
    assert_hold(
        &observation,
        &["big == {{big}}", "big > 9007199254740992.9", "huge > 9e399", "huge is integer"],
    );
    assert_hold(
        &observation,
        &["price == 245e-1", "price not is integer", "low < -0.0001", "low > -1", "zero == 0"],
    );
    assert_fail(&observation, &["big == 9007199254740992", "price == 24.500000000000000001"]);
}

#[test]
fn times_compare_as_instants_and_other_text_has_no_order() {
    let observation =
        json!({ "at": "2026-01-01T12:00:00+02:00", "local": "2026-01-01 10:00:00", "n": "10" });
    assert_hold(
        &observation,
        &[
            "at == '2026-01-01T10:00:00Z'",
            "at < '2026-01-01T10:00:00.001Z'",
            "local > '2026-01-01'",
        ],
    );
    assert_fail(&observation, &["at > '2025-01-01 10:00:00'", "n < '9'", "n not < '9'"]);
}

#[test]
fn length_counts_and_number_reads_text() {
    let observation = json!({ "out": " 007\n", "word": "café", "all": ["1", "-2.5"], "none": "" });
    assert_hold(
        &observation,
        &["out number == 7", "word length == 4", "all length == 2", "all[*] number == [1, -2.5]"],
    );
    assert_fail(&observation, &["word number != 1", "none number == 0"]);
}

#[test]
fn text_operators_take_placeholders_as_plain_text() {
    let observation = json!({ "url": "/orders/7", "abc": "abc", "quote": "it's {{x}}" });
    assert_hold(
        &observation,
        &["url endswith '{{id}}'", "url contains '{{id}}'", "url == '/orders/{{ id }}'"],
    );
    assert_hold(
        &observation,
        &[r"url matches '^/\w+/\d$'", "abc matches {{dots}}", r"quote == 'it\'s \{{x}}'"],
    );
    assert_fail(&observation, &["abc matches '^{{dots}}'", "url startswith 'orders'"]);
}

#[test]
fn includes_is_a_deep_subset_that_uses_each_element_once() {
    let observation = json!({ "v": { "id": 7, "lines": [{ "a": 1, "b": 2 }, { "a": 1 }] } });
    assert_hold(&observation, &[r#"v includes {"id": {{id}}, "lines": [{"a": 1}, {"b": 2}]}"#]);
    assert_fail(
        &observation,
        &["v includes {'lines': [{'b': 2}, {'b': 2}]}", "v includes {'x': null}"],
    );
}

#[test]
fn a_change_needs_a_value_on_both_sides() {
    let (one, two, text, none) =
        (json!({ "v": 1 }), json!({ "v": 2 }), json!({ "v": "1" }), json!({}));
    let holds = |source, now, before: Option<&Value>| {
        judge(source, whole(now), before.map(whole)).miss.is_none()
    };
    assert!(holds("v changed", &two, Some(&one)) && holds("v increased", &two, Some(&one)));
    assert!(holds("v unchanged", &one, Some(&one)) && !holds("v increased", &one, Some(&one)));
    for source in ["v changed", "v unchanged", "v increased", "v not changed", "v not increased"] {
        assert!(Expectation::parse(source).unwrap().needs_before());
        for (now, before) in
            [(&one, None), (&one, Some(&none)), (&none, Some(&one)), (&text, Some(&one))]
        {
            assert!(!holds(source, now, before), "{source}: {now} after {before:?}");
        }
    }
}

#[test]
fn a_schema_names_the_place_that_breaks_it() {
    let mut schemas = Schemas::default();
    schemas
        .insert("my book.json", &json!({ "properties": { "id": { "type": "integer" } } }))
        .unwrap();
    assert!(schemas.insert("bad.json", &json!({ "type": 3 })).is_err());
    let miss = |source, json: Value| {
        let expectation = Expectation::parse(source).unwrap();
        expectation.judge(whole(&json!({ "json": json })), None, VARIABLES, &schemas).unwrap().miss
    };
    assert_eq!(miss("json schema my book.json", json!({ "id": 1 })), None);
    assert!(
        miss("json schema 'my book.json'", json!({ "id": "1" })).unwrap().seen.contains("at /id")
    );
    assert!(miss("json not schema other.json", json!({})).is_some());
}

#[test]
fn only_a_positive_expectation_on_the_same_field_lifts_an_implied_one() {
    let lifts = |own, implied| {
        Expectation::parse(own).unwrap().lifts(&Expectation::parse(implied).unwrap())
    };
    assert!(lifts("$['status'] == 404", "status < 300"));
    assert!(lifts("error.code == '23505'", "error not exists"));
    for own in [
        "status != 201",
        "status not in [500]",
        "json.status == 404",
        "status changed",
        "status == json.code",
        "$..status exists",
    ] {
        assert!(!lifts(own, "status < 300"), "{own}");
    }
}

#[test]
fn a_judgement_shows_filled_placeholders_and_the_type_seen() {
    let judgement = judge(
        "json[?@.id == {{id}}].title  contains '{{title}}'",
        whole(&json!({ "json": [] })),
        None,
    );
    assert_eq!(judgement.expected, r#"json[?@.id == 7].title contains "Dune""#);
    let miss = judgement.miss.unwrap();
    assert_eq!((miss.seen.as_str(), miss.focus.as_deref()), ("[] (array)", Some("title")));
}

#[test]
fn an_unbound_variable_is_an_error_even_where_the_path_is_missing() {
    let expectation = Expectation::parse("a[?@ == {{id}}] == [{{nope}}]").unwrap();
    assert_eq!(expectation.names(), ["id", "nope"]);
    let error = expectation.judge(whole(&json!({})), None, VARIABLES, &Schemas::default());
    assert_eq!(error.unwrap_err().name, "nope");
}

#[test]
fn syntax_errors_name_the_cause_and_the_cure() {
    for (source, words) in [
        ("", "empty"),
        ("status", "expected an operator"),
        ("status = 200", "did you mean `==`?"),
        ("body contians 'a'", "did you mean `contains`?"),
        ("json lenght == 1", "did you mean `length`?"),
        ("v == “paid”", "“ is a typographic quote"),
        ("v == 'paid’", "’ is a typographic quote"),
        ("v[?@.a == ‘x’] exists", "‘ is a typographic quote"),
        ("v == paid in full", "'paid in full'"),
        ("v == [paid]", "'paid'"),
        ("all v[*] > 0", "did you mean `every`?"),
        ("any v[*] > 0", "did you mean `some`?"),
        ("v > {{now}} - 1w", "`7d`"),
        ("v > {{now}} - 1 day", "`1day`"),
        ("v | sum == 1", "`v sum`"),
        (&format!("v{} exists", " base64encode".repeat(200)), "24 functions"),
        ("v == w+1", "`w + 1`"),
        ("v summ == 1", "unknown function `summ` did you mean `sum`?"),
        ("v == w frist", "did you mean `first`?"),
        ("v count == 1", "did you mean `length`?"),
        ("sum(v) == 1", "follows its value"),
        ("v hmac == 'a'", "needs an argument"),
        ("v without 'id' == {}", "a list of names"),
        ("v format 'YYYY' == 'a'", "`%` fields"),
        ("v near 1", "`+-`"),
        ("v is sorted", "`ascending`"),
        ("every v[*].a not exists", "leave the word out"),
        ("v not snapshot a.json", "cannot be negated"),
        ("v == {{id | upper}}", "no bar"),
        (&format!("v == {}", "(".repeat(100_000)), "128 levels"),
        (&format!("v == {}", "{{a[".repeat(100_000)), "128 levels"),
        ("v is strnig", "did you mean `string`?"),
        ("v is not null", "`not is`"),
        ("v == 1 and w == 2", "of its own"),
        ("v matches '('", "unclosed group"),
        ("v in 3", "a list"),
        ("v.0 exists", "`[0]`"),
        ("v[?@.a = 1] exists", "did you mean `==`?"),
        ("v[?id == 1] exists", "`@.id`"),
        ("v[?@.a[*] == 1] exists", "single value"),
        ("v schema '{{id}}.json'", "placeholder"),
        (&format!("v == {}", "[".repeat(100_000)), "128 levels"),
        (&format!("v{}", "[?@".repeat(100_000)), "128 levels"),
    ] {
        let error = Expectation::parse(source).unwrap_err();
        let told = format!("{error} {}", error.help.clone().unwrap_or_default());
        assert!(told.contains(words), "{told} lacks {words}");
    }
}
