//! Puts the checks of a flow where `use` stands.

use std::sync::Arc;

use serde_json::Value;

use super::check::Entry;
use super::flow_use::{FlowUse, Rounds};
use super::{
    Block, Capturing, Check, Flows, Frame, Rename, Repeat, VerifierConfig, draws, free_in,
};
use crate::check::{JsonTemplate, Template, did_you_mean, keeping_braces, known};
use crate::source::{Diagnostic, Located, Reporter};

/// Flows that use flows multiply. Past this many entries, a list is taken for a mistake.
const EXPANSION_LIMIT: usize = 10_000;
const DEPTH_LIMIT: usize = 32;

/// What the checks of one recipe, or of uat.toml, can refer to.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub recipe: &'a Arc<str>,
    pub flows: &'a Flows,
    /// The recipe's own instances.
    pub verifiers: &'a [Arc<VerifierConfig>],
    /// The recipe's `vars`.
    pub vars: &'a Frame,
}

impl Surroundings<'_> {
    /// The checks that `entries` stand for, under the row of `each` if there is one.
    pub(super) fn expand(
        self,
        entries: Vec<Entry>,
        row: Option<&Frame>,
        reporter: &mut Reporter,
    ) -> Vec<Check> {
        let mut expansion = Expansion {
            around: self,
            checks: Vec::with_capacity(entries.len()),
            frames: row.into_iter().cloned().collect(),
            blocks: Vec::new(),
            path: Vec::new(),
            budget: EXPANSION_LIMIT,
        };
        for entry in entries {
            if let Err(error) = expansion.add(entry, self.flows) {
                reporter.push(error);
                expansion.frames.truncate(row.iter().count());
                expansion.blocks.clear();
                expansion.path.clear();
            }
        }
        expansion.checks
    }
}

struct Expansion<'a> {
    around: Surroundings<'a>,
    checks: Vec<Check>,
    frames: Vec<Frame>,
    blocks: Vec<Arc<Block>>,
    /// The uses that led here.
    path: Vec<Located<String>>,
    budget: usize,
}

