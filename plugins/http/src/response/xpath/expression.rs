//! Reads one XPath expression. A placeholder becomes a variable, so its value is never syntax.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use uat_plugin_api::{Literal, Part};
use xpath_eval::{EvaluationContext, Expr, QName, Value};

use super::names::{self, Names};
use super::node::Node;

/// The parser and the evaluator recurse, so these bound their stack.
const LONGEST: usize = 2000;
const DEEPEST: usize = 24;

/// A number with more digits may not survive as a float.
const EXACT_DIGITS: usize = 15;

/// Starts the name of a placeholder's variable, which ends in its index.
const VARIABLE: &str = "uat-placeholder-";

pub struct Expression {
    expr: Expr,
    values: Vec<Bound>,
    prefixes: BTreeSet<String>,
}

enum Bound {
    Text(String),
    Number(f64),
    Boolean(bool),
}

impl Expression {
    pub fn parse(parts: &[Part]) -> Result<Self, String> {
        let (source, values) = with_variables(parts)?;
        if source.len() > LONGEST {
            return Err(format!("it is longer than {LONGEST} bytes"));
        }
        let expr = xpath_eval::parse(&source).map_err(|error| {
            if values.is_empty() {
                format!("`{source}` is not XPath 1.0: {error}")
            } else {
                "it is not XPath 1.0; a placeholder is a value, and cannot be a name or a part of \
                 a path"
                    .to_owned()
            }
        })?;
        let Names { prefixes, variables, whole_predicates, .. } = names::of(&expr)?;
        if let Some(name) = variables.iter().find(|it| value_of(&values, it).is_none()) {
            return Err(format!("${name} has no value: use a placeholder"));
        }
        if whole_predicates.iter().any(|it| matches!(value_of(&values, it), Some(Bound::Text(_)))) {
            return Err("a placeholder alone in `[…]` must be a number, since any text would \
                        match every node"
                .into());
        }
        Ok(Self { expr, values, prefixes })
    }

    pub fn prefixes(&self) -> impl Iterator<Item = &str> {
        self.prefixes.iter().map(String::as_str)
    }

    pub fn gives_nodes(&self) -> bool {
        names::gives_nodes(&self.expr)
    }

    pub fn evaluate<'a>(
        &self,
        root: Node<'a>,
        namespaces: &BTreeMap<&str, String>,
    ) -> Result<Value<Node<'a>>, String> {
        let variable = |name: &QName| {
            Some(match value_of(&self.values, &name.local)? {
                Bound::Text(text) => Value::String(text.clone()),
                Bound::Number(number) => Value::Number(*number),
                Bound::Boolean(truth) => Value::Boolean(*truth),
            })
        };
        let namespace = |prefix: &str| namespaces.get(prefix).cloned();
        let mut context = EvaluationContext::new(root);
        context.variables = Some(&variable);
        context.namespaces = Some(&namespace);
        xpath_eval::evaluate(&self.expr, &context).map_err(|error| error.to_string())
    }
}

fn value_of<'a>(values: &'a [Bound], variable: &str) -> Option<&'a Bound> {
    values.get(variable.strip_prefix(VARIABLE)?.parse::<usize>().ok()?)
}

/// The source, with a variable for each bare placeholder and each quoted string that has one.
fn with_variables(parts: &[Part]) -> Result<(String, Vec<Bound>), String> {
    let (mut source, mut values, mut depth) = (String::new(), Vec::new(), 0_usize);
    // Each minus sign of a run nests too.
    let mut signs = 0;
    let mut bind = |source: &mut String, value| {
        source.extend([" $", VARIABLE, &values.len().to_string(), " "]);
        values.push(value);
    };
    // The open string's quote, its text so far, and whether a value is in it.
    let mut open: Option<(char, String, bool)> = None;
    for part in parts {
        if let Part::Value(value) = part {
            match (bare(value)?, &mut open) {
                (_, Some((_, text, has_value))) => {
                    text.push_str(&value.as_text());
                    *has_value = true;
                }
                (bound, None) => bind(&mut source, bound),
            }
            continue;
        }
        for c in part.as_text().chars() {
            match open.take() {
                Some((quote, text, true)) if c == quote => bind(&mut source, Bound::Text(text)),
                Some((quote, text, false)) if c == quote => {
                    source.extend([quote].into_iter().chain(text.chars()).chain([quote]));
                }
                Some((quote, mut text, has_value)) => {
                    text.push(c);
                    open = Some((quote, text, has_value));
                }
                None if matches!(c, '\'' | '"') => open = Some((c, String::new(), false)),
                None => {
                    depth += usize::from(matches!(c, '(' | '['));
                    depth = depth.saturating_sub(usize::from(matches!(c, ')' | ']')));
                    if !c.is_whitespace() {
                        signs = if c == '-' { signs + 1 } else { 0 };
                    }
                    if depth + signs > DEEPEST {
                        return Err(format!("it nests deeper than {DEEPEST} levels"));
                    }
                    source.push(c);
                }
            }
        }
    }
    if open.is_some() {
        return Err("a quote is not closed".into());
    }
    Ok((source, values))
}

/// A value outside quotes. Text that spells a number is one, as all that XML gives is text.
fn bare(value: &Literal) -> Result<Bound, String> {
    let text = match value.to_value() {
        Json::Bool(truth) => return Ok(Bound::Boolean(truth)),
        Json::String(_) | Json::Number(_) => value.as_text(),
        _ => return Err("a placeholder must give a string, a number or a boolean".into()),
    };
    let is_plain =
        text.len() <= EXACT_DIGITS && !text.contains(|c: char| c.is_alphabetic() || c == '+');
    Ok(match text.parse() {
        Ok(number) if is_plain => Bound::Number(number),
        _ => Bound::Text(text.into_owned()),
    })
}
