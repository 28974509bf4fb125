//! The cookie jar, compared with Chromium's.

use std::time::Duration;

use serde_json::{Value, json};
use uat_playwright_bridge::Browser;
use uat_plugin_api::testing::Tester;
use uat_plugin_api::{Context, Part};

use crate::server::{Request, Server, response};
use crate::{open, rerun, rerun_with, send};

const LOOPBACK: &str = "http://127.0.0.1/";

/// Each is set at [`LOOPBACK`] and looked for there. A line break parts two headers.
const ON_LOOPBACK: &[&str] = &[
    "s=1",
    " s = \"a b\" ; HttpOnly",
    "s=",
    "s=a=b,c",
    "s=a\tb",
    "bare",
    "=bare",
    "=a=b",
    "=",
    "s=1; Secure",
    "s=1; secure=no",
    "s=1; SameSite=None",
    "s=1; samesite = NONE; Secure",
    "s=1; SameSite=None; SameSite=Lax",
    "s=1; SameSite=Nonsense",
    "s=1; Partitioned",
    "s=1; Partitioned; Secure\ns=2; Secure",
    "__Secure-s=1",
    "__secure-s=1",
    "__Secure-s=1; Secure",
    "__Secure-s; Secure",
    "__Host-s=1; Path=/",
    "__HOST-s=1; Secure",
    "__Host-s=1; Secure; Path=/",
    "__Host-s=1; Secure; Path=/; Domain=127.0.0.1",
    "__Host-s=1; Secure; Path=/\n__Host-s=; Max-Age=0; Path=/",
    "__Http-s=1; Secure",
    "__Http-s=1; Secure; HttpOnly",
    "__Host-Http-s=1; Secure; Path=/",
    "__Host-Http-s=1; Secure; Path=/; HttpOnly",
    "s=1; Domain=",
    "s=1; Domain=.",
    "s=1; Domain=127.0.0.1",
    "s=1; Domain=.127.0.0.1",
    "s=1; Domain=0.0.1",
    "s=1; Domain=localhost",
    "s=1; Max-Age=0",
    "s=1; Max-Age=-1",
    "s=1; Max-Age=+600",
    "s=1; Max-Age=0.0",
    "s=1; Max-Age=0s",
    "s=1; Max-Age=99999999999999999999999",
    "s=1; Max-Age=-99999999999999999999999",
    "s=1; Max-Age=600; Max-Age=0",
    "s=1; Max-Age=0; Max-Age=soon",
    "s=1; Max-Age=600; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
    "s=1; Max-Age=soon; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
    "s=1\ns=; Expires=Thu, 01 Jan 1970 00:00:00 UTC",
    "a=1\nb=1\na=2",
    "a=1\nb=1\na=1",
];

/// Each is tried as `Expires`.
const DATES: &[&str] = &[
    "Thu, 01 Jan 1970 00:00:00 GMT",
    "Thu, 01 Jan 1970 00:00:00 UTC",
    "Thu, 01 Jan 1970 00:00:00 +0000",
    "Thu, 1 Jan 1970 0:0:1 GMT",
    "Thursday, 01-Jan-70 00:00:01 GMT",
    "Thu Jan  1 00:00:00 1970",
    "Thu Jan 01 1970 01:00:00 GMT+0100 (CET)",
    "\"1st JANUARY 2001 10:00:00.000\"",
    "Mon, 01 Jan 0001 00:00:00 GMT",
    "01 Jan 1600 00:00:00",
    "01 Jan 68 00:00:00",
    "01 Jan 69 00:00:00",
    "31 Dec 1969 23:59:59",
    "Fri, 31 Dec 9999 23:59:59 GMT",
    "01 Jan 10000 00:00:00",
    "30 Feb 2001 00:00:00",
    "01 Jan 2001 24:00:00",
    "01 Jan 2001 00:00:60",
    "01 Jan 2001 00:00",
    "01 Jan 2001",
    "1970-01-01T00:00:00Z",
    "0",
    "-1",
];

/// Where a cookie is set, the cookie, and where it is looked for.
const ELSEWHERE: &[[&str; 3]] = &[
    ["http://localhost/", "s=1; Secure", "http://localhost/"],
    ["http://a.localhost/", "s=1; Secure", "http://a.localhost/"],
    ["http://localhost/", "s=1; Domain=localhost", "http://localhost/"],
    ["http://localhost/", "s=1; Domain=.localhost", "http://localhost/"],
    ["http://localhost/", "s=1; Domain=localhost", "http://a.localhost/"],
    ["http://a.localhost/", "s=1; Domain=localhost", "http://a.localhost/"],
    ["http://localhost/", "__Host-s=1; Secure; Path=/; Domain=localhost", "http://localhost/"],
    ["http://shop.test/", "s=1; Secure", "http://shop.test/"],
    ["http://shop.test/", "s=1\ns=2; Secure", "http://shop.test/"],
    ["http://shop.test/", "s=1", "http://a.shop.test/"],
    ["http://shop.test/", "s=1; Domain=.SHOP.test", "http://a.shop.test/"],
    ["http://shop.test/", "s=1; Domain=shop.test", "http://workshop.test/"],
    ["http://shop.test/", "s=1; Domain=shop.test\ns=; Max-Age=0", "http://shop.test/"],
    ["http://shop.test/", "s=1; Domain=shop.test:80", "http://shop.test/"],
    ["http://shop.test/", "s=1; Domain=a.shop.test", "http://a.shop.test/"],
    ["http://shop.test/", "s=1; Domain=test", "http://shop.test/"],
    ["http://a.shop.test/", "s=1; Domain=shop.test", "http://b.shop.test/"],
    ["http://example.co.uk/", "s=1; Domain=co.uk", "http://example.co.uk/"],
    ["http://example.github.io/", "s=1; Domain=github.io", "http://example.github.io/"],
    ["http://shop.test/a/b", "s=1", "http://shop.test/"],
    ["http://shop.test/a/b", "s=1; Path=b", "http://shop.test/a"],
    ["http://shop.test/", "s=1; Path=/a", "http://shop.test/ab"],
    ["http://shop.test/", "s=1; Path=/a/", "http://shop.test/a"],
    ["http://shop.test/", "s=1; Path=/\ns=2; Path=/a", "http://shop.test/a/b"],
    ["http://shop.test/late", "s=1; Expires=02 Jan 2001 00:00:00", "http://shop.test/"],
    ["http://shop.test/late", "s=1; Expires=31 Dec 2000 00:00:00", "http://shop.test/"],
];

