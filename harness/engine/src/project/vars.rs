//! The variables that uat.toml and `--var` declare.

use std::collections::HashMap;

use serde_json::Value;
use uat_lang::check::JsonTemplate;
use uat_lang::recipe::file::Values;
use uat_lang::recipe::variable_name;
use uat_lang::source::{Located, Reporter};

/// How far variables may refer to variables. Past it, they are taken to form a cycle.
const DEPTH_LIMIT: usize = 32;

#[derive(Debug, Clone)]
pub enum Var {
    /// From `[vars]`: it may hold placeholders, which are filled only when it is used.
    Declared(Located<JsonTemplate>),
    /// From `--var`: taken as it is.
    Given(Value),
}

pub type Vars = HashMap<String, Var>;

pub(super) fn read(file: &Values, given: &[(String, String)], reporter: &mut Reporter) -> Vars {
    let mut vars = Vars::new();
    for (name, value) in &file.0 {
        variable_name(name, reporter);
        vars.insert(
            name.value.clone(),
            Var::Declared(reporter.locate(value.span, JsonTemplate::parse(value))),
        );
    }
    for (name, text) in given {
        // `--var count=3` over `count = 2` stays a number.
        let typed = file.0.iter().any(|(key, value)| key.value == *name && !value.is_string());
        let value = if typed { serde_json::from_str(text).ok() } else { None };
        vars.insert(name.clone(), Var::Given(value.unwrap_or_else(|| text.as_str().into())));
    }
    let mut depths = HashMap::new();
    let cyclic = file.0.iter().find(|(name, _)| depth(name, &vars, &mut depths, 0).is_none());
    if let Some((name, value)) = cyclic {
        let message = format!(
            "`{}` is defined through a cycle of variables, or more than {DEPTH_LIMIT} of them",
            name.value
        );
        reporter.error(value.span, message);
        vars.clear();
    }
    vars
}

/// How many variables deep `name` goes; nothing if that is past the limit.
fn depth<'a>(
    name: &'a str,
    vars: &'a Vars,
    known: &mut HashMap<&'a str, usize>,
    level: usize,
) -> Option<usize> {
    let Some(Var::Declared(template)) = vars.get(name) else { return Some(0) };
    let mut deepest = known.get(name).copied().unwrap_or(0);
    if deepest == 0 && level <= DEPTH_LIMIT {
        for inner in template.names() {
            deepest = deepest.max(depth(inner, vars, known, level + 1)?);
        }
        deepest += 1;
        known.insert(name, deepest);
    }
    (level + deepest <= DEPTH_LIMIT).then_some(deepest)
}
