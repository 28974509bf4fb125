//! Tries the variations of one target, and makes sure of what it finds and of what it does not.

use std::collections::HashMap;
use std::time::Duration;

use uat_engine::host::TIME_TO_DIE;
use uat_engine::play::Breach;
use uat_record::{CheckRecord, Reason};

use super::classifier::{Classifier, FindingKind, Reply};
use super::finding::{Finding, Findings, Replay};
use super::limits::Limited;
use super::player::{Abort, Failed, Trial, TrialPlayer};
use super::step::Step;
use super::target::{Route, Target};
use super::variation::Variation;

/// How long an app gets to die, once for all the variations of a target.
const BRIEFLY: Duration = Duration::from_millis(50);

/// What the variations of a target came to.
#[derive(Default)]
pub struct TargetResult {
    pub tried: usize,
    /// The findings that it had a part in, by their number.
    pub findings: Vec<usize>,
    /// Why the target cannot count as sound, findings aside.
    pub trouble: Option<Box<Failed>>,
    pub checks: Vec<CheckRecord>,
    pub notes: Vec<String>,
    pub log: String,
    /// An unvaried request that got a server error, after variations that did not.
    spoiled: Option<Box<Failed>>,
    /// What [`Search::repeats`] has found, by the length of the route.
    repeats: HashMap<usize, bool>,
}

pub struct Search<'a, 'w> {
    pub player: &'a mut TrialPlayer<'w>,
    pub findings: &'a mut Findings,
    pub target: &'a Target,
    pub outcome: &'a mut TargetResult,
}

/// How one variation went.
enum Tried {
    Done,
    /// The app died, and not of this one.
    Died(String),
    /// The unvaried request no longer works, so there is no point in going on.
    Stuck(Box<Failed>),
}

