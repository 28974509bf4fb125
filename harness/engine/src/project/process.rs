//! How to run the app or a service.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;
use uat_lang::check::{Template, parse_duration};
use uat_lang::recipe::{Check, lone_check};
use uat_lang::source::{At, Located, Reporter, TextOr};

use super::file::ProcessFile;

pub type Text = Located<Template>;

#[derive(Debug, Clone)]
pub struct Process {
    /// `app`, or the service's name.
    pub name: String,
    pub build: Option<Text>,
    pub prepare: Option<Text>,
    pub start: Option<Text>,
    pub url: Option<Text>,
    pub env: Vec<(String, Text)>,
    pub ready: Ready,
    pub ready_timeout: Duration,
    pub stop: Option<Text>,
    pub stop_grace: Duration,
    /// Where it is prepared, started and stopped, if not in the project's folder.
    pub folder: Option<PathBuf>,
}

#[derive(Debug, Clone)]
pub enum Ready {
    /// Probe the URL, if there is one.
    Default,
    Path(Text),
    Check(Box<Check>),
    /// Take it as ready.
    Assumed,
}

impl Process {
    pub(super) fn new(name: &str, file: &ProcessFile, reporter: &mut Reporter) -> Self {
        let mut duration = |text: &Option<At<String>>, seconds| {
            let parsed = text.as_ref().and_then(|it| reporter.parsed(it.span, parse_duration(it)));
            parsed.unwrap_or(Duration::from_secs(seconds))
        };
        let (ready_timeout, stop_grace) =
            (duration(&file.ready_timeout, 20), duration(&file.stop_grace, 5));
        let start = match &file.start {
            Some(At { span, value: TextOr::Text(line) }) => {
                Some(At { span: *span, value: line.clone() })
            }
            Some(At { span, value: TextOr::Other(true) }) => {
                reporter.error(*span, "`start` is a shell line, \"auto\" or false");
                None
            }
            _ => None,
        };
        let ready = match file.ready.clone() {
            None => Ready::Default,
            Some(At { span, value: TextOr::Text(path) }) => {
                if !path.starts_with(['/', '{']) && !path.contains("://") {
                    let help = "for a command, write { kind = \"command\", text = \"…\" }";
                    reporter.error_with(
                        span,
                        "`ready` is a path that starts with /, or a check",
                        Some(help.into()),
                    );
                }
                Ready::Path(reporter.locate(span, Template::parse(&path)))
            }
            Some(At { span, value: TextOr::Other(value) }) => {
                lone_check(At { span, value }, reporter)
                    .map_or(Ready::Default, |it| Ready::Check(Box::new(it)))
            }
        };
        let env =
            file.env.0.iter().filter_map(|(name, value)| variable(name, value, reporter)).collect();
        let mut text = |text: Option<&At<String>>| {
            let text = text?;
            if text.trim().is_empty() {
                reporter.error(text.span, "this must not be empty");
            }
            Some(reporter.locate(text.span, Template::parse(text)))
        };
        Self {
            name: name.to_owned(),
            build: text(file.build.as_ref()),
            prepare: text(file.prepare.as_ref()),
            start: text(start.as_ref()),
            url: text(file.url.as_ref()),
            stop: text(file.stop.as_ref()),
            env,
            ready,
            ready_timeout,
            stop_grace,
            folder: None,
        }
    }

    /// Leaves only what applies to a process that somebody else runs.
    pub(super) fn switch_off(&mut self) {
        (self.build, self.prepare, self.start, self.stop) = (None, None, None, None);
        self.env.clear();
        // A check may be a command, or aim at a port that nothing was started on.
        if matches!(self.ready, Ready::Check(_)) {
            self.ready = Ready::Assumed;
        }
    }

    /// Every text with placeholders, but for those of a readiness check.
    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        let path = if let Ready::Path(path) = &self.ready { Some(path) } else { None };
        let lines = [&self.build, &self.prepare, &self.start, &self.url, &self.stop];
        lines.into_iter().flatten().chain(self.env.iter().map(|(_, value)| value)).chain(path)
    }
}

impl ProcessFile {
    pub(super) fn is_switched_off(&self) -> bool {
        matches!(self.start, Some(At { value: TextOr::Other(false), .. }))
    }
}

fn variable(
    name: &At<String>,
    value: &At<Value>,
    reporter: &mut Reporter,
) -> Option<(String, Text)> {
    if name.is_empty() || name.contains(['=', '\0']) {
        reporter.error(name.span, "this cannot name an environment variable");
    }
    let template = match &value.value {
        Value::String(text) => Template::parse(text),
        plain @ (Value::Number(_) | Value::Bool(_)) => Template::parse(&plain.to_string()),
        _ => {
            reporter.error(
                value.span,
                format!("`{}`: expected text, a number, true or false", name.value),
            );
            return None;
        }
    };
    Some((name.value.clone(), reporter.locate(value.span, template)))
}
