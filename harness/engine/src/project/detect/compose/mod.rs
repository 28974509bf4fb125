//! Compose projects. Containers are not in the app's process tree, so the file gives the port.

mod file;

use std::path::Path;

use super::command::Command;
use super::complete::around;
use super::{Backing, Detected, Detection, Port};

pub use self::file::Service;

/// The first `up` may have to pull images.
pub const READY_TIMEOUT: &str = "2m";

/// The options of `up` that a value follows.
const VALUED: [&str; 9] = [
    "--attach",
    "--no-attach",
    "--exit-code-from",
    "--pull",
    "--scale",
    "-t",
    "--timeout",
    "--wait-timeout",
    "--profile",
];

pub(super) fn file(root: &Path) -> Detection {
    let files = file::usual(root);
    let name = files.first().and_then(|it| it.strip_prefix(root).ok()?.to_str());
    let name = name.ok_or_else(|| format!("{}: no such file", file::NAMES[0]))?;
    let mut services = file::services(&files)?;
    services.retain(|it| it.profiles.is_empty());
    if !services.is_empty() && services.iter().all(|it| it.backing.is_some()) {
        return Err(format!("{name}: it has only databases and the like, and no app"));
    }
    Ok(around(root, "docker compose up -d", name.to_owned()))
}

/// Every service that `docker compose` knows in `folder`.
pub fn services(folder: &Path) -> Result<Vec<Service>, String> {
    file::services(&file::usual(folder))
}

/// The part of a `compose up` command before `up`, with its options.
pub(super) fn invocation(command: &Command) -> Option<&str> {
    let is_compose = command.program() == "docker-compose"
        || command.program() == "docker" && command.word(1) == "compose";
    if !is_compose {
        return None;
    }
    let at = format!("{} ", command.text).find(" up ")?;
    Some(&command.text[..at])
}

/// What `command` starts, if it is a `compose up` of nothing but databases and the like.
pub(super) fn only_backing(folder: &Path, command: &Command) -> Option<Vec<Backing>> {
    let services = started(folder, command);
    services.iter().map(|it| it.backing).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
}

/// The line in a form that ends once the containers run.
pub(super) fn detached(command: &Command) -> String {
    let detaches = ["-d", "--detach", "--wait"].iter().any(|it| command.has(it));
    format!("{}{}", command.text, if detaches { "" } else { " -d" })
}

/// Gives a `compose up` its stop and its port, and returns its build.
pub(super) fn complete(folder: &Path, command: &Command, app: &mut Detected) -> Option<String> {
    let compose = invocation(command)?;
    app.stop = Some(format!("{compose} down"));
    app.is_in_container |= only_backing(folder, command).is_none();
    let mut services = started(folder, command);
    services.retain(|it| it.backing.is_none());
    services.sort_by_key(|it| !it.is_built);
    if let Some(published) = services.iter().find_map(|it| it.published.as_deref()) {
        let variable = published.trim_start_matches(['$', '{']).split([':', '-', '?', '}']).next();
        (app.port, app.port_variables) = match variable.map(|it| (it, it.parse())) {
            Some((name, _)) if published.starts_with('$') => {
                (Some(Port::Chosen), vec![name.into()])
            }
            Some((_, Ok(port))) => (Some(Port::Fixed(port)), Vec::new()),
            _ => (None, Vec::new()),
        };
        app.ready_timeout = Some(READY_TIMEOUT);
    }
    // `up` alone would test the image of an earlier build.
    services.iter().any(|it| it.is_built).then(|| format!("{compose} build"))
}

/// The services that `command` starts.
fn started(folder: &Path, command: &Command) -> Vec<Service> {
    let up = command.words.iter().position(|it| it == "up");
    let Some(up) = up.filter(|_| invocation(command).is_some()) else { return Vec::new() };
    let given: Vec<_> = command.options(&["-f", "--file"]).map(|it| folder.join(it)).collect();
    let files = if given.is_empty() { file::usual(folder) } else { given };
    let mut services = file::services(&files).unwrap_or_default();

    let is_name =
        |at: &usize| !command.word(*at).starts_with('-') && !VALUED.contains(&command.word(at - 1));
    let asked = (up + 1..command.words.len()).filter(is_name).map(|at| command.word(at));
    let named: Vec<_> = asked
        .map(|name| {
            let known = services.iter().find(|it| it.name == name);
            known.cloned().unwrap_or_else(|| by_name_alone(name))
        })
        .collect();
    let is_asked_for = |profile: &String| command.options(&["--profile"]).any(|it| it == profile);
    services.retain(|it| it.profiles.is_empty() || it.profiles.iter().any(is_asked_for));
    if named.is_empty() { services } else { named }
}

/// A service that is in no file that could be read.
fn by_name_alone(name: &str) -> Service {
    Service {
        name: name.to_owned(),
        is_built: false,
        backing: file::backing_by_name(name),
        profiles: Vec::new(),
        published: None,
        environment: Vec::new(),
    }
}
