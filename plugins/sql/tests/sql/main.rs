//! The sql verifier against real SQLite files and real PostgreSQL and MariaDB servers.

mod app_urls;
mod early;
mod fixture;
mod like_psql;
mod mysql;
mod mysql_connection;
mod mysql_routines;
mod mysql_values;
mod placeholders;
mod postgres;
mod postgres_connection;
mod results;
mod sessions;
mod sqlite;
mod sqlite_math;
