//! Offer a service: what `use = "NAME"` starts under `[services]` in uat.toml.
//!
//! Name each one with [`Description::offers`](crate::Description::offers), and make it in
//! [`Verifier::serve`](crate::Verifier::serve). There are two sorts:
//!
//! | | [`Offer::inside`] | [`Offer::program`] |
//! |---|---|---|
//! | The server is | threads of the instance that `serve` made | a [`Program`], which `uat` runs and stops |
//! | Checks of its kind go to | that instance, from every job | ordinary instances, with its URL as the setting `url` |
//! | [`Action`]s | `Stop`, `Start`, `Recall` | `Probe` |

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;

/// The folder, directly in the work folder, that holds the files of services and saved data.
pub const FOLDER: &str = ".services";

/// A service that a plugin can start.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Offer {
    /// What `use` says.
    pub name: String,
    /// Whether the server is a [`Program`], as against a part of the plugin.
    #[serde(default)]
    pub program: bool,
    /// The JSON Schema of the other keys of its table. Without one, it takes none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings_schema: Option<Value>,
    /// The names in [`Serving::values`].
    #[serde(default)]
    pub values: Vec<String>,
    /// The names of the further ports that it needs.
    #[serde(default)]
    pub ports: Vec<String>,
    /// The schemes of the URLs that [`Verifier::probe`](crate::Verifier::probe) knows.
    #[serde(default)]
    pub schemes: Vec<String>,
    /// Whether it takes [`Action::Save`] and [`Action::Restore`].
    #[serde(default)]
    pub restores: bool,
    /// Whether it takes [`Action::Recall`].
    #[serde(default)]
    pub recalls: bool,
}

impl Offer {
    /// A server that lives inside the plugin. `S` holds its settings.
    pub fn inside<S: JsonSchema>(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            program: false,
            settings_schema: Some(schemars::schema_for!(S).into()),
            values: Vec::new(),
            ports: Vec::new(),
            schemes: Vec::new(),
            restores: false,
            recalls: false,
        }
    }

    /// A server that is a program of this machine. `S` holds its settings.
    pub fn program<S: JsonSchema>(name: impl Into<String>) -> Self {
        Self { program: true, ..Self::inside::<S>(name) }
    }

    /// Declares the values that it offers beside `url`, `host` and `port`.
    #[must_use]
    pub fn values(mut self, names: &[&str]) -> Self {
        self.values.extend(names.iter().map(ToString::to_string));
        self
    }

    /// Asks for further free ports, which come in [`Service::ports`].
    #[must_use]
    pub fn ports(mut self, names: &[&str]) -> Self {
        self.ports.extend(names.iter().map(ToString::to_string));
        self
    }

    /// Offers to tell when a service that is written by hand, with a URL of these schemes, is ready.
    #[must_use]
    pub fn probes(mut self, schemes: &[&str]) -> Self {
        self.schemes.extend(schemes.iter().map(ToString::to_string));
        self
    }

    /// Says that it can save and restore its data, for `reset = true`.
    #[must_use]
    pub fn restores(mut self) -> Self {
        self.restores = true;
        self
    }

    /// Says that it can show what arrived before a reset. Otherwise its checks err in a teardown
    /// that follows one.
    #[must_use]
    pub fn recalls(mut self) -> Self {
        self.recalls = true;
        self
    }
}

/// The service that `uat` asks for.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Service {
    /// Its name in uat.toml.
    pub name: String,
    /// The name of the [`Offer`].
    pub offer: String,
    /// The other keys of its table, with their placeholders filled. See [`Self::settings`].
    pub settings: Value,
    /// The loopback address to listen on.
    pub host: IpAddr,
    /// A free port to listen on.
    pub port: u16,
    /// The further ports that the offer asked for.
    #[serde(default)]
    pub ports: BTreeMap<String, u16>,
    /// An empty folder of its own, which `uat` removes.
    pub folder: PathBuf,
}

impl Service {
    /// The settings, as the type that the [`Offer`] named.
    pub fn settings<S: DeserializeOwned>(&self) -> Result<S, Error> {
        crate::host::typed(Some(&serde_json::value::to_raw_value(&self.settings)?), "settings")
    }

    /// The host and the port.
    pub fn address(&self) -> SocketAddr {
        SocketAddr::new(self.host, self.port)
    }
}

/// How a service is reached, and what `uat` must run for it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Serving {
    /// `{{services.NAME.url}}`. A password in it is masked.
    pub url: String,
    /// Each further `{{services.NAME.KEY}}`, by its key.
    #[serde(default)]
    pub values: BTreeMap<String, Value>,
    /// The server, for an [`Offer::program`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<Program>,
    /// Values to mask in all output.
    #[serde(default)]
    pub secrets: Vec<String>,
}

impl Serving {
    /// A service at this URL.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), values: BTreeMap::new(), program: None, secrets: Vec::new() }
    }

    /// Gives one of the values that [`Offer::values`] declared.
    #[must_use]
    pub fn value(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.values.insert(name.into(), value.into());
        self
    }

    /// Names the server to run.
    #[must_use]
    pub fn program(mut self, program: Program) -> Self {
        self.program = Some(program);
        self
    }
}

/// A server that `uat` runs in [`Service::folder`], ends with SIGTERM, and may run again.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Program {
    /// The program and its arguments. Others on the machine can read them.
    pub argv: Vec<String>,
    /// Added to the environment.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// The ids of the user and the group to run it as. Only root can change them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<(u32, u32)>,
}

impl Program {
    /// A program and its arguments.
    pub fn new(argv: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { argv: argv.into_iter().map(Into::into).collect(), env: BTreeMap::new(), user: None }
    }
}

/// What [`Verifier::control`](crate::Verifier::control) is asked to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "action", content = "slot", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Say whether the program is ready. After an error of the kind `Unavailable` or `Timeout`,
    /// `uat` asks again.
    Probe,
    /// Close the port and every connection, and keep all else.
    Stop,
    /// Listen on the same port again.
    Start,
    /// Keep a copy of the data under this number, in place of any earlier one.
    Save(u32),
    /// Put the data back as it was saved under this number, while the app stays connected.
    Restore(u32),
    /// Until the next reset, have checks see all that has arrived since the reset of this number.
    /// The first is 1, and 0 is the start. If some of that is no longer kept, checks must err.
    Recall(u32),
}
