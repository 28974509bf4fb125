//! A check with its text taken apart, so that it can be changed and put together again.

use std::fmt::Write as _;

use uat_plugin_api::request::{OPEN, WrittenCheck};
use uat_plugin_api::{Error, Evidence};

use super::{Table, marked};
use crate::mode::Mode;
use crate::text::{self, Draft, Word, lacks_scheme};

const URL: &str = "url";
const METHOD: &str = "request";

pub struct Outline {
    /// Plain text has only the URL, and perhaps a method.
    pub arguments: Vec<Argument>,
    pub params: Table,
    is_curl: bool,
}

/// An option of curl, by its long name.
pub struct Argument {
    pub option: String,
    pub value: Option<Word>,
}

impl Argument {
    pub fn new(option: &str, value: &str) -> Self {
        Self { option: option.into(), value: Some(marked::word(value)) }
    }

    pub fn text(&self) -> String {
        self.value.as_ref().map(|word| word.text().into_owned()).unwrap_or_default()
    }

    pub fn set(&mut self, value: &str) {
        self.value = Some(marked::word(value));
    }

    /// Whether its value is a piece of the body as it is sent.
    pub fn is_data(&self) -> bool {
        matches!(&*self.option, "data" | "data-ascii" | "data-binary" | "data-raw" | "json")
    }
}

impl Outline {
    /// With it comes what the text asks for.
    pub fn parse(check: &WrittenCheck) -> Result<(Self, Draft), Error> {
        let mut evidence = Evidence::new();
        let parsed = text::parse(&marked::parts(&check.text), Mode::Lint, &mut evidence);
        let mut draft = parsed.map_err(|error| error.with(evidence))?;
        let options = std::mem::take(&mut draft.options).into_iter();
        let mut arguments: Vec<_> =
            options.map(|(option, value)| Argument { option, value }).collect();
        let is_curl = !arguments.is_empty();
        if !is_curl {
            arguments.extend(draft.method.as_deref().map(|method| Argument::new(METHOD, method)));
            arguments.push(Argument::new(URL, &draft.target.text()));
        }
        Ok((Self { arguments, params: check.params.clone(), is_curl }, draft))
    }

    pub fn written(&self) -> WrittenCheck {
        let mut words = Vec::new();
        if self.is_curl {
            words.push("curl".to_owned());
            for Argument { option, value } in &self.arguments {
                if option != URL {
                    words.push(format!("--{option}"));
                }
                words.extend(value.as_ref().map(quote));
            }
        } else {
            words.extend(self.arguments.iter().map(Argument::text));
        }
        WrittenCheck::new(words.join(" "), self.params.clone())
    }

    pub fn find(&self, option: &str) -> Option<&Argument> {
        self.arguments.iter().rfind(|it| it.option == option)
    }

    /// The target before and behind its `?`. A fragment is never sent.
    fn target(&self) -> (String, String) {
        let target = self.find(URL).map(Argument::text).unwrap_or_default();
        let target = target.split('#').next().unwrap_or_default();
        let (url, query) = target.split_once('?').unwrap_or((target, ""));
        (url.into(), query.into())
    }

    fn set_target(&mut self, url: &str, query: &str) {
        let mark = if query.is_empty() && !url.is_empty() { "" } else { "?" };
        for argument in self.arguments.iter_mut().filter(|it| it.option == URL) {
            argument.set(&[url, mark, query].concat());
        }
    }

    /// The target without its query.
    pub fn url(&self) -> String {
        let (url, _) = self.target();
        if self.is_curl && lacks_scheme(&marked::word(&url)) {
            format!("http://{url}")
        } else {
            url
        }
    }

    pub fn set_url(&mut self, url: &str) {
        self.set_target(url, &self.query());
    }

    /// The target's own query, as it is written.
    pub fn query(&self) -> String {
        self.target().1
    }

    pub fn set_query(&mut self, query: &str) {
        self.set_target(&self.target().0, query);
    }

    pub fn set_method(&mut self, method: &str) {
        self.arguments.retain(|it| it.option != METHOD);
        self.arguments.insert(0, Argument::new(METHOD, method));
    }

    /// Makes a curl line of plain text, with the same target.
    pub fn make_curl_line(&mut self) {
        if std::mem::replace(&mut self.is_curl, true) {
            return;
        }
        let (url, query) = self.target();
        if !url.starts_with(['/', OPEN]) && !url.contains("://") {
            self.set_url(&format!("/{url}"));
        }
        if [url, query].concat().contains(['[', ']', '{', '}']) {
            self.arguments.push(Argument { option: "globoff".into(), value: None });
        }
    }
}

/// Unlike a shell's, a word of a check may hold a NUL.
fn quote(word: &Word) -> String {
    let mut quoted = String::from("'");
    for chunk in word.bytes().utf8_chunks() {
        quoted.push_str(&chunk.valid().replace('\'', r"'\''"));
        for byte in chunk.invalid() {
            let _ = write!(quoted, r"'$'\x{byte:02x}''");
        }
    }
    quoted + "'"
}
