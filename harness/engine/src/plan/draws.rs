//! Refuses a comparison of two calls that a random value would make different.

use std::collections::HashSet;

use uat_lang::recipe::{Check, Frame, free_in};
use uat_lang::source::Diagnostic;

use super::names::{Known, Names};
use crate::project::Var;

impl<'a> Names<'a> {
    pub(super) fn refuse_draws(&mut self, check: &Check, known: &Known<'a>) {
        let mut seen = HashSet::new();
        for (name, origin) in check.call_names().filter(|_| check.needs_before()) {
            let mut pending: Vec<(&[Frame], _)> = vec![(&check.frames, name)];
            while let Some((frames, name)) = pending.pop() {
                let free = free_in(frames, vec![name], origin).into_iter().map(|(name, _)| name);
                for name in free.filter(|name| seen.insert(*name)) {
                    // The blocks of a verify are entered both times, and fill their variables anew.
                    let own = check.blocks.iter().rev().find_map(|block| {
                        Some((&block.frames[..], &block.vars.iter().find(|it| it.0 == name)?.1))
                    });
                    let (frames, value) = match (own, self.project.vars.get(name)) {
                        (Some(own), _) => own,
                        _ if known.captures.contains(name) => continue,
                        (None, Some(Var::Declared(value))) => (&[][..], value),
                        _ if name.starts_with("random.")
                            && !self.is_in_scope(frames, "random", known) =>
                        {
                            let message =
                                format!("this check is made twice, and `{name}` is new each time");
                            let help = "give the value a name in the case's `vars`";
                            return self
                                .found
                                .push(Diagnostic::error(message).at(origin).help(help));
                        }
                        _ => continue,
                    };
                    pending.extend(value.names().into_iter().map(|name| (frames, name)));
                }
            }
        }
    }
}
