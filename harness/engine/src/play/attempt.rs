//! Judges one answer of a verifier, and turns it into evidence.

use std::path::Path;

use serde_json::Value;
use uat_lang::check::{
    Expectation, Masker, Miss, Observed, Unbound, Undeclared, clip, clip_seen, excerpt,
};
use uat_lang::recipe::{Capturing, Check};
use uat_lang::source::Origin;
use uat_plugin_api::{ErrorKind, Evidence, capability};
use uat_record::{CheckError, CheckRecord, Failure, Phase, ReadOnly, Reason};

use super::{Before, Breach, CheckStatus, Role};
use crate::plan::{Prepared, snapshot_names};
use crate::plugin::{Answer, Call, CallError};
use crate::scope::Scope;
use crate::store::folder::ARTIFACTS;
use crate::store::mask_check;

/// The most characters of a value, a message or a command that the evidence keeps.
const VALUE_LIMIT: usize = 600;
const TEXT_LIMIT: usize = 8000;

const WITHHELD: &str = "(withheld: it may hold a secret that was not captured)";

/// One call to a verifier, judged.
#[derive(Debug)]
pub(crate) struct Attempt {
    pub result: Result<Answer, CallError>,
    /// A value for each of the check's captures, if the attempt held.
    pub captured: Vec<Value>,
    pub breach: Option<Breach>,
    held: Vec<String>,
    missed: Vec<(String, Miss, Origin)>,
    /// A secret was not captured, so it may be in the answer and unknown.
    withhold: bool,
}

impl Attempt {
    pub fn held(&self) -> bool {
        self.status() == CheckStatus::Held
    }

    pub fn status(&self) -> CheckStatus {
        match &self.result {
            Ok(_) if self.missed.is_empty() => CheckStatus::Held,
            Ok(_) => CheckStatus::Failed(Reason::Expectation),
            Err(error) if error.kind == ErrorKind::Timeout => CheckStatus::Failed(Reason::Timeout),
            Err(_) => CheckStatus::Failed(Reason::VerifierError),
        }
    }
}

/// What one check is held to.
pub(crate) struct Expectations<'a> {
    check: &'a Check,
    role: Role<'a>,
    prepared: &'a Prepared,
    scope: &'a Scope,
    /// The implied ones that nothing lifts, then the check's own or the verifier's default.
    judged: Vec<(&'a Expectation, &'a Origin)>,
    /// The verifier's vetoes on fields that the check does not use. They count only where they fail.
    vetoes: Vec<&'a Expectation>,
    /// Those that count where their field is observed, and that nothing lifts.
    if_observed: Vec<&'a Expectation>,
    decisive: bool,
}

impl<'a> Expectations<'a> {
    pub fn new(check: &'a Check, role: Role<'a>, prepared: &'a Prepared, scope: &'a Scope) -> Self {
        let kind = prepared.kinds.get(&check.kind.value);
        let lookup = scope.under(&check.frames);
        let left_out = |it: &Expectation| match role.before {
            Before::LeftOut => it.needs_before(),
            Before::Itself => it.templates().iter().any(|it| it.check(&lookup).is_err()),
            Before::Seen(_) | Before::Unknown => false,
        };
        let own = check.expect.iter().filter(|it| !left_out(it)).map(|it| (&it.value, &it.origin));
        let mut stated: Vec<_> = own.collect();
        // A claim in prose may say anything, "there is no row" too, so no default stands in for it.
        let unspoken = check.expect.is_empty() && check.claim.is_none();
        if unspoken && (role.phase != Phase::Scenario || check.repeats()) {
            stated.extend(kind.iter().flat_map(|it| &it.default).map(|it| (it, &check.origin)));
        }
        let implied = kind.iter().flat_map(|it| &it.implied);
        let implied = implied.filter(|implied| !stated.iter().any(|(it, _)| it.lifts(implied)));
        let mut expectations: Vec<_> = implied.map(|it| (it, &check.origin)).collect();
        let decisive = !stated.is_empty() || unspoken && !expectations.is_empty();
        expectations.extend(stated);
        let is_used =
            |field| {
                check.expect.iter().any(|it| {
                    it.field() == field || it.other_fields().any(|(it, _)| Some(it) == field)
                }) || check.captures.iter().any(|it| it.capture.field() == field)
            };
        let vetoes =
            kind.iter().flat_map(|it| &it.vetoes).filter(|it| !is_used(it.field())).collect();
        let if_observed = kind.iter().flat_map(|it| &it.implied_if_observed);
        let if_observed = if_observed
            .filter(|implied| {
                !check.expect.iter().any(|it| !left_out(it) && it.lifts_by_path(implied))
            })
            .collect();
        Self { check, role, prepared, scope, judged: expectations, vetoes, if_observed, decisive }
    }

    /// Whether the check's holding shows anything.
    pub fn is_decisive(&self) -> bool {
        self.decisive
    }

