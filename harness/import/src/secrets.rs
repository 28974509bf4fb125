//! Takes literal tokens out of a draft. Each becomes a variable that is read from the environment.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::{Map, Value};
use uat_lang::check::{is_distinctive, says_secret};
use uat_lang::source::{Diagnostics, Origin, Source};

use crate::Context;
use crate::draft::{Auth, Body, Case, Recipe, each_string};
use crate::names::{self, Unique};

const HIDDEN: &str = "[REDACTED]";

static JWT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// The secrets of all the recipes. A value has one environment variable, wherever it is used.
#[derive(Debug, Default)]
pub struct Secrets(pub Vec<Secret>);

#[derive(Debug)]
pub struct Secret {
    /// The environment variable.
    pub env: String,
    /// Where the user finds the value.
    pub origin: Option<Origin>,
    /// The file has it percent-encoded, and the variable takes it decoded.
    pub is_encoded: bool,
    value: String,
}

/// A token as it is written, and a name for it.
struct Found {
    name: String,
    written: String,
    in_url: bool,
}

impl Secrets {
    pub fn lift(&mut self, recipe: &mut Recipe, source: &Arc<Source>, context: &Context) {
        let sources: Vec<_> = context.env.iter().chain([source]).collect();
        let mut in_use: Vec<_> = recipe.vars.keys().cloned().collect();
        let mut found = Vec::new();
        for case in &mut recipe.cases {
            in_use.extend(case.uses());
            in_use.extend(case.captures.iter().map(|it| it.name.clone()));
            find_in_case(case, &mut found);
        }
        let (mut lifted, mut added) = (Vec::<(String, String)>::new(), Map::new());
        for (name, value) in &mut recipe.vars {
            let Some(text) = value.as_str().filter(|it| !it.is_empty() && !it.contains("{{"))
            else {
                continue;
            };
            let is_declared = recipe.secret_vars.contains(name);
            if is_declared || says_secret(name) && is_distinctive(text) || JWT.is_match(text) {
                let token = Found { name: name.clone(), written: text.to_owned(), in_url: false };
                *value = self.placeholder(&token, &sources).into();
                // A short one is an ordinary word anywhere else.
                if is_distinctive(&token.written) {
                    lifted.push((token.written, format!("env.{}", env_of(value))));
                }
            }
        }
        let mut names = Unique::without(&in_use, '_');
        for token in found {
            if !lifted.iter().any(|(written, _)| *written == token.written) {
                let name = names.take(&token.name);
                added.insert(name.clone(), self.placeholder(&token, &sources).into());
                lifted.push((token.written, name));
            }
        }
        lifted.sort_by_key(|(written, _)| std::cmp::Reverse(written.len()));
        replace_all(recipe, &lifted);
        added.append(&mut recipe.vars);
        recipe.vars = added;
    }

    fn placeholder(&mut self, token: &Found, sources: &[&Arc<Source>]) -> String {
        let decoded = percent_decode_str(&token.written).decode_utf8_lossy();
        let value = if token.in_url { &*decoded } else { &*token.written };
        let at = self.0.iter().position(|it| it.value == value).unwrap_or_else(|| {
            let stem = token.name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            // A run masks an environment variable by how its name ends.
            let named = |stem: String| if says_secret(&stem) { stem } else { stem + "_SECRET" };
            let (mut env, mut number) = (named(stem.clone()), 1);
            while self.0.iter().any(|it| it.env == env) {
                number += 1;
                env = named(format!("{stem}_{number}"));
            }
            let origin = sources.iter().find_map(|source| {
                let at = source.text.find(&token.written)?;
                Some(Origin { source: (*source).clone(), span: (at..at).into() })
            });
            let is_encoded = value != token.written;
            self.0.push(Secret { env, origin, is_encoded, value: value.to_owned() });
            self.0.len() - 1
        });
        format!("{{{{env.{}}}}}", self.0[at].env)
    }
}

fn env_of(placeholder: &Value) -> &str {
    placeholder.as_str().unwrap_or_default().trim_start_matches("{{env.").trim_end_matches('}')
}

