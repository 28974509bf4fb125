//! Adds what a start command needs around it: a build, a stop, a port, a virtual environment.

use std::path::{Path, PathBuf};

use uat_lang::source::display_name;
use uat_shell::quote;

use super::command::{self, Command};
use super::{Backing, Detected, WithoutCompose, cargo, compose, node, python, tasks};

/// What comes before a start command.
#[derive(Debug, Clone)]
pub struct Steps {
    root: PathBuf,
    /// Where the next command runs.
    pub folder: PathBuf,
    /// `export` lines.
    pub context: Vec<String>,
    /// The script that activates a virtual environment.
    activation: Option<PathBuf>,
    /// The virtual environments that the build makes.
    environments: Vec<PathBuf>,
    build: Vec<String>,
    prepare: Vec<String>,
    /// A `docker compose up` of what the app needs, and what that is.
    pub services: Option<(Command, Vec<Backing>)>,
}

impl Steps {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            folder: root.to_owned(),
            context: Vec::new(),
            activation: None,
            environments: Vec::new(),
            build: Vec::new(),
            prepare: Vec::new(),
            services: None,
        }
    }

    /// Takes a virtual environment, if it is there or will be.
    pub fn activate(&mut self, script: &str) {
        let script = self.folder.join(script);
        if script.exists() || self.environments.iter().any(|it| script.starts_with(it)) {
            self.activation = Some(script);
        }
    }

    /// Adds a line to the build, in a form that is harmless to repeat. Says whether it did.
    pub fn add_build(&mut self, command: &Command) -> bool {
        let (text, operands) = (python::with_interpreter(command), command.operands());
        let line = match (command.program(), operands.as_slice()) {
            ("cp", [from, _]) if !self.folder.join(from).exists() => return false,
            ("cp", [_, made]) => unless_there(made, &text),
            ("python" | "uv", ["venv", ..]) | ("virtualenv", _) => {
                let made = operands.get(usize::from(command.program() != "virtualenv"));
                let made = made.copied().unwrap_or(".venv");
                self.environments.push(self.folder.join(made));
                unless_there(made, &text)
            }
            // Outside a virtual environment it would change the machine's own Python.
            ("pip", _) | ("python", ["pip", ..])
                if self.activation.is_none() && !command.word(0).contains("/bin/") =>
            {
                return false;
            }
            ("npm" | "pnpm" | "yarn" | "bun", [] | ["install" | "i" | "ci"]) => {
                if !node::has_dependencies(&self.folder) {
                    return true;
                }
                unless_there("node_modules", &text)
            }
            _ if node::lacks_script(&self.folder, command) => return false,
            _ => text,
        };
        self.build.push(self.line(&line, self.activation.as_deref()));
        true
    }

    pub fn add_prepare(&mut self, text: &str) {
        let (text, activation) = self.for_python(text);
        self.prepare.push(self.line(&text, activation.as_deref()));
    }

    pub fn builds_something(&self) -> bool {
        !self.build.is_empty()
    }

    /// A line with the virtual environment that it needs, or else with a Python that exists.
    fn for_python(&self, text: &str) -> (String, Option<PathBuf>) {
        let first = command::split(text).into_iter().next();
        let Some(first) = first.filter(python::is_python) else {
            return (text.to_owned(), self.activation.clone());
        };
        match self.activation.clone().or_else(|| python::environment(&self.folder)) {
            Some(activation) => (text.to_owned(), Some(activation)),
            None => (text.replacen(&first.text, &python::with_interpreter(&first), 1), None),
        }
    }

    /// `text` as a line that works from the project's folder.
    fn line(&self, text: &str, activation: Option<&Path>) -> String {
        let relative = |path: &Path| quote(&display_name(path, &self.root)).into_owned();
        let activate = activation.map(|it| format!(". {}", relative(it)));
        let enter = (self.folder != self.root).then(|| format!("cd {}", relative(&self.folder)));
        let mut parts: Vec<_> =
            activate.into_iter().chain(enter).chain(self.context.clone()).collect();
        parts.push(if parts.is_empty() { text.to_owned() } else { grouped(text) });
        parts.join(" && ")
    }
}

pub fn unless_there(path: &str, line: &str) -> String {
    format!("test -e {} || {line}", quote(path))
}

/// A line that keeps its meaning between `&&`s.
fn grouped(line: &str) -> String {
    if line.contains("||") || line.starts_with("cd ") || line.contains("&& cd ") {
        format!("({line})")
    } else {
        line.to_owned()
    }
}

