//! The five reports. Each reads only the events or the record.
//!
//! This crate is a part of the `uat` binary, and not a public interface: any release may change it.
//! Plugin authors use `uat-plugin-api`.

pub mod coverage;
mod files;
pub mod github;
mod html;
pub mod junit;
mod overview;
mod paths;
pub mod terminal;
pub mod transcript;
mod xml;

pub use files::{FILES, output, write_all};
pub use html::DOM_SCRIPT;
pub use overview::stop_warnings;
pub use terminal::Terminal;

#[cfg(test)]
mod tests;
