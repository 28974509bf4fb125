//! What placeholders stand for: an app's ports, work folder and URL, and a recipe's captures.

mod context;
mod variables;

pub use context::AppContext;
pub(crate) use variables::Builtin;
pub use variables::Scope;
