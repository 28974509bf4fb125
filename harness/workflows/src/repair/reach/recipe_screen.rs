//! Picks the checks of a recipe that can be made without the app, and sees which of them meet it.
//!
//! A screened play goes on after a failure, though it may be that of a backup. So a check that may
//! write is left out. Any later check may fail for want of that write, and not of the app, so from
//! then on only a call to the app is made.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock, Mutex};

use regex::Regex;
use uat_engine::plan::Prepared;
use uat_engine::play::{CheckOutcome, CheckStatus, Position, Screen, Treatment};
use uat_engine::project::Project;
use uat_engine::scope::Scope;
use uat_lang::recipe::Check;
use uat_plugin_api::capability;
use uat_process::lock;
use uat_record::CheckRecord;

use super::marks::Marks;
use super::project_without_app;
use super::recipe_checks::{Effect, effect_of, is_idle, is_store};
use crate::repair::depth::text_of;
use crate::repair::source;

static OWN_PAGE: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r#"\.(?:setContent|fulfill)\(|['"`](?:data|about|file):"#));

/// What a shell or an interpreter says of a program that is not there.
static MISSING: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(r"sh: .*(?:not found|No such file)|can't open file|Cannot find module")
});
/// curl's exit code if nothing listens.
const NO_ANSWER: i64 = 7;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Play {
    Screened,
    /// Every check is made and judged. Only the first failure is of interest.
    AsWritten,
}

#[derive(Debug)]
pub struct RecipeScreen {
    play: Play,
    fixed_addresses: Vec<String>,
    marks: Arc<Marks>,
    seen: Mutex<Screened>,
}

/// What a screen has met.
#[derive(Debug, Default, Clone)]
#[expect(clippy::struct_excessive_bools, reason = "each is seen by itself")]
pub struct Screened {
    /// A step's check has failed that met the app, or that looks at data after one that did.
    pub shows_reach: bool,
    /// Any check has met the app.
    pub has_met_app: bool,
    /// A step's check that asks something has.
    pub has_asked_app: bool,
    /// A step's check that asks something has failed.
    pub has_failed: bool,
    /// Something other than the app is missing: a write that was left out, or a store.
    pub is_partial: bool,
    /// The kinds whose store could not be opened.
    pub missing_stores: HashSet<String>,
    /// As written, it would stop at a check that does not count, before any that was left out.
    stops_early: bool,
    has_left_out_a_question: bool,
    setup_writes: bool,
    /// A teardown needs the app, or is uat.toml's, which no trial plays.
    lacks_teardown: bool,
    /// Whether the browser's last page was one of the app's.
    is_on_app: bool,
    /// The rest of the play changes none of this.
    is_settled: bool,
    due: Option<DueCheck>,
}

#[derive(Debug, Clone, Copy)]
struct DueCheck {
    subject: Subject,
    /// It is a step's, and not idle.
    asks: bool,
    marks_before: u64,
}

/// What a check is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Subject {
    /// Its address is the app's.
    App,
    /// A command of it is a program of the app, which the copy may lack, or `curl` to the app.
    Program,
    /// A page that is meant to be the app's.
    Page,
    Store,
    /// The app's log, or a service such as a mock.
    OtherData,
    /// It could read the app's code, so only a mark speaks for it.
    Unknown,
}

impl Screened {
    /// Whether a play as written would show nothing, or leave undone what its setup has done.
    pub fn cannot_be_played_whole(&self) -> bool {
        self.stops_early || self.setup_writes && self.lacks_teardown
    }

    /// A script calls the app only on a page of the app. One with no text runs a file of tests.
    fn follow_page(&mut self, script: &str, effect: Effect) -> Effect {
        if script.is_empty() || script.contains(".goto(") {
            self.is_on_app = effect == Effect::CallsApp;
        }
        self.is_on_app &= !OWN_PAGE.is_match(script);
        if effect == Effect::CallsApp && !self.is_on_app { Effect::Harmless } else { effect }
    }

