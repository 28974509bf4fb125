//! Limits what a path may do. Descents, unions and filters multiply one another.

use std::cell::Cell;

use crate::check::JsonRef;

/// A path may always take this many steps, and more for each byte of a large observation.
const STEPS: usize = 10_000_000;
const STEPS_A_BYTE: usize = 4;
/// Its matches may always hold this many bytes, and this many times the observation.
const MATCHED_BYTES: usize = 8 << 20;
const MATCHED_TIMES: usize = 16;

#[derive(Default)]
pub(super) struct Budget {
    spent: Cell<usize>,
    /// Worked out only once `STEPS` are spent.
    limit: Cell<Option<usize>>,
}

impl Budget {
    pub fn renew(&self) {
        self.spent.set(0);
        self.limit.set(None);
    }

    /// Says whether the path may go on.
    pub fn spend(&self, steps: usize, root: JsonRef) -> bool {
        self.spent.set(self.spent.get() + steps);
        if self.spent.get() > STEPS && self.limit.get().is_none() {
            self.limit.set(Some(STEPS.max(root.size() * STEPS_A_BYTE)));
        }
        self.passed_limit().is_none()
    }

    fn passed_limit(&self) -> Option<usize> {
        self.limit.get().filter(|&limit| self.spent.get() > limit)
    }

    /// What to report, if the path was stopped.
    pub fn refusal(&self) -> Option<String> {
        self.passed_limit().map(|limit| {
            format!(
                "nothing: the path takes more than {limit} steps, which is the limit; \
                 name more of the way, with fewer `..`"
            )
        })
    }
}

/// What to report if matches that lie within one another hold too much to be gone through.
pub(in crate::check) fn refusal_of_matches(matches: &[JsonRef], root: JsonRef) -> Option<String> {
    let (mut bytes, mut limit) = (0, None);
    let is_over = matches.iter().any(|it| {
        bytes += it.size();
        bytes > MATCHED_BYTES && bytes > *limit.get_or_insert_with(|| root.size() * MATCHED_TIMES)
    });
    is_over.then(|| {
        format!(
            "nothing: the path's {} matches hold more than {MATCHED_TIMES} times the observation, \
             which is the limit; name more of the way, with fewer `..`",
            matches.len()
        )
    })
}
