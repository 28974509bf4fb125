//! What a verifier says about itself.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::service::Offer;

/// A verifier's name, version and promises.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Description {
    /// The `kind` that checks use, unless uat.toml names an instance otherwise.
    pub name: String,
    /// The plugin's own version.
    pub version: String,
    /// The protocol version that the plugin speaks. Leave it as [`Self::new`] sets it.
    pub protocol: u32,
    /// What stands behind [`Check::read_only`](crate::Check::read_only).
    #[serde(default)]
    pub read_only: ReadOnly,
    /// Expectations on every check. Each gives way to a positive one on the same field.
    #[serde(default)]
    pub implied: Vec<String>,
    /// Expectations on every check whose observation has their field, or names it as cut or
    /// unread. Each gives way only to a positive one on the same path, or below it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub implied_if_observed: Vec<String>,
    /// Expectations with `!=` that rule out one value of a field which a check does not use.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vetoes: Vec<String>,
    /// Expectations on a verify that has none of its own.
    #[serde(default)]
    pub default: Vec<String>,
    /// The JSON Schema of the settings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings_schema: Option<Value>,
    /// The settings that a further instance takes from the table that its `plugin` names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inherited: Vec<String>,
    /// The JSON Schema of a check's parameters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub params_schema: Option<Value>,
    /// Optional parts of the protocol that the plugin understands: see [`capability`].
    #[serde(default)]
    pub capabilities: Vec<String>,
    /// Every name that may stand at the top of an observation. If empty, any name may.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// The fields that differ from one call to the next, whatever is stored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub volatile: Vec<String>,
    /// The fields that show that something answered, and nothing of what it holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub surface: Vec<String>,
    /// The plugins whose sessions it gets with each check.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sessions_of: Vec<String>,
    /// The services that it can start.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub services: Vec<Offer>,
}

impl Description {
    /// A verifier that is trusted to be read-only and implies nothing.
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
            protocol: crate::PROTOCOL,
            read_only: ReadOnly::Trusted,
            implied: Vec::new(),
            implied_if_observed: Vec::new(),
            vetoes: Vec::new(),
            default: Vec::new(),
            settings_schema: None,
            inherited: Vec::new(),
            params_schema: None,
            capabilities: Vec::new(),
            fields: Vec::new(),
            volatile: Vec::new(),
            surface: Vec::new(),
            sessions_of: Vec::new(),
            services: Vec::new(),
        }
    }

    /// Promises that a read-only check cannot write, whatever its text.
    #[must_use]
    pub fn enforces_read_only(mut self) -> Self {
        self.read_only = ReadOnly::Enforced;
        self
    }

    /// Adds an expectation on every check, such as `error not exists`.
    #[must_use]
    pub fn implies(mut self, expectation: impl Into<String>) -> Self {
        self.implied.push(expectation.into());
        self
    }

    /// Adds an expectation on every check whose observation has its field, such as
    /// `contract.violations is empty`.
    #[must_use]
    pub fn implies_if_observed(mut self, expectation: impl Into<String>) -> Self {
        self.implied_if_observed.push(expectation.into());
        self
    }

    /// Rules out one value, as in `value != false`. A check that sees just that value fails, unless
    /// it has an expectation or a capture on the field. A missing field, or another type, is fine.
    #[must_use]
    pub fn vetoes(mut self, expectation: impl Into<String>) -> Self {
        self.vetoes.push(expectation.into());
        self
    }

    /// Adds an expectation on a verify that has none, such as `found == true`.
    #[must_use]
    pub fn default_expectation(mut self, expectation: impl Into<String>) -> Self {
        self.default.push(expectation.into());
        self
    }

    /// Has further instances take this setting, unless they give their own, or `false` for none.
    #[must_use]
    pub fn passes_on(mut self, setting: impl Into<String>) -> Self {
        self.inherited.push(setting.into());
        self
    }

    /// Announces an optional part of the protocol: one of [`capability`].
    #[must_use]
    pub fn capable_of(mut self, capability: impl Into<String>) -> Self {
        self.capabilities.push(capability.into());
        self
    }

    /// Declares the names at the top of an observation, so that a misspelt one is an error.
    #[must_use]
    pub fn observes(mut self, fields: &[&str]) -> Self {
        self.fields.extend(fields.iter().map(ToString::to_string));
        self
    }

    /// Asks for the sessions of another plugin's instances, such as their cookies, in
    /// [`Check::sessions`](crate::Check::sessions).
    #[must_use]
    pub fn reads_sessions_of(mut self, plugin: impl Into<String>) -> Self {
        self.sessions_of.push(plugin.into());
        self
    }

    /// Names the fields that change by themselves, such as `duration_ms`.
    #[must_use]
    pub fn volatile_fields(mut self, fields: &[&str]) -> Self {
        self.volatile.extend(fields.iter().map(ToString::to_string));
        self
    }

    /// Names the fields that say nothing about content, such as `status`.
    #[must_use]
    pub fn surface_fields(mut self, fields: &[&str]) -> Self {
        self.surface.extend(fields.iter().map(ToString::to_string));
        self
    }

    /// Offers a [service](crate::service), and announces [`capability::SERVICES`].
    #[must_use]
    pub fn offers(mut self, service: Offer) -> Self {
        self.services.push(service);
        if self.can(capability::SERVICES) { self } else { self.capable_of(capability::SERVICES) }
    }

    /// Whether the plugin announces this [`capability`].
    pub fn can(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|it| it == capability)
    }
}

