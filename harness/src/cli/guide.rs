//! `uat guide`.

use std::path::Path;

use clap::Args;
use uat_lang::check::did_you_mean;
use uat_lang::source::Diagnostic;
use uat_record::Exit;

use super::{CommandResult, output};

/// Each page under docs/, by its name. build.rs writes the list.
const PAGES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/pages.rs"));
const REFERENCE: &str = "reference";
const TOPICS_IN_A_LINE: usize = 12;

// The README's groups of pages. Any other page is for looking things up.
const LEARN: &[&str] =
    &["tutorial", "installing", "getting-started", "migrating", "cookbook", "debugging", "demo"];
const WORKFLOWS: &[&str] = &["ci", "sign-off", "human-recipes", "gate", "loop", "chaos"];
const EXTEND: &[&str] = &["plugin-guide", "plugin-protocol", "architecture"];

/// Print a page of the manual, or a one-screen reference with the list of pages
#[derive(Args)]
pub struct Guide {
    /// A page, such as recipes, expectations or http
    topic: Option<String>,
}

impl Guide {
    pub fn call(self) -> CommandResult {
        let topics: Vec<_> = PAGES.iter().map(|(topic, _)| *topic).collect();
        let asked = self.topic.as_deref().unwrap_or(REFERENCE);
        let Some((_, page)) = PAGES.iter().find(|(topic, _)| topic_of(asked) == *topic) else {
            let all = || format!("the topics are {}", topics.join(", "));
            let help = did_you_mean(asked, &topics).unwrap_or_else(all);
            return Err(Diagnostic::error(format!("unknown topic `{asked}`")).help(help).into());
        };
        output::print(page);
        if self.topic.is_none() {
            output::print(&format!("\n{}", in_groups(&topics)));
        }
        Ok(Exit::Passed)
    }
}

/// The list of topics, with a label before each group.
fn in_groups(topics: &[&str]) -> String {
    let grouped = [LEARN, WORKFLOWS, EXTEND].concat();
    let others: Vec<_> = topics.iter().copied().filter(|it| !grouped.contains(it)).collect();
    let groups =
        [("Learn:", LEARN), ("Look up:", &others), ("Workflows:", WORKFLOWS), ("Extend:", EXTEND)];
    let mut lines = Vec::new();
    for (mut label, group) in groups {
        for line in group.chunks(TOPICS_IN_A_LINE) {
            lines.push(format!("{label:<11}{}", line.join(" ")));
            label = "";
        }
    }
    lines.join("\n")
}

/// A link in a page, such as `verifiers/http.md#cookies`, serves as a topic too.
fn topic_of(asked: &str) -> String {
    let path = Path::new(asked.split('#').next().unwrap_or_default());
    path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}
