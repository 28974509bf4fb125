//! Hosts the app and its services. An [`AppSession`] is the one way to drive them.

mod instance;
mod logs;
mod readiness;
mod session;

pub use logs::Logs;
pub(crate) use session::fixture_for;
pub use session::{AfterSetup, AppSession, TIME_TO_DIE};

/// Tells the user what is going on.
pub type Progress<'a> = &'a (dyn Fn(String) + Sync);
