//! The keys that set a service with `use` apart from a process that is written by hand.

use schemars::Schema;
use serde_json::{Value, json};
use uat_lang::check::{JsonTemplate, did_you_mean};
use uat_lang::source::{At, Located, Reporter};

use super::file::{ProcessFile, ProjectFile};

/// The keys that any `[app]` or `[services.NAME]` may have.
pub(crate) const PROCESS_KEYS: [&str; 12] = [
    "build",
    "prepare",
    "start",
    "url",
    "env",
    "ready",
    "ready_timeout",
    "stop",
    "stop_grace",
    "per_job",
    "reset",
    "use",
];

/// A service that a plugin offers, as uat.toml asks for it.
#[derive(Debug, Clone)]
pub struct Usage {
    /// What `use` says, in lower case.
    pub offer: Located<String>,
    pub settings: Vec<(Located<String>, JsonTemplate)>,
}

impl Usage {
    pub(super) fn new(file: &ProcessFile, reporter: &mut Reporter) -> Option<Self> {
        let offer = file.offer.as_ref()?;
        let by_hand = [
            ("build", file.build.as_ref().map(|it| it.span)),
            ("prepare", file.prepare.as_ref().map(|it| it.span)),
            ("start", file.start.as_ref().filter(|_| !file.is_switched_off()).map(|it| it.span)),
            ("url", file.url.as_ref().map(|it| it.span)),
            ("ready", file.ready.as_ref().map(|it| it.span)),
            ("stop", file.stop.as_ref().map(|it| it.span)),
        ];
        for (key, span) in by_hand {
            if let Some(span) = span {
                let help = "leave it out, or write the service by hand and leave `use` out";
                let message = format!("a service with `use` has no `{key}`");
                reporter.error_with(span, message, Some(help.into()));
            }
        }
        let setting = |(key, value): &(At<String>, At<Value>)| {
            (reporter.locate(key.span, key.value.clone()), JsonTemplate::parse(value))
        };
        Some(Self {
            offer: reporter.locate(offer.span, offer.to_lowercase()),
            settings: file.settings.0.iter().map(setting).collect(),
        })
    }
}

impl ProjectFile {
    /// Reports the keys that are unknown or misplaced in `[app]` and the services.
    pub(super) fn check_process_keys(&self, reporter: &mut Reporter) {
        if let Some(offer) = &self.app.offer {
            reporter.error(offer.span, "`use` belongs in a service, such as [services.db]");
        }
        let services = || self.services.0.iter().map(|(_, it)| it);
        for reset in services().map(|it| &it.reset).filter(|it| it.value) {
            reporter.error(reset.span, "`reset` belongs in [app], and covers the services too");
        }
        let by_hand = services().filter(|it| it.offer.is_none()).chain([&self.app]);
        for (key, _) in by_hand.flat_map(|it| &it.settings.0) {
            let all = || format!("the keys here are {}", PROCESS_KEYS.join(", "));
            let help = did_you_mean(key, PROCESS_KEYS).unwrap_or_else(all);
            reporter.error_with(key.span, format!("unknown key `{}`", key.value), Some(help));
        }
    }
}

/// Has the JSON Schema of a process take other keys only beside `use`.
pub(super) fn close_unless_used(schema: &mut Schema) {
    schema.insert("if".into(), json!({ "required": ["use"] }));
    schema.insert("else".into(), json!({ "propertyNames": { "enum": PROCESS_KEYS } }));
}
