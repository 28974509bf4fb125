//! All that happens before the app starts. A [`Plan`] picks the cases, and [`Prepared`] checks all
//! that can be checked about them: kinds, parameters, variables and tools.

mod absent;
mod braces;
mod draws;
mod files;
mod kinds;
mod lint;
mod names;
mod prepare;
mod reach;
mod retry;
mod selection;
mod services;
mod shard;
mod snapshots;
mod templates;
mod timings;

pub(crate) use absent::Absent;
pub use files::files_judged_by;
pub(crate) use files::snapshot_names;
pub use kinds::describe_program;
pub use prepare::{Depth, Prepared};
pub use reach::{Owner, UnknownSource, commands_of};
pub(crate) use selection::Wait;
pub use selection::{Group, Plan, Selection};
pub(crate) use services::{HOST, Offered, URL};
pub(crate) use shard::needs_a_person;
pub use shard::{ShardChoice, split};
pub use timings::Timings;
