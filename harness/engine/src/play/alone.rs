//! Makes a check that belongs to no case.

use uat_lang::check::Unbound;
use uat_lang::recipe::{Case, Check};
use uat_record::{CaseId, CaseInfo, CaseKind, CheckError, OWN_RECIPE, Phase};

use super::verdict::CaseProgress;
use super::{Before, CheckOutcome, CheckStatus, Checker, Role};
use crate::scope::Scope;

impl Checker {
    /// To the plugins it is a case, and what they hold against that fails it.
    pub(crate) fn make_alone(
        &mut self,
        check: &Check,
        phase: Phase,
        scope: &mut Scope,
    ) -> Result<CheckOutcome, Unbound> {
        let info = CaseInfo {
            id: CaseId::new(&format!("{OWN_RECIPE}/try")),
            kind: CaseKind::Step,
            recipe: OWN_RECIPE.into(),
            title: "One check".to_owned(),
            place: None,
            requirements: Vec::new(),
        };
        let mut case = Case::new(info, check.origin.clone());
        let checks = if phase == Phase::Verify { &mut case.verify } else { &mut case.scenario };
        checks.push(check.clone());

        let mut progress = CaseProgress::default();
        self.begin_case(&case, scope, &mut progress);
        let mut made = self.make(check, Role { phase, before: Before::Unknown }, scope)?;
        self.end_case(&case, scope, &mut progress);
        if let Some((reason, message)) = progress.failure {
            made.status = CheckStatus::Failed(reason);
            match made.record.error {
                None => {
                    let quote = check.origin.quote();
                    made.record.error = Some(Box::new(CheckError { message, quote }));
                }
                Some(_) => made.record.notes.push(message),
            }
        }
        made.record.notes.extend(progress.notes);
        Ok(made)
    }
}
