//! Finds the command that gives an empty database the project's tables.

use std::path::Path;

use uat_lang::source::{display_name, read_text};
use uat_shell::quote;

use super::command::{self, Command};
use super::role::Purpose;
use super::scripts::{self, Call};
use super::{Dependencies, Detected, complete, node, python, read_data, sources, tasks};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Migrations {
    /// A line that works from the project's folder.
    pub line: String,
    pub source: String,
    /// The tool's settings, if they name a database of their own and read no variable.
    pub fixed_by: Option<String>,
}

/// Nothing if there are none, or if the app's commands apply them already and fail if they do.
pub fn find(root: &Path, app: &Detected) -> Option<Migrations> {
    let lines = app.prepare.iter().chain([&app.start]);
    let own: Vec<_> = lines
        .flat_map(|line| scripts::calls(root, &line.replace(['(', ')'], "")))
        .filter(applies)
        .collect();
    if own.iter().any(|it| it.command.is_heeded) {
        return None;
    }
    let (commands, source) = unheeded(app, &own)
        .or_else(|| release(&app.home))
        .or_else(|| readme_script(app))
        .or_else(|| package_script(&app.home))
        .or_else(|| tool(&app.home))?;
    let line = as_the_start_runs(root, app, &commands);
    Some(Migrations { line, source, fixed_by: fixed_by(&app.home) })
}

/// Commands that work in the app's own folder, and where they were found.
type Found = (Vec<String>, String);

fn applies(Call { folder, command, is_final }: &Call) -> bool {
    let operands = command.operands();
    let by_tool = ["db:migrate", "migration:run", "migration:up", "migrate:latest"];
    let file = complete::script(folder, command);
    *is_final
        && (Purpose::of(command) == Purpose::Migrate
            || by_tool.iter().any(|it| command.has(it))
            || matches!(
                (command.program(), &operands[..]),
                ("drizzle-kit", ["migrate"]) | ("node-pg-migrate" | "db-migrate", ["up"])
            )
            || file.is_some_and(|it| is_migration_script(folder, &it, &operands)))
}

/// A program called `migrate`, or a shell script that migrates and does nothing unknown.
fn is_migration_script(folder: &Path, file: &Path, operands: &[&str]) -> bool {
    if file.extension().is_none_or(|it| it != "sh") {
        let is_named = file.file_stem().is_some_and(|it| it == "migrate");
        return is_named && operands[operands.len().min(1)..].iter().all(|it| *it == "up");
    }
    let text = read_text(file).unwrap_or_default();
    let commands: Vec<_> = text.lines().flat_map(command::split).collect();
    let migrates = |it: &Command| Purpose::of(it) == Purpose::Migrate;
    let is_known = |it: &Command| {
        matches!(it.program(), "set" | "echo")
            || matches!(Purpose::of(it), Purpose::Context | Purpose::Migrate)
            || Purpose::of(it) == Purpose::Run
                && complete::script(folder, it).is_some_and(|it| !sources::serve(&it))
    };
    commands.iter().any(migrates) && commands.iter().all(is_known)
}

/// `command`, or what it comes to without `env-cmd`, which would put .env over the variables that
/// `uat` sets.
fn on_our_database(folder: &Path, command: &Command) -> Vec<String> {
    let calls = scripts::calls(folder, &command.text);
    if !calls.iter().any(|it| it.command.program() == "env-cmd") {
        return vec![command.text.clone()];
    }
    let bare = |Call { command, .. }: &Call| {
        if command.program() != "env-cmd" {
            return format!("npx {}", command.text);
        }
        let valued = ["-f", "--file", "-e", "--environments", "-r", "--rc-file"];
        let is_program = |at: &usize| {
            !command.word(*at).starts_with('-') && !valued.contains(&command.word(at - 1))
        };
        let program = (1..command.words.len()).find(is_program).unwrap_or(command.words.len());
        let words: Vec<_> = command.words[program..].iter().map(|it| quote(it)).collect();
        format!("npx {}", words.join(" "))
    };
    calls.iter().filter(|it| it.is_final).map(bare).collect()
}

/// With `migrate; serve`, the app starts on an empty database if the migrations fail.
fn unheeded(app: &Detected, calls: &[Call]) -> Option<Found> {
    let Call { command, folder, .. } = calls.first()?;
    let is_of_a_script = !app.start.contains(&command.text) && folder.join("package.json").exists();
    let path = if is_of_a_script { "PATH=node_modules/.bin:$PATH " } else { "" };
    let source = "the start command, which goes on if they fail".to_owned();
    (folder.canonicalize().ok() == app.home.canonicalize().ok())
        .then(|| (vec![format!("{path}{}", command.text)], source))
}

/// Of a release, only the migrations and the seeds: it may also upload, notify or overwrite files.
fn release(folder: &Path) -> Option<Found> {
    let mut commands = command::split(&tasks::process(folder, "release")?);
    let migrates = |it: &Command| scripts::calls(folder, &it.text).iter().any(applies);
    let seeds =
        |it: &Command| it.words.iter().any(|it| it.split([':', '.']).any(|it| it == "seed"));
    if !commands.iter().any(migrates) {
        return None;
    }
    commands.retain(|it| migrates(it) || seeds(it));
    let lines = commands.iter().flat_map(|it| on_our_database(folder, it)).collect();
    Some((lines, "the `release` process of Procfile".to_owned()))
}

