//! Chaos varies the checks of any plugin that gives its requests as data.

use std::io::ErrorKind;
use std::net::TcpListener;

use uat_tests::Sandbox;

use super::{assert_fails, assert_found, findings, project, replay};

const KEYED: &str = "kind = 'rpc'\ntext = 'do keyed'\nargs = { text = '{{greeting}}' }";

/// A project whose `rpc` is calls.py, with this fault and these settings.
fn calling(flaws: &str, fault: &str, settings: &str, checks: &[&str]) -> Sandbox {
    let config = format!(
        "vars = {{ greeting = 'hi' }}\n[verifiers.rpc]\n\
         command = ['python3', '-S', 'calls.py', '{fault}']\n{settings}"
    );
    project(flaws, &config, checks).file("calls.py", include_str!("calls.py"))
}

#[test]
fn its_inputs_and_credentials_are_varied_and_findings_are_in_its_own_words() {
    let checks = ["kind = 'rpc'\ntext = 'rest'", KEYED];
    let sandbox = calling("error open", "", "key = 'key-of-the-notes'", &checks);
    let ran = sandbox.uat(&["chaos"]).exits(1);
    let ids = ["missing-auth-post-keyed", "server-error-post-keyed-text"];
    assert_eq!(findings(&ran), ids, "{ran}");
    assert_fails(&replay(&sandbox, &ran, ids[1]), ids[1]);
    let recipe = ran.read("findings/server-error-post-keyed-text.toml");
    assert!(recipe.contains("text = \"do keyed\"\nargs = '{\"text\": null}'"), "{recipe}");
    let recipe = ran.read("findings/missing-auth-post-keyed.toml");
    assert!(recipe.contains("{{greeting}}") && recipe.contains("anonymous = true"), "{recipe}");
}

#[test]
fn recipe_of_a_crash_asks_the_app_through_it() {
    let sandbox = calling("late", "", "", &["kind = 'rpc'\ntext = 'do search'\nask = { q = 'a' }"]);
    let ran = assert_found(&sandbox, &["crash-get-search-q"]);
    assert!(ran.read("findings/crash-get-search-q.toml").contains("text = \"do \""));
}

#[test]
fn it_is_told_the_allowed_hosts() {
    let other = TcpListener::bind("127.0.0.1:0").expect("a free port");
    other.set_nonblocking(true).expect("a listener that does not block");
    let address = other.local_addr().expect("an address");
    let ran = calling("", "", &format!("server = '{address}'"), &[KEYED]).uat(&["chaos"]);
    ran.exits(1).says(&format!("no call goes to {address}; name it with --allow-host"));
    assert_eq!(other.accept().expect_err("nothing connected").kind(), ErrorKind::WouldBlock);
}

#[test]
fn plugin_that_breaks_its_word_is_refused_before_anything_is_sent() {
    for (fault, cause) in [
        ("unannounced", "no selected case has an HTTP check"),
        ("garbled", "the `request` of its reply is wrong: missing field `url`"),
        ("lazy", "`rpc` cannot write this request: it gave the check back unchanged"),
        ("escaping", "it lost or encoded the placeholder {{greeting}}"),
        ("null", "in `args`, which TOML cannot hold"),
    ] {
        let sandbox = calling("", fault, "key = 'key-of-the-notes'", &[KEYED]);
        sandbox.uat(&["chaos"]).exits(2).says(cause);
        assert!(!sandbox.path("requests.log").exists());
    }
}
