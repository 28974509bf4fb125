//! `use = "mail"`.

use super::{project, send};
use crate::recipes::story;

#[test]
fn a_story_sees_its_own_mail_and_no_earlier_storys() {
    let sent = send("'Subject: Hi' + chr(10) * 2 + 'Go to http://shop.test/a?b=1.'");
    let verify = "{ kind = 'mail', text = 'ann@example.test', \
                  expect = [\"messages[0].links == ['http://shop.test/a?b=1']\"] }";
    let cases = [
        story(
            "A",
            &format!("scenario = {sent}\nverify = [{verify}, {{ kind = 'mail', text = '' }}]"),
        ),
        story("B", "verify = { kind = 'mail' }"),
    ];
    project(&cases).uat(&["run"]).has_outcomes(&["A pass", "B fail EXPECTATION"]);
}

#[test]
fn a_message_that_was_too_large_to_keep_lets_no_denial_pass() {
    let denials = [
        "count == 0",
        "messages == []",
        "messages[*].text not contains 'x'",
        "messages[0] not exists",
    ];
    let expect = serde_json::json!([&denials[..], &["count == 1"]].concat());
    let sent = send("('x' * 999 + chr(10)) * 34000");
    let keys = format!("scenario = {sent}\nverify = {{ kind = 'mail', expect = {expect} }}");
    let ran = project(&[story("A", &keys)]).uat(&["run"]).exits(1).says("is over 32 MiB");
    assert_eq!(ran.case("A")["checks"][1]["held"], serde_json::json!(["count == 1"]));
}

#[test]
fn an_empty_text_is_still_refused_for_a_verifier_that_needs_one() {
    let blank = story("A", "scenario = { kind = 'command', text = ' ' }");
    project(&[blank]).uat(&["run"]).exits(2).says("this check has no `text`");
}
