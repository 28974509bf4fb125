//! Expressions over variables: in placeholders, in conditions, and what becomes of secrets in them.

use serde_json::{Value, json};

use super::whole;
use crate::check::{
    Capture, Condition, Expectation, Masker, NO_FILES, Template, Unbound, Variables,
};

const SECRET: &str = "s3cret-Value";
const TOKEN: &str = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhbm5hYmVsIiwiaWQiOjd9.c2ln";

#[derive(Default)]
struct Scope(Masker);

impl Scope {
    fn with_secrets() -> Self {
        let scope = Self::default();
        scope.0.add(SECRET);
        scope.0.add(TOKEN);
        scope
    }
}

impl Variables for Scope {
    fn get(&self, name: &str) -> Result<Value, Unbound> {
        let all = json!({
            "count": 2, "ids": [7], "none": [], "item": { "id": 7, "name": "Dune" }, "stage": "prod",
            "now": "2026-01-31T23:00:00.000Z", "today": "2026-01-31", "next": null, "env.HOME": "/h",
            "key": SECRET, "token": TOKEN, "user": { "name": "annie", "password": SECRET },
        });
        all.get(name).cloned().ok_or_else(|| Unbound::new(name))
    }

    fn has(&self, name: &str) -> bool {
        name == "missed" || self.get(name).is_ok()
    }

    fn masker(&self) -> Option<&Masker> {
        Some(&self.0)
    }
}

fn filled(source: &str) -> Result<Value, Unbound> {
    Template::parse(source).value(&Scope::default())
}

