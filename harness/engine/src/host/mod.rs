//! Hosts the app and its services.

pub(crate) mod instance;
mod logs;
mod readiness;

pub use instance::Stage;
pub use logs::Logs;
