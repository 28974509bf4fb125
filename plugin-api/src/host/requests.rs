//! The ops `read_request` and `write_request`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::fields;
use crate::request::{HttpRequest, WrittenCheck};
use crate::{Error, Verifier};

#[derive(Deserialize)]
struct Read {
    check: WrittenCheck,
    settings: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
struct Write {
    request: HttpRequest,
    check: Option<WrittenCheck>,
    settings: Option<Map<String, Value>>,
}

/// An object with one key.
type Reply<T> = BTreeMap<&'static str, T>;

pub(super) fn read<V: Verifier>(message: &[u8]) -> Result<Reply<Option<HttpRequest>>, Error> {
    let Read { check, settings } = fields(message)?;
    Ok([("request", V::read_request(&check, &settings.unwrap_or_default())?)].into())
}

pub(super) fn write<V: Verifier>(message: &[u8]) -> Result<Reply<WrittenCheck>, Error> {
    let Write { request, check, settings } = fields(message)?;
    let written = V::write_request(&request, check.as_ref(), &settings.unwrap_or_default())?;
    Ok([("check", written)].into())
}
