//! What the other `uat` processes of this user may be doing to the same app.
//!
//! Each instance of an app has a [`Presence`], which keeps a notice posted. [`Neighbours`] reads
//! those of the others. A *host* has services that can report a failure, and a *guest* has people
//! playing on the host's app.

mod notice;
mod others;
mod place;
mod presence;

pub use notice::{Activity, RunName};
pub use others::{Neighbours, Sighting};
pub(crate) use place::{Place, is_elsewhere, urls_in};
pub use presence::{Presence, process_id};
