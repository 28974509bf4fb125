//! What an app needs around it: its dotenv files, its servers, its variables and its migrations.

mod dotenv;
mod meaning;
mod needs;
mod outside;
mod variables;
mod wiring;

use std::path::Path;

use uat_engine::project::detect::sources::SourceFile;
use uat_engine::project::detect::{
    Backing, Choice, Dependencies, Detected, compose, has_container_engine, migrations,
};

use self::meaning::{Part, Subject};
use self::needs::Need;
use self::wiring::OFFERS;

pub use self::dotenv::DotenvFile;
pub use self::variables::Variables;
pub use self::wiring::Offer;

/// The variables, besides `PORT`, that an app may take its own port from.
const PORTS: [&str; 4] = ["APP_PORT", "SERVER_PORT", "HTTP_PORT", "API_PORT"];

#[derive(Debug, Default)]
pub struct World {
    pub app: Detected,
    pub dotenv_files: Vec<DotenvFile>,
    pub variables: Variables,
    /// Each with the sign that the app needs it.
    pub services: Vec<(Offer, String)>,
    /// For `[app.env]`, with placeholders.
    pub env: Vec<(String, String)>,
    /// Where `prepare` came from, if not from where `start` did.
    pub prepare_source: Option<String>,
    /// What could not be worked out, as sentences. None holds a variable's value.
    pub notes: Vec<String>,
}

/// Whether the app's database is certain to be one that may be migrated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Database {
    /// A service of `uat`'s, or a SQLite file.
    Safe,
    Unknown,
}

impl World {
    pub fn around(root: &Path, Choice { app, notes }: Choice, code: &[SourceFile]) -> Self {
        let mut this = Self { app, notes, ..Self::default() };
        if this.app.is_in_container || this.app.help.is_some() {
            return this;
        }
        let compose = match compose::services(&this.app.home) {
            Ok(none) if none.is_empty() => compose::services(root),
            own => own,
        };
        let compose = compose.unwrap_or_else(|cause| {
            this.notes.push(format!("The compose file could not be read: {cause}."));
            Vec::new()
        });
        this.read_variables(root, code, &compose);
        let dependencies = Dependencies::of(&this.app.home);
        let needs = needs::find(&dependencies, code, &compose, &this.variables);
        let mut database = this.provide(&needs, &dependencies, code);
        if this.is_overridden(root, code) {
            database = Database::Unknown;
        }
        this.drop_compose_if_possible();
        this.add_migrations(root, database);
        this.switch_reporting_off();
        this.notes.extend(outside::notes(&this.variables, &this.env, code));
        this
    }

    pub fn has_database(&self) -> bool {
        self.starts_database() || self.app.prepare.is_some()
    }

    fn starts_database(&self) -> bool {
        self.services.iter().any(|it| it.0.backing.is_sql())
    }

    fn starts(&self, backing: Backing) -> bool {
        self.services.iter().any(|it| it.0.backing == backing)
    }

    fn read_variables(&mut self, root: &Path, code: &[SourceFile], compose: &[compose::Service]) {
        self.dotenv_files = dotenv::find(root, &self.app.home, &mut self.notes);
        for (name, value) in self.dotenv_files.iter().flat_map(|it| &it.values) {
            self.variables.entry(name).set_to = Some(value.clone());
        }
        for file in code {
            self.variables.read_code(file);
        }
        let apps = compose.iter().filter(|it| it.is_built && it.backing.is_none());
        for (name, value) in apps.flat_map(|it| &it.environment) {
            let value = Some(value.clone()).filter(|it| Backing::of_url(it).is_some());
            let variable = self.variables.entry(name);
            variable.default = variable.default.take().or(value);
        }
        let ports = self.variables.iter().filter(|it| PORTS.contains(&it.name.as_str()));
        let ports: Vec<_> = ports.map(|it| it.name.clone()).collect();
        self.app.port_variables.extend(ports.clone());
        if let Some(alone) = &mut self.app.without_compose {
            alone.app.port_variables.extend(ports);
        }
    }

