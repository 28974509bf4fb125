//! What the black-box tests and the verifiers' own tests share.

mod build;
mod certificates;
mod demo;
mod echo;
mod mysql;
mod postgres;
mod ran;
mod redis;
mod sandbox;
mod wait;
mod watcher;

pub use build::{binary, cargo, target_dir, workspace};
pub use certificates::Certificates;
pub use echo::Echo;
pub use mysql::Mysql;
pub use postgres::Postgres;
pub use ran::Ran;
pub use redis::Redis;
pub use sandbox::Sandbox;
pub use wait::{free_port, wait_until};