fn readme_script(app: &Detected) -> Option<Found> {
    let migrates = |line: &&String| scripts::calls(&app.home, line).iter().any(applies);
    let command = command::split(app.left_out.iter().find(migrates)?).into_iter().next()?;
    Some((on_our_database(&app.home, &command), "the README".to_owned()))
}

fn package_script(folder: &Path) -> Option<Found> {
    let package = read_data(&folder.join("package.json")).ok()?;
    let elsewhere = ["prod", "production", "staging", "test", "ci", "heroku", "docker"];
    let mut names = package["scripts"].as_object()?.keys();
    names.find_map(|name| {
        let line = format!("{} run {}", node::manager_here(folder), quote(name));
        let calls = scripts::calls(folder, &line);
        let mut own = calls.iter().filter(|it| it.is_final).peekable();
        let only_migrates = own.peek().is_some() && own.all(applies);
        let is_for_here = !name.split([':', '-', '_']).any(|it| elsewhere.contains(&it));
        let source = format!("the `{name}` script of package.json");
        let first = calls.first().filter(|_| only_migrates && is_for_here)?;
        Some((on_our_database(folder, &first.command), source))
    })
}

fn tool(folder: &Path) -> Option<Found> {
    let dependencies = Dependencies::of(folder);
    // The dependency, if it takes one; a file or folder; and the line.
    let tools = [
        ("", "manage.py", "python3 manage.py migrate --noinput"),
        ("", "alembic.ini", "alembic upgrade head"),
        ("flask-migrate", "migrations/alembic.ini", "flask db upgrade"),
        ("prisma", "prisma/migrations", "npx prisma migrate deploy"),
        ("prisma", "prisma/schema.prisma", "npx prisma db push"),
        ("sequelize-cli", ".sequelizerc", "npx sequelize-cli db:migrate"),
        ("sequelize-cli", "migrations", "npx sequelize-cli db:migrate"),
        ("knex", "knexfile.js", "npx knex migrate:latest"),
        ("knex", "knexfile.ts", "npx knex migrate:latest"),
        ("drizzle-kit", "drizzle/meta", "npx drizzle-kit migrate"),
        ("node-pg-migrate", "migrations", "npx node-pg-migrate up"),
    ];
    let is_used = |(dependency, file, _): &(&str, &str, &str)| {
        (dependency.is_empty() || dependencies.has(dependency)) && folder.join(file).exists()
    };
    let (_, file, line) = tools.into_iter().find(is_used)?;
    Some((vec![line.to_owned()], file.to_owned()))
}

fn fixed_by(folder: &Path) -> Option<String> {
    let text = |name: &str| read_text(&folder.join(name)).ok();
    let fixed = |name: &&str| {
        text(name).is_some_and(|text| match *name {
            "alembic.ini" => {
                let setting = |key: &str| {
                    let mut lines = text.lines().filter_map(|it| it.split_once('='));
                    lines.find(|it| it.0.trim() == key).map_or("", |it| it.1.trim())
                };
                let place = setting("script_location").trim_start_matches("%(here)s/");
                let script = read_text(&folder.join(place).join("env.py")).unwrap_or_default();
                let replaces = ["set_main_option", "set_section_option", "\"] = ", "'] = "];
                let is_replaced = replaces.iter().any(|it| script.contains(it))
                    || !script.contains("engine_from_config");
                setting("sqlalchemy.url").contains("://") && !is_replaced
            }
            "config/config.json" => {
                let all = read_data(&folder.join(name)).unwrap_or_default();
                let own = &all["development"];
                own["dialect"].is_string() && own["use_env_variable"].is_null()
            }
            _ => !text.contains("env") && !text.contains("require(") && !text.contains("import "),
        })
    };
    ["alembic.ini", "config/config.json", "knexfile.js", "knexfile.ts", "prisma/schema.prisma"]
        .into_iter()
        // Prisma may have its URL in another file.
        .filter(|it| !it.ends_with(".prisma") || text(it).is_some_and(|it| it.contains("://")))
        .find(fixed)
        .map(str::to_owned)
}

/// The commands in the start's folder, and in its Python environment.
fn as_the_start_runs(root: &Path, app: &Detected, commands: &[String]) -> String {
    let (mut parts, runner) = (Vec::new(), python::runner_of(&app.start));
    let start = command::split(&app.start.replace(['(', ')'], ""));
    // Up to its own command, a start line only sets the shell up.
    let context = start.iter().filter(|it| Purpose::of(it) == Purpose::Context);
    parts.extend(context.map(|it| it.text.clone()));
    if app.home != root && !start.iter().any(|it| it.program() == "cd") {
        parts.push(format!("cd {}", quote(&display_name(&app.home, root))));
    }
    for command in commands.iter().flat_map(|it| command::split(it)) {
        let is_python = python::is_python(&command);
        parts.push(match runner.filter(|_| is_python) {
            Some(runner) => format!("{runner}{}", command.text),
            None => python::with_interpreter(&command),
        });
    }
    parts.join(" && ")
}
