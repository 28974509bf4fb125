//! The backlog, and which of its items a sprint's demo covers.

use std::collections::HashSet;

use uat_lang::source::{Diagnostic, Diagnostics, Located, Node, Origin};

use super::{Json, PO, Scrum, SprintId, digits_after, given, list, text};

const BACKLOG: &str = ".scrum/backlog.json";
const READY: [&str; 3] = ["awaiting_cross_review", "cross_review", "done"];
/// Beside these, there is an `in_progress_…` status for each stage of the work.
const NOT_READY: [&str; 5] = ["draft", "refined", "blocked", "escalated", "cancelled"];

#[derive(Debug, Clone)]
pub struct Item {
    /// `pbi-001`. It is safe in a file's name.
    pub id: String,
    pub title: String,
    pub criteria: Vec<Located<String>>,
    pub demo_plan: String,
    pub origin: Origin,
    pub status: String,
    sprint: Option<String>,
    merged: bool,
}

impl Item {
    /// The statuses of review come after the merge.
    fn is_merged(&self) -> bool {
        self.merged || READY.contains(&self.status.as_str())
    }
}

impl Scrum {
    /// Refuses a backlog that is not maul-team's. Having none is fine.
    pub fn check_backlog(&self) -> Result<(), Diagnostics> {
        Json::read(&self.root, BACKLOG)?.map_or(Ok(()), |file| items(&file).map(drop))
    }

    /// The items of the demo, of which at least one is ready for review.
    pub fn items_to_accept(&self) -> Result<Vec<Item>, Diagnostics> {
        let items = self.under_review(&self.backlog()?)?;
        if items.iter().any(Item::is_merged) {
            return Ok(items);
        }
        let states: Vec<_> = items.iter().map(|it| format!("{} is {}", it.id, it.status)).collect();
        let cause = if states.is_empty() {
            "none is done, or a developer's current one".to_owned()
        } else {
            states.join(", ")
        };
        let message = format!("no item of {} is ready for review: {cause}", self.sprint);
        let help = format!("one must be {}, or have a merged_sha", READY.join(" or "));
        Err(Diagnostic::error(message).help(help).into())
    }

    /// The items of the demo or, while it has none, all that the sprint has planned.
    pub fn items_to_trace(&self) -> Result<Vec<Item>, Diagnostics> {
        let mut all = self.backlog()?;
        let under_review = self.under_review(&all)?;
        if !under_review.is_empty() {
            return Ok(under_review);
        }
        all.retain(|it| self.has(it) && it.status != "cancelled");
        if all.is_empty() {
            return Err(
                Diagnostic::error(format!("{BACKLOG} has no item in {}", self.sprint)).into()
            );
        }
        Ok(all)
    }

    /// The sprint's merged items that its demo does not cover. None if the backlog cannot be read.
    pub fn items_left_out(&self) -> Vec<Item> {
        let mut all = self.backlog().unwrap_or_default();
        let Ok(covered) = self.under_review(&all) else { return Vec::new() };
        all.retain(|it| self.has(it) && it.is_merged());
        all.retain(|item| covered.iter().all(|it| it.id != item.id));
        all
    }

    /// Whether an item has the transcript of a demo in this sprint.
    pub fn was_demonstrated(&self, item: &Item) -> bool {
        self.root.join(self.demo_folder()).join(format!("{}.md", item.id)).exists()
    }

    /// Where the transcripts of the sprint's demo are.
    pub fn demo_folder(&self) -> String {
        format!("{PO}/acceptance/{}", self.sprint)
    }

    fn has(&self, item: &Item) -> bool {
        item.sprint.as_ref() == Some(&self.sprint.0)
    }

    fn backlog(&self) -> Result<Vec<Item>, Diagnostics> {
        let missing = || Diagnostic::error(format!("there is no {BACKLOG} to take the items from"));
        items(&Json::read(&self.root, BACKLOG)?.ok_or_else(missing)?)
    }

