//! The ops of services, of saved files, and of a case's start and end.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Host, Observe, fields};
use crate::service::Service;
use crate::{Context, Error, ErrorKind, Verifier};

/// `validate_service` and `serve`.
#[derive(Deserialize)]
struct Serve {
    service: Service,
    #[serde(default)]
    context: Context,
}

#[derive(Deserialize)]
struct Probe {
    url: String,
    #[serde(default)]
    context: Context,
}

/// `save_files` and `restore_files`.
#[derive(Deserialize)]
struct Files {
    folder: PathBuf,
    #[serde(default)]
    context: Context,
}

#[derive(Deserialize)]
struct BeginCase<'a> {
    #[serde(default)]
    case: String,
    #[serde(borrow, default)]
    checks: Vec<Observe<'a>>,
}

impl<V: Verifier> Host<V> {
    /// The `ok` of the reply. Any op that nothing else knows ends up here.
    pub(super) fn answer_for_services(&mut self, op: &str, request: &[u8]) -> Result<Value, Error> {
        match op {
            "validate_service" => {
                let Serve { service, context } = fields(request)?;
                V::validate_service(&service, &context)?;
            }
            "serve" => {
                let Serve { service, context } = fields(request)?;
                let (instance, serving) = V::serve(&service, &context)?;
                self.instance = Some(instance);
                return Ok(serde_json::to_value(serving)?);
            }
            "control" => {
                let action = fields(request).map_err(|_| unsupported("unknown action"))?;
                self.opened()?.control(action)?;
            }
            "probe" => {
                let Probe { url, context } = fields(request)?;
                V::probe(&url, &context)?;
            }
            "save_files" => {
                let Files { folder, context } = fields(request)?;
                return Ok(json!({ "saved": V::save_files(&folder, &context)? }));
            }
            "restore_files" => {
                let Files { folder, context } = fields(request)?;
                V::restore_files(&folder, &context)?;
            }
            "begin_case" => {
                let BeginCase { case, checks } = fields(request)?;
                // A check with wrong parameters errs when it is made.
                let checks: Vec<_> = checks.into_iter().flat_map(Observe::into_check).collect();
                self.opened()?.begin_case(&case, &checks)?;
            }
            "end_case" => return Ok(json!({ "failures": self.opened()?.end_case()? })),
            op => return Err(unsupported(&format!("unknown op `{op}`"))),
        }
        Ok(json!({}))
    }
}

fn unsupported(message: &str) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}
