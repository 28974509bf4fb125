//! An http step with its text taken apart: the method, the target, and a curl line's options.

use std::ops::Range;

use serde_json::Value;

use super::curl::{self, Argument, URL};
use super::marked::{self, OPEN};
use super::step::Step;

const METHOD: &str = "--request";
const BODIES: [&str; 4] = ["json", "form", "multipart", "body"];

#[derive(Debug, Clone)]
pub struct Request {
    /// Its text is out of date until [`Self::into_step`].
    pub step: Step,
    /// Plain text has only a URL, and perhaps a method.
    pub arguments: Vec<Argument>,
    is_curl: bool,
}

impl Request {
    /// Nothing for another kind of step, or a text that the verifier would refuse.
    pub fn of(step: &Step) -> Option<Self> {
        let words: Vec<_> = step.text.split_whitespace().collect();
        let arguments = match words[..] {
            _ if !step.is_http => return None,
            ["curl", ..] => curl::split(&step.text)?,
            [target] => vec![Argument::new(URL, target)],
            [method, target] => vec![Argument::new(METHOD, method), Argument::new(URL, target)],
            _ => return None,
        };
        let is_curl = words[0] == "curl";
        Some(Self { step: step.clone(), arguments, is_curl }).filter(|it| it.has(URL))
    }

    pub fn into_step(mut self) -> Step {
        self.spell_out_json();
        self.step.text = if self.is_curl {
            curl::join(&self.arguments)
        } else {
            self.arguments.iter().map(Argument::text).collect::<Vec<_>>().join(" ")
        };
        self.step
    }

    /// TOML has no null and no number past 64 bits, so a table with one becomes JSON text. Only in
    /// a curl line are the placeholders of JSON text escaped as those of a table are.
    fn spell_out_json(&mut self) {
        let Some(table) = self.step.params.get("json").filter(|it| !fits_toml(it)) else { return };
        let text = marked::table_as_json_text(table);
        if !text.contains(OPEN) {
            self.step.params["json"] = text.into();
            return;
        }
        self.step.params.shift_remove("json");
        let target = self.target();
        if !self.is_curl && !target.starts_with(['/', OPEN]) && !target.contains("://") {
            self.set_target(format!("/{target}"));
        }
        self.is_curl = true;
        if !self.arguments.iter().any(|it| it.text().to_lowercase().starts_with("content-type:")) {
            self.arguments.push(Argument::new("--header", "Content-Type: application/json"));
        }
        self.arguments.push(Argument::new("--data-raw", &text));
    }

    pub fn has(&self, option: &str) -> bool {
        self.value(option).is_some()
    }

    fn value(&self, option: &str) -> Option<&str> {
        self.arguments.iter().rfind(|it| it.option == option).map(Argument::text)
    }

    pub fn target(&self) -> &str {
        self.value(URL).unwrap_or_default().split('#').next().unwrap_or_default()
    }

    pub fn set_target(&mut self, target: String) {
        if let Some(url) = self.arguments.iter_mut().rfind(|it| it.option == URL) {
            url.value = Some(target);
        }
    }

    /// Keeps the method as it is now, should the body that implies it go.
    pub fn pin_method(&mut self) {
        if !self.has(METHOD) && self.is_write() {
            // A curl line's inputs are known by their places, which must not move.
            let at = if self.is_curl { self.arguments.len() } else { 0 };
            self.arguments.insert(at, Argument::new(METHOD, &self.method()));
        }
    }

    pub fn method(&self) -> String {
        let sends =
            |it: &Argument| ["--data", "--form", "--json"].iter().any(|x| it.option.starts_with(x));
        let has_body = BODIES.iter().any(|it| self.step.params.contains_key(*it))
            || self.arguments.iter().any(sends) && !self.has("-G") && !self.has("--get");
        match self.value(METHOD) {
            Some(method) => match marked::sole_name(method).and_then(|it| self.step.with.get(it)) {
                Some(Value::String(given)) => given.to_uppercase(),
                _ => method.to_uppercase(),
            },
            None if self.has("--upload-file") => "PUT".into(),
            None if has_body => "POST".into(),
            None => "GET".into(),
        }
    }

    pub fn is_write(&self) -> bool {
        !matches!(&*self.method(), "GET" | "HEAD" | "OPTIONS")
            && self.step.params.get("safe") != Some(&Value::Bool(true))
    }

    pub fn follows(&self) -> bool {
        let own = self.step.params.get("follow").and_then(Value::as_bool);
        own.unwrap_or(self.has("-L") || self.has("--location"))
    }

    /// Where the path stands in the target: behind the server, or a placeholder that opens it.
    fn path(&self) -> Range<usize> {
        let target = self.target().split('?').next().unwrap_or_default();
        let slash_from = |at: usize| target[at..].find('/').map_or(target.len(), |it| at + it);
        let start = match target.find("://") {
            Some(at) => slash_from(at + 3),
            None if self.is_curl || target.starts_with(OPEN) => slash_from(0),
            None => 0,
        };
        start..target.len()
    }

    /// Where the segments of the path stand that name one thing among many.
    pub fn id_segments(&self) -> Vec<Range<usize>> {
        let mut start = self.path().start;
        let mut ids = Vec::new();
        for segment in self.target()[self.path()].split('/') {
            ids.extend(is_id(segment).then_some(start..start + segment.len()));
            start += segment.len() + 1;
        }
        ids
    }

    /// What like requests have in common: `POST /orders/{id}/cancel`.
    pub fn shape(&self) -> String {
        let (target, path) = (self.target(), self.path());
        let server = &target[..path.start];
        let is_app = marked::names(server).any(|it| it == "url" || it == "port");
        let segments = target[path].split('/').map(|it| if is_id(it) { "{id}" } else { it });
        let shape = [if is_app { "" } else { server }, &segments.collect::<Vec<_>>().join("/")];
        marked::source(&format!("{} {}", self.method(), shape.concat()))
    }
}

/// A placeholder, a number, or a word with digits in it that is no version.
fn is_id(segment: &str) -> bool {
    let digits = segment.chars().filter(char::is_ascii_digit).count();
    let is_version =
        segment.strip_prefix('v').is_some_and(|it| it.chars().all(|c| c.is_numeric() || c == '.'));
    segment.contains(OPEN) || digits > 0 && digits == segment.len() || digits > 1 && !is_version
}

pub fn fits_toml(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Number(number) => number.is_i64() || number.is_f64() && number.as_str().len() < 17,
        Value::Array(items) => items.iter().all(fits_toml),
        Value::Object(fields) => fields.values().all(fits_toml),
        Value::Bool(_) | Value::String(_) => true,
    }
}
