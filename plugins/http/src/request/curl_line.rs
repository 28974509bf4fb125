//! Writes a request as a curl line that a person can paste.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use uat_shell::quote;
use ureq::http::Method;
use ureq::http::header::{ACCEPT_ENCODING, CONTENT_TYPE, COOKIE};

use super::Request;
use super::body::Source;
use crate::params::FormPart;
use crate::redact;

impl Request {
    /// The line, with `cookies` as its whole Cookie header. Credentials are masked.
    pub fn curl_line(&self, cookies: Option<&str>) -> String {
        let mut line = Line(String::with_capacity(128));
        line.0.push_str("curl");
        let implied = if self.body.is_some() { Method::POST } else { Method::GET };
        if self.method == Method::HEAD {
            line.flag("-I");
        } else if self.method != implied {
            line.option("-X", self.method.as_str());
        }
        if self.events.is_some() {
            line.flag("-N");
        }
        if self.follow {
            // An empty -b makes curl carry cookies from hop to hop.
            line.flag("-L -b ''");
        }
        let url = self.url.as_str();
        if url.contains(['[', ']', '{', '}']) {
            line.flag("-g");
        }
        if url.contains('\'') {
            line.flag(&quote(url));
        } else {
            line.0.extend([" '", url, "'"]);
        }
        self.add_headers(&mut line, cookies);
        if self.follow || self.url.scheme() == "https" {
            self.add_tls(&mut line);
        }
        self.add_body(&mut line);
        line.0
    }

    fn add_headers(&self, line: &mut Line, cookies: Option<&str>) {
        for (name, value) in self.headers.iter().filter(|(name, _)| *name != COOKIE) {
            let value = String::from_utf8_lossy(value.as_bytes());
            // curl chooses a boundary of its own.
            let value = match self.body.as_ref().map(|body| &body.source) {
                Some(Source::Multipart { boundary, .. }) if name == CONTENT_TYPE => {
                    value.replace(&format!("; boundary={boundary}"), "").into()
                }
                _ => value,
            };
            let value = redact::header(name.as_str(), &value);
            let separator = if value.is_empty() { ";" } else { ": " };
            line.option("-H", &format!("{name}{separator}{value}"));
        }
        if self.body.is_some() && !self.headers.contains_key(CONTENT_TYPE) {
            line.option("-H", "content-type:");
        }
        if let Some(cookies) = cookies {
            line.option("-H", &format!("cookie: {}", redact::header("cookie", cookies)));
        }
        if self.headers.contains_key(ACCEPT_ENCODING) {
            line.flag("--compressed");
        }
    }

    fn add_tls(&self, line: &mut Line) {
        if self.tls.insecure {
            line.flag("-k");
        }
        let files =
            [("--cacert", &self.tls.ca), ("--cert", &self.tls.cert), ("--key", &self.tls.key)];
        for (option, file) in files {
            if let Some(file) = file {
                line.option(option, &file.to_string_lossy());
            }
        }
    }

    fn add_body(&self, line: &mut Line) {
        let Some(body) = &self.body else { return };
        match &body.source {
            Source::File(path) => line.option("--data-binary", &format!("@{}", path.display())),
            Source::Multipart { parts, .. } => {
                for (name, part) in parts {
                    line.form_part(name, part);
                }
            }
            Source::Raw | Source::Encoded => match std::str::from_utf8(&body.bytes) {
                Ok(text) if !text.contains('\0') => line.option("--data-raw", text),
                // No argument can hold such bytes.
                _ => {
                    let encoded = BASE64_STANDARD.encode(&body.bytes);
                    line.0 = format!("echo {encoded} | base64 -d | {} --data-binary @-", line.0);
                }
            },
        }
    }
}

struct Line(String);

impl Line {
    fn flag(&mut self, flag: &str) {
        self.0.extend([" ", flag]);
    }

    fn option(&mut self, name: &str, value: &str) {
        self.0.extend([" ", name, " ", &quote(value)]);
    }

    fn form_part(&mut self, name: &str, part: &FormPart) {
        let quoted =
            |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let text = part.text.as_ref().map(|text| &*text.0).unwrap_or_default();
        let Some(media_type) = &part.media_type else {
            return self.option("--form-string", &format!("{name}={text}"));
        };
        let mut value = match &part.file {
            Some(file) => format!("{name}=@{}", quoted(&file.to_string_lossy())),
            None => format!("{name}={}", quoted(text)),
        };
        if let Some(filename) = &part.filename {
            value.extend([";filename=", &quoted(filename)]);
        }
        self.option("-F", &format!("{value};type={media_type}"));
    }
}
