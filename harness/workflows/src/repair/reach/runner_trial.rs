//! Runs a test of pytest, Jest, Vitest or Playwright without the app.

use std::path::PathBuf;

use uat_lang::source::read_text;

use super::trial::Trial;
use super::trial_folder::Form;
use super::{NOT_MET, Reach, imports, project_without_app, runner_settings, script_text};
use crate::repair::halt::Result;
use crate::repair::runner::Runner;
use crate::repair::test_host::TestHost;

const ADVICE: &str = "Have it import the app's code, run one of its programs without building it first, \
                      or call UAT_URL";

/// How one run of a file of tests went.
struct Run {
    passes: bool,
    marks: u64,
    has_marks_in_output: bool,
}

/// What the test does, as against an empty one.
enum Comparison {
    Settled(Reach),
    /// It fails, and was not seen to meet the app.
    FailsUnseen,
    /// So does an empty test, or that meets the app too.
    SettingsNeedApp,
}

impl Trial<'_> {
    pub fn of_test(&self, runner: Runner) -> Result<Reach> {
        let linked = self.files_behind_links(runner)?;
        if runner == Runner::Pytest {
            self.of_pytest(!linked.is_empty())
        } else {
            self.of_script(runner, &linked)
        }
    }

    fn of_pytest(&self, has_link: bool) -> Result<Reach> {
        if !has_link {
            self.add_the_app()?;
            self.folder.empty_packages_around(&self.own)?;
            if let Comparison::Settled(reach) = self.compare(Runner::Pytest, false)? {
                return Ok(reach);
            }
        }
        // The real project does not have the other texts.
        let meets_app = self.other_texts.is_empty() && self.meets_the_real_app()?;
        Ok(if meets_app { Reach::Shown } else { not_met() })
    }

    fn of_script(&self, runner: Runner, linked: &[&PathBuf]) -> Result<Reach> {
        let (real, folder) = (&self.session.repo.top, &self.folder);
        self.add_the_app()?;
        // A package that the runner's settings load has to run, unless it is the one under test.
        let settings = self.kept.iter().filter(|it| it.to_string_lossy().contains(".config."));
        let settings: String = settings.filter_map(|it| read_text(&real.join(it)).ok()).collect();
        let is_named = |name: &str| {
            ['/', '\'', '"'].iter().any(|it| settings.contains(&format!("{it}{name}")))
        };
        folder.relink_workspaces(&|name| linked.is_empty() && is_named(name))?;
        folder.write(runner_settings::without_server(real, &self.kept))?;
        match self.compare(runner, false)? {
            Comparison::Settled(reach) => return Ok(reach),
            Comparison::FailsUnseen => return Ok(not_met()),
            Comparison::SettingsNeedApp => {
                folder.write(runner_settings::stand_ins(real, &self.kept))?;
            }
        }
        Ok(match self.compare(runner, true)? {
            Comparison::Settled(reach) => reach,
            // It may get the app from a setup file.
            Comparison::FailsUnseen if script_text::imports_only_its_tools(&self.text) => {
                Reach::Doubtful(format!("{NOT_MET}. {ADVICE}"))
            }
            Comparison::FailsUnseen => not_met(),
            Comparison::SettingsNeedApp => self.with_only_its_imports_stopped(runner, linked)?,
        })
    }

    /// The marks that are left in spite of stand-ins are the same for any test.
    fn compare(&self, runner: Runner, has_stand_ins: bool) -> Result<Comparison> {
        let stubs = project_without_app::stubs(&self.session.test_host.project);
        let host = &self.host(|project| project.services = stubs)?;
        let _dead_ends = self.dead_ends_at_fixed_addresses();
        let own = self.run(host, runner, &self.text)?;
        if own.passes && own.marks == 0 {
            return Ok(Comparison::Settled(Reach::Never { meets_app: false }));
        }
        let empty = self.run(host, runner, runner_settings::empty_test(runner))?;
        let meets_app =
            own.marks > empty.marks || own.has_marks_in_output && !empty.has_marks_in_output;
        Ok(if own.passes {
            Comparison::Settled(Reach::Never { meets_app })
        } else if !empty.passes || empty.marks > 0 && !has_stand_ins {
            Comparison::SettingsNeedApp
        } else if meets_app {
            Comparison::Settled(Reach::Shown)
        } else {
            Comparison::FailsUnseen
        })
    }

    /// With this text in the test's file.
    fn run(&self, host: &TestHost, runner: Runner, text: &str) -> Result<Run> {
        self.folder.write(vec![(self.own.clone(), text.to_owned())])?;
        let (file, before) = (host.root().join(&self.case.test_file), self.marks.count());
        let ran = host.run_external(runner, &file, &self.variables())?;
        Ok(Run {
            passes: ran.passed(),
            marks: self.marks.count().saturating_sub(before),
            has_marks_in_output: self.marks.are_in(&ran.output),
        })
    }

    /// The runner's settings may then load the rest. A test that runs programs could run it too.
    fn with_only_its_imports_stopped(&self, runner: Runner, linked: &[&PathBuf]) -> Result<Reach> {
        let imported = script_text::imported_files(self);
        let own_and_helpers = imported.iter().filter(|it| self.kept.contains(it));
        let mut texts =
            own_and_helpers.filter_map(|it| read_text(&self.session.repo.top.join(it)).ok());
        if !texts.any(|it| script_text::may_run_or_read_files(&it)) {
            let others =
                self.app.iter().filter(|it| !imported.contains(it) && !linked.contains(it));
            self.folder.add_as(
                Form::Whole,
                &others.cloned().collect::<Vec<_>>(),
                self.other_texts,
            )?;
            match self.compare(runner, true)? {
                Comparison::Settled(reach) => return Ok(reach),
                Comparison::FailsUnseen => return Ok(not_met()),
                Comparison::SettingsNeedApp => {}
            }
        }
        Ok(Reach::Unseen(format!(
            "{runner} runs no test at all without the app. Have it call UAT_URL, or import code that \
             {runner}'s settings do not load, and use no files or programs. Else the \
             project needs `check_reach = false`"
        )))
    }

    /// Those of the app that it imports through an editable install or a workspace's link, which lead
    /// out of the copy.
    fn files_behind_links(&self, runner: Runner) -> Result<Vec<&PathBuf>> {
        let real = &self.session.repo.top;
        let places = if runner == Runner::Pytest {
            let copy = self.folder.top.join(&self.own);
            imports::of_python(&self.text, &copy, &self.session.test_host)?
        } else {
            imports::of_script(&self.text, &real.join(&self.own))
        };
        let places: Vec<_> = places.iter().filter_map(|it| it.canonicalize().ok()).collect();
        Ok(self
            .app
            .iter()
            .filter(|it| places.iter().any(|place| real.join(it).starts_with(place)))
            .collect())
    }
}

pub fn not_met() -> Reach {
    Reach::Unseen(format!("{NOT_MET}. {ADVICE}"))
}
