//! What must be so of a part of the response for JavaScript not to throw on it.
//!
//! A need is noted where the value is worked out, since nothing may be asserted of the result.
//! `Findings::lines` leaves out those that an assertion already covers.

use super::claim::Subject;
use super::translator::{Tool, Translator};
use super::value::unknown;
use crate::draft::Why;

impl Translator<'_> {
    /// JavaScript throws on a member of null or of nothing.
    pub(super) fn needs_a_value(&mut self, subject: &Subject) {
        if !subject.has_default && !subject.is_never_null() {
            self.needs(subject.has_a_value());
        }
    }

    /// JetBrains' `response.body`, which may be text or JSON.
    pub(super) fn is_either_body(&self, subject: &Subject) -> bool {
        self.tool == Tool::JetBrains && subject.text == "json"
    }

    /// JavaScript throws on a call of a method that the value's type does not have.
    pub(super) fn needs_method(&mut self, subject: &Subject, name: &str) -> Result<(), Why> {
        let need = match name {
            "includes" | "indexOf" if subject.is_list() => return Ok(()),
            // Just strings and arrays have this length.
            "includes" | "indexOf" => subject.apply("utf16length").that("exists"),
            "startsWith" | "endsWith" | "toLowerCase" | "toUpperCase" | "trim" => {
                subject.that("is string")
            }
            _ => return Ok(()),
        };
        if self.is_either_body(subject) {
            return Err("the body may be text or JSON".into());
        }
        if subject.is_list() {
            return unknown();
        }
        if subject.is_of_any_type() || subject.is_number() {
            self.needs(need);
        }
        Ok(())
    }
}
