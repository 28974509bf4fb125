//! The markdown documents that say what was promised.

mod document;
mod files;
mod html;
mod id;
mod line;
mod numbered;
mod omissions;
pub mod outline;
mod release;
mod requirements;
mod titles;

pub use files::has_requirements;
pub use release::ReleaseCriteria;
pub use requirements::{Requirement, Requirements};

use uat_engine::project::Project;
use uat_record::RequirementInfo;

/// The requirements for a report's coverage. A document that is missing or wrong gives none.
pub fn requirements_for_report(project: &Project) -> Vec<RequirementInfo> {
    Requirements::read(project).map(|it| it.info()).unwrap_or_default()
}
