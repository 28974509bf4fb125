//! The ways in which a request is varied, and the choice of those that a run tries.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Value, json};
use uat_plugin_api::request::{HttpRequest, WrittenCheck};

use super::credentials;
use super::input::{Input, inputs};
use super::target::Target;

pub const MISSING: &str = "missing";
const LONG: usize = 10_000;
const QUOTES: &str = r#"it's "quoted" `\ {{braces}} ${x} %s;--"#;
/// Several bytes, two UTF-16 units, a combining mark, right-to-left text, and letters that change
/// their length with their case.
const UNICODE: &str = "Zoë 漢字 😀 e\u{301} שלום İß";
const BOUNDARIES: [&str; 9] = [
    "0",
    "-1",
    "0.5",
    "2147483648",
    "9007199254740993",
    "9223372036854775807",
    "9223372036854775808",
    "-9223372036854775809",
    "1e308",
];

#[derive(Debug, Clone)]
pub struct Variation {
    /// As in `null`.
    pub name: String,
    pub change: Change,
    /// The check that sends it, if that is not the target's own. Only those that are tried get one.
    pub check: Option<WrittenCheck>,
}

#[derive(Debug, Clone)]
pub enum Change {
    /// Another value for the input, or none.
    Value(Arc<Input>, Option<Value>),
    /// Markup with an element of this name. Each has its own, as the app may store it.
    Markup(Arc<Input>, String),
    Twice,
    NoCredentials,
}

impl Variation {
    pub fn input(&self) -> Option<&Input> {
        match &self.change {
            Change::Value(input, _) | Change::Markup(input, _) => Some(input),
            Change::Twice | Change::NoCredentials => None,
        }
    }

    /// What takes the input's place.
    pub fn value(&self) -> Option<Value> {
        match &self.change {
            Change::Value(_, value) => value.clone(),
            Change::Markup(_, element) => Some(format!("\"'><{element}>").into()),
            Change::Twice | Change::NoCredentials => None,
        }
    }

    /// What it makes of a request.
    pub fn apply(&self, request: &HttpRequest) -> HttpRequest {
        match &self.change {
            Change::Value(input, _) | Change::Markup(input, _) => {
                input.put(request, self.value().as_ref())
            }
            Change::NoCredentials => credentials::leave_off(request),
            Change::Twice => request.clone(),
        }
    }

    /// As in `json.quantity: null`.
    pub fn describe(&self) -> String {
        self.input().map_or_else(|| self.name.clone(), |it| format!("{}: {}", it.name, self.name))
    }
}

/// Every variation of a target, in an order that `rng` chooses.
pub fn all(target: &Target, rng: &mut fastrand::Rng) -> Vec<Variation> {
    let mut all = Vec::new();
    let mut add =
        |name: &str, change| all.push(Variation { name: name.to_owned(), change, check: None });
    for input in inputs(target.request()).into_iter().map(Arc::new) {
        for (name, value) in values(&input) {
            if !value.as_ref().is_some_and(|it| input.has(it)) {
                add(&name, Change::Value(input.clone(), value));
            }
        }
        if !input.original.is_object() && !input.original.is_array() {
            add("markup", Change::Markup(input, format!("uat-{:05x}", rng.u32(..1 << 20))));
        }
    }
    if target.request().is_write() {
        add("double submit", Change::Twice);
    }
    if target.needs_credentials() {
        add("no credentials", Change::NoCredentials);
    }
    rng.shuffle(&mut all);
    all
}

fn values(input: &Input) -> Vec<(String, Option<Value>)> {
    let original = &input.original;
    let mut values = vec![("null", Value::Null)];
    if input.is_typed() {
        let types = [
            ("text", json!("text"), original.is_string() && !input.may_be_number()),
            ("a number", json!(12345), original.is_number()),
            ("a boolean", json!(true), original.is_boolean()),
            ("a list", json!(["text"]), false),
            ("an object", json!({ "key": "text" }), false),
        ];
        values.extend(types.into_iter().filter(|it| !it.2).map(|(name, value, _)| (name, value)));
    } else {
        values.extend(input.may_be_number().then(|| ("text", json!("text"))));
        values.push(("a number", json!(12345)));
    }
    match original {
        Value::Array(_) => values.push(("empty", json!([]))),
        Value::Object(_) => values.push(("empty", json!({}))),
        _ => values.extend([
            ("empty", json!("")),
            ("10,000 characters", json!("A".repeat(LONG))),
            ("quotes", json!(QUOTES)),
            ("Unicode", json!(UNICODE)),
            ("NUL", json!("a\0b")),
        ]),
    }
    if input.may_be_number() {
        values.extend(BOUNDARIES.map(|it| (it, serde_json::from_str(it).unwrap_or_default())));
    }
    let values = values.into_iter().map(|(name, value)| (name.to_owned(), Some(value)));
    values.chain([(MISSING.to_owned(), None)]).collect()
}

/// How many of each target's variations to try. Each shape of request takes one in turn, so that
/// many like requests cannot crowd the others out.
pub fn share(targets: &[Target], max: usize, rng: &mut fastrand::Rng) -> Vec<usize> {
    let mut queues = IndexMap::<&str, Vec<usize>>::new();
    for (at, target) in targets.iter().enumerate().rev() {
        let queue = queues.entry(&target.shape).or_default();
        queue.extend(std::iter::repeat_n(at, target.variations.len()));
    }
    let mut queues: Vec<_> = queues.into_values().collect();
    rng.shuffle(&mut queues);
    let (mut shares, mut left) = (vec![0; targets.len()], max);
    while left > 0 && !queues.is_empty() {
        for at in queues.iter_mut().filter_map(Vec::pop).take(left) {
            shares[at] += 1;
            left -= 1;
        }
        queues.retain(|queue| !queue.is_empty());
    }
    shares
}
