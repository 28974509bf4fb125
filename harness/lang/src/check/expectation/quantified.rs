//! `every` and `some`: judges a list item by item, and names the items that broke the test.

use std::borrow::Cow;

use serde_json::Value;

use super::judge::Judge;
use super::test::Quantifier;
use crate::check::Miss;
use crate::check::expr::{Datum, Function, Reached};
use crate::check::judgement::{Cause, describe};
use crate::check::path::place_of;

const MOST_NAMED: usize = 5;

impl Judge<'_> {
    pub fn quantified(
        &self,
        quantifier: Quantifier,
        list: Reached,
        judge: impl Fn(&Datum) -> Result<(), Miss>,
    ) -> Result<(), Miss> {
        self.subject.afford(&list)?;
        if list.items().is_none() {
            let other = self.head(list);
            let seen = format!("{}, which is not a list", other.describe());
            return Err(self.subject.miss(seen, other.as_one()));
        }
        let (mut named, mut broken, mut mistakes, mut count) = (Vec::new(), 0, 0, 0);
        for (at, item) in list.items().into_iter().flatten().enumerate() {
            count += 1;
            match self.item(&item.value()).and_then(|item| judge(&item)) {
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
        if count == 0 {
            let miss = Miss::of_nothing("an empty list, which shows nothing".into());
            return Err(Miss { cause: Cause::NotSo, ..miss });
        }
        if broken == 0 {
            return Ok(());
        }
        let more = if broken > named.len() { "; …" } else { "" };
        let seen = format!("{broken} of {count} items fail: {}{more}", named.join("; "));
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
