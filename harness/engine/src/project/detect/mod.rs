//! Works out how a project is started from its own files. It only reads: nothing is run.

mod backing;
mod cargo;
mod choice;
mod command;
mod complete;
pub mod compose;
mod dependencies;
mod machine;
pub mod migrations;
mod node;
mod output;
mod packages;
mod python;
mod readme;
mod role;
mod scripts;
pub mod sources;
mod tasks;
#[cfg(test)]
mod tests;
pub mod yaml;

use std::fmt;
use std::path::{Path, PathBuf};

use uat_lang::source::read_text;

use self::command::Command;
use self::role::Purpose;

pub use self::backing::Backing;
pub use self::choice::{Choice, choose};
pub use self::dependencies::Dependencies;
pub use self::machine::has_container_engine;

/// How to run an app. Shell lines are plain text, without placeholders.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Detected {
    /// What matched, such as "the `start` script of package.json".
    pub source: String,
    pub build: Option<String>,
    pub prepare: Option<String>,
    pub start: String,
    pub stop: Option<String>,
    /// Where it listens, if that cannot be seen from its processes.
    pub port: Option<Port>,
    /// The environment variables through which it may be told a port.
    pub port_variables: Vec<String>,
    pub ready_timeout: Option<&'static str>,
    /// For a command-line program, which is not started: the line that prints its help.
    pub help: Option<String>,
    /// The folder of its code.
    pub home: PathBuf,
    /// Paths that the README opens or requests once it runs.
    pub paths: Vec<String>,
    /// Commands of the README before the start command that will not be run.
    pub left_out: Vec<String>,
    /// Whether compose runs the app itself, out of reach of `env` and of `uat`'s services.
    pub is_in_container: bool,
    /// If `start` opens with a `compose up` of what the app needs: the same app without that.
    pub without_compose: Option<Box<WithoutCompose>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WithoutCompose {
    pub app: Detected,
    /// The line that is left out, and what it starts.
    pub line: String,
    pub starts: Vec<Backing>,
}

impl Detected {
    /// Whether its start lays a dotenv file over the variables that it is given.
    pub fn overrides_variables(&self, root: &Path) -> bool {
        scripts::calls(root, &self.start).iter().any(|it| match it.command.program() {
            "env-cmd" => !it.command.has("--no-override"),
            "dotenv" | "dotenvx" => {
                ["-o", "--override", "--overload"].iter().any(|o| it.command.has(o))
            }
            _ => false,
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Port {
    Fixed(u16),
    /// Whichever its port variables name.
    Chosen,
}

/// Each place that was tried, with the reason why it did not match.
#[derive(Debug, Clone, thiserror::Error)]
pub struct Undetected(pub Vec<String>);

impl fmt::Display for Undetected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("no start command was found; tried, in this order:")?;
        self.0.iter().try_for_each(|it| write!(f, "\n  - {it}"))
    }
}

/// A match, or why there is none.
type Detection = Result<Detected, String>;

const PLACES: [fn(&Path) -> Detection; 8] = [
    readme::run_section,
    node::script,
    tasks::makefile,
    tasks::justfile,
    compose::file,
    tasks::procfile,
    cargo::binary,
    python::named_module,
];

/// Takes the first place in `root` that says how to start the app.
pub fn detect(root: &Path) -> Result<Detected, Undetected> {
    let mut tried = Vec::new();
    for place in PLACES {
        match place(root) {
            Ok(detected) => return Ok(detected),
            Err(why) => tried.push(why),
        }
    }
    Err(Undetected(tried))
}

/// Whether `text` is a shell line that starts an app: not prose, and not an install, a test, a
/// request or anything destructive. A prompt or backticks around it are fine.
pub fn is_start_command(text: &str) -> bool {
    let commands = command::split(bare(text));
    let roles: Vec<_> = commands.iter().map(Purpose::of).collect();
    matches!(roles.last(), Some(Purpose::Serve | Purpose::Run))
        && !roles.contains(&Purpose::Other)
        // What follows a pipe has not been looked at.
        && !text.contains('|')
        && !commands.iter().any(Command::reads_as_prose)
}

/// What goes with a start command that is already known: its build, its stop, its port.
pub fn from_command(root: &Path, line: &str, source: &str) -> Detected {
    let line = bare(line).trim_end_matches(['&', ' ']);
    complete::around(root, line, source.to_owned())
}

fn bare(text: &str) -> &str {
    let text = text.trim();
    let text = text.strip_prefix('`').and_then(|it| it.strip_suffix('`')).unwrap_or(text);
    command::after_prompt(text).unwrap_or(text)
}

/// `folder` and those above it, up to the top of its repository.
fn repository(folder: &Path) -> impl Iterator<Item = &Path> {
    let top = folder.ancestors().position(|it| it.join(".git").exists()).unwrap_or(0);
    folder.ancestors().take(top + 1)
}

/// The name and text of the first of `names` that `folder` holds, in any letter case.
fn read_first(folder: &Path, names: &[&str]) -> Result<(String, String), String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.filter_map(|it| it.file_name().into_string().ok()).collect();
    files.sort();
    let present = |name: &&str| {
        files.iter().find(|it| it.eq_ignore_ascii_case(name) && folder.join(it).is_file())
    };
    let name =
        names.iter().find_map(present).ok_or_else(|| format!("{}: no such file", names[0]))?;
    let text = read_text(&folder.join(name)).map_err(|error| format!("{name}: {error}"))?;
    Ok((name.clone(), text))
}

/// A TOML or JSON file of another tool.
fn read_data(path: &Path) -> Result<serde_json::Value, String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if !path.is_file() {
        return Err(format!("{name}: no such file"));
    }
    let text = read_text(path).map_err(|error| format!("{name}: {error}"))?;
    if name.ends_with(".json") {
        return serde_json::from_str(&text).map_err(|error| format!("{name}: {error}"));
    }
    let tree = uat_lang::source::parse(&uat_lang::source::Source::new(path, &name, text));
    tree.map(|it| it.to_json()).map_err(|_| format!("{name}: it is not valid TOML"))
}
