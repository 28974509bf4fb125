//! Puts `typed` on the variables that come from outside a Hurl file.
//!
//! Hurl tells their types by their spelling, so it sends `--variable a=007` as 7. `--var` gives text.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use uat_lang::check::{Template, typed};

use crate::draft::{Body, Recipe, each_string};
use crate::text::is_built_in;

/// Call it once the secrets are lifted. They are text, as those of Hurl's `--secret` are.
pub fn give_types(recipe: &mut Recipe) {
    let mut own = HashSet::new();
    for (name, value) in &mut recipe.vars {
        each_string(value, &mut |text| *text = with_types(text, &own));
        if !recipe.given_vars.contains(name) || !stays_when_typed(value) {
            own.insert(name.clone());
        }
    }
    for case in &mut recipe.cases {
        let mut known = own.clone();
        let mut vars = std::mem::take(&mut case.vars);
        for (name, value) in &mut vars {
            each_string(value, &mut |text| *text = with_types(text, &known));
            known.insert(name.clone());
        }
        let server = case.request.as_mut().map(|it| take_server(&mut it.target));
        case.each_template(&mut |text| *text = with_types(text, &known));
        if let (Some(request), Some(server)) = (&mut case.request, server) {
            request.target.insert_str(0, &server);
            // A body that is null is no body.
            if let Some(Body::Text(text) | Body::Json(text)) = &mut request.body
                && let Some(start) = text.strip_suffix(" typed}}")
                && start.rfind("{{") == Some(0)
            {
                *text = format!("{start} typed text}}}}");
            }
        }
        case.vars = vars;
        own.extend(case.captures.iter().map(|it| it.name.clone()));
        own.extend(case.untranslated.iter().flat_map(|it| it.sets.clone()));
    }
}

/// Puts a string such as "007" back in its quotes. False for a secret, which has no text here.
fn stays_when_typed(value: &mut Value) -> bool {
    let Value::String(text) = value else { return true };
    if Template::parse(text).as_literal().is_none() {
        return false;
    }
    if !typed(text).is_ok_and(|it| it == **text) {
        *text = format!("\"{text}\"");
    }
    true
}

/// Takes off the start of a URL where a placeholder is the whole base, scheme, host or port.
///
/// A number is no base or scheme, and 080 is the same port as 80. `like` refuses a host such as 010.
fn take_server(target: &mut String) -> String {
    static SERVER: LazyLock<Regex> = LazyLock::new(|| {
        let (name, host) = (r"\{\{[\w-]+\}\}", r"[\w.-]+");
        let port = format!(r"(?::(?:{name}|\d+))?(?:[/?]|$)");
        let pattern = format!("^(?:(?:(?:https?|{name})://)?(?:{name}|{host}){port}|{name})");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let end = SERVER.find(target).map_or(0, |it| it.end());
    target.drain(..end).collect()
}

fn with_types(text: &str, own: &HashSet<String>) -> String {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\\{\{|\{\{([^\s{}]+)((?: text| number)?)\}\}").expect("the pattern is valid")
    });
    let replace = |found: &Captures| match found.get(1).map(|it| it.as_str()) {
        Some(name) if !own.contains(name) && !is_built_in(name) => {
            format!("{{{{{name} typed{}}}}}", &found[2])
        }
        _ => found[0].to_owned(),
    };
    PLACEHOLDER.replace_all(text, replace).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_has_types_wherever_a_spelling_could_change_it() {
        for wanted in [
            "{{host}}/{{id typed}}?a={{a typed}}",
            "{{host}}{{path typed}}",
            "{{scheme}}://{{host}}:{{port}}/{{own}}/{{random.uuid}}",
            "http://localhost:{{port}}",
            "http://10.0.0.{{n typed}}/",
            "http://{{user typed}}:{{pin typed}}@example.com/",
            r"{{host}}/\{{id}}/{{{id typed}}}",
        ] {
            let mut target = wanted.replace(" typed", "");
            let server = take_server(&mut target);
            assert_eq!(server + &with_types(&target, &["own".into()].into()), wanted);
        }
    }
}
