//! Turns what was detected into keys of `[app]`, leaving those that uat.toml sets.

use std::path::Path;

use uat_lang::recipe::file::CheckFile;
use uat_lang::recipe::write::literal;
use uat_lang::source::{At, Diagnostic, Diagnostics, Reporter, Span, TextOr};

use super::detect::{self, Detected, Port};
use super::file::ProcessFile;
use super::{Process, Project};

const AUTO: &str = "auto";

impl Project {
    /// Gives the app a start command: `line`, which is plain shell text and is said to come from
    /// `source`, or else the detected one. Nothing changes where commands are switched off.
    pub fn start_with(&mut self, given: Option<(&str, &str)>) -> Result<(), Diagnostics> {
        if self.overrides.url.is_some() || self.file.app.is_switched_off() {
            return Ok(());
        }
        let detected = match given {
            Some((line, source)) => detect::from_command(&self.root, line, source),
            None => detected(&self.root)?,
        };
        self.file.app.fill(&detected);
        let mut reporter = Reporter::new(&self.source);
        self.app = Process::new("app", &self.file.app, &mut reporter);
        (self.start_source, self.undetected) = (Some(detected.source), None);
        reporter.finish().bail()
    }

    /// Replaces `start = "auto"`. A failure is kept for whoever starts the app.
    pub(super) fn resolve_auto(&mut self) {
        if let Some(span) = self.file.app.auto()
            && let Err(errors) = self.start_with(None)
        {
            self.undetected = errors.into_sorted().pop().map(|it| it.at(&self.at(span)));
        }
    }
}

fn detected(root: &Path) -> Result<Detected, Diagnostic> {
    detect::detect(root).map_err(|tried| {
        Diagnostic::error(tried.to_string())
            .help("write the command as `start` under [app] in uat.toml, or pass --url")
    })
}

impl ProcessFile {
    /// Where it says `start = "auto"`, if it does.
    pub(super) fn auto(&self) -> Option<Span> {
        let start = self.start.as_ref()?;
        matches!(&start.value, TextOr::Text(it) if it.trim().eq_ignore_ascii_case(AUTO))
            .then_some(start.span)
    }

    /// Sets `start`, and whichever other keys are not set.
    pub fn fill(&mut self, app: &Detected) {
        let span = self.start.take().map(|it| it.span).unwrap_or_default();
        let at = |value: &str| At { span, value: value.to_owned() };
        let line = |text: &str| at(&literal(text));
        let fill = |key: &mut Option<At<String>>, text: &Option<String>| {
            *key = key.take().or(text.as_deref().map(line));
        };
        fill(&mut self.build, &app.build);
        fill(&mut self.prepare, &app.prepare);

        let ready = self.ready.as_ref().map(|it| &it.value);
        let is_served = self.url.is_some() || matches!(ready, Some(TextOr::Text(_)));
        if !is_served && let Some(help) = &app.help {
            let check = CheckFile {
                kind: Some(at("command")),
                text: Some(line(help)),
                ..CheckFile::default()
            };
            self.ready.get_or_insert(At { span, value: TextOr::Other(check) });
            return;
        }
        self.start = Some(At { span, value: TextOr::Text(line(&app.start).value) });
        fill(&mut self.stop, &app.stop);
        self.ready_timeout = self.ready_timeout.take().or(app.ready_timeout.map(at));

        if let Some(port) = self.port() {
            for name in &app.port_variables {
                if !self.env.0.iter().any(|(key, _)| key.value == *name) {
                    self.env.0.push((at(name), At { span, value: port.as_str().into() }));
                }
            }
            let published = app.port.map(|it| match it {
                Port::Fixed(port) => port.to_string(),
                Port::Chosen => port,
            });
            self.url =
                self.url.take().or(published.map(|it| at(&format!("http://localhost:{it}"))));
        }
    }

    /// The port to tell the app: the one that uat.toml expects it at, or else a free one.
    fn port(&self) -> Option<String> {
        let ready = self.ready.as_ref().and_then(|it| match &it.value {
            TextOr::Text(path) => Some(path),
            TextOr::Other(check) => check.text.as_deref(),
        });
        let Some(url) = self.url.as_deref().or(ready.filter(|it| it.contains("://"))) else {
            let set = self.env.0.iter().find(|(name, _)| name.value == "PORT");
            let spell = |it: &serde_json::Value| it.as_str().map_or(it.to_string(), str::to_owned);
            return Some(set.map_or("{{port}}".to_owned(), |(_, it)| spell(it)));
        };
        let authority = url.split_once("://")?.1.split(['/', ' ', '"', '\'']).next()?;
        Some(authority.rsplit_once(':')?.1.to_owned()).filter(|it| !it.contains([']', '@']))
    }
}
