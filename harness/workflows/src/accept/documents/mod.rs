//! The markdown documents that say what was promised.

mod id;
pub mod outline;
mod release;
mod requirements;

pub use release::{ReleaseCriterion, release_criteria};
pub use requirements::{Requirement, Requirements};

use uat_engine::project::Project;
use uat_lang::source::Diagnostics;
use uat_record::RequirementInfo;

/// The requirements for a report's coverage. A document that is missing or wrong gives none.
pub fn requirements_for_report(project: &Project) -> Vec<RequirementInfo> {
    if !requirements::path(project).is_file() {
        return Vec::new();
    }
    Requirements::read(project, &mut Diagnostics::default()).map(|it| it.info()).unwrap_or_default()
}
