//! Tells what a command is for. Only what is recognised here is ever run from a README.

use super::command::{Command, is_assignment};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Sets up the shell for what follows: `cd`, `export`, a virtual environment.
    Context,
    /// Installs the project's dependencies, or compiles it.
    Build,
    /// Applies the project's migrations.
    Migrate,
    /// Starts a server.
    Serve,
    /// Runs a program of the project, which may be a server.
    Run,
    Other,
}

/// Programs that do nothing but serve.
const SERVERS: [&str; 13] = [
    "uvicorn",
    "gunicorn",
    "hypercorn",
    "daphne",
    "granian",
    "waitress-serve",
    "http.server",
    "http-server",
    "serve",
    "live-server",
    "puma",
    "rackup",
    "nodemon",
];

/// Programs that serve when given one of [`SERVING`].
const FRAMEWORKS: [&str; 25] = [
    "hugo",
    "jekyll",
    "trunk",
    "flask",
    "quart",
    "fastapi",
    "litestar",
    "streamlit",
    "django-admin",
    "django",
    "manage.py",
    "next",
    "nuxt",
    "nest",
    "astro",
    "vite",
    "ng",
    "rails",
    "artisan",
    "mix",
    "mvn",
    "mvnw",
    "gradle",
    "gradlew",
    "dotnet",
];

const SERVING: [&str; 13] = [
    "start",
    "dev",
    "develop",
    "run",
    "serve",
    "server",
    "preview",
    "up",
    "web",
    "runserver",
    "phx.server",
    "spring-boot:run",
    "bootRun",
];

/// Words in the name of a script or task that does something other than start the app.
const CHORES: [&str; 38] = [
    "backup",
    "bench",
    "bootstrap",
    "build",
    "check",
    "clean",
    "configure",
    "createdb",
    "db",
    "delete",
    "deploy",
    "destroy",
    "down",
    "drop",
    "e2e",
    "flush",
    "format",
    "init",
    "install",
    "lint",
    "migrate",
    "nuke",
    "publish",
    "purge",
    "pytest",
    "release",
    "remove",
    "reset",
    "seed",
    "setup",
    "stop",
    "test",
    "tests",
    "uat",
    "uninstall",
    "unittest",
    "upgrade",
    "wipe",
];

impl Purpose {
    pub fn of(command: &Command) -> Self {
        let operands = command.operands();
        match (command.program(), operands.as_slice()) {
            ("cd", [_]) => Self::Context,
            ("export", [_, ..]) if operands.iter().all(|it| is_assignment(it)) => Self::Context,
            ("source" | ".", [file]) if file.ends_with("bin/activate") => Self::Context,
            ("cp", [from, to]) if from.starts_with(to) && to.contains(".env") => Self::Build,
            ("npm" | "pnpm" | "yarn" | "bun", _) => package_manager(command, &operands),
            ("make" | "just" | "task", _) | ("deno", ["task", ..]) => {
                let mut tasks = operands.iter().filter(|it| !is_assignment(it) && **it != "task");
                match (tasks.next(), tasks.next()) {
                    (Some(name), None) => task(name),
                    (Some(&"build"), Some(name)) if tasks.next().is_none() => task(name),
                    _ => Self::Other,
                }
            }
            ("docker", ["compose", ..]) | ("docker-compose", _) if command.has("up") => {
                // These two throw a database's data away.
                let renews = command.has("-V") || command.has("--renew-anon-volumes");
                if renews { Self::Other } else { Self::Serve }
            }
            ("cargo" | "go", ["build", ..])
            | ("uv", ["sync" | "venv", ..])
            | ("poetry" | "pipenv" | "pdm" | "bundle" | "composer", ["install"])
            | ("python", ["venv", _])
            | ("virtualenv", [_]) => Self::Build,
            ("cargo" | "go", ["run", rest @ ..]) | ("deno", ["run" | "serve", rest @ ..]) => {
                program(rest)
            }
            ("python", _) if command.has("-c") => Self::Other,
            ("python" | "uv", ["pip", rest @ ..]) => pip(command, rest),
            ("pip", _) => pip(command, &operands),
            ("php", _) if command.has("-S") => Self::Serve,
            ("java", [_, ..]) if command.has("-jar") => Self::Run,
            ("python", [name, rest @ ..]) if command.has("-m") => {
                tool(name, rest).unwrap_or_else(|| program(&operands))
            }
            (
                "node" | "tsx" | "ts-node" | "python" | "ruby" | "php" | "sh" | "bash",
                [file, rest @ ..],
            ) => {
                let is_file = file.contains(['.', '/']) || operands.len() == 1;
                let runs = is_file && !["-c", "-e", "--test"].iter().any(|it| command.has(it));
                let name = file.rsplit('/').next().unwrap_or(file);
                tool(name, rest)
                    .unwrap_or_else(|| if runs { program(&operands) } else { Self::Other })
            }
            (name, _) => tool(name, &operands).unwrap_or_else(|| {
                let path = command.word(0);
                let is_system = ["/bin/", "/sbin/", "/usr/", "/etc/", "~"]
                    .iter()
                    .any(|it| path.starts_with(it));
                // To `npx`, `me/shop` is a package to fetch.
                let is_package = command.text.contains("npx ") || command.text.contains("bunx ");
                let is_local = path.contains('/') && !is_system && !is_package;
                if is_local || matches!(path.rsplit_once('.'), Some((_, "py"))) {
                    program(&[&[path], operands.as_slice()].concat())
                } else {
                    Self::Other
                }
            }),
        }
    }
}

