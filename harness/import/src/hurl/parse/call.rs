//! Queries, filters and predicates.

use uat_lang::check::nearest;

use super::reader::{Error, Parsed, Reader};
use crate::hurl::syntax::{Assert, Body, Call, Value};

/// Names, by how many arguments they take.
type Names = [&'static str; 3];

const QUERIES: Names = [
    "status version url body duration bytes rawbytes sha256 md5 ip redirects",
    "header cookie xpath jsonpath regex variable certificate",
    "",
];
const FILTERS: Names = [
    "base64Decode base64Encode base64UrlSafeDecode base64UrlSafeEncode count daysAfterNow \
     daysBeforeNow first htmlEscape htmlUnescape last location toFloat toHex toInt toString \
     urlDecode urlEncode utf8Decode utf8Encode",
    "charsetDecode decode format dateFormat jsonpath nth regex split toDate urlQueryParam xpath",
    "replace replaceRegex",
];
const PREDICATES: Names = [
    "exists isBoolean isCollection isDate isEmpty isFloat isInteger isIpv4 isIpv6 isIsoDate isList \
     isNumber isObject isString isUuid",
    "== != > >= < <= startsWith endsWith contains includes matches",
    "",
];

fn all(names: Names) -> impl Iterator<Item = (&'static str, usize)> {
    let with_count = |(count, names): (usize, &'static str)| {
        names.split_whitespace().map(move |name| (name, count))
    };
    names.into_iter().enumerate().flat_map(with_count)
}

impl<'a> Reader<'a> {
    /// A query and its filters, if a query comes next.
    pub fn source(&mut self) -> Parsed<Option<Vec<Call>>> {
        let Some(query) = self.call(QUERIES)? else { return Ok(None) };
        let mut calls = vec![query];
        while let Some(filter) = self.call(FILTERS)? {
            calls.push(filter);
        }
        Ok(Some(calls))
    }

    pub fn assert(&mut self) -> Parsed<Option<Assert>> {
        let Some(source) = self.source()? else { return Ok(None) };
        self.spaces();
        let negated = self.eat("not ") || self.eat("not\t");
        match self.call(PREDICATES)? {
            Some(predicate) => Ok(Some(Assert { source, negated, predicate })),
            None => Err(self.unknown("a filter or a predicate", &[FILTERS, PREDICATES])),
        }
    }

    pub fn unknown_query(&mut self) -> Error {
        self.unknown("a query", &[QUERIES])
    }

    fn unknown(&mut self, wanted: &str, among: &[Names]) -> Error {
        self.spaces();
        let at = self.at;
        let meant = nearest(self.name(), among.iter().flat_map(|it| all(*it)).map(|it| it.0));
        let hint = meant.map(|it| format!(", such as `{it}`")).unwrap_or_default();
        Error { at, message: format!("expected {wanted}{hint}") }
    }

    fn name(&mut self) -> &'a str {
        match self.take_while(|c| "=!<>".contains(c)) {
            "" => self.take_while(|c| c.is_ascii_alphanumeric()),
            sign => sign,
        }
    }

    fn call(&mut self, names: Names) -> Parsed<Option<Call>> {
        let start = self.at;
        self.spaces();
        let word = self.name();
        let Some((name, count)) = all(names).find(|(name, _)| *name == word) else {
            self.at = start;
            return Ok(None);
        };
        let arguments = (0..count).map(|_| self.value()).collect::<Parsed<_>>()?;
        Ok(Some(Call { name, arguments }))
    }

    fn value(&mut self) -> Parsed<Value> {
        self.spaces();
        let (at, rest) = (self.at, self.rest());
        if let Some(word) = ["null", "true", "false"].into_iter().find(|it| self.eat(it)) {
            Ok(Value::Word(word))
        } else if rest.starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
            let digits = self.take_while(|c| "-.".contains(c) || c.is_ascii_digit());
            match digits.parse::<serde_json::Number>() {
                Ok(_) => Ok(Value::Number(digits.into())),
                Err(_) => Err(Error { at, message: "this is no number".into() }),
            }
        } else if rest.starts_with("{{") {
            self.placeholder().map(Value::Variable)
        } else if rest.starts_with('"') {
            self.quoted('"').map(Value::Text)
        } else if self.eat("/") {
            self.regex(at).map(Value::Regex)
        } else {
            match if rest.starts_with(['{', '[', '<']) { None } else { self.body()? } {
                Some(Body::Json(text) | Body::Xml(text) | Body::Text(text)) => {
                    Ok(Value::Text(text))
                }
                Some(Body::Bytes(bytes)) => Ok(Value::Bytes(bytes)),
                Some(Body::File(_)) => Ok(Value::File),
                None => self.fail("expected a value; text goes in double quotes"),
            }
        }
    }

    fn regex(&mut self, at: usize) -> Parsed<String> {
        let mut source = String::new();
        loop {
            match self.next() {
                Some('/') => return Ok(source),
                Some('\\') if self.eat("/") => source.push('/'),
                Some(letter) => source.push(letter),
                None => return Err(Error { at, message: "this pattern has no closing /".into() }),
            }
        }
    }
}
