//! Hosts the app and its services. An [`AppSession`] is the one way to drive them.

mod between;
mod data;
mod guests;
mod holder;
mod instance;
mod late;
mod log_view;
mod logs;
mod outlook;
mod readiness;
mod session;

pub use data::Slot;
pub use guests::{GuestRuns, register_guest_runs};
pub use logs::Logs;
pub(crate) use session::fixture_for;
pub use session::{AfterSetup, AppSession, TIME_TO_DIE};

/// Tells the user what is going on.
pub type Progress<'a> = &'a (dyn Fn(String) + Sync);
