//! The uat.toml that `uat init` writes.

use uat_engine::project::detect::Detected;
use uat_engine::project::file::ProcessFile;
use uat_lang::source::{At, TextOr};
use uat_text::text::{clean, one_line};

use super::schema::Subject;
use super::toml_string;

const UNDETECTED: &str = r#"# No start command was found. Put yours in place of "auto", which keeps looking for one.
[app]
start = "auto"
# env = { PORT = "{{port}}" }  # {{port}} is a free port
# url = "http://localhost:3000"  # by default, wherever the app listens"#;

/// `recipes` is the recipe folder, if not the usual one.
pub fn text(app: Option<&Detected>, recipes: Option<&str>) -> String {
    let mut lines = vec![
        format!("#:schema ./{}", Subject::Config.file()),
        "# How uat runs this project. `uat run` starts the app, plays the recipes and stops it."
            .into(),
        String::new(),
    ];
    lines.extend(recipes.map(|folder| format!("recipes = [{}]\n", toml_string(folder))));
    lines.extend(app.map_or_else(|| vec![UNDETECTED.to_owned()], table));
    lines.join("\n") + "\n"
}

fn table(app: &Detected) -> Vec<String> {
    let comment = |text: &str| format!("# {}", one_line(&clean(text)));
    let mut lines = vec![comment(&format!("From {}.", app.source))];
    lines.extend(app.left_out.iter().map(|it| comment(&format!("Left out: {it}"))));
    lines.push("[app]".to_owned());

    let mut file = ProcessFile::default();
    file.fill(app);
    let string = |text: &Option<At<String>>| text.as_ref().map(|it| toml_string(it));
    let start = file.start.as_ref().and_then(|it| match &it.value {
        TextOr::Text(line) => Some(toml_string(line)),
        TextOr::Other(_) => None,
    });
    let env: Vec<_> =
        file.env.0.iter().map(|(name, it)| format!("{} = {}", name.value, it.value)).collect();
    let env = (!env.is_empty()).then(|| format!("{{ {} }}", env.join(", ")));
    let ready = file.ready.as_ref().and_then(|it| match &it.value {
        TextOr::Other(check) => string(&check.text),
        TextOr::Text(_) => None,
    });
    let ready = ready.map(|text| format!("{{ kind = \"command\", text = {text} }}"));
    let keys = [
        ("build", string(&file.build), "  # once a run, with no time limit"),
        ("prepare", string(&file.prepare), "  # before each start"),
        ("start", start, ""),
        ("stop", string(&file.stop), ""),
        ("url", string(&file.url), ""),
        ("env", env, "  # a free port; an app with a port of its own is found too"),
        ("ready", ready, "  # a command-line program is not started"),
        ("ready_timeout", string(&file.ready_timeout), ""),
    ];
    let line =
        |(key, value, remark): (_, Option<_>, _)| Some(format!("{key} = {}{remark}", value?));
    lines.extend(keys.into_iter().filter_map(line));
    if app.help.is_none() {
        lines.push(
            "# ready = \"/healthz\"  # asked until it answers; by default /healthz, then /".into(),
        );
    }
    lines
}
