//! What a verifier is told about the run.

use std::net::SocketAddr;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Where the app and the run's folders are.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Context {
    /// The app's base URL, if it has one.
    pub url: Option<String>,
    /// The project's folder. Relative paths and commands start here.
    pub root: PathBuf,
    /// A scratch folder, fresh for each run.
    pub workdir: PathBuf,
    /// Where to put screenshots and other attachments. Create it if it is not there yet; other
    /// instances write here too, so choose unique names.
    pub artifacts: PathBuf,
    /// The largest observation that the harness accepts, in bytes of JSON.
    pub observation_limit: usize,
    /// Where the [services](crate::service) listen that `uat` has started so far. What the user's
    /// shell says about reaching other servers does not apply to these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub services: Vec<SocketAddr>,
}

impl Default for Context {
    /// No URL, the working directory as the root, and the system's temporary folder for the rest.
    fn default() -> Self {
        Self {
            url: None,
            root: PathBuf::from("."),
            workdir: std::env::temp_dir(),
            artifacts: std::env::temp_dir(),
            observation_limit: 64 << 20,
            services: Vec::new(),
        }
    }
}
