//! The life of an app or a service: start, log, readiness, stop.
//!
//! It takes strings that are already rendered, and knows nothing of uat.toml or recipes.

mod address;
mod launch;
mod log;
mod port;
mod probe;
mod ready;
mod running;
mod spool;
mod stop;

pub(crate) use address::Address;
pub use launch::{Launch, ShellLine, run_line};
pub use log::Log;
pub use port::{PortInUse, free_port, occupant};
pub use probe::{HttpProbe, tcp_probe};
pub use ready::{NotReady, Probe, wait_ready};
pub use running::Running;
