//! Takes literal tokens out of a draft. Each becomes a variable that is read from the environment.

mod in_request;
mod in_text;

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use uat_lang::check::{is_distinctive, says_secret};
use uat_lang::source::{Diagnostics, Origin, Source};

use self::in_request::{Finder, Found};
use self::in_text::{TOKEN, hide_tokens};
use crate::Context;
use crate::draft::{Recipe, each_string};
use crate::names::Unique;

const HIDDEN: &str = "[REDACTED]";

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

impl Secrets {
    pub fn lift(&mut self, recipe: &mut Recipe, source: &Arc<Source>, context: &Context) {
        let sources: Vec<_> = context.env.iter().chain([source]).collect();
        let mut in_use: Vec<_> = recipe.vars.keys().cloned().collect();
        let mut finder = Finder::default();
        for case in &mut recipe.cases {
            in_use.extend(case.uses());
            in_use.extend(case.captures.iter().map(|it| it.name.clone()));
            finder.case(case);
        }
        finder.follow_variables(recipe);
        let (mut lifted, mut added) = (Vec::<(String, String)>::new(), Map::new());
        for (name, value) in &mut recipe.vars {
            let Some(text) = value.as_str().filter(|it| !it.is_empty() && !it.contains("{{"))
            else {
                continue;
            };
            let is_declared = recipe.secret_vars.contains(name);
            let is_credential = says_secret(name) || finder.variables.contains(name);
            if is_declared || is_credential && is_distinctive(text) || TOKEN.is_match(text) {
                let token = Found { name: name.clone(), written: text.to_owned(), in_url: false };
                *value = self.placeholder(&token, &sources).into();
                // A short one is an ordinary word anywhere else.
                if is_distinctive(&token.written) {
                    lifted.push((token.written, format!("env.{}", env_of(value))));
                }
            }
        }
        let mut names = Unique::without(&in_use, '_');
        for token in finder.found {
            if !lifted.iter().any(|(written, _)| *written == token.written) {
                let name = names.take(&token.name);
                added.insert(name.clone(), self.placeholder(&token, &sources).into());
                if recipe.like.is_some() && token.in_url && token.written.contains('%') {
                    encode_in_urls(recipe, &token.written, &name);
                }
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

/// The variable has the token decoded, and a recipe with `like` would paste it in so.
fn encode_in_urls(recipe: &mut Recipe, written: &str, name: &str) {
    for request in recipe.cases.iter_mut().filter_map(|it| it.request.as_mut()) {
        let encoded = format!("{{{{{name} urlencode}}}}");
        request.target = replace_word(&request.target, written, &encoded);
    }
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
