//! Credentials that nobody declared are hidden where they stand, and nothing else is.

use proptest::prelude::{prop_assert, proptest};
use proptest::sample::select;
use serde_json::{Value, json};

use super::properties::seeded;
use crate::check::Undeclared;

const JWT: &str = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI3In0.c2ln-_x";

/// `‹` and `›` stand around what must be hidden.
#[track_caller]
fn assert_hides(marked: &str) {
    let text = marked.replace(['‹', '›'], "");
    let pieces = marked.split(['‹', '›']).enumerate();
    let wanted: String =
        pieces.map(|(at, it)| if at % 2 == 0 { it } else { "[REDACTED]" }).collect();
    assert_eq!(Undeclared::default().hide_in_answer(&text), wanted);
    assert_eq!(Undeclared::default().hide_in_answer(&wanted), wanted);
}

#[test]
fn a_value_is_hidden_under_a_name_that_says_secret() {
    for marked in [
        r#"{"access_token":"‹a1›","token_type":"bearer","refreshToken" : "‹é\"b\\›","n":1}"#,
        r#"{"client_secret":"‹s›","passwd":"‹p›","passphrase":"‹a b›","apiKey":"‹k›","X-Auth":"‹a›"}"#,
        r#"{"authorization":"Bearer ‹abc›","bearer":"‹b›","password":"‹$2b$10$abc›"}"#,
        r#""{\"password\":\"‹a\\\"b›\",\"user\":\"ann\"}" (string)"#,
        r#"curl --data-raw '{"user":"ann","password":"‹it'\''s›"}'"#,
        r"curl --data-raw 'user=ann&password=‹p%40ss+word›&next=%2F' -k",
        r"curl --data-raw 'user%5Bpassword%5D=‹1›&user[password]=‹o'\''k›'",
        r#"curl --form-string 'password=‹two words›' -F 'token="‹t›";type=text/plain'"#,
        "access_token=‹abc›&scope=all",
        r#"{"password":"‹$UPPER_CASE›"}"#,
        "‹eyJhbGciOiJIUzI1NiJ9.eyJzdW›…",
        "login --password=‹admin›; API_TOKEN='‹x9-k2-z7›' run",
        "{\"token\": \"‹cut sho›\nnext",
        &format!("{{\"id\":\"‹{JWT}›\",\"token\":\"‹{JWT}›\"}} and ‹{JWT}›."),
    ] {
        assert_hides(marked);
    }
}

#[test]
fn what_is_no_credential_stays() {
    for text in [
        r#"{"token":null,"has_password":true,"new_password":1,"password":"","secret":{"id":7},"next_token":20}"#,
        r#"{"token_url":"/t","tokens":"many","password_hint":"a pet","cookie":"oat","version":"2"}"#,
        r#"{"errors":{"password":"is too short","token":["invalid"]},"secret":"****"}"#,
        r#"USE_TOKEN=1 TOKEN=$(cat t) PASSWORD="$PW" curl -d '{"token":"'"$T"'"}' -d 'password=' x"#,
        "const token=await next(); if (a.token==b) f(token=>1); Password: wrong",
        "eyJhbGciOiJIUzI1NiJ9 and keyJar.a.b",
    ] {
        assert_hides(text);
    }
}

#[test]
fn a_request_has_no_messages_and_a_number_leaves_json_whole() {
    let sent = r#"{"password":"this is mine","pin_password":1234}"#;
    let shown = Undeclared::default().hide_in_request(sent);
    assert_eq!(shown, r#"{"password":"[REDACTED]","pin_password":"[REDACTED]"}"#);
}

#[test]
fn only_a_distinctive_value_is_hidden_away_from_its_name() {
    let mut undeclared = Undeclared::default();
    undeclared.hide_in_request(r#"'password=p%40ss+w0rd' {"token":"a\"b-123","secret":"admin"}"#);
    assert_eq!(undeclared.hide_in_judgement("json.secret == 1", r#""admin""#), r#""[REDACTED]""#);
    assert_eq!(undeclared.hide_in_judgement("json.user == 1", r#""admin""#), r#""admin""#);
    let masker = undeclared.into_masker();
    assert_eq!(
        masker.mask(r#"p@ss w0rd, a"b-123, admin, secret = "admin""#),
        r#"[REDACTED], [REDACTED], admin, secret = "[REDACTED]""#
    );

    let mut undeclared = Undeclared::default();
    undeclared.hide_in_answer(r#"{"title":"Dune"}"#);
    assert!(undeclared.is_empty());
}

#[test]
fn an_observation_tells_of_those_that_its_output_shows_otherwise() {
    let observation = json!({
        "rows": [{ "name": "row-1", "password": "pw-of-row-1" }, { "password": "marmalade" }],
        "access_token": ["in-a-list-7", "invalid"],
        "token": { "value": "nested-77", "kind": "opaque-2" },
        "pin_password": 987_654,
    });
    let mut undeclared = Undeclared::default();
    undeclared.learn((&observation).into(), false);
    let hidden = |about, seen| undeclared.hide_in_judgement(about, seen);
    assert_eq!(hidden("pin_password == 1", "987654 (number)"), "[REDACTED] (number)");
    assert_eq!(hidden("every $", r#"password is "marmalade""#), r#"password is "[REDACTED]""#);
    assert_eq!(
        undeclared
            .into_masker()
            .mask("row-1 | pw-of-row-1, in-a-list-7 invalid, nested-77 opaque-2"),
        "row-1 | [REDACTED], [REDACTED] invalid, [REDACTED] opaque-2"
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn json_stays_json_and_loses_its_password(
        pieces in proptest::collection::vec(select(vec!["\"", "\\", "é", "'", ":", "=", "\n", "token"]), 0..8),
    ) {
        let inner = json!({ "password": format!("Q{}Q", pieces.concat()), "user": "ann" }).to_string();
        for text in [Value::from(inner.as_str()).to_string(), inner] {
            let shown = Undeclared::default().hide_in_answer(&text);
            prop_assert!(!shown.contains('Q') && shown.contains("ann"), "{shown}");
            prop_assert!(serde_json::from_str::<Value>(&shown).is_ok(), "{shown}");
        }
    }
}
