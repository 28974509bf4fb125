//! The `command` verifier, against real processes.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use uat_command::Command;
use uat_plugin_api::testing::Tester;
use uat_plugin_api::{
    Context, Error, ErrorKind, Observation, Part, ReadOnly, Verifier, capability,
};
use uat_tests::wait_until;

const AWKWARD: &str = "it's \"a\"; b & $(echo c) `d` \\\ne";

struct Project {
    tester: Tester<Command>,
    folder: TempDir,
}

impl Project {
    fn new() -> Self {
        Self::with(&json!({}), Context::default().observation_limit)
    }

    fn with(settings: &Value, limit: usize) -> Self {
        let folder = TempDir::new().unwrap();
        fs::create_dir_all(folder.path().join("a b/inner")).unwrap();
        let mut context = Context::default();
        context.root = folder.path().into();
        context.workdir = folder.path().join("a b/inner");
        context.artifacts = folder.path().into();
        context.observation_limit = limit;
        Self { tester: Tester::open_in(settings, context).unwrap(), folder }
    }

    #[track_caller]
    fn run(&mut self, text: &str) -> Observation {
        self.tester.scenario(text, &json!({})).unwrap()
    }

    fn lint(&self, template: &str, params: &Value) -> Result<Vec<String>, Error> {
        self.tester.lint(parts(template, "{{name}}"), params, false)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap_or_default()
    }

    /// What the evidence's line prints when it is pasted in the project's folder.
    fn paste(&self, seen: &Observation) -> String {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", seen.evidence.command.as_ref().unwrap()]).current_dir(&self.folder);
        String::from_utf8(shell.stdin(Stdio::null()).output().unwrap().stdout).unwrap()
    }
}

/// `template`, with `value` for each `§`.
fn parts(template: &str, value: &str) -> Vec<Part> {
    template.split('§').flat_map(|text| [Part::value(value), Part::text(text)]).skip(1).collect()
}

fn alive(pid: &str) -> bool {
    let mut system = sysinfo::System::new().unwrap();
    let pid = pid.trim().parse().unwrap();
    system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[pid]), true);
    system.process(pid).is_some_and(|process| process.status() != sysinfo::ProcessStatus::Zombie)
}

#[test]
fn it_implies_success_and_is_only_trusted_to_be_read_only() {
    let description = Command::describe();
    assert_eq!(description.implied, ["exit_code == 0"]);
    assert_eq!(description.read_only, ReadOnly::Trusted);
}

#[test]
fn the_exit_code_and_both_streams_are_observed_less_one_final_newline() {
    let seen = Project::new().run(r"printf 'out\n\n'; echo err >&2; exit 3");
    let fields = seen.json();
    assert_eq!(fields["exit_code"], 3);
    assert_eq!([&fields["stdout"], &fields["stderr"]], ["out\n", "err"]);
    assert!(fields["duration_ms"].is_u64());
    assert_eq!([fields.get("json"), fields.get("signal")], [None, None]);
    assert_eq!(seen.evidence.output.unwrap(), "out\n\nerr");
}

#[test]
fn death_by_signal_is_never_exit_code_zero() {
    let mut project = Project::new();
    let fields = project.run("kill -KILL $$").json();
    assert_eq!([&fields["exit_code"], &fields["signal"]], [137, 9]);
    assert_eq!(project.run("kill 0").json()["exit_code"], 143);
}

