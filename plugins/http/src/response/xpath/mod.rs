//! The `xpath` parameter: XPath 1.0 over an HTML or XML document.

mod expression;
mod names;
mod node;
mod tree;

use std::collections::BTreeMap;
use std::time::Instant;

use scraper::Html;
use serde_json::{Map, Value};
use uat_plugin_api::{Check, Error, Part};
use xpath_eval::Node as _;

use crate::mode::Mode;
use crate::params::Params;
use expression::Expression;
use node::{Budget, Node};
use tree::Tree;

/// Up to here, a float is exactly the whole number that it shows.
const EXACT: f64 = 9_007_199_254_740_992.0;

pub struct Queries {
    named: Vec<Query>,
    namespaces: BTreeMap<String, String>,
    is_strict: bool,
}

struct Query {
    name: String,
    expression: Expression,
    /// Every match as a list, rather than the first.
    all: bool,
}

impl Queries {
    pub fn parse(check: &Check<Params>, is_strict: bool, mode: Mode) -> Result<Self, Error> {
        let mut queries = Vec::new();
        for (name, value) in check.params.xpath.iter().flatten() {
            let invalid = |cause: &str| Error::invalid(format!("`xpath.{name}`: {cause}"));
            if check.params.select.as_ref().is_some_and(|select| select.contains_key(name)) {
                return Err(invalid("`select` has that name too"));
            }
            let (text, all) = match (value, value.as_array().map(Vec::as_slice)) {
                (Value::String(text), _) => (text, false),
                (_, Some([Value::String(text)])) => (text, true),
                _ => return Err(invalid("give an expression, or a list of one for every match")),
            };
            if !mode.knows(text) {
                continue;
            }
            let key = name.replace('~', "~0").replace('/', "~1");
            let pointer = format!("/xpath/{key}{}", if all { "/0" } else { "" });
            let expression = match check.param_parts.get(&pointer) {
                // A placeholder that stands alone holds the expression.
                Some(parts) if parts.len() > 1 => Expression::parse(parts),
                _ => Expression::parse(&[Part::text(text)]),
            };
            let expression = expression.map_err(|cause| invalid(&cause))?;
            if all && !expression.gives_nodes() {
                return Err(invalid("it gives one value, not matches: take it out of the list"));
            }
            queries.push(Query { name: name.clone(), expression, all });
        }
        Ok(Self { named: queries, namespaces: check.params.namespaces.clone(), is_strict })
    }

    pub fn is_empty(&self) -> bool {
        self.named.is_empty()
    }

    /// What each name finds, in at most `limit` bytes of text. The error says why it cannot be told.
    pub fn apply(
        &self,
        page: &Html,
        is_html: bool,
        deadline: Instant,
        limit: usize,
    ) -> Result<Map<String, Value>, String> {
        let tree = Tree { is_strict: self.is_strict, ..Tree::new(page, is_html)? };
        let (mut found, mut bytes_left) = (Map::new(), limit);
        for query in &self.named {
            let budget = Budget::new(&tree, deadline);
            let value =
                budget.run(|root| self.answer(query, &tree, root, &mut bytes_left)).flatten();
            let value = value.map_err(|cause| format!("`xpath.{}`: {cause}", query.name))?;
            found.extend(value.map(|value| (query.name.clone(), value)));
        }
        Ok(found)
    }

    fn answer(
        &self,
        query: &Query,
        tree: &Tree,
        root: Node,
        bytes_left: &mut usize,
    ) -> Result<Option<Value>, String> {
        let mut namespaces = BTreeMap::new();
        for prefix in query.expression.prefixes() {
            namespaces.insert(prefix, tree.namespace_for(prefix, &self.namespaces)?);
        }
        let mut kept = |text: String| {
            *bytes_left =
                bytes_left.checked_sub(text.len()).ok_or("what it finds is over the size limit")?;
            Ok::<_, String>(Value::String(text))
        };
        Ok(match query.expression.evaluate(root, &namespaces)? {
            xpath_eval::Value::NodeSet(nodes) => {
                let mut texts = nodes.into_iter().map(|node| kept(node.string_value()));
                if query.all {
                    Some(texts.collect::<Result<_, _>>()?)
                } else {
                    texts.next().transpose()?
                }
            }
            xpath_eval::Value::String(text) => Some(kept(text)?),
            xpath_eval::Value::Boolean(truth) => Some(truth.into()),
            xpath_eval::Value::Number(number) => as_json(number),
        })
    }
}

/// Nothing for NaN and the infinities, which JSON lacks.
#[expect(clippy::cast_possible_truncation, reason = "it is whole, and within range")]
fn as_json(number: f64) -> Option<Value> {
    if number.fract() == 0.0 && number.abs() <= EXACT {
        return Some((number as i64).into());
    }
    serde_json::Number::from_f64(number).map(Value::Number)
}
