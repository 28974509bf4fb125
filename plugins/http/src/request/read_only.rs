//! Keeps a read-only check from sending a request that may write.

use uat_plugin_api::Error;

use super::Request;
use crate::mode::Mode;

const SAFE_METHODS: [&str; 3] = ["GET", "HEAD", "OPTIONS"];

/// Whether frameworks let a request stand for another method by this header.
pub fn is_override(name: &str) -> bool {
    ["x-http-method-override", "x-http-method", "x-method-override"]
        .contains(&&*name.replace('_', "-"))
}

impl Request {
    /// Refuses an unsafe request, unless it is declared `safe`: then gives a note that says so.
    pub fn hold_to_reading(&self, safe: bool, mode: Mode) -> Result<Option<String>, Error> {
        match self.unsafe_method(|method| mode.knows(method)) {
            None => Ok(None),
            Some(method) if safe => {
                Ok(Some(format!("safe = true: {method} was trusted to change nothing")))
            }
            Some(method) => Err(Error::read_only(format!(
                "{method} may write, and this check is read-only, as is every verify and every \
                 check with `within`, `retry` or `holds`: use GET, HEAD or OPTIONS, move it to a scenario \
                 check that is made once, or add `safe = true` if it only reads"
            ))),
        }
    }

    pub fn is_safe(&self) -> bool {
        self.unsafe_method(|_| true).is_none()
    }

    /// The method that may write, of those that are known, and where the request asks for it.
    fn unsafe_method(&self, is_known: impl Fn(&str) -> bool) -> Option<String> {
        let is_unsafe = |method: &str| {
            is_known(method)
                && !SAFE_METHODS.iter().any(|safe| safe.eq_ignore_ascii_case(method.trim()))
        };
        if is_unsafe(self.method.as_str()) {
            return Some(self.method.to_string());
        }
        let in_headers =
            self.headers.iter().filter(|(name, _)| is_override(name.as_str())).map(
                |(name, value)| (name.as_str().into(), String::from_utf8_lossy(value.as_bytes())),
            );
        let body = self.body.as_ref().map(|body| &*body.bytes).unwrap_or_default();
        let fields = self.url.query_pairs().chain(url::form_urlencoded::parse(body));
        in_headers
            .chain(fields.filter(|(name, _)| name == "_method"))
            .find(|(_, method)| is_unsafe(method))
            .map(|(name, method)| format!("{method} (through `{name}`)"))
    }
}
