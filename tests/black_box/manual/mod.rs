//! The README and docs/: their examples pass lint, their links resolve, and the tutorial plays.

mod examples;
mod links;
mod page;
mod tutorial;
