//! Verifier plugins: finding them, and talking to them linked in or in a process of their own.

mod catalog;
pub mod conformance;
mod connection;
mod description;
mod error;
mod library;
pub mod linked;
pub mod own_kinds;
mod requests;
mod schema;
mod serve;
mod services;
mod shared;
mod transport;
mod wire;

pub use catalog::{Catalog, Home, Plugin, libraries_in};
pub use connection::Connection;
pub use description::{check_name, expectations};
pub use error::CallError;
pub use schema::KeySchema;
pub use serve::worker_main;
pub use shared::{Resident, SharedConnection};
pub use transport::{Fault, Transport};
pub use wire::{Answer, Call};
