//! The variables of the dotenv files that `env_file` names.

mod parse;
mod secrets;
#[cfg(test)]
mod tests;
mod value;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use uat_lang::check::Masker;
use uat_lang::source::{self, At, Diagnostic, OneOrMany, Reporter, Source, TextOr};

use self::parse::Assignment;
use super::CONFIG_NAME;

/// Over how many lines `env_file` is looked for in a uat.toml that has mistakes.
const LONGEST_LIST: usize = 50;

/// `env_file`, as it is written.
pub type EnvFileList = OneOrMany<At<TextOr<EnvFileEntry>>>;

#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(rename = "EnvFile", deny_unknown_fields)]
pub struct EnvFileEntry {
    /// The dotenv file.
    path: String,
    /// False lets the file be missing.
    required: Option<bool>,
}

/// The environment that `uat` was started with, laid over the files.
#[derive(Debug, Default)]
pub struct Environment {
    /// Of all files, in order.
    assignments: Vec<Assignment>,
    /// What they come to, less the names that the real environment has.
    added: IndexMap<String, String>,
    /// Every file that is named, whether or not it exists.
    pub paths: Vec<PathBuf>,
    /// They are errors only for a command that starts the app or makes checks.
    pub missing: Vec<Diagnostic>,
    addresses: OnceLock<BTreeMap<String, String>>,
}

impl Environment {
    /// Gives the verifiers' processes this variable, whatever the real environment has.
    pub fn set(&mut self, name: &str, value: &str) {
        self.added.insert(name.to_owned(), value.to_owned());
    }

    /// No message quotes a file, since any line may hold a secret.
    pub(super) fn read(list: &EnvFileList, root: &Path, reporter: &mut Reporter) -> Self {
        let mut this = Self::default();
        for At { span, value: entry } in &list.0 {
            let (name, required) = match entry {
                TextOr::Text(path) => (path, true),
                TextOr::Other(entry) => (&entry.path, entry.required.unwrap_or(true)),
            };
            let path = root.join(name);
            match source::read_text(&path).map(|text| parse::assignments(&text)) {
                Ok(Ok(assignments)) => this.assignments.extend(assignments),
                Ok(Err(parse::Mistake { line, message, help })) => {
                    let message = format!("{name}:{line}: {message}");
                    reporter.error_with(*span, message, help.map(Into::into));
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    let help = "create it, or write { path = \"…\", required = false }";
                    let error = Diagnostic::error(format!("there is no file {name}")).help(help);
                    this.missing.extend(required.then(|| error.at(&reporter.origin(*span))));
                }
                Err(error) => reporter.error(*span, format!("cannot read {name}: {error}")),
            }
            this.paths.push(path);
        }
        this.added = evaluate(&this.assignments, &real, &mut |_, _| {});
        let too_long = this.added.iter().find(|(_, value)| value.len() > value::LONGEST);
        if let (Some((name, _)), Some(entry)) = (too_long, list.0.first()) {
            reporter.error(entry.span, format!("{name} is too long for an environment variable"));
        }
        this
    }

    /// As much as can be read of it, for a uat.toml that has mistakes.
    pub(super) fn salvaged(config: &Source, root: &Path) -> Self {
        let start = config.text.find("\nenv_file").map_or(0, |at| at + 1);
        let rest = &config.text[start..];
        // The shortest piece that parses, since the mistake may lie in any later line.
        let ends = rest.match_indices('\n').map(|it| it.0).chain([rest.len()]);
        let read = |end: usize| {
            let piece = Source::new(&config.path, CONFIG_NAME, rest[..end].trim_end().to_owned());
            let reporter = &mut Reporter::new(&piece);
            let list = source::deserialize(source::parse(&piece).ok()?.get("env_file")?, reporter)?;
            Some(Self::read(&list, root, reporter))
        };
        ends.take(LONGEST_LIST).find_map(read).unwrap_or_default()
    }

    /// What `{{env.NAME}}` gives.
    pub fn get(&self, name: &str) -> Option<String> {
        std::env::var(name).ok().or_else(|| self.added.get(name).cloned())
    }

    /// The few variables whose value may hold an address.
    pub(crate) fn addresses(&self) -> &BTreeMap<String, String> {
        self.addresses.get_or_init(|| {
            let real = std::env::vars_os().filter_map(|(name, value)| {
                Some((name.into_string().ok()?, value.into_string().ok()?))
            });
            let signs = ["://", "localhost:", "127.0.0.1:"];
            let all = real.chain(self.added());
            all.filter(|(_, value)| signs.iter().any(|it| value.contains(it))).collect()
        })
    }

    /// What to add to the environment of a child that has no `env` of its own.
    pub fn added(&self) -> Vec<(String, String)> {
        self.added.clone().into_iter().collect()
    }

    /// The same for a child with this `env`. It wins, also where a file refers to one of its names.
    pub fn under(&self, env: Vec<(String, String)>, masker: &Masker) -> Vec<(String, String)> {
        let own = |name: &str| env.iter().rfind(|(key, _)| key == name).map(|(_, it)| it.clone());
        let given = |name: &str| own(name).or_else(|| real(name));
        let mut learn = |name: &str, value: &str| secrets::learn(name, value, masker);
        evaluate(&self.assignments, &given, &mut learn).into_iter().chain(env).collect()
    }

    /// Teaches the masker its secrets: the overridden ones of a file too, since the app may read them.
    pub fn learn_secrets(&self, masker: &Masker) {
        for (name, value) in std::env::vars_os() {
            masker.add_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
        self.under(Vec::new(), masker);
        for Assignment { name, .. } in &self.assignments {
            secrets::learn(name, &real(name).unwrap_or_default(), masker);
        }
    }
}

/// The variables of one file, whatever the real environment has. The error quotes no value.
pub fn dotenv_values(path: &Path) -> Result<Vec<(String, String)>, String> {
    let text = source::read_text(path).map_err(|error| error.to_string())?;
    let assignments = parse::assignments(&text)
        .map_err(|mistake| format!("at line {}, {}", mistake.line, mistake.message))?;
    Ok(evaluate(&assignments, &|_| None, &mut |_, _| {}).into_iter().collect())
}

fn real(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
}

/// The last value of each name that is not `given`. `seen` hears of every assignment.
fn evaluate(
    assignments: &[Assignment],
    given: &dyn Fn(&str) -> Option<String>,
    seen: &mut dyn FnMut(&str, &str),
) -> IndexMap<String, String> {
    let mut values = IndexMap::<String, String>::new();
    for Assignment { name, value } in assignments {
        let value = value.expand(&|name| given(name).or_else(|| values.get(name).cloned()));
        seen(name, &value);
        if given(name).is_none() {
            values.insert(name.clone(), value);
        }
    }
    values
}
