//! Whether a reply says that something is there. Many commands have their own way to say no.

use serde_json::Value;

use crate::command::Command;

/// They answer -2 for a missing key, or for each missing field.
const EXPIRIES: [&str; 13] = [
    "EXPIRETIME",
    "HEXPIRE",
    "HEXPIREAT",
    "HEXPIRETIME",
    "HPERSIST",
    "HPEXPIRE",
    "HPEXPIREAT",
    "HPEXPIRETIME",
    "HPTTL",
    "HTTL",
    "PEXPIRETIME",
    "PTTL",
    "TTL",
];

/// They answer nil for what is missing, and 0 for the first or the newest.
const POSITIONS: [&str; 5] = ["LPOS", "OBJECT FREQ", "OBJECT IDLETIME", "ZRANK", "ZREVRANK"];

/// They have something to say on any server, whatever it holds.
const REPORTS: [&str; 19] = [
    "ACL CAT",
    "ACL LIST",
    "ACL USERS",
    "ACL WHOAMI",
    "CLIENT ID",
    "CLIENT INFO",
    "CLUSTER INFO",
    "CLUSTER KEYSLOT",
    "CLUSTER NODES",
    "COMMAND COUNT",
    "COMMAND GETKEYS",
    "COMMAND GETKEYSANDFLAGS",
    "FUNCTION STATS",
    "INFO",
    "LASTSAVE",
    "LOLWUT",
    "MEMORY STATS",
    "ROLE",
    "TIME",
];

/// They are reports too, unless an argument narrows them.
const LISTINGS: [&str; 5] =
    ["CLIENT LIST", "COMMAND", "COMMAND DOCS", "COMMAND INFO", "COMMAND LIST"];

/// Those with a `HELP` that a verify may send.
const HELP: [&str; 5] = ["COMMAND HELP", "MEMORY HELP", "OBJECT HELP", "PUBSUB HELP", "XINFO HELP"];

/// Modules' commands that are known to say no as most of Redis's own do.
const PLAIN_IN_MODULES: [&str; 14] = [
    "BF.CARD",
    "BF.EXISTS",
    "BF.MEXISTS",
    "CF.COUNT",
    "CF.EXISTS",
    "CF.MEXISTS",
    "CMS.QUERY",
    "JSON.ARRLEN",
    "JSON.OBJKEYS",
    "JSON.OBJLEN",
    "JSON.STRLEN",
    "JSON.TYPE",
    "TS.GET",
    "TS.RANGE",
];

/// An error gives the reason why the reply says neither yes nor no.
pub fn found(command: &Command, value: &Value) -> Result<bool, String> {
    let is_whole_listing =
        LISTINGS.iter().any(|name| command.is(name) && command.words.len() == word_count(name));
    if is_whole_listing || command.is_any(&REPORTS) || command.is_any(&HELP) {
        return Err(unclear("this command has a reply whatever the server holds"));
    }
    if command.is_any(&["SCAN", "HSCAN", "SSCAN", "ZSCAN"]) {
        return in_page(value);
    }
    // By convention, the name of a module's command has a dot.
    if command.words[0].contains(&b'.') {
        return in_module_reply(command, value);
    }
    Ok(if command.is("TYPE") {
        value != "none"
    } else if command.is_any(&EXPIRIES) {
        any_item(value, |item| *item != -2)
    } else if command.is_any(&POSITIONS) {
        any_item(value, |item| !item.is_null())
    } else if command.is("BITPOS") {
        // A missing key counts as all zeros, so its first clear bit is at 0.
        let seeks_set_bit = command.words.get(2).is_some_and(|bit| bit == b"1");
        *value != -1 && (seeks_set_bit || *value != 0)
    } else if command.is_any(&["LINSERT", "XACKDEL", "XDELEX"]) {
        any_item(value, |item| *item != -1 && *item != 0)
    } else if command.is_any(&["PUBSUB NUMSUB", "PUBSUB SHARDNUMSUB"]) {
        // Each channel's name comes back, with its count.
        any_item(value, |item| item.as_u64().is_some_and(|count| count > 0))
    } else if command.is_any(&["LCS", "XREAD", "XREADGROUP"]) {
        // Their maps have keys even where there is nothing under them.
        any_item(value, is_something)
    } else if command.is("XAUTOCLAIM") {
        is_something(&value[1])
    } else if command.is("ACL DRYRUN") {
        value == "OK"
    } else {
        is_something(value)
    })
}

