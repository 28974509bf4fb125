//! What the connections to PostgreSQL and to MySQL share.

mod socket;
mod tls;

pub use self::socket::{Route, Socket};
pub use self::tls::{Encryption, Trust};
