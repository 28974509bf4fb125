//! What stands on a run: sign-off, recipes played by a person, the repair loop, and chaos.
//!
//! This crate is a part of the `uat` binary, and not a public interface: any release may change it.
//! Plugin authors use `uat-plugin-api`.

pub mod accept;
pub mod chaos;
pub mod human;
pub mod repair;
