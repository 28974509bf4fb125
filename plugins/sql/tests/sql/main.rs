//! The sql verifier against real SQLite files and real PostgreSQL servers.

mod app_urls;
mod early;
mod fixture;
mod like_psql;
mod placeholders;
mod postgres;
mod postgres_connection;
mod results;
mod sessions;
mod sqlite;
mod sqlite_math;
