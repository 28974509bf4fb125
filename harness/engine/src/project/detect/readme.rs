//! Finds the start command in a README, among the lines that only a person should run.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag, TagEnd};
use regex::Regex;

use super::command::{self, Command};
use super::complete::{self, Steps};
use super::role::Purpose;
use super::{Detected, Detection, compose, node, output, read_first, sources};

pub const NAMES: [&str; 4] = ["README.md", "README.markdown", "README", "README.txt"];

const SHELLS: [&str; 10] = [
    "",
    "sh",
    "bash",
    "zsh",
    "shell",
    "console",
    "shell-session",
    "sh-session",
    "shellsession",
    "terminal",
];

/// Words of a heading under which something else is run, or the app is run elsewhere.
const ELSEWHERE: [&str; 17] = [
    "test",
    "tests",
    "testing",
    "lint",
    "linter",
    "linters",
    "linting",
    "benchmark",
    "benchmarks",
    "migrations",
    "deploy",
    "deploying",
    "deployment",
    "production",
    "windows",
    "uat",
    "ci",
];

/// The commands of the shell blocks under one heading, block by block.
struct Section {
    title: String,
    blocks: Vec<Vec<Command>>,
}

pub fn run_section(root: &Path) -> Detection {
    let (name, text) = read_first(root, &NAMES)?;
    let sections = sections(&text, &["run", "running", "quickstart", "quick start"]);
    if sections.is_empty() {
        return Err(format!("{name}: no Run or Quickstart heading"));
    }
    let found = sections.iter().find_map(|section| read(root, &name, section));
    found.ok_or_else(|| {
        format!("{name}: no start command in a shell block under \"{}\"", sections[0].title)
    })
}

pub fn other_section(root: &Path) -> Option<Detected> {
    let (name, text) = read_first(root, &NAMES).ok()?;
    let titles =
        ["started", "start", "usage", "development", "setup", "installation", "install", "locally"];
    sections(&text, &titles).iter().find_map(|section| read(root, &name, section))
}

fn mentions(title: &str, phrases: &[&str]) -> bool {
    let title = title.to_lowercase();
    let words: Vec<_> = title.split(|it: char| !it.is_alphanumeric()).collect();
    let spaced = format!(" {} ", words.join(" "));
    phrases.iter().any(|phrase| spaced.contains(&format!(" {phrase} ")))
}

/// The sections whose heading has one of `phrases`, each with its subsections.
fn sections(text: &str, phrases: &[&str]) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    // The levels of the headings that opened the section, and a part to pass over.
    let (mut open, mut muted) = (None, None);
    let (mut content, mut is_shell, mut is_first) = (String::new(), false, true);
    for event in Parser::new(text) {
        match event {
            Event::Start(Tag::Heading { .. }) => content.clear(),
            Event::Start(Tag::CodeBlock(kind)) => {
                content.clear();
                is_shell = matches!(kind, CodeBlockKind::Fenced(info) if SHELLS.contains(
                    &info.to_lowercase().split([' ', ',', '{']).next().unwrap_or_default()
                ));
            }
            Event::Text(text) | Event::Code(text) => content.push_str(&text),
            Event::End(TagEnd::Heading(level)) => {
                let outlasts = |it: &HeadingLevel| *it < level;
                (open, muted) = (open.filter(outlasts), muted.filter(outlasts));
                // The top heading is the project's name, whatever words that has.
                let is_name = std::mem::take(&mut is_first)
                    && level == HeadingLevel::H1
                    && !phrases.contains(&content.trim().to_lowercase().as_str());
                let is_wanted = !is_name && mentions(&content, phrases);
                let is_also_wanted =
                    is_wanted && (content.contains(" and ") || content.contains('&'));
                if !is_name && !is_also_wanted && mentions(&content, &ELSEWHERE) {
                    muted = muted.or(Some(level));
                } else if is_wanted && open.is_none() && muted.is_none() {
                    open = Some(level);
                    sections.push(Section { title: content.trim().to_owned(), blocks: Vec::new() });
                }
            }
            Event::End(TagEnd::CodeBlock) if is_shell && open.is_some() && muted.is_none() => {
                if let Some(section) = sections.last_mut() {
                    section.blocks.push(commands(&content));
                }
            }
            _ => {}
        }
    }
    sections
}

/// In a block that has prompts, the other lines are output. So are those with `>`, beside `$`.
fn commands(block: &str) -> Vec<Command> {
    let block = block.replace("\\\n", " ");
    let prompted = |arrow: bool| -> Vec<_> {
        let lines = block.lines().filter(|it| it.trim_start().starts_with('>') == arrow);
        lines.filter_map(command::after_prompt).collect()
    };
    let lines = [prompted(false), prompted(true)].into_iter().find(|it| !it.is_empty());
    lines.unwrap_or_else(|| block.lines().collect()).into_iter().flat_map(command::split).collect()
}

