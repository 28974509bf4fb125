//! Lists the manual's pages for `uat guide`. `docs` is a link, which `cargo package` follows.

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
    fs::write(variable("OUT_DIR")?.join("pages.rs"), format!("&[{table}]"))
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
