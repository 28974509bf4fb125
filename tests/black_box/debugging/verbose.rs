//! `uat run -v`.

use rustix::process::Signal;
use uat_tests::{Echo, Sandbox, wait_until};

use super::terminal::Terminal;
use crate::lifecycle::rig::{GATE, Live, Rig, app};
use crate::recipes::{shell, step};

#[test]
fn a_check_is_shown_while_a_later_case_is_under_way() {
    let first = shell("echo $((6 * 7))", "expect = [\"stdout contains '42'\"]");
    let gate =
        step("t", &format!("scenario = {}", shell("until [ -e open ]; do sleep 0.05; done", "")));
    let recipe =
        format!("id = 'r'\ntitle = 'R'\n{}{gate}", step("s", &format!("scenario = {first}")));
    let project = app("unruly listen hang", "").file("recipes/r.toml", recipe);
    let terminal = Terminal::start(project.command(&["run", "-v"]));
    wait_until("the first check is shown", || terminal.text().contains("held: stdout"));
    let shown = terminal.text();
    for part in ["r/s: scenario, command", "command: echo $((6 * 7))", "│ 42"] {
        assert!(shown.contains(part), "no {part} in {shown}");
    }
    assert!(!shown.contains("r/t: "), "{shown}");
    project.write("open", "");
    assert!(terminal.finish().0.contains("r/t: scenario, command"));
    let ran = project.uat(&["run", "-v"]).exits(0).says("│ 42").says("r/t: scenario, command");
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

const SETS_COOKIE: &str = "{ kind = 'http', text = 'GET /?cookie={{env.SID}}' }";

#[test]
fn a_value_that_nothing_captures_is_masked_if_it_later_comes_as_a_cookie_and_else_whole() {
    let echo = Echo::start();
    for session in ["9f86d081884c4d659a2feaa0c55ad015", "x7Kq2mPz", "session-of-ann", "a/b/c:d=e"] {
        let project = Sandbox::new()
            .file("recipes/a.toml", recipe("a", &[&[&shell("cat in", "")]]))
            .file("recipes/b.toml", recipe("b", &[&[SETS_COOKIE]]))
            .file("in", format!("ann-7 {session} a3f9c2e17b4d8e60"))
            .env("SID", session);
        for flags in [&[][..], &["--jobs", "2"], &["--repeat", "2"]] {
            let ran = project.uat(&[&["run", "-v", "--url", &echo.url], flags].concat()).exits(0);
            let ran = ran.says("ann-7 [REDACTED] a3f9c2e17b4d8e60");
            assert!(!ran.stdout.contains(session), "{ran}");
        }
    }
}

#[test]
fn a_value_in_the_start_command_is_not_printed_before_it_becomes_a_secret() {
    let value = "9f86d081884c7d659a2feaa0";
    let ran = Sandbox::new()
        .file("uat.toml", "[app]\nstart = 'SID={{env.VALUE}} sleep 600'\nready = { kind = 'command', text = 'true' }")
        .file("recipes/a.toml", recipe("a", &[&[&shell("echo postgres://app:{{env.VALUE}}@db", "")]]))
        .env("VALUE", value)
        .uat(&["run"])
        .exits(0);
    assert!(ran.stderr.contains("Starting the app"), "{ran}");
    assert!(!ran.to_string().contains(value), "{ran}");
}

#[test]
fn a_terminal_previews_a_check_as_it_is_made_and_is_left_with_it_whole_but_masked() {
    let echo = Echo::start();
    let waits = shell("until [ -e open ]; do sleep 0.05; done", "");
    let shows = shell("cat in", "expect = [\"stdout contains 'Bread'\"]");
    // One line is too wide for the window, and together they are too many.
    let long = shell("seq -s ' ' 60; seq 40", "");
    let project = Sandbox::new()
        .file("recipes/a.toml", recipe("a", &[&[&long, &long, &shows, &waits]]))
        .file("recipes/b.toml", recipe("b", &[&[SETS_COOKIE]]))
        .file("in", "Bread session-of-ann out_of_stock")
        .env("SID", "session-of-ann");
    let terminal = Terminal::start(project.command(&["run", "-v", "--url", &echo.url]));
    wait_until("the check is shown", || terminal.text().contains("held: stdout contains"));
    assert!(terminal.text().contains("│ Bread sess… out_…"), "{}", terminal.text());
    project.write("open", "");
    let (left, sent) = terminal.finish();
    assert!(left.contains("│ Bread [REDACTED] out_of_stock"), "{left}");
    assert_eq!(left.matches("CHECK").count(), 5, "{left}");
    assert!(!left.contains('…') && !left.contains(" RUN "), "{left}");
    assert!(!sent.contains("session-of-ann"), "{sent}");

    project.write("in", "Bread session-of-ann");
    let mut in_ci = project.command(&["run", "-v", "--url", &echo.url]);
    in_ci.env("CI", "true");
    project.write("recipes/b.toml", recipe("b", &[&[&shell("sleep 0.3", ""), SETS_COOKIE]]));
    let (left, sent) = Terminal::start(in_ci).finish();
    assert!(left.contains("│ Bread [REDACTED]") && !sent.contains("sess…"), "{sent}");
}

#[test]
fn a_value_is_masked_though_only_a_later_command_or_the_run_s_end_makes_it_a_secret() {
    let shows = shell("cat in", "");
    let in_url = shell("echo postgres://app:{{env.VALUE}}@db/shop", "");
    let (fails, unreached) = (shell("false", ""), shell("cat in", "secret = { c = 'json.code' }"));
    let value = "9f86d081884c7d659a2feaa0";
    for later in [&[&*in_url][..], &[&fails, &unreached]] {
        let ran = Sandbox::new()
            .file("recipes/a.toml", recipe("a", &[&[&shows, &shell("echo /at/$VALUE", "")]]))
            .file("recipes/b.toml", recipe("b", &[later]))
            .file("in", format!(r#"{{"code": "{value}"}}"#))
            .env("VALUE", value)
            .uat(&["run", "-v"])
            .says("/at/[REDACTED]");
        assert!(!ran.stdout.contains(value), "{ran}");
    }
}

#[test]
fn a_preview_cuts_a_later_cookie_that_is_made_of_short_pieces() {
    let (echo, cookie) = (Echo::start(), "x/y/z:q=w");
    let waits = shell("until [ -e open ]; do sleep 0.05; done", "");
    let project = Sandbox::new()
        .file("recipes/r.toml", recipe("r", &[&[&shell("cat in", "")], &[&waits, SETS_COOKIE]]))
        .file("in", cookie)
        .env("SID", cookie);
    let terminal = Terminal::start(project.command(&["run", "-v", "--url", &echo.url]));
    wait_until("the check is shown", || terminal.text().contains("held: exit_code == 0"));
    project.write("open", "");
    let (left, sent) = terminal.finish();
    assert!(left.contains("│ [REDACTED]") && !sent.contains(cookie), "{sent}");
}

#[test]
fn a_preview_has_no_word_or_code_whole_that_a_later_capture_may_take() {
    let waits = shell("until [ -e open ]; do sleep 0.05; done", "");
    let captures = shell("cat in", "secret = { t = 'stdout' }");
    let binds = format!(
        "vars = {{ password = '{{{{x}}}}' }}\nscenario = [{waits}, {}]",
        shell("echo {{password}}", "")
    );
    let first = shell("cat in", "capture = { x = 'stdout' }");
    for (config, steps) in [
        ("", recipe("r", &[&[&shell("cat in", "")], &[&waits, &captures]])),
        ("secrets = ['password']", recipe("r", &[&[&first]]) + &step("b", &binds)),
    ] {
        let project = Sandbox::new()
            .file("uat.toml", config)
            .file("recipes/r.toml", steps)
            .file("in", "swordfish 482913");
        let terminal = Terminal::start(project.command(&["run", "-v"]));
        wait_until("the check is shown", || terminal.text().contains("held: exit_code == 0"));
        assert!(terminal.text().contains("│ swo… 48…"), "{}", terminal.text());
        project.write("open", "");
        let (left, sent) = terminal.finish();
        assert!(left.contains("│ [REDACTED]") && !sent.contains("swordfish"), "{sent}");
    }
}

#[test]
fn after_ctrl_c_a_random_value_is_cut_in_every_line_of_a_check_and_whole_in_the_transcript() {
    for (value, telling) in [
        ("k3j4h5g6f7d8s9a0q1w2e3r4t5y6u7i8", "q1w2e3r4"),
        ("q8Zr/Kd93LmXp2/Vt7Hs0aYw/Nc4Eg", "Vt7Hs0aYw"),
    ] {
        let captures = shell("cat in", "capture = { r = 'stdout' }");
        let holds = "{ kind = 'http', text = 'GET /page', query = { r = '{{r}}' }, \
                     expect = [\"body != '{{r}}'\"] }";
        let misses = shell("true", "expect = [\"stdout == '{{r}}'\"]");
        let errs = "{ kind = 'http', text = 'GET nowhere://{{r}}' }";
        let gate = format!("{{ kind = 'http', text = '{GATE}' }}");
        let project = app("unruly listen hang", "")
            .file("recipes/a.toml", recipe("a", &[&[&captures, holds, &misses]]))
            .file("recipes/b.toml", recipe("b", &[&[&captures, errs]]))
            .file("recipes/r.toml", recipe("r", &[&[&gate]]))
            .file("in", value);
        let live = Live::start(&project, project.command(&["run", "-v"]));
        project.await_line("at-gate");
        live.signal(Signal::INT);
        let ran = live.finish().exits(130);
        let (checks, _) = ran.stdout.split_once("\nFAIL[").unwrap();
        for label in ["held: body != \"", "expected: stdout == \""] {
            assert!(checks.contains(&format!("{label}{}…", &value[..6])), "{label} in {checks}");
        }
        assert!(checks.contains("error: ") && !checks.contains(telling), "{checks}");
        let query = format!("?r={}", value.replace('/', "%2F"));
        assert!(ran.read("transcript.md").contains(&query), "{ran}");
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
