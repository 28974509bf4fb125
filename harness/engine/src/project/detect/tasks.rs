//! Start targets in a Makefile or a Justfile, and a Procfile's processes.

use std::path::Path;

use super::command::{self, Command};
use super::complete::around;
use super::{Detection, read_first};

const MAKEFILES: [&str; 2] = ["Makefile", "GNUmakefile"];
const JUSTFILES: [&str; 2] = ["Justfile", ".justfile"];

pub fn makefile(root: &Path) -> Detection {
    start_target(root, "make", &MAKEFILES)
}

pub fn justfile(root: &Path) -> Detection {
    start_target(root, "just", &JUSTFILES)
}

fn start_target(root: &Path, program: &str, names: &[&str]) -> Detection {
    let (file, text) = read_first(root, names)?;
    let target = ["run", "start", "dev"].into_iter().find(|it| lines(&text, program, it).is_some());
    let target = target.ok_or_else(|| format!("{file}: no `run`, `start` or `dev` target"))?;
    Ok(around(root, &format!("{program} {target}"), format!("the `{target}` target of {file}")))
}

pub fn procfile(root: &Path) -> Detection {
    let (file, _) = read_first(root, &["Procfile"])?;
    let line = process(root, "web").ok_or_else(|| format!("{file}: no `web` process"))?;
    Ok(around(root, &line, format!("the `web` process of {file}")))
}

/// The line of one of a Procfile's processes.
pub fn process(folder: &Path, name: &str) -> Option<String> {
    let (_, text) = read_first(folder, &["Procfile"]).ok()?;
    let line = text.lines().find_map(|it| it.strip_prefix(name)?.trim_start().strip_prefix(':'))?;
    Some(line.trim().to_owned()).filter(|it| !it.is_empty())
}

/// The commands of the target that `command` runs.
pub fn recipe(folder: &Path, command: &Command) -> Vec<Command> {
    let names = match command.program() {
        "make" => MAKEFILES,
        "just" => JUSTFILES,
        _ => return Vec::new(),
    };
    let Ok((_, text)) = read_first(folder, &names) else { return Vec::new() };
    let target = command.operands().last().copied().unwrap_or_default();
    let lines = lines(&text, command.program(), target).unwrap_or_default();
    // Only the runner knows its variables, so a command counts up to the first.
    let known = |line: &str| {
        let line = line.trim_start_matches(['\t', ' ', '@', '-']).replace("$(CARGO)", "cargo");
        command::split(line.split(['$', '{']).next().unwrap_or_default())
    };
    lines.into_iter().flat_map(known).collect()
}

/// The recipe lines of a target, if the file defines it and it needs no arguments.
fn lines<'a>(text: &'a str, program: &str, target: &str) -> Option<Vec<&'a str>> {
    let defines = |line: &str| {
        let Some((head, rest)) = line.split_once(':') else { return false };
        if line.starts_with([' ', '\t', '#']) || rest.trim_start_matches(':').starts_with('=') {
            return false;
        }
        let mut words = head.trim_start_matches('@').split_whitespace();
        if program == "make" {
            // `run: PORT = 80` only sets a variable for the target.
            let sets = rest.split([';', '#']).next().is_some_and(|it| it.contains('='));
            !head.contains('=') && !sets && words.any(|it| it == target)
        } else {
            words.next() == Some(target) && words.all(|it| it.contains(['=', '*', '"', '\'']))
        }
    };
    let mut rest = text.lines().skip_while(|it| !defines(it));
    rest.next()?;
    Some(rest.take_while(|it| it.is_empty() || it.starts_with([' ', '\t', '#'])).collect())
}
