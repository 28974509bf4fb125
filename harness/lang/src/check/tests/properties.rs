//! Seeded property tests: no input panics, and no secret survives.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine as _};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::collection::vec;
use proptest::prelude::{Strategy, any, prop_assert, prop_assert_eq, proptest};
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{VARIABLES, judge, parsed, variable, whole};
use crate::check::{
    Capture, Condition, Expectation, Masker, Template, Unbound, VerifyText, excerpt, parse_duration,
};

pub(super) fn seeded() -> Config {
    Config {
        cases: 1000,
        rng_seed: RngSeed::Fixed(9535),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A run of the given tokens, which are set apart by `~`.
fn soup(tokens: &'static str, most: usize) -> impl Strategy<Value = String> {
    vec(select(tokens.split('~').collect::<Vec<_>>()), 0..most).prop_map(|tokens| tokens.concat())
}

const SYNTAX: &str = "v~.a~..~[~]~*~?~@~$~(~)~'~\"~\\~\\u~d83d~{{~}}~{{id}}~{~}~:~,~-~1~e~ ~==~<~!~&&~ not \
    ~ length~ in ~ matches ~ exists~é~’~ — ~—~\n~--~#~/*~*/~expect ~s~every ~ + ~ / ~ only~ hmac ~ near ~ +- ~1h~{{id + ~ by ";
const FUNCTIONS: &str = " only~ first~ last~ sum~ min~ sort~ distinct~ keys~ length~ number~ text~ lines~ upper~ fromjson~ jwt\
    ~ time~ epoch~ base64encode~ base64decode~ without ['a']~ hmac {{title}}~ format '%s'~ + 1~ / 3~ * v.a[2]~ - 1h";
const SEGMENTS: &str = ".a~..a~[*]~[0]~[-9223372036854775808]~[::-9223372036854775808]~[{{id}}]~['a',1]\
    ~[?@.a>1]~[?@=={{nasty}}]~[?match(@,{{nasty}})]~[?length(@)<count($..*)]";
const MASKED: &str = "a~b~E~]~[~[REDACTED]~…~é~%~%61~%C3~%A9~\\~\\u0061~&~&#98;~;~'~ ~\n~YWJh";

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_is_parsed_or_refused_with_a_message(text in soup(SYNTAX, 12)) {
        for source in [text.clone(), format!("v[?{text}] exists"), format!("v == {text}")] {
            match Expectation::parse(&source) {
                Ok(expectation) => prop_assert_eq!(expectation.source(), source.trim()),
                Err(error) => prop_assert!(!error.message.is_empty()),
            }
        }
        let _ = (Capture::parse(&text, Some(&text)), parse_duration(&text));
        let _ = Condition::parse(&text).map(|it| it.holds(VARIABLES));
        prop_assert!(excerpt(&text.repeat(400), Some("é")).0.len() <= 8192);
    }

    #[test]
    fn an_expectation_and_its_negation_never_both_hold(
        path in soup(SEGMENTS, 4),
        functions in soup(FUNCTIONS, 3),
        quantifier in select(vec!["", "every "]),
        test in select(vec!["is ascending", "is unique", "is empty", "near 2 +- 1", "== v.a[2]", "increased by 0", "exists", "== [2]", "> 1", "contains 2", "includes [{}]", "is array", "changed"]),
    ) {
        let value = json!({ "v": { "a": [{ "a": 2 }, { "a": [null, "x"] }, 3] } });
        let holds = |not| {
            let source = format!("{quantifier}v{path}{functions} {not} {test}");
            Expectation::parse(&source).is_ok() && judge(&source, whole(&value), Some(whole(&value))).miss.is_none()
        };
        prop_assert!(!(holds("") && holds("not")));
    }

    #[test]
    fn nothing_holds_of_a_name_that_is_not_there(
        functions in soup(FUNCTIONS, 4),
        quantifier in select(vec!["", "every ", "some "]),
        test in select(vec!["!= 1", "not == 1", "not contains 'a'", "not is empty", "not is unique", "not near 1 +- 1", "== gone"]),
    ) {
        let value = json!({ "v": { "a": [{ "a": 2 }, { "a": 3 }, 3] } });
        for path in ["gone", "v.a[*].gone"] {
            let source = format!("{quantifier}{path}{functions} {test}");
            prop_assert!(judge(&source, whole(&value), None).miss.is_some(), "{}", source);
        }
    }

    #[test]
    fn arithmetic_agrees_with_whole_numbers(a in any::<i32>(), b in any::<i32>(), c in 1..1000_i32) {
        let value = parsed(&format!(r#"{{"a": {a}e-2, "b": {b}e-2}}"#));
        let (sum, product) = (i64::from(a) + i64::from(b), i64::from(a) * i64::from(b));
        for source in [format!("a + b == {sum}e-2"), format!("a * b == {product}e-4"), format!("a / {c} * {c} == {a}e-2")] {
            prop_assert_eq!(judge(&source, whole(&value), None).miss, None, "{}", source);
        }
    }

    #[test]
    fn escaping_makes_any_text_a_literal(text in soup(SYNTAX, 12)) {
        let template = Template::parse(&text);
        if let Err(Unbound { name, cause: None }) = template.text(VARIABLES) {
            prop_assert!(variable(&name).is_none() && template.names().any(|it| it == name));
        }
        let escaped = Template::parse(&text.replace("{{", "\\{{"));
        prop_assert_eq!(escaped.as_literal(), Some(text.as_str()));
    }

    #[test]
    fn no_expect_line_is_lost(text in soup(SYNTAX, 16)) {
        let split = VerifyText::split(&format!("{text}\n-- expect v == 1"));
        prop_assert_eq!(split.expectations.last().map(String::as_str), Some("v == 1"));
    }

    #[test]
    fn no_form_of_a_secret_survives(secret in "[!-~é😀][ -~é😀\t\n]{4,20}[!-~]", lead in vec(any::<u8>(), 0..4)) {
        let masker = Masker::default();
        masker.add(&secret);
        let escape = |text: &str| {
            let quoted = Value::from(text).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        let url = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
        for form in [
            secret.clone(),
            url(&secret),
            url(&secret).replace("%20", "+"),
            url(&escape(&secret)),
            escape(&secret),
            escape(&escape(&secret)),
            html_escape::encode_safe(&secret).into_owned(),
            secret.replace('\'', r"'\''"),
            secret.replace('\'', "''"),
        ] {
            prop_assert!(form.len() <= masker.longest());
            let text = format!("→{form}←");
            prop_assert_eq!(masker.mask(&text), "→[REDACTED]←", "{}", form);
        }
        let data = [&lead, secret.as_bytes(), &lead].concat();
        for encoded in [url(&BASE64_STANDARD.encode(&data)), BASE64_URL_SAFE_NO_PAD.encode(&data)] {
            prop_assert!(masker.mask(&encoded).contains("[REDACTED]"), "{}", encoded);
        }
    }

    #[test]
    fn masking_twice_changes_nothing(secrets in vec(soup(MASKED, 5), 1..4), text in soup(MASKED, 20)) {
        let masker = Masker::default();
        for secret in &secrets {
            masker.add(secret);
        }
        let masked = masker.mask(&text);
        prop_assert_eq!(&masker.mask(&masked), &masked);
        prop_assert!(!masked.contains(char::REPLACEMENT_CHARACTER));
        for secret in secrets.iter().filter(|secret| !secret.trim().is_empty()) {
            prop_assert!(masked.split("[REDACTED]").all(|rest| !rest.contains(secret.as_str())));
        }
    }
}
