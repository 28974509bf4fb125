//! Child processes, each under a keeper that ends its whole tree. Every Unix call lives here.
//!
//! [`Spawn`] re-executes `uat` as a keeper, which starts the child and adopts its orphans. The two
//! talk over a socket, so the keeper also learns when `uat` dies, by whatever means.
//!
//! This crate is a part of the `uat` binary, and not a public interface: any release may change it.
//! Plugin authors use `uat-plugin-api`.

mod echo;
mod ending;
mod follow;
pub mod interrupt;
mod keeper;
mod kept;
mod link;
mod notices;
mod output;
mod pipe;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "macos.rs")]
mod platform;
mod protocol;
mod rendezvous;
mod signals;
mod sockets;
mod spawn;
mod threads;
mod tree;
mod work_folder;

pub use ending::Ending;
pub use follow::{Follower, Sink, Tail};
pub use keeper::keeper_main;
pub use kept::Kept;
pub use link::stop_all;
pub use notices::{Flag, NoticeFolder, NoticeReader, NoticeWriter, Posting};
pub use output::Completion;
pub use pipe::{LineReader, Until, private_stdio, write_all_by};
pub use platform::own_exe;
pub use protocol::Cleanup;
pub use rendezvous::Rendezvous;
pub use sockets::{ListeningSocket, PortClaim, claim_port, listeners};
pub use spawn::Spawn;
pub use threads::{Poller, lock};
pub use tree::is_alive;
pub use work_folder::{WorkFolder, remove_work_folders};
