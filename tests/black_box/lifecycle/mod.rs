//! Starting, watching and stopping apps that misbehave. The app is `unruly` (tests/src/bin), whose
//! arguments say what it does.

mod containers;
mod crashes;
mod evidence;
mod logs;
mod ports;
mod readiness;
pub mod rig;
mod services;
mod signals;
mod stopping;