/// The optional parts of the protocol, for [`Description::capable_of`].
pub mod capability {
    /// Its checks make HTTP requests, which it gives as data: see [`request`](crate::request).
    pub const HTTP_REQUESTS: &str = "http_requests";
    /// It implements [`Verifier::input_limits`](crate::Verifier::input_limits).
    pub const INPUT_LIMITS: &str = "input_limits";
    /// It declares items that checks can meet: see [`coverage`](crate::coverage).
    pub const COVERAGE: &str = "coverage";
    /// It implements [`Verifier::lint`](crate::Verifier::lint).
    pub const LINT: &str = "lint";
    /// It implements [`Verifier::release`](crate::Verifier::release).
    pub const RELEASE: &str = "release";
    /// It reads [`Check::param_parts`](crate::Check::param_parts).
    pub const PARAM_PARTS: &str = "param_parts";
    /// With [`PARAM_PARTS`]: it wants the pieces of strings within lists and tables too.
    pub const NESTED_PARTS: &str = "nested_parts";
    /// With [`RELEASE`]: the app can tell that it is connected, so it is released after each
    /// setup, story, teardown and run of steps.
    pub const EARLY_RELEASE: &str = "early_release";
    /// It reads [`Check::file_parts`](crate::Check::file_parts).
    pub const FILE_PARTS: &str = "file_parts";
    /// What it flags as [secrets](crate::Evidence::secrets) are guesses. One that is short or reads
    /// like a word is then masked only where a password stands, as in `password=…`.
    pub const GUESSES_SECRETS: &str = "guesses_secrets";
    /// A check's text is Playwright code that drives a page.
    pub const PLAYWRIGHT: &str = "playwright";
    /// A check's text is a shell line. Without one, its `argv` is a program and its arguments.
    pub const SHELL: &str = "shell";
    /// A check may have `text = ""`, which for other verifiers is taken for a mistake.
    pub const EMPTY_TEXT: &str = "empty_text";
    /// It offers [services](crate::service).
    pub const SERVICES: &str = "services";
    /// It implements [`Verifier::begin_case`](crate::Verifier::begin_case) or
    /// [`Verifier::end_case`](crate::Verifier::end_case).
    pub const CASES: &str = "cases";
    /// A recipe or story with one of its checks has its app to itself under `--jobs`.
    pub const EXCLUSIVE: &str = "exclusive";
    /// It implements [`Verifier::save_files`](crate::Verifier::save_files) and
    /// [`Verifier::restore_files`](crate::Verifier::restore_files).
    pub const RESTORES_FILES: &str = "restores_files";
}

/// What stands behind a read-only check.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ReadOnly {
    /// The verifier, or the system behind it, refuses writes.
    Enforced,
    /// The recipe's author is trusted not to write.
    #[default]
    #[serde(other)]
    Trusted,
}
