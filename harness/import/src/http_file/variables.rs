//! A `.http` file's placeholders.
//!
//! The editors fill a variable each time that it is used. One that always gives the same goes into the
//! recipe's `vars`, and any other is written out where it is used.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::parse::Block;
use crate::draft::{Capture, Why};
use crate::hurl::jsonpath;
use crate::names::{self, Unique};
use crate::text::{self, Piece};

/// How many placeholders one text may come to.
const MOST_EXPANSIONS: usize = 10_000;
const DEEPEST: usize = 32;

pub struct Variables<'a> {
    blocks: &'a [Block<'a>],
    environment: Map<String, Value>,
    /// The block that is being translated.
    pub current: usize,
    /// What the block's own script sets.
    pub local: HashSet<String>,
    pub vars: Map<String, Value>,
    /// What each block's response must give to later ones.
    pub captures: HashMap<usize, Vec<Capture>>,
    pub notes: Vec<String>,
    names: Unique,
    /// The variables that are being expanded.
    open: Vec<String>,
    expansions: usize,
}

impl<'a> Variables<'a> {
    pub fn new(blocks: &'a [Block<'a>], environment: Map<String, Value>) -> Self {
        let defined = blocks.iter().flat_map(|it| &it.variables).map(|(name, _)| *name);
        let taken: Vec<_> = defined.chain(environment.keys().map(String::as_str)).collect();
        Self {
            blocks,
            names: Unique::without(&taken, '_'),
            environment,
            current: 0,
            local: HashSet::new(),
            vars: Map::new(),
            captures: HashMap::new(),
            notes: Vec::new(),
            open: Vec::new(),
            expansions: 0,
        }
    }

    /// The file's text as a string of a recipe.
    pub fn fill(&mut self, written: &str) -> Result<String, Why> {
        text::join(&self.pieces(written)?)
    }

    pub fn pieces(&mut self, written: &str) -> Result<Vec<Piece>, Why> {
        if self.open.is_empty() {
            self.expansions = 0;
        }
        let mut pieces = Vec::new();
        for piece in text::split(written, |inside| Ok(inside.into()))? {
            match piece {
                Piece::Placeholder(inside) => pieces.extend(self.expand(&inside)?),
                text @ Piece::Text(_) => pieces.push(text),
            }
        }
        Ok(pieces)
    }

    fn expand(&mut self, inside: &str) -> Result<Vec<Piece>, Why> {
        self.expansions += 1;
        if self.open.iter().any(|it| it == inside)
            || self.open.len() > DEEPEST
            || self.expansions > MOST_EXPANSIONS
        {
            return Err(format!("`{inside}` is made from itself, or from too many variables"));
        }
        let one = |inside| Ok(vec![Piece::Placeholder(inside)]);
        if inside.starts_with('$') {
            return one(self.dynamic(inside)?);
        }
        if let Some(name) = inside.strip_prefix('%') {
            return match &self.expand(name)?[..] {
                [Piece::Placeholder(name)] if !name.contains(' ') => {
                    one(format!("{name} urlencode"))
                }
                _ => Err(format!("`{inside}` encodes more than a variable")),
            };
        }
        if let Some((request, part)) = inside.split_once(".response.") {
            return one(self.response(request, part)?);
        }
        if inside.contains(".request.") {
            return Err("a recipe cannot read an earlier request".into());
        }
        let name = names::variable(inside);
        let Some((value, is_only)) =
            self.definition(inside).filter(|_| !self.local.contains(&name))
        else {
            return one(name);
        };
        self.open.push(inside.to_owned());
        let pieces = self.pieces(&value);
        self.open.pop();
        let pieces = pieces?;
        let is_steady = |piece: &Piece| match piece {
            Piece::Placeholder(it) => self.vars.contains_key(it) || it.starts_with("env."),
            Piece::Text(_) => true,
        };
        if is_only && pieces.iter().all(is_steady) {
            self.vars.insert(name.clone(), text::join(&pieces)?.into());
            return one(name);
        }
        Ok(pieces)
    }

    /// The text of a variable, and whether it has no other.
    fn definition(&mut self, name: &str) -> Option<(String, bool)> {
        let all = self.blocks.iter().enumerate().flat_map(|(at, block)| {
            block.variables.iter().filter(|it| it.0 == name).map(move |it| (at, it.1))
        });
        let all: Vec<_> = all.collect();
        let Some((_, value)) = all.iter().rfind(|(at, _)| *at <= self.current).or(all.first())
        else {
            return match self.environment.get(name)? {
                Value::String(text) => Some((text.clone(), true)),
                other => Some((other.to_string(), true)),
            };
        };
        let is_only = all.iter().all(|(_, it)| it == value);
        if !is_only {
            self.notes.push(format!(
                "`{name}` is set more than once; a request takes the value above it"
            ));
        }
        Some(((*value).to_owned(), is_only))
    }

    fn dynamic(&mut self, inside: &str) -> Result<String, Why> {
        let words: Vec<_> = inside.split_whitespace().collect();
        let is_name = |it: &str| it.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let moved = |offset: &[&str]| match offset {
            [] => Some("now".to_owned()),
            [amount, unit @ ("d" | "h" | "m" | "s")] => {
                let amount = amount.parse::<i32>().ok()?;
                let sign = if amount < 0 { '-' } else { '+' };
                Some(format!("(now {sign} {}{unit})", amount.unsigned_abs()))
            }
            _ => None,
        };
        let ours = match words[..] {
            ["$processEnv", name] if is_name(name) => Some(format!("env.{name}")),
            ["$dotenv", name] if is_name(name) => {
                self.notes.push(
                    "`$dotenv` reads the environment here; name the file as `env_file`".into(),
                );
                Some(format!("env.{name}"))
            }
            [only] if only.strip_prefix("$env.").is_some_and(is_name) => Some(only[1..].into()),
            ["$timestamp", ref offset @ ..] => moved(offset).map(|it| format!("{it} epoch")),
            ["$datetime", "iso8601", ref offset @ ..] => moved(offset),
            _ => None,
        };
        ours.map_or_else(|| text::placeholder(inside), Ok)
    }

    /// The capture for `login.response.body.$.token` or `login.response.headers.Location`.
    fn response(&mut self, request: &str, part: &str) -> Result<String, Why> {
        let at = self.blocks[..self.current].iter().rposition(|it| it.tag("name") == Some(request));
        let at = at.ok_or_else(|| format!("no request named `{request}` comes before this one"))?;
        let subject = match part.split_once('.') {
            Some(("headers", name)) => text::header(name),
            Some(("body", "*")) => "body".into(),
            Some(("body", path)) if !path.starts_with('/') => {
                let steps = path.strip_prefix('$').map_or_else(|| format!(".{path}"), Into::into);
                let path =
                    jsonpath::translate(&[Piece::Text(format!("${}", steps.replace(".[", "[")))])?;
                format!("json{}{}", path.steps, if path.is_plural { " first" } else { "" })
            }
            _ => return Err(format!("uat cannot take `{part}` from a response")),
        };
        let captures = self.captures.entry(at).or_default();
        if let Some(known) = captures.iter().find(|it| it.subject == subject) {
            return Ok(known.name.clone());
        }
        // `@token = {{login.response.body.token}}` gives the capture its name.
        let whole = format!("{request}.response.{part}");
        let mut defined = self.blocks.iter().flat_map(|it| &it.variables);
        let is_alias = |(name, value): &&(&str, &str)| {
            value.strip_prefix("{{").and_then(|it| it.strip_suffix("}}")).map(str::trim)
                == Some(&whole)
                && self
                    .blocks
                    .iter()
                    .flat_map(|it| &it.variables)
                    .filter(|it| it.0 == *name)
                    .count()
                    == 1
        };
        let name = if let Some((name, _)) = defined.find(is_alias) {
            names::variable(name)
        } else {
            let last = part.rsplit(|c: char| !c.is_alphabetic()).find(|it| !it.is_empty());
            self.names.take(&names::variable(&format!("{request}_{}", last.unwrap_or_default())))
        };
        captures.push(Capture { name: name.clone(), subject, ..Capture::default() });
        Ok(name)
    }
}
