//! `vars`, a recipe's own verifiers, and captures that a flow brings back under other names.

use uat_tests::Echo;

use super::{does, pointing_at, recipe, shell, step, story};

/// A command check that holds if the placeholders of `text` come to `expected`.
fn comes_to(text: &str, expected: &str) -> String {
    shell(&format!("printf %s \"{text}\""), &format!("expect = \"stdout == '{expected}'\""))
}

const SIGN_IN: &str = "[[flows.sign-in]]\nkind = 'command'\ntext = 'echo key-of-{{who}}'\ncapture = { token = 'stdout' }\n";

#[test]
fn the_nearest_vars_win_and_a_cases_end_with_it() {
    let body = [
        "vars = { a = 'recipe', b = '{{a}}-b', c = '{{c}}-again' }\n".to_owned(),
        step(
            "own",
            &format!(
                "vars = {{ a = 'case' }}\nverify = {}",
                comes_to("{{a}} {{b}} {{c}}", "case recipe-b project-again")
            ),
        ),
        step("next", &format!("verify = {}", comes_to("{{a}}", "recipe"))),
    ];
    let sandbox =
        recipe(&body.concat()).file("uat.toml", "vars = { a = 'project', c = 'project' }");
    sandbox.uat(&["run"]).exits(0).has_outcomes(&["r/own pass", "r/next pass"]);
}

#[test]
fn vars_are_filled_once_and_once_a_row() {
    let keys = "each = [{ n = 1 }, { n = 2 }]\nvars = { own = '{{n}}-{{random.uuid}}' }\n";
    let line = does("echo {{shared}} >>shared; echo {{own}} >>own; echo {{own}} >>own");
    let sandbox = recipe(&format!(
        "vars = {{ shared = '{{{{random.uuid}}}}' }}\n{}",
        story("S", &format!("{keys}{line}"))
    ));
    sandbox.uat(&["run"]).exits(0);
    let distinct =
        |file| sandbox.read(file).lines().collect::<std::collections::HashSet<_>>().len();
    assert_eq!((distinct("shared"), distinct("own")), (1, 2));
}

#[test]
fn the_command_line_replaces_vars_and_keeps_their_type() {
    let check = shell("echo 3", "expect = 'stdout number == {{count}}'");
    let sandbox = recipe(&step("s", &format!("vars = {{ count = 2 }}\nverify = {check}")));
    sandbox.uat(&["run"]).exits(1);
    sandbox.uat(&["run", "--var", "count=3"]).exits(0);
}

#[test]
fn a_variable_that_is_not_yet_or_no_longer_there_is_refused_before_the_start() {
    let first = step("one", &format!("vars = {{ colour = 'red' }}\n{}", does("true")));
    recipe(&[first, step("two", &does("echo {{colour}}"))].concat())
        .uat(&["run"])
        .exits(2)
        .says("unknown variable `colour`");
    let forward = "vars = { base = 'b', url2 = '{{bsae}}' }\n";
    recipe(&format!("{forward}{}", step("s", &does("true"))))
        .uat(&["lint"])
        .exits(2)
        .says("recipes/r.toml:3:")
        .says("did you mean `base`?");
    let hidden = format!("each = [{{ a = 1 }}]\nvars = {{ a = 2 }}\n{}", does("true"));
    recipe(&step("s", &hidden)).uat(&["lint"]).exits(2).says("`a` is both in `vars` and given");
}

#[test]
fn vars_that_cannot_be_worked_out_fail_their_cases() {
    let broken = "vars = { zero = 0, half = '{{zero / zero}}' }\n";
    let cases = [story("A", &format!("{broken}{}", does("true"))), story("B", &does("true"))];
    recipe(&cases.concat())
        .uat(&["run"])
        .exits(1)
        .has_outcomes(&["A fail VERIFIER_ERROR", "B pass"]);
    recipe(&format!("{broken}{}", story("B", &does("true"))))
        .uat(&["run"])
        .exits(1)
        .says("cannot work out {{zero / zero}}")
        .says("(recipes/r.toml:3:");
}

#[test]
fn vars_that_secrets_names_are_masked() {
    let body = format!(
        "vars = {{ pin = 'recipe-pin' }}\n{}",
        step(
            "s",
            &format!("vars = {{ code = 'case-code' }}\n{}", does("echo {{pin}} {{code}}; false"))
        )
    );
    let ran = recipe(&body).file("uat.toml", "secrets = ['pin', 'code']").uat(&["run"]).exits(1);
    for text in [ran.to_string(), ran.read("run.json")] {
        assert!(!text.contains("recipe-pin") && !text.contains("case-code"), "{text}");
    }
}

#[test]
fn a_renamed_capture_leaves_the_old_name_as_it_was() {
    let checks = [
        "{ use = 'sign-in', with = { who = 'admin' } }",
        "{ use = 'sign-in', with = { who = 'ann' }, capture = { ann = 'token' } }",
        "{ use = 'sign-in', with = { who = 'bob' }, capture = { bob = 'token' } }",
        &comes_to("{{token}} {{ann}} {{bob}}", "key-of-admin key-of-ann key-of-bob"),
    ];
    let body = step("s", &format!("scenario = [{}]", checks.join(", ")));
    recipe(&format!("{SIGN_IN}{body}")).uat(&["run"]).exits(0);
}

