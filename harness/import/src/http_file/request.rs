//! One request of a `.http` file.

use serde_json::{Map, Value};
use uat_lang::source::Source;

use super::parse::{Block, is_comment};
use super::variables::Variables;
use crate::Context;
use crate::draft::{Auth, Body, Part, Request, Why};
use crate::text::{self, Piece};

pub struct Maker<'a, 'v> {
    pub source: &'a Source,
    pub context: &'a Context,
    pub variables: &'a mut Variables<'v>,
}

impl Maker<'_, '_> {
    pub fn request(&mut self, block: &Block) -> Result<Request, Why> {
        let mut request = Request { method: block.method.to_uppercase(), ..Request::default() };
        let mut is_graphql = request.method == "GRAPHQL";
        match &*request.method {
            "WEBSOCKET" | "GRPC" => return Err("it is no HTTP request".into()),
            "CURL" => {
                request.target = self.variables.fill(&block.target)?;
                request.keys.insert("follow".into(), true.into());
                return Ok(request);
            }
            "GRAPHQL" => request.method = "POST".into(),
            _ if block.version == "2" => return Err("uat speaks only HTTP/1.1".into()),
            _ => {}
        }
        let mut host = None;
        for (name, value) in &block.headers {
            match &*name.to_lowercase() {
                "x-request-type" if value.eq_ignore_ascii_case("graphql") => is_graphql = true,
                "host" if block.target.starts_with('/') => host = Some(*value),
                "authorization" if let Some(auth) = self.auth(value)? => request.auth = Some(auth),
                "content-length" => {}
                _ => {
                    request.headers.push((self.variables.fill(name)?, self.variables.fill(value)?));
                }
            }
        }
        request.target = self.target(&[host.unwrap_or_default(), &block.target].concat())?;
        if !block.body.is_empty() {
            request.body = Some(if is_graphql {
                self.graphql(block.body)?
            } else {
                self.body(block.body, &mut request)?
            });
        }
        if block.tag("no-redirect").is_none() {
            request.keys.insert("follow".into(), true.into());
        }
        if block.tag("no-cookie-jar").is_some() {
            request.keys.insert("cookies".into(), false.into());
        }
        if let Some(time) = block.tag("timeout") {
            let unit = if time.ends_with(char::is_alphabetic) { "" } else { "s" };
            let time = time.replace(' ', "") + unit;
            uat_lang::check::parse_duration(&time).map_err(|error| error.message)?;
            request.keys.insert("timeout".into(), time.into());
        }
        Ok(request)
    }

    /// The editors put `http://` before a URL that lacks it.
    fn target(&mut self, written: &str) -> Result<String, Why> {
        let target = self.variables.fill(written)?;
        let mut opening = &*target;
        while let Some((name, _)) = opening.strip_prefix("{{").and_then(|it| it.split_once("}}")) {
            match self.variables.vars.get(name).and_then(Value::as_str) {
                Some(value) => opening = value,
                None => return Ok(target),
            }
        }
        let scheme = opening.split_once("://").map(|it| it.0.to_lowercase());
        if scheme
            .is_some_and(|it| it.chars().all(char::is_alphabetic) && it != "http" && it != "https")
        {
            return Err("it is no HTTP request".into());
        }
        let is_whole =
            opening.starts_with('/') || opening.contains("://") || target.contains("}}://");
        Ok(if is_whole { target } else { format!("http://{target}") })
    }

    /// The editors encode `Basic user password` and `Basic user:password` by themselves.
    fn auth(&mut self, value: &str) -> Result<Option<Auth>, Why> {
        let (scheme, rest) = value.split_once(' ').unwrap_or((value, ""));
        let mut outside = 0;
        let gap = rest.trim().find(|letter: char| {
            outside += i32::from(letter == '}') - i32::from(letter == '{');
            outside == 0 && (letter == ' ' || letter == ':')
        });
        match (&*scheme.to_lowercase(), gap.map(|at| rest.trim().split_at(at))) {
            ("basic", Some((username, password))) => Ok(Some(Auth::Basic {
                username: self.variables.fill(username)?,
                password: self.variables.fill(password[1..].trim())?,
            })),
            ("digest" | "aws" | "cognito" | "ntlm" | "negotiate", _) => {
                Err(format!("uat has no {scheme} authentication"))
            }
            _ => Ok(None),
        }
    }