impl Expansion<'_> {
    fn add(&mut self, entry: Entry, flows: &Flows) -> Result<(), Diagnostic> {
        match entry {
            Entry::Check(check, condition) => {
                let block = |it| Block { condition: Some(it), ..self.block(Frame::default()) };
                let own = condition.map(block).map(Arc::new);
                self.add_check(check, own)
            }
            Entry::Use(used) => self.add_use(&used, flows),
        }
    }

    fn block(&self, vars: Frame) -> Block {
        Block { frames: self.frames.clone(), ..Block::with_vars(vars) }
    }

    fn add_use(&mut self, used: &FlowUse, flows: &Flows) -> Result<(), Diagnostic> {
        let FlowUse { flow, with, .. } = used;
        let error = |message: String| Diagnostic::error(message).at(&flow.origin);
        let Some((home, entries)) = flows.find(flow) else {
            let help = did_you_mean(flow, flows.names());
            return Err(error(format!("unknown flow `{}`", flow.value)).maybe_help(help));
        };
        let same = |it: &Located<String>| {
            it.origin.span == flow.origin.span
                && Arc::ptr_eq(&it.origin.source, &flow.origin.source)
        };
        if self.path.iter().any(same) {
            let path: Vec<_> = self.path.iter().map(|it| it.as_str()).collect();
            return Err(error(format!("flows use each other in a cycle: {}", path.join(" → "))));
        }
        let (repeat, items) = self.rounds(used);
        self.budget = self.budget.saturating_sub(entries.len().saturating_mul(items.len()));
        if self.budget == 0 || self.path.len() == DEPTH_LIMIT {
            return Err(error(format!(
                "flows expand past the limit of {EXPANSION_LIMIT} checks or {DEPTH_LIMIT} levels"
            )));
        }
        let (condition, renames) = (used.condition.clone(), used.renames.clone());
        let block = Block { condition, repeat, renames, ..self.block(used.vars.clone()) };
        let (first, outer_frames, outer_blocks) =
            (self.checks.len(), self.frames.len(), self.blocks.len());
        self.path.push(flow.clone());
        self.blocks.extend(block.if_needed());
        for item in items {
            self.frames.extend(item.map(|it| Frame::from([("item".to_owned(), it)])));
            let (with, drawn) = draws::split(with, self.path.len());
            let inner_blocks = self.blocks.len();
            self.blocks.extend(self.block(drawn).if_needed());
            self.frames.push(with);
            check_vars(&used.vars, &self.frames)?;
            entries.iter().try_for_each(|entry| self.add(entry.clone(), home))?;
            self.frames.truncate(outer_frames);
            self.blocks.truncate(inner_blocks);
        }
        self.add_renames(used, first)?;
        self.blocks.truncate(outer_blocks);
        self.path.pop();
        check_rounds(used, &self.checks[first..], outer_blocks)
    }

    /// How the body is repeated when it is played, and the `item` of each copy of it.
    fn rounds(&self, used: &FlowUse) -> (Option<Repeat>, Vec<Option<Located<JsonTemplate>>>) {
        match &used.rounds {
            Rounds::One => (None, vec![None]),
            Rounds::Listed(items) => (None, items.iter().cloned().map(Some).collect()),
            Rounds::Each(list) => {
                // Each level has a variable of its own, so `with` can hand an outer item inwards.
                let variable = format!("uat_item_{}", self.path.len() + 1);
                let value = JsonTemplate::parse(&format!("{{{{{variable}}}}}").into());
                let item = Located { value, origin: list.origin.clone() };
                (Some(Repeat::Each { list: list.clone(), variable }), vec![Some(item)])
            }
            Rounds::Until(condition, max) => {
                let frames = self.frames.iter().chain([&used.with]).cloned().collect();
                (
                    Some(Repeat::Until { condition: condition.clone(), max: *max, frames }),
                    vec![None],
                )
            }
        }
    }

    /// Has the checks from `first` on capture under the new names too.
    fn add_renames(&mut self, used: &FlowUse, first: usize) -> Result<(), Diagnostic> {
        let (flow, depth) = (&used.flow.value, self.blocks.len());
        let body = &mut self.checks[first..];
        for Rename { name, from, .. } in &used.renames {
            let left = || body.iter().flat_map(|check| check.captures_beyond(depth));
            if !left().any(|it| it.name == from.value) {
                let help = did_you_mean(from, left().map(|it| &it.name))
                    .unwrap_or_else(|| "write NEW_NAME = \"the flow's name for it\"".into());
                let message = format!("the flow `{flow}` captures no `{}`", from.value);
                return Err(Diagnostic::error(message).at(&from.origin).help(help));
            }
            if name.value != from.value && body.iter().any(|check| check.captures(name)) {
                let message =
                    format!("the flow `{flow}` has a capture `{}` of its own", name.value);
                return Err(Diagnostic::error(message)
                    .at(&name.origin)
                    .help("choose another name"));
            }
            if is_given(name, &self.frames) {
                return Err(both_captured_and_given(name).at(&name.origin));
            }
        }
        for check in body {
            for Rename { name, from, secret } in &used.renames {
                let original = check.captures_beyond(depth).find(|it| it.name == from.value);
                let Some(original) = original.cloned() else { continue };
                let secret = *secret || original.secret;
                check.captures.retain(|it| it.name != name.value);
                check.captures.push(Capturing { name: name.value.clone(), secret, ..original });
            }
        }
        Ok(())
    }

    fn add_check(&mut self, mut check: Check, own: Option<Arc<Block>>) -> Result<(), Diagnostic> {
        if check.kind.contains("{{") {
            let kind =
                Template::parse(&check.kind).text(&known(|name| fixed_value(&self.frames, name)));
            let kind = kind.map_err(|unbound| {
                Diagnostic::error(format!("`{}` has no value for this check's kind", unbound.name))
                    .at(&check.kind.origin)
                    .help("a kind can be filled only by `with` or `each`")
            })?;
            check.kind.value = kind.into();
        }
        if check.kind.chars().any(char::is_uppercase) {
            check.kind.value = check.kind.to_lowercase().into();
        }
        let Surroundings { recipe, verifiers, .. } = self.around;
        check.recipe = (!verifiers.is_empty()).then(|| recipe.clone());
        if let Some(verifier) = verifiers.iter().find(|it| *it.kind.value == **check.kind)
            && let Some(kind) = check.own_kind(&verifier.kind.value)
        {
            check.kind.value = kind.into();
            check.verifier = Some(verifier.clone());
        }
        if let Some(hidden) = check.captures.iter().find(|it| is_given(&it.name, &self.frames)) {
            return Err(both_captured_and_given(&hidden.name).at(&hidden.capture.origin));
        }
        check.frames = self.frames.as_slice().into();
        check.blocks = self.blocks.iter().cloned().chain(own).collect();
        self.checks.push(check);
        Ok(())
    }
}