#[test]
fn a_capture_that_comes_back_as_a_secret_is_masked_where_it_was_first_seen() {
    for name in ["ann", "token"] {
        let used = format!("{{ use = 'get', secret = {{ {name} = 'token' }} }}");
        let flow = format!("flows.get = {}\n", shell("cat key", "capture = { token = 'stdout' }"));
        let body = step(
            "s",
            &format!("scenario = [{used}, {}]", shell(&format!("echo {{{{{name}}}}}"), "")),
        );
        let ran =
            recipe(&format!("{flow}{body}")).file("key", "open-sesame").uat(&["run"]).exits(0);
        assert!(!ran.read("run.json").contains("open-sesame"));
    }
}

#[test]
fn a_wrong_rename_is_refused_with_its_likely_meaning() {
    for (keys, then, message) in [
        ("capture = { ann = 'tokn' }", "true", "did you mean `token`?"),
        ("capture = { token = 'ann' }", "true", "the flow `sign-in` captures no `ann`"),
        ("capture = { ann = 'token' }", "echo {{token}}", "unknown variable `token`"),
        ("captur = { ann = 'token' }", "true", "did you mean `capture`?"),
        ("expect = 'exit_code == 0'", "true", "`use` stands for a flow's checks"),
    ] {
        let used = format!("{{ use = 'sign-in', with = {{ who = 'ann' }}, {keys} }}");
        let body = step("s", &format!("scenario = [{used}, {}]", shell(then, "")));
        recipe(&format!("{SIGN_IN}{body}")).uat(&["lint"]).exits(2).says(message);
    }
}

fn sees(kind: &str, user: &str) -> String {
    format!("{{ kind = '{kind}', text = 'GET /', expect = \"json.headers.x-user == '{user}'\" }}")
}

fn instance(kind: &str, user: &str) -> String {
    format!("verifiers.{kind} = {{ plugin = 'http', headers = {{ x-user = '{user}' }} }}\n")
}

#[test]
fn each_user_has_an_instance_with_what_the_setup_captured_and_no_other_recipe_shares_it() {
    let echo = Echo::start();
    let of = |id: &str| {
        let setup = format!(
            "setup = {{ use = 'sign-in', with = {{ who = '{id}' }}, capture = {{ mine = 'token' }} }}\n"
        );
        let checks = [sees("me", &format!("key-of-{id}")), sees("http", id)].join(", ");
        let stories = [1, 2].map(|it| story(&format!("{id}{it}"), &format!("verify = [{checks}]")));
        format!(
            "id = '{id}'\ntitle = 'T'\n{setup}{}{}{}",
            instance("me", "{{mine}}"),
            instance("http", id),
            stories.concat()
        )
    };
    let sandbox = recipe(&story("S", &format!("verify = {}", sees("http", "project"))))
        .file("uat.toml", format!("{}{}{SIGN_IN}", instance("http", "project"), pointing_at(&echo)))
        .file("recipes/a.toml", of("a"))
        .file("recipes/b.toml", of("b"));
    sandbox.uat(&["run", "--jobs", "3"]).exits(0);
    assert_eq!(sandbox.uat(&["run"]).exits(0).case("a1")["checks"][0]["kind"], "me");
    sandbox.write(
        "recipes/c.toml",
        format!("id = 'c'\ntitle = 'T'\n{}", story("C", &format!("verify = {}", sees("me", "a")))),
    );
    sandbox.uat(&["run"]).exits(2).says("unknown kind `me`");
}

#[test]
fn an_instance_follows_its_variables_and_keeps_its_cookies() {
    let echo = Echo::start();
    let checks = [
        "{ use = 'sign-in', with = { who = 'ann' } }",
        "{ kind = 'me', text = 'GET /?cookie=kept' }",
        "{ use = 'sign-in', with = { who = 'bob' } }",
        &sees("me", "key-of-bob"),
        "{ kind = 'me', text = 'GET /', expect = \"json.headers.cookie == 'user=kept'\" }",
    ];
    let body = step("s", &format!("scenario = [{}]", checks.join(", ")));
    let sandbox = recipe(&format!("{}{SIGN_IN}{body}", instance("me", "{{token}}")));
    sandbox.file("uat.toml", pointing_at(&echo)).uat(&["run"]).exits(0);
}

#[test]
fn an_instances_settings_are_checked_before_the_start_and_their_credentials_masked() {
    let echo = Echo::start();
    let with = |settings: &str| {
        let body = step("s", &format!("verify = {}", sees("me", "nobody")));
        recipe(&format!("verifiers.me = {{ plugin = 'http', {settings} }}\n{body}"))
            .file("uat.toml", pointing_at(&echo))
    };
    with("header = {}").uat(&["lint"]).exits(2).says("not a setting of `me`").says("`headers`?");
    with("headers = { a = '{{token}}' }").uat(&["run"]).exits(2).says("unknown variable `token`");
    with("url = 'not a url'").uat(&["run"]).exits(2).says("the verifier `me` cannot work");
    let ran = with("auth = { bearer = 'tk-8c1f22d9e' }").uat(&["run"]).exits(1);
    assert!(!ran.read("run.json").contains("tk-8c1f22d9e"));
}
