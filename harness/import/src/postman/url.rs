//! A request's URL. Postman's runner builds it from its parts, and ignores `raw` beside them.

use uat_lang::source::{Kind, Node};

use super::fields::{entries, scalar, text};
use crate::draft::Why;
use crate::script::Variables;
use crate::text::variables_in;

pub fn raw(url: &Node) -> String {
    url.as_str().map_or_else(|| text(url, "raw"), String::from)
}

pub fn target(url: &Node, variables: &mut Variables) -> Result<String, Why> {
    let written = if url.get("host").is_some() { assembled(url) } else { raw(url) };
    let written = written.split('#').next().unwrap_or_default().trim();
    if written.is_empty() {
        return Err("it has no URL".into());
    }
    let target = variables.template(written)?;
    // Postman supplies the scheme. A variable with no value here is taken to bring its own.
    let mut start = target.clone();
    for _ in 0..variables.declared.len() {
        let first = variables_in(&start).into_iter().next().filter(|_| start.starts_with("{{"));
        let Some(value) = first.and_then(|it| variables.declared.get(&it)?.as_str()) else { break };
        start = value.into();
    }
    let has_scheme = target.split('?').next().is_some_and(|it| it.contains("://"));
    let is_whole =
        has_scheme || start.is_empty() || start.starts_with("{{") || start.contains("://");
    Ok(if is_whole { target } else { format!("http://{target}") })
}

fn assembled(url: &Node) -> String {
    let parts = |key, separator: char| match url.get(key) {
        Some(Node { kind: Kind::List(parts), .. }) => {
            parts.iter().map(|it| scalar(it.get("value").unwrap_or(it))).collect()
        }
        Some(whole) => {
            scalar(whole).trim_start_matches('/').split(separator).map(String::from).collect()
        }
        None => Vec::new(),
    };
    let mut written = text(url, "protocol");
    if !written.is_empty() {
        written += "://";
    }
    if let Some(auth) = url.get("auth").filter(|it| !text(it, "user").is_empty()) {
        written.extend([&text(auth, "user"), ":", &text(auth, "password"), "@"]);
    }
    written += &parts("host", '.').join(".");
    if let Some(port) = Some(text(url, "port")).filter(|it| !it.is_empty()) {
        written.extend([":", &port]);
    }
    for segment in parts("path", '/') {
        written.extend(["/", &with_path_variable(segment, url)]);
    }
    for (at, pair) in entries(url.get("query")).enumerate() {
        let encoded = |key| text(pair, key).replace('#', "%23").replace('&', "%26");
        written.extend([if at == 0 { "?" } else { "&" }, &encoded("key").replace('=', "%3D")]);
        if pair.get("value").is_some_and(|it| !matches!(it.kind, Kind::Null)) {
            written.extend(["=", &encoded("value")]);
        }
    }
    written
}

/// Fills `:id`, and `:id.json`.
fn with_path_variable(segment: String, url: &Node) -> String {
    let Some(rest) = segment.strip_prefix(':') else { return segment };
    let (name, ending) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
    let given =
        entries(url.get("variable")).find(|it| text(it, "key") == name || text(it, "id") == name);
    let value = given.map(|it| text(it, "value")).filter(|it| !it.is_empty());
    value.map_or_else(|| segment.clone(), |it| it + ending)
}