fn find_in_case(case: &mut Case, found: &mut Vec<Found>) {
    static USER_INFO: LazyLock<Regex> = LazyLock::new(|| pattern(r"://[^/:@]*:([^/@]+)@"));
    static JSON_PAIR: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#""([\w-]+)"\s*:\s*"([^"\\]+)""#));
    let mut add = |name: &str, written: &str, in_url: bool| {
        if is_distinctive(written) && !written.contains("{{") {
            let name = names::variable(&name.to_lowercase().replace('-', "_"));
            found.push(Found { name, written: written.to_owned(), in_url });
        }
    };
    // A password in a body is as a rule the test's own data, for an account that it makes.
    let is_token = |name: &str| says_secret(name) && !name.to_lowercase().contains("passw");
    for (name, value) in case.vars.iter().filter(|(name, _)| says_secret(name)) {
        add(name, value.as_str().unwrap_or_default(), false);
    }
    if let Some(request) = &case.request {
        match &request.auth {
            Some(Auth::Bearer(token)) => add("token", token, false),
            Some(Auth::Basic { password, .. }) => add("password", password, false),
            None => {}
        }
        for (name, value) in &request.headers {
            let lower = name.to_lowercase();
            if lower.ends_with("authorization") {
                add("token", value.split_once(' ').map_or(value, |(_, it)| it.trim()), false);
            } else if lower == "cookie" {
                let cookies = value.split(';').filter_map(|it| it.trim().split_once('='));
                for (name, value) in cookies.filter(|(name, it)| it.len() >= 16 || is_session(name))
                {
                    add(name, value, false);
                }
            } else if says_secret(name) || lower.ends_with("subscription-key") {
                add(lower.trim_start_matches("x-"), value, false);
            }
        }
        if request.method == "CURL" {
            tokens_in(&request.target).for_each(|it| add("token", &request.target[it], false));
        }
        if let Some(password) = USER_INFO.captures(&request.target) {
            add("password", &password[1], true);
        }
        let query = request.target.split_once('?').map_or("", |(_, query)| query);
        for (name, value) in query.split('&').filter_map(|it| it.split_once('=')) {
            if says_secret(name) {
                add(name, value, true);
            }
        }
        for (name, value) in request.query.iter().filter(|(name, _)| says_secret(name)) {
            add(name, value, false);
        }
        match &request.body {
            Some(Body::Form(fields)) => {
                fields.iter().filter(|it| is_token(&it.0)).for_each(|it| add(&it.0, &it.1, false));
            }
            Some(Body::Json(text) | Body::Text(text)) => {
                let pairs = JSON_PAIR.captures_iter(text).filter(|it| is_token(&it[1]));
                pairs.for_each(|it| add(&it[1], &it[2], false));
            }
            _ => {}
        }
    }
    case.each_template(&mut |text| {
        JWT.find_iter(text).for_each(|it| add("token", it.as_str(), false));
    });
}

fn is_session(cookie: &str) -> bool {
    let cookie = cookie.to_lowercase();
    says_secret(&cookie) || cookie.contains("sess") || cookie.ends_with("sid")
}

/// `lifted` has each token as it is written, with what stands for it between braces.
fn replace_all(recipe: &mut Recipe, lifted: &[(String, String)]) {
    let mut replace = |text: &mut String| {
        for (written, name) in lifted {
            *text = replace_word(text, written, &format!("{{{{{name}}}}}"));
        }
    };
    let hide = |text: &mut String| {
        for (written, _) in lifted {
            *text = text.replace(written, HIDDEN);
        }
        *text = hide_tokens(text, |_| HIDDEN.into());
    };
    recipe.vars.values_mut().for_each(|it| each_string(it, &mut replace));
    recipe.comments.iter_mut().chain(&mut recipe.notes).chain([&mut recipe.title]).for_each(hide);
    for case in &mut recipe.cases {
        // As a placeholder, digits would be text where the expectation has a number.
        let mut expect = std::mem::take(&mut case.expect);
        case.each_template(&mut replace);
        expect.iter_mut().filter(|it| it.contains(['\'', '"'])).for_each(&mut replace);
        case.expect = expect;
        case.comments.iter_mut().chain([&mut case.title, &mut case.id]).for_each(hide);
        case.untranslated.iter_mut().flat_map(|it| [&mut it.original, &mut it.why]).for_each(hide);
    }
}

/// Replaces `word` where it is no part of a longer word or of a placeholder.
fn replace_word(text: &str, word: &str, with: &str) -> String {
    let (mut replaced, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(word) {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let in_braces = before.rfind("{{") > before.rfind("}}") && after.contains("}}");
        let is_joined = before.ends_with(|c: char| c.is_alphanumeric() || c == '\\')
            || after.starts_with(char::is_alphanumeric);
        if !in_braces && !is_joined {
            replaced.extend([&text[done..at], with]);
            done = at + word.len();
        }
    }
    replaced + &text[done..]
}

/// Where a piece of the original, whatever its language, has what looks like a credential.
fn tokens_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"([\w-]+)["']?[ \t]*[:=,][ \t]*["']?(?:[A-Za-z]+ )*([\w.~+/=%!@$*-]{6,})"#)
    });
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?:\buser:\s*|\s-u\s+["']?|--user\s+["']?|://|\[BasicAuth\]\s*)[\w.@-]+: ?([^\s"'/@{]{6,})"#,
        )
    });
    let (mut spans, mut at) = (Vec::new(), 0);
    while let Some((key, value)) =
        PAIR.captures_at(text, at).and_then(|it| it.get(1).zip(it.get(2)))
    {
        let is_code = !value.as_str().contains(|c: char| c.is_ascii_digit());
        spans.extend((says_secret(key.as_str()) && !is_code).then(|| value.range()));
        at = key.end();
    }
    spans.extend(LOGIN.captures_iter(text).filter_map(|it| Some(it.get(1)?.range())));
    spans.extend(JWT.find_iter(text).map(|it| it.range()));
    spans.into_iter()
}

fn hide_tokens(text: &str, hidden: fn(&str) -> String) -> String {
    let tokens = tokens_in(text).map(|span| &text[span]);
    tokens.fold(text.to_owned(), |all, token| all.replace(token, &hidden(token)))
}

/// Hides the credentials in the lines that errors quote, and keeps their columns.
pub fn hide_in_errors(found: Diagnostics) -> Diagnostics {
    let mut hidden = Diagnostics::default();
    for mut error in found.into_sorted() {
        if let Some(quote) = &mut error.quote {
            quote.line = hide_tokens(&quote.line, |token| "*".repeat(token.chars().count()));
        }
        hidden.push(error);
    }
    hidden
}
