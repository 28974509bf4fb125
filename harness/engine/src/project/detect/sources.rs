//! Reads a project's own code, for signs of what kind of program it is.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use uat_lang::source::read_text;

const EXTENSIONS: [&str; 8] = ["js", "mjs", "cjs", "ts", "mts", "py", "rs", "prisma"];
const NOT_THE_APP: [&str; 13] = [
    "node_modules",
    "target",
    "dist",
    "build",
    "venv",
    "env",
    "vendor",
    "test",
    "tests",
    "__tests__",
    "examples",
    "benches",
    "docs",
];
const MOST_FILES: usize = 2000;
const LARGEST_FILE: u64 = 512 << 10;

pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
}

/// `path` and what is under it, without tests, dependencies and what git ignores.
pub fn walk(path: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = ignore::WalkBuilder::new(path)
        .parents(false)
        .git_global(false)
        .max_depth(Some(depth))
        .max_filesize(Some(LARGEST_FILE))
        .sort_by_file_name(Ord::cmp)
        .filter_entry(|entry| {
            let name = entry.file_name().to_string_lossy();
            let is_test =
                name.starts_with("test_") || name.contains(".test.") || name.contains(".spec.");
            !is_test && !NOT_THE_APP.contains(&&*name)
        })
        .build();
    walk.flatten().map(ignore::DirEntry::into_path)
}

/// The source file `path`, or those under it.
pub fn files(path: &Path) -> impl Iterator<Item = SourceFile> {
    let is_source = |path: &PathBuf| {
        path.is_file() && path.extension().is_some_and(|it| EXTENSIONS.iter().any(|ext| it == *ext))
    };
    let files = walk(path, 6).filter(is_source).take(MOST_FILES);
    files.filter_map(|path| Some(SourceFile { text: read_text(&path).ok()?, path }))
}

fn texts(path: &Path) -> impl Iterator<Item = String> {
    files(path).map(|it| it.text)
}

/// Whether the code at `path` listens on a port, or uses a web framework.
pub(super) fn serve(path: &Path) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        let signs = [
            r"TcpListener|HttpServer|Server::bind|\b(axum|actix_web|rocket|warp|poem|tide|salvo|tiny_http|rouille|ntex|loco_rs)::",
            r"\.listen\(|createServer|\b(Bun|Deno)\.serve|NestFactory|@hono/node-server",
            r"serve_forever|make_server|start_server|run_app\(",
            r"(?m)^\s*(from|import) (flask|fastapi|django|uvicorn|starlette|bottle|tornado|sanic|quart|litestar|cherrypy|waitress|gradio|http\.server|socketserver)\b",
        ];
        Regex::new(&signs.join("|")).expect("it is valid")
    });
    texts(path).any(|text| SIGNS.is_match(&text))
}

/// Whether the code at `path` reads command-line arguments.
pub(super) fn take_arguments(path: &Path) -> bool {
    const SIGNS: [&str; 7] =
        ["argparse", "import click", "import typer", "docopt", "commander", "yargs", ".argv"];
    texts(path).any(|text| SIGNS.iter().any(|sign| text.contains(sign)))
}
