//! With `--json`, a refusal is JSON too.

use uat_tests::Sandbox;

use super::printed;

/// The commands under `path` whose help offers `--json`.
fn commands_with_json(sandbox: &Sandbox, path: &[&str]) -> Vec<String> {
    let help = sandbox.uat(&[path, &["--help"]].concat()).exits(0).says("Exit codes:").stdout;
    let mut found = Vec::from_iter(help.contains("      --json").then(|| path.join(" ")));
    let listed = help.split("Commands:\n").nth(1).unwrap_or_default().lines();
    for line in listed.take_while(|it| !it.is_empty()).filter(|it| !it.starts_with("   ")) {
        let name = line.split_whitespace().next().unwrap();
        if name != "help" {
            found.extend(commands_with_json(sandbox, &[path, &[name]].concat()));
        }
    }
    found
}

#[test]
fn every_command_with_the_flag_refuses_bad_usage_and_bad_input_in_json() {
    let sandbox = Sandbox::new().file("uat.toml", "[app]\nstrat = 'x'\n");
    let commands = commands_with_json(&sandbox, &[]);
    assert!(commands.len() >= 15, "{commands:?}");
    for command in commands {
        let needed = match command.as_str() {
            "try" | "triage" | "gate" | "report" | "plugin check" => "x",
            "report merge" => "x --out y",
            "accept" => "--mode uat",
            _ => "",
        };
        let code = if command == "gate" { 4 } else { 2 };
        for rest in ["--no-such-flag", needed] {
            let line = format!("{command} --json {rest}");
            let json =
                printed(&sandbox.uat(&line.split_whitespace().collect::<Vec<_>>()).exits(code));
            assert_eq!(json["exit_code"], code, "{line}: {json}");
            if json["status"] != "error" {
                assert_eq!(json["ok"], false, "{line}: {json}");
                assert_eq!(json["diagnostics"][0]["severity"], "error", "{line}: {json}");
            }
        }
    }
}

#[test]
fn a_refusal_gives_the_place_and_the_help_and_is_still_told_on_standard_error() {
    let sandbox = Sandbox::new().file("uat.toml", "[app]\nstrat = 'x'\n");
    let json = printed(&sandbox.uat(&["run", "--json"]).exits(2).says("--> uat.toml:2:1"));
    assert_eq!(json["diagnostics"][0]["place"]["line"], 2);
    assert_eq!(json["diagnostics"][0]["help"], "did you mean `start`?");
    assert_eq!(sandbox.uat(&["run"]).exits(2).stdout, "");
}