/// A page of a scan: the next cursor, and the items.
fn in_page(page: &Value) -> Result<bool, String> {
    let has_items = any_item(&page[1], |item| !item.is_null());
    if has_items || page[0] == "0" {
        return Ok(has_items);
    }
    Err("this page of the scan is empty and more follow, so `found` is not known: \
         give a larger COUNT, or write an expectation on `value`"
        .into())
}

fn in_module_reply(command: &Command, value: &Value) -> Result<bool, String> {
    if command.is_any(&PLAIN_IN_MODULES) {
        Ok(is_something(value))
    } else if command.is("JSON.MGET") || command.is("JSON.GET") && command.words.len() <= 3 {
        // The matches of a path, as JSON text.
        Ok(any_item(value, |item| is_something(item) && item != "[]"))
    } else if command.is("FT.SEARCH") && value["total_results"].is_number() {
        Ok(is_something(&value["total_results"]))
    } else if value.is_null() || value == "OK" {
        Ok(!value.is_null())
    } else {
        Err(unclear("only its module knows how this command says that nothing is there"))
    }
}

fn unclear(why: &str) -> String {
    format!("{why}, so there is no `found`: write an expectation on `value`")
}

fn word_count(name: &str) -> usize {
    name.split(' ').count()
}

/// Whether `test` holds for an item of a list, a value of a map, or else the reply itself.
fn any_item(value: &Value, test: impl Fn(&Value) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(test),
        Value::Object(entries) => entries.values().any(test),
        _ => test(value),
    }
}

fn is_something(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(truth) => *truth,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        // As from MGET or SMISMEMBER, which answer for each key, there or not.
        Value::Array(items) => items.iter().any(is_something),
        Value::Object(entries) => !entries.is_empty(),
    }
}

/// For the commands that the tests' server is too old for, or has no module for.
#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str, reply: &Value) -> Option<bool> {
        found(&Command::new(text.split(' ').map(Vec::from).collect()).unwrap(), reply).ok()
    }

    #[test]
    fn a_field_with_or_without_an_expiry_is_found_and_a_missing_one_is_not() {
        for name in ["HTTL", "hpttl", "HEXPIRETIME", "HPEXPIRETIME", "HPERSIST"] {
            let text = format!("{name} h FIELDS 2 a b");
            assert_eq!(read(&text, &json!([-2, -2])), Some(false), "{name}");
            for time in [-1, 0, 60] {
                assert_eq!(read(&text, &json!([-2, time])), Some(true), "{name} {time}");
            }
        }
    }

    #[test]
    fn newer_and_modules_commands_say_no_in_their_own_ways() {
        let search =
            |count| json!({ "attributes": [], "format": "STRING", "total_results": count });
        for (text, nothing, something) in [
            ("XDELEX x IDS 1 1-1", json!([-1]), json!([1])),
            ("ZRANK z a WITHSCORE", json!(null), json!([0, 0])),
            ("JSON.SET k $ 1 NX", json!(null), json!("OK")),
            ("JSON.GET k", json!(null), json!("{}")),
            ("JSON.GET k $.a", json!("[]"), json!("[0]")),
            ("JSON.MGET k l $.a", json!(["[]", null]), json!(["[1]", null])),
            ("BF.EXISTS b a", json!(false), json!(true)),
            ("FT.SEARCH books dune", search(0), search(2)),
        ] {
            assert_eq!(read(text, &nothing), Some(false), "{text}");
            assert_eq!(read(text, &something), Some(true), "{text}");
        }
    }

    #[test]
    fn any_other_reply_of_a_module_settles_nothing() {
        assert_eq!(read("JSON.ARRINDEX k $ 1", &json!([-1])), None);
        assert_eq!(read("JSON.GET k $.a $.b", &json!(r#"{"$.a":[],"$.b":[]}"#)), None);
    }
}
