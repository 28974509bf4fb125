//! Recipes: the model, loading, lint, the play order, and writing.

mod case;
mod check;
pub mod file;
mod flow;
mod load;
mod model;
pub mod order;
mod spec2;
pub mod write;

pub use case::{Fixture, fixture};
pub use check::{Capturing, Check, Frame, MANUAL, RESERVED_KEYS, lone_check, variable_name};
pub use flow::{Flows, fill_from, fixed_text};
pub use load::load_file;
pub use model::{Case, DRAFT_TAG, Format, Line, Recipe, Script};
