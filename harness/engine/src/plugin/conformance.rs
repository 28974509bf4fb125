//! A conformance run: holds a plugin to the protocol, one rule at a time.

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};
use uat_lang::check::Masker;
use uat_lang::source::Diagnostic;
use uat_plugin_api::{Context, Description, ErrorKind, PROTOCOL};
use uat_process::interrupt;

use super::catalog::is_named_like_a_library;
use super::{CallError, Connection, Home, KeySchema, description, libraries_in};

/// Past 32 bits, yet exact in every JSON library.
const LARGE_ID: u64 = (1 << 53) - 100;
const LARGE_MESSAGE: usize = 8 << 20;
/// The name of the field and the op that no version of the protocol has.
const UNKNOWN: &str = "uat_unknown";
const OBSERVE: &str = "observe";

/// What to try a plugin with.
pub struct Sample {
    pub settings: Value,
    pub text: String,
    pub params: Value,
    pub context: Context,
    /// How long each reply may take.
    pub patience: Duration,
}

#[derive(Serialize)]
pub struct Conformance {
    pub name: String,
    pub version: String,
    pub origin: String,
    pub rules: Vec<RuleResult>,
}

impl Conformance {
    /// A plugin that only ever errs breaks no rule, and has shown nothing either.
    pub fn has_observed(&self) -> bool {
        self.rules.iter().any(|it| it.rule == OBSERVE && it.verdict == RuleVerdict::Pass)
    }
}

#[derive(Serialize)]
pub struct RuleResult {
    pub rule: &'static str,
    pub verdict: RuleVerdict,
    pub detail: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleVerdict {
    Pass,
    Fail,
    /// The plugin refused the settings or the check in good order, so the rule was not tried.
    Skip,
}

/// Why a rule did not pass.
struct Unmet(RuleVerdict, CallError);

impl From<CallError> for Unmet {
    fn from(error: CallError) -> Self {
        Self(RuleVerdict::Fail, error)
    }
}

type RuleCheck = Result<(), Unmet>;
type Rule = fn(&Sample, &mut Connection) -> RuleCheck;

const RULES: [(&str, Rule); 9] = [
    ("its schemas and expectations can be used", Sample::description),
    ("a reply echoes its request's id", Sample::ids),
    ("an unknown op is unsupported", Sample::unknown_op),
    ("validate and open", Sample::opening),
    (OBSERVE, Sample::observation),
    ("unknown fields are ignored", Sample::unknown_fields),
    ("a message of 8 MiB", Sample::large_message),
    ("session and reset", Sample::reset),
    ("close, and exit at the end of input", Sample::close),
];

/// The plugins that `PATH [ARG]…` stands for: a library, a folder of them, or a program.
pub fn homes(argv: &[String]) -> Result<Vec<Home>, Diagnostic> {
    let [word] = argv else { return Ok(vec![Home::program(argv.to_vec())]) };
    let path = Path::new(word);
    let executable = path.metadata().is_ok_and(|it| it.permissions().mode() & 0o111 != 0);
    if path.is_file() && !is_named_like_a_library(path) {
        let file =
            Path::new(".").join(path.strip_prefix(".").unwrap_or(path)).display().to_string();
        let runner = match path.extension().and_then(|it| it.to_str()) {
            Some("py") => Some("python3"),
            Some("js" | "mjs" | "cjs") => Some("node"),
            _ => None,
        };
        let names_its_runner = || std::fs::read(path).is_ok_and(|it| it.starts_with(b"#!"));
        if executable && (runner.is_none() || names_its_runner()) {
            return Ok(vec![Home::program(vec![file])]);
        } else if let Some(runner) = runner {
            return Ok(vec![Home::program(vec![runner.into(), file])]);
        }
    } else if !path.exists() && !word.contains(['/', '.']) {
        return Ok(vec![Home::program(argv.to_vec())]);
    }
    let libraries = libraries_in(path)?;
    if libraries.is_empty() {
        return Err(Diagnostic::error(format!("there is no .so or .dylib in {word}")));
    }
    Ok(libraries.into_iter().map(Home::Library).collect())
}

impl Sample {
    /// Tries each rule on a fresh process. Fails if the handshake does.
    pub fn run(&self, home: &Home) -> Result<Conformance, Diagnostic> {
        let (_, Description { name, version, .. }) =
            self.start(home).map_err(|error| home.unusable(&error))?;
        let masker = Masker::default();
        masker.add_url_passwords(&self.settings);
        let mut rules =
            vec![RuleResult { rule: "the handshake", verdict: RuleVerdict::Pass, detail: None }];
        for (rule, attempt) in RULES {
            if interrupt::signal().is_some() {
                break;
            }
            let started = self.start(home).map_err(Unmet::from);
            rules.push(match started.and_then(|(mut plugin, _)| attempt(self, &mut plugin)) {
                Ok(()) => RuleResult { rule, verdict: RuleVerdict::Pass, detail: None },
                Err(Unmet(verdict, error)) => {
                    error.evidence.secrets.iter().for_each(|secret| masker.add_flagged(secret));
                    RuleResult { rule, verdict, detail: Some(masker.mask(&error.message).into()) }
                }
            });
        }
        Ok(Conformance { name, version, origin: home.to_string(), rules })
    }

