//! What the text of a JavaScript or TypeScript test tells of the files that it may come to.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use uat_lang::source::read_text;

use super::runner_settings::{existing, with_endings};
use super::trial::Trial;
use super::{disabled_code, imports};
use crate::repair::source;

/// None of them is for reading files.
const TOOLS: [&str; 7] =
    ["vitest", "@jest/globals", "@playwright/test", "supertest", "axios", "assert", "node:assert"];
/// Node's own modules that are likely names for a file too.
const BUILT_IN: [&str; 9] =
    ["assert", "crypto", "events", "fs", "http", "path", "stream", "url", "util"];

static RUNS_OR_READS: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(r"\b(?:fs|child_process|execa|glob|Bun|Deno)\b|\bread(?:File|dir)|\?raw\b")
});

pub fn may_run_or_read_files(text: &str) -> bool {
    RUNS_OR_READS.is_match(&source::without_comments(text, false))
}

pub fn imports_only_its_tools(text: &str) -> bool {
    let code = source::without_comments(text, false);
    imports::run_by_script(&code).all(|it| TOOLS.contains(&it)) && !may_run_or_read_files(text)
}

/// The test's file, its helpers, and the files of the app that these import.
pub fn imported_files<'a>(trial: &'a Trial) -> Vec<&'a PathBuf> {
    let top = &trial.session.repo.top;
    let all = trial.kept.iter().chain(&trial.app);
    let files: Vec<_> = all.filter(|it| !disabled_code::is_data(it)).collect();
    let (mut used, mut unread) = (vec![&trial.own], vec![&trial.own]);
    while let Some(path) = unread.pop() {
        let text = read_text(&top.join(path)).unwrap_or_default();
        for file in used_by_script(top, path, &source::without_comments(&text, false), &files) {
            if !used.contains(&file) {
                used.push(file);
                unread.extend(trial.kept.contains(file).then_some(file));
            }
        }
    }
    used
}

/// Those of `files` that the script at `path` imports.
fn used_by_script<'a>(
    top: &Path,
    path: &Path,
    text: &str,
    files: &[&'a PathBuf],
) -> Vec<&'a PathBuf> {
    let (mut exact, mut tails) = (Vec::new(), Vec::new());
    for name in imports::run_by_script(text) {
        // An alias, as in `@/cart`, `~cart` and `$lib/cart`, stands for some folder.
        let bare = name.trim_start_matches(['@', '~', '#', '$']);
        let (first, tail) = name.split_once('/').unwrap_or((name, bare));
        if name.starts_with('.') {
            exact.extend(existing(top, path, with_endings(name).into()));
        } else if !BUILT_IN.contains(&first) && imports::installed(first, &top.join(path)).is_none()
        {
            tails.extend(with_endings(tail));
        }
    }
    let is_used =
        |file: &&PathBuf| exact.contains(file) || tails.iter().any(|it| file.ends_with(it));
    files.iter().copied().filter(is_used).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_uses_a_file_through_an_alias_but_not_for_its_types() {
        let files = ["src/cart.ts", "src/order/index.ts", "src/types.ts"].map(PathBuf::from);
        let text =
            "import { a } from '@/cart'; import type { B } from '@/types'; require('~order')";
        let all: Vec<_> = files.iter().collect();
        assert_eq!(used_by_script(Path::new("/none"), Path::new("a.ts"), text, &all), all[..2]);
    }
}
