//! Python projects: the module that a document names, and the interpreter to run it with.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use uat_lang::source::read_text;
use uat_shell::quote;

use super::command::{self, Command};
use super::complete::around;
use super::role::Purpose;
use super::{Detected, Detection, machine, read_data, read_first, readme, repository, sources};

const REQUIREMENTS: &str = "docs/requirements.md";

const PROGRAMS: [&str; 9] = [
    "python",
    "flask",
    "uvicorn",
    "gunicorn",
    "hypercorn",
    "fastapi",
    "django-admin",
    "alembic",
    "streamlit",
];

/// A lockfile, and what runs a command in the environment that is made from it.
const RUNNERS: [(&str, &str); 3] =
    [("uv.lock", "uv run "), ("poetry.lock", "poetry run "), ("Pipfile.lock", "pipenv run ")];

/// `python -m MODULE` as the README or the requirements write it. A module is never guessed.
pub fn named_module(root: &Path) -> Detection {
    static MENTION: LazyLock<Regex> = LazyLock::new(|| {
        // Arguments count only where the command stands apart from the prose.
        let command = r"python[0-9.]* +-m +\w+(?:\.\w+)*";
        Regex::new(&format!(r"(?m)(?:`|^[ \t]*(?:\$ )?)({command}[^`\n]*)|({command})"))
            .expect("it is valid")
    });
    let requirements = read_text(&root.join(REQUIREMENTS)).map(|it| (REQUIREMENTS.to_owned(), it));
    let documents = read_first(root, &readme::NAMES).into_iter().chain(requirements);
    for (name, text) in documents {
        for mention in MENTION.captures_iter(&text) {
            let line = mention.get(1).or(mention.get(2)).map_or("", |it| it.as_str());
            let Some(command) = command::split(line).into_iter().next() else { continue };
            let module = command.word(2).trim_end_matches('.');
            let is_app = match Purpose::of(&command) {
                Purpose::Run => module_path(root, module).is_some(),
                role => role == Purpose::Serve,
            };
            if is_app {
                let bare = format!("{} -m {module}", command.word(0));
                let is_bare = command.reads_as_prose() || command.words.len() == 3;
                let line = if is_bare { &bare } else { &command.text };
                let is_in_src =
                    module_path(root, module).is_some_and(|it| it.starts_with(root.join("src")));
                let path = if is_in_src && module.split('.').next() != Some("src") {
                    "PYTHONPATH=src "
                } else {
                    ""
                };
                let source = format!("the module `{module}` that {name} names");
                return Ok(around(root, &format!("{path}{line}"), source));
            }
        }
    }
    Err(format!("python -m MODULE: neither the README nor {REQUIREMENTS} names a module to run"))
}

/// Django's manage.py, a file with a usual name that serves, or a script of pyproject.toml.
pub fn entry_file(root: &Path) -> Option<Detected> {
    static APP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(\w+)(?:: *\w+)? *= *(?:fastapi\.)?FastAPI\(").expect("it is valid")
    });
    static MADE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(app|application)(?:: *\w+)? *= *\w+\(").expect("it is valid")
    });
    let files = [
        "manage.py",
        "app.py",
        "main.py",
        "server.py",
        "run.py",
        "wsgi.py",
        "app/main.py",
        "src/app.py",
        "src/main.py",
        "app/__init__.py",
    ];
    let serving = files.into_iter().find_map(|file| {
        let text = read_text(&root.join(file)).ok()?;
        let module = file.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".");
        let line = if file == "manage.py" && text.contains("django") {
            "python3 manage.py runserver --noreload \"127.0.0.1:$PORT\"".to_owned()
        } else if let Some(app) = APP
            .captures(&text)
            .or_else(|| MADE.captures(&text).filter(|_| text.contains("FastAPI(")))
        {
            format!("python3 -m uvicorn {module}:{}", &app[1])
        } else if text.contains("Flask(")
            || text.contains("create_app(") && !text.contains("__main__")
        {
            format!("python3 -m flask --app {module} run")
        } else if sources::serve(&root.join(file)) || text.contains("app.run(") {
            format!("python3 {file}")
        } else {
            return None;
        };
        let is_locked = |lockfile| repository(root).any(|it| it.join(lockfile).exists());
        let runner = RUNNERS.iter().find(|it| is_locked(it.0) && environment(root).is_none());
        Some(around(root, &format!("{}{line}", runner.map_or("", |it| it.1)), file.to_owned()))
    });
    serving.or_else(|| console_script(root))
}

/// Calls the script's function, so that the project need not be installed.
fn console_script(root: &Path) -> Option<Detected> {
    let project = read_data(&root.join("pyproject.toml")).ok()?;
    let (name, target) = project["project"]["scripts"].as_object()?.iter().next()?;
    let (module, function) = target.as_str()?.split_once(':')?;
    let path = if module_path(root, module)?.starts_with(root.join("src")) {
        "PYTHONPATH=src "
    } else {
        ""
    };
    let code = format!("import sys, {module}; sys.exit({module}.{function}())");
    let line = format!("{path}python3 -c {}", quote(&code));
    let app = around(root, &line, format!("the script `{name}` of pyproject.toml"));
    Some(Detected { help: (!sources::serve(root)).then(|| format!("{} --help", app.start)), ..app })
}

/// The file or package of one of the project's own modules.
pub fn module_path(folder: &Path, module: &str) -> Option<PathBuf> {
    let path = module.replace('.', "/");
    let places = [folder.join(&path), folder.join("src").join(&path)];
    places.into_iter().flat_map(|it| [it.with_extension("py"), it]).find(|it| it.exists())
}

/// The script that activates the project's virtual environment.
pub fn environment(folder: &Path) -> Option<PathBuf> {
    [".venv", "venv"].iter().map(|it| folder.join(it).join("bin/activate")).find(|it| it.is_file())
}

/// The `uv run ` or the like that `line` uses.
pub fn runner_of(line: &str) -> Option<&'static str> {
    RUNNERS.iter().map(|it| it.1).find(|it| line.contains(it))
}

/// Whether it depends on which Python environment is active.
pub fn is_python(command: &Command) -> bool {
    PROGRAMS.contains(&command.program())
        && !command.word(0).contains('/')
        && !command.text.contains(&format!(" run {}", command.word(0)))
}

/// The command with `python3` for `python`, on a machine that has only that.
pub fn with_interpreter(command: &Command) -> String {
    if command.word(0) == "python" && !machine::has_program("python") {
        command.text.replacen("python ", "python3 ", 1)
    } else {
        command.text.clone()
    }
}

/// Flask and Uvicorn read their port from variables of their own.
pub fn complete(command: &Command, app: &mut Detected) {
    let variable = match command.option(&["-m"]).unwrap_or(command.program()) {
        "flask" => "FLASK_RUN_PORT",
        "uvicorn" => "UVICORN_PORT",
        _ => return,
    };
    if command.option(&["--port", "-p"]).is_none() {
        app.port_variables.push(variable.to_owned());
    }
}