fn is_given(name: &str, frames: &[Frame]) -> bool {
    frames.iter().any(|frame| frame.iter().any(|(key, _)| key == name))
}

fn both_captured_and_given(name: &str) -> Diagnostic {
    Diagnostic::error(format!("`{name}` is both captured and given by `with` or `each`"))
        .help("give the capture another name, or give it a first value with `vars`")
}

/// Refuses a variable that `frames` would hide.
pub(super) fn check_vars(vars: &Frame, frames: &[Frame]) -> Result<(), Diagnostic> {
    vars.iter().find(|(name, _)| is_given(name, frames)).map_or(Ok(()), |(name, value)| {
        let message = format!("`{name}` is both in `vars` and given by `with` or `each`");
        Err(Diagnostic::error(message).at(&value.origin))
    })
}

/// Refuses what cannot work in a body whose rounds are not known before the run.
fn check_rounds(used: &FlowUse, body: &[Check], depth: usize) -> Result<(), Diagnostic> {
    let repeat = body.first().and_then(|it| it.blocks.get(depth)?.repeat.as_ref());
    let (Some(repeat), Rounds::Each(_) | Rounds::Until(..)) = (repeat, &used.rounds) else {
        return Ok(());
    };
    let flow = &used.flow.value;
    let refuse = |what: &str| {
        let message =
            format!("the flow `{flow}` has {what}, so its rounds must be known before the run");
        let help = "write the items out, as in each = [1, 2]";
        Err(Diagnostic::error(message).at(&used.flow.origin).help(help))
    };
    if body.iter().any(Check::is_manual) {
        return refuse("a manual check");
    }
    if body.iter().any(Check::needs_before) {
        return refuse("a comparison with the state before the scenario");
    }
    if let Repeat::Until { condition, frames, .. } = repeat {
        let names = free_in(frames, condition.names(), &condition.origin);
        let captures = || body.iter().flat_map(|it| it.captures_beyond(depth + 1));
        if !names.iter().any(|(name, _)| captures().any(|it| it.name == *name)) {
            let near = names
                .iter()
                .find_map(|(name, _)| did_you_mean(name, captures().map(|it| &it.name)));
            let message =
                format!("no round can change this: it names no capture of the flow `{flow}`");
            return Err(Diagnostic::error(message).at(&condition.origin).maybe_help(near));
        }
    }
    Ok(())
}

/// A text with the values that frames give it before the run. Other placeholders stay as they are.
pub fn fill_from(frames: &[Frame], text: &Template) -> String {
    text.text(&keeping_braces(&known(|name| fixed_value(frames, name)))).unwrap_or_default()
}

/// The text, if frames give all of it before the run.
pub fn fixed_text(frames: &[Frame], text: &Template) -> Option<String> {
    let is_fixed = text.names().all(|name| fixed_value(frames, name).is_some());
    is_fixed.then(|| text.text(&known(|name| fixed_value(frames, name))).ok())?
}

/// The value that frames give a name, if it is known before the run.
fn fixed_value(frames: &[Frame], name: &str) -> Option<Value> {
    let (inner, outer) = frames.split_last()?;
    match inner.iter().find(|(key, _)| key == name) {
        Some((_, value)) => {
            // Braces that open with a variable of the run must not be taken for text.
            let is_fixed = value.names().iter().all(|name| fixed_value(outer, name).is_some());
            is_fixed.then(|| value.render(&known(|name| fixed_value(outer, name))).ok())?
        }
        None => fixed_value(outer, name),
    }
}
