//! The uat.toml that `uat init` writes.

use serde_json::{Value, json};
use uat_engine::project::detect::Undetected;
use uat_engine::project::file::ProcessFile;
use uat_lang::recipe::write::Writer;
use uat_lang::source::{At, TextOr};

use super::schema::Subject;
use super::survey::Survey;
use super::world::{DotenvFile, World};

/// `recipes` is the recipe folder, if not the usual one.
pub fn text(survey: Result<&Survey, &Undetected>, recipes: Option<&str>) -> String {
    let mut config = Writer::default();
    config.schema(&format!("./{}", Subject::Config.file()));
    config.comment(
        "How uat runs this project. `uat run` starts the app, plays the recipes and stops it.",
    );
    if let Some(folder) = recipes {
        config.gap().key("recipes", [folder]);
    }
    let survey @ Survey { world, openapi, .. } = match survey {
        Ok(survey) => survey,
        Err(tried) => {
            undetected(tried, config.gap());
            return config.text();
        }
    };
    for note in &world.notes {
        config.comment(&format!("Note: {note}"));
    }
    if let Some(place) = openapi {
        config.comment(&format!("The app's OpenAPI document is at {place}."));
        config.comment("To hold every exchange to it, see `uat guide contracts`.");
    }
    env_file(&world.dotenv_files, &mut config);
    app(world, survey.health_route(), config.gap());
    for (offer, sign) in &world.services {
        config.table(&["services", offer.name]).remark(&format!("from {sign}"));
        config.key("use", offer.usage);
    }
    config.text()
}

/// The developer's own file may be missing on another machine.
fn env_file(files: &[DotenvFile], config: &mut Writer) {
    let entry = |file: &DotenvFile| {
        if file.is_example {
            json!(file.name)
        } else {
            json!({ "path": file.name, "required": false })
        }
    };
    if !files.is_empty() {
        config.gap().key("env_file", files.iter().map(entry).collect::<Value>());
    }
}

fn undetected(tried: &Undetected, config: &mut Writer) {
    for doubt in tried.0.iter().filter(|it| !it.ends_with("no such file")) {
        config.comment(&format!("Tried {doubt}"));
    }
    config
        .comment(r#"No start command was found. Put yours in place of "auto", which keeps looking for one."#)
        .table(&["app"])
        .key("start", "auto")
        .comment(r#"env = { PORT = "{{port}}" }  # {{port}} is a free port"#)
        .comment(r#"url = "http://localhost:3000"  # by default, wherever the app listens"#);
}

fn app(world: &World, ready: Option<&str>, config: &mut Writer) {
    let app = &world.app;
    config.comment(&format!("From {}.", app.source));
    for line in &app.left_out {
        config.comment(&format!("Left out: {line}"));
    }
    config.table(&["app"]);

    let mut file = ProcessFile::default();
    file.fill(app);
    let string = |text: &Option<At<String>>| text.as_ref().map(|it| json!(it.value));
    if let Some(build) = string(&file.build) {
        config.key("build", build).remark("once a run, with no time limit");
    }
    if let Some(prepare) = string(&file.prepare) {
        let source = world.prepare_source.as_ref().map(|it| format!("; from {it}"));
        config
            .key("prepare", prepare)
            .remark(&format!("before each start{}", source.unwrap_or_default()));
    }
    if let Some(At { value: TextOr::Text(line), .. }) = &file.start {
        config.key("start", line.as_str());
    }
    if let Some(stop) = string(&file.stop) {
        config.key("stop", stop);
    }
    if let Some(url) = string(&file.url) {
        config.key("url", url);
    }
    let ports = file.env.0.iter().map(|(name, it)| (name.as_str(), it.value.clone()));
    let env: Value =
        ports.chain(world.env.iter().map(|(name, it)| (name.as_str(), json!(it)))).collect();
    if !file.env.0.is_empty() && world.env.is_empty() {
        config
            .key("env", env.clone())
            .remark("a free port; an app with a port of its own is found too");
    }
    if let Some(At { value: TextOr::Other(check), .. }) = &file.ready
        && let Some(text) = string(&check.text)
    {
        config
            .key("ready", json!({ "kind": "command", "text": text }))
            .remark("a command-line program is not started");
    }
    if let Some(timeout) = string(&file.ready_timeout) {
        config.key("ready_timeout", timeout);
    }
    if let Some(path) = ready.filter(|_| app.help.is_none()) {
        config.key("ready", path).remark("asked until it answers");
    } else if app.help.is_none() {
        config.comment(
            r#"ready = "/healthz"  # asked until it answers; by default /healthz, then /"#,
        );
    }
    if !world.env.is_empty() {
        config.gap().table(&["app", "env"]).keys(&env);
    }
}
