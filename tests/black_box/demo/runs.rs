//! The demo passes on a sound shop, however it is run, and shows none of its secrets.

use std::fs;

use regex::Regex;
use uat_tests::{Ran, Sandbox};

use super::{RUN, RUN_FULL, assert_passed, full_demo};

#[test]
fn demo_passes_and_shows_no_secret() {
    let sandbox = Sandbox::demo();
    let ran = sandbox.uat(&RUN);
    assert_passed(&ran, false);
    assert_eq!(ran.case("US-015")["verdict"], "waive");
    assert_no_secret(&ran);
}

#[test]
fn full_demo_passes_and_shows_no_secret() {
    let sandbox = full_demo();
    let ran = sandbox.uat(&RUN_FULL);
    assert_passed(&ran, true);
    assert!(ran.read("postgres.log").contains("ready to accept connections"));
    assert!(ran.read("redis.log").contains("Ready to accept connections"));
    assert_no_secret(&ran);
}

#[test]
fn failing_demo_shows_no_secret() {
    let sandbox = Sandbox::demo().env("SHOP_BUGS", "lost-order");
    assert_no_secret(&sandbox.uat(&RUN).exits(1));
}

#[test]
fn demo_passes_prove() {
    assert_passed(&Sandbox::demo().uat(&[&RUN[..], &["--prove"]].concat()), false);
}

#[test]
fn demo_passes_in_four_jobs() {
    assert_passed(&Sandbox::demo().uat(&[&RUN[..], &["--jobs", "4"]].concat()), false);
}

#[test]
fn full_demo_passes_prove_in_four_jobs() {
    assert_passed(&full_demo().uat(&[&RUN_FULL[..], &["--prove", "--jobs", "4"]].concat()), true);
}

#[test]
fn demo_fails_while_its_steps_for_a_person_are_unplayed() {
    let sandbox = Sandbox::demo();
    let ran = sandbox.uat(&["run", "--focus", "gift-order"]).exits(1);
    assert_eq!(ran.case("gift-order/place-order")["reason"], "UNVERIFIABLE");
}

#[track_caller]
fn assert_no_secret(ran: &Ran) {
    let secrets = [
        "paperback-demo-1",
        "hardback-demo-2",
        "stockroom-demo-3",
        // The customer's name and password in a Basic header.
        "Y3VzdG9tZXI6cGFwZXJiYWNrLWRlbW8tMQ",
        // A session's token or PostgreSQL's password: a version 4 UUID without its hyphens.
        r"\b[0-9a-f]{12}4[0-9a-f]{19}\b",
    ];
    let secret = Regex::new(&secrets.join("|")).expect("the pattern is valid");
    let mut outputs = vec![("the terminal".to_owned(), ran.to_string())];
    for entry in fs::read_dir(&ran.out).expect("the run has a folder").flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.path().is_file() {
            outputs.push((name.clone(), ran.read(&name)));
        }
    }
    assert!(ran.read("transcript.md").contains("/api/tokens"), "the sign-in is not on record");
    for (name, text) in outputs {
        let leak = text.lines().find(|line| secret.is_match(line));
        assert_eq!(leak, None, "a secret is in {name}");
    }
}
