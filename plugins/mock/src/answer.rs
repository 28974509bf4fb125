//! How a request is answered: as it is written, and as it is sent.

use std::collections::BTreeMap;
use std::time::Duration;

use http::{HeaderName, HeaderValue, StatusCode};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use uat_plugin_api::schemars::{self, JsonSchema};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Answer {
    /// 200 by default.
    pub status: Option<u16>,
    /// A list gives a header several times.
    pub headers: BTreeMap<String, Value>,
    /// A JSON body.
    #[serde(deserialize_with = "even_null")]
    pub json: Option<Value>,
    /// A body of text.
    pub body: Option<String>,
    /// How long to wait first, such as `2s`.
    pub delay: Option<String>,
    /// Close the connection without an answer.
    pub drop: bool,
}

pub fn even_null<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(from).map(Some)
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Reply {
    pub delay: Duration,
    /// Nothing, for a connection that is dropped.
    pub response: Option<Response>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

const PLAIN_TEXT: &str = "text/plain; charset=utf-8";

impl Response {
    pub fn text(status: u16, body: String) -> Self {
        Self { status, headers: vec![("content-type".into(), PLAIN_TEXT.into())], body }
    }

    pub fn reason(&self) -> &'static str {
        StatusCode::from_u16(self.status).ok().and_then(|it| it.canonical_reason()).unwrap_or("")
    }

    pub fn may_have_a_body(&self) -> bool {
        !matches!(self.status, 204 | 304)
    }
}

impl Answer {
    pub fn reply(&self) -> Result<Reply, String> {
        let delay = self.delay.as_deref().map(duration).transpose()?.unwrap_or_default();
        if !self.drop {
            return Ok(Reply { delay, response: Some(self.response()?) });
        }
        let has_body = self.json.is_some() || self.body.is_some();
        if has_body || self.status.is_some() || !self.headers.is_empty() {
            return Err("`drop` sends nothing, so only `delay` goes with it".into());
        }
        Ok(Reply { delay, response: None })
    }

    fn response(&self) -> Result<Response, String> {
        let status = self.status.unwrap_or(200);
        if !(200..600).contains(&status) {
            return Err(format!("the status {status} is not from 200 to 599"));
        }
        let (body, media_type) = match (&self.json, &self.body) {
            (Some(_), Some(_)) => return Err("give either `json` or `body`, not both".into()),
            (Some(json), None) => (json.to_string(), Some("application/json")),
            (None, Some(body)) => (body.clone(), Some(PLAIN_TEXT)),
            (None, None) => (String::new(), None),
        };
        let mut headers = Vec::new();
        for (name, values) in &self.headers {
            for value in values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice) {
                headers.push(header(name, value)?);
            }
        }
        if !headers.iter().any(|(name, _)| name == "content-type") {
            headers.extend(media_type.map(|it| ("content-type".to_owned(), it.to_owned())));
        }
        let response = Response { status, headers, body };
        if !response.may_have_a_body() && media_type.is_some() {
            return Err(format!("an answer with the status {status} cannot have a body"));
        }
        Ok(response)
    }
}

fn header(name: &str, value: &Value) -> Result<(String, String), String> {
    let parsed =
        HeaderName::try_from(name).map_err(|_| format!("`{name}` cannot name a header"))?;
    if ["content-length", "transfer-encoding"].contains(&parsed.as_str()) {
        return Err(format!("the mock frames the body itself, so leave `{name}` out"));
    }
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => return Err(format!("the header `{name}` must be text, a number, or a list of them")),
    };
    HeaderValue::try_from(&text)
        .map_err(|_| format!("the header `{name}` has a line break or a control character"))?;
    Ok((parsed.to_string(), text))
}

fn duration(text: &str) -> Result<Duration, String> {
    let parsed = text.trim().parse::<jiff::SignedDuration>().ok();
    parsed
        .and_then(|it| it.try_into().ok())
        .ok_or_else(|| format!("the delay `{text}` is not a duration such as `500ms` or `2s`"))
}
