//! Reads an OpenAPI 3.0 or 3.1 document: its operations, and what its `$ref`s lead to.
//!
//! This crate is a part of the `uat` binary and of the http verifier, and not a public interface:
//! any release may change it. Plugin authors use `uat-plugin-api`.

mod document;
mod example;
mod files;
mod operation;
mod reader;
mod route;
mod view;

pub use document::{Document, Match};
pub use operation::{
    Credential, Location, Media, Operation, Parameter, RequestBody, Response, Schema, best_media,
};
pub use uat_lang::source::{Diagnostics, Kind, Node, Origin};
pub use view::View;

#[cfg(test)]
mod tests;
