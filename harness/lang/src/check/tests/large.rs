//! Large values: the quick ways give the answers of the plain ones, and what cannot be quick is refused.

use proptest::collection::{btree_map, vec};
use proptest::prelude::{Strategy, prop_assert_eq, prop_oneof, proptest};
use proptest::sample::select;
use serde_json::{Value, json};

use super::properties::seeded;
use super::{VARIABLES, assert_fail, assert_hold, assert_neither, judge, parsed, seen, whole};
use crate::check::compare::{Mistake, is_in, subset};
use crate::check::members::Members;
use crate::check::subset::{by_every_pair, by_index, lacking};
use crate::check::{Document, Expectation, Masker, NO_FILES, Suggester};

/// Few different scalars, so that values often fit one another.
fn values(depth: u32) -> impl Strategy<Value = Value> {
    let scalars =
        r#"[null, true, 1, 1.0, 2, "a", "2020-01-01T00:00:00Z", "2020-01-01T01:00:00+01:00"]"#;
    let scalars = select(parsed(scalars).as_array().unwrap().clone());
    scalars.prop_recursive(depth, 8, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            btree_map(select(vec!["a", "b"]), inner, 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn flags() -> impl Strategy<Value = Value> {
    btree_map(select(vec!["a", "b", "c", "d"]), select(vec![1]), 0..5).prop_map(Value::from_iter)
}

fn told(answer: Result<bool, Mistake>) -> Result<bool, String> {
    answer.map_err(|it| it.to_string())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn includes_by_an_index_answers_as_by_every_pair(items in vec(values(2), 0..12), wanted in vec(values(2), 0..4)) {
        prop_assert_eq!(told(by_index(&items, &wanted)), told(by_every_pair(&items, &wanted)));
        let unmet = wanted.iter().filter(|it| !items.iter().any(|item| told(subset(item, it)) == Ok(true)));
        prop_assert_eq!(lacking(&items, &wanted), unmet.collect::<Vec<_>>());
    }

    #[test]
    fn includes_by_an_index_moves_elements_to_other_items(items in vec(flags(), 12..16), wanted in vec(flags(), 8..13)) {
        prop_assert_eq!(told(by_index(&items, &wanted)), told(by_every_pair(&items, &wanted)));
    }

    #[test]
    fn looking_a_value_up_answers_as_searching_for_it(list in vec(values(2), 0..6), value in values(2)) {
        prop_assert_eq!(told(Members::of(&list).has(&value, &list)), told(is_in(&value, &list.into())));
    }

    #[test]
    fn the_middle_of_any_secret_is_masked_between_two_cuts(secrets in vec("[a-d]{12,20}", 1..12), piece in "[a-d]{4,5}") {
        let (masker, text) = (Masker::default(), format!("…{piece}…"));
        for (at, secret) in secrets.iter().enumerate() {
            masker.add(&format!("#{secret}#"));
            let is_secret = secrets[..=at].iter().any(|it| it.contains(&piece));
            prop_assert_eq!(masker.mask(&text) == "…[REDACTED]…", is_secret);
        }
    }
}

#[test]
fn packed_json_is_read_or_refused_as_parsed_json_is() {
    let deep = |levels| "[".repeat(levels) + &"]".repeat(levels);
    let texts = [
        " { \"a\" :\t[ 1e400 , -0 , \"]}\\\"\\\\\" , { } , [ ] ] ,\r\n \"\" : null } ",
        r#"{"b": 1, "a": {"x": [2], "x": [3], "y": "a:"}, "\u0062": 4, "é": "\ud83d\ude00"}"#,
        r#"{"a": "\ud83d", "a": 1}"#,
        r#"[{"$serde_json::private::Number": "x"}]"#,
        r#"[{"\u0024serde_json::private::Number": "7"}]"#,
        "[1,]",
        "7",
        "",
        &deep(126),
        &deep(127),
        &deep(128),
    ];
    for (text, listed_from) in texts.into_iter().flat_map(|it| [(it, 1), (it, 9), (it, 999)]) {
        let packed = Document::pack(text.into(), listed_from).ok();
        let value = serde_json::from_str::<Value>(text).ok();
        let written = packed.as_ref().map(|it| serde_json::to_string(&it.root()).unwrap());
        assert_eq!(written, value.as_ref().map(Value::to_string), "{text}");
        for (name, field) in value.iter().filter_map(Value::as_object).flatten() {
            assert_eq!(packed.as_ref().unwrap().field(name).as_deref(), Some(field), "{text}");
        }
    }
}

#[test]
fn the_end_of_a_long_list_counts_as_its_start_does() {
    let ending = |filler: Value, last: Value| json!({ "v": std::iter::repeat_n(filler, 2000).chain([last]).collect::<Value>() });
    let filler = || json!("x".repeat(20));
    for subject in ["v", "v[*]"] {
        let [has, lacks] = ["", "not"].map(|it| format!("{subject} {it} contains 7"));
        assert_hold(&ending(filler(), json!(7)), &[&has]);
        assert_fail(&ending(filler(), json!(7)), &[&lacks]);
        assert_hold(&ending(filler(), json!(8)), &[&lacks]);
        assert_neither(&ending(filler(), Value::Null), subject, &["contains 7"]);
    }
    let value = ending(json!({ "id": 1, "name": "some name" }), json!({ "id": 2, "key": 0 }));
    assert_hold(
        &value,
        &["v last.id == 2", "v[*].id sum == 2002", "v contains {'id': 2, 'key': 0}"],
    );
    assert_fail(&value, &["v..key not exists", "v is empty", "v only.id == 1"]);
    assert!(
        seen("every v[*].id == 1", &value).starts_with("1 of 2001 items fail: v[2000].id is 2")
    );
}

#[test]
fn matches_within_matches_are_counted_and_searched_but_not_copied() {
    let value = (0..100).fold(json!(["x".repeat(9000)]), |inner, _| json!({ "a": inner }));
    assert_hold(&value, &["$..a..a length == 4950", "$..a..a exists"]);
    assert!(seen("$..a..a not contains 1", &value).contains("cannot be compared with a number"));
    for test in ["$..a..a is unique", "$..a..a not is unique", "every $..a..a != null"] {
        assert!(seen(test, &value).contains("more than 16 times the observation"), "{test}");
    }
}

#[test]
fn a_path_of_too_many_steps_shows_nothing() {
    let value = json!({ "v": [vec![0; 20_000]] });
    let source = format!("v[{}0][*].gone not exists", "0,".repeat(600));
    let expectation = Expectation::parse(&source).unwrap();
    let judged = expectation.judge(whole(&value), None, VARIABLES, NO_FILES);
    assert!(judged.unwrap().miss.unwrap().seen.contains("more than 10000000 steps"));
    assert_eq!(judge("v[0,0][*] length == 40000", whole(&value), None).miss, None);
}

#[test]
fn suggestions_stop_once_their_share_of_names_is_compared() {
    let suggester = Suggester::default();
    let given = (0..1000).take_while(|_| !suggester.among(|| 0..5000).is_empty()).count();
    assert_eq!(given, 41);
}