    /// Whether a screened play makes the check.
    fn admits(&mut self, effect: Effect, at: Position, due: DueCheck) -> bool {
        let needs_app = matches!(effect, Effect::RunsApp | Effect::CallsApp);
        // As written, a verify is made only if its scenario holds.
        let may_write = effect == Effect::MayWrite && (at != Position::Verify || self.has_failed);
        if at == Position::Teardown {
            self.lacks_teardown |= needs_app;
        } else {
            self.is_partial |= may_write;
            self.setup_writes |= may_write && at == Position::Setup;
            self.stops_early |= needs_app && !due.asks && !self.has_left_out_a_question;
        }
        if may_write || self.is_partial && effect != Effect::CallsApp {
            self.has_left_out_a_question |= due.asks;
            return false;
        }
        // It could only fail, perhaps after a long wait.
        let is_futile = due.subject == Subject::App && !due.asks;
        self.has_met_app |= is_futile && at != Position::Teardown;
        !is_futile
    }
}

impl RecipeScreen {
    pub fn new(real: &Project, play: Play, marks: Arc<Marks>, lacks_a_service: bool) -> Self {
        let lacks_teardown = real.teardown.is_some();
        let seen = Screened { is_partial: lacks_a_service, lacks_teardown, ..Screened::default() };
        let fixed_addresses = project_without_app::fixed_addresses(real);
        Self { play, fixed_addresses, marks, seen: seen.into() }
    }

    pub fn screened(&self) -> Screened {
        lock(&self.seen).clone()
    }
}

impl Screen for RecipeScreen {
    fn treat(&self, check: &Check, at: Position, prepared: &Prepared, scope: &Scope) -> Treatment {
        let mut seen = lock(&self.seen);
        let is_screened = self.play == Play::Screened;
        seen.due = None;
        let Some(plugin) = prepared.description_of(&check.kind).filter(|_| !seen.is_settled) else {
            return if is_screened { Treatment::LeftOut } else { Treatment::Judged };
        };
        let mut effect = effect_of(check, plugin, &self.fixed_addresses, prepared, scope);
        let (is_script, text) = (plugin.can(capability::PLAYWRIGHT), text_of(check));
        if is_script {
            effect = seen.follow_page(&text, effect);
        }
        let subject = match effect {
            Effect::CallsApp if is_script && !text.is_empty() => Subject::Page,
            _ if is_script => Subject::Unknown,
            Effect::CallsApp => Subject::App,
            Effect::RunsApp => Subject::Program,
            _ if is_store(plugin) => Subject::Store,
            Effect::Harmless if !plugin.can(capability::SHELL) => Subject::OtherData,
            _ => Subject::Unknown,
        };
        let asks = matches!(at, Position::Scenario | Position::Verify) && !is_idle(check, plugin);
        let due = DueCheck { subject, asks, marks_before: self.marks.count() };
        seen.due = (at != Position::Teardown).then_some(due);
        if !is_screened {
            return Treatment::Judged;
        }
        // Nothing stands in for a missing database that only the recipe names.
        seen.is_partial |= seen.due.is_some() && is_store(plugin) && check.verifier.is_some();
        if seen.admits(effect, at, due) { Treatment::Excused } else { Treatment::LeftOut }
    }

    fn saw(&self, CheckOutcome { status, record, .. }: &CheckOutcome) {
        let mut seen = lock(&self.seen);
        let Some(DueCheck { subject, asks, marks_before }) = seen.due.take() else { return };
        let output = output_of(record);
        let meets_app = self.marks.count() > marks_before
            || self.marks.are_in(&output)
            || subject == Subject::Program
                && (record.exit_code == NO_ANSWER || MISSING.is_match(&output))
            || subject == Subject::App
            || subject == Subject::Page && seen.has_met_app;
        let lacks_store = subject == Subject::Store && record.error.is_some();
        seen.missing_stores.extend(lacks_store.then(|| record.kind.to_string()));
        let follows_app = matches!(subject, Subject::Store | Subject::OtherData)
            && seen.has_met_app
            && !(seen.is_partial || lacks_store);
        let fails = *status != CheckStatus::Held;
        seen.has_met_app |= meets_app;
        seen.has_asked_app |= meets_app && asks;
        seen.has_failed |= fails && asks;
        seen.shows_reach |= fails && asks && (meets_app || follows_app);
        seen.is_settled = seen.shows_reach || fails && self.play == Play::AsWritten;
    }

    fn excuses_fixtures(&self) -> bool {
        self.play == Play::Screened
    }
}

/// What a check has printed, and what went wrong with it.
fn output_of(check: &CheckRecord) -> String {
    let errors = check.error.iter().map(|it| &*it.message);
    let seen = check.failures.iter().map(|it| &*it.seen);
    errors.chain(seen).chain([&*check.output]).collect::<Vec<_>>().join("\n")
}
