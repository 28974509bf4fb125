//! An entry's request, without its options.

use serde_json::Map;

use super::File;
use super::syntax::{self, Entry, Fields, plain};
use crate::draft::{Auth, Body, Pairs, Part, Request, Why};
use crate::text::{self, Piece, join, literal};

const CONTENT_TYPE: &str = "Content-Type";

pub fn translate(entry: &Entry, file: &File) -> Result<Request, Why> {
    if entry.heading.iter().any(|it| it.starts_with("@cookie_storage_")) {
        return Err("a recipe cannot change its cookie jar".into());
    }
    let target = join(&entry.url)?;
    let has_scheme = ["http://", "https://", "{{"].iter().any(|it| target.starts_with(it));
    if !has_scheme || entry.url.iter().any(|it| matches!(it, Piece::Text(it) if it.contains(' '))) {
        return Err("Hurl takes only a whole URL with no space".into());
    }
    let mut request = Request {
        method: entry.method.clone(),
        target,
        headers: pairs(&entry.headers)?,
        query: pairs(&entry.query)?,
        ..Request::default()
    };
    if let Some((username, password)) = pairs(&entry.basic_auth)?.pop() {
        if request.header("authorization").is_some() {
            return Err("it has both [BasicAuth] and an Authorization header".into());
        }
        request.auth = Some(Auth::Basic { username, password });
    }
    if !entry.cookies.is_empty() {
        let cookies: Vec<_> =
            pairs(&entry.cookies)?.iter().map(|(a, b)| format!("{a}={b}")).collect();
        request.headers.push(("Cookie".into(), cookies.join("; ")));
    }
    let (body, media_type) = match (&entry.form[..], &entry.multipart[..], &entry.body) {
        ([], [], None) => return Ok(request),
        (_, [], None) => (Body::Form(pairs(&entry.form)?), None),
        ([], parts, None) => {
            let part =
                |(name, it): &(_, _)| Ok::<_, Why>((join(Vec::as_slice(name))?, part(it, file)?));
            (
                Body::Multipart(parts.iter().map(|it| part(&it.value)).collect::<Result<_, _>>()?),
                None,
            )
        }
        ([], [], Some(written)) => body(written, file, compares_bytes(entry))?,
        _ => return Err("it has two bodies".into()),
    };
    if request.header(CONTENT_TYPE).is_none() {
        match (media_type, &body) {
            (Some(it), _) => request.headers.push((CONTENT_TYPE.into(), it.into())),
            (None, Body::Text(_) | Body::File { .. }) => {
                request.without_headers.push(CONTENT_TYPE.into());
            }
            _ => {}
        }
    }
    Ok(Request { body: Some(body), ..request })
}

fn pairs(fields: &Fields) -> Result<Pairs, Why> {
    let pair = |(name, value): &(Vec<Piece>, Vec<Piece>)| Ok((join(name)?, join(value)?));
    fields.iter().map(|it| pair(&it.value)).collect()
}

/// Whether the spaces in the request's JSON may matter: to a signature, or to an echo.
fn compares_bytes(entry: &Entry) -> bool {
    let is_signed = entry.headers.iter().filter_map(|it| plain(&it.value.0)).any(|name| {
        ["signature", "digest", "hmac", "md5"].iter().any(|it| name.to_lowercase().contains(it))
    });
    is_signed
        || entry.response.as_ref().is_some_and(|response| {
            let mut queries = response.asserts.iter().filter_map(|it| it.value.source.first());
            response.body.is_some() || queries.any(|it| ["body", "bytes"].contains(&it.name))
        })
}

/// The body, and the media type that Hurl gives it.
fn body(
    body: &syntax::Body,
    file: &File,
    exactly: bool,
) -> Result<(Body, Option<&'static str>), Why> {
    Ok(match body {
        syntax::Body::Json(text) if exactly => (Body::Text(join(text)?), Some("application/json")),
        syntax::Body::Json(text) => (Body::Json(join(text)?), None),
        syntax::Body::Xml(text) => (Body::Text(join(text)?), Some("application/xml")),
        syntax::Body::Text(text) => (Body::Text(join(text)?), None),
        syntax::Body::Bytes(bytes) => {
            let text = str::from_utf8(bytes).map_err(|_| "a binary body must come from a file")?;
            (Body::Text(literal(text)), None)
        }
        syntax::Body::File(path) => (Body::File { path: file.path(path)?, template: false }, None),
    })
}

fn part(part: &syntax::Part, file: &File) -> Result<Part, Why> {
    let (path, media_type) = match part {
        syntax::Part::Text(text) => return Ok(Part::Text(join(text)?)),
        syntax::Part::File { path, media_type } => (path, media_type),
    };
    let name = text::join(path)?;
    let mut table = Map::from_iter([("file".into(), file.path(path)?.into())]);
    let media_type = match name.rsplit('.').next().unwrap_or_default() {
        _ if !media_type.is_empty() => &join(media_type)?,
        "gif" => "image/gif",
        "jpg" | "jpeg" => "image/jpeg",
        "png" => "image/png",
        "svg" => "image/svg+xml",
        "txt" => "text/plain",
        "htm" | "html" => "text/html",
        "pdf" => "application/pdf",
        "xml" => "application/xml",
        _ => "application/octet-stream",
    };
    if name.contains('/') {
        table.insert("filename".into(), (&*name).into());
    }
    table.insert("type".into(), media_type.into());
    Ok(Part::Table(table))
}
