//! Watches a pytest file run beside the real app, where a trial cannot show what it meets.
//!
//! To run it in the copy without its conftest.py could cost data, since that may be what keeps it
//! from the developer's database.

use std::path::Path;

use serde_json::json;

use super::project_without_app;
use super::trial::Trial;
use crate::repair::files;
use crate::repair::halt::Result;
use crate::repair::runner::Runner;

const PLUGIN: &str = "uat_pytest";
const MODULES: [(&str, &str); 3] = [
    (PLUGIN, include_str!("python/uat_pytest.py")),
    ("uat_trace", include_str!("python/uat_trace.py")),
    // Every Python program loads it at its start.
    ("sitecustomize", "import uat_trace\nuat_trace.follow_program()\n"),
];

impl Trial<'_> {
    pub fn meets_the_real_app(&self) -> Result<bool> {
        let (host, folder) = (&self.session.test_host, self.marks.folder().join("python"));
        let real = |path: &Path| {
            Some(self.session.repo.top.join(path).canonicalize().ok()?.to_str()?.to_owned())
        };
        let settings = json!({
            "marks": self.marks.file,
            "test": real(&self.own),
            "app": self.app.iter().filter_map(|it| real(it)).collect::<Vec<_>>(),
            "urls": project_without_app::fixed_addresses(&host.project),
        });
        files::write(&folder.join("uat_trace.json"), settings.to_string())?;
        for (name, text) in MODULES {
            files::write(&folder.join(name).with_extension("py"), text)?;
        }
        let extended = |name, separator, value: &str| match std::env::var(name) {
            Ok(given) if !given.is_empty() => (name, format!("{given}{separator}{value}")),
            _ => (name, value.to_owned()),
        };
        let variables = [
            extended("PYTHONPATH", ':', &folder.to_string_lossy()),
            extended("PYTEST_PLUGINS", ',', PLUGIN),
        ];
        let before = self.marks.count();
        host.run_external(Runner::Pytest, &host.root().join(&self.case.test_file), &variables)?;
        Ok(self.marks.count() > before)
    }
}
