//! What a sign-off does not cover, in words for the head of its files.

use super::Trace;
use super::scrum::{Item, Remark};

/// The trace's warnings, a lack of release criteria, and each requirement that is put off.
pub fn of_trace(trace: &Trace) -> Vec<Remark> {
    let mut remarks: Vec<_> = trace.warnings.iter().map(|it| ("warning", it.to_string())).collect();
    if trace.release_criteria.is_empty() {
        remarks.push(("release criteria", "none were found, so none was checked".to_owned()));
    }
    for (requirement, stories) in trace.rows() {
        if let Some(reason) = &requirement.deferred
            && stories.is_empty()
        {
            remarks.push(("deferred", format!("{} ({reason})", requirement.id)));
        }
    }
    remarks
}

/// Says that the demo does not cover a merged item, and why.
pub fn left_out(item: &Item) -> Remark {
    let Item { id, title, status, .. } = item;
    let why = format!("it is {status}, and no developer's current item");
    ("left out", format!("{id} \"{title}\" is merged, but the demo leaves it out: {why}"))
}
