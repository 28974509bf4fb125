//! The services of compose files, laid over each other as compose does it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::project::detect::{Backing, repository, yaml};

/// In compose's order of preference.
pub const NAMES: [&str; 4] =
    ["compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"];
const OVERRIDES: [&str; 4] = [
    "compose.override.yml",
    "compose.override.yaml",
    "docker-compose.override.yml",
    "docker-compose.override.yaml",
];

/// Ports inside a container that are a debugger's, or speak TLS.
const NOT_HTTP: [&str; 5] = ["443", "8443", "5005", "5678", "9229"];

#[derive(Debug, Clone)]
pub struct Service {
    pub name: String,
    pub is_built: bool,
    /// Nothing if it may be the app.
    pub backing: Option<Backing>,
    /// It starts only when it, or one of these, is asked for.
    pub profiles: Vec<String>,
    /// The host's side of its first TCP port: a number or a variable.
    pub published: Option<String>,
    /// Its variables, as they are written.
    pub environment: Vec<(String, String)>,
}

/// The files that compose reads when it is given none: in `folder`, or else in one above it.
pub fn usual(folder: &Path) -> Vec<PathBuf> {
    let first = |folder: &Path, names: &[&str]| {
        names.iter().map(|it| folder.join(it)).find(|it| it.is_file())
    };
    let files =
        |folder| Some([first(folder, &NAMES)?].into_iter().chain(first(folder, &OVERRIDES)));
    repository(folder).find_map(files).into_iter().flatten().collect()
}

/// Later files win.
pub fn services(files: &[PathBuf]) -> Result<Vec<Service>, String> {
    let mut all = Value::Null;
    for file in files {
        let mut services = yaml::read(file)?.get("services").cloned().unwrap_or_default();
        for service in services.as_object_mut().into_iter().flat_map(|it| it.values_mut()) {
            if let Some(list @ Value::Array(_)) = service.get_mut("environment") {
                let pairs = strings(list).filter_map(|it| it.split_once('='));
                *list = pairs.collect();
            }
        }
        lay_over(&mut all, services);
    }
    Ok(all.as_object().into_iter().flatten().map(|(name, it)| service(name, it)).collect())
}

fn lay_over(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, it) in over {
                lay_over(base.entry(key).or_insert(Value::Null), it);
            }
        }
        // The later file's ports come first, so they are taken whether or not it says `!override`.
        (Value::Array(base), Value::Array(over)) if !over.is_empty() => {
            base.splice(..0, over);
        }
        (_, Value::Null) => {}
        (base, over) => *base = over,
    }
}

fn service(name: &str, service: &Value) -> Service {
    let is_built = !service["build"].is_null();
    let backing = match service["image"].as_str() {
        Some(image) if !is_built => Backing::of_image(image),
        // A server's image may be built in the project, to add an extension or a setting.
        _ => backing_by_name(name),
    };
    let variables = service["environment"].as_object().into_iter().flatten();
    Service {
        name: name.to_owned(),
        is_built,
        backing,
        profiles: strings(&service["profiles"]).map(str::to_owned).collect(),
        published: service["ports"].as_array().into_iter().flatten().find_map(published),
        environment: variables
            .map(|(name, it)| (name.clone(), it.as_str().unwrap_or_default().to_owned()))
            .collect(),
    }
}

/// `mailpit` and `db` say what they are. `redis-worker` may be the project's own.
pub fn backing_by_name(name: &str) -> Option<Backing> {
    match name {
        "db" | "database" => Some(Backing::Other("a database")),
        _ => Backing::of_image(name).filter(|_| !name.contains(['-', '_'])),
    }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// From `8080:80`, `127.0.0.1:${PORT:-8080}:80/tcp` or the long form.
fn published(port: &Value) -> Option<String> {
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
            (host, target)
        }
        None if port["protocol"] == "udp" => return None,
        None => (port["published"].as_str()?, port["target"].as_str()?),
    };
    (!host.is_empty() && !NOT_HTTP.contains(&target)).then(|| host.to_owned())
}
