//! Compiles each schema when an exchange first needs it, and only once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jsonschema::{Draft, Validator};
use serde_json::Value;
use uat_openapi::{Document, Origin, Schema, View};

use super::bundle::{Bundle, Direction, Fault};
use super::explain::{Subject, explain};

/// The compiler follows `$ref`s by recursion, and a large document has chains of many hundreds.
const STACK_BYTES: usize = 512 << 20;

type Slot = OnceLock<Arc<Result<Compiled, Fault>>>;

pub struct Schemas {
    /// By a schema's number. Each belongs to a request or to a response.
    slots: Vec<Slot>,
    /// Many operations name the same schema.
    shared: Mutex<HashMap<(usize, Direction), Arc<Slot>>>,
}

pub struct Compiled {
    validator: Validator,
    direction: Direction,
}

impl Schemas {
    pub fn new(document: &Document) -> Self {
        let slots = (0..document.schema_count()).map(|_| OnceLock::new()).collect();
        Self { slots, shared: Mutex::default() }
    }

    pub fn get(
        &self,
        document: &Document,
        schema: &Schema,
        direction: Direction,
    ) -> Result<&Compiled, &Fault> {
        let compiled = self.slots[schema.number].get_or_init(|| {
            let root = root(document, schema);
            let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
            let slot = shared.entry((root.identity(), direction)).or_default().clone();
            drop(shared);
            slot.get_or_init(|| Arc::new(compile(root, document.is_3_0(), direction))).clone()
        });
        compiled.as_ref().as_ref()
    }
}

impl Compiled {
    pub fn takes(&self, value: &Value) -> bool {
        self.validator.is_valid(value)
    }

    /// What is wrong with a value that it does not take, each with its place in the document.
    pub fn faults(
        &self,
        document: &Document,
        schema: &Schema,
        subject: &Subject,
        most: usize,
    ) -> Vec<(String, Origin)> {
        // Making the bundle again is cheaper than keeping every one for a violation that may come.
        let mut bundle = Bundle::new(root(document, schema), document.is_3_0(), self.direction);
        let _ = bundle.make();
        let mut found = Vec::new();
        for error in self.validator.iter_errors(subject.value).take(most) {
            explain(&error, subject, &mut found);
        }
        if found.is_empty() {
            found.push((format!("{} does not fit its schema", subject.name), String::new()));
        }
        found
            .into_iter()
            .take(most)
            .map(|(what, pointer)| (what, bundle.origin(&pointer)))
            .collect()
    }
}

/// What the schema names, if that is all that it does.
fn root<'d>(document: &'d Document, schema: &'d Schema) -> View<'d> {
    let view = document.view(schema);
    view.target().filter(|_| view.entries().count() == 1).unwrap_or(view)
}

fn compile(root: View, is_3_0: bool, direction: Direction) -> Result<Compiled, Fault> {
    let work = || {
        let mut bundle = Bundle::new(root, is_3_0, direction);
        let options =
            jsonschema::options().with_draft(Draft::Draft202012).should_validate_formats(true);
        let validator = options.offline().build(&bundle.make()?).map_err(|error| {
            let why = error.to_string().replace('"', "'");
            let why = &why[..why.floor_char_boundary(200)];
            (
                format!("the schema is not valid: {why}"),
                bundle.origin(error.instance_path().as_str()),
            )
        })?;
        Ok(Compiled { validator, direction })
    };
    std::thread::scope(|threads| {
        let thread =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(threads, work);
        let done = thread.ok().and_then(|it| it.join().ok());
        done.unwrap_or_else(|| Err(("the schema could not be compiled".into(), root.origin())))
    })
}
