//! What helps while a recipe is written: `-v`, `uat up`, `uat try`, `uat guide`, and JSON refusals.

mod guide;
mod refusals;
mod terminal;
mod trying;
mod up;
mod verbose;

use serde_json::Value;
use uat_tests::Ran;

/// All of standard output, which must be one JSON value.
#[track_caller]
fn printed(ran: &Ran) -> Value {
    serde_json::from_str(&ran.stdout).unwrap_or_else(|error| panic!("{error} in {ran}"))
}