    /// Adds the services that `uat` has, and names the other servers.
    fn provide(
        &mut self,
        needs: &[Need],
        dependencies: &Dependencies,
        code: &[SourceFile],
    ) -> Database {
        let mut database = None;
        let is_sqlite = code.iter().any(|it| needs::prisma_provider(it) == Some("sqlite"));
        // An app with the drivers of both gets PostgreSQL, unless its Prisma schema says otherwise.
        let schema = code.iter().filter_map(needs::prisma_provider).find_map(Backing::of_image);
        let mut choices = schema.into_iter().chain([Backing::Postgres, Backing::Mysql]);
        let main = choices.find(|it| it.is_sql() && needs.iter().any(|need| need.backing == *it));
        let mut needs: Vec<_> = needs.iter().collect();
        needs.sort_by_key(|it| Some(it.backing) != main);
        for Need { backing, sign } in needs {
            let holds_tables = backing.is_sql();
            let Some(offer) = OFFERS.into_iter().find(|it| it.backing == *backing) else {
                self.notes.push(format!(
                    "The app may need {backing} ({sign}), which uat init does not set up. \
                     Add it under [services], or run it yourself."
                ));
                database = database.or(holds_tables.then_some(Database::Unknown));
                continue;
            };
            if holds_tables && self.starts_database() {
                self.notes.push(format!(
                    "The app may also need {backing} ({sign}). \
                     If so, add a service with use = \"{}\", and pass it in `env`.",
                    offer.usage
                ));
                continue;
            }
            let takes_database = !is_sqlite && Some(*backing) == main;
            let Some(wiring) = offer.wire(&self.variables, dependencies, takes_database) else {
                let Offer { name, usage, .. } = offer;
                self.notes.push(format!(
                    "The app may need {backing} ({sign}), but no variable for its address was found. \
                     Add [services.{name}] with use = \"{usage}\", and pass it in `env`."
                ));
                database = database.or(holds_tables.then_some(Database::Unknown));
                continue;
            };
            if holds_tables {
                let is_safe = wiring.is_read && database.is_none();
                database = Some(if is_safe { Database::Safe } else { Database::Unknown });
            }
            self.services.push((offer, sign.clone()));
            self.env.extend(wiring.env);
        }
        self.services.sort_by_key(|it| OFFERS.iter().position(|offer| *offer == it.0));
        let in_file = self.sqlite(code, is_sqlite, database.is_none());
        in_file.filter(|_| !self.starts_database()).or(database).unwrap_or(Database::Unknown)
    }

    /// Keeps the data of an app on SQLite in the work folder, if a variable can say so.
    fn sqlite(&mut self, code: &[SourceFile], is_prisma: bool, is_only: bool) -> Option<Database> {
        let is_python = |it: &&SourceFile| it.path.extension().is_some_and(|it| it == "py");
        let names_sqlite = code.iter().filter(is_python).any(|it| it.text.contains("sqlite"));
        let mut urls = self
            .variables
            .iter()
            .filter(|it| it.is_read && meaning::of(it) == Some((Subject::Database, Part::Url)));
        let url = urls.next().filter(|_| is_prisma || is_only)?;
        let scheme = match url.value().split_once("://") {
            _ if is_prisma => "file:".to_owned(),
            Some((scheme, _)) => format!("{scheme}:///"),
            None if names_sqlite => "sqlite:///".to_owned(),
            None => return None,
        };
        self.env.push((url.name.clone(), format!("{scheme}{{{{workdir}}}}/app.db")));
        Some(Database::Safe)
    }

    /// Whether the app lets the developer's .env win over the variables that it is given.
    fn is_overridden(&mut self, root: &Path, code: &[SourceFile]) -> bool {
        let overrides = |line: &str| {
            let line = line.replace(' ', "");
            (line.contains("load_dotenv(")
                || line.contains("config(")
                || line.contains("read_env("))
                && ["override=True", "overwrite=True", "override:true"]
                    .iter()
                    .any(|it| line.contains(it))
        };
        let is_overridden = !self.env.is_empty()
            && (self.app.overrides_variables(root)
                || code.iter().any(|it| it.text.lines().any(overrides)));
        if is_overridden {
            self.notes.push(
                "The app lays its .env over the variables that it is given, so it may use the servers \
                 that .env names and not those of uat.toml."
                    .to_owned(),
            );
        }
        is_overridden
    }

    /// A README's `compose up` of databases goes where `uat` starts them all, or compose cannot.
    fn drop_compose_if_possible(&mut self) {
        let Some(alone) = self.app.without_compose.take() else { return };
        let is_replaced = alone.starts.iter().all(|it| *it == Backing::Console || self.starts(*it));
        if !is_replaced && has_container_engine() {
            return;
        }
        if !is_replaced {
            let line = &alone.line;
            self.notes
                .push(format!("`{line}` is left out: there is no sign of a container engine."));
        }
        let (left_out, paths) = (self.app.left_out.clone(), self.app.paths.clone());
        self.app = Detected { left_out, paths, ..alone.app };
    }

    /// They are run only where the database is not somebody's own.
    fn add_migrations(&mut self, root: &Path, database: Database) {
        let Some(found) = migrations::find(root, &self.app) else { return };
        let doubt = match found.fixed_by {
            Some(file) => format!("{file} names a database of its own"),
            None if database == Database::Unknown => {
                "the app may use a database that uat did not make".to_owned()
            }
            None => {
                self.app.left_out.retain(|it| !found.line.contains(it.as_str()));
                (self.app.prepare, self.prepare_source) = (Some(found.line), Some(found.source));
                return;
            }
        };
        let (line, source) = (found.line, found.source);
        self.notes.push(format!(
            "The migrations of {source} are not run, since {doubt}. To run them, set `prepare` to `{line}`."
        ));
    }

    /// A test's errors do not belong in the team's Sentry.
    fn switch_reporting_off(&mut self) {
        let reports = |name: &str| name.contains("SENTRY") && name.ends_with("DSN");
        let set = self.variables.iter().filter(|it| reports(&it.name) && !it.value().is_empty());
        self.env.extend(set.map(|it| (it.name.clone(), String::new())));
    }
}
