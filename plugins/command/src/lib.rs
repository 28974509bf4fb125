//! The `command` verifier: runs a shell line or a program, and observes how it ended.

mod capture;
mod invocation;
mod json;
mod junit;
mod observed;
mod options;
mod run;
mod script;
mod tree;

use std::time::Instant;

use uat_plugin_api::{
    Check, Context, Description, Error, Evidence, Observation, Verifier, capability,
};

use crate::invocation::Invocation;
use crate::junit::{Results, Watch};
use crate::observed::Output;
pub use crate::options::{Params, Settings};
use crate::script::Script;
use crate::tree::Background;

/// Runs commands from the project's folder.
pub struct Command {
    settings: Settings,
    context: Context,
    background: Background,
}

impl Verifier for Command {
    type Settings = Settings;
    type Params = Params;

    fn describe() -> Description {
        Description::new("command", env!("CARGO_PKG_VERSION"))
            .capable_of(capability::LINT)
            .capable_of(capability::SHELL)
            .observes(observed::FIELDS)
            .implies("exit_code == 0")
            .implies_if_observed("failures is empty")
            .implies_if_observed("passed > 0")
            .volatile_fields(&["duration_ms"])
            .surface_fields(&["exit_code", "duration_ms"])
    }

    // `cwd` is not looked for yet: the app's build may be what creates it.
    fn validate(settings: &Settings, _context: &Context) -> Result<(), Error> {
        if settings.cwd.as_ref().is_some_and(|cwd| cwd.contains('\0')) {
            return Err(Error::invalid("`cwd` cannot hold a NUL character"));
        }
        options::check_env(&settings.env)
    }

    fn lint(check: &Check<Params>) -> Result<Vec<String>, Error> {
        let env = check.params.env.iter();
        options::check_env(env.filter(|(name, _)| !name.contains("{{")))?;
        match invocation::argv(check)? {
            Some(_) => Ok(Vec::new()),
            None => Script::lint(&check.parts),
        }
    }

    fn open(settings: Settings, context: &Context) -> Result<Self, Error> {
        Ok(Self { settings, context: context.clone(), background: Background::default() })
    }

    fn observe(&mut self, check: &Check<Params>) -> Result<Observation, Error> {
        let limit = self.context.observation_limit;
        let mut invocation = Invocation::new(check, &self.settings)?;
        let mut evidence = Evidence::new().command(invocation.pasteable());
        let started = Instant::now();
        let report = check.params.junit.as_deref().map(|named| {
            let path = invocation.cwd(&self.context).join(named);
            let watch = Watch::begin(&path, &self.context.artifacts, check.timeout);
            let failed = |error| Error::unavailable(format!("cannot watch {named}: {error}"));
            watch.map(|it| (it, named)).map_err(failed)
        });
        let report = report.transpose()?;
        let timeout = check.timeout.saturating_sub(started.elapsed());
        let ran = invocation
            .spawn(&self.context)
            .and_then(|child| run::finish(child, invocation.stdin, timeout, limit))
            .map_err(|error| error.with(evidence.clone()))?;
        self.background.remember(ran.group);

        let report = report.filter(|_| ran.status.is_some());
        let results =
            report.map(|(watch, named)| Results::read(&watch, named, limit, &mut evidence));
        let taken = results.iter().flatten().map(Results::size).sum();
        let output = Output::within(limit.saturating_sub(taken), &ran.stdout, &ran.stderr);
        output.describe(&mut evidence);
        let Some(status) = ran.status else {
            let message = format!("the command did not end within {:?}", check.timeout);
            return Err(Error::timeout(message).with(evidence));
        };
        if ran.left_open {
            evidence.notes.push(
                "a background process still holds the output; what it writes from here on is not \
                 observed"
                    .into(),
            );
        }
        let results = results.transpose().map_err(|error| error.with(evidence.clone()))?;
        Ok(output.observation(status, ran.duration, results)?.with(evidence))
    }

    fn reset(&mut self, context: &Context, _: Option<serde_json::Value>) -> Result<(), Error> {
        self.context.clone_from(context);
        Ok(())
    }
}
