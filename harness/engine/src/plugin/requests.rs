//! The ops that give a check's HTTP request as data, and make a check of a changed one.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use uat_plugin_api::ErrorKind;
use uat_plugin_api::request::{HttpRequest, InputLimits, WrittenCheck};

use super::{CallError, Connection};

type Settings = Map<String, Value>;

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Op<'a> {
    ReadRequest {
        check: &'a WrittenCheck,
        settings: &'a Settings,
    },
    InputLimits {
        request: &'a HttpRequest,
    },
    WriteRequest {
        request: &'a HttpRequest,
        check: Option<&'a WrittenCheck>,
        settings: &'a Settings,
    },
}

impl Connection {
    /// Nothing if the check makes no request.
    pub fn read_request(
        &mut self,
        check: &WrittenCheck,
        settings: &Settings,
    ) -> Result<Option<HttpRequest>, CallError> {
        under("request", &self.ask(&Op::ReadRequest { check, settings })?)
    }

    /// What a contract allows for the request's inputs.
    pub fn input_limits(&mut self, request: &HttpRequest) -> Result<Vec<InputLimits>, CallError> {
        let reply = self.ask(&Op::InputLimits { request })?;
        let all = reply["limits"].as_array().ok_or_else(|| wrong("limits", &"it is not a list"))?;
        all.iter().filter_map(|it| read("limits", Some(it)).transpose()).collect()
    }

    /// A check that sends `request`, and is otherwise like `check`.
    pub fn write_request(
        &mut self,
        request: &HttpRequest,
        check: Option<&WrittenCheck>,
        settings: &Settings,
    ) -> Result<WrittenCheck, CallError> {
        let written = under("check", &self.ask(&Op::WriteRequest { request, check, settings })?)?;
        written.ok_or_else(|| wrong("check", &"it is null"))
    }
}

/// The object that a reply has under `key`, in which null counts as left out.
pub(super) fn under<T: DeserializeOwned>(key: &str, reply: &Value) -> Result<Option<T>, CallError> {
    read(key, reply.get(key))
}

fn read<T: DeserializeOwned>(key: &str, value: Option<&Value>) -> Result<Option<T>, CallError> {
    match value {
        Some(Value::Null) => Ok(None),
        Some(Value::Object(fields)) => {
            let mut fields = fields.clone();
            fields.retain(|_, value| !value.is_null());
            // Through text, which keeps each number as it was spelt.
            let read = serde_json::from_str(&Value::Object(fields).to_string());
            read.map(Some).map_err(|error| {
                let cause = error.to_string();
                wrong(key, &cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause))
            })
        }
        Some(_) => Err(wrong(key, &"it is not an object")),
        None => Err(wrong(key, &"it is missing")),
    }
}

fn wrong(key: &str, cause: &dyn std::fmt::Display) -> CallError {
    CallError::new(ErrorKind::Other, format!("the `{key}` of its reply is wrong: {cause}"))
}
