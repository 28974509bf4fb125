//! A curl line as a check's text, compared with what curl itself sends.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use uat_plugin_api::ErrorKind;

use crate::server::{Request, Server};
use crate::{AWKWARD, fill, open, send};

/// Runs a line in bash, which has `$'…'` everywhere.
fn run(line: &str, folder: &Path) -> Output {
    let mut bash = Command::new("bash");
    bash.args(["-c", line]).current_dir(folder).env("no_proxy", "*").output().unwrap()
}

fn paste(line: &str, folder: &Path) {
    let output = run(line, folder);
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
}

/// A request without what each client chooses for itself.
fn essence(request: &Request) -> String {
    let own = ["user-agent", "accept-encoding", "content-length", "expect"];
    let mut headers = request.headers.clone();
    headers.retain(|(name, _)| !own.contains(&&**name));
    headers.sort();
    let text = format!("{} {headers:?} {}", request.line, request.body.escape_ascii());
    // curl writes a space as + and hexadecimal digits in either case.
    let text = text.replace('+', "%20").replace("%2f", "%2F");
    let content_type = request.header("content-type").unwrap_or_default();
    content_type.split_once("boundary=").map_or(text.clone(), |(_, b)| text.replace(b, "B"))
}

#[test]
fn a_line_and_its_evidence_send_what_curl_sends() {
    let (server, root) = (Server::ok(), tempfile::tempdir().unwrap());
    fs::write(root.path().join("a.txt"), "one\ntwo\n").unwrap();
    let mut http = open(&server.url);
    http.context.root = root.path().into();
    http.reset(None).unwrap();
    for options in [
        "",
        "-sSL -XDELETE # remove it",
        "-I",
        "-s -o /dev/null -w '%{http_code}\\n'",
        "-so/dev/null --write-out x --output -",
        "\\\n  -H 'accept: application/json' \\\n  -b 'a=1; b=2' \\\n  -H 'content-type: text/plain' \
         --data-raw $'it\\'s\\r\\n\\u0021\\x41\\101' --compressed",
        r#"-H "X-A: \"q\" \$5 \d" -H 'X-Empty;' -e http://localhost/from -u ann:pw"#,
        "-d a=1 -d @a.txt --data-urlencode 'q=a b&c/' --data-urlencode f@a.txt",
        "--data-binary @a.txt -X PUT",
        "--data-raw @a.txt",
        r"--data-binary $'\xff\xfe'",
        "-G -d a=1 --data-urlencode 'q=a b' ",
        r#"--json '{"a":' --json '1}' --oauth2-bearer token"#,
        r#"-F a=1 -F 'f=@a.txt;filename="x;y.csv";type=text/csv' -F 'g=<a.txt;type=text/x' --form-string 'h=@x;y'"#,
        "-T a.txt -H 'Content-Type: text/x'",
    ] {
        let line = format!("curl '{}/x?y=1' {options}", server.url);
        paste(&line, root.path());
        let expected = essence(&server.last());
        let seen = send(&mut http, &line).unwrap();
        assert_eq!(essence(&server.last()), expected, "{line}");
        let command = (seen.evidence.command.unwrap())
            .replace("a=[REDACTED]; b=[REDACTED]", "a=1; b=2")
            .replace("Basic [REDACTED]", "Basic YW5uOnB3")
            .replace("Bearer [REDACTED]", "Bearer token");
        paste(&command, root.path());
        assert_eq!(essence(&server.last()), expected, "{command}");
    }
}

#[test]
fn the_evidence_of_parameters_sends_the_same_request() {
    let server = Server::ok();
    for params in [
        json!({ "json": { "a": AWKWARD }, "query": { "q": AWKWARD }, "headers": { "x-a": "a'b" } }),
        json!({ "form": { "a": AWKWARD } }),
        json!({ "body": "@a\u{0}b", "headers": { "content-type": [] } }),
        json!({ "multipart": { "a": AWKWARD, "b": { "text": AWKWARD, "filename": "b.txt" } } }),
    ] {
        let seen = open(&server.url).scenario("PATCH /it's[1]", &params).unwrap();
        let expected = essence(&server.last());
        paste(&seen.evidence.command.unwrap(), Path::new("."));
        assert_eq!(essence(&server.last()), expected);
    }
}

