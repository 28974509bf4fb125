//! SMTP itself, and whose mail a check selects.

use std::net::TcpStream;

use serde_json::json;
use uat_plugin_api::service::Action;
use uat_plugin_api::{Context, Part, Verifier};

use super::{ENVELOPE, serve};

#[test]
fn a_message_counts_only_once_it_has_recipients_and_its_end() {
    let mut served = serve();
    assert_eq!(
        served.raw("HELO a\r\nRCPT TO:<a@b.test>\r\nDATA\r\nWHAT\r\nQUIT\r\n"),
        "220 250 503 503 502 221"
    );
    assert_eq!(served.raw(format!("{ENVELOPE}RSET\r\nDATA\r\n")), "220 250 250 250 250 503");
    assert_eq!(served.raw(format!("{ENVELOPE}DATA\r\nSubject: cut\r\n")), "220 250 250 250 354");
    assert_eq!(served.seen("")["count"], 0);
}

#[test]
fn a_refusal_of_tls_or_of_an_address_is_noted_on_the_check() {
    for (bytes, note) in [
        ("EHLO a\r\nSTARTTLS\r\n", "TLS"),
        ("\x16\x03\x01", "TLS"),
        ("MAIL FROM:<>\r\nRCPT TO:<a@@b>\r\n", "`RCPT TO:<a@@b>`, which is malformed"),
    ] {
        let mut served = serve();
        served.raw(bytes);
        let notes = served.mail.verify("", &json!({})).unwrap().evidence.notes;
        assert!(notes[0].contains(note), "{notes:?}");
    }
}

#[test]
fn a_recipient_matches_whatever_the_capitals_or_the_form_of_its_domain() {
    let mut served = serve();
    served.raw("mail from:<>\r\nrcpt to:<Zoë@xn--bcher-kva.test>\r\ndata\r\nSubject: a\r\n.\r\n");
    assert_eq!(served.seen("zoë@Bücher.test")["count"], 1);
    let other = served.mail.verify("zoe@bücher.test", &json!({})).unwrap();
    assert_eq!(other.json()["count"], 0);
    assert_eq!(other.evidence.notes, ["mail came for others, such as zoë@xn--bcher-kva.test"]);
}

#[test]
fn a_text_that_is_not_one_address_is_refused_and_so_is_an_empty_value() {
    let mut served = serve();
    for text in ["ann", "*@example.test", "Ann <ann@example.test>", "a@b.test,c@d.test"] {
        assert!(served.mail.verify(text, &json!({})).is_err(), "{text}");
    }
    assert!(served.mail.observe(vec![Part::value("")], &json!({}), true).is_err());
}

#[test]
fn a_stop_keeps_the_mail_and_a_reset_forgets_it() {
    let mut served = serve();
    served.send("Subject: one");
    served.mail.verifier.control(Action::Stop).unwrap();
    assert!(TcpStream::connect(&served.address).is_err());
    served.mail.verifier.control(Action::Start).unwrap();
    served.send("Subject: two");
    assert_eq!(served.seen("")["messages"][1]["subject"], "two");
    served.mail.verifier.reset(&Context::default(), None).unwrap();
    assert_eq!(served.seen(""), json!({ "count": 0, "messages": [] }));
}
