//! The start that `uat init` writes: the first that starts the server, and can work on this machine.

use std::path::Path;

use regex::{Captures, Regex};
use uat_lang::source::display_name;
use uat_shell::quote;

use super::role::Purpose;
use super::scripts::{self, Call};
use super::{
    Detected, PLACES, Undetected, compose, machine, node, packages, python, readme, repository,
};

/// Weaker signs than `start = "auto"` takes, for a result that a person reads before it is run.
const GUESSES: [fn(&Path) -> Option<Detected>; 3] =
    [readme::other_section, node::entry_file, python::entry_file];

/// Programs that run the scripts of several packages at once.
const FAN_OUTS: [&str; 6] = ["concurrently", "npm-run-all", "run-p", "turbo", "nx", "lerna"];

/// Programs that compile the app before it listens.
const COMPILERS: [&str; 7] = ["nest", "tsc", "ts-node", "ts-node-dev", "next", "nuxt", "ng"];

#[derive(Debug, Clone)]
pub struct Choice {
    pub app: Detected,
    /// What was passed over or replaced, and why. Each is a sentence.
    pub notes: Vec<String>,
}

pub fn choose(root: &Path) -> Result<Choice, Undetected> {
    let (mut candidates, mut tried) = candidates_in(root);
    let server = packages::server(root);
    match &server {
        Ok(package) => {
            let own = candidates_in(package).0.into_iter().map(|it| within(root, it, package));
            let is_monorepo = !packages::has_framework(root);
            let (kept, beside): (Vec<_>, Vec<_>) =
                candidates.into_iter().partition(|it| !is_monorepo || !misses(root, it, package));
            candidates = kept.into_iter().chain(own).chain(beside).collect();
        }
        Err(why) => tried.push(why.clone()),
    }

    let (mut notes, mut fallback) = (Vec::new(), None);
    for app in candidates {
        let mut choice = Choice { app, notes: Vec::new() };
        choice.use_npm_for_what_is_missing(root);
        choice.settle(root, server.as_deref().ok());
        let Detected { start, source, without_compose, .. } = &choice.app;
        let own = without_compose.as_ref().map_or(start, |it| &it.app.start);
        let Some(obstacle) = machine::obstacle(root, own) else {
            choice.notes.splice(..0, notes);
            return Ok(choice);
        };
        if !notes.iter().any(|it| it.contains(&obstacle)) {
            notes.push(format!("Passed over `{start}`, from {source}: {obstacle}."));
        }
        choice.notes.push(format!("`{start}` may not work on this machine: {obstacle}."));
        fallback.get_or_insert(choice);
    }
    let mut first = fallback.ok_or(Undetected(tried))?;
    first.notes.extend(notes.into_iter().skip(1));
    Ok(first)
}

/// Every match in order, and the reason of each place that did not match.
fn candidates_in(folder: &Path) -> (Vec<Detected>, Vec<String>) {
    let (mut found, mut tried) = (Vec::new(), Vec::new());
    for place in PLACES {
        match place(folder) {
            Ok(app) => found.push(app),
            Err(why) => tried.push(why),
        }
    }
    found.extend(GUESSES.iter().filter_map(|guess| guess(folder)));
    (found, tried)
}

/// Whether the start is about another package than the server's, or about all of them.
fn misses(root: &Path, app: &Detected, server: &Path) -> bool {
    let calls = scripts::calls(root, &app.start);
    let Some(Call { folder, command, .. }) = calls.last() else { return false };
    let is_for_all = FAN_OUTS.contains(&command.program())
        || command.program() == "pnpm" && (command.has("-r") || command.has("--parallel"))
        || command.has("--workspaces");
    let is_front_end = matches!(command.program(), "vite" | "react-scripts" | "webpack" | "ng");
    !folder.starts_with(server) && (folder != root || is_for_all || is_front_end)
}

