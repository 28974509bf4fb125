//! What a check runs: as a process, and as a line that a person can paste.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;
use uat_plugin_api::{Check, Context, Error};
use uat_shell::quote;

use crate::options::{Params, Settings, Text, check_env};
use crate::script::Script;
use crate::tree;

/// The name of the file that an interpreter is given, in a folder of its own.
const SCRIPT: &str = "script";

enum Program<'a> {
    Script(Script),
    Argv(Vec<&'a str>),
}

pub struct Invocation<'a> {
    program: Program<'a>,
    env: BTreeMap<&'a str, &'a str>,
    cwd: Option<&'a str>,
    pub stdin: Option<&'a str>,
    /// Holds an interpreter's file until the check is over.
    folder: Option<TempDir>,
}

/// The check's `argv`, or nothing if it has a text instead.
pub fn argv(check: &Check<Params>) -> Result<Option<Vec<&str>>, Error> {
    match (&check.params.argv, check.text.trim()) {
        (None, "") => Err(Error::invalid("give a shell line as `text`, or `argv`")),
        (None, _) => Ok(None),
        (Some(argv), "") if argv.is_empty() => {
            Err(Error::invalid("`argv` is empty; its first item is the program"))
        }
        (Some(argv), "") if argv.iter().any(|Text(word)| word.contains('\0')) => {
            Err(Error::invalid("`argv` cannot hold a NUL character"))
        }
        (Some(argv), "") => Ok(Some(argv.iter().map(|Text(word)| &**word).collect())),
        (Some(_), _) => Err(Error::invalid("give `text` or `argv`, not both")),
    }
}

impl<'a> Invocation<'a> {
    pub fn new(check: &'a Check<Params>, settings: &'a Settings) -> Result<Self, Error> {
        let params = &check.params;
        check_env(&params.env)?;
        let program = match argv(check)? {
            Some(argv) => Program::Argv(argv),
            None => Program::Script(Script::new(&check.parts)?),
        };
        let env = settings.env.iter().chain(&params.env);
        Ok(Self {
            program,
            env: env.map(|(name, Text(value))| (&**name, &**value)).collect(),
            cwd: params.cwd.as_deref().or(settings.cwd.as_deref()),
            stdin: params.stdin.as_ref().map(|Text(text)| &**text),
            folder: None,
        })
    }

    pub fn cwd(&self, context: &Context) -> PathBuf {
        self.cwd.map_or_else(|| context.root.clone(), |cwd| context.root.join(cwd))
    }

    pub fn spawn(&mut self, context: &Context) -> Result<Child, Error> {
        let cwd = self.cwd(context);
        if !cwd.is_dir() {
            return Err(Error::invalid(format!("`cwd` is not a folder: {}", cwd.display())));
        }
        let mut command = match &self.program {
            Program::Argv(argv) => self.command(argv),
            Program::Script(Script::Line { launch, .. } | Script::Shell(launch)) => {
                let mut command = self.command(&launch.argv);
                command.envs(launch.env.iter().map(|(name, value)| (name, value)));
                command
            }
            Program::Script(Script::File { interpreter, text }) => {
                let folder = folder_with(text, &context.workdir).map_err(|error| {
                    let workdir = context.workdir.display();
                    Error::unavailable(format!("cannot write the script in {workdir}: {error}"))
                })?;
                let mut command = self.command(interpreter);
                command.arg(self.folder.insert(folder).path().join(SCRIPT));
                command
            }
        };
        command.current_dir(cwd).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.stdin(if self.stdin.is_some() { Stdio::piped() } else { Stdio::null() });
        tree::lead(&mut command);
        command.spawn().map_err(|error| match error.kind() {
            ErrorKind::ArgumentListTooLong => Error::invalid(
                "the command and its `env` are too long for this system; pass large values as `stdin`",
            ),
            _ => Error::unavailable(format!(
                "cannot run `{}`: {error}",
                command.get_program().display()
            )),
        })
    }

    fn command(&self, argv: &[impl AsRef<str>]) -> Command {
        let mut command = Command::new(argv[0].as_ref());
        command.args(argv[1..].iter().map(AsRef::as_ref)).envs(&self.env);
        command
    }

    /// A line that does the same when it is pasted in the project's folder.
    pub fn pasteable(&self) -> String {
        let line = match &self.program {
            Program::Argv(argv) => quoted(argv),
            Program::Script(Script::Line { shown, .. }) => shown.trim_end_matches('\n').to_owned(),
            Program::Script(Script::Shell(launch)) => {
                let assign = |(name, value): &(String, String)| format!("{name}={} ", quote(value));
                launch.env.iter().map(assign).collect::<String>() + &quoted(&launch.argv)
            }
            Program::Script(Script::File { interpreter, text }) => format!(
                "( uat_dir=$(mktemp -d) && trap 'rm -r \"$uat_dir\"' EXIT && \
                 {} >\"$uat_dir/{SCRIPT}\" && {} \"$uat_dir/{SCRIPT}\" )",
                printing(text),
                quoted(interpreter)
            ),
        };
        if self.cwd.is_none() && self.env.is_empty() && self.stdin.is_none() {
            return line;
        }
        let mut out = self.stdin.map_or("( ".to_owned(), |text| printing(text) + " | ( ");
        if let Some(cwd) = self.cwd {
            let _ = write!(out, "cd {} || exit; ", quote(cwd));
        }
        for (name, value) in &self.env {
            let _ = write!(out, "export {name}={}; ", quote(value));
        }
        // A comment or a here-document would swallow a parenthesis on its own last line.
        let end = if line.contains(['#', '\n']) { "\n)" } else { " )" };
        out + &line + end
    }
}

fn quoted(argv: &[impl AsRef<str>]) -> String {
    argv.iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// A command that prints `text`.
fn printing(text: &str) -> String {
    if text.contains('\0') {
        let escaped = text.replace('\\', r"\\").replace('\0', r"\0000");
        return format!("printf %b {}", quote(&escaped));
    }
    format!("printf %s {}", quote(text))
}

/// A private folder with the script. It is in the work folder, which goes even if we are killed.
fn folder_with(script: &str, workdir: &Path) -> io::Result<TempDir> {
    let private = Permissions::from_mode(0o700);
    let folder =
        tempfile::Builder::new().prefix(".uat-script-").permissions(private).tempdir_in(workdir)?;
    fs::write(folder.path().join(SCRIPT), script)?;
    Ok(folder)
}
