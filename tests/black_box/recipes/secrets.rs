//! No secret is in any output.

use std::fs;

use uat_tests::{Echo, Ran};

use super::{does, pointing_at, recipe, shell, step, story};

#[track_caller]
fn assert_hidden(ran: &Ran, forms: &[&str]) {
    let files = fs::read_dir(&ran.out)
        .into_iter()
        .flatten()
        .map(|it| it.unwrap().path())
        .filter(|it| it.is_file());
    let files = files.map(|path| {
        (path.display().to_string(), String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned())
    });
    for (name, text) in files.chain([("the terminal".to_owned(), ran.to_string())]) {
        for form in forms {
            assert!(!text.contains(form), "{form} is in {name}:\n{text}");
        }
    }
}

#[test]
fn a_secret_variable_is_masked_in_every_form_and_in_the_logs() {
    let echo = Echo::start();
    let send = r#"scenario = { kind = "http", text = "POST /?p={{password}}", json = { p = "{{password}}" }, auth = { basic = { username = "u", password = "{{password}}" } }, expect = "json == {{password}}" }"#;
    let body = story("http", send)
        + &story("shell", &does("printf %s {{password}} | base64; echo {{password}}; false"));
    let config = format!(
        "secrets = [\"password\"]\nvars.password = \"{{{{env.PASSWORD}}}}\"\n{}prepare = 'echo \"app has $PASSWORD\"'\n\
         [services.cache]\nstart = 'echo \"cache has $PASSWORD\"; touch up; exec sleep 600'\nready = {}",
        pointing_at(&echo),
        shell("test -e up", "")
    );
    let ran = recipe(&body)
        .file("uat.toml", config)
        .env("PASSWORD", "zq'x \"w&/é-k7zebra")
        .uat(&["run"])
        .exits(1);
    assert!(
        ran.read("app.log").contains("app has [REDACTED]")
            && ran.read("cache.log").contains("cache has [REDACTED]")
    );
    assert_hidden(&ran, &["k7zebra", "enEneCAidyYvw6ktazd6ZWJyYQ", "dTp6cSd4ICJ3Ji/DqS1rN3plYnJh"]);
}

