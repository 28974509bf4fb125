//! Tells whether a command runs what a package's `build` script writes.

use std::path::Path;

use uat_lang::source::read_text;

use super::command::Command;
use super::{read_data, scripts};

/// Where tools other than the script itself are told of the output folder.
const SETTINGS: [&str; 2] = ["tsconfig.json", "tsconfig.build.json"];

/// Whether `command`, run in `folder`, is `node FILE` with a file that is built.
pub fn is_run_by(folder: &Path, command: &Command) -> bool {
    let package = read_data(&folder.join("package.json")).unwrap_or_default();
    if !matches!(command.program(), "node" | "nodemon") || !package["scripts"]["build"].is_string()
    {
        return false;
    }
    let main = package["main"].as_str().unwrap_or(".");
    // An option's value, as in `-r dotenv/config`, is an operand too.
    let mut files = command.operands().into_iter().map(|it| if it == "." { main } else { it });
    files.any(|file| {
        let file = file.trim_start_matches("./");
        let top = file.split('/').next().unwrap_or_default();
        let is_missing = matches!(file.rsplit_once('.'), Some((_, "js" | "mjs" | "cjs")))
            && !folder.join(file).exists();
        is_missing || !matches!(top, "" | "src" | "node_modules") && is_written(folder, top)
    })
}

/// Whether the build writes the file or folder `top`.
fn is_written(folder: &Path, top: &str) -> bool {
    let text = |name: &str| read_text(&folder.join(name)).unwrap_or_default();
    let names_it = |text: &str| text.split([' ', '"', '=', '/', '\t']).any(|it| it == top);
    let sets_it = |name: &&str| {
        let settings = text(name);
        let rest = settings.lines().filter(|it| !it.trim_start().starts_with("//"));
        rest.filter_map(|it| it.split_once("\"outDir\"")?.1.split(',').next()).any(names_it)
    };
    let build = scripts::calls(folder, "npm run build");
    matches!(top, "dist" | ".next" | ".output" | ".svelte-kit")
        || build.iter().any(|it| it.is_final && names_it(&it.command.text))
        || SETTINGS.iter().any(sets_it)
        || text(".gitignore").lines().any(|it| it.trim().trim_matches(['/', '*']) == top)
}