impl<'a> Search<'a, '_> {
    pub fn run(&mut self, limited: &mut Limited) -> Result<(), Abort> {
        self.player.trusts_reset = true;
        let Some(classifier) = self.baseline()? else { return Ok(()) };
        let limits = self.player.input_limits(self.target.request());
        let variations = limits
            .and_then(|it| limited.variations(self.target, &it).map_err(|error| error.message))
            .unwrap_or_else(|why| {
                let failed = Failed::new(Reason::VerifierError, why, None);
                self.trouble("the limits of its contract were not tried", failed);
                self.target.variations.clone()
            });
        // After a death that nothing explains, those since the last one are tried again, slowly.
        let (mut at, mut cleared, mut unexplained) = (0, 0, None);
        while at < variations.len() {
            let slow = unexplained.as_ref().is_some_and(|(until, _)| at <= *until);
            let is_last = at + 1 == variations.len();
            let crashes = self.findings.crashes();
            let mut tried = self.vary(
                &classifier,
                &variations[at],
                if slow { TIME_TO_DIE } else { Duration::ZERO },
            )?;
            if is_last && matches!(tried, Tried::Done) {
                let control = self.control(&classifier, BRIEFLY)?;
                tried = control.death.map_or(Tried::Done, Tried::Died);
            }
            self.outcome.tried = self.outcome.tried.max(at + 1);
            if slow && self.findings.crashes() > crashes {
                (cleared, unexplained) = (at + 1, None);
            }
            match tried {
                Tried::Stuck(failed) => {
                    self.outcome.tried = at;
                    self.trouble("the unvaried request stopped working, even on a restarted app (give it a {{uuid}} or a teardown)", *failed);
                    return Ok(());
                }
                Tried::Died(how) if !slow && cleared <= at => {
                    self.doubt_death(unexplained.take());
                    unexplained = Some((at, how));
                    at = std::mem::replace(&mut cleared, at + 1);
                }
                Tried::Died(how) => {
                    self.doubt_death(Some((at, how)));
                    at += 1;
                }
                Tried::Done => at += 1,
            }
        }
        self.doubt_death(unexplained);
        if let Some(failed) = self.outcome.spoiled.take()
            && self.outcome.findings.is_empty()
        {
            self.trouble("after some variations, the unvaried request got a server error", *failed);
        }
        Ok(())
    }

    /// Makes the request as it is written, and holds it to all that it expects.
    fn baseline(&mut self) -> Result<Option<Classifier<'a>>, Abort> {
        let (target, route) = (self.target, &self.target.route);
        let request = std::slice::from_ref(&target.step);
        let mut trial = self.player.trial(route, request, Duration::ZERO)?;
        let death = trial.death.clone();
        if let (Err(failed), None) = (&trial.made, &death)
            && failed.reason == Reason::Condition
        {
            self.trouble("not varied", Failed::clone(failed));
            return Ok(None);
        }
        let may_mend = |trial: &Trial| failure(trial).is_some_and(|it| !it.out_of_bounds);
        if may_mend(&trial) {
            self.player.renew()?;
            trial = self.player.trial(route, request, Duration::ZERO)?;
        }
        let names_uuid = || {
            route.before.iter().chain(request).flat_map(Step::needs).any(|it| it == "uuid")
                || route.recipe.vars.iter().any(|(_, it)| it.names().contains(&"uuid"))
        };
        if may_mend(&trial) && names_uuid() {
            // An earlier run with this seed may have left its values in a database that lasts.
            let seeded = self.player.uuids.take();
            trial = self.player.trial(route, request, Duration::ZERO)?;
            if may_mend(&trial) {
                self.player.uuids = seeded;
            }
        }
        if let Some(failed) = failure(&trial) {
            let what = if trial.made.is_ok() { "the unvaried request" } else { "a step before it" };
            let failed = if trial.made.is_ok() { failed.in_step(&target.step) } else { failed };
            self.outcome.log = trial.log;
            self.trouble(&format!("not varied, as {what} fails"), *failed);
            return Ok(None);
        }
        self.doubt_death(death.map(|how| (0, how)));
        let usual = trial.made.as_ref().ok().and_then(Reply::of);
        let had_cookies = trial.had_cookies;
        Ok(usual.map(|usual| Classifier { target, usual, had_cookies }))
    }

    fn vary(
        &mut self,
        classifier: &Classifier,
        variation: &Variation,
        settle: Duration,
    ) -> Result<Tried, Abort> {
        let (route, requests) = (&self.target.route, classifier.requests(variation, None));
        let mut renewed = false;
        loop {
            let trial = self.player.trial(route, &requests, settle)?;
            if let Some(sort) = classifier.sort(variation, &trial) {
                return self.found(classifier, variation, sort, trial);
            }
            if let Some(how) = trial.death {
                return Ok(Tried::Died(how));
            }
            let reply = trial.made.as_ref().ok().map(Reply::of);
            let is_unheld = trial.made.as_ref().is_ok_and(|it| it.breach == Some(Breach::Unknown));
            match (&reply, failure(&trial)) {
                (_, Some(failed)) if is_unheld => {
                    let what = format!("the contract could not judge {}", variation.describe());
                    self.trouble(&what, *failed);
                    return Ok(Tried::Done);
                }
                (Some(Some(reply)), _) if reply.accepts() || reply.is_like(&classifier.usual) => {
                    return Ok(Tried::Done);
                }
                (Some(None), Some(failed)) if failed.out_of_bounds => {
                    self.outcome.notes.push(format!("{}: {}", variation.describe(), failed.why));
                    return Ok(Tried::Done);
                }
                (Some(None), Some(failed)) => {
                    self.trouble(
                        &format!("no answer to judge for {}", variation.describe()),
                        *failed,
                    );
                    return Ok(Tried::Done);
                }
                _ => {}
            }
            // A refusal is the app's answer to the variation only if the unvaried request works.
            if renewed && reply.is_some() {
                self.player.rewind()?;
            }
            let control = self.control(classifier, Duration::ZERO)?;
            if let Some(how) = control.death {
                return Ok(Tried::Died(how));
            }
            match (differs(classifier, &control), failure(&trial)) {
                (None, _) if reply.is_some() => return Ok(Tried::Done),
                (Some(_), _) | (None, Some(_)) if renewed && self.player.rewinds_by_reset() => {
                    self.player.trusts_reset = false;
                    self.player.renew()?;
                }
                (Some(failed), _) | (None, Some(failed)) if renewed => {
                    return Ok(Tried::Stuck(failed));
                }
                _ => self.player.rewind()?,
            }
            renewed = true;
        }
    }

    /// Makes the unvaried request between variations.
    fn control(&mut self, classifier: &Classifier, settle: Duration) -> Result<Trial, Abort> {
        let trial = self.unvaried(&self.target.route, settle)?;
        if trial.made.as_ref().ok().and_then(Reply::of).is_some_and(|it| it.status >= 500) {
            self.outcome.spoiled = differs(classifier, &trial);
        }
        Ok(trial)
    }

    fn unvaried(&mut self, route: &Route, settle: Duration) -> Result<Trial, Abort> {
        self.player.trial(route, &[self.target.step.clone().lenient()], settle)
    }

    fn found(
        &mut self,
        classifier: &Classifier,
        variation: &Variation,
        sort: FindingKind,
        trial: Trial,
    ) -> Result<Tried, Abort> {
        let like = self.findings.like(self.target, variation, sort);
        if let Some(number) = like
            && self.findings.replays(number, variation)
        {
            return Ok(self.join(number, None));
        }
        let requests = classifier.requests(variation, Some(sort));
        let mut routes = self.target.route.candidates(&self.target.step);
        let confirmed = self.confirm(classifier, variation, sort, &requests, &routes);
        let (route, trial, abort) = match confirmed {
            Ok(Some((at, trial))) => (routes.swap_remove(at), trial, None),
            // The like finding may have left the app in the state that this one needs.
            Ok(None) => {
                return Ok(match like {
                    Some(number) => self.join(number, None),
                    None => self.unconfirmed(variation, sort, &trial),
                });
            }
            // An app that does not come back is no reason to lose what brought it down.
            Err(abort) => (routes.swap_remove(routes.len() - 1), trial, Some(abort)),
        };
        let replay = Replay { variation: variation.clone(), route, requests };
        // One recipe has one app. There, a request that works only once would be used up by the
        // first variation that a fix accepts, and the others would show nothing.
        if let Some(number) = like
            && abort.is_none()
            && self.repeats(classifier, &replay.route)?
        {
            return Ok(self.join(number, Some(replay)));
        }
        let finding = Finding::new(self.target, sort, &trial, replay);
        self.outcome.findings.push(self.findings.add(finding));
        self.outcome.checks.extend(trial.made.ok().map(|it| it.record));
        self.outcome.log = trial.log;
        abort.map_or(Ok(Tried::Done), Err)
    }

    fn join(&mut self, number: usize, replay: Option<Replay>) -> Tried {
        self.findings.join(number, self.target, replay);
        self.outcome.findings.push(number);
        Tried::Done
    }

    /// Whether the unvaried request works twice on one app, by this route.
    fn repeats(&mut self, classifier: &Classifier, route: &Route) -> Result<bool, Abort> {
        if let Some(known) = self.outcome.repeats.get(&route.before.len()) {
            return Ok(*known);
        }
        self.player.renew()?;
        self.unvaried(route, Duration::ZERO)?;
        let repeats = differs(classifier, &self.unvaried(route, Duration::ZERO)?).is_none();
        self.outcome.repeats.insert(route.before.len(), repeats);
        Ok(repeats)
    }

    /// Finds the shortest route by which, on a fresh app, the unvaried request works and the varied
    /// one goes wrong again. A recipe of those fails now, and passes once the app is mended.
    fn confirm(
        &mut self,
        classifier: &Classifier,
        variation: &Variation,
        sort: FindingKind,
        requests: &[Step],
        routes: &[Route],
    ) -> Result<Option<(usize, Trial)>, Abort> {
        let settle = if sort == FindingKind::Crash { TIME_TO_DIE } else { Duration::ZERO };
        for (at, route) in routes.iter().enumerate() {
            self.player.renew()?;
            // The whole route has been seen to work, if perhaps only once.
            if at + 1 < routes.len()
                && differs(classifier, &self.unvaried(route, settle)?).is_some()
            {
                continue;
            }
            if self.target.request().is_write() || !route.before.is_empty() {
                self.player.renew()?;
            }
            let trial = self.player.trial(route, requests, settle)?;
            if classifier.sort(variation, &trial) == Some(sort) {
                return Ok(Some((at, trial)));
            }
        }
        Ok(None)
    }

    fn unconfirmed(&mut self, variation: &Variation, sort: FindingKind, trial: &Trial) -> Tried {
        if let Some(how) = &trial.death {
            return Tried::Died(how.clone());
        }
        let why = format!("with {} it {}", variation.describe(), sort.words().0);
        let what = "seen once, but not again on a fresh app, so an earlier input may be the cause";
        let record = trial.made.as_ref().ok().map(|it| it.record.clone());
        self.trouble(what, Failed::new(Reason::Flaky, why, record));
        Tried::Done
    }

    fn doubt_death(&mut self, death: Option<(usize, String)>) {
        if let Some((_, why)) = death {
            let failed = Failed::new(Reason::Flaky, why, None);
            self.trouble("the app died, and no one variation makes it do so again", failed);
        }
    }

    fn trouble(&mut self, what: &str, failed: Failed) {
        let failed = explain(what, failed);
        match &self.outcome.trouble {
            None => self.outcome.trouble = Some(Box::new(failed)),
            Some(_) => self.outcome.notes.push(failed.why),
        }
    }
}

/// A failure with what it means in front, and a way out if the guard caused it.
pub fn explain(what: &str, failed: Failed) -> Failed {
    let hint = if failed.out_of_bounds { "; name it with --allow-host" } else { "" };
    Failed { why: format!("{what}: {}{hint}", failed.why), ..failed }
}

/// The step or the request that did not hold.
fn failure(trial: &Trial) -> Option<Box<Failed>> {
    let failed = match &trial.made {
        Ok(made) => Failed::of(made),
        Err(failed) => Some(failed.clone()),
    };
    match &trial.death {
        Some(how) => {
            let record = failed.and_then(|it| it.record);
            Some(Box::new(Failed::new(Reason::VerifierError, how.clone(), record)))
        }
        None => failed,
    }
}

/// How an unvaried request fell short of the first one.
fn differs(classifier: &Classifier, control: &Trial) -> Option<Box<Failed>> {
    failure(control).or_else(|| {
        let made = control.made.as_ref().ok()?;
        let reply = Reply::of(made).filter(|it| !it.is_like(&classifier.usual))?;
        let why = format!("its answer, with status {}, is not like the first", reply.status);
        Some(Box::new(Failed::new(Reason::Expectation, why, Some(made.record.clone()))))
    })
}
