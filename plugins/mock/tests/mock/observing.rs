//! What a check selects, and what it sees.

use serde_json::json;
use uat_plugin_api::Part;

use super::plain;

#[test]
fn a_request_shows_its_parts_with_every_digit_and_flags_its_credentials() {
    let mut served = plain();
    let body = r#"{"cents":12345678901234567890123}"#;
    served.raw(format!(
        "POST /x?a=1&b=%C3%A9+2&a=3 HTTP/1.1\r\nAuthorization: Bearer sk_4711\r\nX-A: 1\r\nx-a: 2\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.len()
    ));
    let seen = served.mock.verify("POST /x", &json!({})).unwrap();
    let request = &seen.json()["requests"][0];
    assert_eq!((&request["method"], &request["path"]), (&json!("POST"), &json!("/x")));
    assert_eq!(request["query"], json!({ "a": ["1", "3"], "b": "é 2" }));
    assert_eq!(request["headers"]["x-a"], "1, 2");
    assert_eq!((request["body"].as_str(), &*request["json"].to_string()), (Some(body), body));
    assert_eq!(seen.evidence.secrets, ["sk_4711"]);
}

#[test]
fn a_form_is_decoded_and_has_no_json() {
    let mut served = plain();
    served.post("Content-Type: application/x-www-form-urlencoded\r\n", b"card%5Bn%5D=4+2");
    let request = served.seen("")["requests"][0].take();
    assert_eq!((&request["form"], request.get("json")), (&json!({ "card[n]": "4 2" }), None));
}

#[test]
fn a_value_is_never_a_wildcard_and_an_empty_one_does_not_mean_all() {
    let mut served = plain();
    served.get("/a/b%20c");
    let mut count = |parts: Vec<Part>| {
        served.mock.observe(parts, &json!({}), true).map(|it| it.json()["count"].as_u64().unwrap())
    };
    for (value, expected) in [("b c", 1), ("*", 0), ("b c?x", 0)] {
        assert_eq!(count(vec![Part::text("GET /a/"), Part::value(value)]).unwrap(), expected);
    }
    assert_eq!(count(vec![Part::text("GET "), Part::value("/a/b%20c")]).unwrap(), 1);
    assert!(count(vec![Part::value("")]).is_err());
}

#[test]
fn a_check_that_selects_nothing_names_what_came_instead() {
    let mut served = plain();
    served.get("/x");
    let seen = served.mock.verify("POST /x", &json!({})).unwrap();
    assert_eq!(seen.json(), json!({ "count": 0, "requests": [] }));
    assert_eq!(seen.evidence.notes, ["other requests came, such as GET /x"]);
}
