//! The browser verifier of the uat acceptance-test harness, through Playwright.
//!
//! The scripts in `bridge/` do the work, in a Node process. This side keeps that process to its
//! deadlines and replaces it when it hangs or dies.

mod bridge;
mod refusal;
mod scratch;
mod settings;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use bridge::Bridge;
use refusal::refuse_nonsense;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
pub use settings::{Params, Settings};
use uat_plugin_api::Evidence;
use uat_plugin_api::{
    Check, Context, Description, Error, ErrorKind, Observation, Part, Verifier, capability,
};

/// How long anything but a check may take, such as launching the browser.
const PATIENCE: Duration = Duration::from_mins(3);
/// How long past a check's end the bridge has to hand over its evidence.
const OVERTIME: Duration = Duration::from_millis(1500);
/// Keeps a deadline within what an `Instant` can hold.
const LONGEST_CHECK: Duration = Duration::from_hours(24 * 7);

/// Runs Playwright code and Playwright Test files in Chromium.
#[derive(Debug)]
pub struct Browser {
    settings: Settings,
    context: Context,
    /// What a new bridge starts from.
    session: Option<Value>,
    bridge: Option<Bridge>,
    /// Whether the bridge has yet to answer `open`.
    is_launching: bool,
}

#[derive(Deserialize)]
struct Observed {
    /// JSON text, so that numbers keep their digits.
    observation: String,
    truncated: Vec<String>,
}

impl Verifier for Browser {
    type Settings = Settings;
    type Params = Params;

    fn describe() -> Description {
        Description::new("browser", env!("CARGO_PKG_VERSION"))
            .enforces_read_only()
            .implies("error not exists")
            // Or `return locator.isVisible()` would pass whatever the page shows.
            .vetoes("value != false")
            .capable_of(capability::GUESSES_SECRETS)
            .capable_of(capability::PLAYWRIGHT)
            .capable_of(capability::LINT)
            .observes(&["url", "title", "text", "value", "console_errors", "failed_requests"])
            .observes(&["passed", "failed", "flaky", "skipped", "tests", "error"])
            .surface_fields(&["url", "title", "console_errors", "failed_requests"])
    }

    fn validate(settings: &Settings, context: &Context) -> Result<(), Error> {
        settings.refuse_nonsense()?;
        // All else depends on the machine.
        find_tools(settings, context).map_err(Error::unavailable)
    }

    fn lint(check: &Check<Params>) -> Result<Vec<String>, Error> {
        refuse_nonsense(check).map(|()| Vec::new())
    }

    fn open(settings: Settings, context: &Context) -> Result<Self, Error> {
        // `validate` does not see settings that hold a capture.
        settings.refuse_nonsense()?;
        let context = absolute(context)?;
        let mut browser =
            Self { settings, context, session: None, bridge: None, is_launching: false };
        browser.ready(Instant::now() + PATIENCE)?;
        Ok(browser)
    }

    fn observe(&mut self, check: &Check<Params>) -> Result<Observation, Error> {
        let deadline = Instant::now() + check.timeout.min(LONGEST_CHECK);
        refuse_nonsense(check)?;
        let trace = check.params.trace.unwrap_or(self.settings.trace);
        let bridge = self.ready(deadline)?;
        let request = json!({
            "op": "observe",
            "parts": check.parts.iter().map(wire_part).collect::<Vec<_>>(),
            "spec": check.params.spec,
            "read_only": check.read_only && !check.params.safe,
            "trace": trace,
            "timeout_ms": deadline.saturating_duration_since(Instant::now()).as_millis(),
        });
        let answer = bridge.call(&request, deadline + OVERTIME);
        let mut evidence = bridge.take_evidence();
        if check.read_only && check.params.safe {
            evidence.notes.push("`safe = true`: the check was trusted not to write".into());
        }
        match answer {
            Ok(answer) => {
                let observed: Observed = serde_json::from_value(answer)?;
                evidence.truncated = observed.truncated;
                note_absent(&observed.observation, &mut evidence)?;
                Ok(Observation::new(&RawValue::from_string(observed.observation)?)?.with(evidence))
            }
            Err(mut error) => {
                if error.kind == ErrorKind::Timeout {
                    error.message = format!("timed out after {:?}: {error}", check.timeout);
                }
                if self.replace_if_broken(&error) {
                    evidence.notes.push("the browser was restarted with its cookies".into());
                }
                Err(error.with(evidence))
            }
        }
    }

