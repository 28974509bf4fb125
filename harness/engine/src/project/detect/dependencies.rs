//! The packages that a project's manifests name.

use std::path::Path;

use serde_json::Value;
use uat_lang::source::read_text;

use super::read_data;

const REQUIREMENTS: [&str; 6] = [
    "requirements.txt",
    "requirements.in",
    "requirements/base.txt",
    "requirements/common.txt",
    "requirements/local.txt",
    "requirements/dev.txt",
];

/// Crates whose features choose the database.
const TOOLKITS: [&str; 4] = ["sqlx", "diesel", "diesel-async", "sea-orm"];

#[derive(Debug, Default)]
pub struct Dependencies(Vec<Dependency>);

#[derive(Debug)]
pub struct Dependency {
    /// In lower case, with `-` for `_`.
    pub name: String,
    pub manifest: &'static str,
    /// Whether only tests and tools need it.
    pub is_for_development: bool,
}

impl Dependencies {
    pub fn of(folder: &Path) -> Self {
        let mut this = Self::default();
        let data = |name: &str| read_data(&folder.join(name)).unwrap_or_default();

        let package = data("package.json");
        this.add("package.json", false, entries(&package["dependencies"]));
        this.add("package.json", true, entries(&package["devDependencies"]));

        let project = data("pyproject.toml");
        this.add("pyproject.toml", false, entries(&project["project"]["dependencies"]));
        this.add("pyproject.toml", false, entries(&project["tool"]["poetry"]["dependencies"]));
        this.add("Pipfile", false, entries(&data("Pipfile")["packages"]));
        for name in REQUIREMENTS {
            this.add(name, false, read_text(&folder.join(name)).unwrap_or_default().lines());
        }

        let crates = &data("Cargo.toml")["dependencies"];
        this.add("Cargo.toml", false, entries(crates));
        let features = TOOLKITS.iter().flat_map(|it| entries(&crates[it]["features"]));
        this.add("Cargo.toml", false, features.map(|it| it.trim_start_matches("sqlx-")));
        this
    }

    /// A line may be a Python requirement, whose extras count too: `celery[redis] >= 5`.
    fn add<'a>(
        &mut self,
        manifest: &'static str,
        is_for_development: bool,
        lines: impl Iterator<Item = &'a str>,
    ) {
        let is_of_a_name = |it: char| it.is_ascii_alphanumeric() || "@/-_.".contains(it);
        for line in lines.map(str::trim).filter(|it| !it.starts_with(['#', '-'])) {
            let (name, rest) =
                line.split_at(line.find(|it| !is_of_a_name(it)).unwrap_or(line.len()));
            let extras = rest.strip_prefix('[').and_then(|it| it.split(']').next());
            for name in [name].into_iter().chain(extras.unwrap_or_default().split(',')) {
                let name = name.trim().to_lowercase().replace('_', "-");
                if !name.is_empty() {
                    self.0.push(Dependency { name, manifest, is_for_development });
                }
            }
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|it| it.name == name)
    }

    /// Those that the app needs to run.
    pub fn at_run_time(&self) -> impl Iterator<Item = &Dependency> {
        self.0.iter().filter(|it| !it.is_for_development)
    }
}

/// The keys of a table, or the strings of a list.
fn entries(value: &Value) -> impl Iterator<Item = &str> {
    let keys = value.as_object().into_iter().flat_map(|it| it.keys()).map(String::as_str);
    keys.chain(value.as_array().into_iter().flatten().filter_map(Value::as_str))
}
