//! JSON Schemas for editors, generated from the types that the files are read into.

use std::path::Path;
use std::sync::Arc;

use clap::ValueEnum;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};
use uat_engine::plugin::{Catalog, Home, KeySchema, Plugin};
use uat_engine::project::file::ProjectFile;
use uat_lang::recipe::file::{FlowsFile, RecipeFile};

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Subject {
    /// A recipe, in TOML or JSON
    Recipe,
    /// uat.toml
    #[value(alias = "uat.toml", alias = "project")]
    Config,
    /// A file of flows, for `include`
    Flows,
}

impl Subject {
    /// Where `uat init` puts it. No recipe is read from a hidden folder.
    pub fn file(self) -> &'static str {
        match self {
            Self::Recipe => ".uat-schemas/recipe.json",
            Self::Config => ".uat-schemas/config.json",
            Self::Flows => ".uat-schemas/flows.json",
        }
    }
}

/// The schema of one kind of file, or one that takes either. Draft 7 is what TOML editors read.
pub fn of(subject: Option<Subject>, plugins: &[(String, Arc<Plugin>)]) -> Value {
    let mut generator = SchemaSettings::draft07().into_generator();
    let mut schema = match subject {
        Some(Subject::Recipe) => generator.root_schema_for::<RecipeFile>().to_value(),
        Some(Subject::Config) => generator.root_schema_for::<ProjectFile>().to_value(),
        Some(Subject::Flows) => generator.root_schema_for::<FlowsFile>().to_value(),
        None => {
            let either =
                [generator.subschema_for::<RecipeFile>(), generator.subschema_for::<ProjectFile>()];
            json!({
                "$schema": generator.settings().meta_schema,
                "title": "A uat recipe, or uat.toml",
                "anyOf": either,
                "definitions": generator.take_definitions(true),
            })
        }
    };
    close_checks(&mut schema["definitions"]["Check"], plugins);
    schema
}

/// The verifiers that are linked in, each with its kind.
pub fn built_in() -> Vec<(String, Arc<Plugin>)> {
    let plugins = Catalog::default().all(Path::new(".")).collect::<Vec<_>>();
    plugins.into_iter().map(|it| (it.description.name.clone(), it)).collect()
}

/// A check's other keys are its verifier's.
fn close_checks(check: &mut Value, plugins: &[(String, Arc<Plugin>)]) {
    let own = check["properties"].as_object().into_iter().flat_map(Map::keys);
    let own: Map<_, _> = own.map(|key| (key.clone(), json!(true))).collect();
    let rule = |(kind, plugin): &(String, Arc<Plugin>)| {
        // A project may have a verifier of its own by such a name, with other keys.
        if matches!(plugin.home, Home::Linked(_))
            && plugin.description.services.iter().any(|it| !it.program)
        {
            return None;
        }
        let parameters = plugin.description.params_schema.clone().unwrap_or_default();
        let mut keys = own.clone();
        let taken = KeySchema::parameters(Some(parameters.clone()));
        for key in taken.properties() {
            // Any value may be a placeholder, so the types are left open.
            let description =
                parameters["properties"][key]["description"].as_str().unwrap_or_default();
            keys.insert(key.to_owned(), json!({ "description": description }));
        }
        Some(json!({
            "if": { "properties": { "kind": { "const": kind } }, "required": ["kind"] },
            "then": { "properties": keys, "additionalProperties": taken.is_open() },
        }))
    };
    let rules: Vec<_> = plugins.iter().filter_map(rule).collect();
    if !rules.is_empty() {
        check["allOf"] = rules.into();
    }
}
