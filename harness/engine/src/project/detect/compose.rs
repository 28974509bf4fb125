//! Compose projects. Containers are not in the app's process tree, so the file gives the port.

use std::path::Path;

use uat_lang::source::read_text;
use yaml_rust2::{Yaml, YamlLoader};

use super::command::Command;
use super::complete::around;
use super::{Detected, Detection, Port, read_first};

const NAMES: [&str; 4] =
    ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];

/// The first `up` may have to pull images.
pub const READY_TIMEOUT: &str = "2m";

/// How the names begin of images that an app uses, but that are never the app.
const BACKING: [&str; 16] = [
    "postgres",
    "postgis",
    "pgvector",
    "mysql",
    "mariadb",
    "mongo",
    "redis",
    "valkey",
    "memcached",
    "rabbitmq",
    "kafka",
    "elasticsearch",
    "minio",
    "mailhog",
    "mailpit",
    "adminer",
];

/// Ports inside a container that are a debugger's, or speak TLS.
const NOT_HTTP: [&str; 5] = ["443", "8443", "5005", "5678", "9229"];

struct Service {
    name: String,
    is_built: bool,
    is_backing: bool,
    /// The host's side of its first TCP port: a number or a variable.
    published: Option<String>,
}

pub fn file(root: &Path) -> Detection {
    let (name, text) = read_first(root, &NAMES)?;
    let services = services(&text).map_err(|error| format!("{name}: {error}"))?;
    if !services.is_empty() && services.iter().all(|it| it.is_backing) {
        return Err(format!("{name}: it has only databases and the like, and no app"));
    }
    Ok(around(root, "docker compose up -d", name))
}

/// The part of a `compose up` command before `up`, with its options.
pub fn invocation(command: &Command) -> Option<&str> {
    let is_compose = command.program() == "docker-compose"
        || command.program() == "docker" && command.word(1) == "compose";
    if !is_compose {
        return None;
    }
    let at = format!("{} ", command.text).find(" up ")?;
    Some(&command.text[..at])
}

pub fn starts_only_services(folder: &Path, command: &Command) -> bool {
    let services = started(folder, command);
    (command.has("-d") || command.has("--detach"))
        && !services.is_empty()
        && services.iter().all(|it| it.is_backing)
}

/// Gives a `compose up` its stop and its port, and returns its build.
pub fn complete(folder: &Path, command: &Command, app: &mut Detected) -> Option<String> {
    let compose = invocation(command)?;
    app.stop = Some(format!("{compose} down"));
    let mut services = started(folder, command);
    services.retain(|it| !it.is_backing);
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
    let text = match command.option(&["-f", "--file"]) {
        _ if invocation(command).is_none() => None,
        Some(file) => read_text(&folder.join(file)).ok(),
        None => read_first(folder, &NAMES).ok().map(|(_, text)| text),
    };
    let mut services = text.and_then(|it| services(&it).ok()).unwrap_or_default();
    if services.iter().any(|it| command.has(&it.name)) {
        services.retain(|it| command.has(&it.name));
    }
    services
}

fn services(text: &str) -> Result<Vec<Service>, yaml_rust2::ScanError> {
    let documents = YamlLoader::load_from_str(text)?;
    let listed = documents.first().and_then(|it| it["services"].as_hash()).into_iter().flatten();
    let service = |(name, service): (&Yaml, &Yaml)| {
        let get = |key: &str| {
            if service[key].is_badvalue() { &service["<<"][key] } else { &service[key] }
        };
        let image = get("image").as_str().and_then(|it| it.rsplit('/').next()).unwrap_or_default();
        let is_built = !get("build").is_badvalue();
        // One with profiles starts only when asked for.
        get("profiles").is_badvalue().then(|| Service {
            name: name.as_str().unwrap_or_default().to_owned(),
            is_built,
            is_backing: !is_built && BACKING.iter().any(|it| image.starts_with(it)),
            published: get("ports").as_vec().into_iter().flatten().find_map(published),
        })
    };
    Ok(listed.filter_map(service).collect())
}

/// From `8080:80`, `127.0.0.1:${PORT:-8080}:80/tcp` or the long form.
fn published(port: &Yaml) -> Option<String> {
    let text = |it: &Yaml| it.as_str().map(str::to_owned).or(it.as_i64().map(|it| it.to_string()));
    let (host, target) = match port.as_str() {
        Some(short) if short.ends_with("/udp") => return None,
        Some(short) => {
            let mut in_braces = false;
            let sides: Vec<_> = short
                .trim_end_matches("/tcp")
                .split(|it| {
                    in_braces = it == '{' || in_braces && it != '}';
                    it == ':' && !in_braces
                })
                .collect();
            let [.., host, target] = sides[..] else { return None };
            (host.to_owned(), target.to_owned())
        }
        None if port["protocol"].as_str() == Some("udp") => return None,
        None => (text(&port["published"])?, text(&port["target"])?),
    };
    (!host.is_empty() && !NOT_HTTP.contains(&target.as_str())).then_some(host)
}
