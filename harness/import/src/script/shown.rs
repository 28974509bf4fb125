//! What a script only shows: a line that it logs, or a test's name.
//!
//! The value has no bearing on the verdict, but the script throws if it cannot be had.

use super::claim::{Atom, Claim};
use super::syntax::Expr;
use super::translator::{Place, Translator};
use super::value::Value;
use super::{api, declarations};
use crate::draft::Why;

/// Functions that take any arguments without throwing.
const HARMLESS: &str = "JSON.stringify String Number Boolean parseInt parseFloat Array.isArray Date \
    Date.now Math.floor Math.round Math.random pm.response.text pm.response.headers.get \
    pm.response.size pm.request.url.toString pm.request.headers.get pm.variables.get \
    pm.environment.get pm.globals.get pm.collectionVariables.get pm.iterationData.get \
    postman.getEnvironmentVariable postman.getGlobalVariable Date().toISOString Date().toJSON \
    Date().toString Date().toUTCString Date().getTime";

impl Translator<'_> {
    /// Fails unless the recipe would fail just where one of the expressions throws.
    pub(super) fn only_shown<'e>(
        &mut self,
        expressions: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<(), Why> {
        let outer = (self.place, self.is_shown, std::mem::take(&mut self.inner_needs));
        let first = self.assigned.len();
        (self.place, self.is_shown) = (Place::Pure, true);
        let done = self.all_shown(expressions);
        let needs = std::mem::take(&mut self.inner_needs);
        (self.place, self.is_shown, self.inner_needs) = outer;
        let assigned = self.assigned[first..].to_vec();
        self.forget(&assigned);
        done.map(|()| needs.into_iter().for_each(|it| self.needs(Claim(vec![it]))))
    }

    /// Follows shown code that JavaScript may skip, and runs only where `given` holds.
    /// No expectation has such a condition, so the code may need nothing new.
    pub(super) fn sometimes<T>(
        &mut self,
        given: Option<&Claim>,
        follow: impl FnOnce(&mut Self) -> Result<T, Why>,
    ) -> Result<T, Why> {
        let before = self.inner_needs.len();
        let result = follow(self);
        let is_met = |need: &Atom| {
            let Claim(is_truthy) = need.subject.is_truthy();
            let is_given =
                |it: &Atom| it == need || need.predicate() == "!= null" && is_truthy.contains(it);
            given.is_some_and(|it| it.0.iter().any(is_given))
                || self.always.needed.contains(need)
                || self.always.asserted.contains(need)
        };
        let is_safe = self.inner_needs[before..].iter().all(is_met);
        self.inner_needs.truncate(before);
        if is_safe { result } else { Err("it may throw, under a condition".into()) }
    }

    /// Follows the last member or call of a chain.
    pub(super) fn link(
        &mut self,
        chain: &Expr,
        follow: impl FnOnce(&mut Self) -> Result<Value, Why>,
    ) -> Result<Value, Why> {
        if self.is_shown && chain.is_optional() {
            self.sometimes(None, follow)
        } else {
            follow(self)
        }
    }

    fn all_shown<'e>(
        &mut self,
        expressions: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<(), Why> {
        expressions.into_iter().try_for_each(|it| self.shown(it).map(drop))
    }

    /// Gives what holds if the value is taken for true, where that is known.
    fn shown(&mut self, expression: &Expr) -> Result<Option<Claim>, Why> {
        let before = self.inner_needs.len();
        let why = match self.evaluate(expression) {
            Ok(value) => return Ok(value.truth().ok()),
            Err(why) => why,
        };
        self.inner_needs.truncate(before);
        match expression {
            Expr::Name(name) if self.local(name).is_some() || self.is_given(name) => {}
            Expr::Name(name) => {
                return Err(format!("the script does not declare `{name}` before this"));
            }
            Expr::Call(callee, arguments) if self.is_harmless(callee, arguments) => {
                self.all_shown(arguments)?;
            }
            Expr::Member { object, key, optional: true } => {
                self.shown(object)?;
                self.sometimes(None, |it| it.shown(key))?;
            }
            Expr::Member { object, key, .. } if self.is_global_object(object) => {
                self.shown(key)?;
            }
            Expr::New(_) if self.global_path(expression).is_some() => {}
            Expr::Binary(left, operator @ ("&&" | "||"), right) => {
                let given = self.shown(left)?.filter(|_| *operator == "&&");
                self.sometimes(given.as_ref(), |it| it.shown(right))?;
            }
            Expr::Choice(parts) => {
                let [test, then, otherwise] = &**parts;
                let given = self.shown(test)?;
                self.sometimes(given.as_ref(), |it| it.shown(then))?;
                self.sometimes(None, |it| it.shown(otherwise))?;
            }
            Expr::Call(..)
            | Expr::Member { .. }
            | Expr::New(_)
            | Expr::Assign(..)
            | Expr::Binary(_, "in" | "instanceof", _)
            | Expr::Regex { .. } => return Err(why),
            _ => self.all_shown(expression.parts())?,
        }
        Ok(None)
    }

    fn is_harmless(&self, callee: &Expr, arguments: &[Expr]) -> bool {
        // `JSON.stringify` would call it.
        let is_function = |it: &Expr| match it {
            Expr::Name(name) => matches!(self.local(name), Some(Value::Function(..))),
            _ => matches!(it, Expr::Function(_)),
        };
        let is_listed = |path: String| {
            HARMLESS.split_whitespace().any(|it| it == path)
                && (self.has_response || !api::is_of_the_response(&path))
        };
        self.global_path(callee).is_some_and(is_listed) && !arguments.iter().any(is_function)
    }

    fn is_global_object(&self, expression: &Expr) -> bool {
        self.global_path(expression).is_some_and(|it| self.is_present(&it))
    }

    fn is_given(&self, name: &str) -> bool {
        (self.has_response || !api::is_of_the_response(name))
            && (api::global(name, self.tool).is_ok()
                || declarations::given(self.tool).any(|it| it == name))
    }

    /// Such as `pm.info`, if it opens with a name that the script has not made its own.
    /// `new Date()` is `Date()`.
    fn global_path(&self, expression: &Expr) -> Option<String> {
        match expression {
            Expr::Name(name) => {
                (self.local(name).is_none() && self.is_given(name)).then(|| name.clone())
            }
            Expr::Member { object, key, .. } => match &**key {
                Expr::Text(key) => Some(format!("{}.{key}", self.global_path(object)?)),
                _ => None,
            },
            Expr::New(class) => (self.global_path(class)? == "Date").then(|| "Date()".into()),
            _ => None,
        }
    }
}
