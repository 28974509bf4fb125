//! Shows the plan, and asks whether to run, cancel or edit it.

use std::io::{self, IsTerminal, Write};
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use uat_lang::source::{Diagnostics, display_name};
use uat_text::{table, text};

use super::halt::{Halt, Result};
use super::plan::Plan;
use super::session::LoopSession;
use super::state;

pub fn table(plan: &Plan, session: &LoopSession) -> String {
    let header = ["ID", "CATEGORY", "TITLE", "TEST FILE", "ASSERTIONS", "STATE"].map(str::to_owned);
    let cases = plan.cases().into_iter().map(|case| {
        let assertions = case.json["assertions"].as_array().map_or(0, Vec::len).to_string();
        let file = case.test_file.to_string_lossy();
        let title = session.presentable(&case.title);
        [&case.id, &case.category, &*text::head(&title, 60), &file, &assertions, case.status()]
            .map(|cell| session.presentable(cell))
    });
    table::aligned([header].into_iter().chain(cases))
}

impl LoopSession {
    /// The plan to run, or none if the user cancels.
    pub fn review(&self, plan: Plan) -> Result<Option<Plan>> {
        if plan.suite("reviewedAt").is_some() && !self.options.review {
            return Ok(Some(plan));
        }
        loop {
            let mut found = Diagnostics::default();
            let plan = match Plan::read(&self.state.plan, self.test_host.root(), &mut found) {
                Ok(plan) => {
                    tell(&format!("\n{}\n{}\n", table(&plan, self), self.test_host.render(found)));
                    Some(plan)
                }
                Err(errors) => {
                    tell(&format!("{}\n", self.test_host.render(errors)));
                    None
                }
            };
            let asks = !self.options.yes || plan.is_none();
            let answer = if asks { self.ask(plan.is_some())? } else { "run".to_owned() };
            match (answer.as_str(), plan) {
                ("r" | "run" | "y" | "yes", Some(mut plan)) => {
                    plan.set_suite("reviewedAt", state::now());
                    return Ok(Some(plan));
                }
                ("c" | "cancel" | "n" | "no" | "q", _) => return Ok(None),
                ("e" | "edit", _) => self.edit(),
                _ => {}
            }
        }
    }

    fn ask(&self, can_run: bool) -> Result<String> {
        if !io::stdin().is_terminal() {
            let plan = display_name(&self.state.plan, self.test_host.root());
            return Err(Halt::refusal(
                "the plan needs your approval, and there is no terminal to ask on",
                format!("read {plan}, then run again with --yes"),
            ));
        }
        tell(if can_run { "[r]un, [e]dit or [c]ancel? " } else { "[e]dit or [c]ancel? " });
        // On a thread, since a signal does not end a read.
        let (send, answers) = mpsc::channel();
        std::thread::spawn(move || send.send(io::stdin().lines().next().and_then(Result::ok)));
        loop {
            Halt::if_interrupted()?;
            if let Ok(answer) = answers.recv_timeout(Duration::from_millis(50)) {
                return Ok(answer.map_or("cancel".to_owned(), |it| it.trim().to_lowercase()));
            }
        }
    }

    fn edit(&self) {
        // Not under a keeper, which would cut the editor off from the terminal.
        let line = r#"eval "${VISUAL:-${EDITOR:-vi}}" '"$1"'"#;
        if let Err(error) =
            Command::new("/bin/sh").args(["-c", line, "sh"]).arg(&self.state.plan).status()
        {
            tell(&format!("cannot start the editor: {error}\n"));
        }
    }
}

fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
