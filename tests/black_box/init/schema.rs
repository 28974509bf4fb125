//! The JSON Schemas, judged as an editor would: on TOML read by another parser.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use uat_tests::{Sandbox, workspace};

use crate::detect::{PACKAGE, project};

fn schema(args: &[&str]) -> Value {
    let printed = Sandbox::new().uat(&[&["schema"], args].concat()).exits(0).stdout;
    let schema = serde_json::from_str(&printed).unwrap();
    jsonschema::draft7::meta::validate(&schema).unwrap();
    schema
}

fn data(path: &Path) -> Value {
    if path.extension().is_some_and(|it| it == "json") {
        return serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    }
    let code = "import json, sys, tomllib; print(json.dumps(tomllib.load(open(sys.argv[1], 'rb')), default=str))";
    let output = Command::new("python3").args(["-c", code]).arg(path).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

#[track_caller]
fn assert_valid(schema: &Value, path: &Path) {
    let (validator, data) = (jsonschema::validator_for(schema).unwrap(), data(path));
    let errors: Vec<_> = validator.iter_errors(&data).map(|it| it.to_string()).collect();
    assert!(errors.is_empty(), "{}: {errors:#?}", path.display());
}

fn recipes(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(_) if path.ends_with("fixtures") => Vec::new(),
        Ok(entries) => entries.flat_map(|it| recipes(it.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

#[test]
fn the_demos_files_are_valid() {
    let (recipe, either) = (schema(&["recipe"]), schema(&[]));
    let recipes = recipes(workspace().join("recipes"));
    assert!(recipes.len() > 5);
    for path in recipes {
        assert_valid(&recipe, &path);
        assert_valid(&either, &path);
    }
    assert_valid(&schema(&["config"]), &workspace().join("uat.toml"));
    assert_valid(&either, &workspace().join("uat.toml"));
}

#[test]
fn the_files_that_init_writes_point_at_local_schemas_that_they_meet() {
    for package in [PACKAGE, r#"{ "bin": "cli.js" }"#, "{}"] {
        let sandbox = project(&[("package.json", package)]);
        sandbox.uat(&["init"]).exits(0);
        for (name, kind) in [("uat.toml", "config"), ("recipes/smoke.toml", "recipe")] {
            let text = sandbox.read(name);
            let path = text.lines().next().unwrap().strip_prefix("#:schema ").unwrap();
            let pointed = data(&sandbox.path(name).with_file_name(path));
            assert_eq!(pointed, schema(&[kind]));
            assert_valid(&pointed, &sandbox.path(name));
        }
        sandbox.uat(&["lint"]).exits(0).says("1 recipe and 1 case");
    }
}

#[test]
fn a_misspelt_key_is_invalid_at_every_level() {
    let recipe = json!({ "id": "a", "title": "A", "tags": "x", "steps": [{
        "id": "b", "title": "B", "writes": true,
        "verify": [{ "kind": "http", "text": "/", "expect": "status == 200", "headers": {} }],
    }]});
    let config = json!({
        "secrets": [],
        "app": { "start": "x" },
        "services": { "db": { "stop": "x" } },
        "profiles": { "ci": { "app": { "url": "x" } } },
    });
    for (kind, file, keys) in [
        ("recipe", recipe, ["tags", "writes", "expect", "headers"]),
        ("config", config, ["secrets", "start", "stop", "url"]),
    ] {
        for schema in [schema(&[kind]), schema(&[])] {
            let validator = jsonschema::validator_for(&schema).unwrap();
            assert!(validator.is_valid(&file));
            for key in keys {
                let misspelt =
                    file.to_string().replace(&format!("\"{key}\""), &format!("\"{key}x\""));
                assert!(!validator.is_valid(&serde_json::from_str(&misspelt).unwrap()), "{key}");
            }
        }
    }
}

#[test]
fn a_plugins_check_may_have_any_parameter() {
    let check = json!({ "kind": "queue", "text": "depth", "broker": "a" });
    assert!(jsonschema::is_valid(&schema(&["config"]), &json!({ "setup": check })));
}

#[test]
fn the_keys_of_flows_and_conditions_are_valid_only_where_they_work() {
    let is_valid = |subject: &str, file: &Value| jsonschema::is_valid(&schema(&[subject]), file);
    let with = |check: Value| {
        let story = json!({
            "id": "S", "text": "T", "each": "a.csv", "vars": { "a": 1 }, "if": "{{a}} == 1",
            "known_bug": "Why", "scenario": check,
        });
        let verifiers = json!({ "ann": { "plugin": "http", "headers": {} } });
        json!({ "id": "r", "title": "R", "vars": {}, "include": "a.toml", "verifiers": verifiers, "stories": [story] })
    };
    let paged = json!({ "use": "f", "until": "{{a}} == 2", "max": 3, "capture": { "b": "a" } });
    assert!(is_valid("recipe", &with(paged.clone())));
    assert!(is_valid(
        "recipe",
        &with(json!({ "kind": "http", "text": "GET /", "if": "{{a}} == 1" }))
    ));
    assert!(!is_valid(
        "recipe",
        &with(json!({ "kind": "http", "text": "GET /", "each": "{{a}}" }))
    ));
    assert!(!is_valid("recipe", &with(json!({ "use": "f", "untill": "{{a}} == 2" }))));
    assert!(is_valid("flows", &json!({ "include": ["a.toml"], "flows": { "g": paged } })));
    assert!(is_valid("config", &json!({ "include": ["a.toml"] })));
}
