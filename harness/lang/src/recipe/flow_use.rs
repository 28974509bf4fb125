//! A `use` check, and how it is read from a file.

use serde_json::Value;

use super::check::{condition, frame, variable_name};
use super::file::{CaptureFile, CheckFile};
use super::{Frame, Rename};
use crate::check::{Condition, JsonTemplate, did_you_mean};
use crate::source::{At, Entries, Located, Reporter, TextOr};

const KEYS: [&str; 8] = ["with", "vars", "if", "each", "until", "max", "capture", "secret"];

const DEFAULT_ROUNDS: u32 = 100;
const MOST_ROUNDS: u32 = 100_000;

#[derive(Debug, Clone)]
pub(super) struct FlowUse {
    pub flow: Located<String>,
    pub with: Frame,
    pub vars: Frame,
    pub condition: Option<Located<Condition>>,
    pub rounds: Rounds,
    pub renames: Vec<Rename>,
}

#[derive(Debug, Clone)]
pub(super) enum Rounds {
    One,
    /// `each`, with its items written out.
    Listed(Vec<Located<JsonTemplate>>),
    /// `each`, with a placeholder.
    Each(Located<JsonTemplate>),
    Until(Located<Condition>, u32),
}

impl FlowUse {
    /// The keys of a use are no fields of [`CheckFile`], since a verifier may have them as parameters.
    pub fn read(flow: At<String>, file: CheckFile, reporter: &mut Reporter) -> Self {
        let of_a_verifier = [&file.kind, &file.text, &file.timeout, &file.within, &file.holds];
        if of_a_verifier.iter().any(|it| it.is_some())
            || file.retry.is_some()
            || !file.expect.0.is_empty()
        {
            let keys = KEYS.map(|key| format!("`{key}`")).join(", ");
            reporter.error(
                flow.span,
                format!("`use` stands for a flow's checks, and takes only {keys}"),
            );
        }
        let (mut vars, mut each, mut until, mut max) = (None, None, None, None);
        for (key, value) in file.params.0 {
            match key.as_str() {
                "vars" => vars = Some(value),
                "each" => each = Some(value),
                "until" => until = Some(value),
                "max" => max = Some(value),
                other => {
                    let help = did_you_mean(other, KEYS)
                        .unwrap_or_else(|| format!("the keys here are {}", KEYS.join(", ")));
                    let message = format!("unknown key `{other}` beside `use`");
                    reporter.error_with(key.span, message, Some(help));
                }
            }
        }
        let mut renames = Vec::new();
        read_renames(file.capture, false, &mut renames, reporter);
        read_renames(file.secret, true, &mut renames, reporter);
        Self {
            flow: reporter.locate(flow.span, flow.value),
            with: frame(file.with.map(|it| it.value).unwrap_or_default(), reporter),
            vars: vars.map(|it| read_vars(it, reporter)).unwrap_or_default(),
            condition: condition(file.condition, reporter),
            rounds: read_rounds(each, until, max, reporter),
            renames,
        }
    }
}

fn read_vars(At { span, value }: At<Value>, reporter: &mut Reporter) -> Frame {
    let Value::Object(table) = value else {
        reporter.error(span, "`vars`: expected a table");
        return Frame::default();
    };
    let entry = |(name, value)| (At { span, value: name }, At { span, value });
    frame(Entries(table.into_iter().map(entry).collect()), reporter)
}

fn read_rounds(
    each: Option<At<Value>>,
    until: Option<At<Value>>,
    max: Option<At<Value>>,
    reporter: &mut Reporter,
) -> Rounds {
    if let (Some(max), None) = (&max, &until) {
        reporter.error(max.span, "`max` goes with `until`");
    }
    match (each, until) {
        (None, None) => Rounds::One,
        (Some(each), None) => read_each(&each, reporter),
        (Some(_), Some(until)) => {
            reporter.error(until.span, "give either `each` or `until`, not both");
            Rounds::One
        }
        (None, Some(At { span, value: Value::String(value) })) => {
            let max = max.map_or(DEFAULT_ROUNDS, |it| read_max(&it, reporter));
            let until = condition(Some(At { span, value }), reporter);
            until.map_or(Rounds::One, |it| Rounds::Until(it, max))
        }
        (None, Some(other)) => {
            reporter.error(other.span, "`until` is a condition, such as \"{{next}} == null\"");
            Rounds::One
        }
    }
}

fn read_each(each: &At<Value>, reporter: &mut Reporter) -> Rounds {
    let template = |value| reporter.locate(each.span, JsonTemplate::parse(value));
    let message = match &each.value {
        Value::Array(items) if items.is_empty() => {
            "`each` has no items, so the flow would never play"
        }
        Value::Array(items) => return Rounds::Listed(items.iter().map(template).collect()),
        Value::String(text) if text.starts_with("{{") && text.ends_with("}}") => {
            return Rounds::Each(template(&each.value));
        }
        _ => "beside `use`, `each` is a list, or a placeholder for one, such as \"{{ids}}\"",
    };
    reporter.error(each.span, message);
    Rounds::One
}

fn read_max(max: &At<Value>, reporter: &mut Reporter) -> u32 {
    let rounds = max.as_u64().and_then(|it| u32::try_from(it).ok());
    rounds.filter(|it| (1..=MOST_ROUNDS).contains(it)).unwrap_or_else(|| {
        reporter.error(max.span, format!("`max` is a whole number from 1 to {MOST_ROUNDS}"));
        DEFAULT_ROUNDS
    })
}

fn read_renames(
    entries: Entries<At<TextOr<CaptureFile>>>,
    secret: bool,
    renames: &mut Vec<Rename>,
    reporter: &mut Reporter,
) {
    for (name, source) in entries.0 {
        variable_name(&name, reporter);
        if renames.iter().any(|it| *it.name == name.value) {
            reporter.error(name.span, format!("`{}` is captured twice by this check", name.value));
        }
        match source.value {
            TextOr::Text(from) => renames.push(Rename {
                name: reporter.locate(name.span, name.value),
                from: reporter.locate(source.span, from),
                secret,
            }),
            TextOr::Other(_) => {
                reporter.error(source.span, "beside `use`, this names one of the flow's captures");
            }
        }
    }
}
