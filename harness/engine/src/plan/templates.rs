//! Files whose placeholders are filled for a verifier: `{ file = "PATH", template = true }`, at any
//! depth of a check's parameters.

use std::path::Path;

use serde_json::Value;
use uat_lang::check::{NO_VARIABLES, Template, keeping_braces};
use uat_lang::recipe::Check;
use uat_lang::source::{Diagnostic, Located, Origin, Source, Span, display_name, read_text};
use uat_plugin_api::capability;

use super::Prepared;

impl Prepared {
    /// The templates that a check names by a literal path, each with the start of its file.
    pub fn templates_of(&self, check: &Check) -> Vec<Result<Located<Template>, Diagnostic>> {
        let mut templates = Vec::new();
        for (key, value) in check.params.iter().filter(|_| self.wants_templates(check)) {
            let written = value.render(&keeping_braces(NO_VARIABLES));
            for file in
                files_in(&written.unwrap_or_default()).into_iter().filter(|it| !it.contains("{{"))
            {
                let read = read(&self.project.root, file);
                templates.push(read.map_err(|why| Diagnostic::error(why).at(&key.origin)));
            }
        }
        templates
    }

    /// The templates that a check's filled `params` name, by their paths as they stand there.
    pub(crate) fn templates_in<'a>(
        &self,
        check: &Check,
        params: impl Iterator<Item = &'a Value>,
    ) -> Result<Vec<(String, Located<Template>)>, String> {
        let files = params.filter(|_| self.wants_templates(check)).flat_map(files_in);
        files.map(|file| Ok((file.to_owned(), read(&self.project.root, file)?))).collect()
    }

    fn wants_templates(&self, check: &Check) -> bool {
        self.description_of(&check.kind).is_some_and(|it| it.can(capability::FILE_PARTS))
    }
}

fn files_in(value: &Value) -> Vec<&str> {
    match (value, value["file"].as_str()) {
        (_, Some(file)) if value["template"] == true => vec![file],
        (Value::Array(items), _) => items.iter().flat_map(files_in).collect(),
        (Value::Object(fields), _) => fields.values().flat_map(files_in).collect(),
        _ => Vec::new(),
    }
}

/// All but the placeholders is sent as it is, line endings too.
fn read(root: &Path, file: &str) -> Result<Located<Template>, String> {
    let path = root.join(file);
    let name = display_name(&path, root);
    // This refuses a pipe and a huge file, and says where a file is not UTF-8.
    let text = read_text(&path).and_then(|_| std::fs::read(&path));
    let text = text.map_err(|error| format!("cannot read {name}: {error}"))?;
    let text = String::from_utf8(text)
        .map_err(|_| format!("cannot fill {name}: it is UTF-16; save it as UTF-8"))?;
    let value = Template::parse(&text);
    Ok(Located {
        value,
        origin: Origin { source: Source::new(&path, &name, text), span: Span::default() },
    })
}

/// Where a template first has a placeholder that opens with `name`.
pub(super) fn place_of(name: &str, template: &Located<Template>) -> Origin {
    let Origin { source, .. } = &template.origin;
    let mut places = source.text.match_indices(name).map(|(at, _)| at);
    let at =
        places.find(|at| source.text[..*at].trim_end_matches([' ', '\t', '(']).ends_with("{{"));
    Origin {
        source: source.clone(),
        span: at.map(|at| (at..at + name.len()).into()).unwrap_or_default(),
    }
}
