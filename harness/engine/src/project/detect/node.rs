//! What package.json says about starting a project.

use std::path::Path;

use serde_json::Value;
use uat_lang::source::display_name;
use uat_shell::quote;

use super::command::{self, Command};
use super::complete::{around, unless_there};
use super::{Detected, Detection, machine, output, read_data, repository, scripts, sources};

const LOCKFILES: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
    ("npm-shrinkwrap.json", "npm"),
];

/// What a script holds when it serves the output of `build`.
const BUILT: [&str; 7] =
    ["dist", "build/", " build", ".output", "next start", "nuxt start", "preview"];

fn package(folder: &Path) -> Result<Value, String> {
    read_data(&folder.join("package.json"))
}

pub fn script(root: &Path) -> Detection {
    let package = package(root)?;
    let has =
        |name: &&str| package["scripts"][name].as_str().is_some_and(|it| !it.trim().is_empty());
    let name = ["start", "dev"].into_iter().find(has);
    let name = name.ok_or("package.json: no `start` or `dev` script")?;
    let line = match (manager(root, &package), name) {
        (manager @ ("npm" | "pnpm" | "yarn"), "start") => format!("{manager} start"),
        (manager, _) => format!("{manager} run {name}"),
    };
    Ok(around(root, &line, format!("the `{name}` script of package.json")))
}

/// A `bin`, or a file with a usual name that listens.
pub fn entry_file(root: &Path) -> Option<Detected> {
    let package = package(root).unwrap_or_default();
    let usual = ["server.js", "app.js", "index.js", "server.mjs", "index.mjs", "src/index.js"];
    let mut files = package["main"].as_str().into_iter().chain(usual);
    let (file, is_tool) = match files.find(|it| sources::serve(&root.join(it))) {
        Some(file) => (file, false),
        None => (bin(&package)?, true),
    };
    let line = format!("node {}", quote(file));
    let source = if is_tool { "the `bin` of package.json" } else { file };
    let help = is_tool.then(|| format!("{line} --help"));
    Some(Detected { help, ..around(root, &line, source.to_owned()) })
}

/// The lockfile of a workspace lies at its top, so the search goes up to the repository's.
fn manager(folder: &Path, package: &Value) -> &'static str {
    let locked = |folder: &Path| LOCKFILES.iter().find(|(file, _)| folder.join(file).exists());
    let declared = package["packageManager"].as_str().unwrap_or_default();
    let known = repository(folder).find_map(locked);
    known
        .or_else(|| LOCKFILES.iter().find(|(_, it)| declared.starts_with(it)))
        .map_or("npm", |it| it.1)
}

/// The folder's package manager, or npm on a machine that lacks it.
pub fn manager_here(folder: &Path) -> &'static str {
    let own = manager(folder, &package(folder).unwrap_or_default());
    if machine::has_program(own) { own } else { "npm" }
}

fn bin(package: &Value) -> Option<&str> {
    let bin = &package["bin"];
    bin.as_str().or_else(|| bin.as_object()?.values().next()?.as_str())
}

/// The script of this folder's package.json that `command` runs.
fn script_name(command: &Command) -> Option<&str> {
    let elsewhere = ["--prefix", "--workspace", "-w", "--filter", "-C", "--cwd"];
    match (command.program(), &command.operands()[..]) {
        _ if command.option(&elsewhere).is_some() => None,
        ("npm" | "pnpm" | "yarn" | "bun", ["run" | "run-script", name, ..] | [name, ..]) => {
            Some(*name).filter(|it| !it.contains('.'))
        }
        _ => None,
    }
}

pub fn lacks_script(folder: &Path, command: &Command) -> bool {
    script_name(command).is_some_and(|name| {
        // npm's own default for `start`.
        let is_implied = name == "start" && folder.join("server.js").exists();
        !is_implied && package(folder).unwrap_or_default()["scripts"][name].is_null()
    })
}

/// The commands of the script that `command` runs.
pub fn body(folder: &Path, command: &Command) -> Vec<Command> {
    let body = |name| Some(command::split(package(folder).ok()?["scripts"][name].as_str()?));
    script_name(command).and_then(body).unwrap_or_default()
}

pub fn has_dependencies(folder: &Path) -> bool {
    let package = package(folder).unwrap_or_default();
    let lists = |key: &str| package[key].as_object().is_some_and(|it| !it.is_empty());
    lists("dependencies") || lists("devDependencies") || is_workspace(folder)
}

pub fn is_workspace(folder: &Path) -> bool {
    !package(folder).unwrap_or_default()["workspaces"].is_null()
        || folder.join("pnpm-workspace.yaml").exists()
}

/// The build of the file that `line` comes to run, through any scripts and workspaces.
pub fn deep_build(folder: &Path, line: &str) -> Option<String> {
    let calls = scripts::calls(folder, line);
    let last = calls.last().filter(|it| output::is_run_by(&it.folder, &it.command))?;
    if calls.iter().any(|it| !it.is_final && it.command.has("build")) {
        return None;
    }
    let build = format!("{} run build", manager(&last.folder, &package(&last.folder).ok()?));
    if last.folder == folder {
        return Some(build);
    }
    Some(format!("cd {} && {build}", quote(&display_name(&last.folder, folder))))
}

/// The install and the build that `command` needs first.
pub fn needs(folder: &Path, command: &Command) -> Vec<String> {
    let script = script_name(command);
    if script.is_none() && command.program() != "node" && !command.text.starts_with("npx ") {
        return Vec::new();
    }
    let Ok(package) = package(folder) else { return Vec::new() };
    let (manager, scripts) = (manager(folder, &package), &package["scripts"]);
    let mut lines = Vec::new();
    if has_dependencies(folder) {
        lines.push(unless_there("node_modules", &format!("{manager} install")));
    }
    let runs = script.map_or(Some(command.text.as_str()), |name| scripts[name].as_str());
    let is_built = runs.is_some_and(|runs| {
        BUILT.iter().any(|it| runs.contains(it)) && !runs.contains("run build")
    });
    if is_built && script != Some("build") && scripts["build"].is_string() {
        lines.push(format!("{manager} run build"));
    }
    lines
}

/// The line that prints the package's help, if it has a `bin` that its script runs and no server.
pub fn help(folder: &Path, command: &Command) -> Option<String> {
    let package = package(folder).ok()?;
    let bin = bin(&package)?.trim_start_matches("./");
    let runs = package["scripts"][script_name(command)?].as_str()?;
    let is_tool = (runs.contains(bin) || runs.starts_with("tsc")) && !sources::serve(folder);
    is_tool.then(|| format!("node {} --help", quote(bin)))
}
