//! The ops `read_request`, `write_request` and `input_limits`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::fields;
use crate::request::{HttpRequest, InputLimits, WrittenCheck};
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

#[derive(Deserialize)]
struct Limits {
    request: HttpRequest,
}

/// An object with one key.
type Reply<T> = BTreeMap<&'static str, T>;

pub(super) fn read<V: Verifier>(message: &[u8]) -> Result<Reply<Option<HttpRequest>>, Error> {
    let Read { check, settings } = fields(message)?;
    Ok([("request", V::read_request(&check, &settings.unwrap_or_default())?)].into())
}

pub(super) fn limits(
    verifier: &mut impl Verifier,
    message: &[u8],
) -> Result<Reply<Vec<InputLimits>>, Error> {
    let Limits { request } = fields(message)?;
    Ok([("limits", verifier.input_limits(&request)?)].into())
}

pub(super) fn write<V: Verifier>(message: &[u8]) -> Result<Reply<WrittenCheck>, Error> {
    let Write { request, check, settings } = fields(message)?;
    let written = V::write_request(&request, check.as_ref(), &settings.unwrap_or_default())?;
    Ok([("check", written)].into())
}
