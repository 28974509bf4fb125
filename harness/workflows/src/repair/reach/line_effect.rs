//! Tells what a shell line does in a trial. In doubt, it may write.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use uat_engine::neighbours::is_file_tool;
use uat_engine::plan::{Prepared, commands_of};
use uat_engine::scope::Scope;
use uat_lang::recipe::Check;
use uat_plugin_api::Part;

use super::disabled_code;
use super::recipe_checks::Effect;
use super::runner_settings::with_endings;
use crate::repair::{runner, source};

/// How many scripts and `sh -c` deep a line is followed.
const DEEPEST: usize = 4;
/// They change only the files that they name.
const MOVERS: [&str; 6] = ["cp", "mkdir", "mv", "rm", "tee", "touch"];

/// The other tools for files that change one, and the options that have them do so.
static WRITER: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r"(?s)^(?:\S*/)?(?:(?:gunzip|sqlite3)\b|find .*-(?:delete|fprint)",
        r"|sed (?:.* )?(?:-[a-zA-Z]*i|--in-place)|sort (?:.* )?(?:-[a-zA-Z]*o|--output))",
    ))
});
static REDIRECTION: LazyLock<Regex> = LazyLock::new(|| source::regex(r#">[>|]?\s*['"]?([^\s;]*)"#));
/// What only starts the rest of the command.
static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(r"^(?:(?:uv|poetry) run|bundle exec|npx|env|exec|timeout \d+\w?|\w+=\S*)$")
});
static INTERPRETER: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(r"^(?:python[\d.]*|node|bun|tsx|ts-node|ruby|perl|php|(?:ba|z)?sh)$")
});
/// An interpreter's option that runs no code.
static SWITCH: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(r"^(?:-[uBOx]+|--(?:no|enable|experimental)-[\w-]+|--env-file=\S*)$")
});
/// What the first statement of a line of code imports. The words have lost their quotes.
static FIRST_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r"^\s*(?:import [\w, ]+[;\n]\s*)*from ([\w.]+) import |^\s*import ([\w.]+)\s*(?:[;\n]|as )",
        r"|^[^;\n]*?\b(?:from |(?:import|require)\()\\?(\./[\w./-]+)",
    ))
});

/// `is_app` tells a URL of the app, or of a service that is a part of it.
pub fn of(
    check: &Check,
    is_app: &dyn Fn(&str) -> bool,
    prepared: &Prepared,
    scope: &Scope,
) -> Effect {
    let lookup = scope.under(&check.frames);
    let (Ok(text), Some(commands)) = (check.text.text(&lookup), commands_of(check, &lookup)) else {
        return Effect::MayWrite;
    };
    let settings = prepared.config_of(&check.kind).into_iter().flat_map(|it| &it.settings);
    let shell = Shell {
        root: &prepared.project.root,
        workdir: scope.context.workdir(),
        is_app,
        has_moved: settings.chain(&check.params).any(|it| it.0.value == "cwd"),
        depth: 0,
    };
    shell.effect_of_all(&text, &commands)
}

/// The copy at `root` only links to what is installed.
pub fn is_in_copy(root: &Path, path: &str) -> bool {
    // With a slash at its end, a link would be taken for its folder.
    let whole: PathBuf = root.join(path).components().collect();
    whole.starts_with(root) && !path.contains("..") && !whole.ancestors().any(Path::is_symlink)
}

/// Where a line runs.
#[derive(Clone)]
struct Shell<'a> {
    /// The project's copy.
    root: &'a Path,
    workdir: &'a Path,
    is_app: &'a dyn Fn(&str) -> bool,
    /// It may be in another folder, so a relative path leads anywhere.
    has_moved: bool,
    depth: usize,
}

