//! Two real clients send the same receipt, three ways each.

use std::process::Command;

use serde_json::json;

use super::serve;

#[test]
fn pythons_smtplib_signs_in_and_its_messages_are_decoded() {
    assert_receipts_arrive("python3", "send.py");
}

#[test]
fn nodemailer_signs_in_and_its_messages_are_decoded() {
    assert_receipts_arrive("node", "send.mjs");
}

#[track_caller]
fn assert_receipts_arrive(program: &str, script: &str) {
    let mut served = serve();
    let script = format!("{}/tests/mail/{script}", env!("CARGO_MANIFEST_DIR"));
    let sent = Command::new(program).args([&script, &served.address]).output().unwrap();
    assert!(sent.status.success(), "{}", String::from_utf8_lossy(&sent.stderr));

    assert_eq!(served.seen("audit@example.test")["count"], 3);
    assert_eq!(served.seen("bob@example.test")["count"], 0);
    let seen = served.seen("ann@example.test");
    assert_eq!(seen["count"], 3);
    let link = format!("https://shop.test/orders/7?token={}&x=1", "a".repeat(90));
    for message in seen["messages"].as_array().unwrap() {
        assert_eq!(message["from"], "shop@example.test");
        assert_eq!(message["headers"]["from"], "Bücher <shop@example.test>");
        let to = message["to"].to_string().to_lowercase();
        assert_eq!(to, r#"["ann@example.test","audit@example.test"]"#);
        let subject = format!("Ihre Quittung für {}ありがとう", "schöne Bücher, ".repeat(6));
        assert_eq!(message["subject"], subject);
        assert_eq!(message["text"], format!("Grüße, Ann!\n.\n.dot\nSee {link}.\n"));
        assert!(message["html"].as_str().unwrap().starts_with("<p>Grüße <a "), "{message}");
        assert_eq!(message["links"], json!(["https://shop.test/pay?a=1&b=2", link]));
        let pdf = json!({ "name": "Quittung ä.pdf", "type": "application/pdf", "size": 6 });
        assert_eq!(message["attachments"], json!([pdf]));
    }
}