/// A package's own start, as lines that work from `root`.
fn within(root: &Path, mut app: Detected, package: &Path) -> Detected {
    let name = display_name(package, root);
    let shared = python::environment(root).filter(|_| python::environment(package).is_none());
    let hoisted = format!("test -e {}node_modules", "../".repeat(name.split('/').count()));
    let has_runner = python::runner_of(&app.start).is_some();
    let is_member = node::is_workspace(root) && package.join("package.json").is_file();
    let enter = |line: &mut String| {
        if is_member {
            *line = line.replace("test -e node_modules", &hoisted);
        }
        let activation = shared.as_ref().filter(|_| !is_member && !has_runner);
        let activation = activation.map(|it| format!(". {} && ", quote(&display_name(it, root))));
        let own = if line.contains("||") { format!("({line})") } else { line.clone() };
        *line = format!("{}cd {} && {own}", activation.unwrap_or_default(), quote(&name));
    };
    app.each_line(&enter);
    app.source = format!("{}, in {name}", app.source);
    if let Some(alone) = &mut app.without_compose {
        alone.app.source.clone_from(&app.source);
    }
    app
}

impl Choice {
    /// npm runs the scripts of any package manager, and installs all but a pnpm workspace.
    fn use_npm_for_what_is_missing(&mut self, root: &Path) {
        let calls = scripts::calls(root, &self.app.start);
        let is_missing = |it: &&str| !machine::has_program(it);
        for manager in ["bun", "pnpm", "yarn"].into_iter().filter(is_missing) {
            let uses: Vec<_> = calls.iter().filter(|it| it.command.word(0) == manager).collect();
            let [Call { command, is_final: false, folder }] = uses[..] else { continue };
            let is_own = self.app.start.contains(&command.text) && command.words.len() <= 3;
            let is_pnpms = repository(folder).any(|it| it.join("pnpm-workspace.yaml").exists());
            if !is_own || is_pnpms || !machine::has_program("npm") {
                continue;
            }
            let call = format!(r"(^|[ (]){manager}\b(?:(?: run)? (\w[\w:.-]*))?");
            let call = Regex::new(&call).expect("it is valid");
            self.app.each_line(&|line: &mut String| {
                let with_npm = |call: &Captures| match call.get(2).map(|it| it.as_str()) {
                    None | Some("install" | "i") => {
                        format!("{}npm install --no-package-lock", &call[1])
                    }
                    Some(script) => format!("{}npm run {script}", &call[1]),
                };
                *line = call.replace_all(line, with_npm).into_owned();
            });
            self.notes.push(format!("`{manager}` is not on PATH, so npm takes its place."));
        }
    }

    /// Notes where the start's code is, and gives it time if it compiles or does other work first.
    fn settle(&mut self, root: &Path, server: Option<&Path>) {
        let calls = scripts::calls(root, &self.app.start);
        let home = server.filter(|it| calls.last().is_some_and(|last| last.folder.starts_with(it)));
        let compiles = calls.iter().any(|Call { command, .. }| {
            COMPILERS.contains(&command.program()) && !command.text.contains("next start")
                || command.has("build")
        });
        let is_slow = compiles
            || calls
                .iter()
                .filter(|it| it.is_final && Purpose::of(&it.command) != Purpose::Context)
                .count()
                > 1;
        let settle = |app: &mut Detected| {
            if let Some(home) = home {
                home.clone_into(&mut app.home);
            }
            app.ready_timeout = app.ready_timeout.or(is_slow.then_some(compose::READY_TIMEOUT));
        };
        settle(&mut self.app);
        if let Some(alone) = &mut self.app.without_compose {
            settle(&mut alone.app);
        }
    }
}

impl Detected {
    fn each_line(&mut self, change: &dyn Fn(&mut String)) {
        let others = [&mut self.build, &mut self.prepare, &mut self.stop, &mut self.help];
        others.into_iter().flatten().chain([&mut self.start]).for_each(change);
        if let Some(alone) = &mut self.without_compose {
            alone.app.each_line(change);
        }
    }
}
