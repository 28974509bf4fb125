//! Writes steps as a recipe's checks, with the flows and the verifiers that those need.

use std::ops::Range;
use std::time::Duration;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use uat_lang::check::{JsonTemplate, Masker, NO_VARIABLES};
use uat_lang::recipe::{Backing, Block, Check, Frame, Repeat, Section, VerifierConfig, sections};
use uat_text::compact_duration;

use super::marked;
use super::step::Step;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const REDACTED: &str = "[REDACTED]";
/// Anything less would be written as zero.
const SHORTEST: Duration = Duration::from_millis(1);

pub struct StepWriter<'a> {
    masker: &'a Masker,
    /// The bad input, which is no secret even if the app puts it in a cookie.
    pub payload: String,
    /// Those that the original recipe spells out. The file names a variable for each.
    pub secrets: Vec<String>,
    /// Each has a name and its checks.
    pub flows: Vec<(String, Vec<Value>)>,
    /// The tables of the recipes' own instances, by kind.
    pub verifiers: IndexMap<String, Value>,
}

/// Steps that are being written.
struct List<'a> {
    steps: &'a [Step],
    checks: Vec<Check>,
    /// The place of the varied request, if it is among them.
    varied: Option<usize>,
}

impl<'a> StepWriter<'a> {
    pub fn new(masker: &'a Masker) -> Self {
        let (secrets, flows, verifiers) = (Vec::new(), Vec::new(), IndexMap::new());
        Self { masker, payload: String::new(), secrets, flows, verifiers }
    }

    /// The keys of each check of a list that plays `steps`.
    pub fn list(&mut self, steps: &[Step], varied: Option<usize>) -> Vec<Value> {
        let list =
            List { steps, checks: steps.iter().map(|it| it.check.clone()).collect(), varied };
        self.sections(&list, 0..steps.len(), 0)
    }

    fn sections(&mut self, list: &List, range: Range<usize>, depth: usize) -> Vec<Value> {
        let write = |section| match section {
            Section::Check(at) => self.step(&list.steps[at]),
            Section::Block(block, body) => self.block(block, list, body, depth + 1),
        };
        sections(&list.checks, range, depth).map(write).collect()
    }

    fn block(&mut self, block: &Block, list: &List, body: Range<usize>, depth: usize) -> Value {
        let checks = self.sections(list, body.clone(), depth);
        let mut keys = self.flow("flow", checks);
        let mut used: Vec<&str> = block.vars.iter().flat_map(|(_, it)| it.names()).collect();
        if !block.vars.is_empty() {
            keys["vars"] = self.vars(&block.vars);
        }
        if let Some(condition) = &block.condition {
            keys["if"] = self.expression(condition.source()).into();
            used.extend(condition.names());
        }
        match &block.repeat {
            Some(Repeat::Each { list, variable }) => {
                keys["each"] = self.template(list);
                keys["with"] = json!({ variable: "{{item}}" });
                used.extend(list.names());
            }
            // A request is varied in its first round, and nothing is played after it.
            Some(Repeat::Until { .. }) if list.varied.is_some_and(|it| body.contains(&it)) => {}
            Some(Repeat::Until { condition, max, frames }) => {
                keys["until"] = self.expression(condition.source()).into();
                keys["max"] = (*max).into();
                let mut names = condition.names();
                if let Some(with) = frames.last() {
                    keys["with"] = self.given(with, &mut names).into();
                }
                used.extend(names);
            }
            None => {}
        }
        for rename in &block.renames {
            if list.checks[body.clone()].iter().any(|it| it.captures(&rename.from)) {
                keys[if rename.secret { "secret" } else { "capture" }][&*rename.name] =
                    json!(*rename.from);
            }
        }
        self.under(&block.frames, used, keys)
    }

