//! Works an expression out, and keeps track of what was made from a secret.

use std::borrow::Cow;
use std::cell::Cell;

use serde_json::Value;

use super::function::Secrecy;
use super::{Datum, Expr, Function, Leaf, Node, Reached, Step, arithmetic, list, typed};
use crate::check::judgement::describe;
use crate::check::mask::Derivation;
use crate::check::path::{Bound, Found, Types};
use crate::check::{JsonRef, Lookup, Masker, Miss, Observed, Unbound};

/// An expression with its placeholders filled and its variables looked up.
pub(in crate::check) struct Filled<'e> {
    expr: &'e Expr,
    leaves: Vec<FilledLeaf<'e>>,
    masker: Option<&'e Masker>,
    /// Set once a secret has gone into a function or a sum.
    derivation: Cell<Option<Derivation>>,
}

pub(super) enum FilledLeaf<'e> {
    Value(Cow<'e, Value>),
    Path(Bound<'e>),
}

/// What a path with a wildcard does about an item that lacks a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::check) enum Strictness {
    LeavesItOut,
    Fails,
}

/// The value, or why there is none.
type Reading<'a> = Result<Datum<'a>, Stop>;

pub(in crate::check) struct Stop {
    pub miss: Miss,
    /// Set if the last name is just not there. Holds why that shows nothing, if it does not.
    pub absence: Option<Result<(), String>>,
}

impl From<Stop> for Miss {
    fn from(stop: Stop) -> Self {
        stop.miss
    }
}

#[derive(Clone, Copy)]
struct Place<'a> {
    observed: Option<Observed<'a>>,
    strictness: Strictness,
}

impl Expr {
    pub fn fill<'e>(&'e self, lookup: Lookup<'e>) -> Result<Filled<'e>, Unbound> {
        let fill = |(_, leaf): &'e (_, Leaf)| match leaf {
            Leaf::Value(value) => value.resolve(lookup).map(FilledLeaf::Value),
            Leaf::Variable(name) => lookup.get(name).map(Cow::Owned).map(FilledLeaf::Value),
            Leaf::Path(path) | Leaf::Onward(path) => path.bind(lookup).map(FilledLeaf::Path),
        };
        let leaves = self.leaves.iter().map(fill).collect::<Result<_, _>>()?;
        Ok(Filled { expr: self, leaves, masker: lookup.masker(), derivation: Cell::new(None) })
    }
}

