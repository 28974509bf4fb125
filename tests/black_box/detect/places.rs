//! Each place that is looked in, and their order.

use super::{NODE_SERVER, PACKAGE, automatic, commands, equipped};

const LISTENS: &str = "fn main() { std::net::TcpListener::bind(\"127.0.0.1:0\"); }";
const SHOP: &str = "[package]\nname = \"shop\"\n";

#[test]
fn the_first_place_that_matches_is_taken_and_named() {
    let places = [
        (
            "README.md",
            "## Run\n```sh\nnode server.js\n```\n",
            "`node server.js`, from the \"Run\" section of README.md",
        ),
        ("package.json", PACKAGE, "`npm start`, from the `start` script of package.json"),
        (
            "Makefile",
            "dev:\n\ttrue\nrun: build\n\ttrue\n",
            "`make run`, from the `run` target of Makefile",
        ),
        ("justfile", "dev port=\"1\":\n  true\n", "`just dev`, from the `dev` target of justfile"),
        (
            "compose.yaml",
            "services: { web: { image: nginx } }",
            "`docker compose up -d`, from compose.yaml",
        ),
        (
            "Procfile",
            "worker: ./jobs\nweb: ./shop -p $PORT\n",
            "`./shop -p $PORT`, from the `web` process of Procfile",
        ),
        ("Cargo.toml", SHOP, "`cargo run`, from the binary `shop` of Cargo.toml"),
        (
            "docs/requirements.md",
            "Start it with python3 -m shop.",
            "`python3 -m shop`, from the module `shop` that docs/requirements.md names",
        ),
    ];
    for (first, (_, _, said)) in places.iter().enumerate() {
        let mut files: Vec<_> =
            places[first..].iter().map(|(name, text, _)| (*name, *text)).collect();
        files.extend([
            ("server.js", NODE_SERVER),
            ("src/main.rs", LISTENS),
            ("shop/__main__.py", ""),
        ]);
        equipped(&files).uat(&["init"]).exits(0).says(&format!("Found {said}"));
    }
}

#[test]
fn when_nothing_matches_each_place_is_listed_with_its_reason() {
    let files = [
        ("README.md", "## Run\n```sh\nnpm test\npython3 -m pytest\n```\n"),
        ("package.json", "{ broken"),
        ("Makefile", "run := 1\nstart: A = 1\nrun-tests:\n\ttrue\n"),
        ("Justfile", "run target:\n  true\n"),
        ("compose.yml", "services: { db: { image: 'postgres:17' } }"),
        ("Procfile", "worker: ./jobs\n"),
        ("Cargo.toml", SHOP),
        ("shop/__main__.py", ""),
    ];
    automatic("", &files)
        .uat(&["run"])
        .exits(2)
        .says("uat.toml:2")
        .says("README.md: no start command in a shell block under \"Run\"")
        .says("package.json: key must be a string at line 1")
        .says("Makefile: no `run`, `start` or `dev` target")
        .says("Justfile: no `run`, `start` or `dev` target")
        .says("compose.yml: it has only databases")
        .says("Procfile: no `web` process")
        .says("Cargo.toml: no binary")
        .says("python -m MODULE: neither");
}

#[test]
fn the_lockfile_names_the_package_manager() {
    let package = r#"{ "scripts": { "dev": "vite" }, "devDependencies": { "vite": "*" } }"#;
    for (lockfile, manager) in [
        ("package-lock.json", "npm"),
        ("yarn.lock", "yarn"),
        ("pnpm-lock.yaml", "pnpm"),
        ("bun.lock", "bun"),
    ] {
        assert_eq!(
            commands(&[("package.json", package), (lockfile, "")]),
            [
                format!("build = test -e node_modules || {manager} install"),
                format!("start = {manager} run dev")
            ]
        );
    }
}

#[test]
fn start_comes_before_dev_and_is_built_if_it_serves_a_build() {
    let package = r#"{ "scripts": { "dev": "x", "start": "node dist/main.js", "build": "tsc" } }"#;
    assert_eq!(
        commands(&[("package.json", package)]),
        ["build = npm run build", "start = npm start"]
    );
}

