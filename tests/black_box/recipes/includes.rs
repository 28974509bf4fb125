//! Flows and rows that stand in files of their own.

use uat_tests::Sandbox;

use super::{does, recipe, shell, step, story};

/// A flow that adds a line to the file `played`.
fn flow(name: &str, line: &str) -> String {
    format!("flows.{name} = {}\n", shell(&format!("echo {line} >>played"), ""))
}

fn using(head: &str, flows: &[&str]) -> Sandbox {
    let uses: Vec<_> = flows.iter().map(|it| format!("{{ use = '{it}' }}")).collect();
    recipe(&format!("{head}\n{}", step("s", &format!("scenario = [{}]", uses.join(", ")))))
}

#[test]
fn a_files_own_flows_hide_included_ones_which_hide_those_of_uat_toml() {
    let head = format!("include = ['flows/left.toml', 'recipes/right.toml']\n{}", flow("a", "own"));
    let sandbox = using(&head, &["a", "b", "c", "d"])
        .file("uat.toml", format!("include = 'flows/all.toml'\n{}", flow("b", "project")))
        .file("flows/all.toml", flow("d", "all"))
        .file(
            "flows/left.toml",
            format!("include = 'flows/base.toml'\n{}{}", flow("a", "no"), flow("b", "left")),
        )
        .file("recipes/right.toml", "include = 'flows/base.toml'")
        .file("flows/base.toml", flow("c", "base"));
    sandbox.uat(&["run"]).exits(0).has_outcomes(&["r/s pass"]);
    assert_eq!(sandbox.read("played"), "own\nleft\nbase\nall\n");
}

#[test]
fn a_wrong_include_is_refused_at_its_place() {
    let lint = |files: &[(&str, &str)]| {
        let sandbox = using("include = ['a.toml', 'b.toml']", &["sign-in"])
            .file("b.toml", flow("other", "b"));
        for (path, text) in files {
            sandbox.write(path, text);
        }
        sandbox.uat(&["lint"]).exits(2)
    };
    lint(&[]).says("cannot read a.toml").says("recipes/r.toml:3:12");
    lint(&[("recipes/a.toml", &flow("sign-in", "a"))]).says("write \"recipes/a.toml\"");
    lint(&[("a.toml", "include = 'c.toml'"), ("c.toml", "include = './a.toml'")])
        .says("files include each other in a cycle: a.toml → c.toml → a.toml");
    lint(&[("a.toml", "include = 'recipes/r.toml'")])
        .says("cycle: recipes/r.toml → a.toml → recipes/r.toml");
    lint(&[("a.toml", &flow("other", "a"))]).says("two included files have a flow `other`");
    lint(&[("a.toml", &flow("sign-on", "a"))]).says("did you mean `sign-on`?");
    lint(&[("a.toml", "[[flow.sign-in]]")]).says("a.toml:1:3").says("did you mean `flows`?");
    lint(&[("a.toml", "")]).says("a.toml has no flows");
    lint(&[("a.toml", &flow("sign-in", "{{nobody}}"))]).says("a.toml:1:").says("unknown variable");
}

#[test]
fn files_of_flows_alone_are_no_suite() {
    let sandbox = Sandbox::new().file("recipes/flows.toml", flow("a", "a"));
    sandbox.uat(&["run"]).exits(2).says("no recipes found");
}

fn with_rows(path: &str, rows: impl AsRef<[u8]>) -> Sandbox {
    let keys = format!("each = '{path}'\n{}", does("printf '%s=%s\\n' {{name}} {{age}} >>played"));
    recipe(&story("S", &keys)).file(path, rows)
}

#[test]
fn rows_read_the_same_however_the_file_was_saved() {
    let utf16 = "\u{feff}name\tage\r\nZoë, {{x}}\t007\r\nbob\t\r\n".encode_utf16();
    for (path, rows) in [
        ("a.csv", "name,age\n\"Zoë, {{x}}\",007\nbob,\n".into()),
        ("a.CSV", "\u{feff}name;age\r\nZoë, {{x}};007\r\n;\r\n\r\nbob;\r\n".into()),
        ("a.txt", utf16.flat_map(u16::to_le_bytes).collect::<Vec<u8>>()),
        ("a.json", r#"[{"name": "Zoë, {{x}}", "age": "007"}, {"name": "bob", "age": ""}]"#.into()),
    ] {
        let sandbox = with_rows(path, rows);
        sandbox.uat(&["run"]).exits(0).has_outcomes(&["S[1] pass", "S[2] pass"]);
        assert_eq!(sandbox.read("played"), "Zoë, {{x}}=007\nbob=\n", "{path}");
    }
}

#[test]
fn a_csv_cell_is_a_string_and_a_json_value_keeps_its_type() {
    let check = shell("echo 7", "expect = 'stdout number == {{n}}'");
    let cases = ["csv", "json"].map(|it| story(it, &format!("each = 'a.{it}'\nverify = {check}")));
    recipe(&cases.concat())
        .file("a.csv", "n\n7")
        .file("a.json", r#"[{"n": 7}]"#)
        .uat(&["run"])
        .has_outcomes(&["csv[1] fail EXPECTATION", "json[1] pass"]);
}

#[test]
fn a_file_without_sound_rows_is_refused_and_no_cell_is_shown() {
    for (path, rows, message) in [
        ("a.csv", "", "a.csv has no rows"),
        ("a.csv", "name,age\n,\n", "a.csv has no rows"),
        ("a.json", "[]", "a.json has no rows"),
        ("a.json", r#"{"rows": []}"#, "rows are a list of objects"),
        ("a.json", r#"[{"name": "a", "age": 1}, {"name": "b"}]"#, "unknown variable `age`"),
        ("a.csv", "name,agee\nann,1", "did you mean `agee`?"),
        (
            "a.csv",
            "name,age\nann,\"hunter2\nbob,2",
            "a.csv, line 2: a cell opens with a double quote",
        ),
        (
            "a.csv",
            "name,age\nann,1\nbob,1,hunter2",
            "a.csv, line 3: cell 3 is in a column with no name",
        ),
        ("a.xlsx", "PK", "the path of a .csv, .tsv or .json file"),
    ] {
        let ran = with_rows(path, rows).uat(&["run"]).exits(2).says(message);
        assert!(!ran.stderr.contains("hunter2"), "{ran}");
    }
    with_rows("a.csv", b"name,age\nZo\xeb,1").uat(&["run"]).exits(2).says("line 2 is not UTF-8");
    with_rows("recipes/a.json", "[{}]").uat(&["lint"]).exits(2).says("a folder named fixtures");
}

#[test]
fn a_column_that_secrets_names_is_masked() {
    let keys = format!("each = 'a.csv'\n{}", does("echo {{pin}}; false"));
    let sandbox = recipe(&story("S", &keys))
        .file("a.csv", "pin\nopen-sesame")
        .file("uat.toml", "secrets = 'pin'");
    assert!(!sandbox.uat(&["run"]).exits(1).read("run.json").contains("open-sesame"));
}