#[test]
fn json_output_keeps_every_digit_and_null_is_not_missing() {
    let mut project = Project::new();
    let seen = project.run(r#"echo '{"id": 123456789012345678901234567890}'"#);
    assert_eq!(seen.json()["json"]["id"].to_string(), "123456789012345678901234567890");
    assert_eq!(project.run("echo null").json().get("json"), Some(&Value::Null));
    for not_json in ["true", "echo '{} {}'", r#"printf '"\377"'"#] {
        assert_eq!(project.run(not_json).json().get("json"), None, "{not_json}");
    }
}

#[test]
fn json_that_cannot_be_read_costs_only_that_field() {
    for text in ["[".repeat(200) + &"]".repeat(200), r#"["\ud800"]"#.into()] {
        let seen = Project::new().tester.verify("cat", &json!({ "stdin": text })).unwrap();
        assert_eq!(seen.json()["stdout"], text);
        assert_eq!(seen.evidence.truncated, ["json"]);
    }
}

#[test]
fn bytes_that_are_not_text_are_replaced_and_noted() {
    let seen = Project::new().run(r"printf 'a\377\000b'");
    assert_eq!(seen.json()["stdout"], "a\u{fffd}\0b");
    assert!(seen.evidence.notes[0].contains("not UTF-8"));
}

#[test]
fn a_value_stays_one_word_however_long() {
    let mut project = Project::new();
    for value in [AWKWARD.to_owned(), AWKWARD.repeat(10_000)] {
        let parts = vec![Part::text("printf '%s|' $# "), Part::value(&*value)];
        let seen = project.tester.observe(parts, &json!({}), false).unwrap();
        assert_eq!(seen.json()["stdout"], format!("0|{value}|"));
    }
}

#[test]
fn argv_runs_without_a_shell() {
    let mut project = Project::new();
    let params = json!({ "argv": ["printf", "%s|", AWKWARD, 8080, ""] });
    let seen = project.tester.scenario("", &params).unwrap();
    assert_eq!(seen.json()["stdout"], format!("{AWKWARD}|8080||"));
    assert_eq!(seen.json()["stdout"], project.paste(&seen));
}

#[test]
fn stdin_is_empty_unless_given_and_need_not_be_read() {
    let mut project = Project::new();
    assert_eq!(project.run("cat").json()["stdout"], "");
    let mut with = |text, stdin| project.tester.scenario(text, &json!({ "stdin": stdin })).unwrap();
    let large = json!("x".repeat(1 << 20));
    assert_eq!(with("cat", large.clone()).json()["stdout"], large);
    assert_eq!(with("true", large).json()["exit_code"], 0);
    assert_eq!(with("cat", json!({ "a": [1] })).json()["json"], json!({ "a": [1] }));
}

#[test]
fn parameters_override_settings_and_the_pasted_line_does_the_same() {
    let settings = json!({ "env": { "A": "a", "B": "b" }, "cwd": "a b" });
    let mut project = Project::with(&settings, 1 << 20);
    let text = r#"printf '%s|' "$A" "$B" "${PWD##*/}"; cat # a comment"#;
    assert_eq!(project.run(text).json()["stdout"], "a|b|a b|");
    for stdin in [AWKWARD, "\\n\u{0}1"] {
        let params = json!({ "env": { "A": 1, "B": AWKWARD }, "cwd": "a b/inner", "stdin": stdin });
        let seen = project.tester.scenario(text, &params).unwrap();
        assert_eq!(seen.json()["stdout"], format!("1|{AWKWARD}|inner|{stdin}"));
        assert_eq!(seen.json()["stdout"], project.paste(&seen));
    }
}

#[test]
fn a_check_that_cannot_run_is_an_error_that_names_the_cause() {
    let mut project = Project::new();
    for (text, params, kind, cause) in [
        (" ", json!({}), ErrorKind::Invalid, "`text`"),
        ("true", json!({ "argv": ["true"] }), ErrorKind::Invalid, "not both"),
        ("", json!({ "argv": [] }), ErrorKind::Invalid, "empty"),
        ("", json!({ "argv": ["echo", "\0"] }), ErrorKind::Invalid, "NUL"),
        ("", json!({ "argv": ["echo", "x".repeat(4 << 20)] }), ErrorKind::Invalid, "too long"),
        ("", json!({ "argv": ["./absent"] }), ErrorKind::Unavailable, "./absent"),
        ("true", json!({ "cwd": "absent" }), ErrorKind::Invalid, "absent"),
        ("true", json!({ "env": { "A=B": "" } }), ErrorKind::Invalid, "A=B"),
        ("true", json!({ "env": { "A": "\0" } }), ErrorKind::Invalid, "NUL"),
        ("true", json!({ "stdn": "" }), ErrorKind::Invalid, "stdn"),
    ] {
        let error = project.tester.scenario(text, &params).unwrap_err();
        assert_eq!(error.kind, kind, "{error}");
        assert!(error.message.contains(cause), "{error}");
    }
    assert!(Tester::<Command>::open(&json!({ "env": { "": "a" } })).is_err());
}

#[cfg(target_os = "linux")]
#[test]
fn a_timeout_ends_the_whole_tree_and_nothing_else_and_keeps_the_output() {
    let mut project = Project::new();
    let earlier = project.run("sleep 600 >/dev/null 2>&1 & echo $!").evidence.output.unwrap();
    let text = "trap '' TERM; : >pids
        sleep 600 & echo $! >>pids
        setsid sleep 600 & echo $! >>pids
        (env -i setsid sleep 600 >/dev/null 2>&1 & echo $! >>pids)
        echo $$ >>pids; echo so far; exec sleep 600";
    project.tester.timeout = Duration::from_millis(100);
    wait_until("the whole tree was up before the timeout", || {
        project.tester.timeout *= 2;
        let error = project.tester.scenario(text, &json!({})).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Timeout);
        error.evidence.output.unwrap() == "so far"
    });
    let pids = project.read("pids");
    assert_eq!(pids.lines().map(alive).collect::<Vec<_>>(), [false; 4]);
    assert!(alive(&earlier));
}

