//! Code that runs only sometimes: under an `if`, or for the items of a list.
//!
//! A check has no conditional expectations. So where the script does not itself assert the condition,
//! a request that only reads is made again, by a check with an `if`.

use super::claim::{Atom, Claim, Subject};
use super::findings::Findings;
use super::left;
use super::syntax::{Expr, Function, Statement};
use super::translator::{Place, Translator};
use super::value::{Value, unknown};
use crate::draft::Why;

impl Translator<'_> {
    pub(super) fn is_asserted(&self, claim: &Claim) -> bool {
        self.always.has(claim)
            || matches!(self.place, Place::Branch(it) if self.branches[it].1.has(claim))
    }

    pub(super) fn conditional(
        &mut self,
        test: &Expr,
        then: &[Statement],
        otherwise: &[Statement],
    ) -> Result<(), Why> {
        let test = match self.evaluate(test)? {
            Value::Assumed(name) if otherwise.is_empty() => {
                self.notes.push(format!("the scripts are read as if `{name}` were not set"));
                self.statements(then);
                return Ok(());
            }
            test => test.truth()?,
        };
        let opposite = test.clone().negated();
        let only_sets = |it: &Statement| {
            let code = &self.source[it.span.clone()];
            left::assertions(code) == 0 && left::variables_set(code).next().is_some()
        };
        if self.is_asserted(&test) {
            self.statements(then);
        } else if opposite.as_ref().is_ok_and(|it| self.is_asserted(it)) {
            self.statements(otherwise);
        } else if otherwise.is_empty() && then.iter().all(only_sets) && self.is_unconditional() {
            // Later steps need the value, so the step is held to the condition.
            self.notes
                .push("a step that sets a variable under an `if` fails unless that holds".into());
            self.assert(test)?;
            self.statements(then);
        } else {
            let first = self.assigned.len();
            let opposite = (!otherwise.is_empty()).then_some(opposite).transpose()?;
            let branches = [Some((test, then)), opposite.map(|it| (it, otherwise))];
            for (test, statements) in branches.into_iter().flatten() {
                let branch = self.branch(test)?;
                let (scopes, tests) = (self.scopes.clone(), self.tests.clone());
                let outer = std::mem::replace(&mut self.place, Place::Branch(branch));
                self.statements(statements);
                (self.place, self.scopes, self.tests) = (outer, scopes, tests);
            }
            let assigned = self.assigned[first..].to_vec();
            self.forget(&assigned);
        }
        Ok(())
    }

    /// The condition's subject is captured, so it must be one that is always there.
    fn branch(&mut self, test: Claim) -> Result<usize, Why> {
        let is_plain = |it: &Atom| {
            (it.subject.is_count() || it.subject.text == "status") && !it.test.contains("json")
        };
        let test = match self.place {
            Place::Always => Some(test),
            Place::Branch(outer) => test.after(&self.branches[outer].0),
            _ => None,
        };
        let test = test.filter(|test| matches!(&test.0[..], [it] if is_plain(it)));
        let test = test.ok_or("an expectation cannot depend on this condition")?;
        if !self.can_repeat {
            return Err("its condition needs the request to be sent twice".into());
        }
        Ok(self.branches.iter().position(|(it, _)| *it == test).unwrap_or_else(|| {
            self.branches.push((test, Findings::default()));
            self.branches.len() - 1
        }))
    }

    /// `every` fails on an empty list, where `forEach` does nothing.
    pub(super) fn for_each(
        &mut self,
        list: &Subject,
        function: &Function,
        scopes: usize,
    ) -> Result<Value, Why> {
        let some = list.apply("length").that("> 0");
        let spellings =
            [list.apply("length").that(">= 1"), list.that("is empty").negated()?, some.clone()];
        let is_filled = spellings.iter().any(|it| self.is_asserted(it));
        let branch = match self.place {
            Place::Always if is_filled => None,
            Place::Branch(it) if is_filled || self.branches[it].0 == some => Some(it),
            _ => Some(self.branch(some)?),
        };
        let item = Value::Subject(Subject { is_each: true, ..list.and("[*]") });
        self.with_item(Place::EachItem(branch), function, scopes, item).map(|_| Value::Undefined)
    }

    /// The items that a function such as `it => it.id === 7` picks.
    pub(super) fn matches(
        &mut self,
        list: &Subject,
        function: &Function,
        scopes: usize,
    ) -> Result<Subject, Why> {
        let item = Value::Subject(Subject { is_each: true, ..Subject::path("json") });
        let outer = std::mem::take(&mut self.inner_needs);
        let picked = self.with_item(Place::Pure, function, scopes, item);
        let needs = std::mem::replace(&mut self.inner_needs, outer);
        let Value::Claim(claim) = picked? else { return unknown() };
        for need in needs {
            self.needs(of_each(list, need)?);
        }
        claim.0.iter().for_each(|it| self.guard(&Atom { may_round: false, ..it.clone() }));
        let tests = claim.0.iter().map(|atom| {
            let path = atom.subject.text.strip_prefix("json").filter(|_| atom.subject.is_each)?;
            let value = atom.test.strip_prefix("== ").filter(|it| !it.contains('\\'))?;
            let exactly = if atom.by_letters { " exactly" } else { "" };
            (!atom.is_negated && !atom.subject.is_derived)
                .then(|| format!("@{path} == {value}{exactly}"))
        });
        match tests.collect::<Option<Vec<_>>>() {
            Some(tests) if !tests.is_empty() => Ok(Subject {
                is_derived: true,
                ..list.and(&format!("[?({})]", tests.join(" && ")))
            }),
            _ => unknown(),
        }
    }

    fn with_item(
        &mut self,
        place: Place,
        function: &Function,
        scopes: usize,
        item: Value,
    ) -> Result<Value, Why> {
        let (outer, first) = (std::mem::replace(&mut self.place, place), self.assigned.len());
        let result = self.call_function(function, scopes, &[item]);
        self.place = outer;
        let assigned = self.assigned[first..].to_vec();
        self.forget(&assigned);
        result
    }
}

/// What a function that picks items needs, for a whole list. JavaScript throws on a member of null.
fn of_each(list: &Subject, need: Atom) -> Result<Claim, Why> {
    Ok(match need.subject.text.strip_prefix("json").filter(|_| need.subject.is_each) {
        None => Claim(vec![need]),
        Some(_) if need.subject.is_derived || need.predicate() != "!= null" => return unknown(),
        Some("") => list.that("not contains null"),
        Some(path) => {
            let lacking = list.and(&format!("[?(!@{path} || @{path} == null)]"));
            lacking.apply("length").that("== 0")
        }
    })
}
