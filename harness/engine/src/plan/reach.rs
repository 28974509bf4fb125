//! Whose data a check reads, as far as its addresses tell.

use serde_json::{Map, Value};
use uat_lang::check::{Lookup, spell};
use uat_lang::recipe::Check;
use uat_plugin_api::capability;

use super::Prepared;
use super::kinds::Kind;
use super::services::URL;
use crate::neighbours::{Place, Surroundings, is_elsewhere, tells_its_source};
use crate::scope::Scope;

/// The setting or parameter in which any verifier is given environment variables.
pub(super) const ENV: &str = "env";
/// The parameter that stands in for a shell line.
const ARGV: &str = "argv";

/// What in a check may find an address for itself, and so may read any machine's data.
#[derive(Debug, Clone)]
pub enum UnknownSource {
    /// A program, or a kind of verifier.
    Named(String),
    /// A shell line whose commands cannot be listed.
    UnreadLine,
}

/// Whose an address is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    App,
    /// A service of this instance.
    Service,
    /// It is a port that was chosen for a service that this instance does not have.
    AbsentService,
    Other,
}

impl Prepared {
    /// The `url` of the check's verifier, or the app's if it takes one and is given none.
    pub fn base_url(&self, check: &Check, scope: &Scope) -> Option<String> {
        let takes_url = self.kinds.get(&check.kind.value)?.takes_url();
        self.url_setting(check, scope).or_else(|| scope.url().filter(|_| takes_url))
    }

    /// `aliases` are further addresses of the app.
    pub fn owner_of(&self, url: &str, aliases: &[String], scope: &Scope) -> Owner {
        let places = Place::of(url, &self.project);
        if scope.url().iter().chain(aliases).any(|it| Place::of(it, &self.project) == places) {
            return Owner::App;
        }
        let [Place::Here(port)] = places[..] else { return Owner::Other };
        match scope.context.chosen_for(port) {
            Some(name) if name == self.project.app.name => Owner::App,
            Some(name) if self.project.services.iter().any(|it| it.name == name) => Owner::Service,
            Some(_) => Owner::AbsentService,
            None => Owner::Other,
        }
    }

    /// Whether the check surely reads what no other `uat` has: a service that this one made, or a
    /// file in its work folder.
    pub fn reads_own_data(&self, check: &Check, scope: &Scope) -> bool {
        let Some(kind) = self.kinds.get(&check.kind.value) else { return false };
        if let Some(resident) = &kind.resident {
            return self.services.get(resident).is_some();
        }
        let Some(url) = self.url_setting(check, scope) else { return false };
        let is_made = |name: &String| {
            scope.context.service_values(name).get(URL).is_some_and(|it| *it == url)
        };
        url.contains(&*scope.context.workdir().to_string_lossy())
            || self.project.usages.keys().any(is_made)
    }

    /// Whether the check, or the app whose data it reads, has an address on another machine.
    pub fn reads_elsewhere(&self, check: &Check, scope: &Scope) -> bool {
        let app = scope.url().filter(|_| !self.reads_own_data(check, scope));
        self.urls_of(check, scope).iter().chain(&app).any(|it| is_elsewhere(it, &self.project))
    }

    pub fn unknown_source(&self, check: &Check, scope: &Scope) -> Option<UnknownSource> {
        let (kind, name) = (self.kinds.get(&check.kind.value)?, check.kind_name());
        let declared = &self.project.file.human.local;
        if kind.takes_url()
            || kind.resident.is_some()
            || self.url_setting(check, scope).is_some()
            || declared.iter().any(|it| it == name)
        {
            return None;
        }
        if !kind.plugin.description.can(capability::SHELL) {
            return Some(UnknownSource::Named(name.to_owned()));
        }
        let (text, params) = filled(check, scope);
        let lookup = scope.under(&check.frames);
        // One that lacks a value is not made.
        check.text.check(&lookup).ok()?;
        let Some(commands) = commands_of(check, &lookup) else {
            return Some(UnknownSource::UnreadLine);
        };
        let surroundings = self.surroundings(kind, &params, scope);
        let is_address = |word: &str| surroundings.is_address(word, &text);
        let unknown = commands.into_iter().find(|it| !tells_its_source(it, declared, is_address));
        unknown?.into_iter().next().map(UnknownSource::Named)
    }

