//! In these tests, `«name»` is a placeholder.

use serde_json::{Value, json};
use uat_plugin_api::ErrorKind;
use uat_plugin_api::request::{CLOSE, Field, HttpRequest, OPEN, WrittenCheck};

use super::{Table, read, write};

const AWKWARD: &str = "@a'b\"c;d&e=$(f)\n/g?h#i%20+ \\é\0{{x}}\\";

fn mark(text: &str) -> String {
    text.replace('«', &OPEN.to_string()).replace('»', &CLOSE.to_string())
}

fn table(value: &Value) -> Table {
    serde_json::from_str(&mark(&value.to_string())).unwrap()
}

fn check(text: &str, params: &Value) -> WrittenCheck {
    WrittenCheck::new(mark(text), table(params))
}

fn request(text: &str, params: &Value) -> HttpRequest {
    read(&check(text, params), &Table::new()).unwrap()
}

fn pairs(fields: &[Field]) -> Vec<String> {
    let pair = |it: &Field| format!("{}={}", it.name, it.value.as_deref().unwrap_or("?"));
    fields.iter().map(pair).collect()
}

/// The check after a change to its request.
fn changed(text: &str, params: &Value, change: impl FnOnce(&mut HttpRequest)) -> WrittenCheck {
    let mut wanted = request(text, params);
    change(&mut wanted);
    write(&wanted, Some(&check(text, params)), &Table::new()).unwrap()
}

#[test]
fn a_curl_line_and_parameters_give_the_same_data() {
    let line = "curl -sLXPUT '«url»/a/«id»?q=a+%26&bare#x' --url-query 'r=«r»' -u ann:«pw» \\\n \
                -H 'X-A: b' -d 'n=1&m=«m»' --data-urlencode $'t=it\\'s'";
    let params = json!({
        "query": { "q": "a &", "r": "«r»" }, "auth": { "basic": "ann:«pw»" }, "follow": true,
        "headers": { "X-A": "b" }, "form": { "n": 1, "m": "«m»", "t": "it's" },
    });
    let data = request(line, &json!({}));
    assert_eq!(data, request("PUT «url»/a/«id»", &params));
    assert_eq!((&*data.method, data.url), ("PUT", mark("«url»/a/«id»")));
    assert_eq!(pairs(&data.query), ["q=a &", &mark("r=«r»")]);
    assert_eq!(pairs(&data.form), ["n=1", &mark("m=«m»"), "t=it's"]);
    assert_eq!(pairs(&data.headers), ["X-A=b"]);
    assert_eq!((data.auth.as_deref(), data.follow, data.cookies), (Some("basic"), true, true));
}

#[test]
fn the_method_and_the_url_are_those_that_would_be_sent() {
    for (text, params, sent) in [
        ("/a", json!({}), "GET /a"),
        ("/a", json!({ "body": "x" }), "POST /a"),
        ("curl shop.test:81/a -d @file -m «seconds»", json!({}), "POST http://shop.test:81/a"),
        ("curl -G /a -d q=1", json!({ "follow": "«follow»" }), "GET /a"),
        ("curl -T file /a", json!({}), "PUT /a"),
    ] {
        let data = request(text, &params);
        assert_eq!(format!("{} {}", data.method, data.url), sent);
    }
    assert_eq!(pairs(&request("curl -G /a -d q=1", &json!({})).query), ["q=1"]);
    assert!(read(&check("curl --nonsense /a", &json!({})), &Table::new()).is_err());
}

#[test]
fn every_field_takes_any_text_or_goes_and_the_rest_stays() {
    type Group = fn(&mut HttpRequest) -> &mut Vec<Field>;
    let groups: [Group; 3] = [|it| &mut it.query, |it| &mut it.form, |it| &mut it.multipart];
    let parts =
        json!({ "a": [1, { "text": "x", "filename": "x.txt" }], "f": { "file": "d/f.png" } });
    let mut fields = 0;
    for (text, params) in [
        ("/a?x=1&y&x=«x»", json!({ "query": { "z": [1, 1] }, "form": { "a": true } })),
        ("curl --url-query a=1 '/a?b=2' -d 'c=3&d=«d»' --data-urlencode e=5", json!({})),
        ("curl /a --data-urlencode only=1", json!({})),
        ("curl /a -F a=1 -F 'f=@d/f.png;type=x/y' -F 't=<t.txt' --form-string s=@", json!({})),
        ("/a", json!({ "multipart": parts })),
    ] {
        let original = request(text, &params);
        for group in groups {
            for at in 0..group(&mut original.clone()).len() {
                fields += 1;
                let mut wanted = [original.clone(), original.clone(), original.clone()];
                group(&mut wanted[0])[at].value = Some(AWKWARD.into());
                group(&mut wanted[1]).remove(at);
                if let Some(filename) = &mut group(&mut wanted[2])[at].filename {
                    *filename = AWKWARD.into();
                }
                for wanted in wanted {
                    let written = changed(text, &params, |it| it.clone_from(&wanted));
                    assert_eq!(read(&written, &Table::new()).unwrap(), wanted, "{written:?}");
                }
            }
        }
    }
    assert_eq!(fields, 18);
}

