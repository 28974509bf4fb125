//! Turns a check's target into a URL.

use uat_plugin_api::{Error, Literal};
use url::{Position, Url};

use crate::like::Like;
use crate::redact;
use crate::text::Word;

const LIST: &str = "a list";
const NULL: &str = "null";

/// The URL that `target` names. A relative one goes below `base`, whose path is kept.
pub fn resolve(target: &Word, base: Option<&Url>, notes: &mut Vec<String>) -> Result<Url, Error> {
    let (text, values) = target.for_url();
    let path = text.split(['?', '#']).next().unwrap_or_default();
    for (place, value) in values {
        if place <= path.len() {
            refuse_other_path(path, place, value)?;
        } else if let Some(kind @ (LIST | NULL)) = kind_without_text(value) {
            // Some APIs do take JSON there.
            notes.push(format!("a value in the query is {kind}, and was sent as JSON text"));
        }
    }
    locate(&text, target.opens_with_value(), base)
}

/// The same, with each value as it is.
pub fn pasted(target: &Word, like: Like, base: Option<&Url>) -> Result<Url, Error> {
    let mut kinds = target.for_url().1.into_iter().filter_map(|(_, it)| kind_without_text(it));
    if let Some(kind) = kinds.next() {
        return Err(Error::invalid(format!(
            "a value in the URL is {kind}, and only a string, a number or a boolean can be pasted in"
        )));
    }
    let text = target.text();
    like.check_url(&text)?;
    locate(&text, target.opens_with_value(), base)
}

/// A value that opens the target is often a Location, which the server has made complete.
fn locate(text: &str, from_server: bool, base: Option<&Url>) -> Result<Url, Error> {
    if scheme_of(text).is_some() {
        return absolute(text);
    }
    if text.is_empty() {
        return Err(Error::invalid("the target is empty: it needs a path or a URL"));
    }
    let base = base.ok_or_else(|| {
        Error::invalid(format!(
            "`{text}` is relative, and there is no base URL: pass --url, \
             or set `url` under [app] or in this verifier's settings"
        ))
    })?;

    if from_server && text.starts_with("//") {
        return absolute(&format!("{}:{text}", base.scheme()));
    }
    let base_path = base.path().trim_end_matches('/');
    let has_base_path = from_server
        && text
            .strip_prefix(base_path)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?']));
    let base_path = if has_base_path { "" } else { base_path };
    let slash = if text.starts_with(['/', '?']) { "" } else { "/" };
    let path = [base_path, slash, text].concat();
    // Joining spares reading the host again. Only a path that opens with a letter cannot name another.
    let opens_plainly = matches!(path.as_bytes(), [b'/', first, ..] if first.is_ascii_alphabetic());
    let mut url = match opens_plainly.then(|| base.join(&path)) {
        Some(Ok(url)) if url.fragment().is_none() => url,
        _ => absolute(&[&base[..Position::BeforePath], &path].concat())?,
    };
    add_query(&mut url, base.query().unwrap_or_default());
    Ok(url)
}

/// As much of the URL as can be told before there is a base URL, or a value for any placeholder.
pub fn foresee(target: &Word) -> Result<Url, Error> {
    let base = absolute("http://localhost")?;
    let (text, values) = target.for_url();
    let is_certain = values.first().is_none_or(|(place, _)| {
        scheme_of(&text[..*place]).is_some_and(|scheme| {
            !["http", "https"].iter().any(|known| known.eq_ignore_ascii_case(scheme))
        })
    });
    match resolve(target, Some(&base), &mut Vec::new()) {
        Err(_) if !is_certain => Ok(base),
        result => result,
    }
}

fn scheme_of(text: &str) -> Option<&str> {
    Some(text.split(['/', '?', '#']).next()?.split_once(':')?.0)
}

/// An `http` or `https` URL, without its fragment.
pub fn absolute(text: &str) -> Result<Url, Error> {
    let cause = match Url::parse(text) {
        Ok(mut url) if matches!(url.scheme(), "http" | "https") => {
            url.set_fragment(None);
            return Ok(url);
        }
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            "it must start with http:// or https://".into()
        }
        Err(error) => error.to_string(),
    };
    Err(Error::invalid(format!("`{}` is not a usable URL: {cause}", redact::url(text))))
}

/// Adds an encoded piece to the query.
pub fn add_query(url: &mut Url, piece: &str) {
    if !piece.is_empty() {
        let query = match url.query() {
            None | Some("") => piece.to_owned(),
            Some(query) => format!("{query}&{piece}"),
        };
        url.set_query(Some(&query));
    }
}

/// What the value is, if only JSON can spell it.
fn kind_without_text(value: &Literal) -> Option<&'static str> {
    match value.as_json().as_bytes().first()? {
        b'[' => Some(LIST),
        b'{' => Some("an object"),
        b'n' => Some(NULL),
        _ => None,
    }
}

/// A variable that holds a whole path may have been put together from a list, as `/items/[2]`.
fn refuse_json_segment(url: &str) -> Result<(), Error> {
    let path = url.split(['?', '#']).next().unwrap_or_default();
    let is_json = |it: &str| {
        it.starts_with(['[', '{']) && serde_json::from_str::<serde_json::Value>(it).is_ok()
    };
    if path.split('/').any(is_json) {
        return Err(Error::invalid(format!(
            "a segment of `{}` is a list or an object; a capture with a filter or `*` gives a list",
            redact::url(path)
        )));
    }
    Ok(())
}

/// Refuses a value at `place` that leads to another path than the author meant, where a 404 or a
/// list would pass for the answer.
///
/// `.` and `..` move along the path however they are encoded, and an empty segment turns an item
/// into its list.
fn refuse_other_path(path: &str, place: usize, value: &Literal) -> Result<(), Error> {
    if let Some(kind) = kind_without_text(value) {
        let hint = if kind == LIST { "; a capture with a filter or `*` gives a list" } else { "" };
        return Err(Error::invalid(format!(
            "a value in `{}` is {kind}, and a URL's host and path take only a string, \
             a number or a boolean{hint}",
            redact::url(path)
        )));
    }
    if place == 0 {
        return refuse_json_segment(&value.as_text());
    }
    let start = path[..place].rfind(['/', '\\']).map_or(0, |slash| slash + 1);
    let segment = path[start..].split(['/', '\\']).next().unwrap_or_default();
    if segment.is_empty() {
        return Err(Error::invalid(format!(
            "a value is empty, and leaves `{}` without one of its segments",
            redact::url(path)
        )));
    }
    if matches!(&*segment.to_ascii_lowercase().replace("%2e", "."), "." | "..") {
        return Err(Error::invalid(format!(
            "a value makes `{segment}` a segment of `{}`, which would change the path; \
             no URL can carry it there",
            redact::url(path)
        )));
    }
    Ok(())
}
