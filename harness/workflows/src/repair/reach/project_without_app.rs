//! The settings of uat.toml as a trial has them: all but the app.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use uat_engine::project::{Backing, Overrides, Process, Project, Ready, Text, VerifierConfig};
use uat_lang::check::{JsonTemplate, NO_VARIABLES, Template, keeping_braces};
use uat_lang::source::{Located, Span};

use crate::repair::halt::Result;
use crate::repair::source;

const URL: &str = "url";
/// Runs its other arguments in the folder that is its first.
const IN_FOLDER: [&str; 3] = ["sh", "-c", r#"cd "$0" && exec "$@""#];

/// How the URLs begin of servers that only keep or pass on data.
const STORES: [&str; 9] =
    ["postgres", "mysql", "mariadb", "redis", "valkey", "mongodb", "amqp", "nats", "smtp"];
static STORE_PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(r"(?:^|[\s/])(?:postgres|mysqld|mariadbd|(?:redis|valkey)-server|mongod) ")
});
/// In the name or the command of a service that stands in for somebody else's.
static STUB: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(
        r"(?:(?:^|[^a-zA-Z])(?:wire)?(?:stub|mock|fake)|Stub|Mock|Fake)(?:s|server|oon)?(?:$|[^a-z])",
    )
});

/// The project in another `root`, with nothing to start and its app at `address`.
pub fn of(real: &Project, root: PathBuf, address: SocketAddr) -> Result<Project> {
    let url = format!("http://{address}");
    let overrides = Overrides { url: Some(url.clone()), ..real.overrides.clone() };
    let mut project = Project::load(overrides, None)?;
    // `--url` has switched the app's commands off. Left in place, it would switch `reset` off too.
    if real.overrides.url.is_none() {
        project.overrides.url = None;
    }
    project.app.url = Some(as_written(&url, real));
    project.app.ready = Ready::Assumed;
    project.root = root;
    // They would fail first, whatever the test does.
    (project.setup, project.teardown) = (None, None);
    keep_plugins_in(&real.root, &mut project);
    Ok(project)
}

/// The services that are no part of the app: those with `use`, stubs, and stores of data.
pub fn services(real: &Project) -> Vec<Process> {
    let in_trial = |service: &Process| {
        if real.usages.contains_key(&service.name) {
            return Some(service.clone());
        } else if is_stub(service) {
            return Some(from_real_folder(service, real));
        }
        let url = Some(as_written(&store_url(service, real)?, real));
        Some(Process { url, ..from_real_folder(service, real) })
    };
    real.services.iter().filter_map(in_trial).collect()
}

pub fn stubs(real: &Project) -> Vec<Process> {
    let stubs =
        real.services.iter().filter(|it| !real.usages.contains_key(&it.name) && is_stub(it));
    stubs.map(|it| from_real_folder(it, real)).collect()
}

fn from_real_folder(service: &Process, real: &Project) -> Process {
    Process {
        build: None,
        // A check may be a script among the project's files, which could not run.
        ready: Ready::Default,
        folder: Some(real.root.clone()),
        ..service.clone()
    }
}

fn is_stub(service: &Process) -> bool {
    let Some(start) = start_of(service) else { return false };
    // A part of the app may be told to use a stub.
    let words =
        start.split_whitespace().filter(|it| !it.contains(['=', '{']) && !it.starts_with('-'));
    words.chain([&*service.name]).any(|it| STUB.is_match(it))
}

/// With its placeholders unfilled.
fn start_of(service: &Process) -> Option<String> {
    service.start.as_ref()?.text(&keeping_braces(NO_VARIABLES)).ok()
}

/// The addresses that uat.toml spells out for the processes that a trial does not start.
pub fn fixed_addresses(real: &Project) -> Vec<String> {
    let is_off =
        |it: &&Process| it.start.is_some() && !is_stub(it) && store_url(it, real).is_none();
    let urls =
        real.services.iter().filter(is_off).chain(real.app.start.is_some().then_some(&real.app));
    urls.filter_map(|it| it.url.as_ref()?.text(NO_VARIABLES).ok()).collect()
}

/// Its own `url` or a verifier's that leads to it, if that is a store's, or else a store program's port.
fn store_url(service: &Process, project: &Project) -> Option<String> {
    let of_verifiers = project.verifiers.iter().filter_map(url_of);
    let of_verifiers =
        of_verifiers.filter(|it| it.contains(&format!("services.{}.", service.name)));
    let own = service.url.as_ref().and_then(|it| it.text(&keeping_braces(NO_VARIABLES)).ok());
    let port = format!("{{{{services.{}.port}}}}", service.name);
    let is_store =
        start_of(service).is_some_and(|it| it.contains(&port) && STORE_PROGRAM.is_match(&it));
    let by_port = is_store.then(|| format!("tcp://127.0.0.1:{port}"));
    own.into_iter().chain(of_verifiers).find(|it| is_of_a_store(it)).or(by_port)
}

pub fn is_of_a_store(url: &str) -> bool {
    STORES.iter().any(|it| url.starts_with(it))
}

/// The kinds of check that query a database at a `url` of their own.
pub fn sql_kinds(project: &Project) -> Vec<&str> {
    let is_sql = |it: &Backing| matches!(it, Backing::Plugin(name) if name.value == "sql");
    let verifiers = project.verifiers.iter().filter(|it| is_sql(&it.backing));
    verifiers.filter(|it| url_of(it).is_some()).map(|it| it.kind.as_str()).collect()
}

/// Has the checks of these `kinds` open an empty SQLite file.
pub fn redirect(project: &mut Project, kinds: &[&str]) {
    project.app.prepare =
        (!kinds.is_empty()).then(|| as_written(": >{{workdir}}/empty.db", project));
    let verifiers = project.verifiers.iter_mut().filter(|it| kinds.contains(&it.kind.as_str()));
    for (_, url) in verifiers.flat_map(|it| &mut it.settings).filter(|it| it.0.value == URL) {
        *url = JsonTemplate::parse(&"sqlite://{{workdir}}/empty.db".into());
    }
}

/// With its placeholders unfilled.
pub fn url_of(verifier: &VerifierConfig) -> Option<String> {
    let (_, url) = verifier.settings.iter().find(|it| it.0.value == URL)?;
    Some(url.render(&keeping_braces(NO_VARIABLES)).ok()?.as_str()?.to_owned())
}

fn as_written(text: &str, project: &Project) -> Text {
    Located { value: Template::parse(text), origin: project.at(Span::default()) }
}

/// A plugin among the project's files is not the app, so it has to run.
fn keep_plugins_in(real: &Path, project: &mut Project) {
    for path in &mut project.file.plugins.paths.0 {
        path.value = real.join(&path.value).to_string_lossy().into_owned();
    }
    let folder = real.to_string_lossy();
    for verifier in &mut project.verifiers {
        if let Backing::Program(program) = &mut verifier.backing {
            let before = IN_FOLDER.into_iter().chain([&*folder]).map(Template::parse);
            program.value.argv.splice(..0, before);
        }
    }
}