    /// Each developer's current item, and the sprint's finished ones.
    fn under_review(&self, all: &[Item]) -> Result<Vec<Item>, Diagnostic> {
        let mut current = HashSet::new();
        if let Some(file) = &self.current {
            let developers = list(&file.tree, "developers").unwrap_or_default();
            for node in developers.iter().filter_map(|it| given(it, "current_pbi")) {
                let id = node.as_str().filter(|id| all.iter().any(|it| it.id == *id));
                let unknown = || file.error(node, format!("this item is not in {BACKLOG}"));
                current.insert(id.ok_or_else(unknown)?);
            }
        }
        let covered =
            |it: &&Item| current.contains(it.id.as_str()) || self.has(it) && it.status == "done";
        Ok(all.iter().filter(covered).cloned().collect())
    }
}

fn items(file: &Json) -> Result<Vec<Item>, Diagnostics> {
    let nodes = list(&file.tree, "items")
        .ok_or_else(|| foreign(file, &file.tree, "it has no list of `items`"))?;
    let mut ids = HashSet::new();
    let mut items = Vec::new();
    for node in nodes {
        let item = item(file, node)?;
        if !ids.insert(item.id.clone()) {
            return Err(Diagnostic::error(format!("duplicate id `{}`", item.id))
                .at(&item.origin)
                .into());
        }
        items.push(item);
    }
    Ok(items)
}

fn item(file: &Json, node: &Node) -> Result<Item, Diagnostic> {
    let optional = |key: &str| {
        let value = given(node, key).map(|value| {
            let wrong = || foreign(file, value, &format!("`{key}` is not text"));
            value.as_str().map(str::to_owned).ok_or_else(wrong)
        });
        value.transpose()
    };
    let id_node = node.get("id").unwrap_or(node);
    let id = text(node, "id").filter(|id| digits_after("pbi-", id).is_some());
    let id = id.ok_or_else(|| foreign(file, id_node, "an item's `id` is not like pbi-001"))?;
    let written = given(node, "acceptance_criteria");
    if let Some(value) = written
        && list(node, "acceptance_criteria").is_none()
    {
        return Err(foreign(file, value, "`acceptance_criteria` is not a list"));
    }
    let criteria = written.map(Node::items).unwrap_or_default().iter().map(|it| {
        let text = it.as_str().ok_or_else(|| foreign(file, it, "a criterion is not text"))?;
        let value = if text.trim().is_empty() { "(no text)" } else { text };
        Ok(Located { value: value.to_owned(), origin: file.at(it) })
    });
    // Misspelled, either of these would drop the item from its demo without a word.
    let status = text(node, "status")
        .filter(|it| READY.contains(it) || NOT_READY.contains(it) || it.starts_with("in_progress"));
    let status = status.ok_or_else(|| {
        foreign(file, node.get("status").unwrap_or(id_node), "an item has no known `status`")
    })?;
    let sprint = optional("sprint_id")?;
    if sprint.as_ref().is_some_and(|it| it.parse::<SprintId>().is_err()) {
        let place = node.get("sprint_id").unwrap_or(node);
        return Err(foreign(file, place, "`sprint_id` is not like sprint-001"));
    }
    Ok(Item {
        id: id.to_owned(),
        title: optional("title")?.unwrap_or_default(),
        criteria: criteria.collect::<Result<_, Diagnostic>>()?,
        demo_plan: optional("demo_plan")?.unwrap_or_default(),
        origin: file.at(id_node),
        status: status.to_owned(),
        sprint,
        merged: optional("merged_sha")?.is_some_and(|sha| !sha.trim().is_empty()),
    })
}

fn foreign(file: &Json, node: &Node, cause: &str) -> Diagnostic {
    file.error(node, format!("{BACKLOG} is not a maul-team backlog: {cause}"))
        .help("other tools keep a file of this name in other shapes; uat reads only maul-team's")
}
