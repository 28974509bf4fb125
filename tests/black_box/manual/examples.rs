//! Every recipe and uat.toml example in the manual passes `uat lint`.
//!
//! Each `toml` block is ours, unless it opens with a comment that names another file, such as
//! `# Cargo.toml`. Its top-level keys say what it is a piece of, and it is completed to match.
//! What examples name and do not show is in tests/fixtures/manual, or in [`VARIABLES`].

use serde_json::Value;
use toml::de::{DeTable, DeValue};
use uat_tests::{Sandbox, workspace};

use super::page::{Block, Page};
use crate::plugins::rig::{build_outside, copy_in};

/// The variables that an example may use without setting them.
const VARIABLES: &str =
    "at book created customer_token id least member name order password stage stock title token";
/// Parts of the only warnings that an example may get: it names a file or a case that is elsewhere.
const ABSENCES: [&str; 2] = ["there is no ", " names no "];

const CONFIG: &str = include_str!("../../fixtures/manual/uat.toml");
const PYTHON_SDK: &str = include_str!("../../../harness/templates/plugin/python/uat_plugin.py");
const GRPC_LIBRARY: &str = "tools/libuat_grpc_plugin.so";

const APP: &str = "[app]\nstart = 'true'\n";
const RECIPE: &str = "id = 'example'\ntitle = 'An example'\n";
const STEP: &str = "[[steps]]\nid = 'example'\ntitle = 'An example'\n";
const STORY: &str = "[[stories]]\nid = 'example'\ntext = 'An example'\n";
const VERIFY: &str = "verify = { kind = 'command', text = 'true' }\n";

struct Linter {
    sandbox: Sandbox,
    config_schema: Value,
    recipe_schema: Value,
}

impl Linter {
    fn new(sandbox: Sandbox) -> Self {
        copy_in(&sandbox, "tests/fixtures/manual");
        sandbox.write("uat_plugin.py", PYTHON_SDK);
        let schema = |name| serde_json::from_str(&sandbox.uat(&["schema", name]).stdout).unwrap();
        Self { config_schema: schema("config"), recipe_schema: schema("recipe"), sandbox }
    }

    /// The uat.toml and the recipe that hold a piece of TOML.
    fn complete(&self, topic: &str, text: &str, table: &DeTable) -> (String, String) {
        let has = |key: &str| table.contains_key(key);
        let fits = |schema: &Value| {
            table.keys().all(|key| schema["properties"].get(&**key.get_ref()).is_some())
        };
        let unless = |key: &str, filler: &str| if has(key) { "" } else { filler }.to_owned();
        let any_recipe = format!("{RECIPE}{STORY}{VERIFY}");

        if fits(&self.config_schema) {
            return (
                format!("{text}{}", unless("app", APP)),
                any_recipe + &uses_of_verifiers(table),
            );
        }
        if fits(&self.config_schema["definitions"]["Process"]) {
            return (format!("{APP}{text}"), any_recipe);
        }
        let recipe = if fits(&self.recipe_schema) {
            // `[[steps.verify]]` with no `[[steps]]` above it makes `steps` a table.
            let is_open = |key: &str| table.get(key).is_some_and(|it| it.get_ref().is_table());
            let head = unless("id", RECIPE);
            if is_open("steps") {
                format!("{head}{STEP}{text}")
            } else if is_open("stories") {
                format!("{head}{STORY}{text}")
            } else if has("steps") || has("stories") {
                format!("{head}{text}")
            } else {
                format!("{head}{text}{STORY}{VERIFY}")
            }
        } else if fits(&self.recipe_schema["definitions"]["Story"]) && !has("text") {
            format!("{RECIPE}{STORY}{}{text}", unless("verify", VERIFY))
        } else {
            let kind = if is_first_party(topic) { topic } else { "http" };
            let (kind, any_text) = (format!("kind = '{kind}'\n"), any_text(kind));
            let (kind, any_text) = (unless("kind", &kind), unless("text", any_text));
            format!("{RECIPE}{STORY}[[stories.scenario]]\n{kind}{any_text}{text}")
        };
        (CONFIG.to_owned(), recipe)
    }

    /// What lint has against a block of the page `topic`, if anything.
    fn objection(&self, topic: &str, block: &Block) -> Option<String> {
        let (file, (config, recipe)) = match DeTable::parse(&block.text) {
            _ if block.language == "json" => ("example.json", (CONFIG.into(), block.text.clone())),
            Ok(table) => ("example.toml", self.complete(topic, &block.text, table.get_ref())),
            Err(error) => return Some(format!("{}: {error}", block.place)),
        };
        self.sandbox.write("uat.toml", &config);
        self.sandbox.write(file, &recipe);
        let mut command = self.sandbox.command(&["lint", file]);
        command.args(VARIABLES.split(' ').map(|name| format!("--var={name}=1")));
        if config.contains(&format!("[profiles.{topic}.")) {
            command.args(["--profile", topic]);
        }
        let ran = self.sandbox.ran(&command.output().unwrap());
        let mut warnings = ran.stderr.lines().filter(|it| it.starts_with("warning:"));
        let is_sound = ran.code == Some(0)
            && warnings.all(|line| ABSENCES.iter().any(|absence| line.contains(absence)));
        (!is_sound).then(|| format!("{}, completed to\n{recipe}{ran}", block.place))
    }

