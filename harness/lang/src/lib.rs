//! The recipe language: reading files, the model of a recipe, and judging expectations.
//!
//! This crate is a part of the `uat` binary, and not a public interface: any release may change it.
//! Plugin authors use `uat-plugin-api`.

pub mod check;
pub mod recipe;
pub mod source;
