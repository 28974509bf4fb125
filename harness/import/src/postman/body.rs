//! A request's body, in each of Postman's modes.

use serde_json::{Map, Value};
use uat_lang::source::Node;

use super::Reader;
use super::fields::{entries, scalar, text};
use crate::draft::{Body, Part, Request, Why};
use crate::text::literal;

impl Reader<'_> {
    pub(super) fn body(&mut self, body: &Node, request: &mut Request) -> Result<Option<Body>, Why> {
        let mode = text(body, "mode");
        let Some(content) = body.get(&mode) else { return Ok(None) };
        Ok(match &*mode {
            "raw" => self.raw(body, &scalar(content), request)?,
            "urlencoded" => Some(self.pairs(content)?).filter(|it| !it.is_empty()).map(Body::Form),
            "formdata" => {
                Some(self.parts(content)?).filter(|it| !it.is_empty()).map(Body::Multipart)
            }
            "file" => match (content.get("src").and_then(Node::as_str), text(content, "content")) {
                (None, written) if !written.is_empty() => Some(Body::Text(literal(&written))),
                (path, _) => Some(Body::File { path: self.file(path)?, template: false }),
            },
            "graphql" => Some(self.graphql(content)?),
            _ => return Err(format!("the body's mode `{mode}` is unknown")),
        })
    }

    fn raw(
        &mut self,
        body: &Node,
        written: &str,
        request: &mut Request,
    ) -> Result<Option<Body>, Why> {
        if written.is_empty() {
            return Ok(None);
        }
        if request.header("content-type").is_none() {
            let options = body.get("options").and_then(|it| it.get("raw"));
            let media_type = match &*options.map(|it| text(it, "language")).unwrap_or_default() {
                "json" => "application/json",
                "xml" => "application/xml",
                "html" => "text/html",
                "javascript" => "application/javascript",
                _ => "text/plain",
            };
            request.headers.push(("Content-Type".into(), media_type.into()));
        }
        let is_json = request.header("content-type").is_some_and(|it| it.contains("json"));
        let filled = self.variables.template(written)?;
        Ok(Some(if is_json { Body::Json(filled) } else { Body::Text(filled) }))
    }

    fn file(&self, path: Option<&str>) -> Result<String, Why> {
        let path =
            path.filter(|it| !it.is_empty()).ok_or("the collection does not name its file")?;
        Ok(literal(&self.context.file(self.source, path)))
    }

    fn parts(&mut self, list: &Node) -> Result<Vec<(String, Part)>, Why> {
        let mut parts = Vec::new();
        for entry in entries(Some(list)) {
            let name = self.variables.template(&text(entry, "key"))?;
            let part = |key: &str, value: String| {
                let media_type = Some(text(entry, "contentType")).filter(|it| !it.is_empty());
                let mut table = Map::from_iter([(key.to_owned(), value.into())]);
                table.extend(media_type.map(|it| ("type".into(), literal(&it).into())));
                match table.get("text") {
                    Some(Value::String(text)) if table.len() == 1 => {
                        (name.clone(), Part::Text(text.clone()))
                    }
                    _ => (name.clone(), Part::Table(table)),
                }
            };
            match entry.get("src") {
                _ if text(entry, "type") != "file" => {
                    parts.push(part("text", self.variables.template(&text(entry, "value"))?));
                }
                Some(files) if !files.items().is_empty() => {
                    for file in files.items() {
                        parts.push(part("file", self.file(file.as_str())?));
                    }
                }
                file => parts.push(part("file", self.file(file.and_then(Node::as_str))?)),
            }
        }
        Ok(parts)
    }

    fn graphql(&mut self, content: &Node) -> Result<Body, Why> {
        let mut fields = vec![format!(r#""query": {}"#, Value::from(text(content, "query")))];
        let (operation, variables) = (text(content, "operationName"), text(content, "variables"));
        if !operation.is_empty() {
            fields.push(format!(r#""operationName": {}"#, Value::from(operation)));
        }
        if !variables.trim().is_empty() {
            fields.push(format!(r#""variables": {variables}"#));
        }
        self.variables.template(&format!("{{ {} }}", fields.join(", "))).map(Body::Json)
    }
}
