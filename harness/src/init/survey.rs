//! All that `uat init` learns from a project's files.

use std::path::Path;

use uat_engine::project::detect::{self, Undetected, sources};

use super::route::{self, Promise, openapi};
use super::world::World;

#[derive(Debug)]
pub struct Survey {
    pub world: World,
    /// Where the OpenAPI document is.
    pub openapi: Option<String>,
    /// The paths for the first recipe.
    pub requests: Vec<(String, Promise)>,
}

impl Survey {
    pub fn of(root: &Path) -> Result<Self, Undetected> {
        let choice = detect::choose(root)?;
        let code: Vec<_> = sources::files(&choice.app.home).collect();
        let mut world = World::around(root, choice, &code);
        let document = openapi::find(root, &world.app.home, &code, &mut world.notes);
        let routes = route::all(&world.app, &code, &world.variables, document.as_ref());

        let mut requests: Vec<_> = route::best(&world.app, &routes).into_iter().collect();
        let list = route::list(&routes).filter(|_| world.has_database());
        if let Some(second) = list.or_else(|| route::login_before(&requests.first()?.0, &routes))
            && !requests.iter().any(|it| it.0 == second)
        {
            requests.push((second.to_owned(), Promise::TakesNoInput));
        }
        if requests.is_empty() && world.app.help.is_none() {
            let note = "No route was found, so the first recipe passes even on a 404. Give it a real path.";
            world.notes.push(note.to_owned());
        }
        Ok(Self { world, openapi: document.map(|it| it.place), requests })
    }

    /// A health route that `ready` would not try by itself. The paths that it does try may be
    /// those of a front end that has not been built.
    pub fn health_route(&self) -> Option<&str> {
        let (path, promise) = self.requests.first()?;
        Some(path.as_str())
            .filter(|it| *promise == Promise::Succeeds && !matches!(*it, "/" | "/healthz"))
    }

    /// What was found, a line each.
    pub fn findings(&self) -> Vec<String> {
        let World { app, services, prepare_source, .. } = &self.world;
        let mut lines =
            vec![format!("`{}`, from {}", app.help.as_ref().unwrap_or(&app.start), app.source)];
        lines
            .extend(services.iter().map(|(offer, sign)| format!("{}, from {sign}", offer.backing)));
        lines.extend(prepare_source.iter().map(|it| format!("migrations, from {it}")));
        lines.extend(self.openapi.iter().map(|it| format!("an OpenAPI document, at {it}")));
        lines
    }
}
