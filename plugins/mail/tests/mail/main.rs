//! The mail service, sent to by Python's smtplib, by Nodemailer and by hand-written lines.

mod clients;
mod conversation;
mod messages;

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use serde_json::{Value, json};
use uat_mail::Mail;
use uat_plugin_api::Context;
use uat_plugin_api::testing::Tester;

const ENVELOPE: &str =
    "EHLO app\r\nMAIL FROM:<shop@example.test>\r\nRCPT TO:<ann@example.test>\r\n";

struct Served {
    mail: Tester<Mail>,
    address: String,
}

fn serve() -> Served {
    let (mail, serving) = Tester::serve("mail", &json!({}), Context::default()).unwrap();
    Served { mail, address: serving.url.strip_prefix("smtp://").unwrap().to_owned() }
}

impl Served {
    /// Sends these bytes and no more, and gives the code of each answer.
    fn raw(&self, bytes: impl AsRef<[u8]>) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all(bytes.as_ref()).unwrap();
        let _ = stream.shutdown(Shutdown::Write);
        let mut answers = String::new();
        let _ = stream.read_to_string(&mut answers);
        let last_lines = answers.lines().filter(|it| it.as_bytes()[3] == b' ');
        last_lines.map(|it| &it[..3]).collect::<Vec<_>>().join(" ")
    }

    /// Sends one message to Ann.
    #[track_caller]
    fn send(&self, data: impl AsRef<[u8]>) {
        let lines = [ENVELOPE.as_bytes(), b"DATA\r\n", data.as_ref(), b"\r\n.\r\n"].concat();
        assert_eq!(self.raw(lines), "220 250 250 250 354 250");
    }

    #[track_caller]
    fn seen(&mut self, recipient: &str) -> Value {
        self.mail.verify(recipient, &json!({})).unwrap().json()
    }
}
