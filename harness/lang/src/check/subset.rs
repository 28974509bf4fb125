//! `includes` on two lists: gives each wanted element an item of its own that has all of it.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};

use serde_json::Value;

use super::compare::{Mistake, identity, none_passes, subset};

/// If either list is this short, every pair is tried.
const SHORT: usize = 8;

pub(super) fn has_each(items: &[Value], wanted: &[Value]) -> Result<bool, Mistake> {
    if items.len().min(wanted.len()) <= SHORT {
        return by_every_pair(items, wanted);
    }
    by_index(items, wanted)
}

/// The wanted elements that no item has.
pub(super) fn lacking<'w>(items: &[Value], wanted: &'w [Value]) -> Vec<&'w Value> {
    let (index, mut known) = (Index::of(items), HashMap::new());
    let lacks = |it: &&Value| *known.entry(identity(it)).or_insert_with(|| !index.has(it));
    wanted.iter().filter(lacks).collect()
}

fn fits(item: &Value, wanted: &Value) -> bool {
    subset(item, wanted).unwrap_or(false)
}

pub(super) fn by_every_pair(items: &[Value], wanted: &[Value]) -> Result<bool, Mistake> {
    let mut all = Vec::new();
    for wanted in wanted {
        let (mut fitting, mut compared, mut mistake) = (Vec::new(), false, None);
        for (at, item) in items.iter().enumerate() {
            match subset(item, wanted) {
                Ok(true) => fitting.push(at),
                Ok(false) => compared |= !item.is_null() && !wanted.is_null(),
                Err(found) => mistake = mistake.or(Some(found.inside(item))),
            }
        }
        if let Some(mistake) = mistake.filter(|_| fitting.is_empty() && !compared) {
            return Err(mistake);
        }
        all.push(fitting);
    }
    let mut owners = vec![None; items.len()];
    Ok((0..all.len()).all(|it| assign(it, &all, &mut owners, &mut vec![false; items.len()])))
}

/// Gives a wanted element an item of its own, moving earlier ones to other items that fit them.
fn assign(
    wanted: usize,
    fits: &[Vec<usize>],
    owners: &mut [Option<usize>],
    tried: &mut [bool],
) -> bool {
    let free = fits[wanted].iter().copied().find(|&item| owners[item].is_none());
    let item = free.or_else(|| {
        fits[wanted].iter().copied().find(|&item| {
            !std::mem::replace(&mut tried[item], true)
                && owners[item].is_some_and(|owner| assign(owner, fits, owners, tried))
        })
    });
    item.map(|item| owners[item] = Some(wanted)).is_some()
}

pub(super) fn by_index(items: &[Value], wanted: &[Value]) -> Result<bool, Mistake> {
    let index = Index::of(items);
    let (mut wants, mut known) = (Vec::<Want>::new(), HashMap::new());
    for value in wanted {
        let at = *known.entry(identity(value)).or_insert(wants.len());
        if at == wants.len() {
            wants.push(Want { value, count: 0, candidates: index.candidates(value), passed: 0 });
        }
        wants[at].count += 1;
    }
    let mut matching = Matching { items, wants, owners: vec![None; items.len()] };
    // Those with the least choice go first, so that few have to move later.
    let mut order: Vec<_> = (0..matching.wants.len()).collect();
    order.sort_by_key(|&at| matching.wants[at].candidates.len());
    if order.into_iter().all(|at| (0..matching.wants[at].count).all(|_| matching.serve(at))) {
        return Ok(true);
    }
    let present: Vec<_> = items.iter().filter(|item| !item.is_null()).collect();
    for Want { value, .. } in matching.wants.iter().filter(|it| !index.has(it.value)) {
        none_passes(present.iter().map(|&item| (item, *value)), |item, wanted| {
            subset(item, wanted).map_err(|mistake| mistake.inside(item))
        })?;
    }
    Ok(false)
}

/// For each scalar and the names that lead to it, the items that have it there.
struct Index<'a> {
    items: &'a [Value],
    hasher: RandomState,
    /// By a hash. Two that collide only make for more candidates.
    holders: HashMap<u64, Vec<usize>>,
    all: Vec<usize>,
}

impl<'a> Index<'a> {
    fn of(items: &'a [Value]) -> Self {
        let (hasher, mut holders) = (RandomState::new(), HashMap::<_, Vec<_>>::new());
        for (at, item) in items.iter().enumerate() {
            for_each_scalar(item, 0, &hasher, &mut |key| {
                let holders = holders.entry(key).or_default();
                holders.extend((holders.last() != Some(&at)).then_some(at));
            });
        }
        Self { items, hasher, holders, all: (0..items.len()).collect() }
    }

    /// The items that have the rarest scalar of `wanted`. No other can fit it.
    fn candidates(&self, wanted: &Value) -> &[usize] {
        let mut fewest = &self.all[..];
        for_each_scalar(wanted, 0, &self.hasher, &mut |key| {
            let holders = self.holders.get(&key).map_or(&[][..], Vec::as_slice);
            if holders.len() < fewest.len() {
                fewest = holders;
            }
        });
        fewest
    }

    fn has(&self, wanted: &Value) -> bool {
        self.candidates(wanted).iter().any(|&at| fits(&self.items[at], wanted))
    }
}

fn for_each_scalar(value: &Value, way: u64, hasher: &RandomState, visit: &mut dyn FnMut(u64)) {
    match value {
        Value::Array(items) => {
            for item in items {
                for_each_scalar(item, hasher.hash_one(way), hasher, visit);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                for_each_scalar(field, hasher.hash_one((way, name)), hasher, visit);
            }
        }
        scalar => visit(hasher.hash_one((way, identity(scalar)))),
    }
}

/// Wanted elements that are equal.
struct Want<'a> {
    value: &'a Value,
    count: usize,
    candidates: &'a [usize],
    /// So many of the candidates are taken or do not fit. An item that is taken stays so.
    passed: usize,
}

struct Matching<'a> {
    items: &'a [Value],
    wants: Vec<Want<'a>>,
    /// The want that has each item.
    owners: Vec<Option<usize>>,
}

impl Matching<'_> {
    fn take_free(&mut self, at: usize) -> bool {
        let want = &mut self.wants[at];
        while let Some(&item) = want.candidates.get(want.passed) {
            want.passed += 1;
            if self.owners[item].is_none() && fits(&self.items[item], want.value) {
                self.owners[item] = Some(at);
                return true;
            }
        }
        false
    }

    /// Gives a want one more item: a free one, or one whose owner can be given another.
    fn serve(&mut self, first: usize) -> bool {
        if self.take_free(first) {
            return true;
        }
        // For each want that was asked to move: the item that it would give up, and to whom.
        let mut asked = HashMap::from([(first, None)]);
        let mut open = VecDeque::from([first]);
        while let Some(taker) = open.pop_front() {
            let Want { value, candidates, .. } = self.wants[taker];
            for &item in candidates {
                let Some(mut owner) = self.owners[item] else { continue };
                if asked.contains_key(&owner) || !fits(&self.items[item], value) {
                    continue;
                }
                asked.insert(owner, Some((item, taker)));
                if self.take_free(owner) {
                    while let Some((item, taker)) = asked[&owner] {
                        (self.owners[item], owner) = (Some(taker), taker);
                    }
                    return true;
                }
                open.push_back(owner);
            }
        }
        false
    }
}
