//! The settings of uat.toml as a trial has them: all but the app.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use uat_engine::project::{Backing, Overrides, Process, Project, Ready, Text};
use uat_lang::check::{NO_VARIABLES, Template, keeping_braces};
use uat_lang::source::{Located, Span};

use crate::repair::halt::Result;

/// Runs its other arguments in the folder that is its first.
const IN_FOLDER: [&str; 3] = ["sh", "-c", r#"cd "$0" && exec "$@""#];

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

/// The services that are no part of the app: those with `use`, and other stores of data.
pub fn services(real: &Project) -> Vec<Process> {
    let in_trial = |service: &Process| {
        if real.usages.contains_key(&service.name) {
            return Some(service.clone());
        }
        Some(Process {
            build: None,
            url: Some(as_written(&store_url(service, real)?, real)),
            // A check may be a script among the project's files, which could not run.
            ready: Ready::Default,
            folder: Some(real.root.clone()),
            ..service.clone()
        })
    };
    real.services.iter().filter_map(in_trial).collect()
}

/// Its own `url`, or a verifier's that leads to it, unless that is one of the web.
fn store_url(service: &Process, project: &Project) -> Option<String> {
    let unfilled = keeping_braces(NO_VARIABLES);
    let settings = project.verifiers.iter().flat_map(|it| &it.settings);
    let of_verifiers = settings
        .filter(|(key, _)| key.value == "url")
        .filter_map(|(_, url)| Some(url.render(&unfilled).ok()?.as_str()?.to_owned()))
        .filter(|url| url.contains(&format!("services.{}.", service.name)));
    let own = service.url.as_ref().and_then(|it| it.text(&unfilled).ok());
    own.into_iter().chain(of_verifiers).find(|url| {
        let scheme = url.split_once("://").map(|(scheme, _)| scheme);
        scheme.is_some_and(|it| !["http", "https", "ws", "wss"].contains(&it))
    })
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
