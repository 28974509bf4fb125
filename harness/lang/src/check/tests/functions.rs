//! Functions, arithmetic and times.

use serde_json::{Value, json};

use super::{assert_fail, assert_hold, assert_neither, parsed, seen};

fn order() -> Value {
    parsed(
        r#"{"json": {"total": 0.3, "count": 2, "none": [], "items": [
            {"sku": "a", "price": 0.1, "stock": 6, "tags": ["x", "y"]},
            {"sku": "b", "price": 0.2, "stock": 6, "note": "gift", "tags": []}]}}"#,
    )
}

#[test]
fn a_list_gives_one_item_or_fails() {
    assert_hold(
        &order(),
        &[
            "json.items[?@.sku == 'b'] only.stock == {{id}} - 1",
            "json.items[?@.sku == 'b'].price only == 0.2",
            "json.items first.sku == 'a'",
            "json.items last.tags is empty",
            "json.items first.tags[1] upper == 'Y'",
        ],
    );
    for subject in ["json.items only", "json.none first", "json.none last", "json.count first"] {
        assert_neither(&order(), subject, &["exists", "== null", "is object"]);
    }
    assert!(seen("json.items[*].sku only == 'a'", &order()).contains("2 items"));
}

#[test]
fn sums_and_extremes_are_exact() {
    assert_hold(
        &order(),
        &[
            "json.items[*].price sum == json.total",
            "json.items[*].price min == 0.1",
            "json.items[*].price max == 0.2",
            "json.none sum == 0",
            "json.none[*].price sum == 0",
        ],
    );
    assert_neither(&order(), "json.none min", &["== 0", "> 0"]);
    assert_neither(&order(), "json.items[*].sku sum", &["== 0"]);
    assert_neither(&order(), "json.items[*].sku max", &["== 'b'"]);
    let big = parsed(r#"{"v": [9007199254740993, 9223372036854775807, 1e20]}"#);
    assert_hold(&big, &["v sum == 109232379236109516800"]);
}

#[test]
fn an_item_that_lacks_the_name_fails_whatever_speaks_of_the_whole_list() {
    let list = json!({ "v": [{ "n": 1 }, { "m": 0 }, { "n": 2 }], "w": [1, 2] });
    for function in ["sum", "min", "max", "first", "last", "sort length", "distinct length"] {
        assert_neither(&list, &format!("v[*].n {function}"), &["> 0"]);
    }
    assert_neither(&list, "v[*].n", &["is ascending", "is unique", "== w"]);
    assert_neither(&list, "w", &["== v[*].n"]);
    assert_eq!(seen("v[*].n sum == 3", &list), r#"no "n" in v[1]"#);
    assert_hold(&list, &["v[*].n == [1, 2]", "v[*].n length == 2", "v..n sum == 3"]);
}

#[test]
fn lists_are_sorted_and_made_distinct_by_value() {
    let lists = parsed(
        r#"{"n": [10, 9, 9.0], "s": ["b", "a"], "digits": ["10", "9"], "o": {"b": 1, "a": 2},
            "t": ["2026-01-01T12:00:00+05:00", "2026-01-01T08:00:00Z"], "mixed": [1, "a"]}"#,
    );
    assert_hold(
        &lists,
        &["n sort == [9, 9, 10]", "n distinct == [10, 9]", "s sort == ['a', 'b']", "t sort == t"],
    );
    assert_hold(&lists, &["o keys == ['b', 'a']", "o keys sort first == 'a'"]);
    assert_neither(&lists, "mixed sort", &["is array"]);
    assert_neither(&lists, "digits sort", &["is array"]);
    assert_neither(&lists, "n keys", &["is array"]);
}

#[test]
fn text_is_cut_changed_encoded_and_signed() {
    let texts = json!({
        "out": " One\r\nTwo \n", "n": 7, "url": "a%20b%2F%C3%A9", "b64": "w6k_", "doc": "{\"a\": [1]}",
        "fox": "The quick brown fox jumps over the lazy dog", "abc": "abc", "names": ["a", "b"],
    });
    assert_hold(
        &texts,
        &[
            "out lines == [' One', 'Two ']",
            "out lines[*] trim lower == ['one', 'two']",
            "n text == '7'",
            "url urldecode == 'a b/é'",
            "url urldecode urlencode == url",
            "b64 base64decode == 'é?'",
            "abc base64encode == 'YWJj'",
            "doc fromjson.a[0] == 1",
            "abc sha256 == 'ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad'",
            "fox hmac 'key' == 'f7bc83f430538424b13298e6aa6fb143ef4d59a14946175997479dbc2d1a3cd8'",
            "names[*] upper == ['A', 'B']",
        ],
    );
    for subject in
        ["n upper", "names upper", "abc fromjson", "fox base64decode", "abc jwt", "n lines"]
    {
        assert_neither(&texts, subject, &["exists", "== 'x'"]);
    }
}

#[test]
fn a_token_gives_its_claims_and_only_a_claim_can_be_absent() {
    let token = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhbm4iLCJleHAiOjE3NjcyMjU2MDB9.";
    let seen_token = json!({ "token": token, "header": format!("Bearer {token}") });
    assert_hold(
        &seen_token,
        &[
            "token jwt.sub == 'ann'",
            "header jwt.exp time == '2026-01-01T00:00:00Z'",
            "token jwt.admin not exists",
        ],
    );
    assert_fail(&seen_token, &["tokn jwt.admin not exists", "token jwt.sub.x not exists"]);
    assert!(seen("token jwt.sbu == 1", &seen_token).contains(r#"no "sbu" in token jwt (did"#));
}

#[test]
fn without_takes_names_out_at_any_depth() {
    let value = json!({ "v": { "id": 1, "lines": [{ "id": 2, "n": 3 }] }, "s": "id" });
    assert_hold(&value, &["v without ['id'] == {'lines': [{'n': 3}]}"]);
    assert_neither(&value, "s without ['id']", &["== 'id'"]);
    assert_neither(&value, "v without {{id}}", &["is object"]);
}

#[test]
fn arithmetic_is_exact_and_keeps_precedence() {
    let n = parsed(r#"{"a": 0.1, "b": 10, "third": 3.3333333333333335, "s": "1", "nil": null}"#);
    assert_hold(
        &n,
        &[
            "a + 0.2 == 0.3",
            "b == 2 + 2 * 4",
            "b == (2 + 3) * 2",
            "b == 20 - 5 - 5",
            "b == b / 3 * 3",
            "b / 4 == 2.5",
            "b * -1 == -10",
            "third != b / 3",
            "third near b / 3 +- 0.001",
            "b == {{big}} - 9007199254740983",
        ],
    );
    for value in ["s + 9", "nil + 10", "gone + 10", "b / 0", "1e1001 * 1", "1h"] {
        assert_neither(&n, "b", &[&format!("== {value}"), &format!("!= {value}")]);
    }
    assert!(seen("b == 1 / 0", &n).contains("divided by zero"));
}

#[test]
fn a_number_of_a_million_digits_is_compared_but_not_worked_with() {
    let huge = parsed(&format!(r#"{{"v": [{}], "w": 1e999}}"#, "7".repeat(1_000_000)));
    assert_hold(&huge, &["v max > 1"]);
    for source in ["v sum > 1", "v[0] + 1 > 1", "w * w > 1", "v[0] near 1 +- 1", "v[0] time exists"]
    {
        assert!(seen(source, &huge).contains("stops at 1000 digits"), "{source}");
    }
}

#[test]
fn times_take_durations_and_give_them() {
    let times = json!({
        "at": "2026-03-01T12:00:00+02:00", "end": "2026-03-01T10:00:05.5Z", "day": "2026-03-01",
        "local": "2026-03-01 10:00:00", "http": "Sun, 01 Mar 2026 10:00:00 GMT", "unix": 1_772_359_200,
    });
    assert_hold(
        &times,
        &[
            "at + 1h30m == '2026-03-01T11:30:00Z'",
            "end - at == 5.5s",
            "(end - at) / 1ms == 5500",
            "end near at + 5s +- 500ms",
            "day - 1d == '2026-02-28'",
            "local + 2 * 1h == '2026-03-01 12:00:00'",
            "http time == at",
            "unix time == at",
            "at epoch == unix",
            "at format '%d/%m/%Y %H' == '01/03/2026 12'",
            "day + 36500d == '2126-02-05'",
        ],
    );
    assert_fail(&times, &["end near at +- 5s", "end not near at +- 6s"]);
    for subject in
        ["day + 1h", "local epoch", "at + 5", "at - local", "at + 9999999d", "day format '%H'"]
    {
        assert_neither(&times, subject, &["exists"]);
    }
    assert_neither(&times, "end", &["near at +- 10", "near 1 +- 10s", "near at +- 0s - 1h"]);
}

#[test]
fn another_path_must_be_there_and_of_the_same_type() {
    let value = json!({ "a": 2, "b": 2, "s": "2", "list": [1, 2], "none": [], "nil": null });
    assert_hold(
        &value,
        &["a == b", "list length == a", "a in list", "list contains b", "s == b text"],
    );
    assert_neither(&value, "a", &["== gone", "!= gone", "== s", "in b"]);
    assert_neither(&value, "nil", &["== gone"]);
    assert_fail(&value, &["a == a", "a >= a", "none[*].id == none[*].key", "a not in none"]);
    assert_eq!(seen("a > b", &value), "2 (number); b is 2 (number)");
    assert!(seen("s == paid", &value).ends_with("text goes in quotes: 'paid'"));
}
