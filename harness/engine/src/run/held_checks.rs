//! Holds the checks of `-v` back until the run ends, when all of its secrets are known.
//!
//! A file can be masked again, and what was printed cannot. Any later check may make a secret of a
//! value, as a cookie, a capture or the password in a URL. Meanwhile a terminal has a preview.

use std::collections::HashMap;
use std::sync::Arc;

use uat_lang::check::Masker;
use uat_process::interrupt;
use uat_record::{CaseId, CheckRecord, Event, Listener};

use super::preview::Preview;
use super::session::Fixtures;
use super::{likely_secrets, random_words};
use crate::plan::{Plan, Prepared};
use crate::store::mask_check;

pub(super) struct HeldChecks {
    listener: Box<dyn Listener>,
    masker: Arc<Masker>,
    /// The names and keys that secrets are captured as and from.
    secret_names: Vec<String>,
    under_way: HashMap<CaseId, Vec<CheckRecord>>,
    ended: Vec<(CaseId, Vec<CheckRecord>)>,
    preview: Option<Preview>,
}

impl HeldChecks {
    pub fn new(
        listener: Box<dyn Listener>,
        prepared: &Prepared,
        plan: &Plan,
        fixtures: Fixtures,
    ) -> Self {
        let project = &prepared.project;
        let declared = project.secret_names();
        let setup = if fixtures.setup { project.setup.as_ref() } else { None };
        let teardown = if fixtures.teardown { project.teardown.as_ref() } else { None };
        let cases = setup.into_iter().chain(teardown).chain(plan.cases());
        Self {
            preview: listener.wants_preview().then(|| Preview::new(plan)),
            listener,
            masker: prepared.masker.clone(),
            secret_names: likely_secrets::names(cases.flat_map(|it| it.checks()), &declared),
            under_way: HashMap::new(),
            ended: Vec::new(),
        }
    }

    fn hold(&mut self, id: &CaseId, check: &CheckRecord) {
        if let Some(preview) = &self.preview {
            let mut check = Box::new(check.clone());
            likely_secrets::hide(&mut check, &self.secret_names);
            preview.cut(&mut check);
            self.listener.event(&Event::CheckPreviewed { id: id.clone(), check });
        } else if self.ended.is_empty() && self.under_way.is_empty() {
            let message = "Holding checks back until the run ends, when its secrets are known";
            self.listener.event(&Event::ProgressMade { message: message.into() });
        }
        self.under_way.entry(id.clone()).or_default().push(check.clone());
    }

    fn show_all(&mut self) {
        // A signal or a crash leaves cases unfinished.
        for (id, checks) in self.ended.drain(..).chain(self.under_way.drain()) {
            for mut check in checks {
                mask_check(&mut check, &self.masker);
                likely_secrets::hide(&mut check, &self.secret_names);
                // The cases that were not played might have made a secret of one.
                if interrupt::signal().is_some() {
                    likely_secrets::rewrite(&mut check, random_words::cut);
                }
                self.listener.event(&Event::CheckMade { id: id.clone(), check: Box::new(check) });
            }
        }
    }
}

impl Listener for HeldChecks {
    fn wants_checks(&self) -> bool {
        true
    }

    fn event(&mut self, event: &Event) {
        match event {
            Event::CheckMade { id, check } => return self.hold(id, check),
            Event::CaseFinished { case } => {
                self.ended.extend(self.under_way.remove_entry(&case.info.id));
            }
            Event::RunFinished { .. } => self.show_all(),
            _ => {}
        }
        self.listener.event(event);
    }
}
