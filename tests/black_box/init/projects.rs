//! `uat init && uat run` passes with no edit, and its recipe fails when the app is broken.

use uat_tests::{Ran, Sandbox, free_port};

use crate::detect::{NODE_SERVER, PACKAGE, project, with_program};

const MANIFEST: &str = "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n";

const RUST_SERVER: &str = r#"use std::io::{BufRead, BufReader, Write};
fn main() {
    let address = format!("127.0.0.1:{}", std::env::var("PORT").unwrap());
    for stream in std::net::TcpListener::bind(address).unwrap().incoming().flatten() {
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        let _ = (&stream).write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
    }
}
"#;

#[track_caller]
fn passes(sandbox: &Sandbox) -> Ran {
    sandbox.uat(&["init"]).exits(0);
    assert_eq!(sandbox.uat(&["lint"]).exits(0).stderr, "");
    sandbox.uat(&["run"]).exits(0).has_outcomes(&["smoke/answers pass"])
}

#[track_caller]
fn fails(sandbox: &Sandbox) {
    sandbox.uat(&["run"]).exits(1).has_outcomes(&["smoke/answers fail EXPECTATION"]);
}

/// An API with nothing at `/`, on a port of its own.
fn python_api(port: u16, path: &str) -> String {
    format!(
        "from http.server import *\n\
         class Api(BaseHTTPRequestHandler):\n\
         \x20   def do_GET(self):\n\
         \x20       self.send_response(200 if self.path == '{path}' else 404)\n\
         \x20       self.end_headers()\n\
         HTTPServer(('127.0.0.1', {port}), Api).serve_forever()\n"
    )
}

fn rust(main: &str) -> Sandbox {
    project(&[("Cargo.toml", MANIFEST), ("src/main.rs", main)]).env("CARGO_TARGET_DIR", "target")
}

#[test]
fn a_node_server_that_reads_port_passes_on_its_health_route() {
    let sandbox = project(&[("package.json", PACKAGE), ("server.js", NODE_SERVER)]);
    assert!(passes(&sandbox).read("transcript.md").contains("GET /health succeeds"));
    let (config, ready) = (sandbox.read("uat.toml"), "\nready = \"/health\"");
    assert!(config.contains(ready), "{config}");
    sandbox.write("uat.toml", config.replace(ready, ""));
    sandbox.write("server.js", NODE_SERVER.replace("/health", "/moved"));
    fails(&sandbox);
}

#[test]
fn a_python_api_on_a_fixed_port_passes_on_the_path_that_its_readme_requests() {
    let port = free_port();
    let readme = format!(
        "## Run\n```\npython api.py\ncurl -X DELETE localhost:{port}/all\n\
         curl localhost:{port}/books/1\ncurl -s http://localhost:{port}/books\n```"
    );
    let sandbox = project(&[("README.md", &readme), ("api.py", &python_api(port, "/books"))]);
    assert!(passes(&sandbox).read("transcript.md").contains(&format!(":{port}/books")));
    sandbox.write("api.py", python_api(port, "/moved"));
    fails(&sandbox);
}

#[test]
fn an_api_with_no_known_path_passes_and_its_recipe_says_how_little_that_shows() {
    let sandbox = project(&[("server.py", &python_api(0, "/books"))]);
    passes(&sandbox);
    assert!(sandbox.read("recipes/smoke.toml").contains("a 404 passes"));
}

#[test]
fn a_static_site_passes() {
    passes(&project(&[("README.md", "Serve it with `python3 -m http.server 0 -b 127.0.0.1`.")]));
}

#[test]
fn a_rust_server_is_compiled_by_the_build_and_not_while_it_should_get_ready() {
    let sandbox = rust(RUST_SERVER).env("CARGO_TERM_QUIET", "false");
    let log = passes(&sandbox).read("app.log");
    let (build, start) = log.split_once("$ cargo run").unwrap();
    assert!(build.contains("Compiling") && !start.contains("Compiling"), "{log}");
}

#[test]
fn a_rust_command_line_program_has_no_start_and_is_ready_by_its_help() {
    let sandbox = rust("fn main() { println!(\"usage: shop\"); }");
    passes(&sandbox);
    let config = sandbox.read("uat.toml");
    assert!(!config.contains("\nstart =") && config.contains("-- --help"), "{config}");
    sandbox.write("src/main.rs", "fn main() {}");
    fails(&sandbox);
    sandbox.write("src/main.rs", "fn main() { panic!(\"out of order\") }");
    sandbox.uat(&["run"]).exits(3).says("out of order");
}

#[test]
fn python_and_node_command_line_programs_pass() {
    let parser = "import argparse\ndef main():\n    argparse.ArgumentParser().parse_args()\n";
    let readme = "## Run\n```\npython3 count.py words.txt\n```";
    passes(&project(&[("README.md", readme), ("count.py", &format!("{parser}main()\n"))]));
    let scripts = "[project.scripts]\ncount = \"count.cli:main\"\n";
    passes(&project(&[("pyproject.toml", scripts), ("src/count/cli.py", parser)]));
    passes(&project(&[
        ("package.json", r#"{ "bin": "cli.js" }"#),
        ("cli.js", "console.log('usage')"),
    ]));
}

#[test]
fn dependencies_are_installed_only_while_they_are_missing() {
    let package = r#"{ "scripts": { "start": "node server.js" }, "dependencies": { "a": "1" } }"#;
    let yarn =
        "#!/bin/sh\necho $1 >> calls\n[ $1 = start ] && exec node server.js\nmkdir node_modules\n";
    let files = [("package.json", package), ("yarn.lock", ""), ("server.js", NODE_SERVER)];
    let sandbox = with_program(project(&files), "yarn", yarn);
    passes(&sandbox);
    sandbox.uat(&["run"]).exits(0);
    assert_eq!(sandbox.read("calls"), "install\nstart\nstart\n");
}

#[test]
fn the_first_recipe_takes_a_frameworks_route_unless_it_may_have_a_prefix() {
    for (code, request) in [
        ("app.get('/items/:id', f)\napp.get('/reset', f)\napp.get('/items', f)", "GET /items"),
        ("@app.route('/add', methods=['POST'])\n@app.route(\"/list\")", "GET /list"),
        ("@app.get(\"/\")\n@app.get(\"/api/health\")", "GET /api/health"),
        ("Router::new().route(\"/users\", get(users))", "GET /users"),
        ("let a = r.route(\"/users\", get(users));\nr.nest(\"/api\", a)", "GET /"),
        ("router.get('/health', f)\n// app.get('/old', f)", "GET /"),
    ] {
        let file = if code.starts_with('@') { "server.py" } else { "server.js" };
        let sandbox = project(&[("package.json", PACKAGE), (file, code)]);
        sandbox.uat(&["init"]).exits(0);
        let recipe = sandbox.read("recipes/smoke.toml");
        assert!(recipe.contains(&format!("text = \"{request}\"")), "{code}\n{recipe}");
    }
}
