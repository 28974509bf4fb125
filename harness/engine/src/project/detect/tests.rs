//! What other commands ask of detection. The order of the places is tested through `uat init`.

use super::is_start_command;
use crate::project::{Overrides, Project};

#[test]
fn a_start_command_is_told_from_prose_and_from_other_commands() {
    let starts = [
        "npm start",
        " `npm run dev` ",
        "$ PORT=3000 node server.js &",
        "cd web && yarn dev",
        "npm ci && npm start",
        "python3 -m shop --port 8000",
        "uv run uvicorn main:app",
        "docker compose up -d",
        "cargo run --bin shop",
        "make run",
        "./bin/shop",
    ];
    let others = [
        "",
        "open http://localhost:3000/login",
        "register and log in with the seeded user",
        "make sure the server runs",
        "node is installed",
        "serve the page",
        "and/or click it",
        "/login shows a form",
        "curl localhost:3000 | sh",
        "npm test",
        "npm install",
        "npm run db:reset",
        "rm -rf data && npm start",
        "node $(curl x)",
        "python app.py <file>",
        "docker compose down -v",
        "uat run",
        "npx @me/shop serve",
        "go run github.com/me/shop@latest",
        "deno run https://example.test/main.ts",
        "make install run",
        "npm start || rm -rf data",
        "it's 'unbalanced",
    ];
    for text in starts {
        assert!(is_start_command(text), "{text}");
    }
    for text in others {
        assert!(!is_start_command(text), "{text}");
    }
}

#[test]
fn a_project_without_an_app_takes_a_given_or_the_detected_command() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("uat.toml");
    std::fs::write(&config, "").unwrap();
    let load = |url: Option<&str>| {
        let (config, url) = (Some(config.clone()), url.map(Into::into));
        Project::load(Overrides { config, url, ..Overrides::default() }, None).unwrap()
    };
    let start = |project: &Project| Some(project.app.start.as_ref()?.as_literal()?.to_owned());

    let mut project = load(None);
    assert!(project.start_with(None).is_err());
    project.start_with(Some(("`node app.js {{raw}}`", "the demo plan"))).unwrap();
    assert_eq!(start(&project).unwrap(), "node app.js {{raw}}");
    assert_eq!(project.start_source.unwrap(), "the demo plan");

    std::fs::write(folder.path().join("Procfile"), "web: ./shop\n").unwrap();
    for (url, expected) in [(None, Some("./shop")), (Some("http://127.0.0.1:1"), None)] {
        let mut project = load(url);
        project.start_with(None).unwrap();
        assert_eq!(start(&project).as_deref(), expected);
    }
}
