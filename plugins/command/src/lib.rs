//! The `command` verifier: runs a shell line or a program, and observes how it ended.

mod capture;
mod invocation;
mod json;
mod observed;
mod options;
mod run;
mod script;
mod tree;

use uat_plugin_api::{
    Check, Context, Description, Error, Evidence, Observation, Verifier, capability,
};

use crate::invocation::Invocation;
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
            .observes(observed::FIELDS)
            .implies("exit_code == 0")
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
        let ran = invocation
            .spawn(&self.context)
            .and_then(|child| run::finish(child, invocation.stdin, check.timeout, limit))
            .map_err(|error| error.with(evidence.clone()))?;
        self.background.remember(ran.group);

        let output = Output::within(limit, &ran.stdout, &ran.stderr);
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
        Ok(output.observation(status, ran.duration)?.with(evidence))
    }

    fn reset(&mut self, context: &Context, _: Option<serde_json::Value>) -> Result<(), Error> {
        self.context.clone_from(context);
        Ok(())
    }
}
