//! Which runner a test file is for, and which command runs a project's own tests.

use std::fmt;
use std::path::{Component, Path};

use serde_json::Value;
use uat_lang::source::read_text;

use crate::repair::{protected, state};

const SCRIPTS: [&str; 8] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Runner {
    Recipe,
    Playwright,
    Vitest,
    Jest,
    Pytest,
    Cargo,
}

impl fmt::Display for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Recipe => "recipe",
            Self::Playwright => "playwright",
            Self::Vitest => "vitest",
            Self::Jest => "jest",
            Self::Pytest => "pytest",
            Self::Cargo => "cargo test",
        })
    }
}

impl Runner {
    /// For a script: by what it imports, else by what the nearest package.json depends on.
    pub fn of(file: &Path) -> Option<Self> {
        if let Some(runner) = Self::by_extension(file) {
            return Some(runner);
        }
        let source = read_text(file).unwrap_or_default();
        let packages = [
            ("vitest", Self::Vitest),
            ("jest", Self::Jest),
            ("@playwright/test", Self::Playwright),
        ];
        let imported =
            |name: &str| ["'", "\""].iter().any(|q| source.contains(&format!("{q}{name}{q}")));
        let mut imports = packages.into_iter().chain([("@jest/globals", Self::Jest)]);
        if let Some((_, runner)) = imports.find(|(name, _)| imported(name)) {
            return Some(runner);
        }
        let in_browser = source.contains("page.") || file.iter().any(|part| part == "e2e");
        file.ancestors().skip(1).map(package).find_map(|package| {
            let has = |name| {
                ["dependencies", "devDependencies"].iter().any(|it| package[it].get(name).is_some())
            };
            let mut installed = packages.iter().filter(|it| has(it.0)).map(|it| it.1);
            if in_browser { installed.next_back() } else { installed.next() }
        })
    }

    fn by_extension(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()? {
            "toml" | "json" => Some(Self::Recipe),
            "py" => Some(Self::Pytest),
            "rs" => Some(Self::Cargo),
            _ => None,
        }
    }
}

/// Why a path cannot be that of a case's test.
pub fn objection(path: &Path) -> Option<&'static str> {
    let is_plain = |part| matches!(part, Component::Normal(name) if name != ".git" && name != state::FOLDER && name != ".uat");
    if !path.components().all(is_plain) || path.to_string_lossy().contains(['\\', '\0']) {
        return Some("write a path within the project, from its folder and with / between names");
    }
    let is_script = path.extension().is_some_and(|it| SCRIPTS.iter().any(|known| it == *known));
    match Runner::by_extension(path) {
        None if !is_script => {
            Some("a test is a recipe (.toml, .json), a script (.js, .ts), .py or .rs")
        }
        _ if protected::is_setup(path) => Some("this file configures tests, and is not one"),
        Some(Runner::Recipe) => None,
        Some(Runner::Cargo) if cargo_target(path).is_none() => {
            Some("a cargo test is tests/NAME.rs or tests/NAME/main.rs")
        }
        _ if protected::is_test(path) => None,
        _ => Some("this could be the app's code: name it *.test.*, *.spec.* or test_*.py"),
    }
}

/// The package's folder and the target's name, for a file that is one of cargo's integration tests.
pub(super) fn cargo_target(file: &Path) -> Option<(&Path, &str)> {
    let target = if file.ends_with("main.rs") { file.parent()? } else { file };
    let tests = target.parent().filter(|it| it.ends_with("tests"))?;
    Some((tests.parent()?, target.file_stem()?.to_str()?))
}

pub fn package(folder: &Path) -> Value {
    let text = read_text(&folder.join("package.json")).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

/// The words that start pytest: in the project's virtual environment, if it has one.
pub(super) fn pytest(folder: &Path) -> Vec<String> {
    let own =
        folder.ancestors().flat_map(|it| [".venv", "venv"].map(|name| it.join(name).join("bin")));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let installed = own.chain(std::env::split_paths(&path)).find(|bin| bin.join("pytest").exists());
    // As a module, it finds the project's own modules too.
    let python = match installed {
        Some(bin) if bin.join("python").exists() => bin.join("python").display().to_string(),
        Some(_) => return vec!["pytest".to_owned()],
        None => "python3".to_owned(),
    };
    vec![python, "-m".to_owned(), "pytest".to_owned()]
}

/// The Python that runs pytest, or else the one on the path.
pub fn python(folder: &Path) -> String {
    match &pytest(folder)[..] {
        [python, _, ..] => python.clone(),
        _ => "python3".to_owned(),
    }
}

/// The shell line that a project's files suggest for running its tests, and the lines behind it.
pub fn usual_command(root: &Path) -> Option<(String, Vec<String>)> {
    let has = |name: &str| root.join(name).exists();
    let mentions = |name: &str, text| read_text(&root.join(name)).is_ok_and(|it| it.contains(text));
    let scripts = &package(root)["scripts"];
    if scripts["test"].as_str().is_some_and(|it| !it.contains("no test specified")) {
        let all = scripts.as_object().into_iter().flatten().filter(|it| it.0.contains("test"));
        let lines = all.filter_map(|(_, line)| line.as_str().map(str::to_owned)).collect();
        let locks = [("pnpm-lock.yaml", "pnpm test"), ("yarn.lock", "yarn test")];
        let line = locks.into_iter().find(|it| has(it.0)).map_or("npm test", |it| it.1);
        return Some((line.to_owned(), lines));
    }
    let has_python_tests = [".", "tests", "test"].iter().any(|folder| {
        let mut names =
            root.join(folder).read_dir().into_iter().flatten().flatten().map(|it| it.path());
        names.any(|it| {
            Runner::by_extension(&it) == Some(Runner::Pytest)
                && it.strip_prefix(root).is_ok_and(protected::is_test)
        })
    });
    let line = if has("Cargo.toml") {
        "cargo test".to_owned()
    } else if has("go.mod") {
        "go test -count=1 ./...".to_owned()
    } else if has_python_tests || has("pytest.ini") || mentions("pyproject.toml", "[tool.pytest") {
        super::shell_line(&pytest(root))
    } else if read_text(&root.join("Makefile"))
        .is_ok_and(|it| it.lines().any(|it| it.starts_with("test:")))
    {
        "make test".to_owned()
    } else {
        return None;
    };
    Some((line, Vec::new()))
}
