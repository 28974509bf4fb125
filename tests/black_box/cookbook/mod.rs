//! docs/cookbook.md: each of its recipes passes on a sound app, and fails on a broken one.

use uat_tests::{Sandbox, workspace};

const CONFIG: &str = r#"
secrets = ["password"]
vars.password = "correct-horse-9"
verifiers.sql.url = "sqlite://{{workdir}}/books.db"
services.hooks = { use = "mock", routes = [{ request = "POST /events" }] }

[app]
start = "python3 app.py"
url = "http://127.0.0.1:{{port}}"
env = { PORT = "{{port}}", KEY = "{{password}}", DATABASE = "{{workdir}}/books.db", HOOKS = "{{services.hooks.url}}" }
"#;

const OPENAPI: &str = "components:
  schemas:
    Book: { type: object, required: [id, title], properties: { author: { type: string } } }
";

/// The page as a project, and the number of its questions.
fn cookbook() -> (Sandbox, usize) {
    let page = std::fs::read_to_string(workspace().join("docs/cookbook.md")).unwrap();
    let sandbox = Sandbox::new()
        .file("uat.toml", CONFIG)
        .file("openapi.yml", OPENAPI)
        .file("app.py", include_str!("app.py"));
    let answers: Vec<_> = page.split("\n## ").skip(1).collect();
    for (number, answer) in answers.iter().enumerate() {
        for [prose, block] in answer.split("```").collect::<Vec<_>>().as_chunks().0 {
            let text = block.split_once('\n').unwrap().1;
            let in_prose = prose.trim_end().strip_suffix("`:").and_then(|it| it.rsplit('`').next());
            match text.strip_prefix("# ").and_then(|it| it.lines().next()).or(in_prose) {
                Some(path) => sandbox.write(path, text),
                None => sandbox.write(
                    &format!("recipes/{number:02}.toml"),
                    format!("id = \"r{number}\"\ntitle = \"Answer\"\n{text}"),
                ),
            }
        }
    }
    assert_eq!(std::fs::read_dir(sandbox.path("recipes")).unwrap().count(), answers.len());
    (sandbox, answers.len())
}

#[test]
fn every_recipe_passes_on_a_sound_app_and_fails_on_a_broken_one() {
    let (sandbox, questions) = cookbook();
    let linted = sandbox.uat(&["lint"]).exits(0).says("snapshots/cart.json");
    assert_eq!(linted.stderr.matches("warning:").count(), 1, "{linted}");

    let sound = sandbox.uat(&["run", "--update-snapshots"]).exits(0).outcomes();
    let others: Vec<_> = sound.iter().filter(|it| !it.ends_with(" pass")).collect();
    assert!(questions >= 20 && sound.len() >= questions);
    assert!(matches!(&others[..], [a, b] if a.ends_with("CONDITION") && b.ends_with("KNOWN_BUG")));
    sandbox.uat(&["run", "--var", "stage=prod"]).exits(0);

    let broken = sandbox.env("BROKEN", "1").uat(&["run", "--var", "stage=prod"]).exits(1);
    for number in 0..questions {
        let is_caught = |it: &String| {
            it.starts_with(&format!("r{number}/"))
                && (it.ends_with("fail EXPECTATION") || it.ends_with("fail FIXED"))
        };
        assert!(broken.outcomes().iter().any(is_caught), "answer {number} in {broken}");
    }
}
