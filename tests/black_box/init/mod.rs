//! `uat init`, `uat schema` and `uat completions`.

mod completions;
mod files;
mod migrations;
mod projects;
mod routes;
mod schema;
mod services;
mod variables;
