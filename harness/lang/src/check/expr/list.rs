//! The functions of a list, and what it takes for one to be in order or free of repeats.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Datum, Function, arithmetic, time};
use crate::check::compare::{self, identity};
use crate::check::number;

type Items<'a> = Vec<Cow<'a, Value>>;

/// On failure, gives the list back with the end of a sentence about it.
pub(super) fn apply(
    function: Function,
    mut items: Items<'_>,
) -> Result<Datum<'_>, (Items<'_>, String)> {
    let array =
        |items: Items| Datum::owned(items.into_iter().map(Cow::into_owned).collect::<Value>());
    let picked = match function {
        Function::Length => return Ok(Datum::owned(items.len())),
        Function::Sum => {
            let sum = arithmetic::sum(items.iter().map(AsRef::as_ref));
            let not_numbers = || "in which not every item is a number (`number` reads text)".into();
            return sum.and_then(|it| it.ok_or_else(not_numbers)).map_err(|why| (items, why));
        }
        Function::Sort => match sort_order(&items) {
            Ok(order) => {
                items.sort_by(|a, b| order(a, b));
                return Ok(array(items));
            }
            Err(why) => Err(why.to_owned()),
        },
        Function::Distinct => {
            let mut seen = HashSet::new();
            items.retain(|item| seen.insert(identity(item)));
            return Ok(array(items));
        }
        _ if items.is_empty() => Err(format!("which has no item for `{}`", function.name())),
        Function::Only if items.len() > 1 => {
            Err(format!("which has {} items where `only` needs one", items.len()))
        }
        Function::Last => Ok(items.len() - 1),
        Function::Min => extreme(&items, Ordering::Less),
        Function::Max => extreme(&items, Ordering::Greater),
        _ => Ok(0),
    };
    match picked {
        Ok(index) => Ok(Datum::One(items.swap_remove(index))),
        Err(why) => Err((items, why)),
    }
}

fn extreme(items: &Items, side: Ordering) -> Result<usize, String> {
    (0..items.len()).try_fold(0, |best, at| match compare::order(&items[at], &items[best]) {
        Ok(order) => Ok(if order == side { at } else { best }),
        Err(_) => Err("which is not all numbers or all times (`number` reads text)".into()),
    })
}

type Order = fn(&Value, &Value) -> Ordering;

/// How these items are put in order: as numbers, as times, or as text by code point.
pub(in crate::check) fn sort_order(items: &[Cow<Value>]) -> Result<Order, &'static str> {
    let Some(first) = items.first() else { return Ok(|_, _| Ordering::Equal) };
    if items.iter().all(|item| compare::order(item, first).is_ok()) {
        return Ok(|a, b| compare::order(a, b).unwrap_or(Ordering::Equal));
    }
    let texts: Option<Vec<&str>> = items.iter().map(|item| item.as_str()).collect();
    let mut texts = texts.ok_or("which is not all numbers, all times or all text")?;
    if texts.iter().filter(|text| time::looks_like_one(text)).nth(1).is_some() {
        return Err(
            "whose times are not all of one form that has an order (`time` reads HTTP dates)",
        );
    }
    texts.sort_unstable();
    // "10" comes before "9" as text, and nobody can tell which was meant.
    let numbers: Option<Vec<_>> = texts.iter().map(|text| number::read(text)).collect();
    if numbers.is_some_and(|all| !all.is_sorted_by(|a, b| number::compare(a, b).is_le())) {
        return Err("whose order as text is not that as numbers (`number` reads text)");
    }
    Ok(|a, b| a.as_str().cmp(&b.as_str()))
}

/// The indexes of the first item that comes again, and of its repeat.
pub(in crate::check) fn first_repeat(items: &[Cow<Value>]) -> Option<(usize, usize)> {
    let mut seen = HashMap::new();
    items.iter().enumerate().find_map(|(at, item)| Some((seen.insert(identity(item), at)?, at)))
}
