//! The forms of a secret that are masked.

use std::borrow::Cow;

use serde_json::json;

use crate::check::Masker;

fn knowing(secrets: &[&str]) -> Masker {
    let masker = Masker::default();
    for secret in secrets {
        masker.add(secret);
    }
    masker
}

#[test]
fn every_spelling_of_a_secret_is_masked() {
    let masker = knowing(&["p/é 'a\"<😀"]);
    for form in [
        "p/é 'a\"<😀",
        "p%2F%C3%A9%20%27a%22%3C%F0%9F%98%80",
        "p/%c3%a9+'a%22%3c%f0%9f%98%80",
        r#"p\/\u00E9 'a\"\u003c\ud83d\ude00"#,
        r#"p/\\u00e9 'a\\\"<😀"#,
        "p&#x2F;&eacute; &#39;a&quot;&lt;😀",
        r#"p/é '\''a"<😀"#,
        "p/é ''a\"<😀",
    ] {
        assert_eq!(
            masker.mask(&format!("%41\\n {form} &amp;")),
            "%41\\n [REDACTED] &amp;",
            "{form}"
        );
    }
}

#[test]
fn a_secret_is_masked_as_a_sql_literal_inside_a_shell_line() {
    let masker = knowing(&[r"it's a\b"]);
    for form in [r"it'\'''\''s a\b", r"it'\'''\''s a\\b"] {
        assert_eq!(masker.mask(form), "[REDACTED]", "{form}");
    }
}

#[test]
fn a_password_is_masked_inside_a_basic_header() {
    assert_eq!(
        knowing(&["hunter2"]).mask("Basic YWRtaW46aHVudGVyMg=="),
        "Basic YWRtaW46[REDACTED]"
    );
}

#[test]
fn overlapping_secrets_leave_no_part_of_either() {
    assert_eq!(knowing(&["abcd", "cdef", "bc"]).mask("<abcdef>"), "<[REDACTED]>");
}

#[test]
fn the_marker_is_never_masked_nor_completes_a_secret() {
    let masker = knowing(&["RED", "]x", "key"]);
    assert_eq!(masker.mask("RED, keyx"), "[REDACTED], [REDACTED]");
    assert!(matches!(masker.mask("[REDACTED], [REDACTED]"), Cow::Borrowed(_)));
}

#[test]
fn each_line_of_a_secret_is_masked() {
    let masker = knowing(&["{\r\n  first\r\n  second\r\n}"]);
    assert_eq!(masker.mask("1: first {\n2: second"), "1: [REDACTED] {\n2: [REDACTED]");
}

#[test]
fn a_piece_that_touches_a_cut_is_masked() {
    let masker = knowing(&["correct/horse"]);
    for (text, masked) in [
        ("a corr…", "a [REDACTED]…"),
        ("…orse b", "…[REDACTED] b"),
        ("…rect/h…", "…[REDACTED]…"),
        ("correct%2…", "[REDACTED]…"),
        ("cor… corr …rse", "cor… corr …rse"),
    ] {
        assert_eq!(masker.mask(text), masked);
    }
}

#[test]
fn blank_known_and_short_flagged_values_teach_nothing() {
    let masker = knowing(&["x"]);
    let generation = masker.generation();
    masker.add(" \n");
    masker.add("x");
    masker.add_flagged("1234567");
    assert_eq!(masker.generation(), generation);
    masker.add_flagged("12345678");
    assert_ne!(masker.generation(), generation);
    masker.add_value(&json!({ "pin": [4711, true] }));
    assert_eq!(&*masker.mask_bytes(b"\xff4711 true 12345678"), b"\xff[REDACTED] true [REDACTED]");
    assert!(!format!("{masker:?}").contains("4711"));
}

#[test]
fn passwords_are_found_in_urls_and_connection_strings() {
    for (setting, password) in [
        ("postgres://u:p%40ss@db:5432/a@b", "p@ss"),
        ("redis://:@b@cache/0", "@b"),
        ("postgres://u:a/b@db/x", "a/b"),
        ("postgres://db/x?ssl=1&password=a%26b&y=2", "a&b"),
        (r"host=db password = 'a \'b' user=u", "a 'b"),
        ("PGPASSWORD=secret psql", "secret"),
        ("Server=db;Pwd=two words;User=u", "two words"),
    ] {
        let masker = Masker::default();
        masker.add_url_passwords(&json!({ "a": [setting] }));
        assert_eq!(masker.mask(&format!("pwd={password}")), "pwd=[REDACTED]", "{setting}");
    }
    let masker = Masker::default();
    masker.add_url_passwords(&json!([
        "http://h:80/a@b",
        "http://[::1]/a@b",
        "ssh://u@h:22",
        "PWD=/tmp"
    ]));
    assert_eq!(masker.generation(), 0);
}

