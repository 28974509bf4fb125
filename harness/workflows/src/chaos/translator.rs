//! Has the plugins read their checks' requests, and write changed requests as checks.
//!
//! All of that is done before the app starts.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use uat_engine::plan::Prepared;
use uat_engine::plugin::{CallError, Connection};
use uat_engine::scope::{AppContext, Scope};
use uat_lang::check::NO_VARIABLES;
use uat_lang::recipe::{Case, Check};
use uat_lang::source::Diagnostic;
use uat_plugin_api::ErrorKind;
use uat_plugin_api::request::{HttpRequest, WrittenCheck};

use super::marked;
use super::step::Step;

pub struct Translator<'a> {
    pub prepared: &'a Prepared,
    plugins: HashMap<Arc<str>, Plugin>,
    scope: Scope,
}

/// The plugin behind one kind.
struct Plugin {
    connection: Connection,
    /// With their placeholders standing.
    settings: Map<String, Value>,
}

impl<'a> Translator<'a> {
    pub fn new(prepared: &'a Prepared) -> Result<Self, Diagnostic> {
        let context = AppContext::new(&prepared.project, &prepared.masker)
            .map_err(|error| Diagnostic::error(format!("cannot create a work folder: {error}")))?;
        Ok(Self { prepared, plugins: HashMap::new(), scope: Scope::new(&context) })
    }

    /// The step for a check, with its request if it has one.
    pub fn step(&mut self, check: &Check, case: &Case) -> Result<Step, Diagnostic> {
        self.read(Step::new(check, case, self.prepared))
    }

    /// Adds the step's request, if it has one.
    pub fn read(&mut self, mut step: Step) -> Result<Step, Diagnostic> {
        if !step.is_http {
            return Ok(step);
        }
        step.request = self.request(&step)?;
        // A JSON recipe can hold values that the recipe of a finding cannot.
        if let Some(request) = &step.request
            && !step.params.values().all(fits_toml)
        {
            step = step.rewritten(self.write(&step, request, Some(&step.written()))?);
            step.request = self.request(&step)?;
        }
        Ok(step)
    }

    /// The check that sends `changed` in place of the step's request. Nothing if they are the same.
    pub fn vary(
        &mut self,
        step: &Step,
        changed: &HttpRequest,
    ) -> Result<Option<WrittenCheck>, Diagnostic> {
        if step.request.as_deref() == Some(changed) {
            return Ok(None);
        }
        let original = step.written();
        let written = self.write(step, changed, Some(&original))?;
        if written == original {
            // It would be counted as a variation that the app had coped with.
            return Err(self.refusal(step, "write", "it gave the check back unchanged"));
        }
        if let Some(name) = lost_placeholder(&original, changed, &written) {
            let cause =
                format!("it lost or encoded the placeholder {}", marked::placeholder(&name));
            return Err(self.refusal(step, "write", &cause));
        }
        Ok(Some(written))
    }

    /// A step of the same kind that only shows whether the app answers.
    pub fn ping(&mut self, step: &Step) -> Result<Step, Diagnostic> {
        let written = self.write(step, &HttpRequest::new("GET", "/"), None)?;
        let mut ping = step.rewritten(written).expecting(&["status >= 100"]);
        ping.check.captures.clear();
        ping.check.blocks = Box::default();
        Ok(ping)
    }

    fn request(&mut self, step: &Step) -> Result<Option<Arc<HttpRequest>>, Diagnostic> {
        let read = self.plugin(&step.check).and_then(|Plugin { connection, settings }| {
            connection.read_request(&step.written(), settings)
        });
        read.map(|it| it.map(Arc::new)).map_err(|error| self.failure(step, "read", &error))
    }

    fn write(
        &mut self,
        step: &Step,
        request: &HttpRequest,
        check: Option<&WrittenCheck>,
    ) -> Result<WrittenCheck, Diagnostic> {
        let written = self.plugin(&step.check).and_then(|Plugin { connection, settings }| {
            connection.write_request(request, check, settings)
        });
        let written = written.map_err(|error| self.failure(step, "write", &error))?;
        if let Some((key, _)) = written.params.iter().find(|(_, value)| !fits_toml(value)) {
            let cause =
                format!("it put null or too long a number in `{key}`, which TOML cannot hold");
            return Err(self.refusal(step, "write", &cause));
        }
        Ok(written)
    }

    fn plugin(&mut self, check: &Check) -> Result<&mut Plugin, CallError> {
        let kind = &check.kind.value;
        let vacant = match self.plugins.entry(kind.clone()) {
            Entry::Occupied(started) => return Ok(started.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let unknown = || CallError::new(ErrorKind::Invalid, "it was not prepared for this run");
        let connection = self.prepared.connect(kind, &self.scope).ok_or_else(unknown)??;
        let settings = self.prepared.config_of(kind).into_iter().flat_map(|it| &it.settings).map(
            |(key, value)| {
                (
                    key.value.clone(),
                    value.render(&marked::marking(NO_VARIABLES)).unwrap_or_default(),
                )
            },
        );
        Ok(vacant.insert(Plugin { connection, settings: settings.collect() }))
    }

    fn failure(&self, step: &Step, verb: &str, error: &CallError) -> Diagnostic {
        error.evidence.secrets.iter().for_each(|secret| self.prepared.masker.add_flagged(secret));
        self.refusal(step, verb, &error.message)
    }

    fn refusal(&self, step: &Step, verb: &str, cause: &str) -> Diagnostic {
        let cause = marked::source(&self.prepared.masker.mask(cause));
        let message = format!(
            "the verifier `{}` cannot {verb} this request: {cause}",
            step.check.kind_name()
        );
        Diagnostic::error(message).at(&step.check.origin)
    }
}

/// A placeholder that `request` has from the `original` check, and `written` lacks.
fn lost_placeholder(
    original: &WrittenCheck,
    request: &HttpRequest,
    written: &WrittenCheck,
) -> Option<String> {
    let names = |all: Value| marked::names(&all.to_string()).map(String::from).collect::<Vec<_>>();
    let mut own = request.clone();
    own.default_headers.clear();
    let (had, has) = (names(json!(original)), names(json!(written)));
    names(json!(own)).into_iter().find(|name| had.contains(name) && !has.contains(name))
}

/// TOML has no null, and its numbers have 64 bits.
fn fits_toml(value: &Value) -> bool {
    const FLOAT_DIGITS: usize = 17;
    match value {
        Value::Number(number) if number.is_f64() => {
            let digits = number.as_str().trim_start_matches(['-', '0', '.']).replace('.', "");
            digits.chars().take_while(char::is_ascii_digit).count() <= FLOAT_DIGITS
        }
        Value::Number(number) => number.is_i64(),
        Value::Array(items) => items.iter().all(fits_toml),
        Value::Object(fields) => fields.values().all(fits_toml),
        other => !other.is_null(),
    }
}
