//! `uat run -v`.

use rustix::process::Signal;
use uat_tests::{Echo, Sandbox, wait_until};

use crate::lifecycle::rig::{GATE, Live, Rig, app};
use crate::recipes::{shell, step};

#[test]
fn a_check_is_shown_while_a_later_case_is_under_way() {
    let first = shell("echo $((6 * 7))", "expect = [\"stdout contains '42'\"]");
    let gate = step("t", &format!("scenario = {{ kind = 'http', text = '{GATE}' }}"));
    let recipe =
        format!("id = 'r'\ntitle = 'R'\n{}{gate}", step("s", &format!("scenario = {first}")));
    let project = app("unruly listen hang", "").file("recipes/r.toml", recipe);
    let live = Live::start(&project, project.command(&["run", "-v"]));
    wait_until("the first check is shown", || project.read("uat.out").contains("held: stdout"));
    let shown = project.read("uat.out");
    for part in ["r/s: scenario, command", "command: echo $((6 * 7))", "│ 42"] {
        assert!(shown.contains(part), "no {part} in {shown}");
    }
    assert!(!shown.contains("r/t"), "{shown}");
    project.write("open", "");
    let ran = live.finish().exits(0).says("r/t: scenario, http");
    assert!(!ran.read("events.jsonl").contains("check_made"));
    assert!(!project.run().stdout.contains("CHECK"));
}

#[test]
fn a_token_is_hidden_even_before_a_later_check_makes_it_a_secret() {
    let checks = [shell("cat in", ""), shell("cat in", "secret = { t = 'json.access_token' }")];
    let steps = step("s", &format!("scenario = [{}]", checks.join(", ")));
    let ran = Sandbox::new()
        .file("recipes/r.toml", format!("id = 'r'\ntitle = 'R'\n{steps}"))
        .file(
            "in",
            r#"{"access_token": "tok-4711-abc", "a": "eyJhbGciOiJub25lIn0.eyJ4711.c2ln", "user": "ann-7"}"#,
        )
        .uat(&["run", "--verbose"])
        .exits(0)
        .says("ann-7");
    assert!(!ran.stdout.contains("4711"), "{ran}");
}

/// A recipe with a step for each list of checks.
fn recipe(id: &str, steps: &[&[&str]]) -> String {
    let steps = steps.iter().enumerate();
    let steps =
        steps.map(|(at, it)| step(&format!("s{at}"), &format!("scenario = [{}]", it.join(", "))));
    format!("id = '{id}'\ntitle = 'R'\n{}", steps.collect::<String>())
}

#[test]
fn a_value_under_no_name_is_hidden_wherever_in_the_run_it_is_captured_as_a_secret() {
    let (shows, captures) =
        (shell("echo ann-7 $(cat in)", ""), shell("cat in", "secret = { t = 'stdout' }"));
    let alone = [recipe("a", &[&[&shows, &captures]]), recipe("b", &[&[&shows]])];
    let later_step = [recipe("a", &[&[&shows], &[&captures]]), recipe("b", &[&[&shows]])];
    let later_recipe = [recipe("a", &[&[&shows]]), recipe("b", &[&[&captures]])];
    for [a, b] in [alone, later_step, later_recipe] {
        let project = Sandbox::new()
            .file("recipes/a.toml", a)
            .file("recipes/b.toml", b)
            .file("in", "k-4711-x");
        for flags in [&[][..], &["--jobs", "2"], &["--repeat", "2"]] {
            let ran =
                project.uat(&[&["run", "-v"], flags].concat()).exits(0).says("ann-7 [REDACTED]");
            assert!(!ran.stdout.contains("4711"), "{ran}");
        }
    }
}

#[test]
fn a_value_that_is_later_sent_as_a_session_cookie_is_hidden() {
    let sends = |value| {
        format!("{{ kind = 'http', text = 'GET /page', headers = {{ Cookie = 'sid={value}' }} }}")
    };
    let (sends, captures) = (sends("{{id}}"), shell("cat in", "capture = { id = 'stdout' }"));
    let setup = "[[setup]]\nkind = 'command'\ntext = 'cat in'\ncapture = { id = 'stdout' }";
    let waits = shell("true", "");
    for (config, steps) in [
        ("", &[&[&*captures, &sends][..]][..]),
        ("", &[&[&captures], &[&waits], &[&sends]]),
        (setup, &[&[&waits], &[&sends]]),
    ] {
        let project = app("unruly listen hang", config)
            .file("recipes/r.toml", recipe("r", steps))
            .file("in", "k-4711-x");
        let ran = project.uat(&["run", "-v"]).exits(0).says("command: cat in");
        assert!(!ran.stdout.contains("4711"), "{ran}");
    }
}

#[test]
fn a_value_that_nothing_captures_is_not_shown_whole_before_it_comes_as_a_cookie() {
    let echo = Echo::start();
    let sets = "{ kind = 'http', text = 'GET /?cookie={{env.SID}}' }";
    for (session, ci, shown) in [
        ("9f86d081884c4d659a2feaa0c55ad015", "", "ann-7 9f86d0… a3f9c…"),
        ("x7Kq2mPz", "false", "ann-7 x7… a3f9c…"),
        ("session-of-ann", "true", "ann-7 [REDACTED] a3f9c2e17b4d8e60"),
    ] {
        let project = Sandbox::new()
            .file("recipes/a.toml", recipe("a", &[&[&shell("cat in", "")]]))
            .file("recipes/b.toml", recipe("b", &[&[sets]]))
            .file("in", format!("ann-7 {session} a3f9c2e17b4d8e60"))
            .env("SID", session)
            .env("CI", ci);
        let ran = project.uat(&["run", "-v", "--url", &echo.url]).exits(0).says(shown);
        assert!(!ran.stdout.contains(session), "{ran}");
        assert!(ran.read("transcript.md").contains("ann-7 [REDACTED]"), "{ran}");
    }
}

