//! Messages of unusual shapes.

use serde_json::{Value, json};

use super::serve;

fn read(data: impl AsRef<[u8]>) -> Value {
    let mut served = serve();
    served.send(data);
    served.seen("")["messages"][0].take()
}

#[test]
fn a_message_of_only_html_has_text_too_and_one_of_only_text_has_no_html() {
    let html =
        read("Content-Type: text/html\r\n\r\n<p>A &amp; B</p><a href=#top></a><A HREF='/a'>x</A>");
    assert!(html["text"].as_str().unwrap().starts_with("A & B"), "{html}");
    assert_eq!(html["links"], json!(["/a"]));
    let text = read("Subject: s\r\n\r\n(http://localhost:5173/reset?token=a.b-c_d)");
    assert_eq!(text["html"], Value::Null);
    assert_eq!(text["links"], json!(["http://localhost:5173/reset?token=a.b-c_d"]));
}

#[test]
fn other_character_sets_are_decoded() {
    let message = read(
        b"Subject: =?ISO-2022-JP?B?GyRCRnxLXBsoQg==?=\r\nContent-Type: text/plain; charset=windows-1252\r\n\r\n\x80 5",
    );
    assert_eq!((&message["subject"], &message["text"]), (&json!("日本"), &json!("€ 5\n")));
}

#[test]
fn a_message_with_no_header_is_all_text_and_is_from_its_envelope() {
    let message = read("Your code is 1234\r\nBye");
    assert_eq!(message["text"], "Your code is 1234\nBye\n");
    assert_eq!(message["from"], "shop@example.test");
}

#[test]
fn an_attachment_of_text_shows_it() {
    let message = read(
        "Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\nHi\r\n--b\r\nContent-Type: text/csv\r\n\
         Content-Disposition: attachment; filename=a.csv\r\n\r\n1,2\r\n--b--",
    );
    let csv = json!({ "name": "a.csv", "type": "text/csv", "size": 3, "text": "1,2" });
    assert_eq!((&message["text"], &message["attachments"]), (&json!("Hi"), &json!([csv])));
}

#[test]
fn one_that_is_too_large_or_broken_is_counted_and_marks_the_list_as_cut() {
    let large = format!("Subject: s\r\n\r\n{}", "x".repeat(uat_listener::LARGEST_ARRIVAL));
    for data in [&large, "Content-Transfer-Encoding: base64\r\n\r\n!!! not base64 !!!"] {
        let mut served = serve();
        served.send(data);
        let seen = served.mail.verify("ann@example.test", &json!({})).unwrap();
        assert_eq!(seen.json()["count"], 1);
        assert_eq!(seen.evidence.truncated, ["messages"]);
    }
}

#[test]
fn messages_nested_without_end_do_not_end_the_server() {
    let mut served = serve();
    served.send("Content-Type: message/rfc822\r\n\r\n".repeat(200_000) + "Subject: s\r\n\r\nx");
    assert_eq!(served.seen("")["count"], 1);
}
