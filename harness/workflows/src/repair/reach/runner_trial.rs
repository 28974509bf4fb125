//! Runs a test of pytest, Jest, Vitest or Playwright without the app.

use std::path::Path;

use super::trial::{Outcome, Trial, is_named_in};
use super::way_to_app::{self, Way};
use super::{Reach, disabled_code, imports, runner_settings};
use crate::repair::halt::Result;
use crate::repair::runner::Runner;

impl Trial<'_> {
    pub fn of_test(&self, runner: Runner) -> Result<Outcome> {
        let reach = self.reach_of_test(runner)?;
        let setups = runner_settings::stand_ins(runner, &self.session.repo.top, &self.kept);
        let has_way = || way_to_app::of(self, runner, setups.iter().map(|it| &it.0)).is_some();
        if reach != Reach::Shown || self.address.was_called() || has_way() {
            return Ok(reach.into());
        }
        // An absolute path may be that of a file which the app has written.
        let has_lead = self.imports_the_real_code(runner)?
            || self.names_a_page_or_a_query()
            || self.text.split(['"', '\'']).any(|it| it.starts_with('/') && it.len() > 1);
        Ok(Outcome::Fails { has_lead })
    }

    /// Or a template: a file of the app that the test has a library run.
    fn names_a_page_or_a_query(&self) -> bool {
        let is_no_script = |it: &Path| {
            disabled_code::remark(it).is_none() || it.extension().is_some_and(|it| it == "sql")
        };
        let mut named = self.app.iter().filter(|it| is_named_in(&self.text, it));
        named.any(|it| !disabled_code::is_data(it) && is_no_script(it))
    }

    fn reach_of_test(&self, runner: Runner) -> Result<Reach> {
        if self.imports_the_real_code(runner)? {
            return Ok(Reach::Shown);
        }
        let (real, folder) = (&self.session.repo.top, &self.folder);
        self.add_the_app()?;
        folder.empty_packages_around(&self.own)?;
        folder.write(runner_settings::without_server(real, &self.kept))?;

        let (host, variables) = (self.host(|_| ())?, self.variables());
        let file = host.root().join(&self.case.test_file);
        let passes = |test: &str| -> Result<bool> {
            folder.write(vec![(self.own.clone(), test.to_owned())])?;
            Ok(host.run_external(runner, &file, &variables)?.passed())
        };
        let outcome = || -> Result<Option<Reach>> {
            if passes(&self.text)? {
                return Ok(Some(Reach::Never));
            }
            Ok(passes(runner_settings::empty_test(runner))?.then_some(Reach::Shown))
        };
        if let Some(reach) = outcome()? {
            return Ok(reach);
        }
        // A setup file that imports the app fails every test, even an empty one.
        let stand_ins = runner_settings::stand_ins(runner, real, &self.kept);
        let way = way_to_app::of(self, runner, stand_ins.iter().map(|it| &it.0));
        let retried = if stand_ins.is_empty() {
            None
        } else {
            folder.write(stand_ins).and_then(|()| outcome())?
        };
        Ok(self.judge_by_text(runner, retried, way))
    }

    /// The test may have failed only for want of its settings, so its text has to bear the trial out.
    fn judge_by_text(&self, runner: Runner, retried: Option<Reach>, way: Option<Way>) -> Reach {
        let why = format!(
            "{runner}'s settings need the app, and the test neither imports the app's code nor uses \
             its address"
        );
        match (retried, way) {
            (Some(Reach::Never), _) => Reach::Never,
            (Some(_), Some(_)) => Reach::Shown,
            (None, Some(Way::Direct)) => {
                self.session.note(&format!(
                    "{}: {runner} runs no test at all without the app, so only its text shows that \
                     this one reaches the app; read {}",
                    self.case.id,
                    self.case.test_file.display()
                ));
                Reach::Shown
            }
            (Some(_), None) => Reach::Doubtful(why),
            (None, _) => Reach::Unseen(why),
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