#[test]
fn a_timeout_ends_a_command_that_floods_or_has_closed_its_output() {
    let mut project = Project::with(&json!({}), 4096);
    project.tester.timeout = Duration::from_millis(200);
    for text in ["yes", "exec >&- 2>&-; sleep 600"] {
        assert_eq!(project.tester.verify(text, &json!({})).unwrap_err().kind, ErrorKind::Timeout);
    }
}

#[test]
fn a_background_child_outlives_its_check_and_ends_with_the_verifier() {
    let mut project = Project::new();
    let seen = project.run(
        "(until [ -e go ]; do sleep 0.05; done; echo late; echo yes >wrote; sleep 600) & echo $!",
    );
    assert_eq!(seen.json()["exit_code"], 0);
    assert!(seen.evidence.notes[0].contains("background"));
    project.run(": >go");
    wait_until("the child wrote to its pipe and lived", || project.read("wrote") == "yes\n");
    project.tester.verifier.close();
    wait_until("the child is gone", || !alive(seen.evidence.output.as_ref().unwrap()));
}

#[test]
fn gigabytes_of_output_are_cut_to_the_limit_with_escapes_counted() {
    let mut project = Project::with(&json!({}), 100_000);
    project.tester.timeout = Duration::from_mins(10);
    let seen = project.run("head -c 2000000000 /dev/zero; echo done >&2");
    assert!((90_000..=100_000).contains(&seen.as_json().len()));
    assert_eq!(seen.json()["stderr"], "done");
    assert_eq!(seen.evidence.truncated, ["stdout", "json"]);
}

#[test]
fn the_fields_share_the_limit_and_each_cut_one_is_named() {
    let mut project = Project::with(&json!({}), 1000);
    for (text, cut) in [
        ("yes é | head -n 200", &[][..]),
        ("yes é | head -n 200 >&2", &[]),
        ("yes é | head -n 200; yes é | head -n 200 >&2", &["stdout", "stderr"]),
        ("printf '\"%0600d\"' 1", &["stdout"]),
        ("printf '1%02000d' 1", &["stdout", "json"]),
    ] {
        let seen = project.run(text);
        assert!(seen.as_json().len() <= 1000, "{text}");
        assert_eq!(seen.evidence.truncated, cut, "{text}");
        assert_eq!(seen.json().get("json").is_some(), cut == ["stdout"], "{text}");
    }
}

