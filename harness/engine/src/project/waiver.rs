//! Waivers: the accepted gaps of a project.

use jiff::civil::Date;
use uat_lang::source::{Located, Reporter};

use super::file::WaiverFile;

#[derive(Debug, Clone)]
pub struct Waiver {
    pub case: Located<String>,
    pub gap: String,
    pub lifted_by: String,
    pub expires: Option<Date>,
}

impl Waiver {
    pub(super) fn new(file: &WaiverFile, reporter: &mut Reporter) -> Self {
        for text in [&file.case, &file.gap, &file.lifted_by] {
            if text.trim().is_empty() {
                reporter.error(text.span, "this must not be empty");
            }
        }
        let expires = file.expires.as_ref().and_then(|text| {
            let date = text.trim().parse().ok();
            if date.is_none() {
                reporter.error(text.span, "`expires` is a date, such as 2027-03-01");
            }
            date
        });
        Self {
            case: reporter.locate(file.case.span, file.case.value.clone()),
            gap: file.gap.value.clone(),
            lifted_by: file.lifted_by.value.clone(),
            expires,
        }
    }

    /// A waiver holds through the day on which it expires.
    pub fn is_in_force(&self) -> bool {
        self.expires.is_none_or(|last| jiff::ZonedDateTime::now().date() <= last)
    }

    /// What a report says of a waiver in force.
    pub fn rationale(&self) -> String {
        let until = self.expires.map(|date| format!("; expires {date}")).unwrap_or_default();
        format!("waived: {}; lifted by: {}{until}", self.gap, self.lifted_by)
    }
}