#[test]
fn a_secret_is_masked_in_the_response_it_came_from_and_in_all_that_went_before() {
    let body =
        step("early", &format!("verify = {}", shell("cat token", r#"expect = "stdout == ''""#)))
            + &step(
                "learn",
                &format!(
                    "scenario = {}",
                    shell(
                        "cat token",
                        r#"secret.token = { path = "stdout", regex = "token=(.+)" }"#
                    )
                ),
            );
    let sandbox = recipe(&body)
        .file("token", "token=tk-3f9a")
        .file("uat.toml", "app.prepare = \"cat token\"");
    let ran = sandbox.uat(&["run"]).has_outcomes(&["r/early fail EXPECTATION", "r/learn pass"]);
    assert!(ran.read("app.log").contains("token=[REDACTED]"));
    assert_hidden(&ran, &["tk-3f9a"]);
}

#[test]
fn an_answer_is_withheld_when_its_secret_could_not_be_captured() {
    let sandbox = recipe(&step(
        "s",
        &format!("scenario = {}", shell("cat reply", r#"secret.token = "json.tokne""#)),
    ));
    let ran = sandbox.file("reply", r#"{"token": "tk-3f9a"}"#).uat(&["run"]).exits(1);
    assert_hidden(&ran, &["tk-3f9a"]);
}

#[test]
fn it_is_withheld_also_beside_a_failed_expectation_and_after_a_timeout() {
    let failing = r#"secret.t = "json.access", expect = ["json.access exists", "stdout == ''", "exit_code == 1"]"#;
    let slow = r#"secret.t = "stdout", timeout = "500ms""#;
    let body = story("A", &format!("scenario = {}", shell("cat reply", failing)))
        + &story("B", &format!("scenario = {}", shell("cat reply; sleep 600", slow)));
    let ran = recipe(&body).file("reply", r#"{"token": "tk-3f9a"}"#).uat(&["run"]);
    assert_hidden(&ran.exits(1).says("0 (number)"), &["tk-3f9a"]);
}

#[test]
fn a_url_password_written_in_a_check_is_masked() {
    let check =
        shell("echo $D redis://:pw-text@cache; false", r#"env.D = "postgres://u:pw-env@db/x""#);
    let ran = recipe(&story("S", &format!("verify = {check}"))).uat(&["run"]);
    assert_hidden(&ran.exits(1), &["pw-text", "pw-env"]);
}

#[test]
fn cookies_and_authorization_are_masked_without_being_named() {
    let echo = Echo::start();
    let first = r#"{ kind = "http", text = "GET /?cookie={{env.SESSION}}", headers = { Authorization = "Bearer {{env.TOKEN}}" } }"#;
    let body = story(
        "S",
        &format!(
            r#"scenario = [{first}, {{ kind = "http", text = "GET /", expect = "json == 1" }}]"#
        ),
    );
    let sandbox = recipe(&body)
        .file("uat.toml", pointing_at(&echo))
        .env("SESSION", "session-51c2")
        .env("TOKEN", "bearer-77e0");
    assert_hidden(&sandbox.uat(&["run"]).exits(1), &["session-51c2", "bearer-77e0"]);
}

#[test]
fn a_secret_is_masked_before_a_long_output_is_cut() {
    let body = story(
        "S",
        &format!(
            "verify = {}",
            shell(
                "for n in $(seq 900); do printf 'x%s' {{key}}; done",
                r#"expect = "stdout == ''""#
            )
        ),
    );
    let sandbox = recipe(&body).file("uat.toml", "secrets = \"key\"");
    assert_hidden(
        &sandbox.uat(&["run", "--var", "key=QZQJ-long-secret-value-JQZQ"]).exits(1),
        &["QZQJ", "JQZQ", "xQZ"],
    );
}

#[test]
fn the_password_of_a_connection_url_is_masked_even_in_an_error_about_its_line() {
    let url = format!("postgres://shop:pw-8d41@127.0.0.1:{}/shop", uat_tests::free_port());
    let sandbox = recipe(&story("S", r#"verify = { kind = "sql", text = "select {{env.URL}}" }"#))
        .env("URL", &url);
    sandbox.write("uat.toml", format!("[verifiers.sql]\nurl = \"{url}\""));
    assert_hidden(&sandbox.uat(&["run"]).exits(1), &["pw-8d41"]);
    sandbox.write("uat.toml", format!("[verifiers.sql]\nulr = \"{url}\""));
    assert_hidden(&sandbox.uat(&["run"]).exits(2), &["pw-8d41"]);
}

#[test]
fn a_misspelt_name_in_secrets_is_refused() {
    let sandbox = recipe(&step("s", &does("true")))
        .file("uat.toml", "secrets = [\"pasword\"]\nvars.password = \"x\"");
    sandbox.uat(&["run"]).exits(2).says("did you mean `password`?");
}

#[test]
fn colour_and_wrapped_base64_do_not_bring_a_secret_back() {
    let line = "echo {{pw}} | grep --color=always live; printf %050d%s 0 {{pw}} | base64; false";
    let config = "secrets = ['pw']\nvars.pw = '{{env.PW}}'\n";
    let project = recipe(&step("a", &does(line))).file("uat.toml", config);
    let ran = project.env("PW", "sk_live_Zq7kWx9vHunter").uat(&["run"]).exits(1);
    // The last two are the base64 on either side of the line break.
    assert_hidden(&ran, &["Zq7kWx9vHunter", "X2xpdm", "cTdrV3g5dkh1"]);
}

#[test]
fn the_credentials_of_a_verifier_that_no_case_uses_are_masked() {
    let config = format!(
        "vars.cache = 'redis://:Var1Zq7k@127.0.0.1'\n\
         [app]\nstart = 'echo $DSN $TOKEN $OTHER $DB_PASSWORD Var1Zq7k; touch up; exec sleep 600'\nready = {}\n\
         env.DB_PASSWORD = 'App1Zq7k'\n[verifiers.sql]\nurl = '{{{{env.DSN}}}}'\n\
         [verifiers.api]\nplugin = 'http'\nauth.bearer = '{{{{env.TOKEN}}}}'\n",
        shell("test -e up", "")
    );
    let project = recipe(&step("a", &does("printenv DSN"))).file("uat.toml", config);
    let project = project.env("DSN", "postgres://shop:Dsn1Zq7k@127.0.0.1/shop");
    let project = project.env("TOKEN", "Tok1Zq7k").env("OTHER", "amqp://u:Env1Zq7k@127.0.0.1");
    let ran = project.uat(&["run"]).exits(0);
    assert!(ran.read("app.log").contains("postgres://shop:[REDACTED]@"));
    assert_hidden(&ran, &["Zq7k"]);
}

#[test]
fn a_secret_of_a_row_is_in_no_list_nor_in_the_title_of_a_case_that_is_not_reached() {
    let row = "[[steps]]\nid = 'b'\ntitle = 'as {{pw}}'\neach = [{ pw = 'Zq7kWx9v' }]\n";
    let body = step("a", &does("false")) + row + &does("true {{pw}}");
    let project = recipe(&body).file("uat.toml", "secrets = ['pw']\n");
    for command in [&["list"][..], &["list", "--json"], &["run"]] {
        assert_hidden(&project.uat(command).says("as [REDACTED]"), &["Zq7kWx9v"]);
    }
}

#[test]
fn a_list_masks_the_secret_of_a_recipe_that_is_not_listed() {
    let other =
        format!("id = 'o'\ntitle = 'O'\nvars.pw = 'Zq7kWx9v'\n{}", step("a", &does("true")));
    let project = recipe(&step("s", &does("true")).replace("Step s", "as Zq7kWx9v"))
        .file("uat.toml", "secrets = ['pw']\n")
        .file("recipes/o.toml", other);
    assert_hidden(&project.uat(&["list", "recipes/r.toml"]).says("as [REDACTED]"), &["Zq7kWx9v"]);
}

#[test]
fn an_error_does_not_quote_a_secret() {
    let sound = "secrets = ['pw']\nvars.pw = 'other-value'\n";
    for (config, keys) in [
        ("secrets = ['pw']\n[vars]\npw = \"Zq7kWx9v\n", does("true")),
        ("secrets = ['pw']\nvars = { pw = 'Zq7kWx9v', 'bad name' = 1 }\n", does("true")),
        (
            sound,
            "scenario = { kind = 'http', text = '/', auth = { bearer = 'Zq7kWx9v' }, expct = 'x' }"
                .into(),
        ),
        ("secrets = ['pw']\n[vars]\npw = ['a-b',\n'Zq7kWx9v' 7]\n", does("true")),
        ("secrets = ['pw']\n[vars]\npw = \"\"\"\nZq7kWx9v \\q\n\"\"\"\n", does("true")),
        (sound, "scenario = { kind = 'http', text = '/', auth = 'Bearer Zq7kWx9v' }".into()),
        (sound, format!("each = [{{ pw = 'Zq7kWx9v' }}, 7]\n{}", does("true"))),
    ] {
        let project = recipe(&step("a", &keys)).file("uat.toml", config);
        for command in [&["lint"][..], &["lint", "--json"], &["run"]] {
            assert_hidden(&project.uat(command).exits(2).says("[REDACTED]"), &["Zq7kWx9v"]);
        }
    }
}

#[test]
fn no_process_has_a_secret_on_its_command_line() {
    let start = "true {{pw}}; cat /proc/$$/cmdline > app; touch up; sleep 600";
    let config = format!(
        "secrets = ['pw']\nvars.pw = 'Zq7kWx9v'\n[app]\nstart = '{start}'\nready = {}\n",
        shell("test -e up", "")
    );
    let check = does("true {{pw}}; cat /proc/$$/cmdline > check; true");
    let project = recipe(&step("a", &check)).file("uat.toml", config);
    project.uat(&["run"]).exits(0);
    for file in ["app", "check"] {
        let argv = project.read(file);
        assert!(argv.contains("sh") && !argv.contains("Zq7kWx9v"), "{file}: {argv}");
    }
}

#[test]
fn a_password_that_is_short_or_a_word_hides_nothing_else() {
    let echo = Echo::start();
    let signup = "scenario = { kind = 'http', text = 'POST /', body = 'account=ann&password=1', \
        headers = { Cookie = 'role=customer' } }";
    let total = shell("echo postgres sold 1100 to a customer", "expect = \"stdout == 'no'\"");
    let config =
        pointing_at(&echo) + "[verifiers.sql]\nurl = 'postgres://postgres:postgres@127.0.0.1/x'\n";
    let body = story("a", signup) + &story("b", &format!("scenario = {total}"));
    let ran = recipe(&body).file("uat.toml", config).uat(&["run"]).exits(1);
    let ran = ran.says("\"postgres sold 1100 to a customer\"");
    assert!(ran.read("transcript.md").contains("password=[REDACTED]"));
}

#[test]
fn order_and_trace_mask_what_they_quote() {
    let body = "id = 'r'\ntitle = 'as Zq7kWx9v'\n[[stories]]\nid = 'US-001'\ntext = 'as Zq7kWx9v'\nrequirements = ['FR-1']\n";
    let config = "secrets = ['pw']\nvars.pw = 'Zq7kWx9v'\nrequirements.file = 'r.md'\n";
    let project = recipe("").file("recipes/r.toml", body.to_owned() + &does("true"));
    let project = project.file("uat.toml", config).file("r.md", "- FR-1: Sign in with Zq7kWx9v\n");
    for command in [&["order"][..], &["trace"], &["trace", "--json"]] {
        assert_hidden(&project.uat(command).exits(0).says("[REDACTED]"), &["Zq7kWx9v"]);
    }
}

#[test]
fn a_recipes_secrets_are_masked_though_no_selected_case_uses_them() {
    let own = |word: &str| {
        format!(
            "vars.pin = 'pin-{word}'\nvars.key = 'key-{word}-5555'\n\
             [verifiers.own]\nplugin = 'http'\nauth.bearer = '{{{{key}}}}'\n"
        )
    };
    let unplayed = story("other", &format!("vars.pin = 'pin-story'\n{}", does("true")));
    let sandbox = recipe(&(own("here") + &story("shows", &does("cat data; false"))))
        .file("recipes/s.toml", format!("id = 's'\ntitle = 'S'\n{}{unplayed}", own("there")))
        .file("uat.toml", "secrets = ['pin']")
        .file("data", "seen: pin-here key-here-5555 pin-there key-there-5555 pin-story");
    let secrets = ["pin-here", "key-here", "pin-there", "key-there", "pin-story"];
    for args in [&["run", "--focus", "shows"][..], &["run", "recipes/r.toml"]] {
        assert_hidden(&sandbox.uat(args).exits(1).says("seen: [REDACTED]"), &secrets);
    }
    let tried = sandbox.uat(&["try", "command", "cat data"]).exits(0).says("seen: [REDACTED]");
    assert_hidden(&tried, &secrets);
}

#[test]
fn an_unused_verifiers_secret_is_masked_once_a_setup_has_captured_it() {
    let setup = |name: &str| {
        let keys = format!("capture.{name} = 'stdout'");
        format!("setup = {}\n", shell(&format!("printf {name}-%s 5555"), &keys))
    };
    let body = setup("inner")
        + "[verifiers.a]\nplugin = 'http'\nauth.bearer = '{{inner}}'\n"
        + "[verifiers.b]\nplugin = 'http'\nauth.bearer = '{{outer}}'\n"
        + &story("shows", &does("echo seen: {{inner}} {{outer}}; false"));
    let ran = recipe(&body).file("uat.toml", setup("outer")).uat(&["run"]).exits(1);
    assert_hidden(&ran.says("seen: [REDACTED]"), &["inner-5555", "outer-5555"]);
}

#[test]
fn credentials_that_nobody_declared_are_hidden_and_still_judged() {
    let echo = Echo::start();
    let post = |keys: &str| format!("scenario = {{ kind = 'http', text = 'POST /in', {keys} }}");
    let stories = [
        story(
            "json",
            &post(
                "json = { user = 'admin', password = 'admin' }, expect = 'json.body.password length == 5'",
            ),
        ),
        story(
            "form",
            &post("form = { user = 'ann', password = 'k7 zebra!' }, expect = 'json.body == 1'"),
        ),
        story(
            "multipart",
            &post("multipart = { client_secret = 'k8-zebra' }, expect = 'status == 201'"),
        ),
        story("passing", &does("cat login")),
        story(
            "answer",
            &format!(
                "scenario = {}",
                shell(
                    "cat login",
                    "expect = ['json.access_token == 1', 'json.id == 1', 'json.secret == 1', 'json == {}', 'stdout == 1']"
                )
            ),
        ),
    ];
    let login = r#"{"access_token": "k9-zebra", "secret": "zebra", "token_type": "bearer", "id": "eyJhbGciOiJub25lIn0.e30.zebra"}"#;
    let sandbox = recipe(&stories.concat()).file("uat.toml", pointing_at(&echo));
    let ran = sandbox.file("login", login).uat(&["run"]).has_outcomes(&[
        "json pass",
        "form fail EXPECTATION",
        "multipart fail EXPECTATION",
        "passing pass",
        "answer fail EXPECTATION",
    ]);
    assert_hidden(&ran, &["zebra", r#""password":"admin""#]);
    let transcript = ran.read("transcript.md");
    for kept in [
        r#"--data-raw '{"user":"admin","password":"[REDACTED]"}'"#,
        "--data-raw 'user=ann&password=[REDACTED]'",
        r#""token_type": "bearer""#,
    ] {
        assert!(transcript.contains(kept), "{kept} is not in {transcript}");
    }
}

#[test]
fn an_error_does_not_quote_what_the_environment_has_as_a_secret() {
    let value = "Zq7xK2mPw9Lr4TnB8vYc";
    let line = format!("bild = 'echo {value}'");
    for (config, recipe) in [(&*line, ""), ("", &*line), (line.trim_end_matches('\''), "")] {
        let ran = uat_tests::Sandbox::new()
            .file(".env", format!("STRIPE_KEY={value}"))
            .file("uat.toml", format!("env_file = '.env'\n{config}"))
            .file("recipes/a.toml", format!("id = 'a'\ntitle = 'A'\n{recipe}"))
            .uat(&["run"])
            .exits(2)
            .says("bild = 'echo [REDACTED]");
        assert!(!ran.to_string().contains(value), "{ran}");
    }
}
