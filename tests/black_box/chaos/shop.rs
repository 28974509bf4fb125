//! The demo's recipes find the shop's seeded input bugs, and nothing else.

use uat_tests::Sandbox;

use super::{assert_fails, findings, replay, summary};

#[test]
fn sound_shop_gives_no_finding() {
    let ran = Sandbox::demo().uat(&["chaos"]).exits(0).says("No findings");
    let summary = summary(&ran);
    assert_eq!(summary["tried"], summary["possible"]);
    assert!(summary["tried"].as_u64() > Some(500), "{summary}");
    assert!(!ran.out.join("findings").exists());
}

#[test]
fn every_seeded_input_bug_is_found_with_a_recipe_that_shows_it() {
    let bugs = "quantity-error,unescaped-search,open-restock,note-crash";
    let sandbox = Sandbox::demo().env("SHOP_BUGS", bugs);
    let ran = sandbox.uat(&["chaos"]).exits(1).says("6 findings");
    let ids = [
        "broken-contract-post-api-books-id-restock",
        "crash-post-api-orders-note",
        "crash-post-orders-note",
        "missing-auth-post-api-books-id-restock",
        "server-error-post-api-orders-quantity",
        "unescaped-markup-get-q",
    ];
    assert_eq!(findings(&ran), ids, "{ran}");
    assert_eq!(summary(&ran)["incomplete"], serde_json::json!([]), "{ran}");
    assert!(ran.read("junit.xml").contains("findings/unescaped-markup-get-q.toml"));
    assert!(ran.read("run.json").contains("status < 500"));
    assert!(ran.read("findings/crash-post-api-orders-note.toml").contains("{{customer_token}}"));

    assert_fails(&sandbox.uat(&["run", &format!(".uat/latest/findings/{}.toml", ids[0])]), ids[0]);
    for id in &ids[1..] {
        assert_fails(&replay(&sandbox, &ran, id), id);
    }
    let mended = sandbox.env("SHOP_BUGS", "");
    let replayed = mended.uat(&["run", &ran.out.join("findings").to_string_lossy()]).exits(0);
    let found = summary(&ran)["findings"].take();
    let variations =
        found.as_array().unwrap().iter().flat_map(|it| it["variations"].as_array().unwrap());
    assert_eq!(
        replayed.record()["summary"]["passed"],
        variations.count() + 1,
        "with the setup: {replayed}"
    );
}