fn joined(lines: &[String]) -> Option<String> {
    match lines {
        [] => None,
        [only] => Some(only.clone()),
        _ => Some(lines.iter().map(|it| grouped(it)).collect::<Vec<_>>().join(" && ")),
    }
}

/// The file that a command runs, if it names one.
pub fn script(folder: &Path, command: &Command) -> Option<PathBuf> {
    let is_script = |word: &&str| {
        let extensions = ["js", "mjs", "cjs", "ts", "py", "rb", "sh"];
        Path::new(word).extension().is_some_and(|it| extensions.iter().any(|ext| it == *ext))
    };
    let file = match command.program() {
        "python" if command.has("-m") => {
            return python::module_path(folder, command.option(&["-m"])?);
        }
        "node" | "tsx" | "ts-node" | "python" | "ruby" | "sh" | "bash" => {
            let operands = command.operands();
            operands.iter().copied().find(is_script).or(operands.first().copied())?
        }
        _ => Some(command.word(0)).filter(|it| it.contains('/') || is_script(it))?,
    };
    Some(folder.join(file))
}

/// Completes a line that runs from the project's folder.
pub fn around(root: &Path, line: &str, source: String) -> Detected {
    detected(&Steps::new(root), line, source)
}

pub fn detected(steps: &Steps, line: &str, source: String) -> Detected {
    let folder = &steps.folder;
    let mut app = Detected {
        source,
        port_variables: vec!["PORT".to_owned()],
        home: folder.clone(),
        ..Detected::default()
    };
    let own = command::split(line);
    // `make run` and `npm start` are what their recipes are.
    let inner = own.iter().flat_map(|it| [tasks::recipe(folder, it), node::body(folder, it)]);
    let inner: Vec<_> = inner.flatten().collect();
    let mut needs = Vec::new();
    for commands in [&own, &inner] {
        // Past a `cd`, the files that would be read here are not the command's.
        for command in commands.iter().take_while(|it| it.program() != "cd") {
            needs.extend(node::needs(folder, command));
            needs.extend(cargo::complete(folder, command, &mut app));
            needs.extend(compose::complete(folder, command, &mut app));
            python::complete(command, &mut app);
        }
    }
    needs.extend(node::deep_build(folder, line));
    if let [only] = own.as_slice() {
        let help = || node::help(folder, only).or_else(|| script_help(folder, only));
        app.help = app.help.take().or_else(help);
    }

    let here = |text: &str| {
        let (text, activation) = steps.for_python(text);
        steps.line(&text, activation.as_deref())
    };
    let mut build = steps.build.clone();
    for need in needs {
        // The README's own install or build, whichever way it is spelt, comes first.
        let kind = need.split(" || ").next().unwrap_or_default();
        if !build.iter().any(|it| it.ends_with(&need) || need.contains("||") && it.contains(kind)) {
            build.push(here(&need));
        }
    }
    app.build = joined(&build);
    (app.start, app.help) = (here(line), app.help.as_deref().map(here));
    app.stop = app.stop.as_deref().map(here);
    app.prepare = joined(&steps.prepare);
    // In the start line, so that the stop line always follows it.
    if let Some((services, starts)) = &steps.services {
        let line = compose::detached(services);
        let before = [std::slice::from_ref(&line), &steps.prepare].concat();
        let alone = WithoutCompose { app: app.clone(), line, starts: starts.clone() };
        app.without_compose = Some(Box::new(alone));
        app.start = format!("{} && {}", joined(&before).unwrap_or_default(), app.start);
        app.stop = compose::invocation(services).map(|it| format!("{it} down"));
        (app.prepare, app.ready_timeout) = (None, Some(compose::READY_TIMEOUT));
    }
    app
}

/// The line that prints a script's help, if it takes arguments and nothing near it serves.
fn script_help(folder: &Path, command: &Command) -> Option<String> {
    let asks = command.has("--help") || command.has("--version");
    let script = script(folder, command);
    let is_tool = |it: &PathBuf| {
        super::sources::take_arguments(it)
            && !super::sources::serve(folder)
            && !super::sources::serve(it)
    };
    if asks && script.as_ref().is_none_or(|it| !super::sources::serve(it)) {
        return Some(command.text.clone());
    }
    let script = script.filter(is_tool)?;
    let named = command.option(&["-m"]);
    let at = command
        .words
        .iter()
        .position(|it| Some(it.as_str()) == named || folder.join(it) == script)?;
    let end = command.text.find(command.word(at))? + command.word(at).len();
    let end = command.text[end..].find(' ').map_or(command.text.len(), |it| end + it);
    Some(format!("{} --help", &command.text[..end]))
}
