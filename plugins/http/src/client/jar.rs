//! The cookies that the checks of one verifier instance share.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;
use uat_plugin_api::{Error, Evidence};
use ureq::http::header::{COOKIE, DATE, SET_COOKIE};
use ureq::http::{HeaderMap, HeaderValue};
use url::Url;

use super::cookie::set_cookie::{self, pair_of};
use super::cookie::{Cookie, date, is_trusted};
use crate::request::Request;
use crate::secrets;

#[derive(Default)]
pub struct Jar {
    /// The oldest comes first.
    cookies: Vec<Cookie>,
    /// The name of a cookie that was refused since the session began.
    dropped: Option<String>,
}

impl Jar {
    /// The cookies as a session, those without an expiry included.
    pub fn save(&self) -> Result<Option<Value>, Error> {
        let cookies: Vec<_> = self.alive().collect();
        Ok(if cookies.is_empty() { None } else { Some(serde_json::to_value(cookies)?) })
    }

    pub fn restore(session: Option<Value>) -> Result<Self, Error> {
        let Some(session) = session else { return Ok(Self::default()) };
        serde_json::from_value(session)
            .map(|cookies| Self { cookies, dropped: None })
            .map_err(|_| Error::invalid("the session is not one of the http verifier's"))
    }

    /// The Cookie header for a request. The request's own cookies replace the jar's by name.
    pub fn header(&self, request: &Request) -> Option<String> {
        let mut pairs = own_cookies(request);
        let mut stored: Vec<_> = self.alive().filter(|it| it.is_sent_to(&request.url)).collect();
        stored.retain(|cookie| !pairs.iter().any(|pair| pair_of(pair).0 == cookie.name));
        stored.sort_by_key(|cookie| std::cmp::Reverse(cookie.path.len()));
        pairs.extend(stored.into_iter().map(Cookie::pair));
        (!pairs.is_empty()).then(|| pairs.join("; "))
    }

    /// Takes in a response's cookies. They replace the request's own for any further hop.
    pub fn store(&mut self, headers: &HeaderMap, request: &mut Request, evidence: &mut Evidence) {
        for line in headers.get_all(SET_COOKIE) {
            let line = String::from_utf8_lossy(line.as_bytes());
            secrets::in_header("set-cookie", &line, &mut evidence.secrets);
            let (name, _) = pair_of(&line);
            let sent_at = headers.get(DATE).and_then(|value| date::parse(value.to_str().ok()?));
            if let Err(why) = self.set(&line, &request.url, sent_at) {
                evidence
                    .notes
                    .push(format!("the cookie `{name}` was dropped, as in a browser: {why}"));
                self.dropped = Some(name.to_owned());
                continue;
            }

            let own = own_cookies(request);
            request.headers.remove(COOKIE);
            let kept = own.iter().filter(|pair| pair_of(pair).0 != name);
            for pair in kept.filter_map(|pair| HeaderValue::from_bytes(pair.as_bytes()).ok()) {
                request.headers.append(COOKIE, pair);
            }
        }
    }

    fn set(&mut self, line: &str, url: &Url, sent_at: Option<i64>) -> Result<(), &'static str> {
        let now = Timestamp::now().as_second();
        let cookie = set_cookie::parse(line, url, now, sent_at.unwrap_or(now))?;
        self.cookies.retain(|old| old.is_alive(now));
        if !is_trusted(url) && self.cookies.iter().any(|old| cookie.shadows(old)) {
            return Err("plain http cannot replace a Secure cookie");
        }
        // Setting the same value again leaves the cookie its age.
        if let Some(old) =
            self.cookies.iter_mut().find(|old| cookie.replaces(old) && old.value == cookie.value)
        {
            *old = cookie;
        } else {
            self.cookies.retain(|old| !cookie.replaces(old));
            self.cookies.push(cookie);
        }
        Ok(())
    }

    /// The cookies of the URL's host, by name. Of two namesakes, the one for this path wins.
    pub fn of_host(&self, url: &Url) -> BTreeMap<&str, &str> {
        let mut cookies: Vec<_> = self.alive().filter(|cookie| cookie.is_for_host(url)).collect();
        cookies.sort_by_key(|cookie| (cookie.is_for_path(url.path()), cookie.path.len()));
        cookies.into_iter().map(|cookie| (&*cookie.name, &*cookie.value)).collect()
    }

    /// The cookies that go to the URL, by name. The error says why Postman's could be others.
    pub fn of_url(&self, url: &Url) -> Result<BTreeMap<&str, &str>, String> {
        if let Some(name) = &self.dropped {
            return Err(format!("the cookie `{name}` was dropped, and Postman may keep it"));
        }
        let mut cookies: Vec<_> = self.alive().filter(|cookie| cookie.is_sent_to(url)).collect();
        // Of two namesakes, Postman takes the last in the Cookie header.
        cookies.sort_by_key(|cookie| std::cmp::Reverse(cookie.path.len()));
        Ok(cookies.into_iter().map(|cookie| (&*cookie.name, &*cookie.value)).collect())
    }

    fn alive(&self) -> impl Iterator<Item = &Cookie> {
        let now = Timestamp::now().as_second();
        self.cookies.iter().filter(move |cookie| cookie.is_alive(now))
    }
}

fn own_cookies(request: &Request) -> Vec<String> {
    let mut pairs = Vec::new();
    for line in request.headers.get_all(COOKIE) {
        let line = String::from_utf8_lossy(line.as_bytes());
        pairs.extend(line.split(';').map(str::trim).filter(|p| !p.is_empty()).map(String::from));
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_neither_gets_nor_replaces_a_secure_cookie() {
        let [https, http] =
            ["https", "http"].map(|it| format!("{it}://shop.test").parse().unwrap());
        let mut jar = Jar::default();
        jar.set("s=1; Secure", &https, None).unwrap();
        assert!(jar.cookies[0].is_sent_to(&https) && !jar.cookies[0].is_sent_to(&http));
        for line in ["s=2", "s=; Max-Age=0", "s=2; Domain=shop.test; Path=/a"] {
            jar.set(line, &http, None).unwrap_err();
        }
        jar.set("s=3", &https, None).unwrap();
        assert_eq!(jar.of_host(&http), [("s", "3")].into());
    }
}
