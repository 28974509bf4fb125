//! Checks what placeholders, and `log` and `service` checks, say of services.

use uat_lang::check::did_you_mean;
use uat_lang::recipe::Check;
use uat_lang::source::Diagnostic;

use super::Services;
use crate::plugin::own_kinds::{self, Verb};
use crate::project::Project;
use crate::scope::is_port;

pub(super) const SWITCHED_OFF: &str = "--url and `start = false` switch services off";

/// What is wrong, and perhaps what to do about it.
type Complaint = (String, Option<String>);

impl Services {
    /// Why `{{services.SERVICE.KEY}}` will have no value.
    pub fn lacks_value(&self, project: &Project, service: &str, key: &str) -> Option<Complaint> {
        let name = format!("services.{service}.{key}");
        let known = || project.file.services.0.iter().map(|(it, _)| it.as_str());
        if !known().any(|it| it == service) {
            let message = format!("unknown service `{service}` in `{name}`");
            return Some((message, did_you_mean(service, known())));
        }
        if is_port(key) {
            return None;
        }
        let Some(offered) = self.get(service) else {
            let help = "a service without `use` offers `port`, and further ones as `ports.NAME`";
            // An unknown `use` has been reported already.
            return (!project.usages.contains_key(service))
                .then(|| (format!("unknown variable `{name}`"), Some(help.to_owned())));
        };
        let own = offered.offer.values.iter().map(String::as_str);
        let values: Vec<_> = ["url", "host", "port"].into_iter().chain(own).collect();
        if !values.contains(&key) {
            let all = || format!("`{service}` offers {}", values.join(", "));
            let help = did_you_mean(key, &values).unwrap_or_else(all);
            return Some((format!("unknown variable `{name}`"), Some(help)));
        }
        let message = format!("`{name}` has no value, as this run does not start `{service}`");
        (!project.starts_service(service)).then(|| (message, Some(SWITCHED_OFF.to_owned())))
    }

    /// Refuses the text of a check of the built-in `kind`, if it has no placeholder.
    pub fn check_own_kind(
        &self,
        project: &Project,
        kind: &str,
        check: &Check,
    ) -> Result<(), Diagnostic> {
        let Some(text) = check.text.as_literal() else { return Ok(()) };
        let checked = match kind {
            own_kinds::LOG => self.has_log(project, text.trim()),
            _ => Verb::parse(text).and_then(|(_, name)| self.is_run_here(project, name)),
        };
        checked.map_err(|message| Diagnostic::error(message).at(&check.origin))
    }

    /// Says why not, unless `uat` runs the app or the service of this name.
    pub fn is_run_here(&self, project: &Project, name: &str) -> Result<(), String> {
        let process = project.processes().find(|it| it.name == name);
        if process.is_some_and(|it| it.start.is_some() || self.get(name).is_some()) {
            return Ok(());
        }
        let services = project.file.services.0.iter().map(|(it, _)| it.as_str());
        let known: Vec<_> = [project.app.name.as_str()].into_iter().chain(services).collect();
        Err(if known.contains(&name) {
            format!(
                "uat does not start `{name}` in this run, so it can neither watch nor control it"
            )
        } else {
            format!("`{name}` is not the app or a service: there is {}", known.join(", "))
        })
    }

    /// Says why not, unless it writes a log. An empty one would seem to show that all was well.
    pub fn has_log(&self, project: &Project, name: &str) -> Result<(), String> {
        self.is_run_here(project, name)?;
        if self.get(name).is_some_and(|it| !it.offer.program) {
            return Err(format!("`{name}` has no log: write kind = \"{name}\" to see what it got"));
        }
        Ok(())
    }
}
