//! Writes a check as a wscat line that a person can paste.

use uat_shell::quote;
use ureq::http::header::{COOKIE, SEC_WEBSOCKET_PROTOCOL};

use super::handshake::Handshake;
use super::outgoing::Outgoing;
use crate::redact;

impl Handshake {
    /// Credentials are masked.
    pub fn wscat_line(&self, outgoing: &Outgoing) -> String {
        let mut line = String::from("npx wscat");
        let mut option = |name: &str, value: &str| line.extend([" ", name, " ", &quote(value)]);
        option("-c", &self.url());
        for (name, value) in self.request.headers.iter().filter(|(name, _)| *name != COOKIE) {
            let value = String::from_utf8_lossy(value.as_bytes());
            if name == SEC_WEBSOCKET_PROTOCOL {
                value.split(',').for_each(|offered| option("-s", offered.trim()));
            } else {
                option("-H", &format!("{name}: {}", redact::header(name.as_str(), &value)));
            }
        }
        if let Some(cookies) = &self.cookies {
            option("-H", &format!("cookie: {}", redact::header("cookie", cookies)));
        }
        let (tls, is_secure) = (&self.request.tls, self.request.url.scheme() == "https");
        let key = tls.key.as_ref().or(tls.cert.as_ref());
        for (name, file) in
            [("--ca", tls.ca.as_ref()), ("--cert", tls.cert.as_ref()), ("--key", key)]
        {
            if let Some(file) = file.filter(|_| is_secure) {
                option(name, &file.to_string_lossy());
            }
        }
        let texts = outgoing.messages.iter().filter(|it| it.is_text());
        texts.filter_map(|it| it.to_text().ok()).for_each(|text| option("-x", text));
        if tls.insecure && is_secure {
            line.push_str(" -n");
        }
        if outgoing.messages.iter().any(tungstenite::Message::is_binary) {
            line.push_str(" # wscat cannot send the binary messages");
        }
        line
    }
}
