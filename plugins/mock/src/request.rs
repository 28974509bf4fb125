//! A request as a check observes it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;

use serde_json::{Map, Value, json};
use uat_listener::LARGEST_ARRIVAL;

use crate::pattern::Line;

/// An observation may nest 128 levels, and a body starts at the fourth.
const DEEPEST_JSON: usize = 120;

pub struct Request {
    pub line: Line,
    /// By lower-case name, with repeats joined.
    pub headers: BTreeMap<String, String>,
    /// Nothing if it was too large to hold.
    pub body: Option<Vec<u8>>,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    /// The error says why its body cannot be shown.
    pub fn observed(&self) -> Result<Value, String> {
        let body = self.decoded_body()?;
        let Line { method, path, query } = &self.line;
        let mut observed = json!({
            "method": method,
            "path": path,
            "query": pairs(query.as_bytes()),
            "headers": self.headers,
            "body": String::from_utf8_lossy(&body),
        });
        let media_type = self.header("content-type").to_ascii_lowercase();
        let text = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body).trim_ascii();
        if media_type.contains("json") || text.starts_with(b"{") || text.starts_with(b"[") {
            match serde_json::from_slice(text) {
                Ok(json) if depth(&json) > DEEPEST_JSON => return Err("it nests too deeply".into()),
                Ok(json) => observed["json"] = json,
                Err(_) => {}
            }
        }
        if media_type.starts_with("application/x-www-form-urlencoded") {
            observed["form"] = pairs(&body).into();
        }
        Ok(observed)
    }

    fn decoded_body(&self) -> Result<Cow<'_, [u8]>, String> {
        let too_large = || format!("a body is over {} MiB", LARGEST_ARRIVAL >> 20);
        let body = self.body.as_deref().ok_or_else(too_large)?;
        let encoding = self.header("content-encoding").to_ascii_lowercase();
        let reader: Box<dyn Read> = match encoding.as_str() {
            _ if body.is_empty() => return Ok(body.into()),
            "" | "identity" | "utf-8" => return Ok(body.into()),
            "gzip" | "x-gzip" => Box::new(flate2::read::MultiGzDecoder::new(body)),
            "deflate" => Box::new(flate2::read::ZlibDecoder::new(body)),
            other => {
                return Err(format!("a body has the encoding `{other:.40}`, which is not read"));
            }
        };
        let mut decoded = Vec::new();
        match reader.take(LARGEST_ARRIVAL as u64 + 1).read_to_end(&mut decoded) {
            Ok(size) if size > LARGEST_ARRIVAL => Err(too_large()),
            Ok(_) => Ok(decoded.into()),
            Err(error) => Err(format!("a body cannot be decompressed: {error}")),
        }
    }

    /// What its headers hold that looks like a credential.
    pub fn credentials(&self) -> Vec<String> {
        let mut found = Vec::new();
        for (name, value) in &self.headers {
            if name.ends_with("authorization") {
                found.push(value.split_once(' ').map_or(&**value, |(_, it)| it.trim()));
            } else if name == "cookie" {
                found.extend(value.split(';').filter_map(|it| Some(it.split_once('=')?.1.trim())));
            } else if uat_shell::is_credential(name) {
                found.push(value);
            }
        }
        found.into_iter().map(str::to_owned).collect()
    }
}

/// A query or a form. A name that is repeated gives a list.
fn pairs(encoded: &[u8]) -> Map<String, Value> {
    let mut pairs = Map::new();
    for (name, value) in url::form_urlencoded::parse(encoded) {
        match pairs.entry(name).or_insert(Value::Null) {
            new @ Value::Null => *new = value.into(),
            Value::Array(earlier) => earlier.push(value.into()),
            first => *first = json!([first.take(), value]),
        }
    }
    pairs
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
