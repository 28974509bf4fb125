//! The requests that a project's recipes send, as far as their files tell.

use std::sync::Arc;

use uat_engine::plan::{Depth, Plan, Prepared, Selection};
use uat_engine::project::{Project, Suite};
use uat_lang::source::Diagnostics;
use uat_plugin_api::request::{CLOSE, OPEN};

use super::marked;
use super::translator::Translator;

/// Each one's method and path. A placeholder within the path reads as `_`.
pub fn requests(project: &Arc<Project>) -> Result<Vec<(String, String)>, Diagnostics> {
    let mut found = Diagnostics::default();
    let suite = Suite::load_or_empty(project, &[], &mut found);
    found.bail()?;
    // Its only complaint could be that there are no cases.
    let plan = Plan::new(&suite, &Selection::default(), &mut Diagnostics::default());
    if plan.cases().next().is_none() {
        return Ok(Vec::new());
    }
    let prepared = Prepared::new(project, &plan, &[], Depth::Kinds, &mut found)?;
    let mut translator = Translator::new(&prepared)?;
    let mut sent = Vec::new();
    for case in plan.cases() {
        for check in case.checks().filter(|it| !it.is_manual()) {
            let request = translator.step(check, case)?.request;
            sent.extend(request.and_then(|it| Some((it.method.clone(), path(&it.url)?))));
        }
    }
    Ok(sent)
}

fn path(url: &str) -> Option<String> {
    let is_whole = url.starts_with(OPEN) || url.contains("://");
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let path = if is_whole { &rest[rest.find('/')? + 1..] } else { rest.trim_start_matches('/') };
    let blank = |path: String, name| path.replace(&format!("{OPEN}{name}{CLOSE}"), "_");
    Some(marked::names(path).fold(format!("/{path}"), blank))
}
