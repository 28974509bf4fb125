//! What cannot be seen does not pass for absent.

use super::{FAIL, PASS, STRICT, call, play};

fn expecting(method: &str, keys: &str, expectation: &str) -> String {
    call(method, &format!("{keys}\nexpect = [{expectation:?}]"))
}

#[test]
fn a_name_in_another_case_or_with_a_slip_is_not_absent() {
    let echo = |expectation| expecting("Echo", "message.isbn = 'x'", expectation);
    play(
        "app.py",
        "",
        &[
            (echo("trailers.X-Session-Token not exists"), FAIL, "in lower case"),
            (echo("metadata.Content-Type not exists"), FAIL, "in lower case"),
            (echo("metadata keys not contains 'Content-Type'"), FAIL, "in lower case"),
            (echo("trailers.grpc-status not exists"), FAIL, "observed as `code`"),
            (echo("trailers.X-Debug not exists"), PASS, ""),
            (echo("json.copies_lef not exists"), FAIL, "did you mean"),
            (echo("json..ISBN not exists"), FAIL, "spelt nearly so"),
            (echo("json keys not contains 'copiesLeft'"), FAIL, "observed as `copies_left`"),
            (echo("every json keys != 'copiesLeft'"), FAIL, "observed as `copies_left`"),
            (echo("json keys not contains 'copies_lef'"), PASS, ""),
            (echo("json.titles not exists"), PASS, ""),
        ],
    );
}

#[test]
fn a_name_that_the_type_lacks_is_not_absent_at_any_depth() {
    let echo = |expectation| expecting("Echo", "", expectation);
    let list = |expectation| expecting("List", "", expectation);
    let note = |expectation| expecting("Echo", "message.title = 'note'", expectation);
    let refused = "message.title = 'missing'\nexpect = [\"code != 'OK'\", 'error.text not exists']";
    let cases = [
        (echo("json.copys_lft not exists"), FAIL, "shop.Book has no field"),
        (echo("json.sequel.sequel.coppies_lfet not exists"), FAIL, "did you mean"),
        (echo("json.password not exists"), FAIL, "keys not contains"),
        (echo("json.printed.seconds not exists"), FAIL, "Timestamp has no field"),
        (echo("json.prices.low.amount not exists"), FAIL, "has no field"),
        (list("messages[*].password not exists"), FAIL, "shop.Book has no field"),
        (list("messages[?@.password] is empty"), FAIL, "shop.Book has no field"),
        (call("Echo", refused), FAIL, "only details, message"),
        (echo("json keys not contains 'password'"), PASS, ""),
        (echo("json.sequel.sequel.isbn not exists"), PASS, ""),
        (echo("json.prices.low not exists"), PASS, ""),
        (note("json.extra.password not exists"), PASS, ""),
    ];
    play("app.py", "", &cases);
}

#[test]
fn a_field_that_the_descriptors_lack_may_be_the_one_that_is_denied() {
    let keys = "message = { title = 'a', copies_left = 1, signed = true }";
    let echo = |expectation| expecting("Echo", keys, expectation);
    play(
        "app.py",
        STRICT,
        &[
            (echo("json.signed not exists"), FAIL, "shop.Answer has no field"),
            (echo("json keys not contains 'signed'"), FAIL, "may be this one"),
            (echo("json.isbn not exists"), PASS, ""),
            (echo("error not exists"), PASS, ""),
        ],
    );
}

#[test]
fn an_extension_is_not_absent_under_its_own_name() {
    let keys = "message = { title = 'a', copies_left = 1, sequel.title = 'b' }";
    let echo = |expectation| expecting("Echo", keys, expectation);
    let cases = [
        (echo("json['[shop.next]'].title == 'b'"), PASS, ""),
        (echo("json keys not contains 'next'"), FAIL, "observed as `[shop.next]`"),
    ];
    play("app.py", STRICT, &cases);
}

#[test]
fn what_follows_the_received_messages_is_not_absent() {
    let keys = "message = { title = 'missing', copies_left = 5 }\nreceive = 2";
    let left = |expectation| expecting("List", keys, expectation);
    play(
        "app.py",
        "",
        &[
            (left("messages[2] not exists"), FAIL, "left the stream there"),
            (left("messages[2:] is empty"), FAIL, "left the stream there"),
            (left("messages[-3].id not exists"), FAIL, "left the stream there"),
            (left("code not exists"), FAIL, "not read to its end"),
            (left("error not exists"), FAIL, "not read to its end"),
            (left("trailers not exists"), FAIL, "not read to its end"),
            (left("messages[1].isbn not exists"), PASS, ""),
            (expecting("List", "message.copies_left = 2", "messages[2] not exists"), PASS, ""),
        ],
    );
}
