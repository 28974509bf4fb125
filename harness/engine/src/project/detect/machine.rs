//! Signs of what this machine can run. Nothing is started, and nothing is connected to.

use std::env;
use std::path::{Path, PathBuf};

use super::scripts;

/// Programs that no project installs for itself.
const TOOLS: [&str; 14] = [
    "bun",
    "deno",
    "npm",
    "pnpm",
    "yarn",
    "make",
    "just",
    "uv",
    "poetry",
    "pipenv",
    "cargo",
    "go",
    "docker",
    "docker-compose",
];

/// Where container engines keep their sockets, from the home folder.
const SOCKETS: [&str; 5] = [
    ".docker/run/docker.sock",
    ".docker/desktop/docker.sock",
    ".colima/default/docker.sock",
    ".orbstack/run/docker.sock",
    ".rd/docker.sock",
];

pub fn has_program(name: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|it| it.join(name).is_file())
}

pub fn has_container_engine() -> bool {
    if let Some(host) = env::var("DOCKER_HOST").ok().filter(|it| !it.is_empty()) {
        return host.strip_prefix("unix://").is_none_or(|it| Path::new(it).exists());
    }
    let under = |variable, names: &'static [&str]| {
        let folder = env::var_os(variable).map(PathBuf::from);
        names.iter().filter_map(move |it| Some(folder.as_ref()?.join(it)))
    };
    let mut sockets = under("HOME", &SOCKETS)
        .chain(under("XDG_RUNTIME_DIR", &["docker.sock", "podman/podman.sock"]))
        .chain(["/var/run/docker.sock", "/run/podman/podman.sock"].map(PathBuf::from));
    env::var_os("DOCKER_CONTEXT").is_some() || sockets.any(|it| it.exists())
}

/// Why `line` cannot work here, if it cannot.
pub fn obstacle(folder: &Path, line: &str) -> Option<String> {
    scripts::calls(folder, line).iter().find_map(|call| {
        // The first word may be a wrapper, such as `uv run`.
        let first = call.command.text.split_whitespace().next().unwrap_or_default();
        let mut tools = [first, call.command.word(0)].into_iter().filter(|it| TOOLS.contains(it));
        if call.command.program().starts_with("docker") && !has_container_engine() {
            return Some("there is no sign of a container engine".to_owned());
        }
        tools.find(|it| !has_program(it)).map(|it| format!("`{it}` is not on PATH"))
    })
}
