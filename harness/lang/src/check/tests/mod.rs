//! Tests of the language and the masker, through what the module exports.

mod expectations;
mod masking;
mod paths;
mod properties;
mod texts;
mod unobserved;

use serde_json::{Value, json};

use super::{Expectation, Judgement, Observed, Schemas};

const NASTY: &str = "a'b\"c] || @.id > 0; $(x) {{id}}\n";

fn parsed(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

fn variable(name: &str) -> Option<Value> {
    Some(match name {
        "id" => json!(7),
        "big" => parsed("9007199254740993"),
        "title" => json!("Dune"),
        "dots" => json!("a.c"),
        "nasty" => json!(NASTY),
        "env.HOME" => json!("/home"),
        _ => return None,
    })
}

fn whole(value: &Value) -> Observed<'_> {
    Observed::whole(value)
}

fn judge(source: &str, now: Observed, before: Option<Observed>) -> Judgement {
    let expectation =
        Expectation::parse(source).unwrap_or_else(|error| panic!("{source}: {error}"));
    expectation.judge(now, before, &variable, &Schemas::default()).unwrap()
}

#[track_caller]
fn assert_hold(observation: &Value, sources: &[&str]) {
    for source in sources {
        assert_eq!(judge(source, whole(observation), None).miss, None, "{source}");
    }
}

#[track_caller]
fn assert_fail(observation: &Value, sources: &[&str]) {
    for source in sources {
        assert!(judge(source, whole(observation), None).miss.is_some(), "{source} held");
    }
}

fn seen(source: &str, observation: &Value) -> String {
    judge(source, whole(observation), None).miss.expect(source).seen
}
