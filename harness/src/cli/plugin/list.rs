//! `uat plugin list`.

use std::sync::Arc;

use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};
use uat_engine::plan::describe_program;
use uat_engine::plugin::{Catalog, Home, Plugin};
use uat_engine::project::Backing;
use uat_engine::scope::{AppContext, Scope};
use uat_lang::check::Masker;
use uat_lang::source::Diagnostics;
use uat_plugin_api::ReadOnly;
use uat_record::Exit;
use uat_text::table;

use crate::cli::CommandResult;
use crate::cli::args::ProjectArgs;
use crate::cli::output::{self, Refusal};

/// List the plugins that this project can use
#[derive(Args)]
pub struct List {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

#[derive(Serialize)]
struct Row {
    /// What checks call it: a program goes by the name of its table.
    kind: String,
    name: String,
    version: String,
    protocol: u32,
    read_only: ReadOnly,
    transport: &'static str,
    origin: String,
    /// JSON Schemas, or null where it takes no keys.
    settings_schema: Option<Value>,
    params_schema: Option<Value>,
}

impl List {
    pub fn call(self) -> CommandResult {
        let mut found = Diagnostics::default();
        let (plugins, masker) = usable(&self.project, &mut found)?;
        let rows: Vec<_> = plugins.iter().map(|(kind, it)| Row::new(kind, it, &masker)).collect();
        if self.json {
            output::print_json(&json!({ "plugins": rows }));
        } else {
            let heading = ["NAME", "VERSION", "READ-ONLY", "ORIGIN"].map(String::from);
            output::print(&table::aligned(
                [heading].into_iter().chain(rows.iter().map(Row::cells)),
            ));
        }
        found.bail()?;
        Ok(Exit::Passed)
    }
}

/// Each with the kind that it goes by.
pub type Plugins = Vec<(String, Arc<Plugin>)>;

/// The plugins that the project can use. Those that it cannot go to `found`, masked.
pub fn usable(
    project: &ProjectArgs,
    found: &mut Diagnostics,
) -> Result<(Plugins, Arc<Masker>), Refusal> {
    let project = project.load(None)?;
    let masker = Arc::<Masker>::default();
    let scope =
        Scope::new(&AppContext::new(&project, &masker).map_err(|it| Refusal::harness(&it))?);
    scope.learn_secrets();

    let catalog = Catalog::discover(&project, found);
    let mut plugins = Plugins::new();
    for name in catalog.names() {
        let plugin = catalog.find(name, &project.root).and_then(|it| found.keep(it));
        plugins.extend(plugin.map(|it| (name.to_owned(), it)));
    }
    for table in &project.verifiers {
        if let Backing::Program(program) = &table.backing {
            plugins.retain(|(kind, _)| !kind.eq_ignore_ascii_case(&table.kind));
            let plugin = found.keep(describe_program(program, &scope));
            plugins.extend(plugin.map(|it| (table.kind.value.clone(), it)));
        }
    }
    found.mask(&masker);
    Ok((plugins, masker))
}

impl Row {
    fn new(kind: &str, plugin: &Plugin, masker: &Masker) -> Self {
        let Plugin { home, description } = plugin;
        Self {
            kind: kind.to_owned(),
            name: description.name.clone(),
            version: description.version.clone(),
            protocol: description.protocol,
            read_only: description.read_only,
            transport: match home {
                Home::Linked(_) => "linked",
                Home::Library(_) => "library",
                Home::Program { .. } => "program",
            },
            origin: masker.mask(&home.to_string()).into(),
            settings_schema: description.settings_schema.clone(),
            params_schema: description.params_schema.clone(),
        }
    }

    fn cells(&self) -> [String; 4] {
        let Self { kind, name, version, origin, .. } = self;
        [
            if kind == name { name.clone() } else { format!("{kind} ({name})") },
            version.clone(),
            if self.read_only == ReadOnly::Enforced { "enforced" } else { "trusted" }.into(),
            origin.clone(),
        ]
    }
}
