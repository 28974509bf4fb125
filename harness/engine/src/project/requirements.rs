//! The `[requirements]` table of uat.toml.

use schemars::JsonSchema;
use serde::Deserialize;
use uat_lang::recipe::file::Texts;
use uat_lang::source::{At, Entries, Reporter};

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "Requirements", deny_unknown_fields)]
pub struct RequirementsFile {
    /// The requirements documents, or folders of them; docs/requirements.md by default.
    pub file: Option<Texts>,
    /// The document with the release criteria; docs/product/vision.md by default.
    pub vision: Option<At<String>>,
    /// Non-functional requirements that need no story, each with the reason.
    pub excluded: Entries<At<String>>,
    /// Requirements that are put off, and need no story yet, each with the reason.
    pub deferred: Entries<At<String>>,
    /// Stories that an earlier inventory of the sprint had, each with the reason why it is gone.
    pub retired: Entries<At<String>>,
}

impl RequirementsFile {
    pub(super) fn check(&self, reporter: &mut Reporter) {
        for (id, reason) in self.excluded.0.iter().chain(&self.deferred.0).chain(&self.retired.0) {
            if reason.trim().is_empty() {
                reporter.error(reason.span, format!("the reason for {} is empty", id.value));
            }
        }
    }
}
