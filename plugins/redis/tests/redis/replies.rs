//! How text becomes arguments, and replies become observations.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use uat_plugin_api::{ErrorKind, Part, Verifier};
use uat_redis::Redis;

use crate::{assert_errs, paste, start};

const AWKWARD: &str = "it's \"a\"; b & $(c) \\x41\r\nFLUSHALL";

#[test]
fn quotes_and_escapes_are_those_of_redis_cli() {
    let (_server, mut client) = start();
    client.act(&["\n rpush l a \"b c\\n\\x41\\\"\" 'd\\n\\'' \"\" e\"f g\" \\n é \n"]);
    assert_eq!(
        client.read("LRANGE l 0 -1"),
        json!(["a", "b c\nA\"", "d\\n'", "", "ef g", "\\n", "é"])
    );
}

#[test]
fn a_value_is_one_argument_or_joins_the_text_around_it() {
    let (_server, mut client) = start();
    for value in [AWKWARD, ""] {
        let texts = ["RPUSH l ", " k:", ":x \"a ", "\" '", " b' \"\\", "\""];
        let parts = texts.into_iter().flat_map(|text| [Part::value(value), Part::text(text)]);
        client.0.observe(parts.skip(1).collect(), &json!({}), false).unwrap();
        let expected = ["§", "k:§:x", "a §", "§ b", "\\§"].map(|word| word.replace('§', value));
        assert_eq!(client.scenario("LPOP l 9").unwrap().json()["value"], json!(expected));
    }
}

#[test]
fn text_that_is_not_one_command_with_one_reply_is_refused() {
    let (_server, mut client) = start();
    for (text, cause) in [
        (" ", "give a Redis command"),
        ("GET 'a", "never closed"),
        (r#"SET a {"b":1}"#, "single quotes"),
        (r#"GET "\xZZ""#, "hexadecimal"),
        ("EXISTS a\nEXISTS b", "one line"),
        ("subscribe a b", "SUBSCRIBE"),
        ("MONITOR", "MONITOR"),
        ("client reply off", "CLIENT REPLY"),
        ("HELLO 2", "HELLO"),
    ] {
        assert_errs(client.scenario(text), ErrorKind::Invalid, cause);
        let linted = client.0.lint(vec![Part::text(text)], &json!({}), false);
        assert_errs(linted, ErrorKind::Invalid, cause);
    }
    let unknown = vec![Part::value("{{command}}"), Part::text(" k")];
    assert!(client.0.lint(unknown, &json!({}), true).unwrap().is_empty());
}

#[test]
fn each_type_of_reply_has_its_json_form() {
    let (_server, mut client) = start();
    client.act(&[
        "HSET h a 1 b two",
        "SADD s c a b",
        "ZADD z 1.5 a 2 b inf c",
        "XADD x 1-1 f v",
        r#"SET binary "\xff\x00""#,
        r#"HSET odd "\xff" v"#,
    ]);
    for (text, value) in [
        ("GET absent", Value::Null),
        ("HGETALL h", json!({ "a": "1", "b": "two" })),
        ("HMGET h a c", json!(["1", null])),
        ("SMEMBERS s", json!(["a", "b", "c"])),
        ("ZRANGE z 0 -1 WITHSCORES", json!([["a", 1.5], ["b", 2], ["c", "inf"]])),
        ("XRANGE x - +", json!([["1-1", ["f", "v"]]])),
        ("GET binary", json!({ "base64": "/wA=" })),
        ("HGETALL odd", json!([[{ "base64": "/w==" }, "v"]])),
    ] {
        assert_eq!(client.read(text), value, "{text}");
    }
    let counted = client.scenario("INCRBY n 9007199254740993").unwrap();
    assert_eq!(counted.json()["value"], 9_007_199_254_740_993_u64);
}

#[test]
fn a_string_that_holds_json_is_also_observed_parsed() {
    let (_server, mut client) = start();
    client.act(&[r#"MSET cart '{"id":123456789012345678901234567890}' word hello"#]);
    let id = &client.verify("GET cart").unwrap().json()["json"]["id"];
    assert_eq!(id.to_string(), "123456789012345678901234567890");
    assert_eq!(
        client.verify("GET word").unwrap().json(),
        json!({ "value": "hello", "found": true })
    );
}

#[test]
fn json_is_read_behind_a_byte_order_mark_and_its_absence_has_a_reason() {
    let (_server, mut client) = start();
    client.act(&[r#"MSET marked "\xef\xbb\xbf[1]" cut '{"password":'"#, "HSET h password x"]);
    let marked = client.verify("GET marked").unwrap();
    assert_eq!(marked.json()["json"], json!([1]));
    assert!(marked.evidence.unread.is_empty());
    for (text, why) in [("GET cut", "not JSON: EOF"), ("GET no", "nil"), ("HGETALL h", "`value`")] {
        let seen = client.verify(text).unwrap();
        assert_eq!(seen.json().get("json"), None, "{text}");
        assert!(seen.evidence.unread["json"].contains(why), "{text}: {:?}", seen.evidence.unread);
    }
}

#[test]
fn the_declared_fields_are_those_that_are_observed() {
    let (_server, mut client) = start();
    client.act(&["SET k [1]"]);
    let mut seen = BTreeSet::new();
    for text in ["GET k", "GET absent", "LLEN k", "TIME"] {
        seen.extend(client.verify(text).unwrap().json().as_object().unwrap().keys().cloned());
    }
    assert_eq!(seen, BTreeSet::from_iter(Redis::describe().fields));
}

#[test]
fn a_refusal_is_observed_with_no_value_even_inside_a_transaction() {
    let (_server, mut client) = start();
    client.act(&["SET k v"]);
    let message = "Operation against a key holding the wrong kind of value";
    let refusal = json!({ "error": { "code": "WRONGTYPE", "message": message } });
    assert_eq!(client.verify("LLEN k").unwrap().json(), refusal);
    client.act(&["MULTI", "SET a b", "LLEN k"]);
    assert_eq!(client.scenario("EXEC").unwrap().json(), refusal);
    assert_eq!(client.read("GET a"), "b");
}

#[test]
fn a_megabyte_arrives_whole_unless_it_is_past_the_limit() {
    let (_server, mut client) = start();
    let large = "é\"\n".repeat(1 << 18);
    let parts = vec![Part::text("SET k "), Part::value(&*large)];
    client.0.observe(parts, &json!({}), false).unwrap();
    assert_eq!(client.read("GET k"), large);

    client.0.context.observation_limit = large.len() + 100;
    client.0.reset(None).unwrap();
    let seen = client.verify("GET k").unwrap();
    assert_eq!(seen.json(), json!({ "found": true }));
    assert_eq!(seen.evidence.truncated, ["value"]);
}

#[test]
fn the_pasted_line_sends_the_same_bytes_to_the_same_database() {
    let (_server, mut client) = start();
    client.act(&["SELECT 3"]);
    for key in ["k", r#""\xff\x00'""#] {
        let parts = vec![Part::text(format!("SET {key} ")), Part::value(AWKWARD)];
        let seen = client.0.observe(parts, &json!({}), false).unwrap();
        client.act(&["FLUSHALL"]);
        assert_eq!(paste(&seen, ""), "OK\n");
        assert_eq!(client.read(&format!("GET {key}")), AWKWARD);
    }
}
