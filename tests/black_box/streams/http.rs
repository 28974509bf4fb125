//! What a run makes of `events` and `xpath`.

use super::{checks, get, project};
use crate::recipes::story;

/// A story whose one verify is answered with `body`.
fn served(id: &str, media_type: &str, body: &str, keys: &str) -> String {
    let check = get("/", &format!("query = {{ type = '{media_type}', body = {body:?} }}, {keys}"));
    story(id, &format!("vars = {{ name = \"O'Neil\" }}\n{}", checks(&[], &[check])))
}

#[test]
fn too_few_events_fail_and_so_does_absence_from_data_that_is_not_json() {
    let stream =
        |id, keys| served(id, "text/event-stream", "data: {\"n\":1}\n\ndata: {\"pin\":\n\n", keys);
    let ran = project(&[
        stream("enough", "events = 2, expect = ['some events[*].json.n == 1', 'events[0].json.pin not exists', 'events[?@.json].json.pin not exists', 'events[1].json not exists']"),
        stream("few", "events = 3, expect = ['events[0].json.n == 1']"),
        stream("meant", "events = 3, expect = ['enough_events == false']"),
        stream("one", "events = 2, expect = ['events[1].json.pin not exists']"),
        stream("any", "events = 2, expect = ['events[*].json.pin not exists']"),
        stream("last", "events = 2, expect = ['events last.json.pin not exists']"),
        stream("deep", "events = 2, expect = ['events..pin not exists']"),
        served("filter", "text/event-stream", "data: oops\n\n", "events = 1, expect = ['events[?@.json.n == 1] not exists']"),
        stream("left", "events = 1, expect = ['events[1] not exists']"),
        stream("unasked", "expect = ['events[0] not exists']"),
    ])
    .uat(&["run"]);
    let failed = ["one", "any", "last", "deep", "filter", "left", "unasked"]
        .map(|it| format!("{it} fail EXPECTATION"));
    assert_eq!(ran.outcomes()[3..], failed, "{ran}");
    assert_eq!(ran.outcomes()[..3], ["enough pass", "few fail EXPECTATION", "meant pass"], "{ran}");
    ran.says("2 of 3 events came").says("data is not JSON");
}

#[test]
fn xpath_takes_a_placeholder_as_a_value_and_a_broken_document_lacks_nothing() {
    let xpath = r#"xpath = { id = "//a[. = '{{name}}']/@id", all = ["//a[. != '{{name}}']"], fault = "//Fault" }"#;
    let expect =
        r#"expect = ["selected.id == '2'", "selected.all == ['x']", "selected.fault not exists"]"#;
    project(&[
        served(
            "whole",
            "text/xml",
            "<r><a>x</a><a id='2'>O'Neil</a></r>",
            &format!("{xpath}, {expect}"),
        ),
        served(
            "broken",
            "text/xml",
            "<r><a>",
            &format!("{xpath}, expect = ['selected.fault not exists']"),
        ),
    ])
    .uat(&["run"])
    .has_outcomes(&["whole pass", "broken fail EXPECTATION"]);
}