    fn start(&self, home: &Home) -> Result<(Connection, Description), CallError> {
        let mut plugin = Connection::start(home, "it".into(), &self.context.root)?;
        plugin.patience = self.patience;
        let description = plugin.describe()?;
        Ok((plugin, description))
    }

    #[expect(clippy::unused_self, reason = "every rule has one signature")]
    fn description(&self, plugin: &mut Connection) -> RuleCheck {
        let described = plugin.describe()?;
        let flaw = KeySchema::settings(described.settings_schema)
            .flaw()
            .or_else(|| KeySchema::parameters(described.params_schema).flaw())
            .or_else(|| {
                let mut schemas = described.services.into_iter().map(|it| it.settings_schema);
                schemas.find_map(|it| KeySchema::service_settings(it).flaw())
            })
            .or_else(|| {
                let texts = [
                    described.implied,
                    described.implied_if_observed,
                    described.vetoes,
                    described.default,
                ]
                .concat();
                description::expectations(&texts).err().map(|cause| format!("it {cause}"))
            });
        flaw.map_or(Ok(()), |flaw| Err(failure(flaw)))
    }

    fn ids(&self, plugin: &mut Connection) -> RuleCheck {
        plugin.last_id = LARGE_ID;
        plugin.describe()?;
        plugin.last_id = 6;
        unless_fatal(plugin.validate(&self.settings, &self.context)).map(drop)
    }

    #[expect(clippy::unused_self, reason = "every rule has one signature")]
    fn unknown_op(&self, plugin: &mut Connection) -> RuleCheck {
        const WANTED: &str = "it must answer with an error of the kind `unsupported`";
        match unless_fatal(plugin.ask(&json!({ "op": UNKNOWN, "text": [], "settings": 1 })))? {
            Ok(_) => Err(failure(format!("it answered `ok`; {WANTED}"))),
            Err(error) if error.kind == ErrorKind::Unsupported => {
                Ok(plugin.describe().map(drop)?)
            }
            Err(error) => Err(failure(format!("it answered \"{}\"; {WANTED}", error.message))),
        }
    }

    fn opening(&self, plugin: &mut Connection) -> RuleCheck {
        let opened = plugin
            .validate(&self.settings, &self.context)
            .and_then(|()| plugin.open(&self.settings, &self.context));
        match unless_fatal(opened)? {
            Err(_) if self.serves(plugin)? => Ok(()),
            opened => opened.map_err(|error| skip("the settings (see --settings)", error)),
        }
    }

    /// A server inside a plugin may observe only as a service. Says whether one was started.
    fn serves(&self, plugin: &mut Connection) -> Result<bool, Unmet> {
        let Some(offer) = plugin.describe()?.services.into_iter().find(|it| !it.program) else {
            return Ok(false);
        };
        let mut serve = || -> Result<_, Box<dyn std::error::Error>> {
            let host = Ipv4Addr::LOCALHOST;
            let port = || TcpListener::bind((host, 0))?.local_addr().map(|it| it.port());
            let ports = offer.ports.iter().map(|name| Ok((name, port()?)));
            let folder = tempfile::tempdir_in(&self.context.workdir)?.keep();
            let service = json!({
                "name": offer.name, "offer": offer.name, "settings": self.settings, "host": host,
                "port": port()?, "ports": ports.collect::<io::Result<BTreeMap<_, _>>>()?,
                "folder": folder.to_string_lossy(),
            });
            Ok(plugin.serve(&serde_json::from_str(&service.to_string())?, &self.context))
        };
        let served = serve().map_err(|error| failure(format!("no service was tried: {error}")))?;
        Ok(unless_fatal(served)?.is_ok())
    }