#[test]
fn a_file_that_the_build_writes_is_built_first_even_if_it_is_there() {
    let package = |start: &str, build: &str| {
        format!(
            r#"{{ "scripts": {{ "start": "npm run go", "go": "{start}", "build": "{build}" }} }}"#
        )
    };
    let nothing = ("notes", "");
    for (file, build, sign) in [
        (
            "lib/index.js",
            "tsc",
            ("tsconfig.json", "{ // ours\n\"compilerOptions\": { \"outDir\": \"./lib\" } }"),
        ),
        ("lib/index.js", "babel src -d lib", nothing),
        ("lib/index.js", "gulp", (".gitignore", "/lib/\n")),
        (".next/standalone/server.js", "next build", nothing),
    ] {
        let package = package(&format!("node {file}"), build);
        let found = commands(&[("package.json", &package), (file, ""), sign]);
        assert_eq!(found, ["build = npm run build", "start = npm start"], "{build}");
    }
    let by_hand = package("node lib/index.js", "sass style.scss public/style.css");
    assert_eq!(
        commands(&[("package.json", &by_hand), ("lib/index.js", "")]),
        ["start = npm start"]
    );
}

#[test]
fn stale_output_does_not_pass() {
    let package =
        r#"{ "scripts": { "start": "node lib/index.js", "build": "cp src/index.js lib" } }"#;
    let broken = NODE_SERVER.replace("200", "400");
    let files =
        [("package.json", package), ("lib/index.js", NODE_SERVER), ("src/index.js", &broken)];
    automatic("ready = { kind = \"http\", text = \"GET /x\", expect = \"status == 404\" }", &files)
        .uat(&["run"])
        .exits(1);
}

#[test]
fn a_target_that_runs_cargo_is_built_first() {
    let makefile = "run:\n\t@cargo run --release -- --port $(PORT)\n";
    assert_eq!(
        commands(&[("Makefile", makefile), ("Cargo.toml", SHOP), ("src/main.rs", LISTENS)]),
        ["build = cargo build --release", "start = make run"]
    );
}

#[test]
fn among_several_binaries_the_server_is_taken() {
    let files =
        [("Cargo.toml", SHOP), ("src/main.rs", "fn main() {}"), ("src/bin/till.rs", LISTENS)];
    assert_eq!(
        commands(&files),
        ["build = cargo build --bin till", "start = cargo run --bin till"]
    );
}

#[test]
fn a_workspace_is_searched_through_its_members_and_their_libraries() {
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = [\"crates/*\", \"xtask\"]\n"),
        ("xtask/Cargo.toml", "[package]\nname = \"xtask\"\n"),
        ("xtask/src/main.rs", "fn main() {}"),
        ("crates/core/Cargo.toml", "[package]\nname = \"core\"\n"),
        ("crates/core/src/lib.rs", LISTENS),
        (
            "crates/shop/Cargo.toml",
            "[package]\nname = \"shop\"\n[dependencies]\ncore.path = \"../core\"\n",
        ),
        ("crates/shop/src/main.rs", "fn main() {}"),
    ];
    assert_eq!(commands(&files)[1], "start = cargo run -p shop --bin shop");
}

#[test]
fn between_two_servers_only_default_run_decides() {
    let files =
        |manifest| [("Cargo.toml", manifest), ("src/bin/a.rs", LISTENS), ("src/bin/b.rs", LISTENS)];
    automatic("", &files(SHOP)).uat(&["run"]).exits(2).says("any of a, b may be the app");
    let chosen = "[package]\nname = \"shop\"\ndefault-run = \"b\"\n";
    assert_eq!(commands(&files(chosen))[1], "start = cargo run --bin b");
}

#[test]
fn a_python_module_is_taken_with_its_arguments_and_never_a_tool() {
    let readme =
        "Use `python3 -m venv .venv`, `python3 -m black .`, then `python3 -m shop --quiet`.";
    assert_eq!(
        commands(&[("README.md", readme), ("src/shop/__main__.py", "")]),
        ["start = PYTHONPATH=src python3 -m shop --quiet"]
    );
}

#[test]
fn init_alone_goes_on_to_the_usual_entry_files() {
    let activate = (".venv/bin/activate", "");
    for (file, text, start) in [
        ("app.py", "app = Flask(__name__)", "python3 -m flask --app app run"),
        ("app/main.py", "api = FastAPI()", "python3 -m uvicorn app.main:api"),
        (
            "manage.py",
            "import django",
            "python3 manage.py runserver --noreload \"127.0.0.1:$PORT\"",
        ),
    ] {
        assert_eq!(
            commands(&[(file, text), activate]),
            [format!("start = . .venv/bin/activate && {start}")]
        );
        automatic("", &[(file, text)]).uat(&["run"]).exits(2).says("no start command was found");
    }
}
