//! What the other `uat` processes may be doing to the same app.
//!
//! Each instance of an app has a [`Presence`], which keeps a notice posted. [`Neighbours`] reads
//! those of the others. A *host* has services that can report a failure, and a *guest* has people
//! playing on the host's app.
//!
//! A notice is posted in the user's folder, the project's and the machine's. Anybody may have written
//! one that is not in the user's, so it may count against a run, and never for one.

mod mentions;
mod notice;
mod others;
mod place;
mod presence;
mod programs;

pub(crate) use mentions::Surroundings;
pub use notice::{Activity, RunName};
pub use others::{Neighbours, Sighting};
pub(crate) use place::{Place, is_elsewhere};
pub use presence::Presence;
pub use programs::is_file_tool;
pub(crate) use programs::tells_its_source;
