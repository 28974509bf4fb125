//! A recipe as it is written. The doc comments become the descriptions in `uat schema`.

mod check;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

pub use self::check::{CaptureFile, CheckFile, RetryFile};
use crate::source::{At, Entries, OneOrMany, TextOr};

pub type Checks = OneOrMany<At<CheckFile>>;
pub type Texts = OneOrMany<At<String>>;
pub type Values = Entries<At<Value>>;
pub type Rows = TextOr<Vec<Values>>;

/// A file of steps, stories or both.
#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(title = "uat recipe", deny_unknown_fields)]
pub struct RecipeFile {
    /// Where editors find this JSON Schema.
    #[serde(rename = "$schema")]
    pub json_schema: Option<String>,
    /// The format: `uat/recipe/1` (the default) or `bmad-plus/uat-spec/2`.
    pub schema: Option<At<String>>,
    /// The recipe's name in case ids, `after` and `--focus`.
    pub id: At<String>,
    pub title: At<String>,
    /// Names for `--focus` and `exclude`. They apply to every case of the recipe.
    #[serde(default)]
    pub tags: OneOrMany<String>,
    /// Recipes to play first. If one fails, this one is blocked.
    #[serde(default)]
    pub after: Texts,
    /// Checks made once, before the steps and stories, which start from its captures and sessions.
    #[serde(default)]
    pub setup: Checks,
    /// Checks made once at the end, whatever happened.
    #[serde(default)]
    pub teardown: Checks,
    /// Named lists of checks, for `use`.
    #[serde(default)]
    pub flows: Entries<Checks>,
    /// Files whose flows this recipe can `use`. Paths start from the project's folder.
    #[serde(default)]
    pub include: Texts,
    /// Variables for this recipe, filled once when it begins.
    #[serde(default)]
    pub vars: Values,
    /// Instances for this recipe, by a check's `kind`. Their settings may use its variables and captures.
    #[serde(default)]
    pub verifiers: Entries<VerifierFile>,
    /// Cases that run in order, and share variables and sessions.
    #[serde(default)]
    pub steps: Vec<At<StepFile>>,
    /// Cases that are independent of each other.
    #[serde(default)]
    pub stories: Vec<At<StoryFile>>,

    pub product: Option<String>,
    /// The versions of the product that the recipe is about.
    #[serde(default)]
    pub versions: Vec<String>,
    /// When the recipe was written.
    pub date: Option<String>,
    /// The language of the tester's page.
    #[serde(default)]
    pub language: Language,
    pub subtitle: Option<String>,
    pub environment: Option<Environment>,
    /// How long a person needs, such as `25 min`.
    pub estimate: Option<At<String>>,
    /// Paragraphs that open the tester's page.
    #[serde(default)]
    pub intro: Texts,
    /// What the tester must know before starting.
    #[serde(default)]
    pub warnings: Texts,
    #[serde(default)]
    pub notes: Texts,
    /// Test records that steps read or write. Recipes that share one get an order.
    #[serde(default)]
    pub witnesses: Vec<Witness>,
    #[serde(default)]
    pub closing: Closing,
    /// Remarks for reviewers. The tester never sees them.
    #[serde(default, rename = "authorNotes")]
    pub author_notes: OneOrMany<String>,
}

/// A later piece of a long recipe.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct CasesFile {
    pub steps: Vec<At<StepFile>>,
    pub stories: Vec<At<StoryFile>>,
}

/// A file of flows, for `include`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(title = "uat flows", deny_unknown_fields)]
pub struct FlowsFile {
    /// Where editors find this JSON Schema.
    #[serde(rename = "$schema")]
    pub json_schema: Option<String>,
    /// Further files of flows. Paths start from the project's folder.
    pub include: Texts,
    /// Named lists of checks, for `use`.
    pub flows: Entries<Checks>,
}

/// An instance of a verifier. Any other key is one of its settings.
#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(rename = "Verifier")]
pub struct VerifierFile {
    /// The plugin that this is an instance of; by default the table's own name.
    pub plugin: Option<At<String>>,
    /// A program that speaks the plugin protocol, and its arguments.
    pub command: Option<At<Vec<String>>>,
    /// What is meant for uat, and not for the plugin.
    pub uat: Option<PluginOptions>,
    #[serde(rename = "*")]
    #[schemars(skip)]
    pub settings: Values,
}

/// These stand under `uat`, which no plugin can have as a setting.
#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct PluginOptions {
    /// The versions of the plugin that will do, as in Cargo: "1.2", ">=1.2, <3" or "=1.2.3".
    pub version: Option<At<String>>,
    /// Variables for the environment of `command`.
    #[serde(default)]
    pub env: Entries<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    En,
    Fr,
}

