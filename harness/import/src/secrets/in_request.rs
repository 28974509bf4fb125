//! Finds the credentials that a recipe's requests send: literal ones, and the variables that hold one.

use std::sync::LazyLock;

use regex::Regex;
use uat_lang::check::{is_distinctive, says_secret};

use super::in_text::{TOKEN, XML_PAIR, is_credential, pattern, tokens_in};
use crate::draft::{Auth, Body, Case, Part, Recipe, Request};
use crate::names;
use crate::text::variables_in;

/// What services ask for as the password, where the user name is the key.
const NO_PASSWORDS: [&str; 5] = ["", "x", "X", "x-oauth-basic", "api_token"];

/// A token as it is written, and a name for it.
pub struct Found {
    pub name: String,
    pub written: String,
    pub in_url: bool,
}

#[derive(Default)]
pub struct Finder {
    pub found: Vec<Found>,
    /// Those that stand where a credential does.
    pub variables: Vec<String>,
}

impl Finder {
    pub fn case(&mut self, case: &mut Case) {
        for (name, value) in case.vars.iter().filter(|(name, _)| says_secret(name)) {
            self.add(name, value.as_str().unwrap_or_default(), false);
        }
        if let Some(request) = &case.request {
            match &request.auth {
                Some(Auth::Bearer(token)) => self.add("token", token, false),
                Some(Auth::Basic { username, password }) => self.login(username, password, false),
                None => {}
            }
            self.headers(request);
            self.target(request);
            request.body.iter().for_each(|it| self.body(it));
        }
        case.each_template(&mut |text| {
            TOKEN.find_iter(text).for_each(|it| self.add("token", it.as_str(), false));
        });
    }

    /// Takes in what those variables are made of, and the values that steps give them.
    pub fn follow_variables(&mut self, recipe: &Recipe) {
        let mut done = 0;
        while let Some(name) = self.variables.get(done).cloned() {
            let text = recipe.vars.get(&name).and_then(|it| it.as_str());
            self.note_variables(text.unwrap_or_default());
            for text in recipe.cases.iter().filter_map(|it| it.vars.get(&name)?.as_str()) {
                self.add(&name, text, false);
            }
            done += 1;
        }
    }

    fn add(&mut self, name: &str, written: &str, in_url: bool) {
        if written.contains("{{") {
            self.note_variables(written);
        } else if is_distinctive(written) {
            let name = names::variable(&name.to_lowercase().replace('-', "_"));
            self.found.push(Found { name, written: written.to_owned(), in_url });
        }
    }

    fn note_variables(&mut self, template: &str) {
        for name in variables_in(template) {
            if !self.variables.contains(&name) {
                self.variables.push(name);
            }
        }
    }

    fn login(&mut self, username: &str, password: &str, in_url: bool) {
        if NO_PASSWORDS.contains(&password) {
            self.add("api_key", username, in_url);
        } else {
            self.add("password", password, in_url);
        }
    }

    fn headers(&mut self, request: &Request) {
        for (name, value) in &request.headers {
            let lower = name.to_lowercase();
            if lower.ends_with("authorization") {
                self.add("token", value.split_once(' ').map_or(value, |(_, it)| it.trim()), false);
            } else if lower == "cookie" {
                for (name, value) in value.split(';').filter_map(|it| it.trim().split_once('=')) {
                    if is_session(name) || value.len() >= 16 && !value.contains("{{") {
                        self.add(name, value, false);
                    }
                }
            } else if is_credential(name, value) || request.api_key.as_ref() == Some(name) {
                self.add(lower.trim_start_matches("x-"), value, false);
            }
        }
    }

    fn target(&mut self, request: &Request) {
        static USER_INFO: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"://([^/:@?\s]*):?([^/@?\s]*)@"));
        static CURL_VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"([\w-]+)"?[:=]\s*"?(?:[A-Za-z]+ )?(\{\{[^{}]+\}\})"#));
        let target = &request.target;
        if request.method == "CURL" {
            for token in tokens_in(target) {
                self.add("token", token, false);
            }
            let pairs = CURL_VARIABLE.captures_iter(target);
            pairs.filter(|it| is_credential(&it[1], "")).for_each(|it| self.note_variables(&it[2]));
        }
        if let Some(login) = USER_INFO.captures(target) {
            self.login(&login[1], &login[2], true);
        }
        let query = target.split_once('?').map_or("", |(_, query)| query);
        let written = query.split('&').filter_map(|it| it.split_once('=')).map(|it| (it, true));
        let listed = request.query.iter().map(|(name, value)| ((&**name, &**value), false));
        for ((name, value), in_url) in written.chain(listed) {
            // In a curl line, more words follow the URL.
            let is_curl = request.method == "CURL";
            let value = value.split(|c| is_curl && " '\"\n".contains(c)).next().unwrap_or(value);
            if is_credential(name, value) || request.api_key.as_deref() == Some(name) {
                self.add(name, value, in_url);
            }
        }
    }

    fn body(&mut self, body: &Body) {
        match body {
            Body::Form(fields) => fields.iter().for_each(|(name, it)| self.field(name, it)),
            Body::Multipart(parts) => {
                for (name, part) in parts {
                    let text = match part {
                        Part::Text(text) => text,
                        Part::Table(table) => {
                            table.get("text").and_then(|it| it.as_str()).unwrap_or_default()
                        }
                    };
                    self.field(name, text);
                    self.fields_in(text);
                }
            }
            Body::Json(text) | Body::Text(text) => self.fields_in(text),
            Body::File { .. } => {}
        }
    }

    /// Those of JSON, of a form or of XML, and the attributes or arguments of XML and GraphQL.
    fn fields_in(&mut self, text: &str) {
        static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"([\w-]+)(?:\\?"|')?\s*[:=]\s*(?:\\?"|')([^"'\\]+)(?:\\?"|')"#)
        });
        static FORM_PAIR: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"(?m)(?:^|[&?])([\w-]+)=([^&\s"'<\\]+)"#));
        for pattern in [&QUOTED, &FORM_PAIR, &XML_PAIR] {
            pattern.captures_iter(text).for_each(|it| self.field(&it[1], &it[2]));
        }
    }

    fn field(&mut self, name: &str, value: &str) {
        // A password in a body is as a rule the test's own data, for an account that it makes.
        if says_secret(name) && !name.to_lowercase().contains("passw") {
            self.add(name, value, false);
        }
    }
}

fn is_session(cookie: &str) -> bool {
    let cookie = cookie.to_lowercase();
    says_secret(&cookie) || cookie.contains("sess") || cookie.ends_with("sid")
}
