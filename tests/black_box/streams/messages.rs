//! Which check sees which WebSocket message.

use super::{chat, checks, get, project, project_with, say};
use crate::recipes::{step, story};

fn sees(texts: &[&str], keys: &str) -> String {
    chat(&format!("expect = ['messages[*].text == {texts:?}'], {keys}"))
}

const BRIEFLY: &str = "timeout = '700ms'";

#[test]
fn text_binary_fragments_and_pings_go_both_ways() {
    let keys = r#"vars = { said = 'a","admin":"yes', n = 7 }"#;
    let scenario = [
        sees(&["é", "fragments", "ponged"], "send = ['é', 'fragments', 'ping'], receive = 3"),
        chat(
            r#"send = [{ n = '{{n}}' }, '{"said":"{{said}}"}'], receive = 2, expect = ['messages[0].json.n == 7', 'messages[1].json.said == {{said}}']"#,
        ),
        chat(r#"send_base64 = ['AP8='], receive = 1, expect = ["messages[0].base64 == 'AP8='"]"#),
    ];
    let idle = "{ kind = 'log', text = 'app', within = '20s', expect = [\"text contains 'was answered'\"] }";
    project(&[
        story("all", &format!("{keys}\n{}", checks(&scenario, &[]))),
        story("idle", &checks(&[chat("send = ['ping']")], &[idle.into()])),
    ])
    .uat(&["run"])
    .exits(0);
}

#[test]
fn a_message_counts_once_and_repeating_a_check_loses_none() {
    let steps = [
        step(
            "take",
            &checks(
                &[chat(""), say(&["a", "b", "c"])],
                &[
                    sees(&["a"], "receive = 1, holds = '100ms'"),
                    sees(&["b", "c"], "within = '20s'"),
                    sees(&["b"], "receive = 1"),
                ],
            ),
        ),
        step("next", &checks(&[say(&["d"])], &[sees(&["d"], "within = '20s', holds = '100ms'")])),
        step("none", &checks(&[get("/", "")], &[chat(&format!("receive = 1, {BRIEFLY}"))])),
        step("quiet", &checks(&[], &[chat("holds = '100ms', expect = ['messages is empty']")])),
        step(
            "wrong",
            &checks(&[say(&["e", "f"])], &[sees(&["f"], "receive = 1, within = '300ms'")]),
        ),
    ];
    project(&steps).uat(&["run"]).has_outcomes(&[
        "r/take pass",
        "r/next pass",
        "r/none fail EXPECTATION",
        "r/quiet pass",
        "r/wrong fail EXPECTATION",
    ]);
}

#[test]
fn too_few_messages_fail_and_are_shown() {
    let first = "expect = ['messages length > 0']";
    project(&[
        story(
            "late",
            &checks(&[chat(&format!("send = ['only'], receive = 2, {BRIEFLY}, {first}"))], &[]),
        ),
        story(
            "closed",
            &checks(&[chat("send = ['bye'], receive = 2, expect = ['close.code == 4001']")], &[]),
        ),
    ])
    .uat(&["run"])
    .has_outcomes(&["late fail EXPECTATION", "closed fail EXPECTATION"])
    .says("1 of 2 messages came, and then the time was up")
    .says("< only");
}

#[test]
fn a_story_leaves_neither_a_message_nor_a_client_to_the_next() {
    let own = "{ kind = 'own', text = '/chat' }".to_owned();
    let alone =
        get("/", "within = '20s', expect = ['json.clients == 0', 'json.closes == [1001, 1001]']");
    project(&[
        "[verifiers.own]\nplugin = 'websocket'\n".into(),
        story("first", &checks(&[chat(""), own, say(&["left over"])], &[])),
        story("alone", &checks(&[], &[alone])),
        story("second", &checks(&[chat("")], &[chat(&format!("receive = 1, {BRIEFLY}"))])),
    ])
    .uat(&["run"])
    .has_outcomes(&["first pass", "alone pass", "second fail EXPECTATION"]);
}

#[test]
fn silence_shows_nothing_where_nobody_listened() {
    let quiet = || chat("holds = '100ms', expect = ['messages is empty']");
    let ended = |how| {
        [
            chat(&format!("send = ['{how}']")),
            get("/", "within = '20s', expect = ['json.clients == 0']"),
        ]
    };
    project(&[
        story("unopened", &checks(&[say(&["a"])], &[quiet()])),
        story(
            "waited",
            &checks(
                &[say(&["a"])],
                &[chat("receive = 1, timeout = '200ms', expect = ['enough_messages == false']")],
            ),
        ),
        story(
            "left",
            &checks(
                &[chat("send = ['a', 'b'], receive = 1, expect = ['messages[1] not exists']")],
                &[],
            ),
        ),
        story(
            "open",
            &checks(&[chat("send = ['a'], receive = 1, expect = ['close not exists']")], &[]),
        ),
        story("unasked", &checks(&[chat("send = ['a'], expect = ['messages is empty']")], &[])),
        story("dropped", &checks(&ended("drop"), &[quiet()])),
        story("garbled", &checks(&ended("garble"), &[quiet()])),
        story(
            "text",
            &checks(
                &[chat("send = ['a'], receive = 1, expect = ['messages[0].json.pin not exists']")],
                &[],
            ),
        ),
    ])
    .uat(&["run"])
    .has_outcomes(&[
        "unopened fail EXPECTATION",
        "waited fail TIMEOUT",
        "left fail EXPECTATION",
        "open fail EXPECTATION",
        "unasked fail EXPECTATION",
        "dropped fail EXPECTATION",
        "garbled fail VERIFIER_ERROR",
        "text fail EXPECTATION",
    ])
    .says("was not open while the scenario");
}

#[test]
fn a_look_beforehand_takes_nothing_and_leaves_no_connection() {
    let who = chat(r#"send = ['who'], receive = 1, expect = ["messages[0].json.user == 'ann'"]"#);
    let scenario = [get("/login?user=ann", ""), who, say(&["a", "b"])];
    let ran = project(&[
        step("first", &checks(&scenario, &[sees(&["a"], "receive = 1")])),
        step("second", &checks(&[say(&["c"])], &[sees(&["b", "c"], "receive = 2")])),
    ])
    .uat(&["run", "--prove"]);
    ran.has_outcomes(&["r/first pass", "r/second pass"]).exits(0);
}

#[test]
fn a_verify_only_receives() {
    let sandbox = project(&[
        story("send", &checks(&[], &[chat("send = ['a']")])),
        story("close", &checks(&[], &[chat("close = 1000")])),
    ]);
    sandbox.uat(&["lint"]).exits(2).says("only receives");
    sandbox.uat(&["run"]).has_outcomes(&["send fail VERIFIER_ERROR", "close fail VERIFIER_ERROR"]);
}

#[test]
fn a_flood_stops_at_the_size_limit() {
    let flood = story("flood", &checks(&[chat("send = ['flood'], receive = 'all'")], &[]));
    project_with("", "[limits]\nobservation_mib = 1\n", &[flood])
        .uat(&["run"])
        .has_outcomes(&["flood fail VERIFIER_ERROR"])
        .says("size limit");
}

#[test]
fn a_secret_stays_masked_however_a_message_spells_it() {
    let send = r#"query = { t = '{{env.API_TOKEN}}' }, send = ['{{env.API_TOKEN}}', { a = 'x{{env.API_TOKEN}}' }, '{"a":"{{env.API_TOKEN}}"}'], receive = 3, expect = ['messages is empty']"#;
    let ran = project(&[story("told", &checks(&[chat(send)], &[]))])
        .env("API_TOKEN", "zq'x9\"k7 wv4wv4")
        .uat(&["run"])
        .has_outcomes(&["told fail EXPECTATION"])
        .says("< [REDACTED]");
    for shown in [&ran.stdout, &ran.read("run.json"), &ran.read("transcript.md")] {
        assert!(!shown.contains("wv4wv4"), "{shown}");
    }
}

#[test]
fn neither_a_greeting_nor_a_close_makes_up_for_coming_late() {
    let late = |id, keys: &str| story(id, &checks(&[say(&["a"])], &[chat(keys)]));
    project(&[
        late("greeted", &format!("query = {{ greet = 'hi' }}, receive = 2, {BRIEFLY}, expect = ['enough_messages == false', 'messages length == 1']")),
        late("closed", "query = { greet = 'bye' }, receive = 'all', expect = ['messages length == 1']"),
        late("short", "query = { greet = 'bye' }, receive = 2, expect = ['enough_messages == false', 'close.code == 4001']"),
        late("greeting", "query = { greet = 'hi' }, receive = 1"),
        late("code", "query = { greet = 'bye' }, receive = 'all', expect = ['close.code == 4001']"),
    ])
    .uat(&["run"])
    .has_outcomes(&[
        "greeted fail TIMEOUT",
        "closed fail EXPECTATION",
        "short fail VERIFIER_ERROR",
        "greeting pass",
        "code pass",
    ]);
}

#[test]
fn a_connection_that_had_closed_shows_neither_silence_nor_its_close_again() {
    let bye = || chat("send = ['bye'], receive = 'all'");
    let silence = || chat(&format!("receive = 'all', {BRIEFLY}, expect = ['messages is empty']"));
    let close = || chat("expect = ['close.code == 4001']");
    let unseen = [
        chat("send = ['bye'], receive = 1"),
        get("/", "within = '20s', expect = ['json.clients == 0']"),
    ];
    for (first, check, outcome) in [
        (&[bye()][..], silence(), "r/later fail TIMEOUT"),
        (&[bye()], close(), "r/later fail EXPECTATION"),
        (&unseen, silence(), "r/later fail VERIFIER_ERROR"),
        (&unseen, close(), "r/later fail VERIFIER_ERROR"),
    ] {
        project(&[
            step("first", &checks(first, &[])),
            step("later", &checks(&[say(&["a"])], &[check])),
        ])
        .uat(&["run"])
        .has_outcomes(&["r/first pass", outcome]);
    }
    project(&[
        story("silence", &checks(&[bye(), say(&["a"])], &[silence()])),
        story("left", &checks(&[chat("close = 1000"), say(&["a"])], &[silence()])),
        story("close", &checks(&[bye()], &[close()])),
    ])
    .uat(&["run"])
    .has_outcomes(&["silence fail EXPECTATION", "left fail EXPECTATION", "close pass"]);
}
