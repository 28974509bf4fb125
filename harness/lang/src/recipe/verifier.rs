//! The verifier instances that uat.toml or a recipe sets up.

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
}

/// What an instance is an instance of.
#[derive(Debug, Clone)]
pub enum Backing {
    /// A linked or loaded plugin, or another table's program, by name.
    Plugin(Located<String>),
    Program(Located<Vec<Template>>),
}

impl VerifierConfig {
    pub fn new(name: &At<String>, file: &VerifierFile, reporter: &mut Reporter) -> Self {
        let kind = reporter.locate(name.span, name.to_lowercase());
        if kind.value == MANUAL {
            reporter.error(name.span, "`manual` is the kind for a person, and cannot be set up");
        }
        let backing =
            match (&file.command, &file.plugin) {
                (Some(command), plugin) => {
                    if plugin.is_some() {
                        reporter.error(command.span, "give either `plugin` or `command`, not both");
                    }
                    if command.is_empty() {
                        reporter.error(command.span, "`command` needs a program to run");
                    }
                    Backing::Program(reporter.locate(
                        command.span,
                        command.iter().map(|it| Template::parse(it)).collect(),
                    ))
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
        Self { kind, backing, settings }
    }
}
