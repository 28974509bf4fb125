//! Hosts the app and its services.

pub(crate) mod instance;
mod logs;
mod readiness;

pub use instance::AppInstance;
pub use logs::Logs;
