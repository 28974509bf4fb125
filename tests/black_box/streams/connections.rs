//! Opening and closing a WebSocket connection.

use std::net::TcpListener;

use uat_tests::{Certificates, Sandbox};

use super::{chat, checks, get, project, project_with};
use crate::recipes::{step, story};

fn is_user(user: &str, keys: &str) -> String {
    chat(&format!(
        "send = ['who'], receive = 1, expect = [\"messages[0].json.user == '{user}'\"], {keys}"
    ))
}

#[test]
fn the_handshake_has_the_cookies_of_http_and_they_stay_secret() {
    let login =
        |kind: &str, user: &str| format!("{{ kind = '{kind}', text = '/login?user={user}' }}");
    let private = |keys: &str| format!("{{ kind = 'websocket', text = '/private', {keys} }}");
    let three = [
        login("admin", "bob"),
        is_user("ann", ""),
        is_user("bob", "connection = 'b', cookies = 'admin'"),
        is_user("nobody", "connection = 'n', cookies = false"),
    ];
    let sandbox = project_with(
        "",
        "[verifiers.admin]\nplugin = 'http'\n",
        &[
            format!("setup = [{}]\n", login("http", "ann")),
            story("three", &checks(&three, &[])),
            story("anew", &checks(&[login("http", "cy"), is_user("cy", "")], &[])),
            story(
                "refused",
                &checks(&[], &[private("cookies = false, expect = ['status == 401']")]),
            ),
            story("unmeant", &checks(&[private("cookies = false")], &[])),
            story("mixed", &checks(&[chat(""), chat("cookies = 'admin'")], &[])),
            story("unknown", &checks(&[chat("cookies = 'admni'")], &[])),
        ],
    );
    let own = story("own", &checks(&[login("http", "dee"), is_user("dee", "")], &[]));
    sandbox.write("recipes/s.toml", format!("id = 's'\ntitle = 'S'\n[verifiers.http]\n{own}"));
    let ran = sandbox.uat(&["run"]).has_outcomes(&[
        "r/setup pass",
        "three pass",
        "anew pass",
        "refused pass",
        "unmeant fail EXPECTATION",
        "mixed fail VERIFIER_ERROR",
        "unknown fail VERIFIER_ERROR",
        "own pass",
    ]);
    let record = ran.read("run.json");
    assert!(!record.contains("s3cr3t") && record.contains("npx wscat -c ws://"), "{record}");
}

#[test]
fn headers_and_subprotocols_are_sent() {
    let keys = r#"headers = { X-Team = 'red' }, auth = { bearer = 'tok-0123456789' }, subprotocols = ['chat.v1', 'chat.v2'], send = ['who'], receive = 1, expect = ["subprotocol == 'chat.v2'", "messages[0].json['x-team'] == 'red'", "messages[0].json.origin == '{{url}}'", "messages[0].json.authorization length == 21"]"#;
    let ran = project(&[
        story("chosen", &checks(&[chat(keys)], &[])),
        story("none", &checks(&[chat("subprotocols = ['chat.v1']")], &[])),
    ])
    .uat(&["run"])
    .has_outcomes(&["chosen pass", "none fail VERIFIER_ERROR"]);
    assert!(!ran.read("run.json").contains("tok-0123456789"));
}

#[test]
fn either_side_closes_with_a_code_and_a_scenario_then_connects_again() {
    let heard = || get("/", "within = '20s', expect = ['json.clients == 0']");
    let by_server = r#"send = ['bye'], receive = 'all', expect = ['close.code == 4001', "close.reason == 'done'", 'messages length == 1']"#;
    let echo = || chat("send = ['a'], receive = 1");
    project(&[
        step(
            "client",
            &checks(
                &[chat("close = 4002")],
                &[get("/", "within = '20s', expect = ['json.closes == [4002]']")],
            ),
        ),
        step("server", &checks(&[chat(by_server), echo()], &[])),
        story("broken", &checks(&[chat("send = ['drop'], receive = 'all'")], &[])),
        story("gone", &checks(&[chat("send = ['bye']"), heard(), echo()], &[])),
    ])
    .uat(&["run"])
    .has_outcomes(&[
        "r/client pass",
        "r/server pass",
        "broken fail EXPECTATION",
        "gone fail VERIFIER_ERROR",
    ]);
}

#[test]
fn tls_checks_the_server_and_shows_a_client_certificate() {
    let files = Certificates::new();
    let [ca, server_cert, server_key, cert, key] =
        [&files.ca, &files.server_cert, &files.server_key, &files.client_cert, &files.client_key]
            .map(|it| it.display());
    let client = format!(
        "plugin = 'websocket'\nurl = 'wss://localhost:{{{{port}}}}'\ncert = '{cert}'\nkey = '{key}'"
    );
    let settings = format!(
        "ready = {{ kind = 'careless', text = '/chat', expect = ['status == 101'] }}\n[verifiers.trusting]\n{client}\nca = '{ca}'\n[verifiers.careless]\n{client}\ninsecure = true\n[verifiers.wary]\n{client}\n"
    );
    let long = "x".repeat(400_000);
    let echo = |kind| {
        let keys = format!(
            "send = ['{long}'], receive = 1, expect = ['messages[0].text length == 400000']"
        );
        story(kind, &checks(&[format!("{{ kind = '{kind}', text = '/chat', {keys} }}")], &[]))
    };
    project_with(
        &format!("{ca} {server_cert} {server_key}"),
        &settings,
        &["trusting", "careless", "wary"].map(echo),
    )
    .uat(&["run"])
    .has_outcomes(&["trusting pass", "careless pass", "wary fail VERIFIER_ERROR"])
    .says("set `ca`");
}

#[test]
fn a_server_that_never_answers_is_a_timeout() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let check = format!(
        "{{ kind = 'websocket', text = 'ws://{}', timeout = '200ms' }}",
        silent.local_addr().unwrap()
    );
    Sandbox::new()
        .file(
            "recipes/r.toml",
            format!("id = 'r'\ntitle = 'R'\n{}", story("a", &checks(&[check], &[]))),
        )
        .uat(&["run"])
        .has_outcomes(&["a fail TIMEOUT"])
        .says("an answer to the handshake");
}

#[test]
fn tokens_in_a_query_or_among_subprotocols_stay_secret() {
    let scenario = [
        get(
            "/?access_token=a1-s3cr3t-0123&page=plain-0123",
            "query = { apiKey = 'a2/s3cr3t 0123', token = 'zq7' }",
        ),
        chat(
            "query = { authToken = 'a3-s3cr3t-0123' }, subprotocols = ['chat.v2', 'bearer.a4-s3cr3t-0123', 'access_token', 'a5-s3cr3t-0123', 'a6s3cr3t0123456789']",
        ),
    ];
    let ran = project(&[story("told", &checks(&scenario, &[]))]).uat(&["run", "-v"]).exits(0);
    let files = ["run.json", "events.jsonl", "transcript.md", "report.html"].map(|it| ran.read(it));
    for shown in files.iter().chain([&ran.stdout]) {
        assert!(!shown.contains("s3cr3t") && !shown.contains("zq7"), "{shown}");
    }
    ran.says("page=plain-0123").says("-s chat.v2");
}
