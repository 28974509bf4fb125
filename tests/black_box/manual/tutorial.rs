//! Plays docs/tutorial.md, and the README's story, from their own text.
//!
//! A `console` block's commands are run, and must print what it shows, where `…` stands for any
//! text. They must succeed, unless `echo $?` follows. Any other block is a file, which the line
//! above it names: "save this as `PATH`:" or "add this to the end of `PATH`:".

use std::fs;
use std::sync::LazyLock;

use regex::Regex;
use uat_tests::{Sandbox, workspace};

use super::page::{Block, Page};
use crate::plugins::rig::{copy_in, shell};

/// Someone who follows a page in a terminal.
struct Reader {
    sandbox: Sandbox,
    /// The working directory, from the sandbox's root.
    folder: String,
    last_status: i32,
    commands: usize,
}

impl Reader {
    fn new(sandbox: Sandbox, folder: &str) -> Self {
        Self { sandbox, folder: folder.to_owned(), last_status: 0, commands: 0 }
    }

    /// Gives both streams, as a terminal mixes them.
    fn run(&mut self, command: &str) -> String {
        let (folder, status) = (&self.folder, self.last_status);
        let line = format!("exec 2>&1; cd {folder} || exit; (exit {status}); {command}");
        let ran = shell(&self.sandbox, &line);
        if let Some(next) = command.strip_prefix("cd ") {
            self.folder = format!("{folder}/{next}");
        }
        self.last_status = ran.code.unwrap();
        self.commands += 1;
        ran.stdout
    }

    /// Plays a `console` block, and gives the exit status of its last command.
    fn play(&mut self, block: &Block) -> i32 {
        let text = format!("\n{}", block.text.trim_end());
        let exchanges: Vec<_> = text.split("\n$ ").skip(1).collect();
        assert!(block.text.starts_with("$ "), "{} opens with no command", block.place);
        for (index, exchange) in exchanges.iter().enumerate() {
            let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let printed = self.run(command);
            let report = format!("{}: `{command}` printed:\n{printed}", block.place);
            assert!(shows(shown, &printed), "{report}\nand the page shows:\n{shown}");
            let status_is_shown =
                exchanges.get(index + 1).is_none_or(|it| it.starts_with("echo $?"));
            assert!(self.last_status == 0 || status_is_shown, "{report}\nand it failed");
        }
        self.last_status
    }

    fn save(&self, block: &Block) {
        let lead = block.lead.strip_suffix("`:").and_then(|it| it.rsplit_once(" `"));
        let (words, path) = lead.unwrap_or_else(|| panic!("{} names no file", block.place));
        let (words, path) = (words.to_lowercase(), format!("{}/{path}", self.folder));
        if words.ends_with("add this to the end of") {
            self.sandbox.write(&path, format!("{}\n{}", self.sandbox.read(&path), block.text));
        } else {
            assert!(words.ends_with("save this as"), "what is to be done with {}?", block.place);
            self.sandbox.write(&path, &block.text);
        }
    }
}

/// Whether `shown` is `printed`, apart from what `…` leaves out, the times and the run's id.
fn shows(shown: &str, printed: &str) -> bool {
    static VARYING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[ *\d[\d.ms ]*\]|\d{8}-\d{6}-[0-9a-f]{7}").unwrap());
    let lines = |text: &str| -> Vec<String> {
        text.lines().map(|line| VARYING.replace_all(line.trim_end(), "~").into_owned()).collect()
    };
    let pattern = lines(shown).into_iter().map(|line| match line.as_str() {
        "…" => r"(?:.*\n)*".to_owned(),
        _ => regex::escape(&line).replace('…', ".*") + "\n",
    });
    let printed: String = lines(printed).into_iter().map(|line| line + "\n").collect();
    Regex::new(&format!("^{}$", pattern.collect::<String>())).unwrap().is_match(&printed)
}

#[test]
fn the_tutorial_prints_what_it_shows() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("checkout")).unwrap();
    std::os::unix::fs::symlink(workspace().join("docs"), sandbox.path("checkout/docs")).unwrap();
    let mut reader = Reader::new(sandbox, "checkout");
    for block in Page::read("docs/tutorial.md").blocks() {
        if block.language == "console" {
            assert_eq!(reader.play(&block), 0, "{} ends with a failure", block.place);
        } else {
            reader.save(&block);
        }
    }
    assert!(reader.commands >= 15, "only {} commands were found", reader.commands);

    let workflow = reader.sandbox.read("club/.github/workflows/acceptance.yml");
    let value = |key: &str| workflow.lines().find_map(|it| it.trim().strip_prefix(key)).unwrap();
    let uploaded = reader.sandbox.path("club").join(value("path: "));
    fs::remove_dir_all(&uploaded).unwrap();
    let printed = reader.run(value("- run: "));
    assert_eq!(reader.last_status, 0, "{printed}");
    assert!(uploaded.join("junit.xml").is_file());
}

#[test]
fn the_readmes_story_passes_on_the_tutorials_app_and_fails_as_shown() {
    let (readme, tutorial) = (Page::read("README.md").blocks(), Page::read("docs/tutorial.md"));
    let first = |language: &str| readme.iter().find(|it| it.language == language).unwrap();
    let config = tutorial.blocks().into_iter().rfind(|it| it.lead.ends_with("as `uat.toml`:"));
    let sandbox = Sandbox::new()
        .file("uat.toml", config.unwrap().text)
        .file("recipes/members.toml", &first("toml").text);
    copy_in(&sandbox, "docs/tutorial");
    sandbox.uat(&["run"]).exits(0).has_outcomes(&["US-1 pass"]);
    let mut reader = Reader::new(sandbox, ".");
    assert_eq!(reader.play(first("console")), 1);
    let without_mail = reader.sandbox.env("BUG", "no-mail");
    without_mail.uat(&["run"]).exits(1).has_outcomes(&["US-1 fail EXPECTATION"]);
}

#[test]
fn shown_output_may_differ_only_in_times_and_in_what_it_leaves_out() {
    let printed = "one\n  PASS [  1.2s] a\nthree\n";
    for shown in ["one\n  PASS [   40ms] a\nthree", "…\nthree", "o…\n…"] {
        assert!(shows(shown, printed), "{shown}");
    }
    for shown in ["", "one", "one\nthree", "…\n  FAIL [  1.2s] a\n…", "o…e", "…\nthree\n…\none"]
    {
        assert!(!shows(shown, printed), "{shown}");
    }
}
