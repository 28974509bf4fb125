//! Runs the `uat` binary as a user would. One test binary, a module for each area.

mod accept;
mod chaos;
mod contracts;
mod cookbook;
mod debugging;
mod demo;
mod detect;
mod grpc;
mod human;
mod import;
mod init;
mod lifecycle;
mod manual;
mod plugins;
mod recipes;
mod repair;
mod reports;
mod scale;
mod services;
mod stand_ins;
mod streams;
