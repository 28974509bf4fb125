//! Gathers a JSON Schema, and all that its `$ref`s lead to in other files, into one value.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::{Diagnostic, Diagnostics, Source, display_name, parse_data};
use crate::check::did_you_mean;

/// The keywords whose values are schemas by name, and those whose values are data.
const BY_NAME: [&str; 4] = ["properties", "patternProperties", "dependentSchemas", "dependencies"];
const DATA: [&str; 5] = ["const", "enum", "default", "example", "examples"];

pub struct SchemaBundle<'a> {
    root: &'a Path,
    documents: IndexMap<PathBuf, Value>,
    /// The schemas that are referred to: a file, and a pointer into it.
    targets: IndexSet<(PathBuf, String)>,
    is_openapi_3_0: bool,
}

impl<'a> SchemaBundle<'a> {
    /// Messages name files from `root`.
    pub fn new(root: &'a Path) -> Self {
        Self { root, documents: IndexMap::new(), targets: IndexSet::new(), is_openapi_3_0: false }
    }

    /// The files that have been read.
    pub fn into_files(self) -> impl Iterator<Item = PathBuf> {
        self.documents.into_keys()
    }

    /// The schema at `pointer` in the file. Nothing is fetched from a network.
    pub fn read(&mut self, path: &Path, pointer: &str) -> Result<Value, Diagnostics> {
        let path = self.load(path)?;
        let document = self.documents[&path].clone();
        if pointer.is_empty() && !refers_to_a_file(&document, &path) {
            return Ok(document);
        }
        self.is_openapi_3_0 = document["openapi"].as_str().is_some_and(|it| it.starts_with("3.0"))
            || document.get("swagger").is_some();
        self.targets.insert((path, pointer.to_owned()));
        let mut definitions = Map::new();
        while let Some((file, pointer)) = self.targets.get_index(definitions.len()).cloned() {
            let mut schema = self.find(&file, &pointer)?.clone();
            self.rewrite(&mut schema, &file)?;
            definitions.insert(definitions.len().to_string(), schema);
        }
        let mut bundle =
            json!({ "allOf": [{ "$ref": "#/definitions/0" }], "definitions": definitions });
        if let Some(draft) = document.get("$schema") {
            bundle["$schema"] = draft.clone();
        }
        Ok(bundle)
    }

    fn load(&mut self, path: &Path) -> Result<PathBuf, Diagnostics> {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if !self.documents.contains_key(&path) {
            let document = parse_data(&Source::read(&path, self.root)?)?.to_json();
            self.documents.insert(path.clone(), document);
        }
        Ok(path)
    }

    fn find(&self, file: &Path, pointer: &str) -> Result<&Value, Diagnostic> {
        let (document, pointer) =
            (&self.documents[file], percent_decode_str(pointer).decode_utf8_lossy());
        document.pointer(&pointer).or_else(|| anchored(document, &pointer)).ok_or_else(|| {
            let (above, name) = pointer.rsplit_once('/').unwrap_or(("", &pointer));
            let beside = document.pointer(above).and_then(Value::as_object);
            Diagnostic::error(format!("{} has no #{pointer}", display_name(file, self.root)))
                .maybe_help(did_you_mean(name, beside.into_iter().flat_map(Map::keys)))
        })
    }

    /// Points the `$ref`s of a schema from `file` into the bundle.
    fn rewrite(&mut self, schema: &mut Value, file: &Path) -> Result<(), Diagnostics> {
        let keywords = match schema {
            Value::Array(all) => return all.iter_mut().try_for_each(|it| self.rewrite(it, file)),
            Value::Object(keywords) => keywords,
            _ => return Ok(()),
        };
        keywords.retain(|key, _| {
            !["$id", "id", "$schema", "$defs", "definitions"].contains(&key.as_str())
        });
        for (keyword, value) in keywords.iter_mut() {
            match (keyword.as_str(), value) {
                ("$ref", Value::String(address)) => {
                    let target = self.target(address, file)?;
                    *address = format!("#/definitions/{}", self.targets.insert_full(target).0);
                }
                (keyword, Value::Object(all)) if BY_NAME.contains(&keyword) => {
                    all.values_mut().try_for_each(|it| self.rewrite(it, file))?;
                }
                (keyword, _) if DATA.contains(&keyword) || keyword.starts_with("x-") => {}
                (_, value) => self.rewrite(value, file)?,
            }
        }
        if self.is_openapi_3_0 {
            modernize(keywords);
        }
        Ok(())
    }

    fn target(&mut self, address: &str, from: &Path) -> Result<(PathBuf, String), Diagnostics> {
        let (file, pointer) = address.split_once('#').unwrap_or((address, ""));
        let path = beside(file, from, &self.documents[from]).ok_or_else(|| {
            let from = display_name(from, self.root);
            Diagnostic::error(format!("{from} refers to {file}, and uat fetches no schema"))
                .help("save that file beside this one, and name it by its path")
        })?;
        Ok((self.load(&path)?, pointer.to_owned()))
    }
}

/// The file that an address stands for, unless that is on a network.
fn beside(address: &str, from: &Path, document: &Value) -> Option<PathBuf> {
    let id = document["$id"].as_str().unwrap_or_default();
    if address.is_empty() || address == id {
        return Some(from.to_owned());
    }
    // Schemas that are published together name each other under the folder of their `$id`.
    let folder = &id[..id.rfind('/').map_or(0, |slash| slash + 1)];
    let relative = address.strip_prefix(folder).unwrap_or(address);
    let relative = percent_decode_str(relative).decode_utf8_lossy();
    (!relative.contains(':')).then(|| from.with_file_name("").join(&*relative))
}

/// Whether a `$ref` names something that the document does not have under an `$id` of its own.
fn refers_to_a_file(document: &Value, path: &Path) -> bool {
    let ids: Vec<_> = within(document).filter_map(|it| it.get("$id")?.as_str()).collect();
    let addresses = within(document).filter_map(|it| it.get("$ref")?.as_str()?.split('#').next());
    addresses.filter(|file| !file.is_empty() && !ids.iter().any(|id| id.ends_with(file))).any(
        |file| {
            // The validator knows the drafts' own schemas.
            beside(file, path, document).is_some() || !file.contains("//json-schema.org/")
        },
    )
}

fn anchored<'v>(document: &'v Value, anchor: &str) -> Option<&'v Value> {
    within(document).find(|it| it.get("$anchor").is_some_and(|it| it == anchor))
}

/// A value and all below it.
fn within(value: &Value) -> impl Iterator<Item = &Value> {
    let mut pending = vec![value];
    std::iter::from_fn(move || {
        let value = pending.pop()?;
        pending.extend(value.as_array().into_iter().flatten());
        pending.extend(value.as_object().into_iter().flat_map(Map::values));
        Some(value)
    })
}

/// Says in JSON Schema what OpenAPI 3.0 says in its own way.
fn modernize(keywords: &mut Map<String, Value>) {
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if keywords.get(flag).is_some_and(Value::is_boolean)
            && keywords.remove(flag) == Some(true.into())
            && let Some(bound) = keywords.remove(bound)
        {
            keywords.insert(flag.to_owned(), bound);
        }
    }
    if keywords.remove("nullable") == Some(true.into()) {
        if let Some(name) = keywords.get_mut("type") {
            *name = json!([name.take(), "null"]);
        } else {
            let rest = std::mem::take(keywords);
            keywords.insert("anyOf".into(), json!([{ "type": "null" }, rest]));
        }
    }
}