/// Where a person plays the recipe.
#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Environment {
    pub name: Option<String>,
    /// The base URL, when neither `--url` nor `[app]` gives one.
    pub url: Option<At<String>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Witness {
    pub id: At<String>,
    /// The read-only query, or HTTP request, that establishes the record's state.
    pub proof: Option<At<String>>,
    /// The steps that read it.
    #[serde(default)]
    pub reads: Texts,
    /// The steps that write it.
    #[serde(default)]
    pub writes: Texts,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Closing {
    /// Paragraphs that end the tester's page.
    #[serde(default)]
    pub text: Texts,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(rename = "Step", deny_unknown_fields)]
pub struct StepFile {
    pub id: At<String>,
    pub title: At<String>,
    #[serde(default)]
    pub tags: OneOrMany<String>,
    /// The step stores something, and so needs a verify.
    #[serde(default)]
    pub writes: At<bool>,
    /// If it needs a person and has none, skip it instead of failing.
    #[serde(default)]
    pub optional: bool,
    /// The verify is meant to hold throughout, so `--prove` leaves it alone.
    #[serde(default)]
    pub control: bool,
    /// Run the case once for each row, with the row's keys as variables. A text is the path of a CSV or JSON file of rows.
    pub each: Option<At<Rows>>,
    /// Variables for this case, filled once when it begins.
    #[serde(default)]
    pub vars: Values,
    /// A condition, such as `{{stage}} == 'prod'`. If it is false, the case is skipped.
    #[serde(rename = "if")]
    pub condition: Option<At<String>>,
    /// Why the case is known to fail, or a link. It is skipped while it fails, and fails once it passes.
    pub known_bug: Option<At<String>>,
    /// Checks that act as a user would. They may write.
    #[serde(default)]
    pub scenario: Checks,
    /// Checks that confirm the result. They run read-only.
    #[serde(default)]
    pub verify: Checks,
    /// The backlog items and acceptance criteria that the step verifies.
    #[serde(default)]
    pub stories: Vec<At<BacklogLink>>,

    /// How long a person needs, such as `2 min`.
    pub duration: Option<At<String>>,
    /// Replaces the page's default sentence about a step that writes.
    pub warning: Option<At<String>>,
    /// Where the tester goes.
    #[serde(default, rename = "where")]
    pub places: Texts,
    /// What the tester does, one action a line.
    #[serde(default, rename = "do")]
    pub actions: Texts,
    /// What the tester should see on screen, one fact a line.
    #[serde(default)]
    pub expect: OneOrMany<At<TextOr<LineFile>>>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct BacklogLink {
    /// The backlog item's id, such as `pbi-001`.
    #[serde(rename = "ref")]
    pub item: Option<String>,
    /// Its acceptance criteria, by number: `2`, `AC-2`.
    #[serde(default)]
    pub criteria: Texts,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(rename = "Line", deny_unknown_fields)]
pub struct LineFile {
    /// One letter, by which answers refer to the line.
    pub id: Option<At<String>>,
    pub text: At<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(rename = "Story", deny_unknown_fields)]
pub struct StoryFile {
    /// Such as `US-001`; unique across all recipes.
    pub id: At<String>,
    /// "As a …, I want …, so that …"
    pub text: At<String>,
    #[serde(default)]
    pub tags: OneOrMany<String>,
    /// The ids of the requirements that the story covers.
    #[serde(default)]
    pub requirements: Texts,
    /// The release criteria that it covers, by position from 1.
    #[serde(default)]
    pub release_criteria: OneOrMany<At<u32>>,
    /// The story stores something, and so needs a verify.
    #[serde(default)]
    pub writes: At<bool>,
    /// If it needs a person and has none, skip it instead of failing.
    #[serde(default)]
    pub optional: bool,
    /// The verify is meant to hold throughout, so `--prove` leaves it alone.
    #[serde(default)]
    pub control: bool,
    /// Run the case once for each row, with the row's keys as variables. A text is the path of a CSV or JSON file of rows.
    pub each: Option<At<Rows>>,
    /// Variables for this case, filled once when it begins.
    #[serde(default)]
    pub vars: Values,
    /// A condition, such as `{{stage}} == 'prod'`. If it is false, the case is skipped.
    #[serde(rename = "if")]
    pub condition: Option<At<String>>,
    /// Why the case is known to fail, or a link. It is skipped while it fails, and fails once it passes.
    pub known_bug: Option<At<String>>,
    /// Checks that act as a user would. They may write.
    #[serde(default)]
    pub scenario: Checks,
    /// Checks that confirm the result. They run read-only.
    #[serde(default)]
    pub verify: Checks,
}
