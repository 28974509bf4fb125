//! Text from users and apps, made safe for a terminal, markdown or a file.
//!
//! This crate is a part of the `uat` binary, and not a public interface: any release may change it.
//! Plugin authors use `uat-plugin-api`.

pub mod actions;
mod atomic;
mod duration;
pub mod markdown;
pub mod snippet;
pub mod style;
pub mod table;
pub mod text;

pub use atomic::write_atomically;
pub use duration::{compact_duration, show_duration};
