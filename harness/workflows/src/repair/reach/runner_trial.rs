//! Runs a test of pytest, Jest, Vitest or Playwright without the app.

use super::trial::Trial;
use super::way_to_app::{self, Ways};
use super::{NOT_MET, Reach, imports, marks, runner_settings};
use crate::repair::halt::Result;
use crate::repair::runner::Runner;
use crate::repair::test_host::TestHost;

const ADVICE: &str = "Have it import the app's code, run one of its programs, or call UAT_URL";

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
        if self.imports_the_real_code(runner)? {
            return Ok(Reach::Shown);
        }
        let (real, folder) = (&self.session.repo.top, &self.folder);
        self.add_the_app()?;
        folder.empty_packages_around(&self.own)?;
        folder.write(runner_settings::without_server(real, &self.kept))?;
        let (host, _dead_ends) = (self.host(|_| ())?, self.dead_ends_at_fixed_addresses());
        let ways = way_to_app::of(self, runner);
        match self.compare(&host, runner, false)? {
            Comparison::Settled(reach) => return Ok(reach),
            // A script's import may fail before any stop is run, as that of a Vue component does.
            Comparison::FailsUnseen if ways.imports_app && runner != Runner::Pytest => {
                return Ok(Reach::Shown);
            }
            Comparison::FailsUnseen => return Ok(Reach::Unseen(format!("{NOT_MET}. {ADVICE}"))),
            Comparison::SettingsNeedApp => {}
        }
        let stand_ins = runner_settings::stand_ins(runner, real, &self.kept, &self.marks.file);
        folder.write(stand_ins)?;
        Ok(self.judge_by_text(runner, self.compare(&host, runner, true)?, ways))
    }

    /// Stand-ins leave the same marks for any test, so only further ones are the test's.
    fn compare(&self, host: &TestHost, runner: Runner, has_stand_ins: bool) -> Result<Comparison> {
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
            has_marks_in_output: marks::are_in(&ran.output),
        })
    }

    /// The test may have failed for want of its settings before it came to the app.
    fn judge_by_text(&self, runner: Runner, retried: Comparison, ways: Ways) -> Reach {
        let has_way = ways.imports_app || ways.calls_app;
        let why = format!(
            "{runner}'s settings need the app, and the test neither imports the app's code nor makes \
             a request. {ADVICE}"
        );
        match retried {
            Comparison::Settled(reach) => reach,
            Comparison::FailsUnseen if has_way => Reach::Shown,
            Comparison::FailsUnseen if !ways.reads_files => Reach::Doubtful(why),
            Comparison::SettingsNeedApp if has_way => {
                self.session.note(&format!(
                    "{}: {runner} runs no test at all without the app, so only its text shows that \
                     this one reaches the app; read {}",
                    self.case.id,
                    self.case.test_file.display()
                ));
                Reach::Shown
            }
            Comparison::FailsUnseen | Comparison::SettingsNeedApp => Reach::Unseen(why),
        }
    }

    /// As through an editable install or a workspace's link, where the trial changes nothing.
    fn imports_the_real_code(&self, runner: Runner) -> Result<bool> {
        let real = &self.session.repo.top;
        let places = if runner == Runner::Pytest {
            let copy = self.folder.top.join(&self.own);
            imports::of_python(&self.text, &copy, &self.session.test_host)?
        } else {
            imports::of_script(&self.text, &real.join(&self.own))
        };
        let mut places = places.iter().filter_map(|it| it.canonicalize().ok());
        Ok(places.any(|place| self.app.iter().any(|it| real.join(it).starts_with(&place))))
    }
}
