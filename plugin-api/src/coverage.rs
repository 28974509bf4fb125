//! What a suite could exercise, and what one check did.
//!
//! A verifier that announces [`capability::COVERAGE`](crate::capability::COVERAGE) declares its
//! items in [`Verifier::coverage`](crate::Verifier::coverage). Each observation names those that it
//! met, in [`Evidence::covers`](crate::Evidence::covers). They count if the check holds.

use serde::{Deserialize, Serialize};

/// The items that checks can meet. Instances that declare the same share one count.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coverage {
    /// Where the items come from, such as a file. It must be the same on every machine.
    pub name: String,
    /// What one item is, such as `operation`. Reports add an `s` for several.
    pub noun: String,
    /// In the order in which reports list them.
    pub items: Vec<Item>,
}

impl Coverage {
    /// A list of items.
    pub fn new(name: impl Into<String>, noun: impl Into<String>, items: Vec<Item>) -> Self {
        Self { name: name.into(), noun: noun.into(), items }
    }
}

/// One thing that checks can meet.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Item {
    /// As in `GET /books/{id}`.
    pub name: String,
    /// The ways in which it can come out, such as statuses. Percentages do not count them.
    #[serde(default)]
    pub outcomes: Vec<String>,
}

impl Item {
    /// An item, perhaps with no outcomes.
    pub fn new(name: impl Into<String>, outcomes: Vec<String>) -> Self {
        Self { name: name.into(), outcomes }
    }
}

/// An item that a check met.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Covered {
    /// The item's name.
    pub item: String,
    /// One of its outcomes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
}

impl Covered {
    /// Names a declared item, and how it came out.
    pub fn new(item: impl Into<String>, outcome: Option<String>) -> Self {
        Self { item: item.into(), outcome }
    }
}
