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
    /// A program
    Node,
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
    "README.md": "rust/README.md",
    "src/lib.rs": "rust/lib.rs",
    "src/tests.rs": "rust/tests.rs",
    "uat.toml": "rust/project.toml",
};
const PYTHON: Files = files! {
    ".gitignore": "python/gitignore",
    "README.md": "README.md",
    "test_verifier.py": "python/test_verifier.py",
    "uat.toml": "python/project.toml",
    "uat_plugin.py": "python/uat_plugin.py",
    "verifier.py": "python/verifier.py",
};
const NODE: Files = files! {
    ".gitignore": "node/gitignore",
    "README.md": "README.md",
    "uat-plugin.mjs": "node/uat-plugin.mjs",
    "uat.toml": "node/project.toml",
    "verifier.mjs": "node/verifier.mjs",
    "verifier.test.mjs": "node/verifier.test.mjs",
};

/// The copy of the plugin API that a Rust plugin gets, so that it builds on any machine.
const SDK_SOURCES: Files = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));
const SDK_REST: Files = files! {
    "vendor/LICENSE": "../../LICENSE",
    "vendor/uat-plugin-abi/Cargo.toml": "rust/abi.toml",
    "vendor/uat-plugin-api/Cargo.toml": "rust/api.toml",
};
const SDK: &str = r#"{ path = "vendor/uat-plugin-api" }"#;

impl Language {
    /// What to run in the new folder. Each passes at once.
    pub fn commands(self) -> &'static [&'static str] {
        match self {
            // uat.toml names this folder, and the user's cargo may be set to build elsewhere.
            Self::Rust => &[
                "cargo test --target-dir target",
                "cargo build --target-dir target",
                "uat plugin check target/debug --text paid --settings '{\"file\": \"sample.txt\"}'",
                "uat run",
            ],
            Self::Python => &[
                "python3 -m unittest",
                "uat plugin check verifier.py --text paid --settings '{\"file\": \"sample.txt\"}'",
                "uat run",
            ],
            Self::Node => &[
                "node --test",
                "uat plugin check verifier.mjs --text paid --settings '{\"file\": \"sample.txt\"}'",
                "uat run",
            ],
        }
    }

    /// For a program: what runs it, the author's file, and the file that speaks the protocol.
    fn program(self) -> [&'static str; 3] {
        match self {
            Self::Rust => [""; 3],
            Self::Python => ["python3", "verifier.py", "uat_plugin.py"],
            Self::Node => ["node", "verifier.mjs", "uat-plugin.mjs"],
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
    let (files, dependency): (&[Files], _) = match (language, api) {
        (Language::Rust, None) => (&[RUST, SDK_SOURCES, SDK_REST], SDK.to_owned()),
        (Language::Rust, Some(api)) => (&[RUST], dependency(api)?),
        (Language::Python, None) => (&[PYTHON], String::new()),
        (Language::Node, None) => (&[NODE], String::new()),
        (_, Some(_)) => {
            return Err(Diagnostic::error("--api is for Rust; a program needs no library"));
        }
    };
    let [runner, main, protocol] = language.program();
    let blanks = [
        ("\"PLUGIN_API\"", dependency.as_str()),
        ("PLUGIN_COMMANDS", &language.commands().join("\n")),
        ("PLUGIN_RUNNER", runner),
        ("PLUGIN_MAIN", main),
        ("PLUGIN_PROTOCOL", protocol),
        ("PLUGIN_LIBRARY", &name.replace('-', "_")),
        ("PLUGIN_NAME", name),
        ("UAT_VERSION", env!("CARGO_PKG_VERSION")),
    ];
    let vacant = folder.read_dir().map_or(!folder.exists(), |mut it| it.next().is_none());
    if !vacant {
        return Err(Diagnostic::error(format!("{} exists already", folder.display()))
            .help("choose another name, or another folder with --dir"));
    }
    for (path, template) in files.iter().copied().flatten().chain(SHARED) {
        let path = folder.join(path);
        let text = blanks.iter().fold((*template).to_owned(), |text, it| text.replace(it.0, it.1));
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
fn dependency(api: &str) -> Result<String, Diagnostic> {
    let source = |key: &str, place: &str| inline(&serde_json::json!({ key: place }));
    if api.contains("://") {
        return Ok(source("git", api));
    }
    if let Some((login, path)) = api.split_once(':').filter(|(login, _)| is_login(login)) {
        return Ok(source("git", &format!("ssh://{login}/{path}")));
    }
    let folder = Path::new(api);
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
