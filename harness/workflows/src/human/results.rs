//! A person's run, as a `bmad-plus/uat-results/2` document. Keys that uat does not know are kept.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use uat_lang::check::Masker;
use uat_lang::source::{self, Diagnostics, Reporter, Source};

use super::{Sheet, Step, fingerprint, notes, results_shape};

pub const SCHEMA: &str = "bmad-plus/uat-results/2";

/// uat's own key: when each field was last edited, by its path. Copies of a run merge by it.
const EDITED_AT: &str = "editedAt";
/// And this: the same times, of the answers that were given while a service could report a failure.
const WATCHED_AT: &str = "watchedAt";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LineState {
    Passed,
    Failed,
    Blocked,
    Skipped,
}

impl std::fmt::Display for LineState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A document that has the format's shape, and the time of the file that it was read from.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct TesterRun(Value, #[serde(skip)] Option<Timestamp>);

/// By the document alone, whenever it was saved.
impl PartialEq for TesterRun {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// One expectation, as the run has it.
pub struct LineAnswer<'a> {
    pub step: &'a str,
    pub letter: &'a str,
    pub state: Option<LineState>,
    pub text: &'a str,
    pub note: &'a str,
}

impl LineAnswer<'_> {
    fn path(&self) -> String {
        format!("steps/{}/expect/{}/state", self.step, self.letter)
    }

    pub fn is_trouble(&self) -> bool {
        matches!(self.state, Some(LineState::Failed | LineState::Blocked))
    }
}

impl TesterRun {
    /// Reads a run of the recipe `id`.
    pub fn parse(source: &Arc<Source>, id: &str) -> Result<Self, Diagnostics> {
        let tree = source::parse(source)?;
        let mut reporter = Reporter::new(source);
        results_shape::check(&tree, id, &mut reporter);
        reporter.finish().bail()?;
        Ok(Self(tree.to_json(), None))
    }

    #[must_use]
    pub(super) fn with_saved_at(self, time: Option<Timestamp>) -> Self {
        Self(self.0, time)
    }

    pub(super) fn saved_at(&self) -> Option<Timestamp> {
        self.1
    }

    /// The same run with no answer yet.
    #[must_use]
    pub fn emptied(&self) -> Self {
        let kept =
            ["schema", "specId", "specSha256", "runId", "tester", "startedAt", "carriedFrom"];
        let head = kept.iter().filter_map(|key| Some(((*key).into(), self.0.get(key)?.clone())));
        let mut run = Value::Object(head.collect());
        (run["updatedAt"], run["finishedAt"]) = (run["startedAt"].clone(), Value::Null);
        (run["summary"], run["steps"]) = (json!({}), json!({}));
        Self(run, None)
    }

    pub fn id(&self) -> &str {
        text(&self.0["runId"])
    }

    pub fn tester(&self) -> &str {
        text(&self.0["tester"])
    }

    pub fn fingerprint(&self) -> Option<&str> {
        self.0["specSha256"].as_str()
    }

    /// The run of an earlier revision whose answers this one took over.
    pub fn carried_from(&self) -> Option<&str> {
        self.0["carriedFrom"]["runId"].as_str()
    }

    pub fn observed_version(&self) -> &str {
        text(&self.0["observedVersion"])
    }

    pub fn overall_note(&self) -> &str {
        text(&self.0["overallNote"])
    }

    pub fn step_note(&self, step: &str) -> &str {
        text(&self.0["steps"][step]["note"])
    }

    pub fn finished_at(&self) -> Option<Timestamp> {
        self.time("finishedAt")
    }

    /// The latest time that the run tells of.
    pub fn touched_at(&self) -> Timestamp {
        let times = ["startedAt", "updatedAt", "finishedAt"].map(|key| self.time(key));
        times.into_iter().flatten().max().unwrap_or_default()
    }

    pub(super) fn answered_at(&self, answer: &LineAnswer<'_>) -> Option<Timestamp> {
        self.0[EDITED_AT][answer.path()].as_str()?.parse().ok()
    }

    /// Whether a service could have reported a failure while the answer was given.
    pub(super) fn was_watched(&self, answer: &LineAnswer<'_>) -> bool {
        let [watched, edited] = [WATCHED_AT, EDITED_AT].map(|key| &self.0[key][answer.path()]);
        watched.is_string() && watched == edited
    }

    /// Notes that of each answer that is new since `earlier`.
    pub(super) fn note_watched(&mut self, earlier: Option<&Self>) {
        for path in self.answers().map(|it| it.path()).collect::<Vec<_>>() {
            let edited = self.0[EDITED_AT][&path].clone();
            if edited.is_string() && earlier.is_none_or(|it| it.0[EDITED_AT][&path] != edited) {
                self.0[WATCHED_AT][&path] = edited;
            }
        }
    }

    /// Only the stored run knows what was watched: no page does.
    #[must_use]
    pub(super) fn as_watched_in(&self, stored: Option<&Self>) -> Self {
        let mut run = self.clone();
        if let Some(keys) = run.0.as_object_mut() {
            match stored.and_then(|it| it.0.get(WATCHED_AT)) {
                Some(watched) => keys.insert(WATCHED_AT.into(), watched.clone()),
                None => keys.shift_remove(WATCHED_AT),
            };
        }
        run
    }

    /// Whether the line was passed in the run that this one took over, and not looked at again.
    pub(super) fn is_carried_pass(&self, answer: &LineAnswer<'_>) -> bool {
        self.carried_from().is_some()
            && answer.state == Some(LineState::Passed)
            && self.answered_at(answer) == self.time("startedAt")
    }

    fn time(&self, key: &str) -> Option<Timestamp> {
        self.0[key].as_str()?.parse().ok()
    }

