//! Messages, statuses, streams and deadlines.

use super::{ERR, FAIL, FROM_FILES, LATE, PASS, call, play, project, verify};

#[test]
fn values_come_back_exact_by_either_reflection_and_from_files() {
    let full = r#"
        message.title = 'say "{{random.uuid}}", ü'
        message.id = 9007199254740993
        message.serial = '18446744073709551615'
        message.views = '18446744073709551614'
        message.prices = { low = -9223372036854775808 }
        message.copiesLeft = '3'
        message.signed = 'true'
        message.state = 'SOLD'
        message.weight = 0.1
        message.cover = 'AP8='
        message.printed = '2024-02-29T12:00:00Z'
        capture = { serial = 'json.serial' }
        expect = [
          'json.id == 9007199254740993', 'json.id != 9007199254740992',
          'json.views == 18446744073709551614', 'json.prices.low == -9223372036854775808',
          'json.copies_left == 3', 'json.signed == true', "json.state == 'SOLD'",
          'json.weight == 0.1', "json.cover == 'AP8='", "json.printed == '2024-02-29T12:00:00Z'",
        ]"#;
    let again =
        "message = { serial = '{{serial}}' }\nexpect = ['json.serial == 18446744073709551615']";
    let defaults = r#"expect = [
          'json.copies_left == 0', 'json.signed == false', "json.title == ''", 'json.tags == []',
          "json.state == 'DRAFT'", 'json.isbn not exists', 'json.sequel not exists',
        ]"#;
    let cases = [
        (call("Echo", full) + &verify("Echo", again), PASS, "grpcurl -emit-defaults -plaintext"),
        (verify("Echo", defaults), PASS, ""),
        (verify("Echo", "expect = ['json.signed not exists']"), FAIL, "false"),
    ];
    play("app.py", "", &cases);
    play("app.py --reflection v1", "", &cases);
    play("app.py --like-node", "", &cases);
    play("app.py --reflection none", FROM_FILES, &cases)
        .read("transcript.md")
        .split_once("-import-path proto -proto shop/books.proto")
        .expect("the line names the files");
}

