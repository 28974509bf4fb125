//! Hides the credentials that nobody declared, in the texts of one check: a value of JSON or of a form
//! under a name that says secret, and any JWT. The run's masker learns none of them.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr2_iter, memmem};
use percent_encoding::percent_decode_str;

use serde_json::Value;

use super::{JsonRef, Masker, is_distinctive, says_secret};

const REDACTED: &str = "[REDACTED]";
/// How a shell line spells a quote within quotes.
const SHELL_QUOTE: &str = r"'\''";
/// How much of a name is read, from its end.
const LONGEST_NAME: usize = 64;
/// Far more values than one check's evidence shows.
const MOST_LEARNED: usize = 1000;

/// The values that were hidden so far.
#[derive(Default)]
pub struct Undeclared(Vec<String>);

/// A value under a name, or a JWT.
struct Found<'a> {
    span: Range<usize>,
    /// What goes around the marker, so that JSON stays JSON where a number stood.
    quote: &'a str,
}

impl Undeclared {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For what was sent.
    pub fn hide_in_request<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        self.hide(text, |_| false)
    }

    /// For what came back, where `"password": "is too short"` is a message.
    pub fn hide_in_answer<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        self.hide(text, is_message)
    }

    /// Learns those of an observation, which its output may show in another layout, or not at all.
    /// A large one is searched only if the check `failed`, since then any part of it may be quoted.
    pub fn learn(&mut self, observation: JsonRef, failed: bool) {
        if observation.is_packed() && !failed {
            return;
        }
        let mut names = observation.names();
        for part in observation.children() {
            // A name with a hyphen is a header's, whose verifier flags just the secret part.
            let name = names.next().filter(|it| ends_like_a_secret(it) && !it.contains('-'));
            let name = name.filter(|it| secret_name(it).is_some());
            if let Some(name) = name {
                let within = part
                    .get("value")
                    .into_iter()
                    .chain(part.children().filter(|_| part.is_array()));
                let within = within.filter_map(text_of).filter(|it| is_distinctive(it));
                for value in text_of(part).into_iter().chain(within) {
                    let value = without_scheme(&value);
                    if is_credential(&name, value)
                        && !is_message(value)
                        && self.0.len() < MOST_LEARNED
                    {
                        self.0.push(value.to_owned());
                    }
                }
            }
            if part.is_structure() {
                self.learn(part, failed);
            }
        }
    }

    /// Hides the short values and the words too, where `text` quotes one whole, and it or `about` has
    /// a name that says secret, as in what was seen for `json.password == 'x'`.
    pub fn hide_in_judgement(&self, about: &str, text: &str) -> String {
        let parts_names = |it: char| !it.is_ascii_alphanumeric() && it != '_';
        let mut names = about.split(parts_names).chain(text.split(parts_names));
        if !names.any(says_secret) {
            return text.to_owned();
        }
        self.0.iter().filter(|it| !is_distinctive(it)).fold(text.to_owned(), |text, value| {
            match text.strip_prefix(value).filter(|rest| rest.starts_with(" (number)")) {
                Some(rest) => format!("{REDACTED}{rest}"),
                None => text.replace(&format!("\"{value}\""), &format!("\"{REDACTED}\"")),
            }
        })
    }

    /// Masks the hidden values where they stand without their name, as it would
    /// any inferred secret.
    pub fn into_masker(self) -> Masker {
        let masker = Masker::default();
        for written in &self.0 {
            let value = written.replace(SHELL_QUOTE, "'");
            let of_json = serde_json::from_str::<String>(&format!("\"{value}\""));
            masker.add_inferred(of_json.as_ref().unwrap_or(&value));
            if value.contains(['%', '+']) {
                masker.add_inferred(
                    &percent_decode_str(&value.replace('+', " ")).decode_utf8_lossy(),
                );
            }
        }
        masker
    }

    fn hide<'a>(&mut self, text: &'a str, spares: fn(&str) -> bool) -> Cow<'a, str> {
        let mut found = named_values(text);
        found.retain(|it| !spares(&text[it.span.clone()]));
        found.extend(jwts(text).map(|span| Found { span, quote: "" }));
        if found.is_empty() {
            return text.into();
        }
        found.sort_by_key(|it| it.span.start);
        let (mut shown, mut done) = (String::with_capacity(text.len()), 0);
        for Found { span, quote } in found {
            if span.start >= done {
                shown.extend([&text[done..span.start], quote, REDACTED, quote]);
            }
            done = done.max(span.end);
            if !text[span.clone()].contains(REDACTED) {
                self.0.push(text[span].to_owned());
            }
        }
        (shown + &text[done..]).into()
    }
}

