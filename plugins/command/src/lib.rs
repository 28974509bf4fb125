//! The `command` verifier: runs a shell line or a program, and observes how it ended.

mod capture;
mod invocation;
mod observed;
mod options;
mod run;
mod tree;

use std::path::PathBuf;

use uat_plugin_api::{Check, Context, Description, Error, Evidence, Observation, Verifier};

use crate::invocation::Invocation;
use crate::observed::Output;
pub use crate::options::{Params, Settings};
use crate::tree::Background;

/// Runs commands from the project's folder.
pub struct Command {
    settings: Settings,
    root: PathBuf,
    limit: usize,
    background: Background,
}

impl Verifier for Command {
    type Settings = Settings;
    type Params = Params;

    fn describe() -> Description {
        Description::new("command", env!("CARGO_PKG_VERSION"))
            .implies("exit_code == 0")
            .volatile_fields(&["duration_ms"])
            .surface_fields(&["exit_code", "duration_ms"])
    }

    // `cwd` is not looked for yet: the app's build may be what creates it.
    fn validate(settings: &Settings, _context: &Context) -> Result<(), Error> {
        options::check_env(&settings.env)
    }

    fn open(settings: Settings, context: &Context) -> Result<Self, Error> {
        Ok(Self {
            settings,
            root: context.root.clone(),
            limit: context.observation_limit,
            background: Background::default(),
        })
    }

    fn observe(&mut self, check: &Check<Params>) -> Result<Observation, Error> {
        let invocation = Invocation::new(check, &self.settings)?;
        let mut evidence = Evidence::new().command(invocation.pasteable());
        let ran = invocation
            .spawn(&self.root)
            .and_then(|child| run::finish(child, invocation.stdin, check.timeout, self.limit))
            .map_err(|error| error.with(evidence.clone()))?;
        self.background.remember(ran.group);

        let output = Output::within(self.limit, &ran.stdout, &ran.stderr);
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
        self.root.clone_from(&context.root);
        self.limit = context.observation_limit;
        Ok(())
    }
}