    fn body(&mut self, body: &str, request: &mut Request) -> Result<Body, Why> {
        let given = request.header("content-type").unwrap_or_default().to_owned();
        let media_type = given.to_lowercase();
        if media_type.starts_with("multipart/form-data") {
            request.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("content-type"));
            return self.multipart(body, &given);
        }
        if let Some((path, template)) = self.file(body)? {
            return Ok(Body::File { path, template });
        }
        if body.lines().any(|it| it.starts_with("< ") || it.starts_with("<@")) {
            return Err("the body mixes text and files".into());
        }
        if media_type.contains("json") {
            let lines: Vec<_> = body.lines().filter(|it| !is_comment(it.trim_start())).collect();
            return Ok(Body::Json(self.variables.fill(&lines.join("\n"))?));
        }
        if media_type.starts_with("application/x-www-form-urlencoded") {
            let pairs = body.split('&').map(|pair| {
                let (name, value) = pair.split_once('=').ok_or("a field of the form has no =")?;
                Ok((self.form_text(name)?, self.form_text(value)?))
            });
            return pairs.collect::<Result<_, Why>>().map(Body::Form);
        }
        if given.is_empty() {
            request.without_headers.push("Content-Type".into());
        }
        Ok(Body::Text(self.variables.fill(body)?))
    }

    fn form_text(&mut self, written: &str) -> Result<String, Why> {
        let decode = |piece| match piece {
            Piece::Text(text) => {
                let spaced = text.replace('+', " ");
                Piece::Text(
                    percent_encoding::percent_decode_str(&spaced).decode_utf8_lossy().into(),
                )
            }
            Piece::Placeholder(it) => Piece::Placeholder(it.trim_end_matches(" urlencode").into()),
        };
        text::join(
            &self.variables.pieces(written.trim())?.into_iter().map(decode).collect::<Vec<_>>(),
        )
    }

    /// The path in `< file`, and whether it is `<@ file`, whose placeholders are filled.
    fn file(&mut self, body: &str) -> Result<Option<(String, bool)>, Why> {
        let written =
            body.split_once(' ').filter(|it| ["<", "<@"].contains(&it.0) && !body.contains('\n'));
        let Some((sign, path)) = written else { return Ok(None) };
        let path = self.context.file(self.source, &self.variables.fill(path.trim())?);
        Ok(Some((path, sign == "<@")))
    }

    fn multipart(&mut self, body: &str, media_type: &str) -> Result<Body, Why> {
        let boundary = parameter(media_type, "boundary").ok_or("the body has no boundary")?;
        let (mut parts, delimiter) = (Vec::new(), format!("--{boundary}"));
        for part in body.split(&delimiter).skip(1).filter(|it| !it.starts_with("--")) {
            let (head, content) = part.split_once("\n\n").unwrap_or((part, ""));
            let header = |name: &str| {
                let mut headers = head.lines().filter_map(|it| it.split_once(':'));
                headers.find(|it| it.0.trim().eq_ignore_ascii_case(name)).map(|it| it.1.trim())
            };
            let disposition = header("content-disposition").unwrap_or_default();
            let name = parameter(disposition, "name").ok_or("a part has no name")?;
            let mut table = Map::new();
            let content = content.trim_end_matches('\n');
            match self.file(content)? {
                Some((path, template)) => {
                    table.insert("file".into(), path.into());
                    table.extend(template.then(|| ("template".into(), true.into())));
                }
                None => drop(table.insert("text".into(), self.variables.fill(content)?.into())),
            }
            for (key, value) in
                [("filename", parameter(disposition, "filename")), ("type", header("content-type"))]
            {
                if let Some(value) = value {
                    table.insert(key.into(), self.variables.fill(value)?.into());
                }
            }
            let part = match table.get("text").and_then(Value::as_str) {
                Some(text) if table.len() == 1 => Part::Text(text.into()),
                _ => Part::Table(table),
            };
            parts.push((self.variables.fill(name)?, part));
        }
        if parts.is_empty() {
            Err("the body has no part".into())
        } else {
            Ok(Body::Multipart(parts))
        }
    }

    /// A query, and after a blank line perhaps its variables.
    fn graphql(&mut self, body: &str) -> Result<Body, Why> {
        let opens_json = |it: &str| {
            it.strip_prefix('{').is_some_and(|it| it.trim_start().starts_with(['"', '}']))
        };
        let gap = body
            .match_indices("\n\n")
            .map(|it| it.0)
            .find(|at| opens_json(body[*at..].trim_start()));
        let (query, variables) = body.split_at(gap.unwrap_or(body.len()));
        let mut json = vec![Piece::Text(r#"{"query": "#.into())];
        json.extend(text::json_string(self.variables.pieces(query)?));
        if !variables.is_empty() {
            json.push(Piece::Text(r#", "variables": "#.into()));
            json.extend(self.variables.pieces(variables.trim())?);
        }
        json.push(Piece::Text("}".into()));
        text::join(&json).map(Body::Json)
    }
}

/// The value of `; name=value` in a header.
fn parameter<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    let mut pairs = header.split(';').filter_map(|it| it.trim().split_once('='));
    pairs.find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| it.1.trim_matches('"'))
}
