//! The items that a verifier declared, and which of them a check that held has met.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// Where the items come from, such as a file.
    pub name: String,
    /// What one item is, such as `operation`.
    pub noun: String,
    pub items: Vec<CoverageItem>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CoverageItem {
    pub name: String,
    pub met: bool,
    /// The ways in which it can come out, such as statuses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outcomes: Vec<CoverageOutcome>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CoverageOutcome {
    pub name: String,
    pub met: bool,
}

impl Coverage {
    /// How many items were met.
    pub fn met(&self) -> usize {
        self.items.iter().filter(|it| it.met).count()
    }

    /// The share of items that were met, in tenths of a percent and rounded down. Of no items, 0.
    pub fn per_mille(&self) -> usize {
        (self.met() * 1000).checked_div(self.items.len()).unwrap_or(0)
    }

    pub(crate) fn meet(&mut self, item: usize, outcome: Option<usize>) {
        let Some(item) = self.items.get_mut(item) else { return };
        item.met = true;
        if let Some(outcome) = outcome.and_then(|at| item.outcomes.get_mut(at)) {
            outcome.met = true;
        }
    }

    /// Whether both declare the same, whatever was met.
    pub fn is_like(&self, other: &Self) -> bool {
        let is_like = |(a, b): (&CoverageItem, &CoverageItem)| {
            a.name == b.name
                && a.outcomes.iter().map(|it| &it.name).eq(b.outcomes.iter().map(|it| &it.name))
        };
        (&self.name, &self.noun, self.items.len()) == (&other.name, &other.noun, other.items.len())
            && self.items.iter().zip(&other.items).all(is_like)
    }

    /// What several runs met together.
    pub fn union<'a>(all: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        let mut union: Vec<Self> = Vec::new();
        for coverage in all {
            let Some(like) = union.iter_mut().find(|it| it.is_like(coverage)) else {
                union.push(coverage.clone());
                continue;
            };
            for (item, other) in like.items.iter_mut().zip(&coverage.items) {
                item.met |= other.met;
                item.outcomes.iter_mut().zip(&other.outcomes).for_each(|(a, b)| a.met |= b.met);
            }
        }
        union
    }
}
