//! Finds the project's OpenAPI document, and the GET operations in it that need no parameter.

use std::path::Path;

use serde_json::Value;
use uat_engine::project::detect::sources::{self, SourceFile};
use uat_engine::project::detect::yaml;
use uat_lang::source::{display_name, read_text};

use super::{Route, python};

/// They are not searched for code, but documents are often kept there.
const FOLDERS: [&str; 2] = ["docs", "api/docs"];

#[derive(Debug)]
pub struct Document {
    /// A file from the project's folder, or the address at which the app serves it.
    pub place: String,
    pub routes: Vec<Route>,
}

pub fn find(
    root: &Path,
    home: &Path,
    code: &[SourceFile],
    notes: &mut Vec<String>,
) -> Option<Document> {
    let is_named = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        ["openapi", "swagger", "api", "spec"].iter().any(|it| name.contains(it))
            && path.extension().is_some_and(|it| it == "yaml" || it == "yml" || it == "json")
    };
    let folders = [home, root]
        .into_iter()
        .flat_map(|it| [it.to_owned()].into_iter().chain(FOLDERS.map(|name| it.join(name))));
    let mut files =
        folders.flat_map(|it| sources::walk(&it, 3)).filter(|it| it.is_file() && is_named(it));
    let found = files.find_map(|path| {
        let document = read(&path).filter(|it| it.get("openapi").or(it.get("swagger")).is_some());
        let Some(document) = document else {
            let note =
                format!("{} could not be read as an OpenAPI document.", display_name(&path, root));
            let claims_to_be =
                path.file_stem().is_some_and(|it| it == "openapi" || it == "swagger");
            if claims_to_be && !notes.contains(&note) {
                notes.push(note);
            }
            return None;
        };
        Some(Document { place: display_name(&path, root), routes: routes(&document) })
    });
    found.or_else(|| {
        let path = python::served_document(code)?;
        Some(Document { place: format!("{{{{url}}}}{path}"), routes: vec![Route::open(path)] })
    })
}

fn read(path: &Path) -> Option<Value> {
    if path.extension().is_some_and(|it| it == "json") {
        return serde_json::from_str(&read_text(path).ok()?).ok();
    }
    yaml::read(path).ok()
}

fn routes(document: &Value) -> Vec<Route> {
    let server = &document["servers"][0];
    let mut url =
        server["url"].as_str().or(document["basePath"].as_str()).unwrap_or_default().to_owned();
    for (name, variable) in server["variables"].as_object().into_iter().flatten() {
        url = url.replace(&format!("{{{name}}}"), variable["default"].as_str().unwrap_or_default());
    }
    let base =
        url.split_once("//").map_or(url.as_str(), |it| it.1.find('/').map_or("", |at| &it.1[at..]));
    let route = |(path, item): (&String, &Value)| {
        let operation = item.get("get")?;
        let mut parameters =
            [item, operation].into_iter().filter_map(|it| it["parameters"].as_array()).flatten();
        let is_required = |parameter: &Value| {
            let target =
                parameter["$ref"].as_str().and_then(|it| document.pointer(it.strip_prefix('#')?));
            let required = &target.unwrap_or(parameter)["required"];
            *required == true || required == "true"
        };
        let security = operation.get("security").unwrap_or(&document["security"]);
        (!parameters.any(is_required)).then(|| Route {
            path: format!(
                "/{}",
                format!("{}{path}", base.trim_end_matches('/')).trim_start_matches(['.', '/'])
            ),
            is_guarded: security.as_array().is_some_and(|it| !it.is_empty()),
        })
    };
    document["paths"].as_object().into_iter().flatten().filter_map(route).collect()
}
