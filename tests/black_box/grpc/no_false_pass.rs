//! What must not be sent, and answers that must not be judged.

use super::{ERR, FAIL, FROM_FILES, LATE, PASS, STRICT, call, play, project, verify};

#[test]
fn a_request_that_does_not_fit_is_refused_with_its_place() {
    let refused = |keys, why| (call("Echo", keys), ERR, why);
    play(
        "app.py",
        "",
        &[
            refused("message.titel = 'a'", "no field `titel`; did you mean `title`?"),
            refused("message.sequel.nope = 1", "`message.sequel`: shop.Book has no field `nope`"),
            refused("message.state = 'LOST'", "`message.state`"),
            refused("message.copies_left = 3000000000", "`message.copies_left`"),
            refused("message.copies_left = 1.5", "`message.copies_left`"),
            refused("message.id = 9007199254740993.0", "too large to be exact"),
            refused("message = { copies_left = 1, copiesLeft = 2 }", "are the same field"),
            refused("message.weight = '1e40'", "`message.weight`: the number is out of range"),
            refused("message.length = '-1e400'", "`message.length`: the number is out of range"),
            refused(
                "message.extra = { '@type' = 'a/shop.Book', id = 9007199254740993.0 }",
                "`message.extra.id`",
            ),
            refused(
                "message.extra = { '@type' = 'a/google.protobuf.FloatValue', value = '1e40' }",
                "out of range",
            ),
            refused("message = '{}'", "expected a map"),
            refused("send = [{}]", "takes one request"),
            refused("receive = 1", "does not apply"),
            refused("metadata.x-a = \"a\\r\\nb: c\"", "printable ASCII"),
            refused("metadata.grpc-timeout = '1H'", "belongs to the protocol"),
            (
                call("Ecko", "expect = [\"code == 'UNIMPLEMENTED'\"]"),
                ERR,
                "did you mean `shop.Books/Echo`?",
            ),
        ],
    );
}

#[test]
fn a_read_only_check_calls_only_what_is_marked_or_said_to_be_safe() {
    let nothing_added = "expect = ['json.copies_left == 0']";
    for settings in ["", FROM_FILES] {
        play(
            "app.py",
            settings,
            &[
                (verify("Add", "expect = ['json.copies_left == 1']"), ERR, "NO_SIDE_EFFECTS"),
                (
                    call("Add", "within = '5s'\nexpect = ['json.copies_left == 1']"),
                    ERR,
                    "NO_SIDE_EFFECTS",
                ),
                (verify("Count", nothing_added), ERR, "NO_SIDE_EFFECTS"),
                (verify("Count", &format!("safe = true\n{nothing_added}")), PASS, "is trusted"),
            ],
        );
    }
}

#[test]
fn an_answer_that_breaks_the_protocol_is_never_judged() {
    let answer = |method, title| call(method, &format!("message.title = '{title}'"));
    let mut cases = vec![
        (answer("Echo", "none"), ERR, "OK with 0 messages"),
        (answer("Echo", "two"), ERR, "OK with 2 messages"),
    ];
    for method in ["Echo", "List"] {
        cases.push((answer(method, "sound"), PASS, ""));
        cases.extend(
            [
                ("no trailers", "no grpc-status"),
                ("no status", "no grpc-status"),
                ("early status", "no grpc-status"),
                ("bad status", "bad grpc-status"),
                ("reset", "status"),
                ("hang up", ""),
                ("cut", "in the middle of a message"),
                ("garbage", "cannot read the answer as shop.Book"),
                ("proxy", "not gRPC: HTTP 503"),
            ]
            .map(|(title, why)| (answer(method, title), ERR, why)),
        );
    }
    play("broken.py", FROM_FILES, &cases);
}

#[test]
fn a_server_that_is_not_grpc_does_not_give_the_code_unavailable() {
    let case = call("Echo", "expect = [\"code == 'UNAVAILABLE'\"]");
    let server = "-m http.server --bind 127.0.0.1 {{port}}";
    play(server, FROM_FILES, &[(case, ERR, "Is it a gRPC server")]);
}

#[test]
fn a_fields_name_in_camel_case_does_not_pass_for_absent() {
    let absent = |method, path: &str| {
        let message = "message = { copies_left = 1, sequel = {} }";
        verify(method, &format!("{message}\nexpect = ['{path} not exists']"))
    };
    let mut cases = vec![(absent("Echo", "json..password"), PASS, "")];
    cases.push((absent("Echo", "json..copiesLeft"), FAIL, "observed as `copies_left`"));
    for (method, path) in [
        ("Echo", "json.copiesLeft"),
        ("Echo", "json.sequel.copiesLeft"),
        ("List", "messages[*].copiesLeft"),
        ("List", "messages first.copiesLeft"),
    ] {
        cases.push((absent(method, path), FAIL, r#"did you mean \"copies_left\"?"#));
    }
    play("app.py", "", &cases);
    play("app.py", FROM_FILES, &cases);
}

#[test]
fn a_server_that_never_speaks_is_neither_slow_nor_quiet() {
    let slow = "deadline = '50ms'\ntimeout = '500ms'\nexpect = [\"code == 'DEADLINE_EXCEEDED'\"]";
    let quiet = "receive = 1\ntimeout = '500ms'\nexpect = ['complete == false']";
    let cases = [call("Echo", slow), call("List", quiet)];
    play("mute.py", FROM_FILES, &cases.map(|it| (it, LATE, "does not speak HTTP/2")));
}

#[test]
fn a_required_field_must_be_there_in_both_directions() {
    let nested = "message = { title = 'a', copies_left = 1, sequel = {} }";
    play(
        "app.py",
        STRICT,
        &[
            (call("Echo", "message = { title = '', copies_left = 1 }"), PASS, ""),
            (call("Echo", "message.title = 'a'"), ERR, "shop.Answer.copies_left is missing"),
            (call("Echo", "message.copies_left = 1"), ERR, "shop.Query.title is missing"),
            (call("Echo", ""), ERR, "shop.Query.title is missing"),
            (call("Echo", nested), ERR, "shop.Query.title is missing"),
        ],
    );
}

#[test]
fn a_method_that_is_unimplemented_is_not_covered() {
    let ending = |method, code: &str| {
        call(method, &format!("message.title = 'missing'\nexpect = [\"code == '{code}'\"]"))
    };
    let cases = [ending("Echo", "NOT_FOUND"), ending("Gone", "UNIMPLEMENTED")];
    let sandbox = project("app.py", STRICT, &cases);
    sandbox.uat(&["run"]).exits(0);
    let table =
        "METHOD           MET  SEEN\nshop.Books/Echo  yes  NOT_FOUND\nshop.Books/Gone  NO\n";
    sandbox.uat(&["coverage"]).says("1 of 2 methods").says(table);
    sandbox.uat(&["coverage", "--json"]).says("DATA_LOSS");
}