#[test]
fn nothing_is_cut_once_no_case_is_left() {
    let project = Sandbox::new()
        .file("recipes/r.toml", recipe("r", &[&[&shell("cat in", "")]]))
        .file("in", "a3f9c2e17b4d8e60");
    project.uat(&["run", "-v"]).exits(0).says("│ a3f9c2e17b4d8e60");
    project.uat(&["run", "-v", "--repeat", "2"]).exits(0).says("│ a3f9c…");
}

#[test]
fn a_captured_value_is_cut_in_every_line_of_a_check_and_whole_in_the_transcript() {
    let echo = Echo::start();
    for (value, telling) in [
        ("k3j4h5g6f7d8s9a0q1w2e3r4t5y6u7i8", "q1w2e3r4"),
        ("q8Zr/Kd93LmXp2/Vt7Hs0aYw/Nc4Eg", "Vt7Hs0aYw"),
    ] {
        let captures = shell("cat in", "capture = { r = 'stdout' }");
        let holds = "{ kind = 'http', text = 'GET /api/customers/sessions/{{r}}', query = { r = '{{r}}' }, \
                     expect = [\"body != '{{r}}'\"] }";
        let misses = shell("true", "expect = [\"stdout == '{{r}}'\"]");
        let errs = "{ kind = 'http', text = 'GET nowhere://{{r}}' }";
        let project = Sandbox::new()
            .file("recipes/a.toml", recipe("a", &[&[&captures, holds, &misses]]))
            .file("recipes/b.toml", recipe("b", &[&[&captures, errs]]))
            .file("recipes/c.toml", recipe("c", &[&[&shell("true", "")]]))
            .file("in", value);
        let ran = project.uat(&["run", "-v", "--url", &echo.url]).exits(1);
        // The summary comes once every secret is known.
        let (checks, _) = ran.stdout.split_once("\nFAIL[").unwrap();
        for label in ["held: body != \"", "expected: stdout == \""] {
            assert!(checks.contains(&format!("{label}{}…", &value[..6])), "{label} in {checks}");
        }
        assert!(checks.contains(&format!("/sessions/{}", &value[..4])), "{checks}");
        assert!(checks.contains("error: ") && !checks.contains(telling), "{checks}");
        let path = format!("/sessions/{}", value.replace('/', "%2F"));
        assert!(ran.read("transcript.md").contains(&path), "{ran}");
    }
}

#[test]
fn ctrl_c_shows_what_was_held_back_and_hides_by_name_what_was_still_to_be_captured() {
    let gate = format!("{{ kind = 'http', text = '{GATE}' }}");
    let captures = shell("cat in", "secret = { t = 'json.voucher' }");
    let project = app("unruly listen hang", "")
        .file("recipes/r.toml", recipe("r", &[&[&shell("cat in", "")], &[&gate, &captures]]))
        .file("in", r#"{"voucher": "k-4711-x", "user": "ann-7"}"#);
    let live = Live::start(&project, project.command(&["run", "-v"]));
    project.await_line("at-gate");
    live.signal(Signal::INT);
    let ran = live.finish().exits(130).says("ann-7").says("Holding checks back");
    assert!(!ran.stdout.contains("4711"), "{ran}");
}

#[test]
fn a_run_that_ends_before_a_secret_capture_hides_the_value_by_its_name() {
    let captures = shell("cat in", "secret = { otp = 'json.otp', t = 'json.ticket' }");
    let ran = Sandbox::new()
        .file("recipes/a.toml", recipe("a", &[&[&shell("cat in; false", "")]]))
        .file("recipes/b.toml", recipe("b", &[&[&captures]]))
        .file("in", r#"{"otp": "482913", "ticket": "Qx7Lm2Zp9Rt4Vb8N", "order": "593018"}"#)
        .uat(&["run", "-v", "--fail-fast"])
        .exits(1);
    let files = ["run.json", "junit.xml", "transcript.md", "report.html", "events.jsonl"];
    for text in files.map(|it| ran.read(it)).iter().chain([&ran.stdout]) {
        assert!(
            text.contains("593018") && !text.contains("482913") && !text.contains("Rt4V"),
            "{text}"
        );
    }
}

#[test]
fn neither_a_common_key_nor_a_capture_that_was_made_hides_a_failure_s_evidence() {
    let blocked = shell("cat in", "secret = { s = 'json.id' }");
    let made = format!(
        "scenario = {}\nverify = {}",
        shell("cat own", "secret = { t = 'json.code' }"),
        shell("false", "")
    );
    Sandbox::new()
        .file("recipes/a.toml", recipe("a", &[&[&shell("cat in; false", ""), &blocked]]))
        .file("recipes/b.toml", format!("id = 'b'\ntitle = 'B'\n{}", step("s", &made)))
        .file("in", r#"{"id": 1234567, "code": 7654321}"#)
        .file("own", r#"{"code": "k-4711-x"}"#)
        .run()
        .exits(1)
        .says(r#"{"id": 1234567, "code": 7654321}"#);
}
