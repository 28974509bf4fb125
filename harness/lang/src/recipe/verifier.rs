//! The verifier instances that uat.toml or a recipe sets up.

use std::fmt;

use semver::{Version, VersionReq};

use super::file::VerifierFile;
use super::{MANUAL, RESERVED_KEYS};
use crate::check::{JsonTemplate, Template};
use crate::source::{At, Located, Reporter};

#[derive(Debug, Clone)]
pub struct VerifierConfig {
    /// The `kind` that checks use, in lower case.
    pub kind: Located<String>,
    pub backing: Backing,
    pub settings: Vec<(Located<String>, JsonTemplate)>,
    pub version: Option<Located<VersionRange>>,
}

/// What an instance is an instance of.
#[derive(Debug, Clone)]
pub enum Backing {
    /// A linked or loaded plugin, or another table's program, by name.
    Plugin(Located<String>),
    Program(Located<Program>),
}

#[derive(Debug, Clone)]
pub struct Program {
    pub argv: Vec<Template>,
    pub env: Vec<(String, Template)>,
}

/// The versions of a plugin that will do.
#[derive(Debug, Clone)]
pub struct VersionRange {
    written: String,
    range: VersionReq,
}

impl VersionRange {
    /// A plugin's version may be any text. `v2` and `2.1` are read as `2.0.0` and `2.1.0`.
    pub fn allows(&self, version: &str) -> bool {
        let bare = version.trim_start_matches('v');
        let whole = ["", ".0", ".0.0"].map(|zeros| Version::parse(&format!("{bare}{zeros}")));
        whole.into_iter().flatten().any(|it| self.range.matches(&it))
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

impl VerifierConfig {
    pub fn new(name: &At<String>, file: &VerifierFile, reporter: &mut Reporter) -> Self {
        let kind = reporter.locate(name.span, name.to_lowercase());
        if kind.value == MANUAL {
            reporter.error(name.span, "`manual` is the kind for a person, and cannot be set up");
        }
        let env = file.uat.as_ref().map_or(&[][..], |it| &it.env.0);
        for (name, value) in env {
            if file.command.is_none() {
                reporter.error(name.span, "`uat.env` goes in the table that has the `command`");
            } else if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
                reporter.error(name.span, "this cannot be a variable of the environment");
            }
        }
        let version = file.uat.as_ref().and_then(|it| it.version.as_ref()).and_then(|written| {
            let range = VersionReq::parse(written).map_err(|cause| {
                let examples = r#"write one such as "1.2", ">=1.2, <3" or "=1.2.3""#;
                reporter.error(written.span, format!("no range of versions ({cause}): {examples}"));
            });
            let range = VersionRange { written: written.value.clone(), range: range.ok()? };
            Some(reporter.locate(written.span, range))
        });
        let backing = match (&file.command, &file.plugin) {
            (Some(command), plugin) => {
                if plugin.is_some() {
                    reporter.error(command.span, "give either `plugin` or `command`, not both");
                }
                if command.is_empty() {
                    reporter.error(command.span, "`command` needs a program to run");
                }
                let argv = command.iter().map(|it| Template::parse(it)).collect();
                let env = env.iter().map(|it| (it.0.value.clone(), Template::parse(&it.1)));
                Backing::Program(
                    reporter.locate(command.span, Program { argv, env: env.collect() }),
                )
            }
            (None, Some(plugin)) => {
                Backing::Plugin(reporter.locate(plugin.span, plugin.to_lowercase()))
            }
            (None, None) => Backing::Plugin(kind.clone()),
        };
        let mut settings = Vec::new();
        for (key, value) in &file.settings.0 {
            if RESERVED_KEYS.contains(&key.as_str()) {
                reporter.error(
                    key.span,
                    format!("`{}` is reserved, and cannot be a setting", key.value),
                );
            } else {
                settings.push((
                    reporter.locate(key.span, key.value.clone()),
                    JsonTemplate::parse(value),
                ));
            }
        }
        Self { kind, backing, settings, version }
    }
}
