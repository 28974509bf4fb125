//! More than one plain run: jobs, shards, rounds, reruns, watching, and old runs.

mod ci_examples;
mod failed;
mod jobs;
mod merging;
mod per_job;
mod pruning;
mod repeat;
mod shards;
mod stale;
mod stored;
mod watch;

use uat_tests::{Ran, Sandbox};

use crate::lifecycle::rig;
use crate::recipes::{does, shell, step, story};

/// A project with this uat.toml, `unruly` on the PATH, and no recipes yet.
fn project(config: &str) -> Sandbox {
    without_recipes(rig::project(config))
}

/// The same with a running app, and `more` lines in its table. Each start adds a line to `starts`.
fn served(more: &str) -> Sandbox {
    without_recipes(rig::app("unruly say=listening touch=starts listen hang", more))
}

fn without_recipes(sandbox: Sandbox) -> Sandbox {
    std::fs::remove_file(sandbox.path("recipes/r.toml")).unwrap();
    sandbox
}

fn recipe_text(id: &str, parts: &[&str]) -> String {
    format!("id = \"{id}\"\ntitle = \"Recipe {id}\"\n{}\n", parts.join("\n"))
}

trait Recipes: Sized {
    /// Adds `recipes/ID.toml`, with these keys and cases.
    fn recipe(self, id: &str, parts: &[&str]) -> Self;
    /// The lines of a file; none if it is not there.
    fn lines(&self, file: &str) -> Vec<String>;
    /// Runs `uat` with the words of `line`, and asserts that no process is left.
    fn call(&self, line: &str) -> Ran;
    fn spawn(&self, line: &str) -> rig::Live<'_>;
}

impl Recipes for Sandbox {
    fn recipe(self, id: &str, parts: &[&str]) -> Self {
        self.file(&format!("recipes/{id}.toml"), recipe_text(id, parts))
    }

    fn lines(&self, file: &str) -> Vec<String> {
        let text = std::fs::read_to_string(self.path(file)).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    #[track_caller]
    fn call(&self, line: &str) -> Ran {
        let mut ran = self.spawn(line).finish();
        if let Some(out) = line.split(' ').skip_while(|it| *it != "--out").nth(1) {
            ran.out = self.path(out);
        }
        ran
    }

    fn spawn(&self, line: &str) -> rig::Live<'_> {
        rig::Live::start(self, self.command(&line.split(' ').collect::<Vec<_>>()))
    }
}

/// A command check that may take as long as a loaded machine needs.
fn patient(line: &str) -> String {
    shell(line, "timeout = \"100s\"")
}

/// A story that passes if the shell line does.
fn runs(id: &str, line: &str) -> String {
    story(id, &format!("scenario = {}", patient(line)))
}

/// A story that passes if the app answers the request.
fn asks(id: &str, path: &str) -> String {
    story(id, &format!("scenario = {{ kind = 'http', text = 'GET {path}', timeout = '100s' }}"))
}

/// A shell line that ends once all these files exist.
fn awaits(files: &[&str]) -> String {
    format!("unruly await={}", files.join(" await="))
}

/// Stories that pass only if they are all under way at once. Each first runs `line`.
fn rendezvous(ids: &[&str], line: &str) -> String {
    let meet = |id: &&str| runs(id, &format!("{line} && touch {id} && {}", awaits(ids)));
    ids.iter().map(meet).collect()
}

/// A story that nothing can verify.
fn manual(id: &str) -> String {
    story(id, "scenario = { kind = 'manual', text = 'It looks right' }")
}

fn distinct(mut lines: Vec<String>) -> usize {
    lines.sort();
    lines.dedup();
    lines.len()
}
