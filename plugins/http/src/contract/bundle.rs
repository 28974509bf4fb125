//! Makes one JSON Schema 2020-12 of an OpenAPI schema and all that it refers to.
//!
//! The result keeps the shape of the document, so that a place in it leads back to a line.

use std::collections::HashMap;

use serde_json::{Map, Value, json};
use uat_openapi::{Kind, Origin, View};

/// The keywords that hold a schema, a list of them, a table of them, or a plain value. All others
/// are remarks.
const ONE: &str = "not if then else items contains additionalProperties propertyNames \
    unevaluatedItems unevaluatedProperties";
const SEVERAL: &str = "allOf anyOf oneOf prefixItems";
const BY_NAME: &str = "properties patternProperties dependentSchemas";
const PLAIN: &str = "type enum const format pattern required dependentRequired multipleOf \
    minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems \
    uniqueItems minContains maxContains minProperties maxProperties";
/// Those of `ONE` that are about a value's items or properties.
const MEMBERS: &str = "items additionalProperties unevaluatedItems unevaluatedProperties";

/// A property is `readOnly` or `writeOnly` for one of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    Request,
    Response,
}

/// Why a schema cannot be used, and where.
pub type Fault = (String, Origin);

pub struct Bundle<'d> {
    /// The schemas under `$defs`, by their numbers. The first is the root.
    pub parts: Vec<View<'d>>,
    numbers: HashMap<usize, usize>,
    is_3_0: bool,
    direction: Direction,
}

impl<'d> Bundle<'d> {
    pub fn new(root: View<'d>, is_3_0: bool, direction: Direction) -> Self {
        Self { parts: vec![root], numbers: HashMap::new(), is_3_0, direction }
    }

    pub fn make(&mut self) -> Result<Value, Fault> {
        let mut made = Map::new();
        while let Some(part) = self.parts.get(made.len()).copied() {
            made.insert(made.len().to_string(), self.schema(part, &[])?);
        }
        Ok(json!({ "$ref": "#/$defs/0", "$defs": made }))
    }

    /// Where the document has what stands at `pointer` in the bundle, or the nearest thing above it.
    pub fn origin(&self, pointer: &str) -> Origin {
        let mut steps = pointer.split('/').skip(2);
        let part = steps.next().and_then(|it| self.parts.get(it.parse::<usize>().ok()?));
        let mut view = *part.unwrap_or(&self.parts[0]);
        let mut origin =
            view.entries().next().map_or_else(|| view.origin(), |it| view.origin_of(it.0));
        for step in steps.map(|it| it.replace("~1", "/").replace("~0", "~")) {
            if let Some(next) = view.get(&step) {
                (origin, view) = (view.origin_of(&step), next);
            } else if let Some(next) = step.parse().ok().and_then(|at| view.items().nth(at)) {
                (origin, view) = (next.origin(), next);
            }
        }
        origin
    }

    fn address(&mut self, target: View<'d>) -> Value {
        let number = *self.numbers.entry(target.identity()).or_insert_with(|| {
            self.parts.push(target);
            self.parts.len() - 1
        });
        format!("#/$defs/{number}").into()
    }

