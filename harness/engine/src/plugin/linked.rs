//! The verifiers that are compiled in.

use std::sync::OnceLock;

/// Answers one request with one reply.
pub type Handler = Box<dyn FnMut(&[u8]) -> Vec<u8>>;

#[derive(Debug)]
pub struct Linked {
    pub name: &'static str,
    /// It starts processes, so it runs in a worker, whose keeper ends them.
    pub spawns: bool,
    pub handler: fn() -> Handler,
}

static LINKED: OnceLock<&[Linked]> = OnceLock::new();

/// Says which verifiers the program has. It does so first of all, as a worker too.
pub fn register(verifiers: &'static [Linked]) {
    LINKED.get_or_init(|| verifiers);
}

pub(super) fn all() -> &'static [Linked] {
    LINKED.get().copied().unwrap_or_default()
}

pub fn find(name: &str) -> Option<&'static Linked> {
    all().iter().find(|linked| linked.name == name)
}
