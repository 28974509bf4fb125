//! uat.toml as it is written. The doc comments become the descriptions in `uat schema`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use uat_lang::recipe::file::{CheckFile, Checks, Texts, Values, VerifierFile};
use uat_lang::source::{At, Entries, OneOrMany, TextOr};

use super::env_file::EnvFileList;
use super::requirements::RequirementsFile;

/// How uat starts and checks a project. Relative paths and commands start from this file's folder.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(title = "uat.toml", deny_unknown_fields)]
pub struct ProjectFile {
    /// Recipe files, or folders of them. By default recipes/, and specs/ under `[human] dir`.
    pub recipes: Option<Texts>,
    /// Ids or tags to leave out.
    pub exclude: OneOrMany<String>,
    /// Variables to mask in all output.
    pub secrets: Texts,
    /// Dotenv files. Later ones win, the real environment wins over them, and `env` over all.
    pub env_file: EnvFileList,
    /// Values for `{{name}}` placeholders.
    pub vars: Values,
    /// The app under test.
    pub app: ProcessFile,
    /// What the app needs: started in file order before it, and stopped in reverse.
    pub services: Entries<ProcessFile>,
    /// Settings by a check's `kind`.
    pub verifiers: Entries<VerifierFile>,
    pub plugins: Plugins,
    /// Cases that are accepted although nothing can verify them.
    pub waivers: Vec<WaiverFile>,
    /// Checks made once the app is ready. Every case starts from its captures and sessions.
    pub setup: Checks,
    /// Checks made before the app is stopped, whatever happened.
    pub teardown: Checks,
    /// Named lists of checks that every recipe can `use`.
    pub flows: Entries<Checks>,
    /// Files whose flows every recipe can `use`.
    pub include: Texts,
    /// Recipes that people play.
    pub human: Human,
    /// What `uat trace` and `uat accept` hold the stories against.
    pub requirements: RequirementsFile,
    pub junit: Junit,
    pub limits: Limits,
    pub runs: Runs,
    /// Settings of `uat loop`.
    #[serde(rename = "loop")]
    pub repair: LoopFile,
    /// Settings that `--profile NAME` lays over these: tables merge deeply, and lists replace.
    #[schemars(with = "Entries<ProjectFile>")]
    pub profiles: Entries<IgnoredAny>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "Process", transform = super::service::close_unless_used)]
pub struct ProcessFile {
    /// A shell line, run once before anything starts.
    pub build: Option<At<String>>,
    /// A shell line, run with `env` before each start, once the services are up.
    pub prepare: Option<At<String>>,
    /// A shell line; `"auto"` to detect the app's; or false to switch every command off.
    pub start: Option<At<TextOr<bool>>>,
    /// The base URL. By default, where the started process listens.
    pub url: Option<At<String>>,
    /// Environment variables for `prepare`, `start` and `stop`.
    pub env: Values,
    /// A path to probe, or any check. By default /healthz, or / if that is a 404.
    pub ready: Option<At<TextOr<CheckFile>>>,
    /// How long to wait for readiness; 20s by default.
    pub ready_timeout: Option<At<String>>,
    /// A shell line, run before the signals.
    pub stop: Option<At<String>>,
    /// The time between SIGTERM and SIGKILL; 5s by default.
    pub stop_grace: Option<At<String>>,
    /// Give each job of `--jobs` its own app, services, ports and work folder.
    pub per_job: At<bool>,
    /// Start each story, and each recipe's steps, from the data as its setups left it.
    pub reset: At<bool>,
    /// For a service: one that a plugin offers, such as "postgres". Other keys are its settings.
    #[serde(rename = "use")]
    pub offer: Option<At<String>>,
    #[serde(rename = "*")]
    #[schemars(skip)]
    pub settings: Values,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Plugins {
    /// Verifier libraries, or folders of them.
    pub paths: Texts,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(rename = "Waiver", deny_unknown_fields)]
pub struct WaiverFile {
    /// The case's id.
    pub case: At<String>,
    /// Why it cannot be verified.
    pub gap: At<String>,
    /// What would make the waiver unnecessary.
    pub lifted_by: At<String>,
    /// The last day on which the waiver is in force, as 2027-03-01.
    pub expires: Option<At<String>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "Loop", deny_unknown_fields)]
pub struct LoopFile {
    /// The coding agent: a program that reads a prompt on standard input, and its arguments.
    pub agent: Vec<String>,
    /// A shell line that must pass after each fix, or false. By default the usual test command.
    pub regression: Option<At<TextOr<bool>>>,
    /// A shell line, run at the end with the report on standard input.
    pub notify: Option<String>,
    /// A folder of templates that replace the built-in prompts of the same name.
    pub prompts: Option<String>,
    /// More files that a fix may not change, as in .gitignore. `!pattern` frees files instead.
    pub protect: OneOrMany<String>,
    /// Whether a new test that passes must fail with the app taken away; true by default.
    pub check_reach: Option<bool>,
    /// How many attempts one run of the loop makes; 20 by default.
    pub max_attempts: Option<At<u32>>,
    /// How many failed attempts give a case up; 5 by default.
    pub case_attempts: Option<At<u32>>,
    /// The time for the agent's turn at a test or a fix, and for each test command; 10m by default.
    pub timeout: Option<At<String>>,
    /// The time for the agent's turn at discovery; 30m by default.
    pub discovery_timeout: Option<At<String>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Junit {
    /// Put a `file` attribute on each test case. GitLab and CircleCI use it; Jenkins refuses it.
    pub file: bool,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Runs {
    /// How many of the newest run folders stay under .uat/runs; 20 by default.
    pub keep: Option<At<u32>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Limits {
    /// The largest observation that a verifier may return, in MiB; 64 by default.
    pub observation_mib: Option<At<u16>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Human {
    /// The folder of specs/, pages/, results/ and triage/.
    pub dir: String,
    /// `uat lint` warns of a recipe with more steps for a person.
    pub max_steps: u16,
    /// `uat lint` warns of a recipe that takes a person longer.
    pub max_minutes: u16,
    /// The commands, by their first words, and the kinds of verifier that read only this machine's data.
    pub local: Vec<String>,
}

impl Default for Human {
    fn default() -> Self {
        Self { dir: "_bmad-output/uat".into(), max_steps: 15, max_minutes: 30, local: Vec::new() }
    }
}
