//! Hands one message of plain text to an SMTP server.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use crate::error::{Error, Result};

const SENDER: &str = "receipts@bookshop.test";

pub fn send(server: &str, to: &str, subject: &str, text: &str) -> Result<()> {
    let stream = TcpStream::connect(server.trim_start_matches("smtp://"))?;
    stream.set_read_timeout(Some(Duration::from_secs(10)))?;
    let headers = format!("From: {SENDER}\nTo: {to}\nSubject: {subject}\nMIME-Version: 1.0");
    let message = format!("{headers}\nContent-Type: text/plain; charset=utf-8\n\n{text}");
    let lines = [
        "HELO bookshop.test".to_owned(),
        format!("MAIL FROM:<{SENDER}>"),
        format!("RCPT TO:<{to}>"),
        "DATA".to_owned(),
        message.replace("\n.", "\n..").replace('\n', "\r\n") + "\r\n.",
        "QUIT".to_owned(),
    ];
    let mut answers = BufReader::new(&stream).lines();
    for line in lines {
        // The last line of an answer has no hyphen after its code.
        let is_last = |it: &String| it.as_bytes().get(3) != Some(&b'-');
        let answer = answers.find(|it| it.as_ref().map_or(true, is_last)).transpose()?;
        if !answer.as_ref().is_some_and(|it| it.starts_with(['2', '3'])) {
            return Err(Error::fault(format!("the mail server answered {answer:?}")));
        }
        (&stream).write_all(format!("{line}\r\n").as_bytes())?;
    }
    Ok(())
}
