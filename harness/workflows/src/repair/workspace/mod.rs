//! The user's git working tree, and how an agent's changes to it are seen, kept or undone.
//!
//! What a resumed loop needs lies in git's own folder, out of reach of `git clean` and of a commit.

mod attempt;
mod backup;
mod branch;
mod git;
mod refs;
mod tree;

pub use attempt::{Attempt, Guard};
pub use branch::Branch;
pub use git::Repo;
pub use tree::{Change, Tree};
