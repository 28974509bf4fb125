//! What each fuzz target does with its input. None may panic or hang, whatever the text.

use std::path::Path;

use uat_lang::check::{
    Capture, Condition, Expectation, Masker, NO_FILES, Observed, Template, Undeclared, VerifyText,
    known, parse_duration,
};
use uat_lang::source::{self, Diagnostics, Source};
use uat_plugin_api::serde_json::Value;
use uat_plugin_api::testing::Tester;
use uat_plugin_api::{Part, Verifier, json};

/// Stands in the input where a placeholder would.
const PLACEHOLDER: char = '§';
const NASTY: &str = "a'b\"c\\ $(x) `y` ]; --\n{{id}}";

pub fn expectations(text: &str) {
    let value = json!({ "v": { "a": [{ "a": 2, "b": "x" }, { "a": [null, "é"] }, 3.5] }, "s": "2026-01-02T03:04:05Z" });
    let lookup = known(|name| {
        Some(match name {
            "id" => json!(1),
            "now" => value["s"].clone(),
            "v" => value["v"].clone(),
            _ => json!(NASTY),
        })
    });
    let seen = Observed::whole(&value);
    if let Ok(expectation) = Expectation::parse(text)
        && let Ok(judged) = expectation.judge(seen, Some(seen), &lookup, NO_FILES)
        && expectation.why_it_cannot_fail(NO_FILES).is_some()
        && !text.contains("contains")
    {
        assert!(judged.miss.is_some(), "it cannot fail, and it held");
    }
    if let Ok(condition) = Condition::parse(text) {
        let _ = condition.holds(&lookup);
    }
    let _ = Template::parse(&format!("{{{{{text}}}}}")).text(&lookup);
    if let Ok(capture) = Capture::parse(text, None) {
        let _ = capture.take(seen, &lookup);
    }
    let _ = (Template::parse(text).text(&lookup), VerifyText::split(text), parse_duration(text));
    let _ = Undeclared::default().hide_in_answer(text);
}

pub fn curl(text: &str) {
    lint::<uat_http::Http>(&json!({}), text);
}

pub fn shell(text: &str) {
    let _ = uat_shell::line(&parts(text));
    lint::<uat_command::Command>(&json!({}), text);
}

pub fn sql(text: &str) {
    lint::<uat_sql::Sql>(&json!({ "url": "sqlite://never-opened.db" }), text);
}

pub fn source(text: &str) {
    let table = source::csv::parse(text).unwrap_or_default();
    assert!(table.rows.iter().all(|row| row.len() == table.columns.len()));
    for name in ["recipe.toml", "recipe.json", "schema.yaml"] {
        let mut found =
            match source::parse_data(&Source::new(Path::new(name), name, text.to_owned())) {
                Ok(tree) => {
                    let _: Value = tree.to_json();
                    Diagnostics::default()
                }
                Err(found) => found,
            };
        found.mask(&Masker::default());
        assert!(found.into_sorted().iter().all(|it| !it.render(false).is_empty()));
    }
}

fn parts(text: &str) -> Vec<Part> {
    let pieces = text.split(PLACEHOLDER).flat_map(|piece| [Part::value(NASTY), Part::text(piece)]);
    pieces.skip(1).collect()
}

/// Lint reads a check with the verifier's own parser, and sends and runs nothing.
fn lint<V: Verifier>(settings: &Value, text: &str) {
    let tester = Tester::<V>::open(settings).expect("the settings are sound");
    for read_only in [false, true] {
        if let Err(error) = tester.lint(parts(text), &json!({}), read_only) {
            assert!(!error.message.is_empty());
        }
    }
}
