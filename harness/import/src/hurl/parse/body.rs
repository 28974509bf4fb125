//! The forms that a body has in a Hurl file.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use serde_json::Value;

use super::reader::{Error, Parsed, Reader};
use crate::hurl::syntax::{Body, Template};
use crate::text::{Piece, json_string};

impl Reader<'_> {
    /// The body that comes next, if one does.
    pub fn body(&mut self) -> Parsed<Option<Body>> {
        let rest = self.rest();
        let is_json = rest.starts_with(|c: char| "{[\"-".contains(c) || c.is_ascii_digit())
            || ["true", "false", "null"].iter().any(|it| rest.starts_with(it));
        Ok(Some(if rest.starts_with("```") {
            self.fenced()?
        } else if rest.starts_with('`') {
            Body::Text(self.quoted('`')?)
        } else if rest.starts_with('<') {
            Body::Xml(vec![Piece::Text(self.xml()?)])
        } else if rest.starts_with("file,") {
            Body::File(self.file()?)
        } else if self.eat("hex,") {
            Body::Bytes(self.bytes("hex", hex)?)
        } else if self.eat("base64,") {
            let decode = |it: &str| BASE64_STANDARD_NO_PAD.decode(it.trim_end_matches('=')).ok();
            Body::Bytes(self.bytes("base64", decode)?)
        } else if is_json {
            Body::Json(self.json()?)
        } else {
            return Ok(None);
        }))
    }

    /// `file, PATH;`
    pub fn file(&mut self) -> Parsed<Template> {
        self.require("file,")?;
        self.spaces();
        let path = self.template(|c| " #;".contains(c))?;
        self.spaces();
        if path.is_empty() {
            return self.fail("expected the name of a file");
        }
        self.require(";").map(|()| path)
    }

    fn bytes(&mut self, name: &str, decode: fn(&str) -> Option<Vec<u8>>) -> Parsed<Vec<u8>> {
        let at = self.at;
        let digits: String = self.take_while(|c| c != ';').split_whitespace().collect();
        let bytes = decode(&digits).filter(|_| self.eat(";"));
        bytes.ok_or_else(|| Error { at, message: format!("expected {name}, and then ;") })
    }

    fn fenced(&mut self) -> Parsed<Body> {
        let at = self.at;
        self.require("```")?;
        let language = self.take_while(|c| c != '\n').trim().trim_end_matches(',');
        self.eat("\n");
        let Some(end) = self.rest().find("```").map(|length| self.at + length) else {
            return Err(Error { at, message: "this text has no closing ```".into() });
        };
        let body = match language {
            "" => Body::Text(self.verbatim(end)?),
            "json" => Body::Json(self.verbatim(end)?),
            "xml" => Body::Xml(self.verbatim(end)?),
            "raw" => Body::Text(vec![Piece::Text(self.text[self.at..end].into())]),
            "graphql" => Body::Json(self.graphql(end)?),
            _ => {
                let message = "expected json, xml, graphql, raw or nothing after ```".into();
                return Err(Error { at, message });
            }
        };
        self.at = end + 3;
        Ok(body)
    }

    /// The JSON that carries a query and its variables.
    fn graphql(&mut self, end: usize) -> Parsed<Template> {
        self.take_while(char::is_whitespace);
        let all = &self.text[self.at..end];
        let variables = all.match_indices("\nvariables").find_map(|(at, word)| {
            let object = all[at + word.len()..].trim_start_matches([' ', '\t']);
            object.starts_with('{').then(|| (at, end - object.len()))
        });
        let query = all[..variables.map_or(all.len(), |it| it.0)].trim_end();
        let mut json = vec![Piece::Text(r#"{"query":"#.into())];
        json.extend(json_string(self.verbatim(self.at + query.len())?));
        if let Some((_, start)) = variables {
            self.at = start;
            json.push(Piece::Text(r#","variables":"#.into()));
            json.extend(self.json()?);
        }
        json.push(Piece::Text("}".into()));
        Ok(json)
    }

    /// One JSON value, with its spaces.
    fn json(&mut self) -> Parsed<Template> {
        let start = self.at;
        let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
        let length = self.rest().find(|letter: char| {
            let is_past = depth == 0 && !in_string && (letter.is_whitespace() || letter == '#');
            match letter {
                '"' if !escaped => in_string = !in_string,
                '{' | '[' if !in_string => depth += 1,
                '}' | ']' if !in_string => depth = depth.saturating_sub(1),
                _ => {}
            }
            escaped = letter == '\\' && !escaped;
            is_past
        });
        let pieces = self.verbatim(length.map_or(self.text.len(), |it| start + it))?;
        let sample = pieces.iter().map(|piece| match piece {
            Piece::Text(text) => &**text,
            Piece::Placeholder(_) => "1",
        });
        let Err(error) = serde_json::from_str::<Value>(&sample.collect::<String>()) else {
            return Ok(pieces);
        };
        let lines = self.text[start..].split_inclusive('\n').take(error.line().saturating_sub(1));
        let cause = error.to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        let at = if error.is_eof() { start } else { start + lines.map(str::len).sum::<usize>() };
        Err(Error { at, message: format!("this body is invalid JSON: {cause}") })
    }

    /// One XML document, in which nothing is a placeholder.
    fn xml(&mut self) -> Parsed<String> {
        let (start, mut depth) = (self.at, 0_usize);
        loop {
            self.take_while(|c| c != '<');
            let rest = self.rest();
            let others = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>"), ("<!", ">")];
            let other = others.into_iter().find(|(opening, _)| rest.starts_with(opening));
            let length = match other {
                Some((_, closing)) => rest.find(closing).map(|at| at + closing.len()),
                None => tag_length(rest),
            };
            let Some(length) = length else {
                return Err(Error { at: start, message: "this XML never ends".into() });
            };
            self.at += length;
            if other.is_none() {
                if rest.starts_with("</") {
                    depth = depth.saturating_sub(1);
                } else if !rest[..length].ends_with("/>") {
                    depth += 1;
                }
                if depth == 0 {
                    return Ok(self.text[start..self.at].into());
                }
            }
        }
    }
}

fn tag_length(text: &str) -> Option<usize> {
    let mut quote = None;
    let end = text.find(|letter: char| {
        if quote == Some(letter) {
            quote = None;
        } else if quote.is_none() && "'\"".contains(letter) {
            quote = Some(letter);
        }
        letter == '>' && quote.is_none()
    });
    end.map(|at| at + 1)
}

fn hex(digits: &str) -> Option<Vec<u8>> {
    let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    (0..digits.len()).step_by(2).map(byte).collect()
}
