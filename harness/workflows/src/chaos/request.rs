//! A step with the request that it sends, and what chaos makes of that request.

use std::ops::Range;

use serde_json::Value;
use uat_plugin_api::request::HttpRequest;

use super::marked::{self, OPEN};
use super::step::Step;

#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub step: &'a Step,
    pub data: &'a HttpRequest,
}

impl<'a> Request<'a> {
    /// Nothing for a step whose plugin gave no request.
    pub fn of(step: &'a Step) -> Option<Self> {
        step.request.as_deref().map(|data| Self { step, data })
    }

    pub fn method(self) -> String {
        match marked::sole_name(&self.data.method).and_then(|it| self.step.with.get(it)) {
            Some(Value::String(given)) => given.to_uppercase(),
            _ => self.data.method.to_uppercase(),
        }
    }

    pub fn is_write(self) -> bool {
        !matches!(&*self.method(), "GET" | "HEAD" | "OPTIONS") && !self.data.safe
    }

    /// Where the path stands in the URL: behind the server, or a placeholder that opens it.
    fn path(self) -> Range<usize> {
        let url = &self.data.url;
        let slash_from = |at: usize| url[at..].find('/').map_or(url.len(), |it| at + it);
        let start = match url.find("://") {
            Some(at) => slash_from(at + 3),
            None if url.starts_with(OPEN) => slash_from(0),
            None => 0,
        };
        start..url.len()
    }

    /// Where the segments of the path stand that name one thing among many.
    pub fn id_segments(self) -> Vec<Range<usize>> {
        let mut start = self.path().start;
        let mut ids = Vec::new();
        for segment in self.data.url[self.path()].split('/') {
            ids.extend(is_id(segment).then_some(start..start + segment.len()));
            start += segment.len() + 1;
        }
        ids
    }

    /// What like requests have in common: `POST /orders/{id}/cancel`.
    pub fn shape(self) -> String {
        let (url, path) = (&self.data.url, self.path());
        let server = &url[..path.start];
        let is_app = marked::names(server).any(|it| it == "url" || it == "port");
        let segments = url[path].split('/').map(|it| if is_id(it) { "{id}" } else { it });
        let shape = [if is_app { "" } else { server }, &segments.collect::<Vec<_>>().join("/")];
        marked::source(&format!("{} {}", self.method(), shape.concat()))
    }
}

/// A placeholder, a number, or a word with digits in it that is no version.
fn is_id(segment: &str) -> bool {
    let digits = segment.chars().filter(char::is_ascii_digit).count();
    let is_version =
        segment.strip_prefix('v').is_some_and(|it| it.chars().all(|c| c.is_numeric() || c == '.'));
    segment.contains(OPEN) || digits > 0 && digits == segment.len() || digits > 1 && !is_version
}