fn read(root: &Path, name: &str, section: &Section) -> Option<Detected> {
    let mut walk = Walk { steps: Steps::new(root), root, clone: None, left_out: Vec::new() };
    // The best so far that may not be a server, and its block.
    let mut fallback: Option<(Detected, usize)> = None;
    let mut chosen = None;
    let source = format!("the \"{}\" section of {name}", section.title);
    let blocks = section.blocks.iter().enumerate();
    for (block, command) in blocks.flat_map(|(at, it)| it.iter().map(move |it| (at, it))) {
        let Some(role) = walk.take(command) else { continue };
        let detected = complete::detected(&walk.steps, &command.text, source.clone());
        let detected = Detected { left_out: walk.left_out.clone(), ..detected };
        let script = complete::script(&walk.steps.folder, command);
        if detected.help.is_none()
            && (role == Purpose::Serve || script.is_some_and(|it| sources::serve(&it)))
        {
            chosen = Some(detected);
            break;
        }
        // The last of a block is what the block leads up to; later blocks are alternatives.
        let is_better = |(best, at): &(Detected, usize)| {
            detected.help.is_none() && (*at == block || best.help.is_some())
        };
        if fallback.as_ref().is_none_or(is_better) {
            fallback = Some((detected, block));
        }
        walk.left_out.push(command.text.clone());
    }
    let paths = section.blocks.iter().flatten().filter_map(visited_path).collect();
    chosen.or(fallback.map(|(it, _)| it)).map(|it| Detected { paths, ..it })
}

/// Follows a section's commands as a reader would who already has the project.
struct Walk<'a> {
    root: &'a Path,
    steps: Steps,
    /// The name of the folder that a `git clone` has just made.
    clone: Option<String>,
    left_out: Vec<String>,
}

impl Walk<'_> {
    /// Notes what `command` contributes, and gives its role if it could be the start command.
    fn take(&mut self, command: &Command) -> Option<Purpose> {
        let (role, text) = (Purpose::of(command), command.text.clone());
        let backing = compose::only_backing(&self.steps.folder, command);
        match (role, command.program()) {
            (_, "git" | "gh") if command.has("clone") => {
                let target = command.operands().last().map(|it| it.trim_end_matches('/'));
                let name = target.and_then(|it| it.rsplit(['/', ':']).next());
                self.clone = name.map(|it| it.trim_end_matches(".git").to_owned());
                self.left_out.push(text);
            }
            (Purpose::Context, "cd") => self.enter(command.word(1)),
            (Purpose::Context, "export") if !is_example(&text) => self.steps.context.push(text),
            (Purpose::Context, "source" | ".") => self.steps.activate(command.word(1)),
            (Purpose::Build, _) if self.steps.add_build(command) => {}
            (Purpose::Migrate, _) => self.steps.add_prepare(&text),
            (Purpose::Serve, _) if backing.is_some() => {
                self.steps.services = backing.map(|it| (command.clone(), it));
            }
            (Purpose::Serve | Purpose::Run, _) if self.is_runnable(command, role) => {
                return Some(role);
            }
            _ => self.left_out.push(text),
        }
        None
    }

    /// A `cd` into the fresh clone, or to anywhere outside the project, is passed over.
    fn enter(&mut self, target: &str) {
        let (first, rest) = target.split_once('/').unwrap_or((target, ""));
        let inside = |path: PathBuf| {
            path.canonicalize().ok().filter(|it| it.is_dir() && it.starts_with(self.root))
        };
        let folder = if self.clone.take().is_some_and(|it| it == first) {
            inside(self.root.join(rest))
        } else {
            // Each block may start from the top again.
            inside(self.steps.folder.join(target)).or_else(|| inside(self.root.join(target)))
        };
        if let Some(folder) = folder {
            self.steps.folder = folder;
        }
    }

    /// A README may be out of date, or speak of a user's files and not the project's.
    fn is_runnable(&self, command: &Command, role: Purpose) -> bool {
        let folder = &self.steps.folder;
        let is_made = |path: &Path| {
            self.steps.builds_something()
                || output::is_run_by(folder, command)
                || path.iter().any(|it| it == "target" || it == "dist")
        };
        let script = complete::script(folder, command);
        let is_foreign_module = role == Purpose::Run && command.has("-m") && script.is_none();
        !command.reads_as_prose()
            && !is_foreign_module
            && !is_example(&command.text)
            && !node::lacks_script(folder, command)
            && script.is_none_or(|it| {
                it.exists()
                    || it.with_extension("js").exists()
                    || is_made(it.strip_prefix(folder).unwrap_or(&it))
            })
    }
}

/// Whether it holds a value that the reader is meant to replace.
fn is_example(text: &str) -> bool {
    let text = text.to_lowercase();
    ["your-", "your_", "path/to", "...", "xxx", "changeme", "<"].iter().any(|it| text.contains(it))
}

/// The path that a plain `curl` or `open` of the local app asks for, unless it names a record.
fn visited_path(command: &Command) -> Option<String> {
    static LOCAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"^(?:http://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::[^/]+)?((?:/[a-z][\w.-]*)*/?)$",
        )
        .expect("it is valid")
    });
    let is_plain =
        |it: &String| !it.starts_with('-') || it[1..].chars().all(|it| "sSfivL".contains(it));
    let [url] = command.operands()[..] else { return None };
    let visits = matches!(command.program(), "curl" | "open" | "xdg-open" | "http");
    if !visits || !command.words.iter().all(is_plain) {
        return None;
    }
    let path = LOCAL.captures(url)?;
    Some(format!("/{}", path[1].trim_start_matches('/')))
}
