//! Hides secrets in events. It works on their texts, so that ids and structure stay whole.

use std::borrow::Cow;
use std::sync::Arc;

use uat_lang::check::Masker;
use uat_record::{CaseInfo, CaseResult, CheckRecord, Event, Quote};

pub(crate) fn mask_event(event: &mut Event, masker: &Masker) {
    let mask = |text: &mut String| masker.mask_in_place(text);
    match event {
        Event::RunStarted { run, cases, .. } => {
            run.recipes.iter_mut().map(|recipe| &mut recipe.title).for_each(mask);
            for requirement in &mut run.requirements {
                std::iter::once(&mut requirement.text)
                    .chain(&mut requirement.excluded)
                    .for_each(mask);
            }
            for info in cases {
                mask_info(info, masker);
            }
        }
        Event::ProgressMade { message } => mask(message),
        Event::AppReady { url } => url.iter_mut().for_each(mask),
        Event::CaseFinished { case } => mask_case(Arc::make_mut(case), masker),
        Event::CheckMade { check, .. } | Event::CheckPreviewed { check, .. } => {
            mask_check(check, masker);
        }
        Event::ProblemFound { problem } => {
            [&mut problem.message, &mut problem.log_tail].into_iter().for_each(mask);
        }
        Event::ProcessStopped { stop } => stop.warnings.iter_mut().for_each(mask),
        Event::CoverageDeclared { coverage } => {
            [&mut coverage.name, &mut coverage.noun].into_iter().for_each(mask);
            for item in &mut coverage.items {
                item.outcomes.iter_mut().map(|it| &mut it.name).for_each(mask);
                mask(&mut item.name);
            }
        }
        Event::CaseStarted { .. } | Event::CoverageMet { .. } | Event::RunFinished { .. } => {}
    }
}

fn mask_info(info: &mut Arc<CaseInfo>, masker: &Masker) {
    if let Cow::Owned(title) = masker.mask(&info.title) {
        Arc::make_mut(info).title = title;
    }
}

fn mask_case(case: &mut CaseResult, masker: &Masker) {
    let CaseResult { info, rationale, checks, notes, app_log, .. } = case;
    mask_info(info, masker);
    notes.iter_mut().chain([rationale, app_log]).for_each(|text| masker.mask_in_place(text));
    for check in checks {
        mask_check(check, masker);
    }
}

pub fn mask_check(check: &mut CheckRecord, masker: &Masker) {
    let quotes = check.failures.iter_mut().map(|it| &mut it.quote);
    for quote in quotes.chain(check.error.iter_mut().map(|it| &mut it.quote)) {
        mask_quote(quote, masker);
    }
    texts_of_check(check).for_each(|text| masker.mask_in_place(text));
}

/// All that tells what was sent, expected or seen.
pub(crate) fn texts_of_check(check: &mut CheckRecord) -> impl Iterator<Item = &mut String> {
    let CheckRecord { command, output, held, failures, error, notes, .. } = check;
    let failures =
        failures.iter_mut().flat_map(|it| [&mut it.expected, &mut it.seen, &mut it.diff]);
    let error = error.iter_mut().map(|it| &mut it.message);
    [command, output].into_iter().chain(held).chain(notes).chain(failures).chain(error)
}

/// Keeps the quote pointing at its place, though the text before that changes its length.
fn mask_quote(quote: &mut Quote, masker: &Masker) {
    let Cow::Owned(line) = masker.mask(&quote.line) else { return };
    let start = quote.offset.unwrap_or(quote.place.column.saturating_sub(1));
    let before: String = quote.line.chars().take(start as usize).collect();
    (quote.line, quote.offset) = (line, masker.mask(&before).chars().count().try_into().ok());
}
