//! One call to a verifier, and how it is read from a file.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::file::{CaptureFile, CheckFile, RetryFile, Values};
use super::flow_use::FlowUse;
use super::{Block, Format, VerifierConfig, free_in};
use crate::check::{
    Capture, Condition, Expectation, JsonTemplate, Template, VerifyText, did_you_mean,
    is_variable_name, nearest, parse_duration,
};
use crate::source::{At, Entries, Located, Origin, Reporter, TextOr};

/// The kind of a check that only a person can make.
pub const MANUAL: &str = "manual";

/// No verifier may have these, in a check and in a verifier's settings.
pub const RESERVED_KEYS: [&str; 5] = ["name", "if", "retry", "session", "uat"];

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// A run keeps every check to its end, so what is rare or never grows is boxed.
#[derive(Debug, Clone)]
pub struct Check {
    /// In lower case. That of a recipe's own instance is `NAME@RECIPE`, which no other recipe has.
    pub kind: Located<Arc<str>>,
    /// Where the text stands, or the kind if there is none.
    pub origin: Origin,
    pub text: Template,
    /// It says `text = ""` and has no parameter, which only some verifiers take.
    pub has_blank_text: bool,
    pub params: Box<[(Located<String>, JsonTemplate)]>,
    pub expect: Box<[Located<Expectation>]>,
    pub captures: Vec<Capturing>,
    pub timeout: Duration,
    pub within: Option<Duration>,
    pub retry: Option<Box<Retry>>,
    pub holds: Option<Duration>,
    /// A claim in prose about the result, for a person to confirm.
    pub claim: Option<Box<str>>,
    /// The variables of `each` and `with` that the check sees, outermost first.
    pub frames: Box<[Frame]>,
    /// The blocks that it lies in, outermost first.
    pub blocks: Box<[Arc<Block>]>,
    /// The recipe's own instance, if the kind names one.
    pub verifier: Option<Arc<VerifierConfig>>,
    /// The id of its recipe, if that has instances of its own.
    pub recipe: Option<Arc<str>>,
}

/// The attempts that may follow a first one that does not hold.
#[derive(Debug, Clone, Copy)]
pub struct Retry {
    pub times: u32,
    pub interval: Duration,
}

/// The variables of one row of `each`, or of one use of a flow.
pub type Frame = Arc<[(String, Located<JsonTemplate>)]>;

/// A variable that a check sets.
#[derive(Debug, Clone)]
pub struct Capturing {
    pub name: String,
    pub capture: Located<Capture>,
    pub secret: bool,
}

impl Check {
    /// A check with nothing but a kind and a text.
    pub fn new(kind: &str, text: Template, origin: Origin) -> Self {
        Self {
            kind: Located { value: kind.into(), origin: origin.clone() },
            origin,
            text,
            has_blank_text: false,
            params: Box::default(),
            expect: Box::default(),
            captures: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
            within: None,
            retry: None,
            holds: None,
            claim: None,
            frames: Box::default(),
            blocks: Box::default(),
            verifier: None,
            recipe: None,
        }
    }

    pub fn is_manual(&self) -> bool {
        &**self.kind == MANUAL
    }

    /// The kind as it is written.
    pub fn kind_name(&self) -> &str {
        self.verifier.as_ref().map_or(&self.kind, |it| &it.kind)
    }

    /// The `kind` that a check beside this one has, if it names an instance of the recipe's own.
    pub fn own_kind(&self, name: &str) -> Option<String> {
        self.recipe.as_ref().map(|recipe| format!("{name}@{recipe}"))
    }