    /// Puts a check into a flow for each of `frames` that gives it a variable. Only the verifier knows
    /// how to escape a value in its text, so the value stays a variable.
    fn under<'f>(
        &mut self,
        frames: &'f [Frame],
        mut names: Vec<&'f str>,
        mut check: Value,
    ) -> Value {
        for frame in frames.iter().rev() {
            let with = self.given(frame, &mut names);
            if !with.is_empty() {
                check = self.flow("check", vec![check]);
                check["with"] = with.into();
            }
        }
        check
    }

    /// What `frame` gives to `names`, which become the names that are needed outside it.
    fn given<'f>(&mut self, frame: &'f Frame, names: &mut Vec<&'f str>) -> Map<String, Value> {
        let given: Vec<_> =
            frame.iter().filter(|(name, _)| names.contains(&name.as_str())).collect();
        names.retain(|name| given.iter().all(|(key, _)| key != name));
        names.extend(given.iter().flat_map(|(_, value)| value.names()));
        given.into_iter().map(|(name, value)| (name.clone(), self.template(value))).collect()
    }

    /// Adds a flow, and gives the keys of a check that uses it.
    fn flow(&mut self, stem: &str, checks: Vec<Value>) -> Value {
        let name = format!("{stem}-{}", self.flows.len() + 1);
        self.flows.push((name.clone(), checks));
        json!({ "use": name })
    }

    pub fn vars(&mut self, vars: &Frame) -> Value {
        vars.iter().map(|(name, value)| (name.clone(), self.template(value))).collect()
    }

    fn template(&mut self, template: &JsonTemplate) -> Value {
        self.source(&template.render(&marked::marking(NO_VARIABLES)).unwrap_or_default())
    }

    fn expression(&mut self, line: &str) -> String {
        self.hide(line).replace(marked::OPEN, "{{").replace(marked::CLOSE, "}}")
    }

    /// The check's kind. Steps may come from several recipes, so an instance is named after its own.
    fn kind(&mut self, check: &Check) -> String {
        let Some(verifier) = &check.verifier else { return check.kind.to_string() };
        let kind = check.kind.replace('@', "-of-").to_lowercase();
        let table = self.verifier(verifier);
        self.verifiers.insert(kind.clone(), table);
        kind
    }

    fn verifier(&mut self, verifier: &VerifierConfig) -> Value {
        let mut table = match &verifier.backing {
            Backing::Plugin(name) => json!({ "plugin": **name }),
            Backing::Program(program) => {
                let argv = self.source(&program.argv.iter().map(marked::of).collect());
                let mut table = json!({ "command": argv });
                for (name, value) in &program.env {
                    table["uat"]["env"][name] = self.source(&marked::of(value).into());
                }
                table
            }
        };
        if let Some(version) = &verifier.version {
            table["uat"]["version"] = version.value.to_string().into();
        }
        for (key, value) in &verifier.settings {
            table[&key.value] = self.template(value);
        }
        table
    }

    /// The keys of the check that makes the step.
    fn step(&mut self, step: &Step) -> Value {
        let check = &step.check;
        let mut keys = Map::new();
        keys.insert("kind".into(), self.kind(check).into());
        keys.insert("text".into(), self.source(&json!(step.text)));
        keys.extend(step.params.iter().map(|(key, value)| (key.clone(), self.source(value))));
        if !check.expect.is_empty() {
            let lines = check.expect.iter().map(|it| self.expression(it.source()));
            keys.insert("expect".into(), lines.collect());
        }
        // The use of a flow writes these, and they are copies of the flow's own.
        let renames = || check.blocks.iter().flat_map(|block| &block.renames);
        let is_copy = |name: &str| renames().any(|it| *it.name == name && *it.from != name);
        for capturing in check.captures.iter().filter(|it| !is_copy(&it.name)) {
            let path = capturing.capture.source();
            let regex = capturing.capture.regex().map(|it| marked::source(&marked::of(it)));
            let taken = regex.map_or(json!(path), |regex| json!({ "path": path, "regex": regex }));
            let key = if capturing.secret { "secret" } else { "capture" };
            keys.entry(key).or_insert(json!({}))[&capturing.name] = taken;
        }
        let timeout = Some(check.timeout).filter(|it| *it != DEFAULT_TIMEOUT);
        for (key, duration) in
            [("timeout", timeout), ("within", check.within), ("holds", check.holds)]
        {
            keys.extend(duration.map(|it| (key.into(), compact_duration(it.max(SHORTEST)).into())));
        }
        if let Some(retry) = &check.retry {
            let interval = compact_duration(retry.interval.max(SHORTEST));
            keys.insert("retry".into(), json!({ "times": retry.times, "interval": interval }));
        }

        let made = step.to_check();
        self.under(&made.frames, step.names_in(&made), keys.into())
    }

    fn source(&mut self, value: &Value) -> Value {
        let mut hide = |text: &str| marked::map_literals(text, &mut |literal| self.hide(literal));
        marked::json_source(&marked::map_strings(value, &mut hide))
    }

    /// The text with a placeholder for each secret in it.
    fn hide(&mut self, text: &str) -> String {
        let masked = self.masker.mask(text);
        if masked == text {
            return text.to_owned();
        }
        let mut kept = masked.split(REDACTED).peekable();
        let mut hidden = kept.next().unwrap_or_default().to_owned();
        let mut rest = text.get(hidden.len()..).unwrap_or_default();
        while let Some(next) = kept.next() {
            let end = if kept.peek().is_some() { rest.find(next) } else { rest.rfind(next) };
            let (secret, after) = rest.split_at(end.unwrap_or(rest.len()));
            hidden.extend([&self.stand_in(secret), next]);
            rest = after.get(next.len()..).unwrap_or_default();
        }
        hidden
    }

    fn stand_in(&mut self, secret: &str) -> String {
        let decoded = percent_encoding::percent_decode_str(secret).decode_utf8_lossy();
        if self.payload.contains(json!(decoded).to_string().trim_matches('"')) {
            return secret.to_owned();
        }
        let number = self.secrets.iter().position(|it| it == secret).unwrap_or_else(|| {
            self.secrets.push(secret.to_owned());
            self.secrets.len() - 1
        });
        marked::placeholder(&format!("env.UAT_SECRET_{}", number + 1))
    }
}
