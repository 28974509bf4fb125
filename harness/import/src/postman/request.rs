//! A request, as Postman's runner would send it.

use uat_lang::source::Node;

use super::fields::{entries, flag, text};
use super::{Reader, auth, url};
use crate::draft::{Pairs, Request, Why};

/// The methods whose body Postman leaves off, unless it is told not to.
const WITHOUT_BODY: [&str; 5] = ["GET", "HEAD", "COPY", "PURGE", "UNLOCK"];

pub fn method(request: &Node) -> String {
    Some(text(request, "method").to_uppercase()).filter(|it| !it.is_empty()).unwrap_or("GET".into())
}

impl Reader<'_> {
    /// `way` leads from the collection to the request's item. A request may be just a URL.
    pub(super) fn request(&mut self, way: &[&Node], written: &Node) -> Result<Request, Why> {
        let behaviours = || way.iter().rev().filter_map(|it| it.get("protocolProfileBehavior"));
        let setting = |key| behaviours().find_map(|it| flag(it, key));
        let mut request = Request {
            method: method(written),
            target: url::target(written.get("url").unwrap_or(written), &mut self.variables)?,
            headers: self.headers(written.get("header"))?,
            ..Request::default()
        };
        if !request.method.chars().all(|it| it.is_ascii_alphabetic() || it == '-') {
            return Err("its method is no word".into());
        }
        if setting("followOriginalHttpMethod") == Some(true)
            || setting("followAuthorizationHeader") == Some(true)
        {
            return Err("uat follows redirects as a browser does".into());
        }
        if ["proxy", "certificate"].iter().any(|it| !text(written, it).is_empty()) {
            return Err("a proxy or a certificate belongs in the verifier's settings".into());
        }
        auth::apply(way.iter().copied().chain([written]), &mut request, &mut self.variables)?;
        let has_body = !WITHOUT_BODY.contains(&&*request.method)
            || setting("disableBodyPruning") == Some(true);
        if let Some(body) =
            written.get("body").filter(|it| has_body && flag(it, "disabled") != Some(true))
        {
            request.body = self.body(body, &mut request)?;
        }
        if setting("followRedirects") != Some(false) {
            request.keys.insert("follow".into(), true.into());
        }
        if setting("disableCookies") == Some(true) {
            request.keys.insert("cookies".into(), false.into());
        }
        if setting("strictSSL") == Some(false) {
            request.curl.push("-k".into());
        }
        Ok(request)
    }

    fn headers(&mut self, written: Option<&Node>) -> Result<Pairs, Why> {
        let Some(written) = written else { return Ok(Vec::new()) };
        let Some(lines) = written.as_str() else { return self.pairs(written) };
        let lines =
            lines.lines().filter(|it| !it.starts_with("//")).filter_map(|it| it.split_once(':'));
        lines.map(|(name, value)| self.pair(name.trim(), value.trim())).collect()
    }

    /// A list of keys and values.
    pub(super) fn pairs(&mut self, list: &Node) -> Result<Pairs, Why> {
        if list.as_str().is_some_and(|it| !it.is_empty()) {
            return Err("a list of fields is written as text".into());
        }
        let named = entries(Some(list)).filter(|it| !text(it, "key").is_empty());
        named.map(|it| self.pair(&text(it, "key"), &text(it, "value"))).collect()
    }

    fn pair(&mut self, name: &str, value: &str) -> Result<(String, String), Why> {
        Ok((self.variables.template(name)?, self.variables.template(value)?))
    }
}
