//! Which of a recipe's finished runs is the last, given that a tester's clock may be wrong.

use jiff::{SignedDuration, Timestamp};

use super::TesterRun;

/// How far two clocks that are both right may differ.
const CLOCK_DRIFT: SignedDuration = SignedDuration::from_mins(10);

pub struct FinishedRuns {
    /// The latest date first.
    runs: Vec<TesterRun>,
    /// How many of them are dated in the future.
    misdated: usize,
}

impl FinishedRuns {
    pub fn new(mut runs: Vec<TesterRun>, now: Timestamp) -> Self {
        runs.retain(|run| run.finished_at().is_some());
        runs.sort_by_key(|run| std::cmp::Reverse((run.finished_at(), run.id().to_owned())));
        let is_ahead = |time: Timestamp| time.duration_since(now) > CLOCK_DRIFT;
        let misdated = runs.partition_point(|run| run.finished_at().is_some_and(is_ahead));
        Self { runs, misdated }
    }

    /// The run that the gate judges: the last with a believable date, if any has one.
    pub fn last(&self) -> Option<&TesterRun> {
        self.runs.get(self.misdated).or(self.runs.first())
    }

    /// The run with the latest date, believable or not.
    pub fn latest_dated(&self) -> Option<&TesterRun> {
        self.runs.first()
    }

    /// The runs that are dated in the future. Any of them may be the last, or none.
    pub fn misdated(&self) -> &[TesterRun] {
        &self.runs[..self.misdated]
    }

    /// What is wrong with each of the misdated runs.
    pub fn complaints(&self) -> impl Iterator<Item = String> {
        self.misdated().iter().map(|run| {
            let (id, time) = (run.id(), run.finished_at().unwrap_or_default());
            format!(
                "the run {id} is dated {time:.0}, in the future, so it is not known which run \
                 is the last; correct its `finishedAt`, or remove it"
            )
        })
    }
}