    /// `around` are the schemas that it is a branch of, whose properties it may require.
    fn schema(&mut self, schema: View<'d>, around: &[View<'d>]) -> Result<Value, Fault> {
        if !matches!(schema.node.kind, Kind::Table(_)) {
            // The validator refuses all but `true` and `false`.
            return Ok(schema.node.to_json());
        }
        let mut made = Map::new();
        if let Some(key) =
            ["$dynamicRef", "$recursiveRef"].into_iter().find(|it| schema.get(it).is_some())
        {
            return Err((format!("uat does not follow `{key}`"), schema.origin_of(key)));
        }
        if schema.get("$ref").is_some() {
            let target = schema.resolved().ok().and(schema.target());
            let fault = || ("this `$ref` leads to no schema".into(), schema.origin_of("$ref"));
            made.insert("$ref".into(), self.address(target.ok_or_else(fault)?));
        }
        // In 3.0, what stands beside a `$ref` does not count.
        if made.is_empty() || !self.is_3_0 {
            self.keywords(schema, &[around, &[schema]].concat(), &mut made)?;
            modernize(&mut made);
            self.discriminate(schema, &mut made);
        }
        if self.is_3_0 && schema.flag("nullable") == Some(true) {
            return Ok(json!({ "if": { "type": "null" }, "else": made }));
        }
        Ok(made.into())
    }

    fn keywords(
        &mut self,
        schema: View<'d>,
        around: &[View<'d>],
        made: &mut Map<String, Value>,
    ) -> Result<(), Fault> {
        for (key, value) in schema.entries() {
            let is_in = |keywords: &str| keywords.split(' ').any(|it| it == key);
            let value = match &value.node.kind {
                Kind::List(_) if key == "required" => {
                    let names = value.items().map(|it| it.node.to_json());
                    let mut kept = Vec::new();
                    for name in names
                        .filter(|it| !it.as_str().is_some_and(|it| self.is_excused(it, around)))
                    {
                        kept.extend((!kept.contains(&name)).then_some(name));
                    }
                    kept.into()
                }
                Kind::List(_) if is_in(SEVERAL) => {
                    let around = if key == "prefixItems" { &[] } else { around };
                    let item = |it| {
                        if key == "allOf" { self.schema(it, around) } else { self.part(it, around) }
                    };
                    value.items().map(item).collect::<Result<_, _>>()?
                }
                Kind::Table(_) if is_in(BY_NAME) => {
                    let entry =
                        |(name, it): (&str, View<'d>)| Ok((name.to_owned(), self.part(it, &[])?));
                    value.entries().map(entry).collect::<Result<_, Fault>>()?
                }
                _ if is_in(MEMBERS) => self.part(value, &[])?,
                _ if is_in(ONE) => self.schema(value, &[])?,
                _ if is_in(PLAIN) || is_in(SEVERAL) || is_in(BY_NAME) => value.node.to_json(),
                _ => continue,
            };
            made.insert(key.into(), value);
        }
        Ok(())
    }

    /// The schema of a property, an item or a branch. No response fits one that is `writeOnly`.
    fn part(&mut self, schema: View<'d>, around: &[View<'d>]) -> Result<Value, Fault> {
        if self.direction == Direction::Response && schema.is_marked("writeOnly") {
            return Ok(false.into());
        }
        self.schema(schema, around)
    }

    /// Whether a required property belongs only to the other direction.
    fn is_excused(&self, name: &str, around: &[View]) -> bool {
        let flag = if self.direction == Direction::Request { "readOnly" } else { "writeOnly" };
        let all = around.iter().flat_map(|it| it.conjuncts());
        all.filter_map(|it| it.get("properties")?.get(name)).any(|it| it.is_marked(flag))
    }

    /// Has the discriminator's property choose the branch, in place of trying each.
    fn discriminate(&mut self, schema: View<'d>, made: &mut Map<String, Value>) {
        let Some(keyword) = ["oneOf", "anyOf"].into_iter().find(|it| made.contains_key(*it)) else {
            return;
        };
        let Some((property, choices)) = choices(schema, keyword) else { return };
        let tags: Vec<_> = choices.iter().map(|(tag, _)| tag.clone()).collect();
        let mut rules = vec![json!({
            "type": "object", "required": [property], "properties": { property: { "enum": tags } }
        })];
        for (tag, target) in choices {
            let is_chosen = json!({
                "type": "object", "required": [property], "properties": { property: { "const": tag } }
            });
            let end = |it: View| it.resolved().unwrap_or(it).identity();
            let then = match schema.items_of(keyword).find(|it| end(*it) == end(target)) {
                // A branch may ask for more than its `$ref` does.
                Some(branch) if branch.entries().count() > 1 => {
                    json!({ "$ref": self.address(target), "allOf": [{ "$ref": self.address(branch) }] })
                }
                Some(_) => json!({ "$ref": self.address(target) }),
                // A mapping cannot add a branch.
                None => json!({ "$ref": self.address(target), "anyOf": made[keyword] }),
            };
            rules.push(json!({ "if": is_chosen, "then": then }));
        }
        made.remove(keyword);
        if let Value::Array(all) = made.entry("allOf").or_insert(json!([])) {
            all.extend(rules);
        }
    }
}

