//! Leaves out of a large subject what changes neither the verdict nor the part that is reported.

use std::collections::HashSet;

use serde_json::Value;

use super::judge::Judge;
use super::operator::Operator;
use crate::check::compare::{a_type, equal};
use crate::check::expr::{Datum, Reached};
use crate::check::{JsonRef, Masker, Miss};

/// Far more of a value than a report shows.
const SHOWN_BYTES: usize = 16 << 10;

impl Judge<'_> {
    /// So much of the subject as the operator needs.
    pub fn abridged<'v>(
        &self,
        seen: Reached<'v>,
        wanted: Option<&Datum>,
    ) -> Result<Datum<'v>, Miss> {
        if let Reached::Datum(seen) = seen {
            return Ok(seen);
        }
        let is_structure = |value: &Value| value.is_array() || value.is_object();
        match (&self.test.operator, wanted.and_then(Datum::as_one)) {
            (Operator::Is(property), _) if property.is_type() || property.name() == "empty" => {
                Ok(self.head(seen))
            }
            (Operator::Relation(..), Some(wanted)) if !is_structure(wanted) => Ok(self.head(seen)),
            (Operator::Contains(_), Some(wanted)) if !self.test.is_exact => {
                if is_structure(wanted) {
                    self.subject.afford(&seen)?;
                }
                Ok(seen.only_items(telling_items(wanted, self.room())))
            }
            _ => Ok(self.subject.whole(seen)?),
        }
    }

    /// Enough to tell its type, and whether it is empty.
    pub fn head<'v>(&self, seen: Reached<'v>) -> Datum<'v> {
        match seen {
            Reached::Datum(seen) => seen,
            large => large.head(self.room()),
        }
    }

    /// A secret that starts in the part that is shown must be there whole, to be masked.
    fn room(&self) -> usize {
        SHOWN_BYTES + self.masker.map_or(0, Masker::longest)
    }
}

/// Picks the items of the first `room` bytes, and after them the first of each sort: one that equals
/// `wanted`, one that differs, and one that cannot be compared. A search goes by nothing else.
fn telling_items<'v>(wanted: &Value, mut room: usize) -> impl FnMut(&JsonRef<'v>) -> bool {
    let mut met = HashSet::new();
    move |item| {
        if room > 0 {
            room = room.saturating_sub(item.size());
            return true;
        }
        if item.a_type() != a_type(wanted) {
            return !item.is_null() && met.insert(None);
        }
        met.insert(equal(&item.value(), wanted).ok())
    }
}