    pub fn judge(&self, result: Result<Answer, CallError>) -> Result<Attempt, Unbound> {
        let masker = &self.prepared.masker;
        let description = self.prepared.description_of(&self.check.kind);
        let guesses = description.is_some_and(|it| it.can(capability::GUESSES_SECRETS));
        let learn = if guesses { Masker::add_guessed } else { Masker::add_flagged };
        evidence(&result).secrets.iter().for_each(|secret| learn(masker, secret));
        let is_secret = |it: &Capturing| it.secret || self.scope.is_secret(&it.name);
        let (mut captured, mut held, mut missed) = (Vec::new(), Vec::new(), Vec::new());
        let mut withhold = result.is_err() && self.check.captures.iter().any(is_secret);
        let mut breach = None;
        if let Ok(answer) = &result {
            let lookup = self.scope.under(&self.check.frames);
            let declared = description.map_or(&[][..], |it| &it.fields);
            let now = observed(answer, declared);
            let before = match self.role.before {
                Before::Seen(earlier) => Some(observed(earlier, declared)),
                Before::Itself => Some(now),
                Before::Unknown | Before::LeftOut => None,
            };
            // First, so that what the rest of the check makes from a secret is known to be one.
            let mut secrets = Vec::new();
            for capturing in self.check.captures.iter().filter(|it| is_secret(it)) {
                let taken = capturing.capture.take(now, &lookup)?;
                match &taken {
                    Ok(value) => masker.add_value(value),
                    Err(_) => withhold = true,
                }
                capturing
                    .capture
                    .other_spelling(now, &lookup)
                    .iter()
                    .for_each(|it| masker.add_value(it));
                secrets.push(taken);
            }
            let mut secrets = secrets.into_iter();
            let mut vetoed = Vec::new();
            for veto in &self.vetoes {
                if veto.sees_the_unwanted(now, &lookup)? {
                    vetoed.push((*veto, &self.check.origin));
                }
            }
            let usual = vetoed.into_iter().chain(self.judged.iter().copied()).map(|it| (it, None));
            let if_observed = self.if_observed.iter().filter_map(|it| {
                Some(((*it, &self.check.origin), Some(breach_of(it.field()?, now)?)))
            });
            for ((expectation, origin), if_missed) in usual.chain(if_observed) {
                let judgement = expectation.judge(
                    now,
                    before,
                    &lookup,
                    &self.prepared.files.seen_from(&self.check.origin.source),
                )?;
                match judgement.miss {
                    None => held.push(judgement.expected),
                    Some(miss) => {
                        breach = breach.or(if_missed);
                        missed.push((judgement.expected, miss, origin.clone()));
                    }
                }
            }
            let as_expected = missed.is_empty();
            for capturing in &self.check.captures {
                let secret = is_secret(capturing).then(|| secrets.next()).flatten();
                match secret.map_or_else(|| capturing.capture.take(now, &lookup), Ok)? {
                    Ok(value) => captured.push(value),
                    // Beside a failed expectation, a capture that finds nothing is no news.
                    Err(_) if !as_expected => {}
                    Err(miss) => {
                        let expected = format!(
                            "{} to capture as `{}`",
                            capturing.capture.source(),
                            capturing.name
                        );
                        missed.push((expected, miss, capturing.capture.origin.clone()));
                    }
                }
            }
        }
        Ok(Attempt { result, captured, breach, held, missed, withhold })
    }

    /// Under `--update-snapshots`: takes what was seen for the snapshots, if nothing else is wrong with
    /// it, and judges it again. Says in `notes` what became of each.
    pub fn with_snapshots_updated(
        &self,
        mut attempt: Attempt,
        notes: &mut Vec<String>,
    ) -> Result<Attempt, Unbound> {
        let snapshots = &self.prepared.files.snapshots;
        if !snapshots.is_updating() || self.role.phase == Phase::Before {
            return Ok(attempt);
        }
        let seen: Option<Vec<_>> =
            attempt.missed.iter().map(|it| it.1.snapshot.as_deref()).collect();
        if let Some(seen) = seen.filter(|it| !it.is_empty() && !attempt.withhold) {
            for (name, value) in seen {
                notes.push(match snapshots.update(name, value, &self.prepared.masker) {
                    Ok(()) => format!("--update-snapshots took this value for {name}"),
                    Err(why) => format!("the snapshot {name} was not written: {why}"),
                });
            }
            attempt = self.judge(attempt.result)?;
        }
        if attempt.held() {
            snapshot_names(self.check).for_each(|name| snapshots.confirm(&name));
        }
        Ok(attempt)
    }

    /// What stands behind the verifier's read-only checks.
    fn read_only(&self) -> Option<ReadOnly> {
        Some(match self.prepared.description_of(&self.check.kind)?.read_only {
            uat_plugin_api::ReadOnly::Enforced => ReadOnly::Enforced,
            _ => ReadOnly::Trusted,
        })
    }

