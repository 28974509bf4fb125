//! Takes a project from its files to a stored run.
//!
//! Each module uses only those before it in this order: [`project`], [`plugin`], [`app`],
//! [`neighbours`], [`store`], [`scope`], [`plan`], [`play`], [`host`], [`run`].
//!
//! This crate is a part of the `uat` binary, and not a public interface: any release may change it.
//! Plugin authors use `uat-plugin-api`.

pub mod app;
pub mod host;
pub mod neighbours;
pub mod plan;
pub mod play;
pub mod plugin;
pub mod project;
pub mod run;
pub mod scope;
pub mod store;
