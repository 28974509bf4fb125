//! A recipe ready to play: rows of `each` laid out, flows expanded, expectations parsed.

use std::path::PathBuf;
use std::sync::Arc;

use uat_record::{CaseId, CaseInfo};

use super::file::{BacklogLink, RecipeFile};
use super::{Block, Check, Frame, VerifierConfig};
use crate::check::Condition;
use crate::source::{At, Located, Origin, Span};

/// The tag of a step that `uat trace --draft` wrote.
pub const DRAFT_TAG: &str = "drafted";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Native,
    /// `bmad-plus/uat-spec/2`.
    Spec2,
}

#[derive(Debug)]
pub struct Recipe {
    pub id: Arc<str>,
    /// Where the id stands.
    pub origin: Origin,
    pub setup: Option<Arc<Case>>,
    pub steps: Vec<Arc<Case>>,
    pub stories: Vec<Arc<Case>>,
    pub teardown: Option<Arc<Case>>,
    pub vars: Frame,
    pub verifiers: Vec<Arc<VerifierConfig>>,
    /// The files that its `include` and `each` name.
    pub inputs: Vec<PathBuf>,
    /// The rest, as it was written. Its cases, variables and flows have been taken out.
    pub file: RecipeFile,
}

impl Recipe {
    /// The steps, then the stories.
    pub fn cases(&self) -> impl Iterator<Item = &Arc<Case>> {
        self.steps.iter().chain(&self.stories)
    }

    /// The origin of something else in the recipe's file.
    pub fn at(&self, span: Span) -> Origin {
        Origin { source: self.origin.source.clone(), span }
    }

    /// The base URL to use when the project gives none.
    pub fn fallback_url(&self) -> Option<&str> {
        Some(self.file.environment.as_ref()?.url.as_ref()?)
    }
}

/// A step, a story, a setup or a teardown.
#[derive(Debug, Clone)]
pub struct Case {
    pub info: Arc<CaseInfo>,
    /// The id without the row of `each`.
    pub family: CaseId,
    /// Where the id stands.
    pub origin: Origin,
    /// The case's own tags. The recipe's apply too.
    pub tags: Vec<String>,
    pub writes: bool,
    pub optional: bool,
    pub control: bool,
    pub known_bug: Option<Box<str>>,
    /// Its `vars` and its `if`, which cover all of its checks.
    pub block: Option<Arc<Block>>,
    /// The `vars` of its recipe.
    pub recipe_vars: Frame,
    pub scenario: Vec<Check>,
    pub verify: Vec<Check>,
    /// What a person is told, if anything.
    pub script: Option<Arc<Script>>,
    pub backlog: Vec<At<BacklogLink>>,
    pub requirements: Vec<At<String>>,
    pub release_criteria: Vec<At<u32>>,
}

impl Case {
    /// A case with no checks.
    pub fn new(info: CaseInfo, origin: Origin) -> Self {
        Self {
            family: info.id.clone(),
            info: Arc::new(info),
            origin,
            tags: Vec::new(),
            writes: false,
            optional: false,
            control: false,
            known_bug: None,
            block: None,
            recipe_vars: Frame::default(),
            scenario: Vec::new(),
            verify: Vec::new(),
            script: None,
            backlog: Vec::new(),
            requirements: Vec::new(),
            release_criteria: Vec::new(),
        }
    }

    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.scenario.iter().chain(&self.verify)
    }

    pub fn condition(&self) -> Option<&Located<Condition>> {
        self.block.as_ref()?.condition.as_ref()
    }

    /// Whether a verifier acts the case out, as against a person or nobody.
    pub fn has_scenario(&self) -> bool {
        self.scenario.iter().any(|check| !check.is_manual())
    }

    /// Whether it is at most a scenario, which expects nothing but what its verifiers imply.
    pub fn expects_nothing(&self) -> bool {
        self.scenario.iter().all(|check| check.expect.is_empty())
            && self.verify.is_empty()
            && self.script.is_none()
    }

    pub fn is_drafted(&self) -> bool {
        self.tags.iter().any(|tag| tag == DRAFT_TAG)
    }

    /// Whether the case's action is left to a person.
    pub fn is_played_by_a_person(&self) -> bool {
        !self.has_scenario() && (self.script.is_some() || !self.scenario.is_empty())
    }
}

/// A step's instructions for a person.
#[derive(Debug)]
pub struct Script {
    pub duration: Option<At<String>>,
    pub warning: Option<At<String>>,
    pub places: Vec<At<String>>,
    pub actions: Vec<At<String>>,
    pub expect: Vec<Line>,
}

/// One thing that a person should see.
#[derive(Debug)]
pub struct Line {
    pub letter: String,
    pub text: At<String>,
}
