//! Holds a response's headers and body to what the document says of its status.

use uat_openapi::Response;
use ureq::http::header::CONTENT_ENCODING;
use ureq::http::response::Parts;
use ureq::http::{HeaderMap, Method};

use super::Audit;
use super::bundle::Direction;
use crate::response::{Transfer, text_of};

impl Audit<'_> {
    pub(super) fn hold_response(
        &mut self,
        response: &Response,
        method: &Method,
        head: &Parts,
        body: &Transfer,
    ) {
        for documented in &response.headers {
            let name = format!("headers.{}", documented.name.to_ascii_lowercase());
            let value = header(&head.headers, &documented.name);
            self.hold_parameter(documented, Direction::Response, &name, value.map(Into::into));
        }
        let has_no_body = method == Method::HEAD || matches!(head.status.as_u16(), 204 | 304);
        if has_no_body || response.content.is_empty() {
            return;
        }
        let direction = Direction::Response;
        let Some((media, media_type)) = self.media(&response.content, direction, &head.headers)
        else {
            return;
        };
        if !head.headers.contains_key(CONTENT_ENCODING) {
            return self.hold_body(media, direction, &media_type, body);
        }
        let packed = Transfer { bytes: body.bytes.clone(), cut: body.cut };
        match packed.decompress(&head.headers, self.limit) {
            Ok(body) => self.hold_body(media, direction, &media_type, &body),
            Err(error) => self.cannot_hold(error, &media.origin),
        }
    }
}

/// All the lines of a header, as one.
pub(super) fn header(headers: &HeaderMap, name: &str) -> Option<String> {
    let lines: Vec<_> = headers.get_all(name).into_iter().map(text_of).collect();
    (!lines.is_empty()).then(|| lines.join(", "))
}
