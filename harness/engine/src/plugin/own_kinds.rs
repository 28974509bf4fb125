//! The kinds `log` and `service`, as far as they can be known before there is an app.
//!
//! They are described and linted as any verifier is. Their checks are about the processes that
//! `uat` runs, so the host answers them.

use uat_plugin_api::__private::Host;
use uat_plugin_api::{
    Check, Context, Description, Empty, Error, Observation, Verifier, capability,
};

use super::Home;
use super::linked::{Handler, Linked};

pub const LOG: &str = "log";
pub const SERVICE: &str = "service";

static KINDS: [Linked; 2] = [
    Linked { name: LOG, spawns: false, handler: handler::<LogKind> },
    Linked { name: SERVICE, spawns: false, handler: handler::<ServiceKind> },
];

pub(super) fn find(name: &str) -> Option<&'static Linked> {
    KINDS.iter().find(|it| it.name == name)
}

/// Which of the two the plugin is, if either.
pub fn name_of(home: &Home) -> Option<&'static str> {
    let Home::Linked(linked) = home else { return None };
    KINDS.iter().find(|it| std::ptr::eq(*it, *linked)).map(|it| it.name)
}

/// The name under which the host answers for one of the two. No service has such a name.
pub fn resident(kind: &str) -> String {
    format!("uat.{kind}")
}

fn handler<V: Verifier>() -> Handler {
    let mut host = Host::<V>::default();
    Box::new(move |request| host.call(request))
}

/// What a `service` check does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Start,
    Stop,
    Restart,
    Kill,
}

impl Verb {
    /// Reads `restart app` as the verb and the name.
    pub fn parse(text: &str) -> Result<(Self, &str), String> {
        Ok(match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["start", name] => (Self::Start, name),
            ["stop", name] => (Self::Stop, name),
            ["restart", name] => (Self::Restart, name),
            ["kill", name] => (Self::Kill, name),
            _ => {
                return Err(format!(
                    "`{text}` is not start, stop, restart or kill, then `app` or a service's name"
                ));
            }
        })
    }
}

pub const ONLY_IN_A_SCENARIO: &str = "a `service` check changes things: move it to the scenario";

fn description(name: &str) -> Description {
    Description::new(name, env!("CARGO_PKG_VERSION"))
        .enforces_read_only()
        .capable_of(capability::EXCLUSIVE)
}

fn needs_an_app() -> Error {
    Error::invalid("this kind needs an app that uat hosts")
}

struct LogKind;

impl Verifier for LogKind {
    type Settings = Empty;
    type Params = Empty;

    fn describe() -> Description {
        description(LOG).observes(&["text", "lines"]).volatile_fields(&["text", "lines"])
    }

    fn open(_: Empty, _: &Context) -> Result<Self, Error> {
        Err(needs_an_app())
    }

    fn observe(&mut self, _: &Check<Empty>) -> Result<Observation, Error> {
        Err(needs_an_app())
    }
}

struct ServiceKind;

impl Verifier for ServiceKind {
    type Settings = Empty;
    type Params = Empty;

    fn describe() -> Description {
        description(SERVICE)
            .observes(&["running"])
            .surface_fields(&["running"])
            .capable_of(capability::LINT)
    }

    fn lint(check: &Check<Empty>) -> Result<Vec<String>, Error> {
        if check.read_only { Err(Error::read_only(ONLY_IN_A_SCENARIO)) } else { Ok(Vec::new()) }
    }

    fn open(_: Empty, _: &Context) -> Result<Self, Error> {
        Err(needs_an_app())
    }

    fn observe(&mut self, _: &Check<Empty>) -> Result<Observation, Error> {
        Err(needs_an_app())
    }
}