    /// A copy that also lies in these blocks, outermost first.
    #[must_use]
    pub fn inside<'a>(&self, outer: impl IntoIterator<Item = &'a Arc<Block>>) -> Self {
        let mut blocks: Vec<_> = outer.into_iter().cloned().collect();
        blocks.extend(self.blocks.iter().cloned());
        Self { blocks: blocks.into(), ..self.clone() }
    }

    /// Whether some `if` may leave it out.
    pub fn is_conditional(&self) -> bool {
        self.blocks.iter().any(|block| block.condition.is_some())
    }

    pub fn captures(&self, name: &str) -> bool {
        self.captures.iter().any(|it| it.name == name)
    }

    /// The captures that are still there once its blocks from `depth` on have ended.
    pub fn captures_beyond(&self, depth: usize) -> impl Iterator<Item = &Capturing> {
        let inner = self.blocks.get(depth..).unwrap_or_default();
        self.captures.iter().filter(|it| !inner.iter().any(|block| block.renames_away(&it.name)))
    }

    /// A check that is repeated must not write.
    pub fn repeats(&self) -> bool {
        self.waits() || self.holds.is_some()
    }

    /// Whether it is repeated until it holds.
    pub fn waits(&self) -> bool {
        self.within.is_some() || self.retry.is_some()
    }

    /// Whether an expectation compares with the same check made beforehand.
    pub fn needs_before(&self) -> bool {
        self.expect.iter().any(|expectation| expectation.needs_before())
    }

    /// The placeholders that making the call needs, each with where it stands.
    pub fn call_names(&self) -> impl Iterator<Item = (&str, &Origin)> {
        let params = self.params.iter().flat_map(|(key, value)| beside(value.names(), &key.origin));
        self.text.names().map(|name| (name, &self.origin)).chain(params)
    }

    /// Every placeholder of the check, each with where it stands.
    pub fn names(&self) -> impl Iterator<Item = (&str, &Origin)> {
        let expect = self.expect.iter().flat_map(|it| beside(it.names(), &it.origin));
        let captures =
            self.captures.iter().flat_map(|it| beside(it.capture.names(), &it.capture.origin));
        self.call_names().chain(expect).chain(captures)
    }

    /// The texts of the call, each with where it stands.
    pub fn call_templates(&self) -> impl Iterator<Item = (&Template, &Origin)> {
        let params = self.params.iter().flat_map(|(key, it)| beside(it.templates(), &key.origin));
        std::iter::once((&self.text, &self.origin)).chain(params)
    }

    /// The texts of the expectations and captures that have braces, each with where it stands.
    pub fn judging_templates(&self) -> impl Iterator<Item = (&Template, &Origin)> {
        let captures = self.captures.iter().map(|it| &it.capture);
        (self.expect.iter().flat_map(|it| beside(it.templates(), &it.origin)))
            .chain(captures.flat_map(|it| beside(it.templates(), &it.origin)))
    }

    /// The placeholders in the settings of its recipe's own instance. No frame applies to them.
    pub fn setting_names(&self) -> impl Iterator<Item = &str> {
        self.verifier.iter().flat_map(|it| &it.settings).flat_map(|(_, value)| value.names())
    }

    /// The variables that `name` comes down to, once those of `each` and `with` are resolved.
    pub fn free_names<'a>(
        &'a self,
        name: &'a str,
        origin: &'a Origin,
    ) -> Vec<(&'a str, &'a Origin)> {
        free_in(&self.frames, vec![name], origin)
    }
}

fn beside<T>(items: Vec<T>, origin: &Origin) -> impl Iterator<Item = (T, &Origin)> {
    items.into_iter().map(move |item| (item, origin))
}

/// An item of a list of checks, before flows are expanded.
#[allow(clippy::large_enum_variant, reason = "nearly every entry is a check")]
#[derive(Debug, Clone)]
pub(super) enum Entry {
    /// With its `if`.
    Check(Check, Option<Located<Condition>>),
    Use(FlowUse),
}

/// Reads a check that stands by itself, where a flow cannot.
pub fn lone_check(file: At<CheckFile>, reporter: &mut Reporter) -> Option<Check> {
    let span = file.span;
    match entry(file, Format::Native, reporter)? {
        Entry::Check(mut check, None) if !check.is_manual() && !check.needs_before() => {
            check.kind.value = check.kind.to_lowercase().into();
            Some(check)
        }
        _ => {
            reporter.error(span, "this must be one check that a verifier can judge by itself");
            None
        }
    }
}

