//! What one check of a write check showed, as the tester and the triage see it.

use serde::Serialize;
use uat_engine::play::CheckOutcome;
use uat_engine::scope::Obstacle;
use uat_lang::check::{Masker, Unbound};
use uat_lang::recipe::Check;
use uat_record::Reason;

use super::sheet::as_written;

/// One check, before and after.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Reading {
    /// Set for a witness's proof, which is shown and not judged.
    pub witness: Option<String>,
    pub command: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub claim: Option<String>,
    pub held: Vec<String>,
    pub missed: Vec<String>,
    pub error: Option<String>,
}

impl Reading {
    pub fn new(check: &Check, made: &Result<CheckOutcome, Unbound>) -> Self {
        let CheckOutcome { record, answer, .. } = match made {
            Ok(made) => made,
            Err(Unbound { name, cause }) => {
                let lack = || format!("it needs `{name}`, which was not captured");
                let error = Some(cause.clone().unwrap_or_else(lack));
                return Self { command: as_written(check), error, ..Self::default() };
            }
        };
        // A refusal by the database or the page shows nothing of the data, unless it was expected.
        let refused = answer
            .as_ref()
            .and_then(|it| it.observation.field("error"))
            .is_some_and(|it| !it.is_null())
            && (check.expect.is_empty() || !record.failures.is_empty());
        let error = match &record.error {
            Some(error) => Some(error.message.clone()),
            None if refused => Some(record.output.clone()),
            None => None,
        };
        let missed = record.failures.iter().map(|it| format!("{}; saw {}", it.expected, it.seen));
        Self {
            command: record.command.clone(),
            after: error.is_none().then(|| record.output.clone()),
            claim: check.claim.as_deref().map(Into::into),
            held: record.held.clone(),
            missed: missed.collect(),
            error,
            ..Self::default()
        }
    }

    /// Stands for a flow that begins with `first`, and that could not be played to its end.
    pub fn of_obstacle(first: &Check, obstacle: Obstacle, masker: &Masker) -> Self {
        let (reason, why) = obstacle.into_verdict();
        let [command, why] = [as_written(first), why].map(|it| masker.mask(&it).into_owned());
        if reason == Reason::Expectation {
            Self { command, missed: vec![why], ..Self::default() }
        } else {
            Self { command, error: Some(why), ..Self::default() }
        }
    }
}
