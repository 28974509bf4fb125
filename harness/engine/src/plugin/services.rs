//! The ops of services, of saved files, and of a case's start and end.

use std::path::Path;

use serde::Serialize;
use serde_json::Value;
use uat_plugin_api::service::{Action, Service, Serving};
use uat_plugin_api::{Context, ErrorKind};

use super::{Call, CallError, Connection};

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Op<'a> {
    ValidateService { service: &'a Service, context: &'a Context },
    Serve { service: &'a Service, context: &'a Context },
    Control(Action),
    Probe { url: &'a str, context: &'a Context },
    SaveFiles { folder: &'a Path, context: &'a Context },
    RestoreFiles { folder: &'a Path, context: &'a Context },
    BeginCase { case: &'a str, checks: &'a [Call] },
    EndCase,
}

impl Connection {
    pub fn validate_service(
        &mut self,
        service: &Service,
        context: &Context,
    ) -> Result<(), CallError> {
        self.ask_optional(&Op::ValidateService { service, context }).map(drop)
    }

    pub fn serve(&mut self, service: &Service, context: &Context) -> Result<Serving, CallError> {
        self.observation_limit = context.observation_limit;
        let mut reply = self.ask(&Op::Serve { service, context })?;
        drop_nulls(&mut reply);
        if let Some(program) = reply.get_mut("program") {
            drop_nulls(program);
        }
        serde_json::from_value(reply).map_err(|error| wrong("serve", &error))
    }

    pub fn control(&mut self, action: Action) -> Result<(), CallError> {
        self.ask(&Op::Control(action)).map(drop)
    }

    pub fn probe(&mut self, url: &str, context: &Context) -> Result<(), CallError> {
        self.ask(&Op::Probe { url, context }).map(drop)
    }

    /// How many databases it found.
    pub fn save_files(&mut self, folder: &Path, context: &Context) -> Result<u64, CallError> {
        Ok(self.ask(&Op::SaveFiles { folder, context })?["saved"].as_u64().unwrap_or(0))
    }

    pub fn restore_files(&mut self, folder: &Path, context: &Context) -> Result<(), CallError> {
        self.ask(&Op::RestoreFiles { folder, context }).map(drop)
    }

    pub fn begin_case(&mut self, case: &str, checks: &[Call]) -> Result<(), CallError> {
        self.ask_optional(&Op::BeginCase { case, checks }).map(drop)
    }

    /// What the plugin holds against the case.
    pub fn end_case(&mut self) -> Result<Vec<String>, CallError> {
        let failures =
            self.ask_optional(&Op::EndCase)?.get("failures").cloned().unwrap_or_default();
        let failures: Result<Option<_>, _> = serde_json::from_value(failures);
        failures.map(Option::unwrap_or_default).map_err(|error| wrong("end_case", &error))
    }
}

/// An optional field may be null.
pub(super) fn drop_nulls(object: &mut Value) {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
}

fn wrong(op: &str, cause: &serde_json::Error) -> CallError {
    CallError::new(ErrorKind::Other, format!("its reply to `{op}` is wrong: {cause}"))
}
