//! The tester's page: one file that holds the sheet as JSON, and the scripts that show it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use uat_lang::recipe::file::Language;
use uat_lang::source::At;

use super::markup::Markup;
use super::sheet::only_if;
use super::{Sheet, Step, TesterRun};

const PAGE: &str = include_str!("page.html");
const STYLES: [&str; 2] = [include_str!("page.css"), include_str!("step.css")];
/// Joined into one module, each after those that it imports.
const SCRIPTS: [&str; 13] = [
    uat_report::DOM_SCRIPT,
    include_str!("data.js"),
    include_str!("words.js"),
    include_str!("run.js"),
    include_str!("storage.js"),
    include_str!("session.js"),
    include_str!("parts.js"),
    include_str!("check.js"),
    include_str!("step.js"),
    include_str!("start.js"),
    include_str!("finish.js"),
    include_str!("progress.js"),
    include_str!("main.js"),
];

/// `app` is where the tester plays, if not where the recipe says. A served page is given the
/// `runs` of the results folder, to go on with; any other makes no request at all.
pub fn render(sheet: &Sheet, app: Option<&str>, runs: Option<&[TesterRun]>) -> String {
    let lines = SCRIPTS.iter().flat_map(|script| script.lines());
    let script = lines.filter(|line| !line.starts_with("import ")).collect::<Vec<_>>().join("\n");
    let file = &sheet.recipe.file;
    // Every second piece of the page is the name of a slot.
    let pieces = PAGE.split("@@").enumerate().map(|(index, piece)| match piece {
        _ if index % 2 == 0 => piece.to_owned(),
        "language" => if file.language == Language::Fr { "fr" } else { "en" }.to_owned(),
        "title" => html_escape::encode_text(&file.title.value).into_owned(),
        "policy" => format!(
            "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; \
             style-src 'unsafe-inline'; script-src 'sha256-{}'; connect-src '{}'",
            STANDARD.encode(Sha256::digest(&script)),
            if runs.is_some() { "self" } else { "none" },
        ),
        "style" => format!("<style>\n{}</style>", STYLES.concat()),
        // With no `<` in it, nothing can end its `<script>` element.
        "data" => data(sheet, app, runs).to_string().replace('<', r"\u003c"),
        "script" => script.clone(),
        slot => unreachable!("page.html has no slot {slot}"),
    });
    pieces.collect()
}

/// What `data.js` reads. Only what is named here gets into the page.
fn data(sheet: &Sheet, app: Option<&str>, runs: Option<&[TesterRun]>) -> Value {
    let file = &sheet.recipe.file;
    json!({
        "id": sheet.id(),
        "fingerprint": sheet.fingerprint,
        "title": file.title.value,
        "subtitle": file.subtitle,
        "product": file.product,
        "versions": file.versions,
        "environment": file.environment.as_ref().and_then(|it| it.name.as_ref()),
        "url": app.or(sheet.recipe.fallback_url()).and_then(link),
        "estimate": file.estimate.as_deref(),
        "after": file.after.0.iter().map(|id| &id.value).collect::<Vec<_>>(),
        "intro": html(&file.intro.0),
        "warnings": html(&file.warnings.0),
        "notes": html(&file.notes.0),
        "closing": html(&file.closing.text.0),
        "steps": sheet.steps.iter().map(|it| step(it, file.language)).collect::<Vec<_>>(),
        "served": runs.is_some(),
        "runs": runs.unwrap_or_default(),
    })
}

fn step(step: &Step, language: Language) -> Value {
    let script = step.case.script.as_deref();
    let condition = step.case.block.as_ref().and_then(|it| only_if(it, language));
    let condition = condition.map(|it| html_escape::encode_text(&it).into_owned());
    let actions = html(script.map(|it| &it.actions[..]).unwrap_or_default());
    let lines = step.lines.iter().map(|(letter, text)| {
        json!({ "letter": letter, "text": text, "html": Markup::parse(text).html })
    });
    json!({
        "id": step.id,
        "title": step.case.info.title,
        "duration": script.and_then(|it| it.duration.as_deref()),
        "writes": step.case.writes,
        "optional": step.case.optional,
        "checked": !step.verify.is_empty(),
        "warning": script.and_then(|it| it.warning.as_ref()).map(|it| Markup::parse(it).html),
        "places": html(script.map(|it| &it.places[..]).unwrap_or_default()),
        "actions": condition.into_iter().chain(actions).collect::<Vec<_>>(),
        "lines": lines.collect::<Vec<_>>(),
    })
}

fn html(texts: &[At<String>]) -> Vec<String> {
    texts.iter().map(|text| Markup::parse(text).html).collect()
}

/// A web address without its password; nothing for any other kind of URL.
fn link(url: &str) -> Option<String> {
    let mut url = url::Url::parse(url).ok().filter(|it| matches!(it.scheme(), "http" | "https"))?;
    url.set_password(None).ok()?;
    Some(url.into())
}