    pub fn answers(&self) -> impl Iterator<Item = LineAnswer<'_>> {
        entries(&self.0["steps"]).flat_map(|(step, body)| {
            entries(&body["expect"]).map(|(letter, line)| LineAnswer {
                step,
                letter,
                state: state(line),
                text: text(&line["text"]),
                note: text(&line["note"]),
            })
        })
    }

    /// The lines that are failed or blocked.
    pub fn troubles(&self) -> impl Iterator<Item = LineAnswer<'_>> {
        self.answers().filter(LineAnswer::is_trouble)
    }

    /// Whether the run has this line at all, answered or not.
    pub fn has(&self, step: &str, letter: &str) -> bool {
        self.0["steps"][step]["expect"].get(letter).is_some()
    }

    pub fn state(&self, step: &str, letter: &str) -> Option<LineState> {
        state(&self.0["steps"][step]["expect"][letter])
    }

    /// The answer to each line that the recipe has in this step.
    pub fn states(&self, step: &Step) -> Vec<Option<LineState>> {
        step.letters().map(|letter| self.state(&step.id, letter)).collect()
    }

    /// Worked out from the lines that the run has; what the file says of it counts for nothing.
    pub fn step_state(&self, step: &str) -> Option<LineState> {
        let states: Vec<_> =
            entries(&self.0["steps"][step]["expect"]).map(|(_, line)| state(line)).collect();
        if states.contains(&Some(LineState::Failed)) {
            Some(LineState::Failed)
        } else if states.contains(&Some(LineState::Blocked)) {
            Some(LineState::Blocked)
        } else if states.is_empty() || states.contains(&None) {
            None
        } else if states.contains(&Some(LineState::Passed)) {
            Some(LineState::Passed)
        } else {
            Some(LineState::Skipped)
        }
    }

    /// Names a step's ticks. It changes with each tick, even one that is taken back afterwards.
    pub fn stamp(&self, step: &str) -> String {
        let tick = |(letter, line): (&String, &Value)| {
            let edited = &self.0[EDITED_AT][format!("steps/{step}/expect/{letter}/state")];
            state(line).map(|state| format!("{letter} {state} {edited}"))
        };
        let mut ticks: Vec<_> =
            entries(&self.0["steps"][step]["expect"]).filter_map(tick).collect();
        ticks.sort();
        let mut hash =
            fingerprint::sha256(&json!([self.id(), self.fingerprint(), step, ticks]).to_string());
        hash.truncate(16);
        hash
    }

    /// Takes each answer and note that `other` edited later. Only what the sheet asks can get in.
    pub fn merge(&mut self, other: &Self, sheet: &Sheet) {
        let mut paths = vec!["observedVersion".to_owned(), "overallNote".to_owned()];
        for Step { id, case, lines, .. } in &sheet.steps {
            let step = &mut self.0["steps"][id];
            step["title"] = case.info.title.as_str().into();
            paths.push(format!("steps/{id}/note"));
            for (letter, text) in lines {
                let line = &mut step["expect"][letter];
                line["text"] = text.as_str().into();
                line["state"] = json!(state(line));
                paths
                    .extend(["state", "note"].map(|it| format!("steps/{id}/expect/{letter}/{it}")));
            }
        }
        for path in paths {
            let edited = &other.0[EDITED_AT][&path];
            let later = text(edited) > text(&self.0[EDITED_AT][&path]);
            if later && let Some(value) = other.0.pointer(&format!("/{path}")) {
                *path.split('/').fold(&mut self.0, |node, key| &mut node[key]) = value.clone();
                self.0[EDITED_AT][&path] = edited.clone();
            }
        }
        for key in ["updatedAt", "finishedAt"] {
            if other.time(key) > self.time(key) {
                self.0[key] = other.0[key].clone();
            }
        }
    }

    /// Works out each step's state and the summary again.
    pub fn settle(&mut self) {
        let steps: Vec<_> = entries(&self.0["steps"]).map(|(id, _)| id.clone()).collect();
        for id in steps {
            self.0["steps"][&id]["state"] = json!(self.step_state(&id));
        }
        for (key, count) in self.summary() {
            self.0["summary"][key] = count;
        }
    }

    /// How many lines have each answer.
    pub fn summary(&self) -> Map<String, Value> {
        let states = [LineState::Passed, LineState::Failed, LineState::Blocked, LineState::Skipped];
        let counts = states.map(Some).into_iter().chain([None]).map(|state| {
            let name = state.map_or_else(|| "unanswered".to_owned(), |state| state.to_string());
            (name, self.answers().filter(|it| it.state == state).count().into())
        });
        counts.collect()
    }

    /// Hides the secrets in all that the tester typed, and counts the markers that are then in it.
    pub fn mask(&mut self, masker: &Masker) {
        let mut markers = 0;
        let mut redact = |node: &mut Value, key: &str| {
            if let Some(Value::String(typed)) = node.get_mut(key) {
                notes::mask(typed, masker);
                markers += typed.matches("[REDACTED]").count();
            }
        };
        redact(&mut self.0, "overallNote");
        redact(&mut self.0, "observedVersion");
        for step in self.0["steps"].as_object_mut().into_iter().flat_map(Map::values_mut) {
            redact(step, "note");
            let lines = step["expect"].as_object_mut().into_iter().flat_map(Map::values_mut);
            lines.for_each(|line| redact(line, "note"));
        }
        if markers > 0 {
            self.0["redactions"] = markers.into();
        } else if let Some(run) = self.0.as_object_mut() {
            run.shift_remove("redactions");
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn state(line: &Value) -> Option<LineState> {
    LineState::deserialize(&line["state"]).ok()
}