#[test]
fn a_status_other_than_ok_fails_unless_it_is_expected() {
    let missing =
        |expect: &str| call("Echo", &format!("message.title = 'missing'\nexpect = [{expect}]"));
    let expected = r#""code == 'NOT_FOUND'", "error.message == 'no such café: 100%'", "error.details[0].text == 'try later'""#;
    let packed = "message.extra = { '@type' = 'type.googleapis.com/shop.Note', text = 'in' }";
    play(
        "app.py",
        "",
        &[
            (missing(expected), PASS, ""),
            (missing(""), FAIL, "NOT_FOUND"),
            (missing("'code exists'"), FAIL, "NOT_FOUND"),
            (missing(r#""code != 'INTERNAL'""#), FAIL, "NOT_FOUND"),
            (missing(r#""code == 'NOT_FOUND'", 'json.title not exists'"#), FAIL, "ended with"),
            (
                call("Echo", "message.title = 'note'\nexpect = [\"json.extra.text == 'packed'\"]"),
                PASS,
                "",
            ),
            (call("Echo", &format!("{packed}\nexpect = [\"json.extra.text == 'in'\"]")), PASS, ""),
        ],
    );
}

#[test]
fn a_stream_is_read_to_its_status_or_to_the_messages_that_are_asked_for() {
    let list = |title: &str, keys: &str| {
        verify("List", &format!("message = {{ title = '{title}', copies_left = 2 }}\n{keys}"))
    };
    let both = "expect = ['messages[*].id == [0, 1]']";
    play(
        "app.py",
        FROM_FILES,
        &[
            (list("", both), PASS, ""),
            (list("missing", both), FAIL, "NOT_FOUND"),
            (
                list("missing", "expect = ['messages length == 2', \"code == 'NOT_FOUND'\"]"),
                PASS,
                "",
            ),
            (list("hang", &format!("receive = 2\n{both}")), PASS, "with no status"),
            (list("missing", "receive = 2\nexpect = [\"code == 'OK'\"]"), FAIL, "code"),
            (list("", &format!("receive = 3\n{both}")), FAIL, "complete"),
            (list("hang", &format!("receive = 3\ntimeout = '2s'\n{both}")), FAIL, "volume 1"),
            (list("hang", &format!("timeout = '2s'\n{both}")), LATE, "how many to `receive`"),
            (list("", "expect = ['json.title not exists']"), FAIL, "see `messages`"),
            (
                call("Add", "send = [{ id = 1 }, { id = 2 }]\nexpect = ['json.copies_left == 2']"),
                PASS,
                "",
            ),
        ],
    );
}

#[test]
fn a_deadline_is_observed_and_a_timeout_is_not() {
    let exceeded = "message.title = 'hang'\nexpect = [\"code == 'DEADLINE_EXCEEDED'\"]";
    let told = "message.title = 'deadline'\ndeadline = '10m'\ntimeout = '60m'\n\
                expect = ['json.copies_left near 600 +- 100']";
    play(
        "app.py",
        FROM_FILES,
        &[
            (call("Echo", &format!("{exceeded}\ndeadline = '200ms'")), PASS, "-max-time 0.2"),
            (call("Echo", &format!("{exceeded}\ntimeout = '1s'")), LATE, "did not end in time"),
            (call("Echo", told), PASS, ""),
            (call("Echo", "deadline = 'soon'"), ERR, "such as 200ms"),
        ],
    );
}

#[test]
fn an_answer_over_the_size_limit_is_an_error() {
    let large = |bytes: u32| {
        call("Echo", &format!("message = {{ title = 'large', copies_left = {bytes} }}"))
    };
    play(
        "app.py",
        "[limits]\nobservation_mib = 1",
        &[
            (large(2_000_000), ERR, "over the size limit"),
            // Only its base64 is too large.
            (large(900_000), ERR, "over the size limit"),
            (large(500_000), PASS, ""),
        ],
    );
}

#[test]
fn coverage_counts_the_methods_that_checks_which_held_have_called() {
    let cases = [call("Echo", ""), call("Count", ""), call("List", "message.title = 'missing'")];
    for settings in ["", FROM_FILES] {
        let sandbox = project("app.py", settings, &cases);
        sandbox.uat(&["run"]).exits(1);
        let ran = sandbox.uat(&["coverage", "--min", "51"]).exits(1);
        ran.says("2 of 4 methods (50%) in shop.Books");
    }
}

#[test]
fn a_compressed_answer_is_read_and_held_to_the_size_limit() {
    let packed = |how: &str, bytes: u32| {
        let expect = "expect = ['json.cover length == 4000']";
        call("Echo", &format!("message = {{ title = '{how}', copies_left = {bytes} }}\n{expect}"))
    };
    play(
        "app.py",
        "[limits]\nobservation_mib = 1",
        &[
            (packed("Gzip", 3000), PASS, ""),
            (packed("Deflate", 3000), PASS, ""),
            (packed("Gzip", 3_000_000), ERR, "over the size limit"),
        ],
    );
}

#[test]
fn text_serves_for_a_number_or_a_boolean() {
    let packed = "message = { weight = 'Infinity', extra = { '@type' = 'a/shop.Book', signed = '{{yes}}' } }\n\
                  expect = ['json.extra.signed == true', \"json.weight == 'Infinity'\"]";
    let cases = [
        call("Echo", packed),
        call(
            "List",
            "message.copies_left = 5\nreceive = '{{two}}'\nexpect = ['messages[*].id == [0, 1]']",
        ),
        verify("Count", "safe = '{{yes}}'"),
        verify("Count", "safe = '{{no}}'"),
    ];
    project("app.py", "", &cases)
        .uat(&["run", "--var", "two=2", "--var", "yes=true", "--var", "no=false"])
        .has_outcomes(&["US-1 pass", "US-2 pass", "US-3 pass", "US-4 fail VERIFIER_ERROR"])
        .says("NO_SIDE_EFFECTS");
}
