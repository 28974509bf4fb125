//! Start detection: what is found, and `start = "auto"` in a run.

mod auto;
mod compose;
mod machine;
mod monorepo;
mod places;
mod readme;

use std::os::unix::fs::PermissionsExt;

use uat_tests::Sandbox;

/// Serves `/` and `/health` on PORT, or on a port of its own choice.
pub const NODE_SERVER: &str = "require('http').createServer((req, res) => {
  res.statusCode = req.url === '/health' || req.url === '/' ? 200 : 404;
  res.end('hello');
}).listen(process.env.PORT ?? 0, '127.0.0.1');
";

pub const PACKAGE: &str = r#"{ "scripts": { "start": "node server.js" } }"#;

const RECIPE: &str = r#"id = "home"
title = "Home"
[[steps]]
id = "opens"
title = "It opens"
verify = { kind = "http", text = "GET /", expect = "status == 200" }
"#;

pub fn project(files: &[(&str, &str)]) -> Sandbox {
    files.iter().fold(Sandbox::new(), |sandbox, (path, text)| sandbox.file(path, text))
}

/// A project with `start = "auto"`, these further keys of `[app]`, and a recipe.
fn automatic(keys: &str, files: &[(&str, &str)]) -> Sandbox {
    let config = format!("[app]\nstart = \"auto\"\nready_timeout = \"2m\"\n{keys}");
    project(files).file("uat.toml", config).file("recipes/home.toml", RECIPE)
}

/// Puts a program first on the PATH.
pub fn with_program(sandbox: Sandbox, name: &str, script: &str) -> Sandbox {
    let file = format!(".bin/{name}");
    sandbox.write(&file, script);
    std::fs::set_permissions(sandbox.path(&file), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", sandbox.path(".bin").display(), std::env::var("PATH").unwrap());
    sandbox.env("PATH", &path)
}

/// On a machine that seems to have every tool and a container engine. None of them works.
pub fn equipped(files: &[(&str, &str)]) -> Sandbox {
    let tools = ["bun", "pnpm", "yarn", "just", "make", "uv", "poetry", "docker"];
    let sandbox = project(files).file(".engine", "");
    let engine = format!("unix://{}", sandbox.path(".engine").display());
    let stub = |sandbox, name| with_program(sandbox, name, "#!/bin/sh\nexit 1\n");
    tools.into_iter().fold(sandbox, stub).env("DOCKER_HOST", &engine)
}

/// The commands that `uat init` writes for these files, as `key = line`, without quotes.
#[track_caller]
pub fn commands(files: &[(&str, &str)]) -> Vec<String> {
    commands_in(&equipped(files))
}

#[track_caller]
pub fn commands_in(sandbox: &Sandbox) -> Vec<String> {
    sandbox.uat(&["init"]).exits(0);
    let command = |line: &str| {
        let (key, value) = line.split("  #").next()?.split_once(" = ")?;
        let value =
            value.trim_start_matches("{ kind = \"command\", text = ").trim_end_matches(" }");
        let is_command = ["build", "prepare", "start", "stop", "url", "ready"].contains(&key);
        let is_path = key == "ready" && value.starts_with("\"/");
        (is_command && !is_path).then(|| format!("{key} = {}", &value[1..value.len() - 1]))
    };
    sandbox.read("uat.toml").lines().filter_map(command).collect()
}
