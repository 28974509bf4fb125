//! Whose data a check reads, as far as its addresses tell.

use uat_lang::recipe::Check;

use super::Prepared;
use super::services::URL;
use crate::neighbours::{is_elsewhere, urls_in};
use crate::scope::Scope;

impl Prepared {
    /// Whether the check surely reads what no other `uat` has: a service that this one made, or a
    /// file in its work folder.
    pub fn reads_own_data(&self, check: &Check, scope: &Scope) -> bool {
        let Some(kind) = self.kinds.get(&check.kind.value) else { return false };
        if let Some(resident) = &kind.resident {
            return self.services.get(resident).is_some();
        }
        let Some(url) = self.url_setting(check, scope) else { return false };
        let is_made = |name: &String| {
            scope.context.service_values(name).get(URL).is_some_and(|it| *it == url)
        };
        url.contains(&*scope.context.workdir().to_string_lossy())
            || self.project.usages.keys().any(is_made)
    }

    /// Whether the check, or the app whose data it reads, has an address on another machine.
    pub fn reads_elsewhere(&self, check: &Check, scope: &Scope) -> bool {
        let app = scope.url().filter(|_| !self.reads_own_data(check, scope));
        self.urls_of(check, scope).iter().chain(&app).any(|it| is_elsewhere(it, &self.project))
    }

    /// Its verifier's `url`, and the words of its text that are URLs. In a query to a database,
    /// those are only data.
    pub fn urls_of(&self, check: &Check, scope: &Scope) -> Vec<String> {
        let setting = self.url_setting(check, scope);
        let is_resident = self.kinds.get(&check.kind.value).is_some_and(|it| it.resident.is_some());
        let is_web = |url: &String| url.starts_with("http") || url.starts_with("ws");
        if is_resident || !setting.as_ref().is_none_or(is_web) {
            return setting.into_iter().collect();
        }
        let text = check.text.text(&scope.under(&check.frames)).unwrap_or_default();
        urls_in(&text).map(str::to_owned).chain(setting).collect()
    }

    fn url_setting(&self, check: &Check, scope: &Scope) -> Option<String> {
        let settings = self.kinds.get(&check.kind.value)?.settings(scope).ok()?;
        settings[URL].as_str().map(str::to_owned)
    }
}
