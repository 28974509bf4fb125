//! Recipes: the model, loading, lint, the play order, and writing.

mod block;
mod case;
mod check;
mod draws;
mod expand;
pub mod file;
mod flow;
mod flow_use;
mod include;
mod inputs;
mod load;
mod model;
pub mod order;
mod pieces;
mod rows;
mod spec2;
mod verifier;
pub mod write;

pub use block::{Block, Rename, Repeat, Section, free_in, sections};
pub use case::{Fixture, fixture};
pub use check::{Capturing, Check, Frame, MANUAL, RESERVED_KEYS, Retry, lone_check, variable_name};
pub use expand::{Surroundings, fill_from, fixed_text};
pub use flow::Flows;
pub use inputs::Inputs;
pub use load::{load_file, load_source};
pub use model::{Case, DRAFT_TAG, Format, Line, Recipe, Script};
pub use verifier::{Backing, Program, VerifierConfig, VersionRange};
