//! Finds the project's dotenv files: the example that it ships, and the developer's own.

use std::path::{Path, PathBuf};

use uat_engine::project::dotenv_values;
use uat_lang::source::display_name;

use super::Backing;

const OWN: &str = ".env";
/// What marks a file as the pattern for .env, best first.
const MARKS: [&str; 5] = ["example", "sample", "template", "dist", "defaults"];

#[derive(Debug)]
pub struct DotenvFile {
    /// From the project's folder.
    pub name: String,
    pub is_example: bool,
    pub values: Vec<(String, String)>,
}

/// In the order in which they are to be read. They are in the app's `home`, or else in `root`.
pub fn find(root: &Path, home: &Path, notes: &mut Vec<String>) -> Vec<DotenvFile> {
    let example = [home, root].into_iter().find_map(example);
    let own = [home, root].map(|it| it.join(OWN)).into_iter().find(|it| it.is_file());
    let mut read = |path: PathBuf| {
        let name = display_name(&path, root);
        match dotenv_values(&path) {
            Ok(values) => Some(DotenvFile { name, is_example: !path.ends_with(OWN), values }),
            Err(cause) => {
                notes.push(format!("{name} is left out of `env_file`: {cause}."));
                None
            }
        }
    };
    example.into_iter().chain(own).filter_map(&mut read).collect()
}

/// Such as `.env.example`, `example.env` or `env-sample`. Of several, one about a database that
/// `uat` can start.
fn example(folder: &Path) -> Option<PathBuf> {
    let rank = |path: &Path| {
        let name = path.file_name()?.to_str()?.to_lowercase();
        let words: Vec<_> = name.split(['.', '-', '_']).filter(|it| !it.is_empty()).collect();
        let mark = MARKS.iter().position(|it| words.contains(it))?;
        let others = ["prod", "production", "staging", "test", "js", "ts", "json", "md", "py"];
        if !words.contains(&"env") || words.iter().any(|it| others.contains(it)) {
            return None;
        }
        let values = dotenv_values(path).unwrap_or_default();
        let is_postgres =
            |it: &str| it == "postgres" || Backing::of_url(it) == Some(Backing::Postgres);
        Some((words.len(), !values.iter().any(|it| is_postgres(&it.1)), mark))
    };
    let files = folder.read_dir().ok()?.flatten().map(|it| it.path()).filter(|it| it.is_file());
    files.filter_map(|it| Some((rank(&it)?, it))).min().map(|it| it.1)
}
