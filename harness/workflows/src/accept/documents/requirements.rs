//! The requirements of all the documents, with what uat.toml excludes and defers.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use uat_engine::project::Project;
use uat_lang::check::did_you_mean;
use uat_lang::source::{At, Diagnostic, Origin};
use uat_record::RequirementInfo;

use super::document::Document;
use super::{files, id, omissions};

#[derive(Debug)]
pub struct Requirement {
    pub id: String,
    pub text: String,
    pub functional: bool,
    /// Why no story need cover it.
    pub excluded: Option<String>,
    /// Why no story need cover it yet.
    pub deferred: Option<String>,
    pub origin: Origin,
}

impl Requirement {
    /// The word for why it needs no story, and the reason.
    pub fn exemption(&self) -> Option<(&'static str, &str)> {
        let deferred = self.deferred.as_deref().map(|reason| ("deferred", reason));
        deferred.or(self.excluded.as_deref().map(|reason| ("excluded", reason)))
    }
}

#[derive(Debug)]
pub struct Requirements {
    /// The documents and folders, as messages name them.
    pub files: String,
    /// What may have been meant as a requirement and is none, and what uat.toml says in vain.
    pub warnings: Vec<Diagnostic>,
    /// By id in capitals, in the documents' order. Only the leaves of a group are here.
    leaves: IndexMap<String, Requirement>,
}

impl Requirements {
    pub fn read(project: &Project) -> Result<Self, Diagnostic> {
        let mut warnings = Vec::new();
        let documents = files::read(project, &mut warnings)?;
        let mut all = Self { files: files::names(project), warnings, leaves: IndexMap::new() };
        all.gather(&documents);
        let groups: HashSet<_> =
            all.leaves.keys().flat_map(|it| id::groups(it)).map(str::to_owned).collect();
        all.leaves.retain(|key, _| !groups.contains(key));
        all.exempt(project);
        Ok(all)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Requirement> {
        self.leaves.values()
    }

    /// The position of the requirement with this id.
    pub fn position(&self, id: &str) -> Option<usize> {
        self.leaves.get_index_of(&id.trim().to_ascii_uppercase())
    }

    /// What to tell someone who wrote `id`, which is no requirement's.
    pub fn hint(&self, id: &str) -> Option<String> {
        if let Some(part) = self.iter().find(|it| is_in_group(&it.id, id)) {
            return Some(format!("{id} is a group: name its parts, such as {}", part.id));
        }
        let endings = ['/', '-'].map(|mark| format!("{mark}{}", id.to_ascii_uppercase()));
        let longer =
            self.leaves.iter().filter(|(key, _)| endings.iter().any(|it| key.ends_with(it)));
        let longer: Vec<_> = longer.map(|(_, it)| format!("`{}`", it.id)).collect();
        if longer.is_empty() {
            return did_you_mean(id, self.iter().map(|it| &it.id));
        }
        Some(format!("did you mean {}?", longer.join(" or ")))
    }

    pub fn info(&self) -> Vec<RequirementInfo> {
        let info = |it: &Requirement| RequirementInfo {
            id: it.id.clone(),
            text: it.text.clone(),
            excluded: match &it.deferred {
                Some(reason) => Some(format!("Deferred: {reason}")),
                None => it.excluded.clone(),
            },
        };
        self.iter().map(info).collect()
    }

    /// Where documents define the same id, each has its name put before all its ids.
    fn gather(&mut self, documents: &[Document]) {
        let mut definers = HashMap::<&str, usize>::new();
        for key in documents.iter().filter(|it| !it.is_recap()).flat_map(|it| it.definitions.keys())
        {
            *definers.entry(key).or_default() += 1;
        }
        let all: Vec<_> = documents.iter().collect();
        for document in documents {
            let is_recap = document.is_recap();
            let clashes = !is_recap && document.definitions.keys().any(|it| definers[&**it] > 1);
            let (prefix, scope) = if clashes {
                (files::short_name(document, documents) + "/", &[document][..])
            } else {
                (String::new(), &all[..])
            };
            self.warnings.extend(omissions::undefined_ids(document, scope));
            self.warnings.extend(omissions::sections_without_ids(document));
            self.warnings.extend(omissions::other_ids(document));
            for (key, definition) in &document.definitions {
                if is_recap && definers.contains_key(&**key) {
                    continue;
                }
                let id = format!("{prefix}{}", definition.id);
                self.leaves.entry(id.to_ascii_uppercase()).or_insert(Requirement {
                    id,
                    text: definition.text.clone(),
                    functional: definition.functional,
                    excluded: None,
                    deferred: None,
                    origin: definition.origin.clone(),
                });
            }
        }
    }

    fn exempt(&mut self, project: &Project) {
        for (id, reason) in &project.file.requirements.excluded.0 {
            let named = self.named(id, "exclusion", project);
            let (functional, others): (Vec<_>, Vec<_>) =
                named.into_iter().partition(|at| self.leaves[*at].functional);
            for at in others {
                self.leaves[at].excluded = Some(reason.value.clone());
            }
            if let Some(at) = functional.first() {
                let message = format!("{} is functional, so it needs a story", self.leaves[*at].id);
                let warning = Diagnostic::warning(message).at(&project.at(id.span));
                self.warnings.push(warning.help("[requirements.deferred] puts one off"));
            }
        }
        for (id, reason) in &project.file.requirements.deferred.0 {
            for at in self.named(id, "deferral", project) {
                self.leaves[at].deferred = Some(reason.value.clone());
            }
        }
    }

    /// The positions of the requirement or the group that a key of uat.toml names. Warns if none.
    fn named(&mut self, id: &At<String>, what: &str, project: &Project) -> Vec<usize> {
        let is_named = |it: &Requirement| it.id.eq_ignore_ascii_case(id) || is_in_group(&it.id, id);
        let named: Vec<_> =
            (0..self.leaves.len()).filter(|at| is_named(&self.leaves[*at])).collect();
        if named.is_empty() {
            let message = format!("the {what} names no requirement: `{}`", id.value);
            let warning = Diagnostic::warning(message).at(&project.at(id.span));
            self.warnings.push(warning.maybe_help(self.hint(id)));
        }
        named
    }
}

fn is_in_group(id: &str, group: &str) -> bool {
    id::groups(id).any(|it| it.eq_ignore_ascii_case(group))
}
