//! Tells whether a command's words say that it runs the app's code or calls its address.
//!
//! This speaks for a command that the trial cannot run, so in doubt the answer is no.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use uat_plugin_api::Part;

use super::runner_settings::with_endings;
use crate::repair::{runner, source};

/// How many scripts and `sh -c` deep a command is followed.
const DEEPEST: usize = 4;

/// What only starts the rest of the command.
static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(r"^(?:(?:uv|poetry|pipenv) run|bundle exec|npx|env|exec|timeout \d+\w?|\w+=\S*)$")
});
static INTERPRETER: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(r"^(?:python[\d.]*|node|bun|tsx|ts-node|ruby|perl|php|(?:ba|z)?sh)$")
});
/// The words have lost their quotes.
static IMPORTED: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r"(?:^|[;\n])\s*(?:from|import) ([\w.]+)",
        r"|\b(?:from |(?:import|require)\()\\?(\./[\w./-]+)",
    ))
});

pub struct AppPrograms<'a> {
    pub root: &'a Path,
    /// The app's port, with its colon.
    pub port: String,
    /// Asked of a path from `root`.
    pub is_code: &'a dyn Fn(&str) -> bool,
}

impl AppPrograms<'_> {
    pub fn are_run_by(&self, words: &[String]) -> bool {
        self.runs(&words.iter().map(String::as_str).collect::<Vec<_>>(), 0)
    }

    fn runs(&self, words: &[&str], depth: usize) -> bool {
        let wraps =
            |count: &usize| words.get(..*count).is_some_and(|it| WRAPPER.is_match(&it.join(" ")));
        if let Some(count) = (1..=2).find(wraps) {
            return self.runs(&words[count..], depth);
        }
        let Some((program, arguments)) = words.split_first() else { return false };
        let name = program.rsplit('/').next().unwrap_or(program);
        match (name, arguments) {
            ("cargo" | "go", ["run", ..]) => true,
            ("curl" | "wget", _) => {
                arguments.iter().any(|it| it.contains(&self.port) || it.contains("UAT_URL"))
            }
            ("npm" | "pnpm" | "yarn", _) => {
                let script = arguments.iter().find(|it| **it != "run" && !it.starts_with('-'));
                let scripts = &runner::package(self.root)["scripts"];
                let line = script.and_then(|it| scripts[*it].as_str());
                line.is_some_and(|it| self.line_runs(it, depth))
            }
            ("sh" | "bash", ["-c", line, ..]) => self.line_runs(line, depth),
            _ if INTERPRETER.is_match(name) => match arguments {
                ["-m", module, ..] => self.is_module(module),
                ["-c" | "-e" | "-p", code, ..] => IMPORTED.captures_iter(code).any(|it| {
                    it.get(1).or(it.get(2)).is_some_and(|it| self.is_module(it.as_str()))
                }),
                [script, ..] => (self.is_code)(script),
                [] => false,
            },
            _ => program.contains(['/', '.']) && (self.is_code)(program),
        }
    }

    fn line_runs(&self, line: &str, depth: usize) -> bool {
        let commands = uat_shell::commands_of(&[Part::Text(line.to_owned())]).unwrap_or_default();
        let runs = |words: &Vec<String>| {
            self.runs(&words.iter().map(String::as_str).collect::<Vec<_>>(), depth + 1)
        };
        depth < DEEPEST && commands.iter().any(runs)
    }

    /// A script's relative path, or the dotted name of a Python module.
    fn is_module(&self, name: &str) -> bool {
        if name.starts_with("./") {
            return with_endings(name).iter().any(|it| (self.is_code)(&it.to_string_lossy()));
        }
        let path = name.replace('.', "/");
        let is_in = |folder| {
            let endings = [".py", "/__init__.py", "/__main__.py"];
            endings.iter().any(|ending| (self.is_code)(&format!("{folder}{path}{ending}")))
        };
        ["", "src/"].into_iter().any(is_in)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(line: &str) -> bool {
        let root = tempfile::tempdir().unwrap();
        let scripts = r#"{"cli": "node cli.js", "lint": "eslint cli.js", "loop": "npm run loop"}"#;
        std::fs::write(root.path().join("package.json"), format!(r#"{{"scripts": {scripts}}}"#))
            .unwrap();
        let code = ["cli", "cli.js", "calc.py", "src/shop/__init__.py"];
        let is_code = |path: &str| code.contains(&path.trim_start_matches("./"));
        AppPrograms { root: root.path(), port: ":81".into(), is_code: &is_code }.line_runs(line, 0)
    }

    #[test]
    fn a_command_that_runs_the_app_s_code_or_calls_its_address_is_known() {
        for line in [
            "rm -f a; ./cli list | head",
            "env A=1 timeout 5s .venv/bin/python3 calc.py",
            "uv run python -m shop",
            "python3 -c 'import os; from shop import total'",
            r#"node -e 'require("./cli")'"#,
            "npm run -s cli -- list",
            "sh -c './cli list'",
            "cargo run -q",
            "curl -s http://127.0.0.1:81/a",
        ] {
            assert!(runs(line), "{line}");
        }
    }

    #[test]
    fn one_that_only_reads_the_code_or_goes_elsewhere_is_not() {
        for line in [
            "ls calc.py | xargs grep -q n",
            "python3 -m py_compile calc.py",
            "python3 -c 'import ast; ast.parse(open(\"calc.py\").read())'",
            "node --check cli.js",
            "npm run lint",
            "npm run loop",
            "sh -c 'echo Bread'",
            "cli list",
            "psql -c 'select 1'",
            "curl http://127.0.0.1:92",
            "env",
        ] {
            assert!(!runs(line), "{line}");
        }
    }
}
