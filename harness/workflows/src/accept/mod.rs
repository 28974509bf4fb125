//! The product owner's sign-off: what was promised, what checks it, and what was decided.
//!
//! A [`Trace`] matches requirements with stories, and a [`Coverage`] acceptance criteria with steps.
//! Either becomes the [`SignOffPlan`] of a sign-off, which is played as an ordinary run. [`conclude`]
//! then rules on each subject, writes the evidence and records the decisions.

mod coverage;
mod demo_plan;
mod documents;
pub mod draft;
mod evidence;
pub mod matrix;
mod remarks;
mod ruling;
mod scrum;
mod sign_off;
mod sign_off_plan;
mod start;
mod trace;

pub use coverage::Coverage;
pub use documents::requirements_for_report;
pub use scrum::{Scrum, SprintId};
pub use sign_off::conclude;
pub use sign_off_plan::{Mode, SignOffPlan};
pub use trace::{Trace, lint};
