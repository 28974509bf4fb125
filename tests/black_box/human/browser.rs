//! The tester's page, played in a browser by the scripts in `pages/`, which do their own asserting.

use std::path::Path;

use serde_json::{Value, json};
use uat_tests::{Sandbox, workspace};

use super::server::Server;
use super::{INCREASED, RECIPE, json_of, project, read_json, recipe, uat};
use crate::reports::browsers::{BROWSER_VARIABLE, test_in_each_browser};

test_in_each_browser!(
    the_shop_s_recipe_played_on_the_served_page_passes_the_gate,
    the_same_ticks_leave_the_gate_red_when_the_shop_loses_the_order,
    the_served_page_asks_for_a_confirmation_and_says_when_uat_is_out_of_reach,
    the_built_page_loses_nothing_and_its_export_is_imported,
);

/// Runs a script in the project's folder, and gives what it printed.
pub(super) fn play(project: &Sandbox, script: &str, args: &[&str]) -> String {
    let script = workspace().join("tests/black_box/human/pages").join(script);
    let mut node = project.command_for(Path::new("node"), &[script.to_str().unwrap()]);
    project.ran(&node.args(args).output().unwrap()).exits(0).stdout.trim().to_owned()
}

/// Plays the demo's recipe, ticking every line. Gives what the page said of the write.
fn order_a_gift(shop: &Sandbox) -> String {
    let server = Server::start(shop, "gift-order");
    let said = play(shop, "gift_order.mjs", &[&server.link]);
    server.stop();
    said
}

fn the_shop_s_recipe_played_on_the_served_page_passes_the_gate(browser: &str) {
    let shop = Sandbox::demo().env(BROWSER_VARIABLE, browser);
    assert!(order_a_gift(&shop).starts_with("The stored data is right"));
    let ruling = json_of(&uat(&shop, "gate gift-order --json").exits(0));
    let id = ruling["run"]["id"].as_str().unwrap();
    let run = read_json(&shop, &format!("_bmad-output/uat/results/gift-order/{id}.json"));
    assert_eq!(run["steps"]["find-book"]["expect"]["a"]["note"], "Signed in with [REDACTED]");
    assert_eq!(run["summary"]["passed"], 5);
    let ran = uat(&shop, "run recipes/gift-order.json").exits(0);
    assert_eq!(ran.case("gift-order/place-order")["human_observed"], true);
    uat(&shop, "lint recipes/gift-order.json --src tests/shop").exits(0);
}

fn the_same_ticks_leave_the_gate_red_when_the_shop_loses_the_order(browser: &str) {
    let shop = Sandbox::demo().env("SHOP_BUGS", "lost-order").env(BROWSER_VARIABLE, browser);
    let said = order_a_gift(&shop);
    assert!(
        said.starts_with("The stored data is not") && said.contains("Nothing changed"),
        "{said}"
    );
    uat(&shop, "gate gift-order --lenient")
        .exits(1)
        .says("5 passed")
        .says("rows[0].orders increased");
    uat(&shop, "run recipes/gift-order.json").exits(1);
}

fn the_served_page_asks_for_a_confirmation_and_says_when_uat_is_out_of_reach(browser: &str) {
    let project = project(&recipe("cat count — it is <b>1</b>")).env(BROWSER_VARIABLE, browser);
    let server = Server::start(&project, "notes");
    play(&project, "served.mjs", &[&server.link]);
    server.stop();
    uat(&project, "gate notes").exits(0);
}

fn the_built_page_loses_nothing_and_its_export_is_imported(browser: &str) {
    let mut recipe = recipe(INCREASED);
    recipe["title"] = "</script></title><!-- <img src=x> @@data@@".into();
    recipe["authorNotes"] = json!(["for the reviewer alone"]);
    recipe["intro"] = json!(["An <b>intro</b> with &lt;img src=x&gt;"]);
    recipe["warnings"] = json!(["Mind the data"]);
    recipe["notes"] = json!(["A side note"]);
    recipe["closing"] = json!({ "text": ["Last words"] });
    recipe["estimate"] = "3 min".into();
    recipe["steps"][2]["warning"] = "This must be refused".into();
    let project = project(&recipe).env(BROWSER_VARIABLE, browser);
    uat(&project, "page build notes --out first.html").exits(0);
    assert!(!project.read("first.html").contains("for the reviewer"));
    recipe["steps"][0]["expect"][1]["text"] = "Another fact".into();
    recipe["language"] = "fr".into();
    project.write(RECIPE, recipe.to_string());
    uat(&project, "page build notes --out second.html").exits(0);

    // JavaScript's own reading of the recipe is the fingerprint's definition.
    let fingerprint = play(&project, "built.mjs", &[RECIPE]);
    let exported: Value = read_json(&project, "export.json");
    assert_eq!(exported["specSha256"], *fingerprint);
    uat(&project, "page import notes export.json").exits(0);
    let id = exported["runId"].as_str().unwrap();
    assert_eq!(read_json(&project, &super::run_path(id)), exported);
    uat(&project, "gate notes").exits(1).says("look/b: unanswered");
}