pub(super) fn entry(file: At<CheckFile>, format: Format, reporter: &mut Reporter) -> Option<Entry> {
    let At { span, value: mut file } = file;
    if let Some(flow) = file.flow.take() {
        return Some(Entry::Use(FlowUse::read(flow, file, reporter)));
    }
    if let Some(with) = &file.with {
        reporter.error(with.span, "`with` goes with `use`");
    }
    let Some(kind) = file.kind.take() else {
        let misspelt =
            file.params.0.iter().find(|(key, _)| nearest(key, ["kind", "use"]).is_some());
        let help = misspelt.and_then(|(key, _)| did_you_mean(key, ["kind", "use"]));
        let span = misspelt.map_or(span, |(key, _)| key.span);
        reporter.error_with(span, "a check needs a `kind`, or a flow to `use`", help);
        return None;
    };
    let manual = kind.trim().eq_ignore_ascii_case(MANUAL);
    if manual && has_judgement(&file) {
        reporter.error(kind.span, "a manual check has only a `text`: what a person must confirm");
    }
    let mut text = file.text.unwrap_or(At { span: kind.span, value: String::new() });
    let is_bare = text.trim().is_empty() && file.params.0.is_empty();
    let has_blank_text = is_bare && text.span != kind.span;
    if is_bare && manual || has_blank_text && format == Format::Spec2 {
        reporter.error(text.span, "this check has no `text`");
    }
    let (mut expect, mut claim) = (file.expect.0, None);
    if format == Format::Spec2 && !manual {
        let split = VerifyText::split(&text);
        expect.extend(split.expectations.into_iter().map(|value| At { span: text.span, value }));
        (text.value, claim) = (split.text, split.claim);
    }

    let mut check = Check::new(kind.trim(), Template::parse(&text), reporter.origin(text.span));
    check.kind.origin.span = kind.span;
    check.claim = claim.map(Into::into);
    check.has_blank_text = has_blank_text;
    let mut expectations = Vec::with_capacity(expect.len());
    for line in expect {
        let parsed = reporter.parsed(line.span, Expectation::parse(&line));
        expectations.extend(parsed.map(|it| reporter.locate(line.span, it)));
    }
    check.expect = expectations.into();
    captures(&mut check, file.capture, false, reporter);
    captures(&mut check, file.secret, true, reporter);
    check.timeout = duration(file.timeout, reporter).unwrap_or(DEFAULT_TIMEOUT);
    check.within = duration(file.within, reporter);
    if let (Some(retry), Some(_)) = (&file.retry, check.within) {
        reporter.error(retry.span, "give either `within` or `retry`, not both");
    }
    check.retry = file.retry.and_then(|it| retry(it.value, reporter)).map(Box::new);
    check.holds = duration(file.holds, reporter);
    let mut params = Vec::with_capacity(file.params.0.len());
    for (key, value) in file.params.0 {
        if RESERVED_KEYS.contains(&key.as_str()) {
            reporter
                .error(key.span, format!("`{}` is reserved, and cannot be a parameter", key.value));
        } else {
            params.push((reporter.locate(key.span, key.value), JsonTemplate::parse(&value)));
        }
    }
    check.params = params.into();
    Some(Entry::Check(check, condition(file.condition, reporter)))
}

/// Reads an `if` or an `until`.
pub(super) fn condition(
    text: Option<At<String>>,
    reporter: &mut Reporter,
) -> Option<Located<Condition>> {
    let text = text?;
    let condition = reporter.parsed(text.span, Condition::parse(&text))?;
    Some(reporter.locate(text.span, condition))
}

/// Whether the table has anything that only a verifier's check can use.
fn has_judgement(file: &CheckFile) -> bool {
    let lists =
        file.expect.0.len() + file.capture.0.len() + file.secret.0.len() + file.params.0.len();
    let repeats = file.within.is_some() || file.retry.is_some() || file.holds.is_some();
    lists > 0 || file.timeout.is_some() || repeats
}

fn retry(RetryFile { times, interval }: RetryFile, reporter: &mut Reporter) -> Option<Retry> {
    if times.value == 0 {
        reporter.error(times.span, "`times` must be at least 1");
    }
    Some(Retry { times: times.value, interval: duration(Some(interval), reporter)? })
}

fn duration(text: Option<At<String>>, reporter: &mut Reporter) -> Option<Duration> {
    let text = text?;
    let duration = reporter.parsed(text.span, parse_duration(&text))?;
    if duration.is_zero() {
        reporter.error(text.span, "this time must be longer than zero");
    }
    Some(duration)
}

fn captures(
    check: &mut Check,
    entries: Entries<At<TextOr<CaptureFile>>>,
    secret: bool,
    reporter: &mut Reporter,
) {
    for (name, source) in entries.0 {
        variable_name(&name, reporter);
        if check.captures.iter().any(|it| it.name == name.value) {
            reporter.error(name.span, format!("`{}` is captured twice by this check", name.value));
        }
        let parsed = match &source.value {
            TextOr::Text(path) => Capture::parse(path, None),
            TextOr::Other(table) => Capture::parse(&table.path, table.regex.as_deref()),
        };
        if let Some(capture) = reporter.parsed(source.span, parsed) {
            let capture = reporter.locate(source.span, capture);
            check.captures.push(Capturing { name: name.value, capture, secret });
        }
    }
}

pub(super) fn frame(values: Values, reporter: &mut Reporter) -> Frame {
    let variable = |(name, value): (At<String>, At<Value>)| {
        variable_name(&name, reporter);
        (name.value, reporter.locate(value.span, JsonTemplate::parse(&value)))
    };
    values.0.into_iter().map(variable).collect()
}

/// Reports a name that no placeholder could refer to.
pub fn variable_name(At { span, value: name }: &At<String>, reporter: &mut Reporter) {
    if !is_variable_name(name) {
        let help = "use letters, digits, `_` and `-`, and start with a letter";
        reporter.error_with(*span, format!("`{name}` cannot name a variable"), Some(help.into()));
    }
}
