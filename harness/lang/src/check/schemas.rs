//! The JSON Schemas that `schema` expectations name.

use std::collections::HashMap;
use std::sync::Arc;

use jsonschema::{ValidationError, Validator};
use serde_json::Value;

/// Compiled schemas, by the file name that expectations use.
#[derive(Debug, Clone, Default)]
pub struct Schemas(HashMap<String, Arc<Validator>>);

impl Schemas {
    /// Compiles `schema`, or says what is wrong with it.
    pub fn insert(&mut self, file: &str, schema: &Value) -> Result<(), String> {
        let options = jsonschema::options().should_validate_formats(true);
        let validator = options.build(schema).map_err(|error| explain(&error))?;
        self.0.insert(file.to_owned(), Arc::new(validator));
        Ok(())
    }

    pub fn contains(&self, file: &str) -> bool {
        self.0.contains_key(file)
    }

    pub(super) fn get(&self, file: &str) -> Option<&Validator> {
        self.0.get(file).map(Arc::as_ref)
    }
}

/// A violation, and where it is.
pub(super) fn explain(error: &ValidationError) -> String {
    match error.instance_path().to_string().as_str() {
        "" => error.to_string(),
        place => format!("at {place}, {error}"),
    }
}
