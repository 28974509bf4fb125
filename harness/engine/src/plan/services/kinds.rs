//! Which service the checks of a kind go to.

use uat_lang::check::JsonTemplate;
use uat_lang::source::{Diagnostic, Located, Origin};

use super::{Offered, Provider, Services};
use crate::plugin::Plugin;
use crate::project::{Backing, Project, VerifierConfig};

/// The setting that leads an ordinary instance to a service's program.
pub(crate) const URL: &str = "url";

/// How the checks of a kind reach a service.
pub(crate) enum Binding {
    /// The kind has nothing to do with one.
    None,
    /// They go to the instance that holds the service of this name.
    Resident(String),
    /// They go to ordinary instances, with this in place of the kind's table.
    Settings(VerifierConfig),
}

impl Services {
    /// The plugin of the service that `kind` names, unless its table names a plugin of its own.
    pub fn provider_of(&self, kind: &str, config: Option<&VerifierConfig>) -> Option<&Provider> {
        self.named(kind, config).map(|(_, it)| &it.provider)
    }

    fn named(&self, kind: &str, config: Option<&VerifierConfig>) -> Option<(&String, &Offered)> {
        let name = match config.map(|it| &it.backing) {
            Some(Backing::Program(_)) => return None,
            Some(Backing::Plugin(name)) => name,
            None => kind,
        };
        self.offered.iter().find(|(it, _)| it.eq_ignore_ascii_case(name))
    }

    /// A kind goes to the service that it names. With no `url`, it goes to its plugin's only one.
    pub fn bind(
        &self,
        kind: &str,
        config: Option<&VerifierConfig>,
        plugin: &Plugin,
        origin: &Origin,
        project: &Project,
    ) -> Result<Binding, Diagnostic> {
        let mut settings = config.map(|it| it.settings.clone()).unwrap_or_default();
        if settings.iter().any(|(key, _)| key.value == URL) {
            return Ok(Binding::None);
        }
        let of_plugin = self.offered.iter().filter(|(_, it)| it.provider.plugin.is_same_as(plugin));
        let candidates: Vec<_> = match self.named(kind, config) {
            Some(named) => vec![named],
            None => of_plugin.collect(),
        };
        let (name, offered) = match candidates[..] {
            [] => return Ok(Binding::None),
            [only] => only,
            [..] => {
                let names: Vec<_> = candidates.iter().map(|(name, _)| name.as_str()).collect();
                let message = format!("`{kind}` could mean the service {}", names.join(" or "));
                let help = "write the service's name as the check's `kind`";
                return Err(Diagnostic::error(message).at(origin).help(help));
            }
        };
        if !project.starts_service(name) {
            let message =
                format!("`{kind}` goes to the service `{name}`, which this run does not start");
            return Err(Diagnostic::error(message).at(origin).help(super::names::SWITCHED_OFF));
        }
        if !offered.offer.program {
            return Ok(Binding::Resident(name.clone()));
        }
        let located = |value: &str| Located { value: value.to_owned(), origin: origin.clone() };
        let url = JsonTemplate::parse(&format!("{{{{services.{name}.url}}}}").into());
        settings.push((located(URL), url));
        let backing =
            config.map_or_else(|| Backing::Plugin(located(kind)), |it| it.backing.clone());
        let version = config.and_then(|it| it.version.clone());
        Ok(Binding::Settings(VerifierConfig { kind: located(kind), backing, settings, version }))
    }
}
