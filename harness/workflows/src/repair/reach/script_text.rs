//! What the text of a JavaScript or TypeScript test tells, where no trial can.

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

static REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r"(?s)UAT_URL.*\b(?:fetch|axios|request)\b|\bfetch\([^)]*UAT_URL",
        r"|\brequest\s*\.\s*(?:get|post|put|patch|delete|head|fetch)\(",
        // Not to `data:` or `about:`.
        r#"|\.goto\(\s*(?:[^'"`\s]|['"`](?:http|[^'"`:]*['"`$/]))"#,
    ))
});
/// With these, an import or a request need not be real.
static MOCKS_OR_READS: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r"\b(?:vi|jest)\s*\.\s*(?:\w*[mM]ock\w*|spyOn|stubGlobal)\(|\bfetch\s*=[^=]|\.fulfill\(|\bmsw\b|\bnock\b",
        r"|\b(?:fs|child_process|execa|glob)\b|\bread(?:File|dir)|\?raw\b",
    ))
});

pub fn imports_only_its_tools(text: &str) -> bool {
    let code = source::without_comments(text, false);
    imports::run_by_script(&code).all(|it| TOOLS.contains(&it)) && !MOCKS_OR_READS.is_match(&code)
}

/// `has_link` if it imports a package of the workspace.
pub fn leads_to_app(trial: &Trial, has_link: bool) -> bool {
    let code = source::without_comments(&trial.text, false);
    !MOCKS_OR_READS.is_match(&code) && (has_link || REQUEST.is_match(&code) || imports_app(trial))
}

/// By itself, or through its helpers.
fn imports_app(trial: &Trial) -> bool {
    let top = &trial.session.repo.top;
    let all = trial.kept.iter().chain(&trial.app);
    let files: Vec<_> = all.filter(|it| !disabled_code::is_data(it)).collect();
    let (mut used, mut unread) = (vec![&trial.own], vec![&trial.own]);
    while let Some(path) = unread.pop() {
        if trial.app.contains(path) {
            return true;
        }
        let text = read_text(&top.join(path)).unwrap_or_default();
        for file in used_by_script(top, path, &source::without_comments(&text, false), &files) {
            if !used.contains(&file) {
                used.push(file);
                unread.push(file);
            }
        }
    }
    false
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
    fn a_page_of_the_test_s_own_is_no_request() {
        for text in ["page.goto('/')", "page.goto(home)", "page.goto('cart')", "request.get(a)"] {
            assert!(REQUEST.is_match(text), "{text}");
        }
        assert!(!REQUEST.is_match("page.goto('data:text/html,a'); page.goto('about:blank')"));
    }

    #[test]
    fn a_script_uses_a_file_through_an_alias_but_not_for_its_types() {
        let files = ["src/cart.ts", "src/order/index.ts", "src/types.ts"].map(PathBuf::from);
        let text =
            "import { a } from '@/cart'; import type { B } from '@/types'; require('~order')";
        let all: Vec<_> = files.iter().collect();
        assert_eq!(used_by_script(Path::new("/none"), Path::new("a.ts"), text, &all), all[..2]);
    }
}
