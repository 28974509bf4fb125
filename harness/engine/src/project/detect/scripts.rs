//! Follows a line through scripts, workspaces and targets to the commands that it runs.

use std::path::{Path, PathBuf};

use uat_shell::quote;

use super::command::{self, Command};
use super::{packages, read_data, tasks};

/// Scripts may call each other in a circle.
const MOST_CALLS: usize = 64;

/// The options of a package manager that name another package.
const ELSEWHERE: [&str; 8] =
    ["-w", "--workspace", "workspace", "--filter", "-F", "--prefix", "-C", "--cwd"];

#[derive(Debug)]
pub struct Call {
    pub folder: PathBuf,
    pub command: Command,
    /// False for one that only leads to the calls after it, as `npm start` does.
    pub is_final: bool,
}

/// In the order in which they run.
pub fn calls(folder: &Path, line: &str) -> Vec<Call> {
    let mut found = Vec::new();
    follow(folder.to_owned(), command::split(line), &mut found);
    found
}

fn follow(mut folder: PathBuf, commands: Vec<Command>, found: &mut Vec<Call>) {
    for command in commands {
        if found.len() >= MOST_CALLS {
            return;
        }
        if command.program() == "cd" {
            folder = folder.join(command.word(1)).canonicalize().unwrap_or(folder);
            continue;
        }
        let (place, mut inner) = script(&folder, &command)
            .unwrap_or_else(|| (folder.clone(), tasks::recipe(&folder, &command)));
        if !command.is_heeded {
            command::unheed(&mut inner);
        }
        found.push(Call { folder: folder.clone(), command, is_final: inner.is_empty() });
        follow(place, inner, found);
    }
}

/// The folder and the commands of the package script that `command` runs, with its arguments.
fn script(folder: &Path, command: &Command) -> Option<(PathBuf, Vec<Command>)> {
    if !matches!(command.program(), "npm" | "pnpm" | "yarn" | "bun") {
        return None;
    }
    let (mut place, mut name, mut arguments) = (None, None, Vec::new());
    let mut words = command.words[1..].iter().map(String::as_str);
    while let Some(word) = words.next() {
        match word.split_once('=') {
            _ if word == "--" => arguments.extend(words.by_ref()),
            _ if ELSEWHERE.contains(&word) => place = words.next(),
            Some((option, value)) if ELSEWHERE.contains(&option) => place = Some(value),
            _ if name.is_some() => arguments.push(word),
            _ if word.starts_with('-') || matches!(word, "run" | "run-script") => {}
            _ => name = Some(word),
        }
    }
    let folder = place.map_or(Some(folder.to_owned()), |it| packages::named(folder, it))?;
    let package = read_data(&folder.join("package.json")).ok()?;
    let mut line = package["scripts"][name?].as_str()?.to_owned();
    line.extend(arguments.into_iter().flat_map(|it| [" ".into(), quote(it)]));
    Some((folder, command::split(&line)))
}