    /// The record of an attempt: masked first, and only then shortened.
    pub fn record(&self, attempt: &mut Attempt, call: &Call, folder: &Path) -> CheckRecord {
        let masker = &self.prepared.masker;
        let shown = |text: &str, limit| clip(&masker.mask(text), limit).into_owned();
        let evidence = evidence(&attempt.result);
        let observation = attempt.result.as_ref().ok().map(|it| &it.observation);
        let focus = attempt.missed.iter().rev().find_map(|(_, miss, _)| miss.focus.as_deref());
        let mut undeclared = Undeclared::default();
        let command = masker.mask(evidence.command.as_ref().unwrap_or(&call.text));
        let command = clip(&undeclared.hide_in_request(&command), TEXT_LIMIT).into_owned();
        let mut excerpt_of = |output: &str| {
            let output = masker.mask(output);
            if attempt.missed.is_empty() {
                // Only the starts of the first lines are shown, so the rest need not be searched.
                let (start, cut) = excerpt(&output, None);
                return (undeclared.hide_in_answer(&start).into_owned(), cut);
            }
            excerpt(&undeclared.hide_in_answer(&output), focus)
        };
        let (output, cut) = match (&evidence.output, observation) {
            (Some(_), _) | (_, Some(_)) if attempt.withhold => (WITHHELD.to_owned(), false),
            (Some(output), _) => excerpt_of(output),
            (None, Some(observation)) => excerpt_of(&observation.show()),
            (None, None) => (String::new(), false),
        };
        let failure = |(expected, miss, origin): &(String, Miss, Origin)| Failure {
            expected: shown(expected, VALUE_LIMIT),
            seen: if attempt.withhold && miss.shows_data {
                WITHHELD.to_owned()
            } else {
                clip_seen(&undeclared.hide_in_answer(&masker.mask(&miss.seen)), VALUE_LIMIT)
            },
            diff: if attempt.withhold { String::new() } else { miss.diff.join("\n") },
            quote: origin.quote(),
        };
        let mut record = CheckRecord {
            phase: self.role.phase,
            kind: self.check.kind.value.clone(),
            command,
            exit_code: observation
                .map_or(1, |it| it.field("exit_code").and_then(|it| it.as_i64()).unwrap_or(0)),
            output,
            output_truncated: cut || !evidence.truncated.is_empty(),
            read_only: if call.read_only { self.read_only() } else { None },
            attempts: 1,
            duration_ms: 0,
            held: Vec::new(),
            failures: Vec::new(),
            error: attempt.result.as_ref().err().map(|error| {
                Box::new(CheckError {
                    message: shown(&error.message, TEXT_LIMIT),
                    quote: self.check.origin.quote(),
                })
            }),
            attachments: evidence
                .attachments
                .iter()
                .filter_map(|path| attachment(path, folder))
                .collect(),
            notes: evidence.notes.iter().take(20).map(|note| shown(note, VALUE_LIMIT)).collect(),
        };
        if self.role.phase != Phase::Before {
            record.failures = attempt.missed.iter().map(failure).collect();
            // A run keeps these, so they are copied with no room to spare.
            record.held = attempt.held.iter().map(|it| it.as_str().into()).collect();
            for text in record.held.iter_mut().filter(|text| text.len() > VALUE_LIMIT) {
                *text = shown(text, VALUE_LIMIT);
            }
        }
        if let Some(observation) = observation {
            undeclared.learn(observation.root(), !attempt.missed.is_empty());
        }
        hide_elsewhere(undeclared, &mut record);
        record
    }
}

/// Hides a check's undeclared credentials in the rest of its record, such as a failure that quotes one.
fn hide_elsewhere(undeclared: Undeclared, record: &mut CheckRecord) {
    if undeclared.is_empty() {
        return;
    }
    let hidden = |about: &str, text: &str| undeclared.hide_in_judgement(about, text);
    record.held.iter_mut().for_each(|it| *it = hidden(it, it));
    for Failure { expected, seen, diff, .. } in &mut record.failures {
        (*seen, *expected) = (hidden(expected, seen), hidden(expected, expected));
        *diff = diff.lines().map(|it| hidden(it, it)).collect::<Vec<_>>().join("\n");
    }
    mask_check(record, &undeclared.into_masker());
}

/// What it would be to miss an expectation on this field. Nothing if the verifier is silent about it.
fn breach_of(field: &str, now: Observed) -> Option<Breach> {
    if now.unread.contains_key(field) || now.truncated.iter().any(|it| it == field) {
        return Some(Breach::Unknown);
    }
    now.value.get(field).map(|_| Breach::Seen)
}

fn observed<'a>(answer: &'a Answer, declared: &'a [String]) -> Observed<'a> {
    let Evidence { truncated, unread, field_types, .. } = &answer.evidence;
    Observed { value: answer.observation.root(), truncated, unread, declared, field_types }
}

fn evidence(result: &Result<Answer, CallError>) -> &Evidence {
    match result {
        Ok(answer) => &answer.evidence,
        Err(error) => &error.evidence,
    }
}

/// The path from the run's folder. A file that is not in its artifacts folder is not evidence.
fn attachment(path: &Path, folder: &Path) -> Option<String> {
    let artifacts = folder.join(ARTIFACTS).canonicalize().ok()?;
    let real = artifacts.join(path).canonicalize().ok().filter(|it| it.is_file())?;
    Some(Path::new(ARTIFACTS).join(real.strip_prefix(&artifacts).ok()?).display().to_string())
}
