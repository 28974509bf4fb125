//! Which servers an app needs, by its dependencies, its compose file and its variables.

use std::path::Path;

use uat_engine::project::detect::compose::Service;
use uat_engine::project::detect::sources::SourceFile;
use uat_engine::project::detect::{Backing, Dependencies};

use super::meaning::{self, Part, Subject};
use super::variables::Variables;

#[derive(Debug, Clone)]
pub struct Need {
    pub backing: Backing,
    /// What says so, such as "`pg` in package.json".
    pub sign: String,
}

/// Each server once, with its strongest sign.
pub fn find(
    dependencies: &Dependencies,
    code: &[SourceFile],
    compose: &[Service],
    variables: &Variables,
) -> Vec<Need> {
    let mut needs = Vec::new();
    let mut add = |backing, sign| {
        if backing != Backing::Console && !needs.iter().any(|it: &Need| it.backing == backing) {
            needs.push(Need { backing, sign });
        }
    };
    for dependency in dependencies.at_run_time() {
        if let Some(backing) = Backing::of_driver(&dependency.name) {
            add(backing, format!("`{}` in {}", dependency.name, dependency.manifest));
        }
    }
    for provider in code.iter().filter_map(prisma_provider) {
        if let Some(backing) = Backing::of_image(provider) {
            add(backing, "the Prisma schema".to_owned());
        }
    }
    for service in compose.iter().filter(|it| it.profiles.is_empty()) {
        if let Some(backing) = service.backing {
            add(backing, format!("`{}` in the compose file", service.name));
        }
    }
    for variable in variables.iter() {
        // Where the code's reads are not understood, a dotenv file has to do.
        let counts = variable.is_read || !variables.iter().any(|it| it.is_read);
        if let Some((Subject::Known(backing), part @ (Part::Url | Part::Host))) =
            meaning::of(variable)
            && (counts || backing == Backing::Mail && part == Part::Host)
        {
            add(backing, format!("the variable {}", variable.name));
        }
    }
    needs
}

/// The database that a Prisma schema is written for.
pub fn prisma_provider(file: &SourceFile) -> Option<&str> {
    let is_schema = Path::extension(&file.path).is_some_and(|it| it == "prisma");
    let source = file.text.split_once("datasource").filter(|_| is_schema)?.1;
    source.split_once("provider")?.1.split('"').nth(1)
}
