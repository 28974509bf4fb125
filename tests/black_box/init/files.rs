//! What `uat init` writes, and what it leaves alone.

use uat_tests::Sandbox;

use crate::detect::{NODE_SERVER, PACKAGE, project};

const FILES: [&str; 5] = [
    "uat.toml",
    "recipes/smoke.toml",
    ".uat-schemas/config.json",
    ".uat-schemas/recipe.json",
    ".gitignore",
];

fn node() -> Sandbox {
    project(&[("package.json", PACKAGE), ("server.js", NODE_SERVER)])
}

#[test]
fn a_second_init_changes_nothing_even_after_edits() {
    let sandbox = node();
    sandbox.uat(&["init"]).exits(0);
    let edited = FILES.map(|name| format!("{}\n\n", sandbox.read(name)));
    FILES.iter().zip(&edited).for_each(|(name, text)| sandbox.write(name, text));
    let again = sandbox.uat(&["init"]).exits(0).says("Kept uat.toml");
    assert!(!again.stdout.contains("Wrote"), "{again}");
    assert_eq!(FILES.map(|name| sandbox.read(name)), edited);
}

#[test]
fn a_project_that_has_recipes_gets_no_first_one() {
    let sandbox = node();
    sandbox.uat(&["init"]).exits(0);
    std::fs::rename(sandbox.path("recipes/smoke.toml"), sandbox.path("recipes/mine.toml")).unwrap();
    std::fs::remove_file(sandbox.path("uat.toml")).unwrap();
    sandbox.uat(&["init"]).exits(0).says("Kept recipes/mine.toml");
    assert!(!sandbox.path("recipes/smoke.toml").exists());
}

#[test]
fn the_gitignore_gains_one_line_in_its_own_style() {
    for (before, after) in
        [("a", "a\n.uat/\n"), ("a\r\n", "a\r\n.uat/\r\n"), ("/.uat\n", "/.uat\n")]
    {
        let sandbox = node().file(".gitignore", before);
        sandbox.uat(&["init"]).exits(0);
        assert_eq!(sandbox.read(".gitignore"), after);
    }
}

#[test]
fn the_first_recipe_goes_where_an_existing_uat_toml_keeps_recipes() {
    let sandbox = node().file("uat.toml", "recipes = \"qa/uat\"\n[app]\nstart = \"auto\"\n");
    sandbox.uat(&["init"]).exits(0);
    assert!(
        sandbox.read("qa/uat/smoke.toml").starts_with("#:schema ../../.uat-schemas/recipe.json\n")
    );
    sandbox.uat(&["run"]).exits(0);
}

#[test]
fn a_recipes_folder_about_cooking_is_left_to_the_app() {
    let sandbox =
        node().file("recipes/soup.json", r#"{ "id": "soup", "title": "Soup", "steps": ["boil"] }"#);
    sandbox.uat(&["init"]).exits(0).says("Wrote uat-recipes/smoke.toml");
    sandbox.uat(&["run"]).exits(0);
}

#[test]
fn with_nothing_to_detect_the_files_are_written_and_a_run_cannot_pass() {
    let sandbox = Sandbox::new();
    sandbox.uat(&["init"]).exits(0).says("Procfile: no such file").says("set `start`");
    sandbox.uat(&["run"]).exits(2).says("no start command was found");
}

#[test]
fn a_command_with_quotes_and_braces_reaches_the_shell_as_it_was_written() {
    let procfile = r#"web: printf '%s' "it's \ {{x}} é" > seen; node server.js"#;
    let sandbox = project(&[("Procfile", procfile), ("server.js", NODE_SERVER)]);
    sandbox.uat(&["init"]).exits(0);
    sandbox.uat(&["run"]).exits(0);
    assert_eq!(sandbox.read("seen"), r"it's \ {{x}} é");
}

#[test]
fn init_takes_a_folder_and_names_what_stops_it() {
    let sandbox = project(&[
        ("my app/Procfile", "web: ./shop"),
        ("bad/uat.toml", "[ap]"),
        ("full/.uat-schemas", ""),
    ]);
    sandbox.uat(&["init", "my app"]).exits(0);
    assert!(sandbox.read("my app/uat.toml").contains("start = \"./shop\""));
    sandbox.uat(&["init", "missing"]).exits(2).says("missing is not a folder");
    sandbox.uat(&["init", "bad"]).exits(2).says("uat.toml:1");
    sandbox.uat(&["init", "full"]).exits(4).says("cannot write .uat-schemas/config.json");
}

#[test]
fn a_secret_in_the_command_that_it_finds_is_not_printed() {
    let sandbox = project(&[("Procfile", "web: API_TOKEN=Zq7xK2mPw9Lr4TnB8vYc ./shop")]);
    let ran = sandbox.uat(&["init"]).exits(0).says("Found `API_TOKEN=[REDACTED] ./shop`");
    assert!(!ran.to_string().contains("Zq7x"), "{ran}");
}