#[test]
fn thousands_of_cookies_are_learned_one_at_a_time_by_several_threads() {
    let masker = Masker::default();
    std::thread::scope(|scope| {
        for thread in 0..2 {
            let masker = &masker;
            scope.spawn(move || {
                for n in 0..2500 {
                    let cookie = format!("session-{thread}-{n:08}");
                    masker.add_flagged(&cookie);
                    assert_eq!(masker.mask(&format!("sid={cookie};")), "sid=[REDACTED];");
                }
            });
        }
    });
    assert_eq!(masker.mask("session-1-00000000 session-2-0"), "[REDACTED] session-2-0");
}

#[test]
fn colour_inside_a_secret_does_not_hide_it_from_the_mask() {
    let masker = knowing(&["sk_live_Zq7k"]);
    for form in [
        "sk_\x1b[01;31m\x1b[Klive\x1b[m\x1b[K_Zq7k",
        "sk_\x1b[1mlive\x1b(B\x1b[m_Zq7k",
        r"sk_\u001b[31mlive\u001b[0m_Zq7k",
        "sk_\x1b]8;;file\x1b\\live\x1b]8;;\x07_Zq7k",
    ] {
        assert_eq!(masker.mask(&format!("<{form}>")), "<[REDACTED]>", "{form:?}");
    }
}

#[test]
fn base64_is_masked_wherever_its_lines_are_wrapped() {
    use base64::prelude::{BASE64_STANDARD, Engine as _};
    let masker = knowing(&["correct horse battery staple"]);
    for lead in 20..60 {
        let encoded = BASE64_STANDARD.encode("x".repeat(lead) + "correct horse battery staple!");
        for line_break in ["\n", "\r\n", "\n    ", "\\n"] {
            let (first, rest) = encoded.split_at(64);
            let shown = masker.mask(&format!("{first}{line_break}{rest}")).into_owned();
            assert!(shown.contains("[REDACTED]"), "{shown}");
        }
    }
}

#[test]
fn an_inferred_password_that_is_short_or_a_word_is_masked_only_where_one_stands() {
    let masker = Masker::default();
    masker.add_url_passwords(&json!(["postgres://postgres:postgres@db/x", "a=b&password=1"]));
    for (text, masked) in [
        ("postgres://postgres:postgres@db/x", "postgres://postgres:[REDACTED]@db/x"),
        ("PGPASSWORD='postgres' psql -U postgres", "PGPASSWORD='[REDACTED]' psql -U postgres"),
        (
            r#"{"total":1100,"n":1,"password": "1"}"#,
            r#"{"total":1100,"n":1,"password": "[REDACTED]"}"#,
        ),
        ("password=1&password=12&id=1", "password=[REDACTED]&password=12&id=1"),
        ("AUTH ann postgres; GET postgres", "AUTH ann [REDACTED]; GET postgres"),
        ("password%3D1", "password%3D[REDACTED]"),
    ] {
        assert_eq!(masker.mask(text), masked);
    }
    assert_eq!(knowing(&["1"]).mask("total 210"), "total 2[REDACTED]0");
}

#[test]
fn a_setting_is_a_credential_if_its_key_says_so() {
    let masker = Masker::default();
    masker.add_setting("auth", &json!({ "bearer": "Tok1en-aa" }));
    masker.add_setting("key", &json!("certs/client1.key"));
    let headers = json!({ "Authorization": "Token Tok2en-aa", "X-Api-Key": ["Tok3en-aa"], "Accept": "text/x-1" });
    masker.add_setting("headers", &headers);
    assert_eq!(
        masker.mask("Tok1en-aa Tok2en-aa Tok3en-aa Token text/x-1 certs/client1.key"),
        "[REDACTED] [REDACTED] [REDACTED] Token text/x-1 certs/client1.key"
    );
}

#[test]
fn an_environment_variable_that_is_a_switch_is_no_secret() {
    let masker = Masker::default();
    for (name, value) in
        [("USE_TOKEN", "true"), ("ASK_PASSWORD", "1"), ("SESSION_COOKIE", "session_id")]
    {
        masker.add_variable(name, value);
    }
    assert_eq!(masker.generation(), 0);
    masker.add_variable("PGPASSWORD", "shop");
    masker.add_variable("API_TOKEN", "Tok1en-aa");
    masker.add_setting("headers", &json!({ "X-Auth": "Tok2en-aa" }));
    assert_eq!(
        masker.mask("shop password=shop Tok1en-aa Tok2en-aa"),
        "shop password=[REDACTED] [REDACTED] [REDACTED]"
    );
}

#[test]
fn a_secret_that_another_program_shortened_is_masked() {
    let secret = format!("SEKRETabc.{}", "0123456789".repeat(8));
    let masker = knowing(&[&secret]);
    for (kept, mark) in [(61, "...'"), (9, "...'"), (64, "'")] {
        let message = format!("Duplicate entry '1-{}{mark}", &secret[..kept]);
        assert_eq!(masker.mask(&message), format!("Duplicate entry '1-[REDACTED]{mark}"));
    }
    assert_eq!(masker.mask("SEKR... 'SEKRETabc'"), "SEKR... 'SEKRETabc'");
}
