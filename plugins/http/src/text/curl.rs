//! Reads the options of a curl line.

use std::path::Path;
use std::time::Duration;
use std::vec::IntoIter;

use uat_plugin_api::{Error, Evidence, Part};

use super::curl_body::{self, Data};
use super::word::Piece;
use super::{Draft, Word, curl_url, shell};
use crate::media_type::JSON;
use crate::mode::Mode;
use crate::params::{FormPart, basic};
use crate::request::Body;
use crate::secrets;

const SHORT_OPTIONS: [(char, &str); 25] = [
    ('#', "progress-bar"),
    ('A', "user-agent"),
    ('E', "cert"),
    ('F', "form"),
    ('G', "get"),
    ('H', "header"),
    ('I', "head"),
    ('L', "location"),
    ('N', "no-buffer"),
    ('S', "show-error"),
    ('T', "upload-file"),
    ('X', "request"),
    ('b', "cookie"),
    ('d', "data"),
    ('e', "referer"),
    ('f', "fail"),
    ('g', "globoff"),
    ('i', "include"),
    ('k', "insecure"),
    ('m', "max-time"),
    ('o', "output"),
    ('s', "silent"),
    ('u', "user"),
    ('v', "verbose"),
    ('w', "write-out"),
];

/// Options that only change what curl prints, or ask for what happens anyway.
const HARMLESS_OPTIONS: [&str; 11] = [
    "basic",
    "fail",
    "fail-with-body",
    "http1.1",
    "include",
    "no-buffer",
    "no-progress-meter",
    "progress-bar",
    "show-error",
    "silent",
    "verbose",
];

struct Line<'a> {
    words: IntoIter<Word>,
    mode: Mode<'a>,
    draft: Draft,
    /// Headers that an option implies, and that `--header` replaces.
    implied: Vec<(&'static str, String)>,
    urls: Vec<Word>,
    data: Vec<Data>,
    form: Vec<(String, FormPart)>,
    upload: Option<Body>,
    get: bool,
    head: bool,
    globbing: bool,
}

pub fn parse(parts: &[Part], mode: Mode, evidence: &mut Evidence) -> Result<Draft, Error> {
    let secrets = &mut evidence.secrets;
    let (words, mut problem) = shell::split(parts);
    let mut line = Line {
        words: words.into_iter(),
        mode,
        draft: Draft::default(),
        implied: Vec::new(),
        urls: Vec::new(),
        data: Vec::new(),
        form: Vec::new(),
        upload: None,
        get: false,
        head: false,
        globbing: true,
    };
    line.words.next();
    // Reading goes on past a problem, for the credentials that follow it.
    while let Some(word) = line.words.next() {
        problem = problem.or(line.read(word).err());
    }
    for (name, value) in std::mem::take(&mut line.implied) {
        secrets::in_header(name, &value, secrets);
        if line.header(name).is_none() {
            line.draft.headers.push((name.into(), Some(value)));
        }
    }
    for (name, value) in &line.draft.headers {
        secrets::in_header(name, value.as_deref().unwrap_or_default(), secrets);
    }
    for url in &line.urls {
        secrets::in_url(&url.text(), secrets);
    }
    problem.map_or_else(|| line.finish(&mut evidence.notes), Err)
}