/// A discriminator's property, and the schema for each of its values. Nothing if a branch has no value.
fn choices<'d>(schema: View<'d>, keyword: &str) -> Option<(&'d str, Vec<(Value, View<'d>)>)> {
    let discriminator = schema.get("discriminator")?;
    let property = discriminator.text("propertyName")?;
    let mut choices = Vec::new();
    for (tag, name) in discriminator.entries_of("mapping") {
        let target = name.follow_mapping(name.node.as_str()?)?;
        // A key is text, even where the property is a number.
        let own = pinned(target, property)
            .into_iter()
            .find(|it| tag.parse::<Value>().is_ok_and(|read| read == *it));
        choices.push((own.unwrap_or(tag.into()), target));
    }
    for branch in schema.items_of(keyword) {
        let target = branch.target().unwrap_or(branch);
        if choices.iter().any(|(_, it)| it.identity() == target.identity()) {
            continue;
        }
        let mut tags = pinned(target, property);
        let name = branch.text("$ref").and_then(|it| it.rsplit('/').next()?.split('.').next());
        if let Some(name) = name.filter(|name| tags.is_empty() || tags.contains(&(*name).into())) {
            tags = vec![name.into()];
        }
        // Branches that share their list of values say nothing about which is meant.
        if tags.is_empty() || tags.iter().any(|tag| choices.iter().any(|(it, _)| it == tag)) {
            return None;
        }
        choices.extend(tags.into_iter().map(|tag| (tag, target)));
    }
    Some((property, choices))
}

/// The values to which a schema limits one of its properties.
fn pinned(schema: View, property: &str) -> Vec<Value> {
    let own = schema.conjuncts().into_iter().filter_map(|it| it.get("properties")?.get(property));
    let lists = own.flat_map(View::conjuncts).map(|it| {
        it.items_of("enum").chain(it.get("const")).map(|it| it.node.to_json()).collect::<Vec<_>>()
    });
    lists.filter(|it| !it.is_empty()).min_by_key(Vec::len).unwrap_or_default()
}

/// Says in JSON Schema what OpenAPI says in its own way about numbers.
fn modernize(made: &mut Map<String, Value>) {
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if made.get(flag).is_some_and(Value::is_boolean)
            && made.remove(flag) == Some(true.into())
            && let Some(bound) = made.remove(bound)
        {
            made.insert(flag.to_owned(), bound);
        }
    }
    let (least, most) = match made.get("format").and_then(Value::as_str) {
        Some("int32") => (i32::MIN.into(), i32::MAX.into()),
        Some("int64") => (i64::MIN, i64::MAX),
        _ => return,
    };
    let is_within = |bound: &Value| {
        let whole = bound.as_i64().or_else(|| format!("{:.0}", bound.as_f64()?).parse().ok());
        whole.is_some_and(|it| least < it && it < most)
    };
    for (key, limit, is_negative) in [("minimum", least, true), ("maximum", most, false)] {
        let is_wider = |bound: &Value| {
            bound.is_number()
                && !is_within(bound)
                && bound.to_string().starts_with('-') == is_negative
        };
        if made.get(key).is_none_or(is_wider) {
            made.insert(key.into(), limit.into());
        }
    }
}

/// Whether some text or some bytes could fail the schema.
pub fn constrains_text(schema: View) -> bool {
    let is_idle = |(key, value): (&str, View)| match (key, value.node.as_str()) {
        ("type", Some("string")) | ("format", Some("binary" | "byte")) | ("allOf", _) => true,
        _ => {
            ![ONE, SEVERAL, BY_NAME, PLAIN].iter().flat_map(|it| it.split(' ')).any(|it| it == key)
        }
    };
    let is_open = |it: &View| matches!(it.node.kind, Kind::Table(_) | Kind::Bool(true));
    !schema.conjuncts().iter().all(|it| is_open(it) && it.entries().all(is_idle))
}
