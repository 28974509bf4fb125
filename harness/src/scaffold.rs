//! Writes a new plugin's folder from the templates.

use std::fs;
use std::path::Path;

use clap::ValueEnum;
use uat_engine::plugin::{self, linked};
use uat_lang::recipe::write::inline;
use uat_lang::source::Diagnostic;

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Language {
    /// A library
    Rust,
    /// A program
    Python,
}

/// A file's path in the new folder, and its template. Cargo would leave a folder that holds a
/// `Cargo.toml` out of this crate's package, so that one has another name here.
macro_rules! files {
    ($($path:literal: $template:literal,)*) => {
        &[$(($path, include_str!(concat!("../templates/plugin/", $template)))),*]
    };
}

type Files = &'static [(&'static str, &'static str)];

const SHARED: Files = files! {
    "recipes/sample.toml": "sample.toml",
    "sample.txt": "sample.txt",
};
const RUST: Files = files! {
    ".gitignore": "rust/gitignore",
    "Cargo.toml": "rust/manifest.toml",
    "src/lib.rs": "rust/lib.rs",
    "src/tests.rs": "rust/tests.rs",
    "uat.toml": "rust/project.toml",
};
const PYTHON: Files = files! {
    ".gitignore": "python/gitignore",
    "test_verifier.py": "python/test_verifier.py",
    "uat.toml": "python/project.toml",
    "verifier.py": "python/verifier.py",
};

impl Language {
    /// What to run in the new folder. Each passes at once.
    pub fn commands(self) -> &'static [&'static str] {
        match self {
            // uat.toml names this folder, and the user's cargo may be set to build elsewhere.
            Self::Rust => &[
                "cargo test --target-dir target",
                "cargo build --target-dir target",
                "uat plugin check target/debug --settings '{\"file\": \"sample.txt\"}'",
                "uat run",
            ],
            Self::Python => &[
                "python3 -m unittest",
                "uat plugin check verifier.py --settings '{\"file\": \"sample.txt\"}'",
                "uat run",
            ],
        }
    }
}

/// Writes the plugin `name` into `folder`, which must be new or empty.
pub fn create(
    name: &str,
    language: Language,
    api: Option<&str>,
    folder: &Path,
) -> Result<(), Diagnostic> {
    check_name(name).map_err(Diagnostic::error)?;
    let (files, dependency) = match (language, api) {
        (Language::Rust, _) => (RUST, dependency(api)?),
        (Language::Python, None) => (PYTHON, String::new()),
        (Language::Python, Some(_)) => {
            return Err(Diagnostic::error("--api is for Rust; a Python plugin needs no library"));
        }
    };
    let vacant = folder.read_dir().map_or(!folder.exists(), |mut it| it.next().is_none());
    if !vacant {
        return Err(Diagnostic::error(format!("{} exists already", folder.display()))
            .help("choose another name, or another folder with --dir"));
    }
    for (path, template) in files.iter().chain(SHARED) {
        let path = folder.join(path);
        let text = template.replace("PLUGIN_NAME", name).replace("\"PLUGIN_API\"", &dependency);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, text))
            .map_err(|error| Diagnostic::error(format!("cannot write {}: {error}", path.display())))?;
    }
    Ok(())
}

/// The name also goes into a crate's name and a TOML key.
fn check_name(name: &str) -> Result<(), String> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_' || c == '-';
    if !name.starts_with(|c: char| c.is_ascii_lowercase()) || !name.chars().all(is_plain) {
        return Err(format!(
            "`{name}` cannot name a plugin: start with a lower-case letter, and go on with those, \
             digits, `_` and `-`"
        ));
    }
    if linked::find(name).is_some() {
        return Err(format!("a plugin named `{name}` would replace the built-in one"));
    }
    plugin::check_name(name)
}

/// Where `uat-plugin-api` is, as a value in Cargo.toml.
fn dependency(api: Option<&str>) -> Result<String, Diagnostic> {
    let source = |key: &str, place: &str| inline(&serde_json::json!({ key: place }));
    let harness = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = match api {
        Some(url) if url.contains("://") => return Ok(source("git", url)),
        Some(word) => match word.split_once(':').filter(|(login, _)| is_login(login)) {
            Some((login, path)) => return Ok(source("git", &format!("ssh://{login}/{path}"))),
            None => Path::new(word),
        },
        // `NAME-VERSION` is how cargo names the folder of a crate from a registry.
        None if harness.ends_with(concat!(
            env!("CARGO_PKG_NAME"),
            "-",
            env!("CARGO_PKG_VERSION")
        )) =>
        {
            return Ok(concat!('"', env!("CARGO_PKG_VERSION"), '"').to_owned());
        }
        None => harness.parent().unwrap_or(harness),
    };
    let found = [folder.to_owned(), folder.join("plugin-api")].into_iter().find(|it| is_api(it));
    match found.and_then(|it| it.canonicalize().ok()) {
        Some(path) => Ok(source("path", &path.to_string_lossy())),
        None => Err(Diagnostic::error(format!("uat-plugin-api is not in {}", folder.display()))
            .help("give --api the path of a checkout of uat, or its git URL")),
    }
}

/// Whether this is the start of git's short form, `git@host:path`, which cargo does not take.
fn is_login(text: &str) -> bool {
    text.contains('@') && !text.contains('/')
}

fn is_api(folder: &Path) -> bool {
    let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
    manifest.lines().any(|line| line == r#"name = "uat-plugin-api""#)
}
