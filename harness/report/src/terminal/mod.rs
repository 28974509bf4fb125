//! The terminal report: a line for each case as it ends, and a summary after the run.

mod check;
mod failures;
mod live;
mod page;
mod status;
mod summary;

pub use check::print_trial;
pub use live::Terminal;
#[cfg(test)]
pub(super) use live::write_case_line;
#[cfg(test)]
pub(super) use summary::render as render_summary;
pub use summary::{print_summary, print_trouble};
