//! What a script only shows: a line that it logs, or a test's name.
//!
//! The value has no bearing on the verdict, but the script throws if it cannot be had.

use super::syntax::Expr;
use super::translator::Translator;
use super::{api, declarations};
use crate::draft::Why;

/// Functions that take any arguments without throwing.
const HARMLESS: &str = "JSON.stringify String Number Boolean parseInt parseFloat Array.isArray Date \
    Date.now Math.floor Math.round Math.random pm.response.text pm.response.headers.get \
    pm.response.size pm.request.url.toString pm.request.headers.get pm.variables.get \
    pm.environment.get pm.globals.get pm.collectionVariables.get pm.iterationData.get \
    postman.getEnvironmentVariable postman.getGlobalVariable";
/// Objects that are always there, beside those that have a global name.
const PRESENT: [&str; 4] = ["pm.info", "pm.request", "pm.request.url", "pm.response"];

impl Translator<'_> {
    /// Fails unless the recipe would fail wherever one of the expressions throws.
    pub(super) fn only_shown<'e>(
        &mut self,
        expressions: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<(), Why> {
        expressions.into_iter().try_for_each(|expression| {
            let Err(why) = self.evaluate(expression) else { return Ok(()) };
            match expression {
                Expr::Name(name) if self.local(name).is_some() || self.is_given(name) => Ok(()),
                Expr::Name(name) => {
                    Err(format!("the script does not declare `{name}` before this"))
                }
                Expr::Call(callee, arguments) => match self.global_path(callee) {
                    Some(path) if HARMLESS.split_whitespace().any(|it| it == path) => {
                        self.only_shown(arguments)
                    }
                    _ => Err(why),
                },
                Expr::Member { object, key, .. } => match self.global_path(object) {
                    Some(path) if self.is_given(&path) || PRESENT.contains(&&*path) => {
                        self.only_shown([&**key])
                    }
                    _ => Err(why),
                },
                Expr::Assign(..) | Expr::Binary(_, "in" | "instanceof", _) | Expr::Regex { .. } => {
                    Err(why)
                }
                _ => self.only_shown(expression.parts()),
            }
        })
    }

    fn is_given(&self, name: &str) -> bool {
        api::global(name, self.tool).is_ok() || declarations::given(self.tool).any(|it| it == name)
    }

    /// Such as `pm.info`, if it opens with a name that the script has not made its own.
    fn global_path(&self, expression: &Expr) -> Option<String> {
        match expression {
            Expr::Name(name) => {
                (self.local(name).is_none() && self.is_given(name)).then(|| name.clone())
            }
            Expr::Member { object, key, .. } => match &**key {
                Expr::Text(key) => Some(format!("{}.{key}", self.global_path(object)?)),
                _ => None,
            },
            _ => None,
        }
    }
}
