//! The binaries of a Cargo package or workspace.

use std::path::{Path, PathBuf};

use serde_json::Value;
use uat_shell::quote;

use super::command::Command;
use super::complete::around;
use super::role::is_chore;
use super::{Detected, Detection, read_data, sources};

struct Binary {
    name: String,
    package: String,
    /// The package's folder.
    home: PathBuf,
    main: PathBuf,
    is_default: bool,
    /// The folders of the libraries in the project that it may use.
    libraries: Vec<PathBuf>,
}

impl Binary {
    /// 2 if its own file listens, 1 if code that it may use does, else 0.
    fn serves(&self) -> u8 {
        if sources::serve(&self.main) {
            2
        } else {
            self.libraries.iter().chain([&self.home]).any(|it| sources::serve(it)).into()
        }
    }
}

pub fn binary(root: &Path) -> Detection {
    let mut binaries = binaries(root)?;
    let count = binaries.len();
    let rank = |it: &Binary| {
        let is_named = ["server", "api", "web", "app"].iter().any(|word| it.name.contains(word));
        let serves = it.serves();
        let is_chore = is_chore(&it.name) || it.name == "xtask";
        (serves > 0, it.is_default, !is_chore, serves, is_named, it.name == it.package)
    };
    binaries.sort_by_cached_key(|it| std::cmp::Reverse(rank(it)));
    let Some(best) = binaries.first() else { return Err("Cargo.toml: no binary".into()) };
    if binaries.get(1).is_some_and(|next| rank(next) == rank(best)) {
        let names: Vec<_> = binaries.iter().map(|it| it.name.as_str()).collect();
        return Err(format!("Cargo.toml: any of {} may be the app", names.join(", ")));
    }
    let mut line = "cargo run".to_owned();
    if best.home != root {
        line.extend([" -p ", &quote(&best.package)]);
    }
    if count > 1 {
        line.extend([" --bin ", &quote(&best.name)]);
    }
    Ok(around(root, &line, format!("the binary `{}` of Cargo.toml", best.name)))
}

/// Tells a server from a command-line program, and returns the build of a `cargo run`, which may
/// take far longer than the app may take to be ready.
pub fn complete(folder: &Path, command: &Command, app: &mut Detected) -> Option<String> {
    if command.program() != "cargo" || command.word(1) != "run" {
        return None;
    }
    let valued = [
        "-p",
        "--package",
        "--bin",
        "--example",
        "-F",
        "--features",
        "--profile",
        "--manifest-path",
        "--target",
    ];
    let is_option = |at: &usize| {
        command.word(*at) != "--"
            && (command.word(*at).starts_with('-') || valued.contains(&command.word(at - 1)))
    };
    let options = (2..command.words.len()).take_while(is_option).map(|at| command.word(at));
    let options: String = options.flat_map(|it| [" ".into(), quote(it)]).collect();

    let (package, name) = (command.option(&["-p", "--package"]), command.option(&["--bin"]));
    let mut meant = binaries(folder).unwrap_or_default();
    meant.retain(|it| package.is_none_or(|p| p == it.package) && name.is_none_or(|n| n == it.name));
    if let [only] = meant.as_slice() {
        app.home.clone_from(&only.home);
    }
    let is_other = command.option(&["--example", "--manifest-path"]).is_some();
    if !is_other && !meant.is_empty() && meant.iter().all(|it| it.serves() == 0) {
        let quiet = if command.has("-q") || command.has("--quiet") { "" } else { " --quiet" };
        app.help = Some(format!("cargo run{options}{quiet} -- --help"));
    }
    Some(format!("cargo build{options}"))
}

fn binaries(root: &Path) -> Result<Vec<Binary>, String> {
    let top = read_data(&root.join("Cargo.toml"))?;
    let mut homes = vec![root.to_owned()];
    for member in top["workspace"]["members"].as_array().into_iter().flatten() {
        match member.as_str().map(|it| (it, it.split_once('*'))) {
            Some((_, Some((before, _)))) => {
                let (parent, start) = before.rsplit_once('/').unwrap_or(("", before));
                homes.extend(children(&root.join(parent)).filter(|it| stem(it).starts_with(start)));
            }
            Some((member, None)) if member != "." => homes.push(root.join(member)),
            _ => {}
        }
    }
    let read = |home: &PathBuf| {
        let manifest = read_data(&home.join("Cargo.toml")).ok()?;
        package_binaries(home, &manifest, root, &top["workspace"])
    };
    Ok(homes.iter().filter_map(read).flatten().collect())
}

fn package_binaries(
    home: &Path,
    manifest: &Value,
    root: &Path,
    workspace: &Value,
) -> Option<Vec<Binary>> {
    let package = manifest["package"]["name"].as_str()?;
    let mut found = vec![(package.to_owned(), home.join("src/main.rs"))];
    found.extend(children(&home.join("src/bin")).map(|it| (stem(&it), it)));
    found.retain(|(_, main)| {
        main.join("main.rs").exists()
            || main.is_file() && main.extension().is_some_and(|it| it == "rs")
    });
    for declared in manifest["bin"].as_array().into_iter().flatten() {
        if let (Some(name), Some(path)) = (declared["name"].as_str(), declared["path"].as_str()) {
            found.retain(|(other, main)| other != name && *main != home.join(path));
            found.push((name.to_owned(), home.join(path)));
        }
    }
    let library = |(name, it): (&String, &Value)| match it["path"].as_str() {
        Some(path) => Some(home.join(path)),
        None => Some(root.join(workspace["dependencies"][name]["path"].as_str()?)),
    };
    let dependencies = manifest["dependencies"].as_object().into_iter().flatten();
    let libraries: Vec<_> = dependencies.filter_map(library).collect();
    let binary = |(name, main): (String, PathBuf)| Binary {
        is_default: manifest["package"]["default-run"] == name.as_str(),
        package: package.to_owned(),
        home: home.to_owned(),
        libraries: libraries.clone(),
        name,
        main,
    };
    Some(found.into_iter().map(binary).collect())
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths.into_iter()
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
