//! The sign-off of the demo shop.

use uat_tests::{Sandbox, binary};

use super::{DEMO, TRANSCRIPT, UAT, assert_holds, decisions, tree};
use crate::demo::full_demo;

#[test]
fn shop_is_signed_off() {
    let sandbox = full_demo().env("UAT_BIN", &binary("uat").to_string_lossy());
    let mut script = sandbox.command_for("sh".as_ref(), &["tests/shop/bin/sign-off"]);
    sandbox.ran(&script.output().unwrap()).exits(0).says("US-015:waive").says("US-017:pass");
    let records = decisions(&sandbox);
    assert_eq!(records.iter().filter(|it| it["decision"] == "pass").count(), 8 + 18);
    assert_eq!(records.len(), 8 + 19);
    assert_holds(&sandbox.read(".scrum/po/uat-sprint-001.redis.log"), &["Ready to accept"]);
}

#[test]
fn seeded_bug_fails_the_item_that_it_breaks() {
    let ran = Sandbox::demo().env("SHOP_BUGS", "wrong-total").uat(&DEMO).exits(1);
    ran.says("pbi-001:pass").says("pbi-002:fail");
}

#[test]
fn screenshots_are_kept_beside_the_transcript() {
    let sandbox = full_demo();
    let recipe = sandbox.read("recipes/full/browser.toml");
    sandbox.write(
        "recipes/full/browser.toml",
        recipe.replace("toHaveCount(1)", "toHaveCount(9, { timeout: 1 })"),
    );
    sandbox.write(
        "uat.toml",
        sandbox.read("uat.toml").replacen("\"redis\", \"browser\"", "'US-017'", 1),
    );
    let ran = sandbox.uat(&[&UAT[..], &["--force"]].concat()).exits(1);
    ran.says("US-016:fail").says("US-017:fail");
    let kept = tree(&sandbox).into_iter().find(|it| it.contains(".assets/") && it.contains(".png"));
    let link = kept.unwrap().replace(".scrum/po/uat-sprint-001.assets/", "(uat-sprint-001.assets/");
    assert_holds(&sandbox.read(TRANSCRIPT), &[&link]);
}
