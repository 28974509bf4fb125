//! `uat loop` and `uat stop`, with a scripted agent on a temporary git repository.

mod agent;
mod app;
mod discovery;
mod findings;
mod green;
mod reach;
mod reach_causes;
mod reach_runners;
mod reach_writes;
mod red;
mod regressions;
mod reports;
mod resuming;
mod rig;
mod runners;
mod safety;