impl Shell<'_> {
    fn effect_of_all(mut self, text: &str, commands: &[Vec<String>]) -> Effect {
        self.has_moved |= commands.iter().any(|it| it.first().is_some_and(|it| it == "cd"));
        if !REDIRECTION.captures_iter(text).all(|it| self.is_scratch(&it[1])) {
            return Effect::MayWrite;
        }
        commands.iter().map(|it| self.effect_of(it, text)).max().unwrap_or(Effect::Harmless)
    }

    fn effect_of_inner(&self, line: &str) -> Effect {
        match uat_shell::commands_of(&[Part::Text(line.to_owned())]) {
            Some(commands) if self.depth < DEEPEST => {
                Self { depth: self.depth + 1, ..self.clone() }.effect_of_all(line, &commands)
            }
            _ => Effect::MayWrite,
        }
    }

    /// That of one command of `line`.
    fn effect_of(&self, words: &[String], line: &str) -> Effect {
        let wraps = |n: &usize| words.get(..*n).is_some_and(|it| WRAPPER.is_match(&it.join(" ")));
        if let Some(count) = (1..=2).find(wraps) {
            return self.effect_of(&words[count..], line);
        }
        let Some((program, arguments)) = words.split_first() else { return Effect::Harmless };
        let name = program.rsplit('/').next().unwrap_or(program);
        let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
        let (options, operands): (Vec<&str>, Vec<&str>) =
            arguments.iter().partition(|it| it.starts_with('-'));
        match (name, &arguments[..], &operands[..]) {
            _ if program.contains('/') && self.cannot_run(program, line) => Effect::RunsApp,
            _ if MOVERS.contains(&name) => Effect::harmless_if(
                operands.iter().all(|it| self.is_scratch(it)) && !options.concat().contains('/'),
            ),
            _ if is_file_tool(words) => Effect::harmless_if(!WRITER.is_match(&words.join(" "))),
            ("npm" | "pnpm" | "yarn", _, ["run", name, ..] | [name @ ("start" | "test"), ..]) => {
                self.effect_of_script(name)
            }
            ("sh" | "bash", ["-c", line, ..], _) => self.effect_of_inner(line),
            _ if self.only_meets_the_app(name, &arguments, line) => Effect::RunsApp,
            _ => Effect::MayWrite,
        }
    }

    /// Whether the program gets no further than a stop, or than the app's address.
    fn only_meets_the_app(&self, name: &str, arguments: &[&str], line: &str) -> bool {
        let switches = arguments.iter().take_while(|it| SWITCH.is_match(it)).count();
        match (name, &arguments[switches..]) {
            ("curl", _) => {
                let is_app =
                    |it: &str| it.contains("://") && (self.is_app)(it) || it.contains("$UAT_URL");
                arguments.iter().any(|it| is_app(it))
                    && arguments.iter().all(|it| is_app(it) || !it.contains("://"))
            }
            ("cargo", ["run", ..]) | ("go", ["run", ".", ..]) => !self.has_moved,
            _ if !INTERPRETER.is_match(name) => false,
            (_, ["-m", module, ..]) => self.is_stopped_module(module),
            (_, ["-c" | "-e" | "-p", code, ..]) => (FIRST_IMPORT.captures(code))
                .and_then(|it| it.iter().skip(1).flatten().next())
                .is_some_and(|it| self.is_stopped_module(it.as_str())),
            (_, [script, ..]) => !script.starts_with(['-', '<']) && self.cannot_run(script, line),
            (_, []) => false,
        }
    }

    /// That of one of package.json, with its hooks.
    fn effect_of_script(&self, name: &str) -> Effect {
        let scripts = &runner::package(self.root)["scripts"];
        if self.has_moved || !scripts[name].is_string() {
            return Effect::MayWrite;
        }
        let line = |prefix| scripts[format!("{prefix}{name}")].as_str();
        let lines = ["pre", "", "post"].into_iter().filter_map(line);
        lines.map(|it| self.effect_of_inner(it)).max().unwrap_or(Effect::MayWrite)
    }

    fn is_scratch(&self, path: &str) -> bool {
        let is_known = !path.contains(['$', '~', '*', '?', '[', '{']) && !path.contains("..");
        let is_inside = if Path::new(path).is_absolute() {
            Path::new(path).starts_with(self.workdir) || is_in_copy(self.root, path)
        } else {
            !self.has_moved && is_in_copy(self.root, path)
        };
        path.starts_with("/dev/null") || path.starts_with('&') || is_known && is_inside
    }

    /// It has the trial's stop, or the copy lacks it, as it does what the app's build wrote.
    fn cannot_run(&self, file: &str, line: &str) -> bool {
        let is_missing =
            file.contains('/') && self.is_scratch(file) && !self.root.join(file).exists();
        // If the line names it twice, it may write it first.
        self.is_stopped(Path::new(file)) || is_missing && line.matches(file).count() <= 1
    }

    fn is_stopped(&self, file: &Path) -> bool {
        !self.has_moved && disabled_code::is_stopped(&self.root.join(file))
    }

    /// A script's relative path, or the dotted name of a Python module.
    fn is_stopped_module(&self, name: &str) -> bool {
        if name.starts_with("./") {
            return with_endings(name).iter().any(|it| self.is_stopped(it));
        }
        let path = name.replace('.', "/");
        let is_in = |folder| {
            let files = [".py", "/__init__.py"].map(|ending| format!("{folder}{path}{ending}"));
            files.iter().any(|it| self.is_stopped(Path::new(it)))
        };
        ["", "src/"].into_iter().any(is_in)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn effect(line: &str) -> Effect {
        let folder = tempfile::tempdir().unwrap();
        let root = &folder.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("src/shop")).unwrap();
        for name in ["cli.sh", "cli.js", "calc.py", "src/shop/__init__.py"] {
            let stopped = disabled_code::tests::stops().put_into(name.as_ref(), b"a", true);
            fs::write(root.join(name), stopped.unwrap()).unwrap();
        }
        fs::write(root.join("whole.py"), "a").unwrap();
        let scripts = r#""cli": "node --no-warnings cli.js", "lint": "eslint cli.js", "loop": "npm run loop",
            "seed": "node cli.js", "preseed": "dropdb a""#;
        fs::write(root.join("package.json"), format!(r#"{{"scripts": {{{scripts}}}}}"#)).unwrap();
        std::os::unix::fs::symlink("/usr", root.join("node_modules")).unwrap();
        let (workdir, is_app) = (Path::new("/work"), &|it: &str| it.contains(":81"));
        Shell { root, workdir, is_app, has_moved: false, depth: 0 }.effect_of_inner(line)
    }

    #[test]
    fn a_line_that_reads_writes_scratch_files_or_meets_a_stop_is_harmless() {
        assert_eq!(effect("grep -i a /etc/hosts 2>&1 | tee out >/work/a"), Effect::Harmless);
        for line in [
            "rm -f a.db; ./cli.sh list 2>/dev/null | head",
            "env A=1 timeout 5s .venv/bin/python3 -u calc.py",
            "uv run python -m shop",
            "python3 -c 'import os, sys; from shop import total; total()'",
            r#"node -e 'require("./cli").a()'"#,
            "npm run -s cli -- list",
            "sh -c 'target/debug/tool init'",
            "cargo run -q",
            "curl -s http://127.0.0.1:81/a",
        ] {
            assert_eq!(effect(line), Effect::RunsApp, "{line}");
        }
    }

    #[test]
    fn one_that_may_write_elsewhere_or_runs_other_code_is_not() {
        for line in [
            "echo a >|/etc/a",
            "echo a >>node_modules/a",
            "rm -r */*",
            "rm ../a",
            "rm -r node_modules/",
            "cp --target-directory=/etc a",
            "cp a $HOME",
            "cd /etc; rm a",
            "cd /app && python3 calc.py",
            "sed -Ei s/a/b/ /etc/a",
            "ls | xargs rm",
            "python3 whole.py",
            "python3 - <<E\na\nE",
            "echo a >new.sh; sh new.sh",
            "python3 -c 'import os; os.remove(a); import shop'",
            "npm run lint",
            "npm run seed",
            "npm run loop",
            "npm install",
            "bun install",
            "psql -c 'select 1'",
            "curl http://127.0.0.1:81 http://127.0.0.1:92",
        ] {
            assert_eq!(effect(line), Effect::MayWrite, "{line}");
        }
    }
}
