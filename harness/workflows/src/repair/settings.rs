//! The loop's settings: `[loop]` in uat.toml, over `.ralph/config.json`, over the defaults.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use uat_engine::project::{Project, Ready};
use uat_lang::check::{Template, parse_duration};
use uat_lang::source::{self, At, Diagnostic, Diagnostics, Node, Reporter, Source, TextOr};

use super::halt::Result;
use super::state::{self, PlanKind};

pub struct Settings {
    pub agent: Vec<String>,
    pub regression: Regression,
    pub notify: Option<String>,
    pub prompts: Option<PathBuf>,
    pub protect: Vec<String>,
    pub check_reach: bool,
    pub max_attempts: u64,
    pub case_attempts: u64,
    pub timeout: Duration,
    pub discovery_timeout: Duration,
    /// config.json's test password, which is masked.
    pub password: Option<String>,
}

pub enum Regression {
    Command(String),
    /// The project's usual test command.
    Usual,
    Off,
}

impl Settings {
    /// Also gives `project` the app that config.json describes, if uat.toml describes none.
    pub fn read(project: &mut Project, plan_kind: PlanKind) -> Result<Self> {
        let mut config = Config::read(project)?;
        config.describe_app(project);
        let mut found = Diagnostics::default();
        let file = &project.file.repair;
        let mut wrong = |span, message: &str| {
            found.push(Diagnostic::error(message).at(&project.at(span)));
        };
        let mut count = |own: &Option<At<u32>>, key, default| {
            if let Some(zero) = own.as_ref().filter(|it| it.value == 0) {
                wrong(zero.span, "this must be at least 1");
            }
            let theirs = config.count(plan_kind, key);
            own.as_ref().map(|it| it.value.into()).or(theirs).unwrap_or(default)
        };
        let max_attempts = count(&file.max_attempts, "maxIterations", 20);
        let case_attempts = count(&file.case_attempts, "maxCaseRetries", 5);
        let mut duration = |own: &Option<At<String>>, key, default| {
            let theirs = Duration::from_secs(config.count(plan_kind, key).unwrap_or(default));
            let Some(text) = own else { return theirs };
            parse_duration(text).unwrap_or_else(|_| {
                wrong(text.span, "this is not a duration such as `90s` or `10m`");
                theirs
            })
        };
        let timeout = duration(&file.timeout, "maxSessionSeconds", 600);
        let discovery_timeout = duration(&file.discovery_timeout, "sessionSeconds", 1800);
        let regression = match &file.regression {
            Some(At { value: TextOr::Text(line), .. }) if !line.trim().is_empty() => {
                Regression::Command(line.clone())
            }
            Some(At { value: TextOr::Other(false), .. }) => Regression::Off,
            Some(other) => {
                wrong(other.span, "`regression` is a shell line, or false");
                Regression::Off
            }
            None => config
                .text("checks", "testCommand")
                .map_or(Regression::Usual, |it| Regression::Command(it.value)),
        };
        if file.agent.is_empty() {
            found.push(Diagnostic::error("no coding agent is set").help(
                "in uat.toml, set `agent` under [loop] to a command that reads a prompt on \
                 standard input, such as agent = [\"codex\", \"exec\", \"-\"]",
            ));
        }
        let password = config.text("auth", "testPassword").map(|it| it.value);
        found.append(config.reporter.finish());
        found.bail()?;
        Ok(Self {
            agent: file.agent.clone(),
            regression,
            notify: file.notify.clone(),
            prompts: file.prompts.as_ref().map(|it| project.root.join(it)),
            protect: file.protect.0.clone(),
            check_reach: file.check_reach.unwrap_or(true),
            max_attempts,
            case_attempts,
            timeout,
            discovery_timeout,
            password,
        })
    }
}

/// `.ralph/config.json`, most of which is meant for other tools.
struct Config {
    tree: Option<Node>,
    reporter: Reporter,
}

impl Config {
    fn read(project: &Project) -> Result<Self> {
        let path = state::config_path(&project.root);
        let (source, tree): (Arc<Source>, _) = if path.exists() {
            let source = Source::read(&path, &project.root)?;
            let tree = source::parse(&source)?;
            (source, Some(tree))
        } else {
            (Source::new(&path, "config.json", String::new()), None)
        };
        Ok(Self { tree, reporter: Reporter::new(&source) })
    }

    fn text(&self, table: &str, key: &str) -> Option<At<String>> {
        let node = self.tree.as_ref()?.get(table)?.get(key)?;
        let text = node.as_str().filter(|it| !it.trim().is_empty())?;
        Some(At { span: node.span, value: text.to_owned() })
    }

    fn count(&mut self, plan_kind: PlanKind, key: &str) -> Option<u64> {
        let node = self.tree.as_ref()?.get(plan_kind.name())?.get(key)?;
        let value = node.to_json();
        let count = value.as_u64().filter(|it| *it > 0);
        if count.is_none() && value != Value::Null {
            self.reporter.error(node.span, format!("`{key}` must be a whole number from 1"));
        }
        count
    }

    fn describe_app(&self, project: &mut Project) {
        if project.has_url() || project.file.app.start.is_some() {
            return;
        }
        let locate = |it: At<String>| self.reporter.locate(it.span, Template::parse(&it.value));
        let api = self.text("api", "baseUrl").or_else(|| self.text("urls", "backend"));
        let front = self.text("urls", "frontend").or_else(|| self.text("urls", "app"));
        if let Some(mut health) = self.text("api", "healthEndpoint") {
            if health.starts_with('/')
                && let Some(api) = &api
            {
                health.value.insert_str(0, api.trim_end_matches('/'));
            }
            project.app.ready = Ready::Path(locate(health));
        }
        project.app.start = self.text("commands", "dev").map(locate);
        project.app.url = front.or(api).map(locate);
    }
}
