//! The secrets that a check reports for masking, and those that it masks itself.

use serde_json::json;
use uat_plugin_api::Evidence;

use crate::server::{Server, response};
use crate::{open, open_with, send};

fn assert_lists(evidence: &Evidence, secrets: &[&str]) {
    for secret in secrets {
        assert!(evidence.secrets.iter().any(|s| s == secret), "{secret}: {:?}", evidence.secrets);
    }
}

#[test]
fn credentials_in_both_directions_are_listed() {
    let server =
        Server::answering(|_| response(200, &["Set-Cookie: id=new%20session; Path=/"], ""));
    let mut http = open_with(&server.url, &json!({ "headers": { "X-Api-Key": "the-api-key" } }));
    let params = json!({
        "auth": { "basic": "ann:the-password" },
        "headers": { "Cookie": "a=first-cookie; pin=1234; b=onlyletters", "Proxy-Authorization": "Bearer proxy-token" },
    });
    let evidence = http.scenario("/", &params).unwrap().evidence;
    assert_lists(
        &evidence,
        &["Basic YW5uOnRoZS1wYXNzd29yZA==", "YW5uOnRoZS1wYXNzd29yZA==", "the-password"],
    );
    assert_lists(
        &evidence,
        &["the-api-key", "first-cookie", "pin=1234", "b=onlyletters", "proxy-token"],
    );
    assert_lists(&evidence, &["new%20session", "new session"]);

    let evidence = send(&mut http, "/").unwrap().evidence;
    assert!(evidence.command.unwrap().contains("cookie: id=[REDACTED]"));
}

#[test]
fn errors_list_them_too() {
    let server = Server::raw(|_, _| false);
    let with_login = server.url.replace("//", "//ann:the%2Dsecret@");
    for text in [
        &with_login,
        &format!("GET {with_login} and more"),
        "curl --unknown -H 'Authorization: Bearer the-secret' /",
        "curl / -u ann:the-secret | jq",
        "curl / -b id=the-secret",
    ] {
        assert_lists(&send(&mut open(&server.url), text).unwrap_err().evidence, &["the-secret"]);
    }
    let error = open(&with_login).verify("DELETE /", &json!({})).unwrap_err();
    assert_lists(&error.evidence, &["the-secret"]);
}

#[test]
fn short_credentials_are_masked_where_they_stand() {
    let headers = ["Set-Cookie: role=zq", "Location: http://ann:zq@localhost/"];
    let server = Server::answering(move |_| response(200, &headers, "role: customer"));
    let mut http = open(&server.url);
    send(&mut http, "/").unwrap();
    let line = "curl / -u ann:zq -b 'pin=zq; zq' -H 'X-Api-Key: zq' -e http://zq@localhost/ \
                -H 'Proxy-Authorization: zq zq' -H 'Accept: text/csv'";
    let seen = send(&mut http, line).unwrap();
    assert_eq!(seen.json()["cookies"]["role"], "zq");
    assert_eq!(seen.json()["headers"]["set-cookie"], "role=zq");
    let (command, output) = (seen.evidence.command.unwrap(), seen.evidence.output.unwrap());
    assert!(!command.contains("zq") && !output.contains("zq"), "{command}\n{output}");
    for kept in ["Basic [REDACTED]'", "pin=[REDACTED]; [REDACTED]; role=[REDACTED]", "text/csv"] {
        assert!(command.contains(kept), "{command}");
    }
    assert!(output.ends_with("http://ann:[REDACTED]@localhost/\n\nrole: customer"), "{output}");
}

#[test]
fn a_text_that_is_refused_is_shown_without_them() {
    for text in [
        "curl /books -u ann:zq --retry 3",
        "curl /books -uzq: | jq",
        r#"curl /books -H "X-Token: zq\"zq" -b id=zq --retry 3"#,
        "GET http://ann:zq@localhost:port/books",
        "GET ann:zq@localhost/books",
    ] {
        let error = send(&mut open("http://localhost"), text).unwrap_err();
        let shown = format!("{}: {}", error.evidence.command.unwrap(), error.message);
        assert!(shown.contains("/books") && !shown.contains("zq"), "{shown}");
    }
}
