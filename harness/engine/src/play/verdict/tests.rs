//! Each row of the verdict table.

use std::path::Path;

use uat_lang::source::{Reporter, Source, Span};

use super::*;

const PASS: (Verdict, Option<Reason>) = (Verdict::Pass, None);
const UNVERIFIABLE: (Verdict, Option<Reason>) = (Verdict::Fail, Some(Reason::Unverifiable));
const MANUAL: (Verdict, Option<Reason>) = (Verdict::Skip, Some(Reason::Manual));

fn info(kind: CaseKind) -> Arc<CaseInfo> {
    let (id, recipe, title) = (CaseId::new("r/a"), "r".into(), "A title".into());
    Arc::new(CaseInfo { id, kind, recipe, title, place: None, requirements: Vec::new() })
}

fn plain(info: &Arc<CaseInfo>) -> Terms<'_> {
    Terms {
        info,
        optional: false,
        known_bug: None,
        skip_manual: false,
        testimony: None,
        waiver: None,
    }
}

fn waiver(expires: &str) -> Waiver {
    let reporter = Reporter::new(&Source::new(Path::new("uat.toml"), "uat.toml", String::new()));
    Waiver {
        case: reporter.locate(Span::default(), "r/a".into()),
        gap: "no printer".into(),
        lifted_by: "a printer".into(),
        expires: Some(expires.parse().unwrap()),
    }
}

fn held() -> CaseProgress {
    CaseProgress { judged: true, ..CaseProgress::default() }
}

fn for_a_person(progress: CaseProgress) -> CaseProgress {
    CaseProgress { for_a_person: vec!["the label".into()], ..progress }
}

fn outcome(terms: &Terms, progress: CaseProgress) -> (Verdict, Option<Reason>) {
    let result = terms.conclude(progress);
    (result.verdict, result.reason)
}

#[test]
fn only_a_fixture_passes_with_nothing_judged() {
    assert_eq!(outcome(&plain(&info(CaseKind::Step)), held()), PASS);
    for (kind, expected) in [
        (CaseKind::Step, UNVERIFIABLE),
        (CaseKind::Story, UNVERIFIABLE),
        (CaseKind::Setup, PASS),
        (CaseKind::Teardown, PASS),
    ] {
        assert_eq!(outcome(&plain(&info(kind)), CaseProgress::default()), expected, "{kind:?}");
    }
}

#[test]
fn nothing_excuses_a_failure_a_missing_capture_or_a_vacuous_verify() {
    let (info, waiver) = (info(CaseKind::Step), waiver("9999-01-01"));
    let testimony = Testimony::Passed("Ann saw it".into());
    let lenient = Terms {
        optional: true,
        skip_manual: true,
        testimony: Some(&testimony),
        waiver: Some(&waiver),
        ..plain(&info)
    };
    let vacuous = || CaseProgress { held_already: true, ..for_a_person(held()) };
    let lacking = || CaseProgress { lacking: Some("id".into()), ..vacuous() };
    let failed = CaseProgress { failure: Some((Reason::Timeout, "slow".into())), ..lacking() };
    assert_eq!(outcome(&lenient, failed), (Verdict::Fail, Some(Reason::Timeout)));
    assert_eq!(outcome(&lenient, lacking()), (Verdict::Skip, Some(Reason::Blocked)));
    assert_eq!(outcome(&lenient, vacuous()), (Verdict::Fail, Some(Reason::Vacuous)));
}

#[test]
fn what_needs_a_person_fails_unless_it_is_optional_or_waived() {
    let (info, waiver, expired) =
        (info(CaseKind::Step), waiver("9999-01-01"), waiver("2001-02-03"));
    let of = |terms: Terms| outcome(&terms, for_a_person(held()));
    assert_eq!(of(plain(&info)), UNVERIFIABLE);
    assert_eq!(
        of(Terms { optional: true, ..plain(&info) }),
        (Verdict::Skip, Some(Reason::Optional))
    );
    assert_eq!(of(Terms { waiver: Some(&waiver), ..plain(&info) }).0, Verdict::Waive);

    let result = Terms { waiver: Some(&expired), ..plain(&info) }.conclude(for_a_person(held()));
    assert_eq!(result.verdict, Verdict::Fail);
    assert!(result.rationale.ends_with("its waiver expired on 2001-02-03"), "{}", result.rationale);
}

#[test]
fn skip_manual_passes_a_case_only_on_all_of_its_expectations() {
    let info = info(CaseKind::Step);
    let terms = Terms { skip_manual: true, ..plain(&info) };
    let result = terms.conclude(for_a_person(held()));
    assert_eq!(result.verdict, Verdict::Pass);
    assert_eq!(result.notes, ["left out by --skip-manual: the label"]);

    assert_eq!(outcome(&terms, for_a_person(CaseProgress::default())), MANUAL);
    let left_out = CaseProgress { expectation_left_out: true, ..for_a_person(held()) };
    assert_eq!(outcome(&terms, left_out), MANUAL);
}

#[test]
fn a_persons_pass_is_marked_and_their_failure_is_not_waived() {
    let (info, waiver) = (info(CaseKind::Step), waiver("9999-01-01"));
    let conclude = |testimony| {
        let terms = Terms { testimony: Some(&testimony), waiver: Some(&waiver), ..plain(&info) };
        terms.conclude(for_a_person(held()))
    };
    let passed = conclude(Testimony::Passed("seen".into()));
    assert_eq!((passed.verdict, passed.human_observed), (Verdict::Pass, true));
    assert_eq!(conclude(Testimony::Failed("not seen".into())).verdict, Verdict::Fail);
}

#[test]
fn a_persons_failure_outweighs_checks_that_held_and_every_excuse() {
    let (info, testimony) = (info(CaseKind::Step), Testimony::Failed("Ann failed it".into()));
    let terms =
        Terms { optional: true, skip_manual: true, testimony: Some(&testimony), ..plain(&info) };
    let lacking = CaseProgress { lacking: Some("id".into()), ..held() };
    for progress in [held(), for_a_person(held()), CaseProgress::default(), lacking] {
        let result = terms.conclude(progress);
        assert_eq!((result.verdict, &*result.rationale), (Verdict::Fail, "Ann failed it"));
    }
    let failed = CaseProgress { failure: Some((Reason::Timeout, "slow".into())), ..held() };
    assert_eq!(terms.conclude(failed).notes, ["Ann failed it"]);
}
