//! The URLs that uat.toml gives, as far as they are known before any port is chosen.

use super::Scope;
use crate::plan::URL;
use crate::project::Process;

impl Scope {
    /// That of the app or a service.
    pub(crate) fn fixed_url(&self, process: &Process) -> Option<String> {
        process.url.as_ref().filter(|it| self.is_fixed(it.names()))?.text(self).ok()
    }

    /// Those of the services and the verifiers, whether or not a check uses them.
    pub(crate) fn fixed_urls(&self) -> Vec<String> {
        let project = &self.context.project;
        let settings = project.verifiers.iter().flat_map(|it| &it.settings);
        let of_verifiers = settings
            .filter(|(key, url)| key.value == URL && self.is_fixed(url.names()))
            .filter_map(|(_, url)| url.render(self).ok()?.as_str().map(str::to_owned));
        of_verifiers.chain(project.services.iter().filter_map(|it| self.fixed_url(it))).collect()
    }

    /// Whether none needs a port, since asking for one would choose it.
    fn is_fixed<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> bool {
        !names.into_iter().any(|it| self.needs_a_port(it))
    }
}