#[test]
fn the_declared_fields_are_those_that_can_be_observed() {
    let line = "echo 1; echo '<testsuite/>' >r.xml; kill -KILL $$";
    let mut project = Project::new();
    let seen = project.tester.scenario(line, &json!({ "junit": "r.xml" })).unwrap().json();
    let names: Vec<_> = seen.as_object().unwrap().keys().cloned().collect();
    assert_eq!(names, Command::describe().fields);
}

#[test]
fn json_is_read_behind_a_byte_order_mark_and_a_repeated_key_is_noted() {
    let mut project = Project::new();
    let mut cat = |text: &str| project.tester.verify("cat", &json!({ "stdin": text })).unwrap();
    assert_eq!(cat("\u{feff}{\"a\": 1}\r\n").json()["json"], json!({ "a": 1 }));

    let seen = cat(r#"[{"id": 1, "b": {"c": 0}, "\u0069d" : 2}]"#);
    assert_eq!(seen.json()["json"][0]["id"], 2);
    assert!(seen.evidence.notes[0].contains("`id` more than once"));
    let seen = cat(r#"[{"a": "a", "b": {"a": ["a", "a"]}}, {"a": "\":"}]"#);
    assert!(seen.evidence.notes.is_empty() && seen.evidence.unread.is_empty());
}

#[test]
fn output_that_is_not_json_says_why() {
    let mut project = Project::new();
    assert_eq!(project.run("echo").evidence.unread["json"], "stdout is empty");
    let why = &project.run("echo '{}'; echo done").evidence.unread["json"];
    assert_eq!(why, "stdout is not JSON: trailing characters at line 2 column 1");
}

#[test]
fn a_check_that_is_only_comments_is_refused_by_lint_and_by_a_run() {
    assert!(Command::describe().can(capability::LINT));
    let mut project = Project::new();
    for template in [
        "# TODO",
        "\n  # a §\n\n# b \\\n",
        "set -euo pipefail\n# TODO",
        "#!/bin/bash",
        "#!/usr/bin/env python3\n# TODO",
        "#!/usr/bin/env node\n// a\n/* b\n */",
    ] {
        let ran = project.tester.observe(parts(template, "\ntrue"), &json!({}), true);
        for error in [ran.unwrap_err(), project.lint(template, &json!({})).unwrap_err()] {
            assert_eq!(error.kind, ErrorKind::Invalid);
            assert!(error.message.contains("only comments"), "{template}: {error}");
        }
    }
    assert_eq!(project.run("# why\necho '#'").json()["stdout"], "#");
}

#[test]
fn lint_warns_of_a_lost_failure_and_concludes_nothing_from_a_placeholder() {
    let project = Project::new();
    let warnings = project.lint("echo a\ntest 1 = 2\ntest 1 = 1", &json!({})).unwrap();
    assert!(warnings[0].contains("line 2") && warnings[0].contains("`set -e`"), "{warnings:?}");
    for sound in ["§", "echo $((§ + 1)) ${§}", "#!/bin/sh -e\na\nb", "#!/bin/python\na\nb"] {
        assert_eq!(project.lint(sound, &json!({})).unwrap(), [""; 0], "{sound}");
    }
    assert_eq!(project.lint("", &json!({ "argv": ["{{name}}"] })).unwrap(), [""; 0]);
    for (template, params) in [
        (" ", json!({})),
        ("true", json!({ "argv": ["true"] })),
        ("true", json!({ "env": { "A=B": "" } })),
        ("cat <<§", json!({})),
    ] {
        assert_eq!(project.lint(template, &params).unwrap_err().kind, ErrorKind::Invalid);
    }
}

#[test]
fn a_shebang_chooses_the_shell_and_the_pasted_line_does_the_same() {
    let mut project = Project::new();
    let body = r#"a=(§ b); printf '%s|' "${a[@]}"; cat; false; echo -n on"#;
    for (shebang, end) in [
        ("#!/bin/bash", "on"),
        ("\n  #! /bin/bash -", "on"),
        ("#!/usr/bin/env bash", "on"),
        ("#!/bin/bash -e", ""),
        ("#!/usr/bin/env bash -euo pipefail", ""),
        ("#!/usr/bin/env -S A=b bash -e", ""),
    ] {
        let parts = parts(&format!("{shebang}\n{body}"), AWKWARD);
        let seen = project.tester.observe(parts, &json!({ "stdin": "in|" }), false).unwrap();
        assert_eq!(seen.json()["stdout"], format!("{AWKWARD}|b|in|{end}"), "{shebang}");
        assert_eq!(seen.json()["exit_code"], i32::from(end.is_empty()), "{shebang}");
        assert_eq!(seen.json()["stdout"], project.paste(&seen), "{shebang}");
    }
}

#[test]
fn another_interpreter_gets_a_file_that_is_gone_afterwards() {
    let mut project = Project::new();
    for text in [
        "#!/usr/bin/env python3\nimport os, sys\nprint(os.environ['V'], input(), end='')\nexit(3)",
        "#!/usr/bin/env node\nconst input = require('fs').readFileSync(0);
            process.stdout.write(`${process.env.V} ${input}`); process.exitCode = 3",
    ] {
        let params = json!({ "env": { "V": AWKWARD }, "stdin": "in" });
        let seen = project.tester.scenario(text, &params).unwrap();
        assert_eq!(seen.json()["stdout"], format!("{AWKWARD} in"));
        assert_eq!(seen.json()["exit_code"], 3);
        assert_eq!(seen.json()["stdout"], project.paste(&seen));
    }
    assert_eq!(fs::read_dir(&project.tester.context.workdir).unwrap().count(), 0);
}

#[test]
fn a_shebang_that_cannot_be_honoured_is_an_error() {
    let mut project = Project::new();
    for (template, kind, cause) in [
        ("#!/usr/bin/env python3\nprint('§')", ErrorKind::Invalid, "`env` or `stdin`"),
        ("#!/bin/zsh\necho §", ErrorKind::Invalid, "/bin/zsh"),
        ("#!/usr/bin/env -i bash\necho §", ErrorKind::Invalid, "env -i bash"),
        ("#!/bin/§\ntrue", ErrorKind::Invalid, "`#!` line"),
        ("#!\ntrue", ErrorKind::Invalid, "no program"),
        ("#!/absent/bash\ntrue", ErrorKind::Unavailable, "/absent/bash"),
    ] {
        let error = project.tester.observe(parts(template, "sh"), &json!({}), false).unwrap_err();
        assert_eq!(error.kind, kind, "{error}");
        assert!(error.message.contains(cause), "{error}");
    }
    let seen = project.tester.observe(parts("§\necho $0", "#!/bin/bash"), &json!({}), false);
    assert_eq!(seen.unwrap().json()["stdout"], "/bin/sh", "a value is no shebang");
}

#[test]
fn ps_does_not_show_a_value() {
    let mut project = Project::new();
    for shebang in ["", "#!/bin/bash\n"] {
        let parts = parts(&format!("{shebang}ps -ww -o args= -p $$; echo § >&2"), "Hunter2");
        let seen = project.tester.observe(parts, &json!({}), false).unwrap().json();
        let shown = seen["stdout"].as_str().unwrap();
        assert!(shown.contains("sh -c") && !shown.contains("Hunter2"), "{shown}");
        assert_eq!(seen["stderr"], "Hunter2");
    }
}

#[test]
fn a_line_may_be_longer_than_an_argument() {
    let text = format!("echo $# $0 # {}", "é".repeat(200_000));
    assert_eq!(Project::new().run(&text).json()["stdout"], "0 /bin/sh");
}
