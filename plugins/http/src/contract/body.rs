//! Holds a body, of a request or a response, to the `content` that the document gives for it.

use serde_json::Value;
use uat_openapi::{Media, View, best_media};
use ureq::http::HeaderMap;
use ureq::http::header::CONTENT_TYPE;

use super::bundle::{Direction, constrains_text};
use super::explain::Quote;
use super::{Audit, text};
use crate::media_type::{FORM, MediaType};
use crate::response::{Transfer, text_of};

const CUT: &str = "the body is over the size limit, or was not read to its end";

impl Audit<'_> {
    /// The entry of `content` for a message's media type. That there is none is a violation.
    pub(super) fn media<'m>(
        &mut self,
        content: &'m [Media],
        direction: Direction,
        headers: &HeaderMap,
    ) -> Option<(&'m Media, MediaType)> {
        let given = headers.get(CONTENT_TYPE).map(text_of).unwrap_or_default();
        if let Some(media) = best_media(content, &given) {
            return Some((media, MediaType::new(&given)));
        }
        let known: Vec<_> = content.iter().map(|it| it.written.as_str()).collect();
        let given = if given.is_empty() { "missing" } else { &given };
        let what = format!("the media type is {given}, not {}", known.join(" or "));
        self.violation_by(direction, what, &content.first()?.origin);
        None
    }

    pub(super) fn hold_body(
        &mut self,
        media: &Media,
        direction: Direction,
        media_type: &MediaType,
        body: &Transfer,
    ) {
        let schema = media.schema.as_ref().map(|it| (it, self.contract.document.view(it)));
        if media_type.is_json() && !schema.is_some_and(|(_, view)| is_a_file(view)) {
            return self.hold_json(media, direction, media_type, body);
        }
        let Some((schema, view)) = schema.filter(|(_, view)| constrains_text(*view)) else {
            return;
        };
        let is_scalar = view.alternatives().iter().all(|it| {
            it.get("properties").or(it.get("items")).is_none()
                && it.types().all(|name| name != "object" && name != "array")
        });
        match body.text(media_type) {
            _ if body.cut => self.cannot_hold(CUT, &media.origin),
            _ if media_type.essence() == FORM => {
                let pairs = url::form_urlencoded::parse(&body.bytes).into_owned();
                self.hold_fields(media, direction, "form", pairs);
            }
            Some(text) if is_scalar => {
                let value = text::typed(text.as_ref().into(), &[view]);
                let quote = Quote::of_text(direction, &text, &value);
                self.hold_value(schema, direction, "body", &value, quote);
            }
            _ if body.bytes.is_empty() => {
                self.violation_by(direction, "the body is empty", &media.origin);
            }
            _ => {
                let why = format!("a body of {} is not read for a schema", media_type.essence());
                self.cannot_hold(why, &media.origin);
            }
        }
    }

    fn hold_json(
        &mut self,
        media: &Media,
        direction: Direction,
        media_type: &MediaType,
        body: &Transfer,
    ) {
        if body.cut {
            return self.cannot_hold(CUT, &media.origin);
        }
        let text = body.text(media_type).unwrap_or_default();
        match (serde_json::from_str::<Value>(&text), &media.schema) {
            (Ok(value), Some(schema)) => {
                self.hold_value(schema, direction, "json", &value, Quote::of_json(direction));
            }
            (Ok(_), None) => {}
            // Skipping a value has no limit of depth, and takes half a surrogate pair.
            (Err(error), _) if serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok() => {
                self.cannot_hold(format!("the body cannot be read: {error}"), &media.origin);
            }
            (Err(error), _) => {
                self.violation_by(
                    direction,
                    format!("the body is not JSON: {error}"),
                    &media.origin,
                );
            }
        }
    }

    /// Holds the fields of a form to the schema of an object.
    pub(super) fn hold_fields(
        &mut self,
        media: &Media,
        direction: Direction,
        name: &str,
        pairs: impl Iterator<Item = (String, String)>,
    ) {
        let Some(schema) = &media.schema else { return };
        let view = self.contract.document.view(schema);
        let all = view.alternatives();
        let is_known = |name: &str| {
            all.iter().any(|it| it.get("properties").and_then(|it| it.get(name)).is_some())
        };
        let value = text::typed(text::fields(pairs, &is_known).into(), &[view]);
        self.hold_value(schema, direction, name, &value, Quote::Nothing);
    }
}

/// Such a body is any bytes, even if they happen to be JSON.
fn is_a_file(schema: View) -> bool {
    schema.resolved().is_ok_and(|it| it.text("format") == Some("binary"))
}
