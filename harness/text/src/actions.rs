//! Keeps the runner of GitHub Actions from taking text for a workflow command.

use std::borrow::Cow;
use std::env;
use std::sync::LazyLock;

pub static ON_ACTIONS: LazyLock<bool> = LazyLock::new(|| {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| !value.is_empty() && value != "false")
});

/// On GitHub Actions, breaks up what the runner would take as a command: `::` at the start of a
/// line, and `##[` anywhere.
pub fn defuse(text: Cow<'_, str>) -> Cow<'_, str> {
    if !*ON_ACTIONS || !(text.contains("::") || text.contains("##[")) {
        return text;
    }
    let lines = text.split_inclusive('\n').map(|line| {
        let line = line.replace("##[", "## [");
        if line.trim_start().starts_with("::") { line.replacen("::", ": :", 1) } else { line }
    });
    lines.collect::<String>().into()
}