fn rows() -> Vec<[String; 3]> {
    let long = |length| "x".repeat(length);
    let lines = (ON_LOOPBACK.iter().map(ToString::to_string))
        .chain(DATES.iter().map(|date| format!("s=1; Expires={date}")))
        .chain([4095, 4096].map(|length| format!("s={}", long(length))))
        .chain([1023, 1024].map(|length| format!("s=1; Path=/{}", long(length))));
    let rows = lines.map(|line| [LOOPBACK.into(), line, LOOPBACK.into()]);
    rows.chain(ELSEWHERE.iter().map(|row| row.map(String::from))).collect()
}

/// `?N` sets the cookies of row N, and `/late` by a clock that says 2001. The body is the cookies
/// that came.
fn answer(request: &Request) -> Vec<u8> {
    let mut headers = vec!["Content-Type: text/plain".to_owned(), "Cache-Control: no-store".into()];
    if let Some((path, row)) = request.path().split_once('?')
        && let Ok(row) = row.parse::<usize>()
    {
        headers.extend(rows()[row][1].split('\n').map(|line| format!("Set-Cookie: {line}")));
        if path.ends_with("/late") {
            headers.push("Date: Mon, 01 Jan 2001 00:00:00 GMT".into());
        }
    }
    let headers: Vec<_> = headers.iter().map(String::as_str).collect();
    response(200, &headers, format!("<{}>", request.header("cookie").unwrap_or_default()))
}

/// The two URLs of each row.
fn visits(port: u16) -> Vec<[String; 2]> {
    let with_port = |url: &str| {
        let mut url = url::Url::parse(url).unwrap();
        url.set_port(Some(port)).unwrap();
        url.to_string()
    };
    let visit = |(row, [set, _, get]): (usize, &[String; 3])| {
        [format!("{}?{row}", with_port(set)), with_port(get)]
    };
    rows().iter().enumerate().map(visit).collect()
}

fn in_chromium(port: u16) -> Value {
    let settings = json!({
        "playwright": uat_tests::workspace().join("node_modules"),
        "args": [format!("--host-resolver-rules=MAP * 127.0.0.1:{port}"), "--no-proxy-server"],
    });
    let (folder, mut context) = (tempfile::tempdir().unwrap(), Context::default());
    context.artifacts = folder.path().into();
    let mut browser =
        Tester::<Browser>::open_in(&settings, context).expect("tests/setup has been run");
    browser.timeout = Duration::from_mins(10);
    let code = "
        const sent = [];
        for (const [set, get] of visits) {
          await page.context().clearCookies();
          await page.goto(set);
          sent.push(await (await page.goto(get)).text());
        }
        return sent;";
    let parts = vec![Part::text(format!("const visits = {};{code}", json!(visits(port))))];
    let mut seen = browser.observe(parts, &json!({}), false).unwrap().json();
    assert_eq!(seen.get("error"), None);
    seen["value"].take()
}

#[test]
fn the_jar_sends_what_chromium_sends() {
    let Some(given) = rerun_with() else {
        let server = Server::answering(answer);
        let given = json!([server.port, in_chromium(server.port)]).to_string();
        // As the proxy, the server gets the requests for every name.
        let name = "cookies::the_jar_sends_what_chromium_sends";
        return rerun(name, &given, &[("http_proxy", &server.url)]);
    };
    let (port, by_chromium): (u16, Vec<String>) = serde_json::from_str(&given).unwrap();
    assert_eq!((by_chromium.len(), &*by_chromium[0]), (rows().len(), "<s=1>"));
    let mut differences = Vec::new();
    for ((row, [set, get]), expected) in rows().iter().zip(visits(port)).zip(by_chromium) {
        let mut http = open(LOOPBACK);
        send(&mut http, &set).unwrap();
        let sent = send(&mut http, &get).unwrap().json()["body"].take();
        if sent != expected {
            differences.push(format!("{row:?}: {sent}, but Chromium sends {expected}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_dropped_cookie_gets_a_note_and_stays_in_the_headers() {
    let server = Server::answering(|_| response(200, &["Set-Cookie: s=1; SameSite=None"], ""));
    let seen = send(&mut open(&server.url), "/").unwrap();
    assert_eq!(seen.json()["cookies"], json!({}));
    assert_eq!(seen.json()["headers"]["set-cookie"], "s=1; SameSite=None");
    assert_eq!(
        seen.evidence.notes,
        ["the cookie `s` was dropped, as in a browser: SameSite=None needs Secure"]
    );
}
