//! The server's side of an SMTP conversation. `smtp-proto` reads the commands.

use std::io;

use smtp_proto::{AUTH_CRAM_MD5, AUTH_LOGIN, Request};
use uat_listener::{Client, LARGEST_ARRIVAL, Protocol};

use crate::mailbox::Mailbox;

/// RFC 4954 asks for 12,288 bytes in a line of AUTH.
const LINE_BYTES: usize = 16 * 1024;
const RECIPIENTS: usize = 10_000;

const OK: &str = "250 2.0.0 OK";
const EXTENSIONS: &str = "250-localhost\r\n250-8BITMIME\r\n250-SMTPUTF8\r\n250-PIPELINING\r\n\
    250-ENHANCEDSTATUSCODES\r\n250 AUTH PLAIN LOGIN CRAM-MD5 XOAUTH2";
const TLS: &str = "TLS; switch it off in the app's mail settings";

pub struct Envelope {
    pub from: String,
    pub to: Vec<String>,
}

pub fn converse(client: &mut Client, mailbox: &Mailbox) -> io::Result<()> {
    say(client, "220 localhost ESMTP uat")?;
    if client.opens_tls()? {
        mailbox.refused(TLS);
        return Ok(());
    }
    let mut envelope = None::<Envelope>;
    loop {
        let line = client.line(LINE_BYTES)?;
        if line.len() == LINE_BYTES {
            mailbox.refused("a command that was too long");
            return say(client, "500 5.5.2 The line is too long");
        }
        if !line.ends_with(b"\n") {
            return Ok(());
        }
        let answer = match Request::parse(&mut line.iter()) {
            Ok(greeting @ (Request::Ehlo { .. } | Request::Helo { .. })) => {
                envelope = None;
                if matches!(greeting, Request::Ehlo { .. }) { EXTENSIONS } else { "250 localhost" }
            }
            Ok(Request::Auth { mechanism, initial_response }) => {
                authenticate(client, mechanism, !initial_response.is_empty())?
            }
            Ok(Request::Mail { from }) => {
                envelope = Some(Envelope { from: from.address.into_owned(), to: Vec::new() });
                OK
            }
            Ok(Request::Rcpt { to }) => match &mut envelope {
                Some(envelope) if envelope.to.len() < RECIPIENTS => {
                    envelope.to.push(to.address.into_owned());
                    OK
                }
                Some(_) => {
                    mailbox.missed("a message had too many recipients");
                    "452 4.5.3 Too many recipients"
                }
                None => "503 5.5.1 MAIL comes first",
            },
            Ok(Request::Data) => match envelope.take_if(|it| !it.to.is_empty()) {
                Some(envelope) => {
                    say(client, "354 Go on, and end with a line that is one dot")?;
                    mailbox.deliver(envelope, read_data(client)?.as_deref());
                    OK
                }
                None => "503 5.5.1 RCPT comes first",
            },
            Ok(Request::Rset) => {
                envelope = None;
                OK
            }
            Ok(Request::Noop { .. }) => OK,
            Ok(Request::Vrfy { .. }) => "252 2.0.0 Any address is taken",
            Ok(Request::Quit) => return say(client, "221 2.0.0 Bye"),
            Ok(Request::StartTls) => {
                mailbox.refused(TLS);
                "454 4.7.0 There is no TLS here"
            }
            Ok(_) | Err(smtp_proto::Error::UnknownCommand) => "502 5.5.1 Not implemented",
            Err(_) => {
                // Any other line may hold a password.
                let line = String::from_utf8_lossy(&line);
                if ["MAIL", "RCPT"].iter().any(|it| line.to_ascii_uppercase().starts_with(it)) {
                    mailbox.refused(&format!("`{}`, which is malformed", line.trim()));
                }
                "501 5.5.4 The command is malformed"
            }
        };
        say(client, answer)?;
    }
}

/// Goes through the motions of a mechanism, and takes any credentials. None is kept.
fn authenticate(client: &mut Client, mechanism: u64, has_begun: bool) -> io::Result<&'static str> {
    // In base64: `Username:`, `Password:` and `<1.1@localhost>`.
    let challenges: &[&str] = match mechanism {
        AUTH_LOGIN => &["VXNlcm5hbWU6", "UGFzc3dvcmQ6"],
        AUTH_CRAM_MD5 => &["PDEuMUBsb2NhbGhvc3Q+"],
        _ => &[""],
    };
    for challenge in &challenges[usize::from(has_begun)..] {
        say(client, &format!("334 {challenge}"))?;
        if client.line(LINE_BYTES)?.trim_ascii() == b"*" {
            return Ok("501 5.7.0 Cancelled");
        }
    }
    Ok("235 2.7.0 Accepted")
}

/// The message, or nothing if it is too large to hold. It is read to its end either way.
fn read_data(client: &mut Client) -> io::Result<Option<Vec<u8>>> {
    let (mut data, mut starts_a_line) = (Some(Vec::new()), true);
    loop {
        let piece = client.line(LINE_BYTES)?;
        let text = match &piece[..] {
            [] => return Err(io::ErrorKind::UnexpectedEof.into()),
            b".\r\n" | b".\n" if starts_a_line => return Ok(data),
            [b'.', rest @ ..] if starts_a_line => rest,
            whole => whole,
        };
        starts_a_line = piece.ends_with(b"\n");
        data.take_if(|it| it.len() + text.len() > LARGEST_ARRIVAL);
        if let Some(data) = &mut data {
            data.extend_from_slice(text);
        }
    }
}

fn say(client: &mut Client, answer: &str) -> io::Result<()> {
    client.send(format!("{answer}\r\n").as_bytes())
}