    fn session(&mut self) -> Result<Option<Value>, Error> {
        self.ask(&json!({ "op": "session" })).map(Some)
    }

    fn reset(&mut self, context: &Context, session: Option<Value>) -> Result<(), Error> {
        self.context = absolute(context)?;
        let request = json!({ "op": "reset", "context": self.context, "session": session });
        self.session = session;
        drop(self.bridge.take_if(|bridge| bridge.has_lost_its_files()));
        if let Some(bridge) = &mut self.bridge {
            bridge.resume = None;
        }
        // A browser that died since the last check is replaced, and has lost nothing that matters.
        self.ask(&request).or_else(|_| self.ask(&request)).map(drop)
    }
}

impl Browser {
    /// Starts a bridge without waiting for its browser.
    fn launch(&mut self) -> Result<Bridge, Error> {
        let Self { settings, context, session, .. } = self;
        let mut bridge = Bridge::start(&settings.node, &context.root, &context.workdir)?;
        let open =
            json!({ "op": "open", "settings": settings, "context": context, "session": session });
        bridge.send(&open, Instant::now() + PATIENCE)?;
        self.is_launching = true;
        Ok(bridge)
    }

    /// The bridge, once its browser is up.
    fn ready(&mut self, deadline: Instant) -> Result<&mut Bridge, Error> {
        let mut bridge = match self.bridge.take() {
            Some(bridge) => bridge,
            None => self.launch()?,
        };
        if self.is_launching {
            match bridge.answer(deadline) {
                Ok(_) => self.is_launching = false,
                Err(error) if error.kind == ErrorKind::Timeout => {
                    self.bridge = Some(bridge);
                    return Err(Error::timeout("timed out while the browser was starting"));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(self.bridge.insert(bridge))
    }

    fn ask(&mut self, request: &Value) -> Result<Value, Error> {
        let deadline = Instant::now() + PATIENCE;
        let answer = self.ready(deadline)?.call(request, deadline);
        answer.inspect_err(|error| {
            self.replace_if_broken(error);
        })
    }

    /// Code that ran out of time may still be running, and only ending Node stops it for certain.
    fn replace_if_broken(&mut self, error: &Error) -> bool {
        let is_broken = |bridge: &mut Bridge| bridge.has_ended || error.kind == ErrorKind::Timeout;
        let Some(mut broken) = self.bridge.take_if(is_broken) else { return false };
        self.session = broken.resume.take().or(self.session.take());
        drop(broken);
        // If this fails, the next request tries again and reports why.
        self.bridge = self.launch().ok();
        true
    }
}

fn find_tools(settings: &Settings, context: &Context) -> Result<(), Error> {
    let mut context = absolute(context)?;
    // Before the app starts, the work folder may be only a stand-in.
    if !context.workdir.is_dir() {
        context.workdir = std::env::temp_dir();
    }
    let request = json!({ "op": "validate", "settings": settings, "context": context });
    let mut bridge = Bridge::start(&settings.node, &context.root, &context.workdir)?;
    bridge.call(&request, Instant::now() + PATIENCE).map(drop)
}

/// Says why a field with parts is absent, so that nothing is concluded about those.
fn note_absent(observation: &str, evidence: &mut Evidence) -> Result<(), Error> {
    let present: HashMap<String, &RawValue> = serde_json::from_str(observation)?;
    for (field, why) in [
        ("value", "no code returned anything"),
        ("tests", "no `spec` was run"),
        ("console_errors", "no page was observed"),
        ("failed_requests", "no page was observed"),
    ] {
        if !present.contains_key(field) {
            evidence.unread.insert(field.into(), why.into());
        }
    }
    Ok(())
}

fn wire_part(part: &Part) -> Value {
    match part {
        Part::Value(value) => json!({ "json": value.as_json().trim() }),
        text => json!({ "text": text.as_text() }),
    }
}

/// The context with paths that mean the same in Node, which runs in the project's folder.
fn absolute(context: &Context) -> Result<Context, Error> {
    let mut context = context.clone();
    context.root = std::path::absolute(&context.root)?;
    context.workdir = std::path::absolute(&context.workdir)?;
    context.artifacts = std::path::absolute(&context.artifacts)?;
    // `json!` would panic on a path that is not UTF-8.
    serde_json::to_value(&context)?;
    Ok(context)
}
