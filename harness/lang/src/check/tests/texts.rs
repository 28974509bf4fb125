//! Templates, uat-spec/2 text, durations, suggestions and excerpts.

use std::time::{Duration, Instant};

use serde_json::json;
use uat_plugin_api::Part;

use super::{NASTY, VARIABLES};
use crate::check::{
    JsonTemplate, Template, VerifyText, clip, did_you_mean, excerpt, is_variable_name, nearest,
    parse_duration,
};

#[test]
fn only_a_name_between_braces_is_a_placeholder() {
    let text = |source| Template::parse(source).text(VARIABLES).unwrap();
    assert_eq!(text("{{ env.HOME }}/{{{id}}}"), "/home/{7}");
    assert_eq!(text(r"\{{id}}"), "{{id}}");
    assert_eq!(text("<{{nasty}}>"), format!("<{NASTY}>"));
    for plain in ["", "{{.State}}", "{{1a}}", "{{a b}}", "{{a.}}", "{{}}", "{{id}"] {
        assert_eq!(Template::parse(plain).as_literal(), Some(plain));
    }
    assert!(is_variable_name("order_2-id") && !is_variable_name("a.b") && !is_variable_name(""));
}

#[test]
fn parts_keep_values_apart_from_text() {
    let parts = Template::parse("id = {{id}}").parts(VARIABLES).unwrap();
    assert!(
        matches!(&parts[..], [Part::Text(text), Part::Value(id)] if text == "id = " && id.as_json() == "7")
    );
    assert_eq!(Template::parse("{{nope}}").parts(VARIABLES).unwrap_err().name, "nope");
}

#[test]
fn json_is_filled_at_any_depth_and_a_lone_placeholder_keeps_its_type() {
    let template =
        JsonTemplate::parse(&json!({ "{{title}}": [{ "a": "{{id}}", "b": "#{{id}}" }] }));
    assert_eq!(template.names(), ["title", "id", "id"]);
    assert_eq!(template.render(VARIABLES), Ok(json!({ "Dune": [{ "a": 7, "b": "#7" }] })));
    assert_eq!(template.as_literal(), None);
    assert_eq!(JsonTemplate::parse(&json!([r"\{{a}}"])).as_literal(), Some(&json!(["{{a}}"])));
}

#[test]
fn a_claim_starts_at_the_first_dash_outside_quotes() {
    for text in [
        "select 1",
        "select 'a — b', \"c — d\", 'it''s — so'",
        "select 1 -- the user's row\n from t",
        "select /* it's */ 1",
        r"select E'it\'s — so', 'C:\'",
        "GET /authors/O'Brien",
        "shop --name 'a — b' # don't",
    ] {
        assert_eq!(VerifyText::split(text).claim, None, "{text}");
        let split = VerifyText::split(&format!("{text} — it's 'later' — surely"));
        assert_eq!(
            (split.text.as_str(), split.claim.as_deref()),
            (text, Some("it's 'later' — surely"))
        );
    }
}

#[test]
fn expect_lines_count_bare_in_comments_and_after_a_claim() {
    let split = VerifyText::split(
        "# expect a == ' — '\r\nselect expected — it's new\r\n  -- expect b == 1 — and more\r\nexpect c exists",
    );
    assert_eq!(split.text, "select expected");
    assert_eq!(split.expectations, ["a == ' — '", "b == 1", "c exists"]);
    assert_eq!(split.claim.as_deref(), Some("it's new\nand more"));
}

#[test]
fn durations_are_read_as_people_write_them() {
    for (text, millis) in [
        ("500ms", 500),
        ("2 s", 2000),
        ("1m30s", 90_000),
        ("1.1s", 1100),
        ("2 min", 120_000),
        ("1H", 3_600_000),
    ] {
        assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)), "{text}");
    }
    for text in ["", "5", "1m30", "-1s", "s", "1.2.3s", "5 parsecs"] {
        assert!(parse_duration(text).is_err(), "{text}");
    }
    let longest = parse_duration(&format!("{}h", "9".repeat(400))).unwrap();
    assert!(Instant::now().checked_add(longest).is_some());
}

#[test]
fn a_duration_that_is_shown_can_be_read_again() {
    for duration in [850, 1250, 5000, 90_000, 7_500_000].map(Duration::from_millis) {
        for shown in [uat_text::show_duration(duration), uat_text::compact_duration(duration)] {
            assert_eq!(parse_duration(&shown).unwrap(), duration, "{shown}");
        }
    }
}

#[test]
fn only_a_near_miss_gets_a_suggestion() {
    assert_eq!(did_you_mean("Expcet", ["text", "expect"]).unwrap(), "did you mean `expect`?");
    assert_eq!(nearest("banana", ["text", "expect"]), None);
    assert_eq!(nearest("a", ["b"]), None);
}

#[test]
fn clipping_counts_characters() {
    assert_eq!([clip("héllo", 5), clip("héllo", 3), clip("héllo", 0)], ["héllo", "hé…", ""]);
}

#[test]
fn an_excerpt_stays_small_and_around_its_focus() {
    assert_eq!(excerpt("a\nb\n", Some("b")), ("a\nb\n".to_owned(), false));
    let lines: Vec<_> = (0..200).map(|n| format!("line {n}")).collect();
    assert_eq!(excerpt(&lines.join("\n"), Some("absent")), (lines[..50].join("\n"), true));
    assert_eq!(excerpt(&lines.join("\n"), Some("line 100")), (lines[76..126].join("\n"), true));
    let long = format!("{0}needle{0}\n", "é".repeat(9000));
    let (text, cut) = excerpt(&long.repeat(9), Some("needle"));
    assert!(cut && text.starts_with('…') && text.contains("needle") && text.len() <= 8192);
}
