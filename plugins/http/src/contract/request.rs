//! Holds a request that the app accepted to its operation: credentials, parameters and body.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use uat_openapi::{Credential, Location, Match, Operation, Parameter, RequestBody};
use ureq::http::header::CONTENT_ENCODING;

use super::bundle::Direction;
use super::response::header;
use super::{Audit, text};
use crate::request::{Request, Source};
use crate::response::Transfer;

/// What a request has in each location but the path.
struct Sent<'a> {
    request: &'a Request,
    cookies: Option<&'a str>,
}

impl Audit<'_> {
    pub(super) fn hold_request(&mut self, found: &Match, request: &Request, cookies: Option<&str>) {
        let (operation, sent) = (found.operation, Sent { request, cookies });
        if !sent.has_credentials_for(operation) {
            let what = "it has none of the credentials that `security` asks for";
            self.violation_by(Direction::Request, what, &operation.origin);
        }
        for parameter in &operation.parameters {
            let name = parameter.name.as_str();
            let (part, value) = match parameter.location {
                Location::Path => {
                    // A parameter that the path lacks is the document's mistake.
                    let Some((.., value)) = found.values.iter().find(|it| it.0 == name) else {
                        continue;
                    };
                    ("path.", Some(value.as_str().into()))
                }
                Location::Query => ("query.", self.in_query(parameter, request)),
                Location::Header => ("headers.", sent.header(name).map(Value::from)),
                Location::Cookie => ("cookies.", sent.cookie(name).map(Value::from)),
            };
            self.hold_parameter(parameter, Direction::Request, &[part, name].concat(), value);
        }
        if let Some(body) = &operation.body {
            self.hold_request_body(body, request);
        }
    }

    /// The parameter's text, a list where it is repeated, or an object of its fields.
    fn in_query(&self, parameter: &Parameter, request: &Request) -> Option<Value> {
        let name = parameter.name.as_str();
        let schema = parameter.schema.as_ref().map(|it| self.contract.document.view(it));
        let pairs = request.url.query_pairs().map(|(name, value)| (name.into(), value.into()));
        let mut all = text::fields(pairs, &|it| it == name);
        if let Some(value) = all.remove(name) {
            return Some(value);
        }
        // The fields of an exploded object stand in the query by their own names.
        let schema = schema.filter(|_| parameter.style == "form" && parameter.explode)?;
        let names = schema.alternatives().into_iter().flat_map(|it| it.entries_of("properties"));
        let own: Map<_, _> = names.filter_map(|(name, _)| all.remove_entry(name)).collect();
        (!own.is_empty()).then(|| own.into())
    }

    fn hold_request_body(&mut self, documented: &RequestBody, request: &Request) {
        let direction = Direction::Request;
        let Some(body) =
            request.body.as_ref().filter(|it| documented.required || !it.bytes.is_empty())
        else {
            if documented.required {
                self.violation_by(direction, "the required body is missing", &documented.origin);
            }
            return;
        };
        let Some((media, media_type)) =
            self.media(&documented.content, direction, &request.headers)
        else {
            return;
        };
        if let Source::Multipart { parts, .. } = &body.source {
            let pairs = parts.iter().map(|(name, part)| {
                let file = || part.file.as_ref().and_then(|it| std::fs::read(it).ok());
                let file = || String::from_utf8_lossy(&file().unwrap_or_default()).into();
                (name.clone(), part.text.as_ref().map_or_else(file, |it| it.0.clone()))
            });
            return self.hold_fields(media, direction, "multipart", pairs);
        }
        let mut body = Ok(Transfer { bytes: body.bytes.clone(), cut: false });
        if request.headers.contains_key(CONTENT_ENCODING) {
            body = body.and_then(|it| it.decompress(&request.headers, self.limit));
        }
        match body {
            Ok(body) => self.hold_body(media, direction, &media_type, &body),
            Err(error) => self.violation_by(direction, error, &media.origin),
        }
    }
}

impl Sent<'_> {
    fn header(&self, name: &str) -> Option<String> {
        let own = header(&self.request.headers, name);
        // The client adds these as it sends.
        match &*name.to_ascii_lowercase() {
            "cookie" => self.cookies.map(String::from),
            "user-agent" => own.or_else(|| Some(crate::client::USER_AGENT.into())),
            "host" => own.or_else(|| Some(self.request.url.authority().into())),
            "content-length" => {
                Some(self.request.body.as_ref().map_or(0, |it| it.bytes.len()).to_string())
            }
            _ => own,
        }
    }

    fn cookie(&self, name: &str) -> Option<String> {
        let mut pairs = self.cookies?.split(';').filter_map(|it| it.trim().split_once('='));
        let (_, value) = pairs.find(|(own, _)| *own == name)?;
        Some(percent_decode_str(value.trim_matches('"')).decode_utf8_lossy().into())
    }

    fn has_credentials_for(&self, operation: &Operation) -> bool {
        let in_query = |name: &str| {
            self.request.url.query_pairs().any(|(own, value)| own == name && !is_blank(&value))
        };
        let authorization = self.header("authorization").filter(|it| !is_blank(it));
        let has_scheme = |scheme: &str| {
            let words = authorization.as_ref().and_then(|it| it.trim().split_once(' '));
            words.is_some_and(|(word, _)| word.eq_ignore_ascii_case(scheme))
        };
        let is_given = |value: Option<String>| value.is_some_and(|it| !is_blank(&it));
        let has = |credential: &Credential| match credential {
            Credential::Http(scheme) => has_scheme(scheme),
            Credential::ApiKey(Location::Header, name) => is_given(self.header(name)),
            Credential::ApiKey(Location::Cookie, name) => is_given(self.cookie(name)),
            Credential::ApiKey(_, name) => in_query(name),
            Credential::Token => {
                authorization.is_some() && !has_scheme("basic") || in_query("access_token")
            }
            Credential::Other => true,
        };
        operation.security.is_empty() || operation.security.iter().any(|all| all.iter().all(has))
    }
}

/// Whether a credential is empty, or only the name of a scheme. `Og==` is no name and no password.
fn is_blank(credential: &str) -> bool {
    ["", "bearer", "token", "basic", "basic Og=="]
        .iter()
        .any(|it| credential.trim().eq_ignore_ascii_case(it))
}
