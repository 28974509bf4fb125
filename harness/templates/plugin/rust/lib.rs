//! A verifier for uat. It finds the lines of a file that hold a check's text.
#![forbid(unsafe_code)]

use serde::Deserialize;
use uat_plugin_api::schemars::{self, JsonSchema};
use uat_plugin_api::{Check, Context, Description, Error, Observation, Verifier, json};

/// The keys of the verifier's table in uat.toml.
#[derive(Deserialize, JsonSchema)]
struct Settings {
    file: String,
}

/// The keys that a check may add.
#[derive(Deserialize, JsonSchema)]
struct Params {
    #[serde(default)]
    ignore_case: bool,
}

struct Plugin {
    file: std::path::PathBuf,
}

impl Verifier for Plugin {
    type Settings = Settings;
    type Params = Params;

    fn describe() -> Description {
        let version = env!("CARGO_PKG_VERSION");
        Description::new("PLUGIN_NAME", version).default_expectation("count > 0")
    }

    fn open(settings: Settings, context: &Context) -> Result<Self, Error> {
        let file = context.root.join(settings.file);
        Ok(Self { file })
    }

    /// Say what you see, and uat judges it. An error means that you could not look.
    fn observe(&mut self, check: &Check<Params>) -> Result<Observation, Error> {
        if check.text.trim().is_empty() {
            return Err(Error::invalid("give the `text` to look for"));
        }
        let content = std::fs::read_to_string(&self.file).map_err(Error::unavailable)?;
        let holds = |line: &&str| match check.params.ignore_case {
            true => line.to_lowercase().contains(&check.text.to_lowercase()),
            false => line.contains(&check.text),
        };
        let lines: Vec<_> = content.lines().filter(holds).collect();
        Observation::new(&json!({ "count": lines.len(), "lines": lines }))
    }
}

uat_plugin_api::export_verifier!(Plugin);

#[cfg(test)]
mod tests;