impl Filled<'_> {
    pub fn read<'a>(
        &'a self,
        observed: Option<Observed<'a>>,
        strictness: Strictness,
    ) -> Reading<'a> {
        self.whole(self.reach(observed, strictness)?)
    }

    /// The same, with what a path leads to left where it is.
    pub fn reach<'a>(
        &'a self,
        observed: Option<Observed<'a>>,
        strictness: Strictness,
    ) -> Result<Reached<'a>, Stop> {
        if let Some(declared) = observed.map(|it| it.field_types).filter(|it| !it.is_empty()) {
            typed::check_names(&self.expr.root, &self.leaves, &Types::of_observation(declared))
                .map_err(|seen| Stop {
                    miss: Miss { shows_data: false, ..self.miss(seen, None) },
                    absence: None,
                })?;
        }
        self.reach_node(&self.expr.root, Place { observed, strictness })
    }

    /// Fails if it is too much to go through in full.
    pub fn afford(&self, reached: &Reached) -> Result<(), Stop> {
        reached.refusal().map_or(Ok(()), |seen| Err(self.stop(seen, None)))
    }

    pub fn whole<'a>(&self, reached: Reached<'a>) -> Reading<'a> {
        self.afford(&reached).map(|()| reached.whole())
    }

    /// The value, for use elsewhere. If it was made from a secret, it is one from now on.
    pub fn take(&self, observed: Option<Observed>) -> Result<Value, Miss> {
        let strictness =
            if self.expr.is_plain() { Strictness::LeavesItOut } else { Strictness::Fails };
        let value = self.read(observed, strictness).map_err(|stop| self.discreet(stop.miss))?;
        let value = value.into_value().map_err(|other| {
            let why = match other {
                Datum::Duration(_) => {
                    "which is no value by itself: add it to a time, or divide it by `1s`"
                }
                _ => "whose decimals never end",
            };
            self.discreet(self.miss(format!("{}, {why}", other.describe()), None))
        })?;
        self.publish(&value);
        Ok(value.into_owned())
    }

    /// Makes a secret of `value` if a secret went into the expression.
    pub fn publish(&self, value: &Value) {
        if let Some((masker, derivation)) = self.masker.zip(self.derivation.get()) {
            masker.add_derived(value, derivation);
        }
    }

    /// Notes that a piece is to be cut out of `value`.
    pub fn note_cut(&self, value: &Value) {
        self.note(Secrecy::Cuts, value);
    }

    pub fn used_a_secret(&self) -> bool {
        self.derivation.get().is_some()
    }

    /// A miss that shows nothing that was made from a secret.
    pub fn discreet(&self, miss: Miss) -> Miss {
        if self.used_a_secret() { miss.withheld() } else { miss }
    }

    /// The expression as written, with values in place of its placeholders.
    pub fn show(&self) -> String {
        self.show_until(self.expr.source.len())
    }

    fn show_until(&self, end: usize) -> String {
        let source = &self.expr.source;
        let (mut shown, mut done) = (String::new(), 0);
        for ((span, written), filled) in self.expr.leaves.iter().zip(&self.leaves) {
            let text = match (written, filled) {
                _ if span.end > end => break,
                (Leaf::Value(it), FilledLeaf::Value(value)) if it.as_literal().is_none() => {
                    value.to_string()
                }
                (_, FilledLeaf::Path(path)) => path.show(),
                _ => continue,
            };
            shown.extend([&source[done..span.start], &text]);
            done = span.end;
        }
        shown + &source[done..end]
    }

    /// A miss that points at the expression's last name, or else at the value.
    pub fn miss(&self, seen: String, value: Option<&Value>) -> Miss {
        let scalar = || match value? {
            Value::String(text) if (1..=80).contains(&text.len()) && !text.contains('\n') => {
                Some(text.clone())
            }
            Value::Number(number) if self.expr.is_bare() => Some(number.to_string()),
            _ => None,
        };
        let name = self.expr.opening_path().and_then(|path| path.last_name());
        Miss { focus: name.map(str::to_owned).or_else(scalar), ..Miss::of_data(seen) }
    }

    fn stop(&self, seen: String, value: Option<&Value>) -> Stop {
        Stop { miss: self.miss(seen, value), absence: None }
    }

    fn node<'a>(&'a self, node: &Node, place: Place<'a>) -> Reading<'a> {
        self.whole(self.reach_node(node, place)?)
    }

    fn reach_node<'a>(&'a self, node: &Node, place: Place<'a>) -> Result<Reached<'a>, Stop> {
        // What is missing on the way says nothing about what the end of the expression lacks.
        let midway = |stop| Stop { absence: None, ..stop };
        match node {
            Node::Duration(duration) => Ok(Reached::Datum(Datum::Duration(*duration))),
            Node::Leaf(index) => match (&self.leaves[*index], place.observed) {
                (FilledLeaf::Value(value), _) => Ok(Reached::one((&**value).into())),
                (FilledLeaf::Path(path), Some(observed)) => self.find(path, observed, place, None),
                (FilledLeaf::Path(_), None) => Err(self.stop("no observation".into(), None)),
            },
            Node::Chain(first, steps) => {
                let mut reading = self.reach_node(first, place);
                for step in steps {
                    reading = match (reading, step) {
                        (Ok(reached), step) => self.step(step, reached, place),
                        (Err(stop), _) if self.expr.is_plain() => Err(stop),
                        (Err(stop), _) => Err(midway(stop)),
                    };
                }
                reading
            }
            Node::Arithmetic(first, rest) => {
                let mut left = self.node(first, place).map_err(midway)?;
                for (sign, right) in rest {
                    let right = self.node(right, place).map_err(midway)?;
                    [&left, &right]
                        .iter()
                        .filter_map(|it| it.as_one())
                        .for_each(|it| self.note_cut(it));
                    left = sign.apply(&left, &right).map_err(|why| {
                        self.stop(format!("{}, {why}", left.describe()), left.as_one())
                    })?;
                }
                Ok(Reached::Datum(left))
            }
        }
    }

    fn step<'a>(
        &'a self,
        step: &Step,
        from: Reached<'a>,
        place: Place<'a>,
    ) -> Result<Reached<'a>, Stop> {
        let datum = match (step, &from) {
            (Step::Call(function, _), _) if let Some(result) = from.shortcut(*function) => {
                return Ok(result);
            }
            (Step::Call(Function::Sum, _), _) if let Some(sum) = self.sum(&from) => sum,
            (Step::Call(function, argument), _) => {
                self.call(*function, argument.as_ref(), self.whole(from)?, place)?
            }
            (Step::Onward(index), Reached::Packed(part))
                if let FilledLeaf::Path(path) = &self.leaves[*index] =>
            {
                return self.find(path, Observed::whole(*part), place, Some(*index));
            }
            (Step::Onward(index), _) => self.onward(*index, self.whole(from)?, place)?,
        };
        Ok(Reached::Datum(datum))
    }

    /// The sum of a list of numbers, taken one at a time.
    fn sum(&self, list: &Reached) -> Option<Datum<'static>> {
        let items = list.items()?.map(JsonRef::value);
        arithmetic::sum(items.inspect(|it| self.note(Function::Sum.secrecy(), it))).ok()?
    }

    /// `onward` is the leaf, if the path goes on from an earlier part of the expression.
    fn find<'a>(
        &self,
        path: &'a Bound<'a>,
        within: Observed<'a>,
        place: Place,
        onward: Option<usize>,
    ) -> Result<Reached<'a>, Stop> {
        let from = || {
            let shown = self.show_until(self.expr.leaves[onward?].0.start);
            Some(if shown.contains("}}") { shown } else { shown.replace("{{", "") })
        };
        match path.find(within) {
            Found::One(part) => Ok(Reached::one(part)),
            Found::List { lacking: Some(lack), .. } if place.strictness == Strictness::Fails => {
                let seen = lack.describe(within.value, &from().unwrap_or_default());
                Err(self.stop(seen, None))
            }
            Found::List { matches, .. } => {
                let overlap_in = path.may_overlap().then_some(within.value);
                Ok(Reached::Matches { all: matches, overlap_in })
            }
            Found::Missing(gap) => {
                let miss = self.miss(gap.describe_from(from().as_deref()), None);
                let focus = gap.similar_name().or(miss.focus);
                let unread = || {
                    let field = self.expr.opening_path()?.field()?;
                    gap.unread_item(within.value, field, place.observed?.unread)
                };
                let absence = Some(gap.doubt().or_else(unread).map_or(Ok(()), Err));
                Err(Stop { miss: Miss { focus, shows_data: false, ..miss }, absence })
            }
            Found::Unusable(seen) => Err(self.stop(seen, None)),
        }
    }

    fn onward<'a>(&'a self, index: usize, datum: Datum<'a>, place: Place<'a>) -> Reading<'a> {
        let FilledLeaf::Path(path) = &self.leaves[index] else { return Ok(datum) };
        let from = |value: Cow<'a, Value>| match value {
            Cow::Borrowed(value) => {
                self.whole(self.find(path, Observed::whole(value), place, Some(index))?)
            }
            Cow::Owned(value) => {
                let found =
                    self.whole(self.find(path, Observed::whole(&value), place, Some(index))?)?;
                let own = |it: Cow<Value>| Cow::Owned(it.into_owned());
                Ok(match found {
                    Datum::Matches(all) => Datum::Matches(all.into_iter().map(own).collect()),
                    found => Datum::One(found.into_value().map_or(Cow::Owned(Value::Null), own)),
                })
            }
        };
        match datum {
            Datum::One(value) => from(value),
            Datum::Matches(all) => {
                let mut matches = Vec::new();
                for value in all {
                    match from(value) {
                        Ok(Datum::Matches(more)) => matches.extend(more),
                        Ok(one) => matches.extend(one.into_value().ok()),
                        Err(Stop { absence: Some(Ok(())), .. })
                            if place.strictness == Strictness::LeavesItOut => {}
                        Err(stop) => return Err(Stop { absence: None, ..stop }),
                    }
                }
                Ok(Datum::Matches(matches))
            }
            other => Err(self.stop(format!("{}, which has no parts", other.describe()), None)),
        }
    }

    fn call<'a>(
        &'a self,
        function: Function,
        argument: Option<&Node>,
        datum: Datum<'a>,
        place: Place<'a>,
    ) -> Reading<'a> {
        let secrecy = function.secrecy();
        let unsuited = |datum: Datum, why: &str| {
            self.stop(format!("{}, {why}", datum.describe()), datum.as_one())
        };
        let argument = match argument {
            None => Cow::Owned(Value::Null),
            Some(node) => {
                let given =
                    self.node(node, place).map_err(|stop| Stop { absence: None, ..stop })?;
                let given =
                    given.into_value().map_err(|it| unsuited(it, "which is no argument"))?;
                self.note(secrecy, &given);
                if let Err(why) = function.check_argument(&given) {
                    return Err(unsuited(Datum::One(given), &format!("but {why}")));
                }
                given
            }
        };
        let apply = |value: &Value| {
            self.note(secrecy, value);
            let result = function.on_one(value, &argument);
            let result = result
                .map_err(|why| self.stop(format!("{}, {why}", describe(value)), Some(value)))?;
            if secrecy == Secrecy::Digests {
                self.publish(&result);
            }
            Ok(Cow::Owned(result))
        };
        match datum {
            Datum::Matches(all) if function.goes_item_by_item() => {
                all.iter().map(|item| apply(item)).collect::<Result<_, _>>().map(Datum::Matches)
            }
            Datum::One(value) if function.goes_item_by_item() || function == Function::Length => {
                apply(&value).map(Datum::One)
            }
            Datum::Fraction(_) | Datum::Duration(_) => {
                Err(unsuited(datum, &format!("which `{}` cannot take", function.name())))
            }
            _ => {
                let items = datum.into_items().map_err(|it| unsuited(it, "which is not a list"))?;
                for item in &items {
                    self.note(secrecy, item);
                }
                list::apply(function, items)
                    .map_err(|(items, why)| unsuited(Datum::Matches(items), &why))
            }
        }
    }

    fn note(&self, secrecy: Secrecy, input: &Value) {
        let Some(masker) = self.masker.filter(|_| secrecy != Secrecy::Keeps) else { return };
        let found = masker.derivation(input, secrecy != Secrecy::Cuts);
        self.derivation.set(found.into_iter().chain(self.derivation.get()).min());
    }
}
