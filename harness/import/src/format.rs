//! Tells a file's format, and hands the file to its importer.

use std::sync::Arc;

use uat_lang::source::{self, Diagnostic, Diagnostics, Source};

use crate::Context;
use crate::draft::Recipe;

const KNOWN: &str =
    "uat reads .hurl, .http and .rest files, Postman collections and OpenAPI documents";

pub fn read(source: &Arc<Source>, context: &Context) -> Result<Vec<Recipe>, Diagnostics> {
    let extension = source.path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match &*extension {
        "hurl" => crate::hurl::read(source, context).map(|it| vec![it]),
        "http" | "rest" => crate::http_file::read(source, context).map(|it| vec![it]),
        "json" | "yaml" | "yml" => document(source, context),
        _ => Err(unknown(source)),
    }
}

/// JSON and YAML say what they are by their keys.
fn document(source: &Arc<Source>, context: &Context) -> Result<Vec<Recipe>, Diagnostics> {
    let tree = source::parse_data(source)?;
    if let Some(collection) = crate::postman::collection(&tree) {
        return crate::postman::read(source, collection, context).map(|it| vec![it]);
    }
    if tree.get("openapi").is_some() || tree.get("swagger").is_some() {
        return crate::openapi::read(source, context);
    }
    if tree.get("requests").is_some() && tree.get("order").is_some() {
        let error =
            Diagnostic::error(format!("{} is a Postman collection of version 1", source.name));
        return Err(error.help("export it again, as version 2.1").into());
    }
    if tree.get("values").is_some() && tree.get("item").is_none() {
        let error =
            Diagnostic::error(format!("{} is an environment, with no requests", source.name));
        return Err(error.help("pass it with --env, beside its collection").into());
    }
    Err(unknown(source))
}

fn unknown(source: &Source) -> Diagnostics {
    Diagnostic::error(format!("cannot tell the format of {}", source.name)).help(KNOWN).into()
}
