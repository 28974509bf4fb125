//! What the services `postgres` and `mysql` share.

pub mod programs;
pub mod template;

use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use uat_plugin_api::service::Action;
use uat_plugin_api::{Error, ErrorKind};

/// How long one try at a connection may take.
pub const PROBE_TIME: Duration = Duration::from_secs(5);
/// How long saving or restoring may take. The harness waits a minute.
pub const DATA_TIME: Duration = Duration::from_secs(50);
/// The longest path of a Unix socket, on every system.
pub const LONGEST_SOCKET_PATH: usize = 103;

/// A server that this instance made. It is the only one that it ever saves or restores.
pub trait Held {
    fn probe(&mut self) -> Result<(), Error>;
    fn save(&mut self, slot: u32) -> Result<(), Error>;
    fn restore(&mut self, slot: u32) -> Result<(), Error>;

    fn control(&mut self, action: Action) -> Result<(), Error> {
        match action {
            Action::Probe => self.probe(),
            Action::Save(slot) => self.save(slot),
            Action::Restore(slot) => self.restore(slot),
            _ => Err(Error::new(ErrorKind::Unsupported, "uat runs the server itself")),
        }
    }
}

/// Refuses a name for a user or a database that would need quoting in a URL.
pub fn require_plain_name(key: &str, name: &str, longest: usize) -> Result<(), Error> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if is_plain && (1..=longest).contains(&name.len()) {
        return Ok(());
    }
    Err(Error::invalid(format!("`{key}` has 1 to {longest} letters, digits, `_` and `-`")))
}

/// An entry of `config` as `NAME=VALUE`.
pub fn assignment(name: &str, value: &Value) -> Result<String, Error> {
    match value {
        Value::String(text) => Ok(format!("{name}={text}")),
        Value::Number(_) | Value::Bool(_) => Ok(format!("{name}={value}")),
        _ => Err(Error::invalid(format!("`config.{name}` is text, a number, true or false"))),
    }
}

pub fn text(path: &Path) -> Result<String, Error> {
    let text = path.to_str().map(str::to_owned);
    text.ok_or_else(|| Error::other(format!("the path {} is not UTF-8", path.display())))
}
