//! Lists the manual's pages for `uat guide`, and the plugin API's sources for `uat plugin new`.
//! `docs` and the folders in `sdk` are links, which `cargo package` follows.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| env::var_os(name).map(PathBuf::from).ok_or(io::ErrorKind::NotFound);
    let mut table = String::new();
    for folder in ["docs", "docs/verifiers"] {
        println!("cargo::rerun-if-changed={folder}");
        for topic in topics(&variable("CARGO_MANIFEST_DIR")?.join(folder))? {
            let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/{folder}/{topic}.md")"#);
            let _ = writeln!(table, "({topic:?}, include_str!({path})),");
        }
    }
    fs::write(variable("OUT_DIR")?.join("pages.rs"), format!("&[{table}]"))?;

    let mut table = String::new();
    for name in ["api", "abi"] {
        println!("cargo::rerun-if-changed=sdk/{name}");
        for file in sources(&variable("CARGO_MANIFEST_DIR")?.join("sdk").join(name))? {
            let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/sdk/{name}/{file}")"#);
            let copy = format!("vendor/uat-plugin-{name}/src/{file}");
            let _ = writeln!(table, "({copy:?}, include_str!({path})),");
        }
    }
    fs::write(variable("OUT_DIR")?.join("sdk.rs"), format!("&[{table}]"))
}

/// The paths of the Rust files at any depth of `folder`.
fn sources(folder: &Path) -> io::Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path.is_dir() {
            files.extend(sources(&path)?.iter().map(|file| format!("{name}/{file}")));
        } else if path.extension().is_some_and(|it| it == "rs") && !name.starts_with('.') {
            files.push(name.into_owned());
        }
    }
    files.sort();
    Ok(files)
}

fn topics(folder: &Path) -> io::Result<Vec<String>> {
    let mut topics = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        topics.extend(name.strip_suffix(".md").filter(|it| !it.starts_with('.')).map(Into::into));
    }
    topics.sort();
    Ok(topics)
}