#[test]
fn a_placeholder_holds_an_expression() {
    for (source, value) in [
        ("{{item.id}}", json!(7)),
        ("/{{ids[0]}}/{{ ids only }}", json!("/7/7")),
        ("{{count + 1}}", json!(3)),
        (r#"{"n":{{count * item.id}}}"#, json!(r#"{"n":14}"#)),
        ("{{now + 2h}}", json!("2026-02-01T01:00:00.000Z")),
        ("{{today - 1d}}", json!("2026-01-30")),
        ("{{(now + 1h) epoch}}", json!(1_769_904_000)),
        ("{{today format '%d/%m/%Y'}}", json!("31/01/2026")),
        ("{{env.HOME upper}}", json!("/H")),
        ("{{ids[?@ == {{item.id}}] length}}", json!(1)),
        ("{{item.name hmac item.name length}}", json!(64)),
    ] {
        assert_eq!(filled(source), Ok(value), "{source}");
    }
    assert_eq!(
        Template::parse("{{count * item.id}}").names().collect::<Vec<_>>(),
        ["count", "item"]
    );
}

#[test]
fn other_braces_stay_text() {
    for text in [
        "{{.State}}",
        "{{ user.name | upper }}",
        "{{ len x }}",
        "{{n + 1}}",
        "{{1 + 2}}",
        "{{$guid}}",
        "{{x[0]}}",
    ] {
        assert_eq!(filled(text), Ok(text.into()));
    }
    assert_eq!(filled("{{x[{{count}}]}}"), Ok("{{x[2]}}".into()));
    assert_eq!(filled(r"\{{count + 1}}"), Ok("{{count + 1}}".into()));
}

#[test]
fn a_placeholder_that_cannot_be_worked_out_is_never_text() {
    assert_eq!(filled("{{missed[0]}}"), Err(Unbound::new("missed")));
    assert_eq!(filled("{{count + typo}}"), Err(Unbound::new("typo")));
    for (source, why) in [
        ("{{none[0]}}", "there is no [0] in none"),
        ("{{item.nmae}}", "did you mean \"name\""),
        ("{{count / 0}}", "divided by zero"),
        ("{{count / 3}}", "decimals never end"),
        ("{{now - now}}", "no value by itself"),
        ("{{stage + 1}}", "cannot combine"),
    ] {
        let cause = filled(source).unwrap_err().cause.unwrap();
        assert!(cause.contains(source) && cause.contains(why), "{cause}");
    }
}

#[test]
fn braces_that_look_like_a_mistake_get_the_right_spelling() {
    for (source, opening, help) in [
        ("{{$guid}}", None, "{{random.uuid}}"),
        ("{{now+2h}}", Some("now"), "`now + 2h`"),
        ("{{ids.0}}", Some("ids"), "`[0]`"),
        ("{{ids lenght}}", Some("ids"), "`length`"),
        ("{{ user.name | upper }}", Some("user"), "`user.name upper`"),
    ] {
        let template = Template::parse(source);
        let [stray] = template.strays() else { panic!("{source}") };
        assert!(stray.opening.as_deref() == opening && stray.help.contains(help), "{stray:?}");
    }
    assert!(Template::parse(r"\{{$guid}} {{.State}}").strays().is_empty());
}

#[test]
fn a_condition_is_true_false_or_an_error() {
    let holds = |source| Condition::parse(source).unwrap().holds(&Scope::default());
    for source in [
        "{{stage}} == 'prod'",
        "{{next}} == null",
        "{{count}} + 1 > {{ids length}}",
        "some {{ids}} == 7",
        "{{item.gift}} not exists",
        "{{env.HOME}} exists",
    ] {
        assert_eq!(holds(source), Ok(true), "{source}");
    }
    for source in
        ["{{stage}} in ['dev']", "{{item.gift}} exists", "{{env.CI}} exists", "some {{none}} == 1"]
    {
        assert_eq!(holds(source), Ok(false), "{source}");
    }
    for source in [
        "{{count}} == '2'",
        "{{item.gift}} == 1",
        "{{missed}} == 1",
        "{{stage}} == prod",
        "{{missed}} exists",
    ] {
        assert!(holds(source).is_err(), "{source}");
    }
    for source in ["", "true", "{{stage}}", "1 == 1", "{{count}} increased"] {
        assert!(Condition::parse(source).is_err(), "{source}");
    }
}

#[test]
fn what_a_placeholder_makes_from_a_secret_is_a_secret() {
    for source in [
        "{{key upper}}",
        "{{key sha256}}",
        "{{stage hmac key}}",
        "{{token jwt.sub}}",
        "{{user.password lower}}",
    ] {
        let scope = Scope::with_secrets();
        let text = Template::parse(source).text(&scope).unwrap();
        assert_eq!(scope.0.mask(&text), "[REDACTED]", "{source}");
    }
    for source in ["{{user.name upper}}", "{{key length}}", "{{token jwt.id}}"] {
        let scope = Scope::with_secrets();
        let text = Template::parse(source).text(&scope).unwrap();
        assert_eq!(scope.0.mask(&text), text, "{source}");
    }
}

#[test]
fn nor_does_a_failure_or_a_capture_show_it() {
    let value = json!({ "token": TOKEN, "body": format!("key={SECRET}\nmore"), "sig": "0" });
    for source in [
        "token jwt.sub == 'x'",
        "token jwt == {'sub': 'x'}",
        "body upper == 'x'",
        "sig == body upper",
        "sig == {{key}} upper",
        "sig == token jwt.sub + 1",
    ] {
        let scope = Scope::with_secrets();
        let expectation = Expectation::parse(source).unwrap();
        let judged = expectation.judge(whole(&value), None, &scope, NO_FILES).unwrap();
        let told = scope.0.mask(&format!("{judged:?}")).into_owned();
        assert!(
            judged.miss.is_some() && !told.contains("annabel") && !told.contains("S3CRET"),
            "{told}"
        );
    }
    for (path, regex) in [("token jwt.sub", None), ("token", Some(r"\.(\w{9})"))] {
        let scope = Scope::with_secrets();
        let taken = Capture::parse(path, regex).unwrap().take(whole(&value), &scope);
        assert_eq!(scope.0.mask(taken.unwrap().unwrap().as_str().unwrap()), "[REDACTED]");
    }
}