fn package_manager(command: &Command, operands: &[&str]) -> Purpose {
    match (command.program(), operands) {
        _ if command.has("-g") || command.has("--global") => Purpose::Other,
        ("yarn", []) if command.words.len() == 1 => Purpose::Build,
        (_, ["install" | "i" | "ci"]) => Purpose::Build,
        // With a name it installs a published package, which may be this very project.
        (_, ["install" | "i", ..]) => Purpose::Other,
        ("bun", ["run", file, ..] | [file, ..]) if file.contains('.') => program(&[file]),
        (_, ["run" | "run-script", name, ..] | [name, ..]) => task(name),
        _ => Purpose::Other,
    }
}

/// A script of package.json, or a target.
fn task(name: &str) -> Purpose {
    match name {
        "build" | "deps" | "compile" => Purpose::Build,
        "migrate" | "db:migrate" => Purpose::Migrate,
        _ if is_chore(name) => Purpose::Other,
        _ if name.split([':', '-', '_']).any(|it| SERVING.contains(&it)) => Purpose::Serve,
        _ => Purpose::Other,
    }
}

fn pip(command: &Command, operands: &[&str]) -> Purpose {
    match operands {
        ["install", _] if command.has("-r") => Purpose::Build,
        ["install", own] if *own == "." || own.starts_with(".[") => Purpose::Build,
        _ => Purpose::Other,
    }
}

/// The role of a well-known program; nothing if it is not one.
fn tool(name: &str, operands: &[&str]) -> Option<Purpose> {
    match (name, operands) {
        ("manage.py" | "django-admin" | "artisan", ["migrate"])
        | ("rails", ["db:migrate"])
        | ("flask", [.., "db", "upgrade"])
        | ("alembic", ["upgrade", "head"])
        | ("prisma", ["migrate", "deploy"])
        | ("sqlx" | "diesel", ["migrate" | "migration", "run"]) => Some(Purpose::Migrate),
        ("vite", []) => Some(Purpose::Serve),
        _ if SERVERS.contains(&name) => Some(Purpose::Serve),
        _ if FRAMEWORKS.contains(&name) => {
            let serves = operands.iter().any(|it| SERVING.contains(it))
                && !operands.iter().any(|it| is_chore(it));
            Some(if serves { Purpose::Serve } else { Purpose::Other })
        }
        _ => None,
    }
}

/// A program of the project, by its name and its first argument.
fn program(operands: &[&str]) -> Purpose {
    let name = operands.first().and_then(|it| it.rsplit('/').next()).unwrap_or_default();
    let verb = operands.get(1).filter(|it| !it.contains(['.', '/'])).copied().unwrap_or_default();
    let is_fetched =
        operands.first().is_some_and(|it| it.contains([':', '@']) || it.starts_with("github.com/"));
    if is_fetched || is_chore(name) || is_chore(verb) {
        Purpose::Other
    } else if operands.iter().any(|it| matches!(*it, "serve" | "server" | "runserver")) {
        Purpose::Serve
    } else {
        Purpose::Run
    }
}

pub fn is_chore(name: &str) -> bool {
    name.split(|it: char| !it.is_ascii_alphanumeric())
        .any(|word| CHORES.contains(&word.to_ascii_lowercase().as_str()))
}