/// A string, or the digits of a number that could be a code.
fn text_of(part: JsonRef) -> Option<String> {
    if part.is_structure() {
        return None;
    }
    match &*part.value() {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) if number.as_str().len() > 3 => Some(number.to_string()),
        _ => None,
    }
}

fn jwts(text: &str) -> impl Iterator<Item = Range<usize>> {
    /// That of `{"alg":…`.
    const SHORTEST_HEADER: usize = 10;
    let mut done = 0;
    memmem::find_iter(text.as_bytes(), b"eyJ").filter_map(move |start| {
        let rest = text.get(start..).filter(|_| start >= done)?;
        let word =
            rest.split(|it: char| !it.is_ascii_alphanumeric() && !"._-".contains(it)).next()?;
        done = start + word.len();
        let is_cut = text[done..].starts_with('…');
        let is_jwt =
            word.find('.')? >= SHORTEST_HEADER && (is_cut || word.matches('.').count() >= 2);
        is_jwt.then(|| start..start + word.trim_end_matches('.').len())
    })
}

fn named_values(text: &str) -> Vec<Found<'_>> {
    let (mut all, mut done) = (Vec::new(), 0);
    for at in memchr2_iter(b':', b'=', text.as_bytes()) {
        let read = if text.as_bytes()[at] == b':' { in_json } else { in_form };
        if at >= done
            && let Some((name, mut found)) = read(text, at)
        {
            done = found.span.end;
            let value = &text[found.span.clone()];
            let credential = without_scheme(value);
            found.span.start += value.len() - credential.len();
            // Within plain JSON quotes, no shell fills a variable in.
            let is_json = text.as_bytes()[at] == b':' && !text[done..].starts_with('\\');
            let is_hidden =
                is_credential(name, credential) && (is_json || !is_shell_variable(credential));
            all.extend(is_hidden.then_some(found));
        }
    }
    all
}

/// `"name": "value"` around the colon at `at`, also within a string, where its quotes are escaped.
fn in_json(text: &str, at: usize) -> Option<(&str, Found<'_>)> {
    let key = text[..at].trim_ascii_end();
    let before = key.strip_suffix('"')?.trim_end_matches('\\');
    let (name, quote) = (secret_name(before)?.1, &key[before.len()..]);
    let rest = text[at + 1..].trim_ascii_start();
    if let Some(value) = rest.strip_prefix(quote) {
        let start = text.len() - value.len();
        return Some((name, Found { span: start..start + string_length(value, quote), quote: "" }));
    }
    let (start, digits) =
        (text.len() - rest.len(), rest.bytes().take_while(u8::is_ascii_digit).count());
    let is_whole = !rest[digits..].starts_with(['.', 'e', 'E']);
    (is_whole && digits > 1 && (is_password(name) || is_distinctive(&rest[..digits])))
        .then_some((name, Found { span: start..start + digits, quote }))
}

/// How far it is to the closing `quote`, or else to the end of the line.
fn string_length(text: &str, quote: &str) -> usize {
    let escapes = quote.len() - 1;
    let end = memchr2_iter(b'"', b'\n', text.as_bytes()).find_map(|at| {
        if text.as_bytes()[at] == b'\n' {
            return Some(at);
        }
        let backslashes = at - text[..at].trim_end_matches('\\').len();
        (backslashes % (2 * quote.len()) == escapes).then(|| at - escapes)
    });
    end.unwrap_or(text.len())
}

