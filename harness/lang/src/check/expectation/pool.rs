//! Keeps one copy of what a recipe's expectations have in common. A long recipe repeats itself.

use std::collections::HashMap;
use std::sync::Arc;

use super::Expectation;

/// The latest expectation about each subject.
#[derive(Default)]
pub(crate) struct ExpectationPool(HashMap<Box<str>, Expectation>);

impl ExpectationPool {
    /// Has `expectation` share its subject, or all of itself, with an earlier one.
    pub fn share(&mut self, expectation: &mut Expectation) {
        // Its subject has lost a `length` that the subject's source still shows.
        if expectation.test.item_length {
            return;
        }
        let Some(latest) = self.0.get_mut(expectation.test.subject.source()) else {
            self.0.insert(expectation.test.subject.source().into(), expectation.clone());
            return;
        };
        if latest.source == expectation.source {
            *expectation = latest.clone();
        } else if let Some(test) = Arc::get_mut(&mut expectation.test) {
            test.subject = latest.test.subject.clone();
            *latest = expectation.clone();
        }
    }
}
