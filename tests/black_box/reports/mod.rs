//! The reports, read back by the programs that people read them with.

pub mod browsers;
mod coverage;
mod evidence;
mod github;
mod html;
mod junit;
mod terminal;
mod transcript;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use uat_tests::{Sandbox, workspace};

/// Output that would break each report, were it not treated as text.
const AWKWARD: &[u8] = b"\x1b[31mred\x1b[0m nul:\0 bad:\xff\xfe nonchar:\xef\xbf\xbe
cdata ]]> end
```
````
## not a heading
</script><img src=x onerror=\"document.title='ran'\">
::error::from the app
##[error]from the app
";

/// A case of each outcome. The title of `prints` is awkward as well as its output.
const RECIPE: &str = r#"id = "shop"
title = "A shop"

[[steps]]
id = "opens"
title = "It opens"
verify = { kind = "command", text = "echo open", expect = ["stdout == 'open'"] }

[[steps]]
id = "prints"
title = "<b>bold</b> *stars* `ticks` [a](b) | 100%, \"quoted\" ]]> ##[error]"
verify = { kind = "command", text = "cat awkward", expect = ["stdout == 'tidy'"] }

[[steps]]
id = "looks"
title = "It looks clean"
verify = { kind = "manual", text = "the page looks clean" }

[[steps]]
id = "reads"
title = "It reads well"
verify = { kind = "manual", text = "the page reads well" }

[[steps]]
id = "errs"
title = "A program is missing"
scenario = [{ kind = "command", argv = ["./no-such-program"] }]

[[steps]]
id = "later"
title = "It comes too late"
verify = { kind = "command", text = "true" }
"#;

const AWKWARD_TITLE: &str = r#"<b>bold</b> *stars* `ticks` [a](b) | 100%, "quoted" ]]> ##[error]"#;

const WAIVER: &str = r#"
[[waivers]]
case = "shop/looks"
gap = "No baseline yet"
lifted_by = "A screenshot comparison"
"#;

const OUTCOMES: [&str; 6] = [
    "shop/opens pass",
    "shop/prints fail EXPECTATION",
    "shop/looks waive UNVERIFIABLE",
    "shop/reads fail UNVERIFIABLE",
    "shop/errs fail VERIFIER_ERROR",
    "shop/later skip BLOCKED",
];

fn project() -> Sandbox {
    Sandbox::new()
        .file("uat.toml", WAIVER)
        .file("recipes/shop.toml", RECIPE)
        .file("awkward", AWKWARD)
}

/// The same project, with an app that prints the awkward output and dies.
fn project_whose_app_dies() -> Sandbox {
    let app = "[app]\nstart = \"cat awkward; exit 7\"\nurl = \"http://127.0.0.1:{{port}}\"\n";
    project().file("uat.toml", format!("{app}{WAIVER}"))
}

fn python() -> PathBuf {
    workspace().join("target/venv/bin/python")
}

fn script(name: &str) -> PathBuf {
    workspace().join("tests/black_box/reports").join(name)
}

/// Runs one of the scripts beside this file on a report, and returns the JSON that it prints.
pub fn read_with(interpreter: &Path, name: &str, report: &Path) -> Value {
    let output = Command::new(interpreter).arg(script(name)).arg(report).output();
    let output = output.expect("tests/setup installs the interpreter");
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).expect("the script prints JSON")
}

/// Has one of the scripts beside this file use pages in a browser, and returns what it prints.
fn in_browser(browser: &str, name: &str, pages: &[PathBuf]) -> String {
    let mut node = Command::new("node");
    let output =
        node.arg(script(name)).args(pages).env(browsers::BROWSER_VARIABLE, browser).output();
    let output = output.expect("tests/setup installs Node");
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
