//! The recipe that `uat init` writes: the strictest check that the project's files justify.

use uat_engine::project::{Process, Ready};
use uat_lang::recipe::write::{Writer, literal};

use super::route::{Promise, is_login};
use super::schema::Subject;
use super::survey::Survey;

const TIGHTEN: Option<&str> = Some(r#"tighten this: "status == 200", "body contains '…'""#);

/// A step of the recipe, which has one check.
struct Step {
    title: String,
    kind: &'static str,
    text: String,
    expect: &'static [&'static str],
    /// How to make the expectations stricter.
    advice: Option<&'static str>,
}

/// `name` is the recipe's path from the project's folder.
pub fn text(process: &Process, survey: Option<&Survey>, name: &str) -> String {
    let schema = format!("{}{}", "../".repeat(name.matches('/').count()), Subject::Recipe.file());
    let step = match &process.ready {
        Ready::Check(check)
            if process.start.is_none()
                && process.url.is_none()
                && &*check.kind.value == "command" =>
        {
            check.text.as_literal().map(command)
        }
        _ => None,
    };
    let mut requests = survey.map(|it| it.requests.clone()).unwrap_or_default();
    if requests.is_empty() {
        requests.push(("/".to_owned(), Promise::None));
    }
    let steps = step.map_or_else(|| requests.iter().map(request).collect(), |it| vec![it]);
    let mut recipe = Writer::default();
    recipe.schema(&schema).comment("A first recipe. Add steps to it, or more files beside it.");
    recipe.gap().key("id", "smoke").key("title", "The app runs");
    let second = if requests.last().is_some_and(|it| is_login(&it.0)) { "login" } else { "lists" };
    for (id, step) in ["answers", second].into_iter().zip(steps) {
        recipe.item(&["steps"]).key("id", id).key("title", step.title);
        recipe.item(&["steps", "verify"]).key("kind", step.kind).key("text", step.text);
        recipe.key("expect", step.expect);
        if let Some(advice) = step.advice {
            recipe.remark(advice);
        }
    }
    recipe.text()
}

fn command(line: &str) -> Step {
    Step {
        title: "The program runs and prints something".to_owned(),
        kind: "command",
        text: format!("{} 2>&1", literal(line)),
        expect: &["exit_code == 0", "stdout length > 0"],
        advice: None,
    }
}

fn request((path, promise): &(String, Promise)) -> Step {
    let (outcome, expect, advice): (_, &[_], _) = match promise {
        Promise::Succeeds => ("succeeds", &["status < 400"], None),
        // A framework answers 400 by itself to a host name that it does not allow.
        Promise::TakesNoInput => {
            ("is served", &["status < 500", "status != 404", "status != 400"], TIGHTEN)
        }
        Promise::Exists => ("is served", &["status < 500", "status != 404"], TIGHTEN),
        Promise::None => (
            "gets an answer that is no server error",
            &["status < 500"],
            Some(r#"a 404 passes: name a real path, and expect "status == 200""#),
        ),
    };
    let text = format!("GET {path}");
    Step { title: format!("{text} {outcome}"), kind: "http", text, expect, advice }
}
