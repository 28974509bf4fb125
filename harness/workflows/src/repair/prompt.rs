//! The prompts: built-in templates, each of which a file of the same name can replace.

use std::collections::BTreeMap;
use std::path::Path;

use minijinja::{Environment, UndefinedBehavior, Value};
use uat_lang::check::did_you_mean;
use uat_lang::source::{Diagnostic, read_text};

use super::halt::{Halt, Result};

const BUILT_IN: [(&str, &str); 7] = [
    ("discover.md", include_str!("prompts/discover.md")),
    ("chaos.md", include_str!("prompts/chaos.md")),
    ("red.md", include_str!("prompts/red.md")),
    ("green.md", include_str!("prompts/green.md")),
    ("plan-format.md", include_str!("prompts/plan-format.md")),
    ("recipe-format.md", include_str!("prompts/recipe-format.md")),
    ("signs.md", include_str!("prompts/signs.md")),
];

/// What a template may use. One that does not apply to its phase is empty.
const VARIABLES: [&str; 16] = [
    "mission",
    "url",
    "plan",
    "guide_file",
    "guide",
    "screenshots",
    "stories",
    "signs",
    "id",
    "title",
    "case",
    "test_file",
    "runner",
    "test_output",
    "regression",
    "failure",
];

pub struct Prompts(Vec<(&'static str, String)>);

impl Prompts {
    /// Reads the overrides in `folder`, and tries every template.
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let mut prompts = Self(BUILT_IN.map(|(name, text)| (name, text.to_owned())).into());
        if let Some(folder) = folder {
            prompts.replace_from(folder)?;
        }
        for (name, _) in BUILT_IN {
            prompts.render(name, [])?;
            prompts.render(name, VARIABLES.map(|it| (it, it.to_owned())))?;
        }
        Ok(prompts)
    }

    fn replace_from(&mut self, folder: &Path) -> Result<()> {
        let unreadable = |path: &Path, error| {
            Diagnostic::error(format!("[loop] prompts: cannot read {}: {error}", path.display()))
        };
        for entry in folder.read_dir().map_err(|error| unreadable(folder, error))?.flatten() {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            if let Some((_, text)) = self.0.iter_mut().find(|(known, _)| *known == name) {
                *text = read_text(&path).map_err(|error| unreadable(&path, error))?;
            } else if let Some(help) = did_you_mean(&name, BUILT_IN.map(|it| it.0)) {
                return Err(Halt::refusal(format!("{} replaces no prompt", path.display()), help));
            }
        }
        Ok(())
    }

    pub fn render(
        &self,
        name: &str,
        values: impl IntoIterator<Item = (&'static str, String)>,
    ) -> Result<String> {
        let blanks = VARIABLES.map(|it| (it, String::new()));
        let context: BTreeMap<_, _> = blanks.into_iter().chain(values).collect();
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        let rendered = self
            .0
            .iter()
            .try_for_each(|(name, text)| environment.add_template(name, text.as_str()))
            .and_then(|()| environment.get_template(name)?.render(Value::from(context)));
        rendered.map_err(|error| {
            let help = format!("the variables are {}", VARIABLES.join(", "));
            Halt::refusal(format!("a prompt template is invalid: {error}"), help)
        })
    }
}
