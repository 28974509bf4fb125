use uat_lang::check::Masker;

use super::{evaluate, parse, secrets, value};

/// The value of `A` after this file, where the real environment has only `REAL` and `EMPTY`.
#[track_caller]
fn a(text: &str) -> String {
    let given = |name: &str| match name {
        "REAL" => Some("real".to_owned()),
        "EMPTY" => Some(String::new()),
        _ => None,
    };
    evaluate(&parse::assignments(text).unwrap(), &given, &mut |_, _| {})["A"].clone()
}

#[test]
fn a_plain_value_ends_at_its_line_or_a_comment() {
    for (text, expected) in [
        ("A=1", "1"),
        ("# note\n\n  export\tA = My App  \nB=2", "My App"),
        ("A=1 # note", "1"),
        ("A=#fff", "#fff"),
        ("A= # note", ""),
        ("A=\nB=2", ""),
        ("A=x=y#z", "x=y#z"),
        ("A=it's", "it's"),
        (r"A=C:\new\table", r"C:\new\table"),
        ("A: 1", "1"),
        ("PASSED_ON\nexport OTHER # note\nA=1", "1"),
        ("exported=1\nA=${exported}", "1"),
        ("A=1\n\u{feff}A=2", "2"),
    ] {
        assert_eq!(a(text), expected, "{text}");
    }
}

#[test]
fn quotes_hold_lines_and_only_double_ones_have_escapes() {
    for (text, expected) in [
        ("A=\"one\n# two\" # note\nB=2", "one\n# two"),
        (r#"A="a\n\"b\" \\ \$REAL \d""#, "a\n\"b\" \\ $REAL \\d"),
        (r#"A="C:\\""#, r"C:\"),
        (r#"A='{"b": "${REAL}\n"}'"#, r#"{"b": "${REAL}\n"}"#),
        ("A=`it's \"so\"`", "it's \"so\""),
        ("A=' é '", " é "),
    ] {
        assert_eq!(a(text), expected, "{text}");
    }
}

#[test]
fn a_reference_sees_the_real_environment_and_then_earlier_lines() {
    for (text, expected) in [
        ("B=b\nREAL=file\nA=${B}/$B/\"${REAL}\"", "b/b/\"real\""),
        ("A=1\nA=${A}2", "12"),
        ("A=<${LATER}>\nLATER=1", "<>"),
        ("A=${NONE:-${REAL}!} ${EMPTY:-x} <${EMPTY-x}>", "real! x <>"),
        ("A=${REAL:+yes}${NONE:+no}${EMPTY:+no}${EMPTY+!}", "yes!"),
        ("A=pa$$word$2b$10$", "pa$$word$2b$10$"),
        ("A=$(whoami)", "$(whoami)"),
    ] {
        assert_eq!(a(text), expected, "{text}");
    }
}

#[test]
fn a_mistake_is_told_with_its_line_and_without_its_value() {
    for (text, line, message) in [
        ("A=1\n\nhunter2", 3, "this line is not NAME=VALUE"),
        ("A=\"1\n2\"\n=hunter2", 3, "this line is not NAME=VALUE"),
        ("\nA=\"hunter2\nB=2", 2, "the value of A has no closing \""),
        ("A=\"hunter2\nB=\"2\"", 1, "the value of A goes on after its closing \""),
        ("A=“hunter2”", 1, "the value of A opens with a typographic quote"),
        ("A=${B:-hunter2", 1, "the value of A has a ${ with no closing }"),
        ("A=hunter2\0", 1, "the value of A holds a NUL character"),
        (&format!("A={}", "${B:-".repeat(9999)), 1, "the value of A nests ${ too deeply"),
    ] {
        let mistake = parse::assignments(text).unwrap_err();
        assert_eq!((mistake.line, mistake.message.as_str()), (line, message));
    }
}

#[test]
fn a_value_that_doubles_on_each_line_stops_growing() {
    let text = format!("A=x\n{}", "A=$A$A\n".repeat(200));
    assert!((value::LONGEST + 1..3 * value::LONGEST).contains(&a(&text).len()));
}

#[test]
fn a_name_says_whether_its_value_is_a_secret() {
    let is_masked = |name| {
        let masker = Masker::default();
        secrets::learn(name, "v4lue-123", &masker);
        masker.mask("v4lue-123") != "v4lue-123"
    };
    for name in ["DB_PASSWORD", "SMTP_PASS", "STRIPE_KEY", "SECRET_KEY_BASE", "api_token"] {
        assert!(is_masked(name), "{name}");
    }
    for name in ["PORT", "PWD", "TOKEN_URL", "VAPID_PUBLIC_KEY", "JWT_SECRET_FILE", "MONKEY"] {
        assert!(!is_masked(name), "{name}");
    }
}