    fn observation(&self, plugin: &mut Connection) -> RuleCheck {
        self.opening(plugin)?;
        match unless_fatal(plugin.observe_by(&self.check(), self.patience))? {
            Ok(_) => Ok(()),
            Err(error) if error.kind == ErrorKind::Unsupported => {
                Err(failure("it answered `unsupported`, and every plugin must observe"))
            }
            Err(error) => Err(skip("the check (see --text and --params)", error)),
        }
    }

    fn unknown_fields(&self, plugin: &mut Connection) -> RuleCheck {
        self.with_unknown(plugin, &json!({ "later": [1, "two", null] }), true)
    }

    fn large_message(&self, plugin: &mut Connection) -> RuleCheck {
        // Characters of several bytes, which a reader must not decode a chunk at a time.
        let padding = "aé€😀".repeat(LARGE_MESSAGE / 10 + 1);
        self.with_unknown(plugin, &padding.into(), false)
    }

    /// Whatever the plugin takes without a field that holds `extra`, it must take with it.
    fn with_unknown(&self, plugin: &mut Connection, extra: &Value, nested: bool) -> RuleCheck {
        let extend = |mut request: Value| {
            let places = if nested { &["", "/context", "/parts/0"][..] } else { &[""] };
            for place in places {
                if let Some(object) = request.pointer_mut(place) {
                    object[UNKNOWN] = extra.clone();
                }
            }
            request
        };
        plugin.ask(&extend(json!({ "op": "describe", "protocol": PROTOCOL })))?;
        let validate =
            json!({ "op": "validate", "settings": self.settings, "context": self.context });
        if unless_fatal(plugin.ask_optional(&validate))?.is_err() {
            return Ok(());
        }
        plugin.ask_optional(&extend(validate))?;
        if unless_fatal(plugin.open(&self.settings, &self.context))?.is_ok()
            && unless_fatal(plugin.observe_by(&self.check(), self.patience))?.is_ok()
        {
            plugin.observe_by(&extend(self.check()), self.patience)?;
        }
        Ok(())
    }

    fn reset(&self, plugin: &mut Connection) -> RuleCheck {
        self.opening(plugin)?;
        let observed = unless_fatal(plugin.observe_by(&self.check(), self.patience))?.is_ok();
        let session = plugin.session()?;
        for session in [session.as_ref(), None] {
            plugin.reset(&self.context, session)?;
            if observed {
                plugin.observe_by(&self.check(), self.patience)?;
            }
        }
        Ok(())
    }

    fn close(&self, plugin: &mut Connection) -> RuleCheck {
        // `close` comes to an instance that failed to open, too.
        let _ = unless_fatal(plugin.open(&self.settings, &self.context))?;
        let exited = plugin.close(self.patience)?;
        exited.then_some(()).ok_or_else(|| failure("it still runs after its input was closed"))
    }

    fn check(&self) -> Value {
        json!({
            "op": "observe",
            "text": self.text,
            "parts": [{ "text": self.text }],
            "params": self.params,
            "read_only": true,
            "timeout_ms": u64::try_from(self.patience.as_millis()).unwrap_or(u64::MAX),
        })
    }
}

/// An error that a plugin reports breaks no rule. A fault of the plugin does.
fn unless_fatal<T>(result: Result<T, CallError>) -> Result<Result<T, CallError>, Unmet> {
    match result {
        Err(error) if error.fatal => Err(error.into()),
        other => Ok(other),
    }
}

fn failure(message: impl Into<String>) -> Unmet {
    CallError::new(ErrorKind::Other, message).into()
}

fn skip(what: &str, error: CallError) -> Unmet {
    let message = format!("it refused {what}: {}", error.message);
    Unmet(RuleVerdict::Skip, CallError { message, ..error })
}
