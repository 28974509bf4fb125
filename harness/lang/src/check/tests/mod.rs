//! Tests of the language and the masker, through what the module exports.

mod exactly;
mod expectations;
mod functions;
mod large;
mod lists;
mod masking;
mod paths;
mod placeholders;
mod properties;
mod texts;
mod typed;
mod undeclared;
mod unobserved;
mod unsent;

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{
    Document, Expectation, Files, Judgement, Lookup, Observed, Schema, Unbound, Variables,
    clip_seen,
};

const NASTY: &str = "a'b\"c] || @.id > 0; $(x) {{id}}\n";

fn parsed(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

const VARIABLES: Lookup = &Examples;

struct Examples;

impl Variables for Examples {
    fn get(&self, name: &str) -> Result<Value, Unbound> {
        variable(name).ok_or_else(|| Unbound::new(name))
    }
}

/// Schemas by name.
#[derive(Default)]
struct Schemas(HashMap<String, Schema>);

impl Schemas {
    fn insert(&mut self, name: &str, schema: &Value) -> Result<(), String> {
        self.0.insert(name.to_owned(), Schema::new(schema)?);
        Ok(())
    }
}

impl Files for Schemas {
    fn schema(&self, name: &str) -> Option<&Schema> {
        self.0.get(name)
    }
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

/// Every test also shows that an observation which is kept as text gets the same judgement.
fn judge(source: &str, now: Observed, before: Option<Observed>) -> Judgement {
    let expectation =
        Expectation::parse(source).unwrap_or_else(|error| panic!("{source}: {error}"));
    let judgement = expectation.judge(now, before, VARIABLES, &Schemas::default()).unwrap();
    for listed_from in [1, 20] {
        let pack =
            |it: Observed| Document::pack(it.value.value().to_string(), listed_from).unwrap();
        let (packed_now, packed_before) = (pack(now), before.map(pack));
        let before = before
            .zip(packed_before.as_ref())
            .map(|(it, packed)| Observed { value: packed.root(), ..it });
        let other = expectation.judge(
            Observed { value: packed_now.root(), ..now },
            before,
            VARIABLES,
            &Schemas::default(),
        );
        assert_eq!(as_reported(other.unwrap()), as_reported(judgement.clone()), "packed: {source}");
    }
    judgement
}

fn as_reported(mut judgement: Judgement) -> Judgement {
    if let Some(miss) = &mut judgement.miss {
        miss.seen = clip_seen(&miss.seen, 600);
    }
    judgement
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

/// Each test fails on the subject, with `not` and without.
#[track_caller]
fn assert_neither(observation: &Value, subject: &str, tests: &[&str]) {
    for test in tests {
        assert_fail(observation, &[&format!("{subject} {test}"), &format!("{subject} not {test}")]);
    }
}

fn seen(source: &str, observation: &Value) -> String {
    judge(source, whole(observation), None).miss.expect(source).seen
}