#[test]
fn a_value_stays_one_value_in_a_form_or_json_body() {
    let server = Server::ok();
    let mut http = open(&server.url);
    for text in ["curl /x -d a={{}}", "curl /x --data-urlencode \"a={{}}\""] {
        fill(&mut http, text, AWKWARD).unwrap();
        let body = server.last().body;
        let pairs: Vec<_> = url::form_urlencoded::parse(&body).collect();
        assert_eq!(pairs, [("a".into(), AWKWARD.into())]);
    }
    for option in ["-d", "--json"] {
        fill(
            &mut http,
            &format!(r#"curl /x {option} '{{"a\"":"<{{{{}}}}>","b":{{{{}}}}}}'"#),
            AWKWARD,
        )
        .unwrap();
        let sent: Value = serde_json::from_slice(&server.last().body).unwrap();
        assert_eq!(sent, json!({ "a\"": format!("<{AWKWARD}>"), "b": AWKWARD }));
    }
    fill(&mut http, "curl /x --json {{}}", json!({ "a": 1 })).unwrap();
    assert_eq!(server.last().text(), r#"{"a":1}"#);
}

#[test]
fn a_value_is_never_an_option_or_a_file() {
    let server = Server::ok();
    let mut http = open(&server.url);
    fill(&mut http, "curl /x -d {{}}", "@Cargo.toml").unwrap();
    assert_eq!(server.last().text(), "@Cargo.toml");
    fill(&mut http, "curl /x -F a={{}}", "@Cargo.toml;type=a/b").unwrap();
    assert!(server.last().text().contains("\r\n\r\n@Cargo.toml;type=a/b\r\n"));
    fill(&mut http, "curl /x -H 'X-A: {{}}'", "a' -X 'PUT").unwrap();
    assert_eq!(server.last().header("x-a").unwrap(), "a' -X 'PUT");
    for (text, value) in [("curl /x {{}}", "-XPUT"), ("curl /x --{{}}", "head")] {
        assert_eq!(fill(&mut http, text, value).unwrap_err().kind, ErrorKind::Invalid);
    }
}

#[test]
fn a_url_without_a_scheme_is_http() {
    let server = Server::ok();
    fill(&mut open(&server.url), "curl localhost:{{}}/x", server.port).unwrap();
    assert_eq!(server.last().header("host").unwrap(), format!("localhost:{}", server.port));
}

#[test]
fn what_cannot_be_honoured_is_refused() {
    let server = Server::ok();
    for (text, cause) in [
        ("curl /x --retry 3", "`--retry`"),
        ("curl /x -so out", "`-o`"),
        ("curl /x -w", "needs a value"),
        ("curl /x -é", "`-é`"),
        ("curl /x | jq .", "its |"),
        ("curl /x?a=1&b=2", "its &"),
        ("curl /x -H \"A: $TOKEN\"", "{{env.NAME}}"),
        ("curl '/x", "never closed"),
        ("curl /x -H", "needs a value"),
        ("curl /x --insecure=no", "takes no value"),
        ("curl /x /y", "one URL"),
        ("curl", "one URL"),
        ("curl /x -b jar.txt", "not a file"),
        ("curl /x -d a -F b=c", "only one of"),
        ("curl /x -m soon", "takes seconds"),
    ] {
        let error = send(&mut open(&server.url), text).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Invalid, "{text}");
        assert!(error.message.contains(cause), "{text}: {error}");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn brackets_and_braces_never_make_another_request_than_curls() {
    let paths = |server: &Server| -> Vec<String> {
        let decoded = |it: &Request| percent_decode_str(it.path()).decode_utf8_lossy().into();
        server.requests().iter().map(decoded).collect()
    };
    for target in [
        r"/x?filter\[state\]=paid",
        r#"/x\[1\]/\{a\}?q=\{"a":\[1\]\}"#,
        r"/x?a[]=1&b=\d",
        r"/a\b?c=\\[1\]",
        "/x?ip=[::1]",
        "/x?filter[state]=paid",
        "/x?a[0]=1&b[created-at]=2",
        r#"/x?q={"a":{"b":1}}"#,
        "/x?a={}",
        "/x]",
        "/x/[1-3]",
        "/x/[a-e:2]",
        "/x/{a,b}",
        r"/x/{a\}b}",
        r#"/x?q={"a":1}"#,
    ] {
        for option in ["", "-g"] {
            let (for_curl, server) = (Server::ok(), Server::ok());
            let line = |server: &Server| format!("curl '{}{target}' {option}", server.url);
            let curl = run(&line(&for_curl), Path::new("."));
            match send(&mut open(&server.url), &line(&server)) {
                Ok(seen) if curl.status.success() => {
                    assert_eq!(paths(&server), paths(&for_curl), "{target} {option}");
                    assert!(seen.evidence.notes.is_empty(), "{target} {option}");
                }
                Ok(seen) => {
                    assert_eq!(paths(&server), [target]);
                    assert!(seen.evidence.notes[0].contains("needs -g"), "{target}");
                }
                Err(error) => {
                    assert!(error.message.contains("add -g"), "{target}: {error}");
                    assert!(curl.status.success() && option.is_empty(), "{target}");
                    assert_ne!(paths(&for_curl), [target.replace('\\', "")]);
                    assert!(server.requests().is_empty());
                }
            }
        }
    }
    let server = Server::ok();
    fill(&mut open(&server.url), "curl /x/{{}}", r"{a,b}\[1-2]").unwrap();
    assert_eq!(paths(&server), [r"/x/{a,b}\[1-2]"]);
}
