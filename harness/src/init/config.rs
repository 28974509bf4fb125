//! The uat.toml that `uat init` writes.

use serde_json::{Value, json};
use uat_engine::project::detect::Detected;
use uat_engine::project::file::ProcessFile;
use uat_lang::recipe::write::Writer;
use uat_lang::source::{At, TextOr};

use super::schema::Subject;

/// `recipes` is the recipe folder, if not the usual one.
pub fn text(app: Option<&Detected>, recipes: Option<&str>) -> String {
    let mut config = Writer::default();
    config.schema(&format!("./{}", Subject::Config.file()));
    config.comment(
        "How uat runs this project. `uat run` starts the app, plays the recipes and stops it.",
    );
    if let Some(folder) = recipes {
        config.gap().key("recipes", [folder]);
    }
    config.gap();
    match app {
        Some(app) => detected(app, &mut config),
        None => undetected(&mut config),
    }
    config.text()
}

fn undetected(config: &mut Writer) {
    config
        .comment(r#"No start command was found. Put yours in place of "auto", which keeps looking for one."#)
        .table(&["app"])
        .key("start", "auto")
        .comment(r#"env = { PORT = "{{port}}" }  # {{port}} is a free port"#)
        .comment(r#"url = "http://localhost:3000"  # by default, wherever the app listens"#);
}

fn detected(app: &Detected, config: &mut Writer) {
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
        config.key("prepare", prepare).remark("before each start");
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
    if !file.env.0.is_empty() {
        let env = file.env.0.iter().map(|(name, it)| (name.as_str(), it.value.clone()));
        config
            .key("env", env.collect::<Value>())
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
    if app.help.is_none() {
        config.comment(
            r#"ready = "/healthz"  # asked until it answers; by default /healthz, then /"#,
        );
    }
}
