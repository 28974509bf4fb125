//! The variables of `--env`: JetBrains' http-client.env.json, or REST Client's settings.

use serde_json::{Map, Value};
use uat_lang::source::{self, Diagnostic, Diagnostics};

use crate::Context;

const SHARED: &str = "$shared";

/// The values as the file has them.
pub fn read(context: &Context) -> Result<Map<String, Value>, Diagnostics> {
    let Some(file) = &context.env else { return Ok(Map::new()) };
    let tree = source::parse_data(file)?;
    let all = tree.get("rest-client.environmentVariables").unwrap_or(&tree).to_json();
    let Some(all) = all.as_object().filter(|it| it.values().all(Value::is_object)) else {
        let error =
            Diagnostic::error(format!("{} has no environments for a .http file", file.name));
        return Err(error.help(r#"it looks like { "dev": { "host": "…" } }"#).into());
    };
    let names: Vec<_> = all.keys().map(String::as_str).filter(|it| *it != SHARED).collect();
    let listing = || format!("pass --env-name with one of: {}", names.join(", "));
    let chosen = match (context.env_name.as_deref(), &names[..]) {
        (Some(name), _) if names.contains(&name) => name,
        (Some(name), _) => {
            let error = Diagnostic::error(format!("{} has no environment `{name}`", file.name));
            return Err(error.help(listing()).into());
        }
        (None, []) => SHARED,
        (None, [only]) => only,
        (None, _) => {
            let error = Diagnostic::error(format!("{} has several environments", file.name));
            return Err(error.help(listing()).into());
        }
    };
    let layers = [SHARED, chosen].into_iter().filter_map(|it| all.get(it)?.as_object());
    Ok(layers.flatten().map(|(name, value)| (name.clone(), value.clone())).collect())
}
