//! What was found, with like findings as one, and the folder that their recipes go to.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use uat_engine::store::keep_for_good;
use uat_lang::check::Masker;
use uat_record::CaseId;
use uat_text::write_atomically;

use super::classifier::{FindingKind, Reply};
use super::input::Input;
use super::player::{Failed, Trial};
use super::recipe::{self, OPENING};
use super::step::Step;
use super::target::{Route, Target};
use super::variation::Variation;

pub const FOLDER: &str = "findings";
const LONGEST_NAME: usize = 80;

/// All that goes wrong in one way, for one input of one shape of request.
#[derive(Clone)]
pub struct Finding {
    /// Names the recipe and its file.
    pub id: String,
    pub sort: FindingKind,
    pub shape: String,
    /// One for each variation that brings it about. There is at least one.
    pub replays: Vec<Replay>,
    pub cases: Vec<CaseId>,
    pub seen: String,
    /// Shows whether the app still answers.
    pub ping: Step,
    hits: usize,
}

/// A variation, and what makes it go wrong on a fresh app.
#[derive(Clone)]
pub struct Replay {
    pub variation: Variation,
    pub route: Route,
    pub requests: Vec<Step>,
}

impl Finding {
    pub fn new(target: &Target, sort: FindingKind, trial: &Trial, replay: Replay) -> Self {
        let made = trial.made.as_ref().ok();
        let status = made.and_then(Reply::of).map(|it| format!("status {}", it.status));
        let breach = made.filter(|_| sort == FindingKind::BrokenContract);
        let status = breach.and_then(|it| Some(it.record.failures.last()?.seen.clone())).or(status);
        let seen = trial.death.clone().or(status).or_else(|| Some(Failed::of(made?)?.why));
        Self {
            id: String::new(),
            sort,
            shape: target.shape.clone(),
            replays: vec![replay],
            cases: vec![target.info.id.clone()],
            seen: seen.unwrap_or_default(),
            ping: target.ping.clone(),
            hits: 1,
        }
    }

    /// The input that is varied, unless it is the whole request.
    pub fn input(&self) -> Option<&Input> {
        self.replays[0].variation.input()
    }

    pub fn variations(&self) -> Vec<&str> {
        self.replays.iter().map(|it| it.variation.name.as_str()).collect()
    }

    /// As in `json.quantity: null, text`.
    pub fn describe(&self) -> String {
        let input = self.input().map(|it| format!("{}: ", it.name)).unwrap_or_default();
        input + &self.variations().join(", ")
    }

    fn is_like(&self, target: &Target, variation: &Variation, sort: FindingKind) -> bool {
        self.sort == sort
            && self.shape == target.shape
            && subject(&self.replays[0].variation) == subject(variation)
    }

    /// As in `POST /orders gives a server error (json.quantity: null, text)`.
    pub fn headline(&self) -> String {
        format!("{} {} ({})", self.shape, self.sort.words().0, self.describe())
    }
}

/// The input, or else the variation of the whole request.
fn subject(variation: &Variation) -> &str {
    variation.input().map_or(&variation.name, |it| &it.name)
}

#[derive(Clone)]
pub struct Findings {
    pub all: Vec<Finding>,
    masker: Arc<Masker>,
}

impl Findings {
    pub fn new(masker: &Arc<Masker>) -> Self {
        Self { all: Vec::new(), masker: masker.clone() }
    }

    /// How many variations have crashed the app.
    pub fn crashes(&self) -> usize {
        self.all.iter().filter(|it| it.sort == FindingKind::Crash).map(|it| it.hits).sum()
    }

    /// The number of a like finding, by preference one that has this very variation.
    pub fn like(&self, target: &Target, variation: &Variation, sort: FindingKind) -> Option<usize> {
        let like = (0..self.all.len()).filter(|at| self.all[*at].is_like(target, variation, sort));
        like.min_by_key(|at| !self.replays(*at, variation))
    }

    pub fn replays(&self, number: usize, variation: &Variation) -> bool {
        self.all[number].variations().contains(&variation.name.as_str())
    }

    /// Counts the target in a finding, with the replay of a variation that is new to it.
    pub fn join(&mut self, number: usize, target: &Target, replay: Option<Replay>) {
        let finding = &mut self.all[number];
        finding.hits += 1;
        finding.replays.extend(replay);
        if !finding.cases.contains(&target.info.id) {
            finding.cases.push(target.info.id.clone());
        }
    }

    pub fn add(&mut self, mut finding: Finding) -> usize {
        let sort = serde_json::to_string(&finding.sort).unwrap_or_default();
        let input = finding.input().and_then(|it| it.name.split_once('.'));
        let words = format!("{sort} {} {}", finding.shape, input.unwrap_or_default().1);
        let words = self.masker.mask(&words).to_ascii_lowercase();
        let words = words.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let mut name = words.collect::<Vec<_>>().join("-");
        name.truncate(LONGEST_NAME);
        finding.id.clone_from(&name);
        let mut count = 1;
        while self.all.iter().any(|it| it.id == finding.id) {
            count += 1;
            finding.id = format!("{name}-{count}");
        }
        self.all.push(finding);
        self.all.len() - 1
    }

    /// Writes each recipe into the run's folder, and removes those of an earlier run.
    pub fn write(&self, run: &Path) -> io::Result<()> {
        let folder = run.join(FOLDER);
        let file = |finding: &Finding| folder.join(format!("{}.toml", finding.id));
        for path in fs::read_dir(&folder).into_iter().flatten().flatten().map(|it| it.path()) {
            let is_ours = || fs::read(&path).is_ok_and(|it| it.starts_with(OPENING.as_bytes()));
            if !self.all.iter().any(|it| file(it) == path) && path.is_file() && is_ours() {
                fs::remove_file(path)?;
            }
        }
        if !self.all.is_empty() {
            fs::create_dir_all(&folder)?;
            // Running the recipes makes newer runs, which must not push this one out.
            keep_for_good(run)?;
        }
        for finding in &self.all {
            let text = recipe::write(finding, &self.masker);
            write_atomically(&file(finding), |out| out.write_all(text.as_bytes()))?;
        }
        Ok(())
    }
}
