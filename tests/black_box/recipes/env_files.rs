//! `env_file`: who sees a dotenv file's variables, who wins, and what is masked.

use uat_tests::Sandbox;

use super::{does, recipe, step};
use crate::lifecycle::rig::{Rig, app};

fn running(line: &str, config: &str) -> Sandbox {
    recipe(&step("s", &does(line))).file("uat.toml", config)
}

#[test]
fn later_files_win_then_the_real_environment_and_then_env() {
    let show = "echo $A $B $C $D $JOINED";
    let more = format!("build = '{show} > built'\nenv = {{ PORT = '{{{{port}}}}', D = 'env' }}");
    let project = app(&format!("{show} > started; unruly listen hang"), &more)
        .steps(&[&format!("$ {show} {{{{env.B}}}} {{{{env.C}}}} > checked")])
        .file(".env", "\u{feff}export A=first\r\nB=first\r\nC=first\r\n")
        .file(".env.test", "B=second\nC=second\nD=second\nJOINED=\"${A}-${C}-${D}\"\n")
        .env("C", "real")
        .env("D", "real");
    project.write(
        "uat.toml",
        format!("env_file = ['.env', '.env.test']\n{}", project.read("uat.toml")),
    );
    project.run().exits(0);
    assert_eq!(project.read("started"), "first second real env first-real-env\n");
    assert_eq!(project.read("built"), "first second real real first-real-real\n");
    assert_eq!(project.read("checked"), "first second real real first-real-real second real\n");
}

#[test]
fn values_whose_names_say_secret_are_masked_even_where_they_are_overridden() {
    let dotenv = "STRIPE_KEY=sk_test_41\nDB=postgres://app:pw-42x@db/app\nSMTP_PASS=old-pw-43
SMTP_PASS=new-pw-44\nTITLE=shop-45\n";
    let project = running("cat .env; echo $STRIPE_KEY; exit 1", "env_file = '.env'");
    let ran = project.file(".env", dotenv).uat(&["run"]).exits(1).says("TITLE=shop-45");
    for text in [ran.to_string(), ran.read("run.json"), ran.read("transcript.md")] {
        for secret in ["sk_test_41", "pw-42x", "old-pw-43", "new-pw-44"] {
            assert!(!text.contains(secret), "{secret} in {text}");
        }
    }
}

#[test]
fn a_missing_file_stops_a_run_but_not_lint_unless_it_is_not_required() {
    let project = running("true", "env_file = '.env'");
    project.uat(&["run"]).exits(2).says("there is no file .env").says("uat.toml:1:12");
    project.uat(&["lint"]).exits(0).says("warning: there is no file .env");
    project.write("uat.toml", "env_file = [{ path = '.env', required = false }]");
    project.uat(&["run"]).exits(0);
}

#[test]
fn a_broken_file_is_refused_by_its_line_and_no_value_is_quoted() {
    let project = running("true", "env_file = '.env'").file(".env", "A=1\nB='open-4711\n");
    let ran = project.uat(&["run"]).exits(2).says(".env:2: the value of B has no closing '");
    assert!(!ran.stderr.contains("4711"), "{ran}");
}
