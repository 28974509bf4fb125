//! Finds a check's headers and credentials, and leaves some of them off.

use serde_json::{Value, json};
use uat_plugin_api::Error;
use uat_plugin_api::request::{Field, HttpRequest};

use super::fields::in_table;
use super::outline::{Argument, Outline};
use super::{Table, cannot_write};
use crate::text::Draft;

const AUTHORIZATION: &str = "Authorization";

/// The options of curl that give credentials, with their schemes.
const AUTH_OPTIONS: [(&str, &str); 2] = [("user", "basic"), ("oauth2-bearer", "bearer")];

/// Fills in `auth`, `headers` and `default_headers`. Each layer replaces those before it by name.
pub fn read(outline: &Outline, draft: &Draft, settings: &Table, request: &mut HttpRequest) {
    let in_line = AUTH_OPTIONS.iter().find(|(option, _)| outline.find(option).is_some());
    request.auth = match outline.params.get("auth") {
        None | Some(Value::Null) => in_line.map(|(_, scheme)| (*scheme).to_owned()),
        Some(Value::Object(auth)) => auth.keys().next().cloned(),
        // A placeholder, whose scheme is not known yet.
        Some(_) => Some(String::new()),
    };

    let param = outline.params.get("headers");
    let mut taken: Vec<&str> =
        param.and_then(Value::as_object).into_iter().flatten().map(|(name, _)| &**name).collect();
    if request.auth.is_some() {
        taken.push(AUTHORIZATION);
    }
    let is_among =
        |names: &[&str], name: &str| names.iter().any(|it| it.eq_ignore_ascii_case(name));
    let sent = draft.headers.iter().filter(|(name, it)| it.is_some() && !is_among(&taken, name));
    request.headers = sent.map(|(name, value)| Field::new(name, value.clone())).collect();
    // The parser passes over `--cookie {{pair}}`, which has no `=` yet.
    let cookies = outline.arguments.iter().filter(|it| it.option == "cookie").map(Argument::text);
    let unread = cookies.filter(|text| !text.is_empty() && !text.contains('='));
    request.headers.extend(unread.map(|text| Field::new("cookie", Some(text))));
    request.headers.extend(in_table(param).into_iter().map(|(field, _)| field));

    taken.extend(draft.headers.iter().map(|(name, _)| &**name));
    let defaults = in_table(settings.get("headers")).into_iter().map(|(field, _)| field);
    let auth = settings.get("auth").map(|_| Field::new(AUTHORIZATION, None));
    request.default_headers =
        defaults.chain(auth).filter(|it| !is_among(&taken, &it.name)).collect();
}

/// Removes the check's own headers and credentials, as far as `wanted` lacks them.
pub fn leave_off(
    outline: &mut Outline,
    original: &HttpRequest,
    wanted: &HttpRequest,
) -> Result<(), Error> {
    let is_within = |some: &[Field], all: &[Field]| some.iter().all(|it| all.contains(it));
    if !is_within(&wanted.headers, &original.headers)
        || !is_within(&wanted.default_headers, &original.default_headers)
        || wanted.auth.is_some() && wanted.auth != original.auth
    {
        return Err(cannot_write("the headers"));
    }
    let mut gone = lacking(&wanted.headers, &original.headers);
    if wanted.auth != original.auth {
        gone.push(AUTHORIZATION);
        outline.params.shift_remove("auth");
    }
    let is_gone = |name: &str| gone.iter().any(|it| it.eq_ignore_ascii_case(name));
    outline.arguments.retain(|argument| match &*argument.option {
        "header" => !is_gone(argument.text().split([':', ';']).next().unwrap_or_default()),
        "user" | "oauth2-bearer" => !is_gone(AUTHORIZATION),
        name @ ("cookie" | "referer" | "user-agent") => !is_gone(name),
        _ => true,
    });
    let is_empty = match outline.params.get_mut("headers") {
        Some(Value::Object(table)) => {
            table.retain(|name, _| !is_gone(name));
            table.is_empty()
        }
        // A placeholder for the whole table may hold credentials too, so it goes when others do.
        _ => !gone.is_empty() || original.cookies && !wanted.cookies,
    };
    if is_empty {
        outline.params.shift_remove("headers");
    }
    Ok(())
}

/// Keeps the settings from adding the headers that `sent` has from them and `wanted` lacks.
pub fn remove_defaults(outline: &mut Outline, sent: &HttpRequest, wanted: &HttpRequest) {
    for name in lacking(&wanted.default_headers, &sent.default_headers) {
        let table = outline.params.entry("headers").or_insert(Value::Null);
        if !table.is_object() {
            *table = json!({});
        }
        table[name] = json!([]);
    }
}

/// The names in `all` that `kept` does not have.
fn lacking<'a>(kept: &[Field], all: &'a [Field]) -> Vec<&'a str> {
    let names = all.iter().map(|it| &*it.name);
    names.filter(|name| !kept.iter().any(|it| it.name.eq_ignore_ascii_case(name))).collect()
}
