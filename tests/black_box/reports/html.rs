//! `report.html`, used in a browser.

use std::fmt::Write;

use serde_json::{Value, json};

use super::browsers::test_in_each_browser;
use super::{AWKWARD_TITLE, assert_holds, in_browser, project};

test_in_each_browser!(the_page_keeps_output_as_text_lists_failures_first_and_filters);

/// Enough stories to fill more than the list's first page. The first two cover requirements.
fn stories() -> String {
    let mut recipe = "id = 'stories'\ntitle = 'Stories'\n".to_owned();
    for number in 1..=200 {
        let (requirements, check) = match number {
            1 => ("['FR-001', 'FR-002']", "true"),
            2 => ("['FR-002']", "false"),
            _ => ("[]", "true"),
        };
        let _ = writeln!(
            recipe,
            "[[stories]]\nid = 'US-{number:03}'\nrequirements = {requirements}\n\
             text = 'As a reader, I want a row, so that I scroll'\n\
             verify = {{ kind = 'command', text = '{check}' }}"
        );
    }
    recipe
}

fn the_page_keeps_output_as_text_lists_failures_first_and_filters(browser: &str) {
    let project = project().file("recipes/stories.toml", stories());
    let ran = project.uat(&["run"]).exits(1);
    let seen = in_browser(browser, "read_page.mjs", &[ran.out.join("report.html")]);
    let seen: Value = serde_json::from_str(&seen).unwrap();
    let ids = |key: &str| serde_json::from_value::<Vec<String>>(seen[key].clone()).unwrap();

    assert_eq!((&seen["errors"], &seen["requests"]), (&json!([]), &json!([])));
    assert_eq!(seen["outcome"], "Failed");
    assert_eq!(seen["injected"], 0);
    assert_eq!(seen["overflows"], false, "the page is wider than a phone");
    assert_holds(
        seen["text"].as_str().unwrap(),
        &[
            AWKWARD_TITLE,
            "red nul:␀",
            "\n</script><img src=x onerror=\"document.title='ran'\">\n",
            "Expected\nstdout == \"tidy\"",
            "recipes/shop.toml:12:",
        ],
    );

    let first = ["shop/prints", "shop/reads", "shop/errs", "US-002", "shop/later", "shop/looks"];
    assert_eq!(ids("listed")[..6], first);
    assert_eq!((ids("listed").len(), &seen["afterMore"]), (200, &json!(206)));
    assert_eq!(ids("passed")[..3], ["shop/opens", "US-001", "US-003"]);
    assert_eq!(ids("filtered"), ["shop/looks"]);
    assert_eq!(seen["focused"], "shop/reads");
    assert_holds(seen["linked"].as_str().unwrap(), &["echo open"]);
    assert_eq!(ids("requirements"), ["FR-001", "VERIFIED", "FR-002", "FAILED"]);
}