#[test]
fn what_the_data_leaves_out_is_kept() {
    let params = json!({ "select": { "a": "h1" } });
    let line = r"curl -k '/a/7?bare&q=1' --data-binary $'\xff' -d @file";
    let written = changed(line, &params, |it| it.url = "/a/-1".into());
    let line = r"curl --insecure '/a/-1?bare&q=1' --data-binary ''$'\xff''' --data '@file'";
    assert_eq!(written, check(line, &params));
}

#[test]
fn json_text_keeps_its_digits_and_which_placeholders_are_in_quotes() {
    let text = r#"{"l":[«a»,"«a»",1,"«b»"],"c":"\"«c»","n":123456789012345678901234}"#;
    let params = json!({ "json": text });
    assert_eq!(request("/a", &params).json.unwrap()["l"][0], mark("«a»"));
    let written = changed("/a", &params, |it| {
        it.json.as_mut().unwrap()["l"].as_array_mut().unwrap().remove(2);
    });
    assert_eq!(written, check("/a", &json!({ "json": text.replace(",1,", ",") })));
}

#[test]
fn a_table_that_toml_cannot_hold_becomes_text() {
    let to_null = |it: &mut HttpRequest| it.json.as_mut().unwrap()["n"] = Value::Null;
    let written = changed("/a", &json!({ "json": { "n": 1 }, "follow": null }), to_null);
    assert_eq!(written, check("/a", &json!({ "json": r#"{"n":null}"# })));

    let written = changed("PUT a?f[1-2]", &json!({ "json": { "n": 1, "by": "«who»" } }), to_null);
    let line = "curl --request 'PUT' '/a?f[1-2]' --globoff \
                --header 'Content-Type: application/json' --data-raw '{\"n\":null,\"by\":«who»}'";
    assert_eq!(written, check(line, &json!({})));
}

#[test]
fn credentials_that_go_do_not_come_back_from_the_settings() {
    let settings =
        json!({ "auth": { "bearer": "«t»" }, "headers": { "X-Key": "k", "Accept": "*" } });
    let settings = table(&settings);
    let original = check("curl -L /a -u a:b -b s=1 -H 'X-A: b'", &json!({}));
    let mut wanted = read(&original, &settings).unwrap();
    assert_eq!(pairs(&wanted.headers), ["cookie=s=1", "X-A=b"]);
    assert_eq!(pairs(&wanted.default_headers), ["X-Key=k", "Accept=*"]);

    wanted.headers.remove(0);
    wanted.default_headers.remove(0);
    (wanted.auth, wanted.cookies, wanted.follow) = (None, false, false);
    let written = write(&wanted, Some(&original), &settings).unwrap();
    let headers = json!({ "X-Key": [], "Authorization": [] });
    let params = json!({ "cookies": false, "follow": false, "headers": headers });
    assert_eq!(written, check("curl --location '/a' --header 'X-A: b'", &params));
    assert_eq!(read(&written, &settings).unwrap(), wanted);
}

#[test]
fn a_cookie_that_is_one_placeholder_is_a_header() {
    let line = "curl /a -b «session»";
    assert_eq!(pairs(&request(line, &json!({})).headers), [mark("cookie=«session»")]);
    assert_eq!(changed(line, &json!({}), |it| it.headers.clear()).text, "curl '/a'");
}

#[test]
fn a_change_with_no_place_in_the_check_is_refused() {
    let changes: [fn(&mut HttpRequest); 3] = [
        |it| it.query.push(Field::new("new", None)),
        |it| it.headers.push(Field::new("new", None)),
        |it| it.json = Some(json!({})),
    ];
    for change in changes {
        let mut wanted = request("/a?q=1", &json!({}));
        change(&mut wanted);
        let refused = write(&wanted, Some(&check("/a?q=1", &json!({}))), &Table::new());
        assert_eq!(refused.unwrap_err().kind, ErrorKind::Unsupported);
    }
}

#[test]
fn a_request_with_no_check_behind_it_is_plain_text() {
    let written = write(&HttpRequest::new("GET", "/"), None, &Table::new()).unwrap();
    assert_eq!(written, check("GET /", &json!({})));
}