impl Line<'_> {
    fn read(&mut self, word: Word) -> Result<(), Error> {
        if let Some(option) = word.strip_prefix("--") {
            let (name, mut attached) = match option.split_once("=") {
                Some((name, value)) => (name, Some(value)),
                None => (option, None),
            };
            if name.has_values() {
                return Err(Error::invalid("a placeholder cannot name an option of curl"));
            }
            self.option(&name.text(), &mut attached)?;
            if attached.is_some() {
                return Err(Error::invalid(format!("curl's --{} takes no value", name.text())));
            }
        } else if let Some(letters) = word.strip_prefix("-") {
            let mut rest = Some(letters);
            while let Some(letters) = rest {
                let letter = letters.text().chars().next().unwrap_or(' ');
                let known = SHORT_OPTIONS.iter().find(|(short, _)| *short == letter);
                let (Some((_, name)), Some(after)) =
                    (known, letters.strip_prefix(&letter.to_string()))
                else {
                    return Err(unsupported(&format!("-{letter}")));
                };
                rest = Some(after).filter(|after| !after.pieces().is_empty());
                self.option(name, &mut rest)?;
            }
        } else {
            self.option("url", &mut Some(word))?;
        }
        Ok(())
    }

    /// Applies an option. If it has a value, that is taken from `attached`, else the next word.
    /// A value that is not known yet is never at fault.
    fn option(&mut self, name: &str, attached: &mut Option<Word>) -> Result<(), Error> {
        let next = attached.as_ref().or(self.words.as_slice().first()).cloned();
        let is_known = next.as_ref().is_none_or(|value| self.mode.knows(&value.text()));
        let before = (attached.is_some(), self.words.len());
        let result = self.apply(name, attached);
        let took_value = before != (attached.is_some(), self.words.len());
        self.draft.options.push((name.into(), if took_value { next } else { None }));
        if took_value && !is_known { Ok(()) } else { result }
    }

    fn apply(&mut self, name: &str, attached: &mut Option<Word>) -> Result<(), Error> {
        let mode = self.mode;
        let Self { words, draft, .. } = self;
        let mut value = || {
            let value = attached.take().or_else(|| words.next());
            value.ok_or_else(|| Error::invalid(format!("curl's --{name} needs a value")))
        };
        match name {
            "url" => self.urls.push(value()?),
            "url-query" => draft.query.push(curl_body::url_encoded(&value()?, mode)?),
            "request" => draft.method = Some(value()?.text().into()),
            "get" => self.get = true,
            "head" => self.head = true,
            "globoff" => self.globbing = false,
            "location" => draft.follow = true,
            "max-time" => draft.max_time = seconds(&value()?.text())?,

            "header" => draft.headers.push(header(&value()?)?),
            "cookie" => draft.headers.extend(cookies(&value()?)?),
            "user-agent" => self.implied.push(("user-agent", value()?.text().into())),
            "referer" => self.implied.push(("referer", value()?.text().into())),
            "user" => self.implied.push(("authorization", basic(&value()?.text()))),
            "oauth2-bearer" => {
                self.implied.push(("authorization", format!("Bearer {}", value()?.text())));
            }
            "compressed" => self.implied.push(("accept-encoding", "deflate, gzip, br".into())),

            "data" | "data-ascii" | "data-binary" | "data-raw" | "data-urlencode" => {
                self.data.push(Data::read(name, value()?, mode)?);
            }
            "json" => {
                self.data.push(Data::read(name, value()?, mode)?);
                self.implied.extend([("content-type", JSON.into()), ("accept", JSON.into())]);
            }
            "form" => self.form.push(curl_body::form_part(&value()?, mode)?),
            "form-string" => self.form.push(curl_body::form_string(&value()?)?),
            "upload-file" => self.upload = Some(Body::file(Path::new(&*value()?.text()), mode)?),

            "insecure" => draft.tls.insecure = true,
            "cacert" => draft.tls.ca = Some(mode.path(&*value()?.text())),
            "cert" => draft.tls.cert = Some(mode.path(&*value()?.text())),
            "key" => draft.tls.key = Some(mode.path(&*value()?.text())),

            "output" => discarded_output(&value()?.text())?,
            "write-out" => drop(value()?),
            _ if HARMLESS_OPTIONS.contains(&name) => {}
            _ => return Err(unsupported(&format!("--{name}"))),
        }
        Ok(())
    }

    fn header(&self, wanted: &str) -> Option<&str> {
        let found = self.draft.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
        found.map(|(_, value)| value.as_deref().unwrap_or_default())
    }

    fn finish(mut self, notes: &mut Vec<String>) -> Result<Draft, Error> {
        let content_type = if self.get { None } else { self.header("content-type") };
        let mut data = (!self.data.is_empty()).then(|| curl_body::join(&self.data, content_type));
        if self.get {
            let query = data.take().map(|data| String::from_utf8_lossy(&data.bytes).into_owned());
            self.draft.query.extend(query);
        }
        let implied_method = match (self.head, &self.upload) {
            (true, _) => Some("HEAD"),
            (false, upload) => upload.as_ref().map(|_| "PUT"),
        };
        let form = (!self.form.is_empty()).then(|| Body::multipart(&self.form, self.mode));
        let mut bodies = [data, form.transpose()?, self.upload].into_iter().flatten();
        let mut draft = Draft { body: bodies.next(), ..self.draft };
        if bodies.next().is_some() {
            return Err(Error::invalid("a curl line takes only one of -d, -F and -T"));
        }
        draft.method = draft.method.or(implied_method.map(String::from));
        draft.target = match <[Word; 1]>::try_from(self.urls) {
            Ok([url]) => curl_url::read(&url, self.globbing, notes)?,
            Err(urls) => {
                let count = urls.len();
                return Err(Error::invalid(format!("a curl line needs one URL, not {count}")));
            }
        };
        Ok(draft)
    }
}

/// `Name: value`; `Name:` removes the header, and `Name;` sends it empty.
fn header(word: &Word) -> Result<(String, Option<String>), Error> {
    let text = word.text();
    if let Some((name, value)) = text.split_once(':') {
        let value = value.trim_matches([' ', '\t']);
        let ends_in_value = matches!(word.pieces().last(), Some(Piece::Value(..)));
        Ok((name.into(), (!value.is_empty() || ends_in_value).then(|| value.into())))
    } else if let Some(name) = text.strip_suffix(';') {
        Ok((name.into(), Some(String::new())))
    } else {
        Err(Error::invalid("curl's --header takes `Name: value`"))
    }
}

/// An empty value only switches curl's own jar on.
fn cookies(word: &Word) -> Result<Option<(String, Option<String>)>, Error> {
    match &*word.text() {
        "" => Ok(None),
        pairs if pairs.contains('=') => Ok(Some(("cookie".into(), Some(pairs.into())))),
        _ => Err(Error::invalid(
            "curl's --cookie takes `name=value` here, not a file: checks share a jar",
        )),
    }
}

/// The body is observed wherever curl would put it, but a file that is never written would mislead.
fn discarded_output(file: &str) -> Result<(), Error> {
    if matches!(file, "/dev/null" | "-") {
        return Ok(());
    }
    Err(Error::invalid(
        "curl's `-o` takes only /dev/null here, since a check writes no file: remove it, \
         or run curl itself with kind = \"command\"",
    ))
}

/// Zero is no limit.
fn seconds(text: &str) -> Result<Option<Duration>, Error> {
    match text.parse().map(Duration::try_from_secs_f64) {
        Ok(Ok(time)) => Ok(Some(time).filter(|time| !time.is_zero())),
        _ => Err(Error::invalid(format!("curl's --max-time takes seconds, not `{text}`"))),
    }
}

fn unsupported(option: &str) -> Error {
    Error::invalid(format!(
        "the curl option `{option}` is not supported: remove it, \
         or run curl itself with kind = \"command\""
    ))
}
