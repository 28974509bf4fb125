//! Fills the placeholders in the lines, URLs and variables of a process.

use uat_lang::check::Unbound;

use crate::app::ShellLine;
use crate::project::{Process, Text};
use crate::scope::Scope;

pub(super) fn env_of(process: &Process, scope: &Scope) -> Result<Vec<(String, String)>, String> {
    process.env.iter().map(|(name, value)| Ok((name.clone(), plain(value, scope)?))).collect()
}

/// Text with each value as it is. A password in a URL is learned on the way.
pub(crate) fn plain(text: &Text, scope: &Scope) -> Result<String, String> {
    let filled = text.text(scope).map_err(|unbound| unfilled(text, unbound))?;
    scope.context.masker.add_url_passwords(&filled.as_str().into());
    Ok(filled)
}

/// A shell line in which each value stays one word.
pub(super) fn line(text: &Text, scope: &Scope) -> Result<ShellLine, String> {
    plain(text, scope)?;
    let parts = text.parts(scope).map_err(|unbound| unfilled(text, unbound))?;
    ShellLine::new(&parts).map_err(|error| format!("{}: {error}", text.origin.place()))
}

fn unfilled(text: &Text, Unbound { name, cause }: Unbound) -> String {
    let before = if name.starts_with("services.") {
        "that service has started; services start in file order, after every `build`"
    } else {
        "the app is ready"
    };
    let cause = cause.unwrap_or_else(|| format!("`{name}` has no value before {before}"));
    format!("{}: {cause}", text.origin.place())
}
