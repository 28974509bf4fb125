//! The environment variables that an app reads, or that its files set.

use std::sync::LazyLock;

use regex::Regex;
use uat_engine::project::detect::sources::SourceFile;

const NAME: &str = "[A-Z][A-Z0-9_]+";

#[derive(Debug, Default)]
pub struct Variables(Vec<Variable>);

#[derive(Debug, Default)]
pub struct Variable {
    pub name: String,
    /// What a dotenv file gives it. It may be a secret, so it is never written or shown.
    pub set_to: Option<String>,
    /// What the code or the compose file gives it otherwise.
    pub default: Option<String>,
    /// Whether the code was seen to read it.
    pub is_read: bool,
    /// Whether the app's settings cannot be made without it.
    pub is_required: bool,
}

impl Variable {
    /// Empty if nothing is known.
    pub fn value(&self) -> &str {
        let known = [&self.set_to, &self.default].into_iter().flatten();
        known.map(String::as_str).find(|it| !it.is_empty()).unwrap_or_default()
    }
}

impl Variables {
    pub fn iter(&self) -> impl Iterator<Item = &Variable> {
        self.0.iter()
    }

    pub fn entry(&mut self, name: &str) -> &mut Variable {
        let at = self.0.iter().position(|it| it.name == name).unwrap_or_else(|| {
            self.0.push(Variable { name: name.to_owned(), ..Variable::default() });
            self.0.len() - 1
        });
        &mut self.0[at]
    }

    fn note_read(&mut self, name: &str, default: Option<&str>) -> &mut Variable {
        let variable = self.entry(name);
        variable.is_read = true;
        let default = default.map(|it| it.trim_matches(['"', '\'']).to_owned());
        variable.default = variable.default.take().or(default);
        variable
    }

    pub fn read_code(&mut self, file: &SourceFile) {
        static READ: LazyLock<Regex> = LazyLock::new(|| {
            let callers = r"env|environ\.get|getenv|env\.\w+|env::var|config|(?:config|[cC]onfigService|Env)\.get\w*(?:<\w+>)?";
            let forms = [
                format!(r#"\b(?:(?:{callers})\(|(?:env|environ)\[)\s*["']({NAME})["']\]?\)?"#),
                format!(r"\benv\.({NAME})\b"),
                // A schema of the environment, as with Zod, Joi or envalid.
                format!(r"(?m)^[ \t]*({NAME}): *(?:z\.|Joi\.|(?:str|url|host|port|num|bool)\()"),
            ];
            let default = r#"(?:\s*(?:,|\|\||\?\?|or)\s*(?:default *= *)?("[^"\n]*"|'[^'\n]*'|\d+|[Tt]rue))?"#;
            Regex::new(&format!("(?:{}){default}", forms.join("|"))).expect("it is valid")
        });
        static UNPACKED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\{([^{}]*)\}\s*=\s*process\.env\b").expect("it is valid")
        });
        static IMPLIED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"dj_database_url\.config\(|\benv\.db(?:_url)?\(\s*(?:\)|default)")
                .expect("it is valid")
        });

        let is_comment =
            |line: &&str| ["#", "//"].iter().any(|it| line.trim_start().starts_with(it));
        let code = file.text.lines().filter(|it| !is_comment(it)).collect::<Vec<_>>().join("\n");
        // Flask's `app.config` is not the environment.
        let code = code.replace("app.config.get", "");
        for found in READ.captures_iter(&code) {
            if let Some(name) = (1..=3).find_map(|at| found.get(at)) {
                self.note_read(name.as_str(), found.get(4).map(|it| it.as_str()));
            }
        }
        for found in UNPACKED.captures_iter(&code) {
            for part in found[1].split(',') {
                let name = part.split([':', '=']).next().unwrap_or_default().trim();
                if !name.is_empty() && !name.starts_with('.') {
                    self.note_read(name, part.split_once('=').map(|it| it.1.trim()));
                }
            }
        }
        if IMPLIED.is_match(&code) {
            self.note_read("DATABASE_URL", None);
        }
        if code.contains("Settings") && file.path.extension().is_some_and(|it| it == "py") {
            self.read_settings_classes(&code);
        }
    }

    /// Each field of a Pydantic settings class is a variable.
    fn read_settings_classes(&mut self, code: &str) {
        static CLASS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^class \w+\([\w., ]*Settings[\w., ]*\):.*\n((?:[ \t].*\n?|\n)*)")
                .expect("it is valid")
        });
        static FIELD: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^    ([A-Za-z]\w*): *([^=\n]+?)(?: *= *(.+))?$").expect("it is valid")
        });
        static PREFIX: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"env_prefix *= *["'](\w*)"#).expect("it is valid"));
        for class in CLASS.captures_iter(code) {
            let prefix = PREFIX.captures(&class[1]).map(|it| it[1].to_owned()).unwrap_or_default();
            for field in FIELD.captures_iter(&class[1]) {
                let name = format!("{prefix}{}", &field[1]).to_uppercase();
                let default = field.get(3).map(|it| it.as_str());
                let is_required = default.is_none() && !field[2].contains(['[', '|']);
                self.note_read(&name, default.filter(|it| *it != "None")).is_required |=
                    is_required;
            }
        }
    }
}
