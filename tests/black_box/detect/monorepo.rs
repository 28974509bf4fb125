//! The server among a monorepo's packages.

use super::{NODE_SERVER, commands, equipped, project};

const API: &str = r#"{ "name": "@shop/api", "scripts": { "start": "node server.js" }, "dependencies": { "express": "5" } }"#;
const WEB: (&str, &str) =
    ("apps/web/package.json", r#"{ "name": "web", "scripts": { "dev": "vite" } }"#);

fn top(script: &str) -> String {
    format!(r#"{{ "workspaces": ["apps/*"], "scripts": {{ "dev": "{script}" }} }}"#)
}

#[test]
fn the_server_is_started_alone_if_the_top_script_starts_the_front_end_or_everything() {
    for script in ["npm run dev -w web", "turbo run dev", "cd apps/web && npm run dev"] {
        assert_eq!(
            commands(&[("package.json", &top(script)), WEB, ("apps/shop/package.json", API)]),
            [
                "build = cd apps/shop && (test -e ../../node_modules || npm install)",
                "start = cd apps/shop && npm start"
            ],
            "{script}"
        );
    }
}

#[test]
fn a_top_script_that_leads_to_the_server_is_kept_and_the_routes_are_the_servers() {
    let sandbox = project(&[
        ("package.json", &top("npm start --workspace=@shop/api")),
        ("node_modules/.keep", ""),
        ("apps/admin/mock.js", "app.get('/ping', f)"),
        ("apps/shop/package.json", API),
        ("apps/shop/server.js", NODE_SERVER),
    ]);
    sandbox.uat(&["init"]).exits(0).says("Found `npm run dev`");
    assert!(sandbox.uat(&["run"]).exits(0).read("transcript.md").contains("GET /health"));
}

#[test]
fn a_python_server_beside_a_front_end_is_started_as_its_own_readme_says() {
    let readme = "## Development\n```\ndocker compose up -d store\nuv run bash prestart.sh\nuv run fastapi dev\n```";
    let files = [
        (".git/HEAD", ""),
        ("package.json", &top("bun run --filter web dev")),
        WEB,
        ("compose.yml", "services: { store: { image: postgres } }"),
        ("backend/README.md", readme),
        ("backend/prestart.sh", "set -e\nalembic upgrade head\npython data.py\n"),
        (
            "backend/pyproject.toml",
            "[project]\ndependencies = ['fastapi[standard]>=0.1', 'psycopg']",
        ),
        ("backend/main.py", "url = os.environ['DATABASE_URL']"),
    ];
    assert_eq!(
        commands(&files),
        [
            "prepare = cd backend && uv run bash prestart.sh",
            "start = cd backend && uv run fastapi dev"
        ]
    );
}

#[test]
fn two_servers_of_equal_standing_are_named_and_neither_is_taken() {
    let sandbox = equipped(&[("orders/package.json", API), ("stock/package.json", API)]);
    sandbox.uat(&["init"]).exits(0).says("any of orders, stock may be the app");
    assert!(sandbox.read("uat.toml").contains("any of orders, stock may be the app"));
}
