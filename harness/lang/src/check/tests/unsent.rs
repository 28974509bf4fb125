//! Of a field whose content was not sent, one can say only that it is empty.

use std::collections::BTreeMap;

use serde_json::json;

use super::{VARIABLES, judge, whole};
use crate::check::{Capture, Observed};

#[test]
fn only_a_plain_statement_that_it_is_empty_holds() {
    let value = json!({ "status": 200, "body": "", "size": 0, "zero": 0 });
    let unread =
        BTreeMap::from(["unsent:body", "unsent:size"].map(|it| (it.into(), "a HEAD".into())));
    let now = Observed { unread: &unread, ..whole(&value) };
    for source in [
        "body not contains 'x'",
        "body contains 'x'",
        "body == 'x'",
        "body != 'x'",
        "body not matches 'x'",
        "body matches '^[a-z]*$'",
        "body not startswith 'x'",
        "body lower not contains 'x'",
        "body lines is empty",
        "body length < 100",
        "body unchanged",
        "size < 1000",
        "size == zero",
        "status > size",
        "$[?search(@, 'x')] not exists",
        "$ without ['status'].body not contains 'x'",
        "$ not includes {'body': 'x'}",
    ] {
        let miss = judge(source, now, Some(now)).miss;
        assert!(miss.is_some_and(|it| it.seen.contains("a HEAD")), "{source}");
    }
    for source in [
        "body == ''",
        "body is empty",
        "body length == 0",
        "body matches '^$'",
        "body exists",
        "size == 0",
        "size < 1",
        "status == 200",
        "$ includes {'status': 200}",
    ] {
        assert_eq!(judge(source, now, None).miss, None, "{source}");
    }
    assert!(Capture::parse("body", None).unwrap().take(now, VARIABLES).unwrap().is_err());
}
