//! `every` and `some`: judges a list item by item, and names the items that broke the test.

use std::borrow::Cow;

use serde_json::Value;

use super::judge::Judge;
use super::test::Quantifier;
use crate::check::Miss;
use crate::check::expr::{Datum, Function};
use crate::check::judgement::{Cause, describe};
use crate::check::path::place_of;

const MOST_NAMED: usize = 5;

impl Judge<'_> {
    pub fn quantified(
        &self,
        quantifier: Quantifier,
        list: Datum,
        judge: impl Fn(&Datum) -> Result<(), Miss>,
    ) -> Result<(), Miss> {
        let items = list.into_items().map_err(|other| {
            self.subject.miss(format!("{}, which is not a list", other.describe()), other.as_one())
        })?;
        if items.is_empty() {
            let miss = Miss::of_nothing("an empty list, which shows nothing".into());
            return Err(Miss { cause: Cause::NotSo, ..miss });
        }
        let (mut named, mut broken, mut mistakes) = (Vec::new(), 0, 0);
        for (at, item) in items.iter().enumerate() {
            match self.item(item).and_then(|item| judge(&item)) {
                Ok(()) if quantifier == Quantifier::Some => return Ok(()),
                Ok(()) => {}
                Err(miss) => {
                    broken += 1;
                    mistakes += usize::from(miss.cause == Cause::Mistake);
                    if named.len() < MOST_NAMED {
                        let place = self.now.and_then(|now| place_of(item, now.value, ""));
                        let place = place.unwrap_or_else(|| format!("[{at}]"));
                        named.push(format!("{place} is {}", miss.seen));
                    }
                }
            }
        }
        if broken == 0 {
            return Ok(());
        }
        let more = if broken > named.len() { "; …" } else { "" };
        let seen = format!("{broken} of {} items fail: {}{more}", items.len(), named.join("; "));
        let cause = if mistakes > 0 { Cause::Mistake } else { Cause::NotSo };
        Err(Miss { cause, ..self.subject.miss(seen, None) })
    }

    fn item<'v>(&self, item: &'v Value) -> Result<Datum<'v>, Miss> {
        if !self.test.item_length {
            return Ok(Datum::One(Cow::Borrowed(item)));
        }
        let length = Function::Length.on_one(item, &Value::Null);
        length.map(Datum::owned).map_err(|why| Miss::of_data(format!("{}, {why}", describe(item))))
    }
}