/// `name=value` around the sign at `at`: in a form or a query, or as a word of its own.
fn in_form(text: &str, at: usize) -> Option<(&str, Found<'_>)> {
    let (before, name) = secret_name(&text[..at])?;
    let opener = before.chars().next_back().unwrap_or('\n');
    let rest = &text[at + 1..];
    if !"&?#'\"\n\t ".contains(opener) || rest.starts_with(['=', '>']) {
        return None;
    }
    let is_word = opener.is_whitespace();
    let span = if let Some(value) = rest.strip_prefix('"').filter(|_| is_word || opener == '\'') {
        at + 2..at + 2 + string_length(value, "\"")
    } else if let Some(value) =
        rest.strip_prefix('\'').filter(|it| is_word && !it.starts_with('\\'))
    {
        at + 2..at + 2 + length_until(value, "'\n")
    } else {
        let ends = match opener {
            '\'' => "&'\n",
            _ if is_word => "&'\"\\<;,) \t\r\n",
            _ => "&'\"\\< \t\r\n",
        };
        at + 1..at + 1 + length_until(rest, ends)
    };
    // Such a word may be code, as in `const token=await …`.
    let is_code = opener == ' ' && !is_password(name) && !is_distinctive(&text[span.clone()]);
    (!is_code).then_some((name, Found { span, quote: "" }))
}

fn length_until(text: &str, ends: &str) -> usize {
    let mut from = 0;
    loop {
        let end = text[from..].find(|it| ends.contains(it)).map_or(text.len(), |at| from + at);
        if !text[end..].starts_with(SHELL_QUOTE) {
            return end;
        }
        from = end + SHELL_QUOTE.len();
    }
}

/// What comes before the name that ends `text`, and that name, if it says secret.
fn secret_name(text: &str) -> Option<(&str, &str)> {
    let text = without_bracket(text);
    let is_of_name = |it: &u8| it.is_ascii_alphanumeric() || b"_-.[]%".contains(it);
    let length = text.bytes().rev().take(LONGEST_NAME).take_while(is_of_name).count();
    let (before, name) = text.split_at(text.len() - length);
    let may_say_secret = ends_like_a_secret(name) || name.len() >= 3 && name.contains('-');
    (may_say_secret && says_secret(name)).then_some((before, name))
}

/// Whether it ends as the names do that [`says_secret`] takes without a hyphen.
fn ends_like_a_secret(name: &str) -> bool {
    const ENDS: [&[u8; 3]; 8] = [b"ord", b"swd", b"ase", b"ret", b"ken", b"rer", b"ion", b"key"];
    let end = without_bracket(name).as_bytes().last_chunk::<3>();
    end.is_some_and(|end| ENDS.iter().any(|it| it.eq_ignore_ascii_case(end)))
}

/// For a name such as `user[password]`.
fn without_bracket(text: &str) -> &str {
    text.strip_suffix(']').or_else(|| text.strip_suffix("%5D")).unwrap_or(text)
}

fn is_password(name: &str) -> bool {
    name.to_ascii_lowercase().contains("pass")
}

fn without_scheme(value: &str) -> &str {
    let is_scheme = |word: &str| ["bearer", "basic"].iter().any(|it| word.eq_ignore_ascii_case(it));
    value.split_once(' ').filter(|(word, _)| is_scheme(word)).map_or(value, |(_, rest)| rest)
}

/// Whether the value is more than nothing, a switch, or what stands in for a value.
fn is_credential(name: &str, value: &str) -> bool {
    let is_one_of = |words: &[&str]| words.iter().any(|it| value.eq_ignore_ascii_case(it));
    !(value.trim_matches([' ', '\'', '*']).is_empty()
        || is_one_of(&[REDACTED, "true", "false", "null"])
        || is_one_of(&["0", "1", "yes", "no", "on", "off"]) && !is_password(name)
        || value.starts_with("{{"))
}

fn is_shell_variable(value: &str) -> bool {
    value.strip_prefix('$').is_some_and(|it| {
        it.starts_with(['(', '{']) || it.bytes().all(|it| it.is_ascii_uppercase() || it == b'_')
    })
}

/// Whether it reads like what an app says of a field that it refuses.
fn is_message(value: &str) -> bool {
    const WORDS: [&str; 14] = [
        "can't",
        "cannot",
        "characters",
        "expired",
        "incorrect",
        "invalid",
        "is",
        "match",
        "missing",
        "must",
        "not",
        "required",
        "should",
        "too",
    ];
    let mut words = value.split([' ', '.', ',']);
    value.contains(' ') && words.any(|word| WORDS.iter().any(|it| word.eq_ignore_ascii_case(it)))
}
