//! `use = "mock"`.

use super::{SERVICES, call, project};
use crate::recipes::story;

const DECLINE: &str = "{ kind = 'pay', text = 'POST /charges', answer = { status = 402 } }";

fn charge(status: u16) -> String {
    let auth = "headers = { X-Api-Key = 'sk_live_4711' }";
    call("POST /charges", &format!("{auth}, json = {{ cents = 5 }}, expect = 'status == {status}'"))
}

#[test]
fn each_story_has_its_own_answers_and_requests_even_side_by_side() {
    let verify = "verify = { kind = 'pay', text = 'POST /*', \
                  expect = ['count == 1', 'requests[0].json.cents == 5'] }";
    let stories: Vec<_> = (0..8)
        .map(|at| {
            let scenario =
                if at % 2 == 0 { format!("{DECLINE}, {}", charge(402)) } else { charge(201) };
            story(&format!("S{at}"), &format!("scenario = [{scenario}]\n{verify}"))
        })
        .collect();
    for jobs in ["1", "4"] {
        let ran = project(&stories).uat(&["run", "--jobs", jobs]).exits(0);
        assert!(!ran.read("transcript.md").contains("sk_live_4711"));
    }
}

#[test]
fn a_request_that_no_route_answers_fails_its_case_and_no_other() {
    let stray = format!("scenario = {}", call("GET /rates", "expect = 'status == 501'"));
    let ran = project(&[story("A", &stray), story("B", &format!("scenario = {}", charge(201)))])
        .uat(&["run"])
        .exits(1)
        .says("no route of the mock `pay` answers GET /rates");
    assert_eq!(
        (ran.case("A")["verdict"].as_str(), ran.case("B")["verdict"].as_str()),
        (Some("fail"), Some("pass"))
    );
}

#[test]
fn a_verify_with_no_expectation_needs_a_request() {
    let verify = "verify = { kind = 'pay', text = 'POST /charges' }";
    let cases = [story("A", &format!("scenario = {}\n{verify}", charge(201))), story("B", verify)];
    project(&cases).uat(&["run"]).has_outcomes(&["A pass", "B fail EXPECTATION"]);
}

#[test]
fn lint_refuses_a_bad_route_a_bad_text_and_an_answer_in_a_verify() {
    let verifying = |check: &str| project(&[story("A", &format!("verify = {check}"))]);
    verifying(DECLINE).uat(&["lint"]).exits(2).says("belongs in a scenario");
    verifying("{ kind = 'pay', text = '/charges' }").uat(&["lint"]).exits(2).says("METHOD /path");
    let bad_route = SERVICES.replace("201", "2010");
    let sandbox = verifying("{ kind = 'pay' }").file("uat.toml", bad_route);
    sandbox.uat(&["lint"]).exits(2).says("not from 200 to 599");
    let no_service = verifying("{ kind = 'mock' }").file("uat.toml", "");
    no_service.uat(&["run"]).exits(2).says("use = \"mock\"");
}

#[test]
fn a_known_bug_does_not_excuse_a_request_that_no_route_answers() {
    let stray = call("GET /rates", "expect = 'status == 501'");
    let buggy = |id, checks: &str| story(id, &format!("known_bug = 'b'\nscenario = [{checks}]"));
    let cases = [
        buggy("A", &stray),
        buggy("B", &format!("{stray}, {}", charge(200))),
        buggy("C", &charge(200)),
    ];
    let ran = project(&cases).uat(&["run"]).exits(1);
    let ran = ran.has_outcomes(&["A fail EXPECTATION", "B fail EXPECTATION", "C skip KNOWN_BUG"]);
    assert!(ran.case("B")["rationale"].as_str().unwrap().contains("answers GET /rates"));
}

#[test]
fn a_request_that_no_route_answers_after_the_last_case_fails_the_run() {
    let parting = |request: &str| {
        let stop = format!(
            "python3 -c \"import http.client as h; c = h.HTTPConnection('127.0.0.1', {{{{services.pay.port}}}}); \
             c.request({request}); c.getresponse()\""
        );
        let worker = format!(
            "[services.worker]\nstart = 'exec sleep 600'\nstop_grace = '1s'\nstop = {stop:?}"
        );
        project(&[story("A", &format!("scenario = {}", charge(201)))])
            .file("uat.toml", format!("{SERVICES}{worker}"))
    };
    parting("'POST', '/charges'").uat(&["run"]).exits(0);
    let stray = parting("'GET', '/bye'");
    let ran = stray.uat(&["run"]).exits(1).says("no route of the mock `pay` answers GET /bye");
    let ran = ran.has_outcomes(&["A pass", "uat/after-last-case fail AFTER_LAST_CASE"]);
    assert!(ran.read("junit.xml").contains("<failure type=\"AFTER_LAST_CASE\""));
}
