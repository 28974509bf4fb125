//! Finding a failure's evidence in the reports: the app's log, a browser's message, a screenshot.

use std::fmt::Write;

use uat_tests::{Sandbox, workspace};

use super::browsers::test_in_each_browser;
use super::{assert_holds, in_browser};

test_in_each_browser!(a_reader_finds_links_to_and_reads_the_evidence);

const APP: &str = r#"require("node:http").createServer((request, response) => {
  if (request.url !== "/crash") return response.setHeader("content-type", "text/html").end("<h1>Hello</h1>");
  const frames = Array.from({ length: 100 }, (_, at) => `    at frame${at + 1}\n`);
  require("node:fs").writeSync(1, `TypeError: no basket\n${frames.join("")}`);
  response.setHeader("content-type", "application/json").end(JSON.stringify({ error: "a\nb" }));
}).listen(process.argv[2], "127.0.0.1");
"#;

const STEPS: &str = r#"id = "shop"
title = "A shop"

[[steps]]
id = "crashes"
title = "It takes an order"
verify = { kind = "http", text = "GET /crash", expect = ["json == {}"] }

[[steps]]
id = "greets"
title = "It says goodbye"
scenario = [{ kind = "browser", text = "await page.goto('/')" }]
verify = [
  { kind = "browser", text = "await expect(page.locator('h1')).toHaveText('Bye', { timeout: 1000 })" },
  { kind = "browser", text = '''throw new Error('first\n' + '"'.repeat(900))''' },
]

[[steps]]
id = "looks"
title = "It looks clean"
verify = { kind = "manual", text = "the page looks clean" }

[[steps]]
id = "sings"
title = "It sings"
optional = true
verify = { kind = "manual", text = "it is in tune" }

[[steps]]
id = "a-b"
title = "It has a slug"
verify = { kind = "command", text = "true" }
"#;

/// A step whose id has the slug of `shop/a-b`, then stories with ids that resemble each other.
fn stories() -> String {
    let holds = "verify = { kind = 'command', text = 'true' }";
    let mut recipe = format!(
        "id = 'shop-a'\ntitle = 'More'\n[[steps]]\nid = 'b'\ntitle = 'Its twin'\n{holds}\n"
    );
    let rare = ["FR-003", "NFR-003", "FR-1", "FR-10"].map(|id| (id, "rare"));
    for (at, (requirement, word)) in rare.iter().chain(&[("FR-020", "common"); 60]).enumerate() {
        let _ = writeln!(
            recipe,
            "[[stories]]\nid = 'US-{:03}'\nrequirements = ['{requirement}']\n\
             text = 'As a reader, I want a {word} row, so that I scroll'\n{holds}",
            at + 1
        );
    }
    recipe
}

fn project() -> Sandbox {
    let playwright = workspace().join("node_modules/@playwright/test");
    let config = format!(
        "[app]\nstart = 'node app.js {{{{port}}}}'\nurl = 'http://127.0.0.1:{{{{port}}}}'\n\
         [verifiers.browser]\nplaywright = '{}'\n{}",
        playwright.display(),
        super::WAIVER
    );
    Sandbox::new()
        .file("uat.toml", config)
        .file("app.js", APP)
        .file("recipes/1.toml", STEPS)
        .file("recipes/2.toml", stories())
}

fn a_reader_finds_links_to_and_reads_the_evidence(browser: &str) {
    let ran = project().uat(&["run"]).exits(1);
    assert_holds(&ran.read("transcript.md"), &["id=\"us-008\"", "id=\"shop-a-b--6\""]);
    in_browser(browser, "use_page.mjs", &[ran.out.join("report.html")]);
}

#[test]
fn every_report_has_both_ends_of_a_long_log_and_names_the_rest() {
    let ran = project().uat(&["run", "--focus", "crashes"]).exits(1);
    let ends = ["TypeError: no basket\n", "at frame100\n"];
    for report in [&ran.stdout, &ran.read("junit.xml"), &ran.read("transcript.md")] {
        assert_holds(report, &ends);
    }
    assert_holds(&ran.stdout, &["… more in app.log"]);
    assert_holds(&ran.read("junit.xml"), &["[uat] 41 lines left out", "The whole log: "]);
    assert_holds(&ran.read("transcript.md"), &["[uat] 41 lines left out", "(app.log)"]);
    assert_holds(&ran.read("app.log"), &["at frame50\n"]);
}
