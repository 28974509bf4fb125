//! What `uat` and a keeper say to each other: the job as a line of JSON, then one-byte orders one
//! way and lines of JSON the other.
//!
//! The job stays off the keeper's command line and environment, so that neither a `pkill -f` aimed
//! at the app nor the app's `LD_PRELOAD` reaches the keeper.

use std::ffi::OsString;
use std::io::{self, BufRead, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Ending;

/// The first argument of a keeper. The second is the descriptor of its socket.
pub const KEEPER_ARGUMENT: &str = "__keeper";

/// The order to send a [`TreeStatus`] now.
pub const REPORT: u8 = b'?';
/// The order to end the tree, giving it the grace.
pub const STOP: u8 = b's';
/// The order to end the tree at once.
pub const KILL: u8 = b'k';

#[derive(Debug, Serialize, Deserialize)]
pub struct ChildSpec {
    pub argv: Vec<OsString>,
    pub dir: Option<OsString>,
    pub env: Vec<(OsString, OsString)>,
    /// The ids of the user and the group to run it as.
    pub user: Option<(u32, u32)>,
    pub grace: Duration,
    pub if_abandoned: Option<Cleanup>,
}

/// A program to run if `uat` dies without having given an order.
#[derive(Debug, Serialize, Deserialize)]
pub struct Cleanup {
    pub argv: Vec<String>,
    /// Added to the child's.
    pub env: Vec<(String, String)>,
    pub timeout: Duration,
}

/// Why the job did not start. The keeper's first answer is an `Option` of this.
#[derive(Debug, Serialize, Deserialize)]
pub struct SpawnRefusal {
    pub errno: Option<i32>,
    pub message: String,
}

/// The state of the tree, sent whenever it changes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TreeStatus {
    pub leader: Option<Ending>,
    /// Set once the tree is gone, or nothing more can be done about it.
    pub over: Option<Swept>,
    /// How many times a report was asked for before this one was made.
    pub asked: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Swept {
    pub killed: bool,
    pub survivors: Vec<u32>,
}

pub fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)
}

/// The next message; an error at end-of-file.
pub fn receive<T: DeserializeOwned>(from: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    from.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}