    /// Lints the manual's examples that need gRPC, or else the others, and counts them.
    fn lint_the_manual(&self, grpc: bool) -> usize {
        let (mut count, mut objections) = (0, Vec::new());
        for page in Page::all() {
            for block in page.blocks().iter().filter(|it| is_ours(it)) {
                if grpc == (page.topic() == "grpc" || block.text.contains("grpc")) {
                    count += 1;
                    objections.extend(self.objection(page.topic(), block));
                }
            }
        }
        assert!(objections.is_empty(), "{}", objections.join("\n\n"));
        count
    }
}

fn is_ours(block: &Block) -> bool {
    if block.language == "json" {
        let value = serde_json::from_str::<Value>(&block.text).unwrap_or_default();
        return value["title"].is_string()
            && (value["steps"].is_array() || value["stories"].is_array());
    }
    let comment = block.text.lines().next().and_then(|it| it.strip_prefix("# "));
    let file = comment.filter(|it| it.rsplit('.').next() == Some("toml") && !it.contains(' '));
    let is_our_file =
        |file: &str| ["uat.toml", "recipes/", "flows/"].iter().any(|it| file.starts_with(it));
    block.language == "toml" && file.is_none_or(is_our_file)
}

fn is_first_party(plugin: &str) -> bool {
    workspace().join(format!("docs/verifiers/{plugin}.md")).exists()
}

fn any_text(plugin: &str) -> &'static str {
    match plugin {
        "sql" => "text = 'select 1'\n",
        "grpc" => "text = 'shop.Books/Get'\n",
        _ => "text = '/'\n",
    }
}

/// A check for each first-party verifier of a uat.toml, since lint skips the settings of unused ones.
fn uses_of_verifiers(config: &DeTable) -> String {
    let verifiers = config.get("verifiers").and_then(|it| it.get_ref().as_table());
    let mut checks = Vec::new();
    for (kind, settings) in verifiers.into_iter().flatten() {
        let kind: &str = kind.get_ref();
        let plugin = settings.get_ref().get("plugin").map(toml::Spanned::get_ref);
        let plugin = plugin.and_then(DeValue::as_str).unwrap_or(kind);
        if is_first_party(plugin) {
            checks.push(format!("[[stories.scenario]]\nkind = '{kind}'\n{}", any_text(plugin)));
        }
    }
    checks.concat()
}

#[test]
fn every_example_passes_lint() {
    let count = Linter::new(Sandbox::new()).lint_the_manual(false);
    assert!(count >= 100, "only {count} examples were found");
}

#[test]
fn so_does_every_example_for_the_grpc_library() {
    let library = build_outside("plugins/grpc", "uat_grpc_plugin");
    let linter = Linter::new(Sandbox::new().env("UAT_PLUGIN_PATH", &library));
    std::os::unix::fs::symlink(library, linter.sandbox.path(GRPC_LIBRARY)).unwrap();
    let count = linter.lint_the_manual(true);
    assert!(count >= 5, "only {count} examples were found");
}

#[test]
fn a_mistake_is_found_in_each_sort_of_piece_and_another_tools_file_is_left_alone() {
    let block = |language: &str, text: &str| {
        let page = Page { path: "page.md".into(), text: format!("```{language}\n{text}\n```\n") };
        page.blocks().remove(0)
    };
    let linter = Linter::new(Sandbox::new());
    for (language, text, complaint) in [
        ("toml", "expect = [", "page.md:1"),
        ("toml", "[app]\nstrat = 'x'", "`strat`"),
        ("toml", "[verifiers.http]\nheadres = {}", "headres"),
        ("toml", "ready_timeout = 'soon'", "soon"),
        ("toml", "[[steps.verify]]\nkind = 'htp'", "`htp`"),
        ("toml", "tags = ['a']\nif = '{{stagee}} == 1'", "`stagee`"),
        ("toml", "expect = ['jsn.id == 1']", "jsn"),
        ("toml", "[package]\nname = 'a'", "package"),
        ("json", r#"{ "id": "a", "title": "A", "steps": [{ "titel": "B" }] }"#, "`titel`"),
    ] {
        let block = block(language, text);
        let objection = linter.objection("page", &block).unwrap_or_default();
        let said = objection.rsplit("--- stdout").next().unwrap();
        assert!(is_ours(&block) && said.contains(complaint), "{text} gave {objection}");
    }
    assert!(!is_ours(&block("toml", "# Cargo.toml\n[package]")));
    assert!(
        is_ours(&block("toml", "# recipes/a.toml")) && is_ours(&block("toml", "# in uat.toml"))
    );
}