    /// Its verifier's `url`, and the URLs that it mentions. In a query to a database, those are
    /// only data.
    pub fn urls_of(&self, check: &Check, scope: &Scope) -> Vec<String> {
        let setting = self.url_setting(check, scope);
        let is_resident = self.kinds.get(&check.kind.value).is_some_and(|it| it.resident.is_some());
        let is_web = |url: &String| url.starts_with("http") || url.starts_with("ws");
        if is_resident || !setting.as_ref().is_none_or(is_web) {
            return setting.into_iter().collect();
        }
        let (text, params) = filled(check, scope);
        let mut urls = self.urls_mentioned(check, &text, &params, scope);
        urls.extend(setting);
        urls
    }

    /// Those of a check with this filled text and these parameters, which stand in for a missing text.
    pub(crate) fn urls_mentioned(
        &self,
        check: &Check,
        text: &str,
        params: &Map<String, Value>,
        scope: &Scope,
    ) -> Vec<String> {
        let Some(kind) = self.kinds.get(&check.kind.value) else { return Vec::new() };
        let surroundings = self.surroundings(kind, params, scope);
        if !text.is_empty() {
            return surroundings.urls_of(text);
        }
        let words = params
            .values()
            .flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        surroundings.urls_of(&words.filter_map(Value::as_str).collect::<Vec<_>>().join(" "))
    }

    fn surroundings<'a>(
        &'a self,
        kind: &'a Kind,
        params: &'a Map<String, Value>,
        scope: &Scope,
    ) -> Surroundings<'a> {
        let mut given = kind.variables(scope);
        given.extend(variables_in(params.get(ENV)));
        let settings = kind.config.iter().flat_map(|it| &it.settings);
        let values = settings.filter_map(|it| it.1.as_literal()).chain(params.values());
        let folders = values.filter_map(Value::as_str).collect();
        Surroundings { project: &self.project, given, folders }
    }

    fn url_setting(&self, check: &Check, scope: &Scope) -> Option<String> {
        let settings = self.kinds.get(&check.kind.value)?.settings(scope).ok()?;
        settings[URL].as_str().map(str::to_owned)
    }
}

impl Kind {
    /// Such a verifier goes there, or else to the app.
    fn takes_url(&self) -> bool {
        self.settings_schema.properties().any(|it| it == URL)
    }
}

/// The words of each command that a check runs. None if they cannot be listed.
pub fn commands_of(check: &Check, lookup: Lookup) -> Option<Vec<Vec<String>>> {
    let Some((_, argv)) = check.params.iter().find(|it| it.0.value == ARGV) else {
        return uat_shell::commands_of(&check.text.parts(lookup).ok()?);
    };
    let argv = argv.render(lookup).ok()?;
    Some(vec![argv.as_array()?.iter().map(|it| spell(it).into_owned()).collect()])
}

/// Its text and its parameters, as far as their placeholders have values.
fn filled(check: &Check, scope: &Scope) -> (String, Map<String, Value>) {
    let lookup = scope.under(&check.frames);
    let params = check.params.iter();
    let params = params.filter_map(|(key, it)| Some((key.value.clone(), it.render(&lookup).ok()?)));
    (check.text.text(&lookup).unwrap_or_default(), params.collect())
}

pub(super) fn variables_in(table: Option<&Value>) -> impl Iterator<Item = (String, String)> {
    let entries = table.and_then(Value::as_object).into_iter().flatten();
    entries.map(|(name, value)| (name.clone(), spell(value).into_owned()))
}
