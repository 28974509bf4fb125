//! The order of a recipe's runs, given that a tester's clock may be wrong.

use jiff::{SignedDuration, Timestamp};

use super::TesterRun;
use super::results::LineAnswer;

/// How far two clocks that are both right may differ.
const CLOCK_DRIFT: SignedDuration = SignedDuration::from_mins(10);
/// A file that seems this much older than its run has lost its time, as in some archives.
const LOST_FILE_TIME: SignedDuration = SignedDuration::from_hours(24);

pub struct Runs {
    /// The latest date first.
    finished: Vec<TesterRun>,
    unfinished: Vec<TesterRun>,
    /// How many of the finished ones are dated further ahead than a clock may drift.
    misdated: usize,
    now: Timestamp,
}

impl Runs {
    pub fn new(runs: Vec<TesterRun>, now: Timestamp) -> Self {
        let (mut runs, unfinished): (Vec<_>, _) =
            runs.into_iter().partition(|run| run.finished_at().is_some());
        runs.sort_by_key(|run| std::cmp::Reverse((run.finished_at(), run.id().to_owned())));
        let is_ahead = |time: Timestamp| time.duration_since(now) > CLOCK_DRIFT;
        let misdated = runs.partition_point(|run| run.finished_at().is_some_and(is_ahead));
        Self { finished: runs, unfinished, misdated, now }
    }

    pub fn all(&self) -> impl Iterator<Item = &TesterRun> {
        self.finished.iter().chain(&self.unfinished)
    }

    /// The answers of other finished runs that were surely given after `answer` of `run`.
    pub(super) fn answers_after<'a>(
        &'a self,
        run: &'a TesterRun,
        answer: &LineAnswer<'_>,
    ) -> impl Iterator<Item = (&'a TesterRun, LineAnswer<'a>)> + use<'a> {
        let given = run.answered_at(answer).unwrap_or_else(|| run.touched_at());
        self.answers_since(run, given)
    }

    /// The same, for those given after `time`, and after the end of `run`.
    pub(super) fn answers_since<'a>(
        &'a self,
        run: &'a TesterRun,
        time: Timestamp,
    ) -> impl Iterator<Item = (&'a TesterRun, LineAnswer<'a>)> + use<'a> {
        let since = Some(time).max(run.finished_at());
        let others = self.finished.iter().filter(move |it| it.id() != run.id());
        others.flat_map(move |other| {
            let end = self.believable_end(other);
            let is_later = move |it: &LineAnswer<'_>| {
                end > since
                    && !other.is_carried_pass(it)
                    && other.answered_at(it).is_none_or(|time| Some(time) > since)
            };
            other.answers().filter(is_later).map(move |it| (other, it))
        })
    }

    /// The finished runs that took over the answers of `run`.
    pub(super) fn heirs(&self, run: &TesterRun) -> impl Iterator<Item = &TesterRun> {
        let heirs = self.finished.iter().filter(|it| it.carried_from() == Some(run.id()));
        heirs.filter(|it| self.believable_end(it).is_some())
    }

    /// None while the date is in the future. Once that has come, the file's time still tells that
    /// the clock was fast.
    fn believable_end(&self, run: &TesterRun) -> Option<Timestamp> {
        let dated = run.finished_at().filter(|it| *it <= self.now)?;
        let saved = run.saved_at().filter(|it| dated.duration_since(*it) < LOST_FILE_TIME);
        Some(saved.map_or(dated, |it| it.min(dated)))
    }

    /// The run that the gate judges: the last with a believable date, if any has one.
    pub fn last(&self) -> Option<&TesterRun> {
        self.finished.get(self.misdated).or(self.finished.first())
    }

    /// The run with the latest date, believable or not.
    pub fn latest_dated(&self) -> Option<&TesterRun> {
        self.finished.first()
    }

    /// The runs that are dated in the future. Any of them may be the last, or none.
    pub fn misdated(&self) -> &[TesterRun] {
        &self.finished[..self.misdated]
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
