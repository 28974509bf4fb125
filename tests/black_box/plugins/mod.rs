//! Plugins that others write: finding, scaffolding and checking them, and surviving their faults.

mod conformance;
mod discovery;
mod faults;
mod keys;
mod kit;
mod programs;
mod promise;
pub mod rig;
mod sharing;
