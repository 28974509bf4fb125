//! The verifiers that are compiled in, and those that ship apart.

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

/// A first-party verifier that is only a library.
#[derive(Debug)]
pub struct Apart {
    pub name: &'static str,
    pub how_to_get: &'static str,
}

static LINKED: OnceLock<&[Linked]> = OnceLock::new();
static APART: OnceLock<&[Apart]> = OnceLock::new();

/// Says which verifiers the program has. It does so first of all, as a worker too.
pub fn register(verifiers: &'static [Linked], apart: &'static [Apart]) {
    LINKED.get_or_init(|| verifiers);
    APART.get_or_init(|| apart);
}

pub fn how_to_get(name: &str) -> Option<&'static str> {
    APART.get()?.iter().find(|it| it.name.eq_ignore_ascii_case(name)).map(|it| it.how_to_get)
}

pub(super) fn all() -> &'static [Linked] {
    LINKED.get().copied().unwrap_or_default()
}

pub fn find(name: &str) -> Option<&'static Linked> {
    all().iter().find(|linked| linked.name == name)
}
