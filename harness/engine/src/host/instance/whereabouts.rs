//! Tells the other `uat` processes which addresses this instance uses.

use super::AppInstance;
use crate::neighbours::Place;
use crate::scope::Scope;

impl AppInstance {
    /// Posts those that are known by now. Each start may settle more.
    pub(super) fn post_addresses(&self) {
        let (context, presence) = (&self.context, &self.presence);
        let (project, scope) = (&context.project, Scope::new(context));
        let app_url = context.url().or_else(|| scope.fixed_url(&project.app));
        let services = project.services.iter().filter(|it| it.start.is_some());
        let started = services
            .filter_map(|it| scope.fixed_url(it))
            .chain(app_url.clone().filter(|_| project.app.start.is_some()))
            .flat_map(|url| Place::of(&url, project))
            .chain(context.chosen_ports().into_iter().map(Place::Here));
        presence.start_at(started.collect(), context.chosen_port(&project.app.name).is_some());
        app_url.inspect(|url| presence.locate_app(url));
        scope.fixed_urls().iter().for_each(|url| presence.reach(url));
    }
}
