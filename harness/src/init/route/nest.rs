//! The GET routes of a Nest app: its prefix, a version, a controller's path and a method's.

use std::sync::LazyLock;

use regex::Regex;
use uat_engine::project::detect::sources::SourceFile;

use super::Route;
use super::mounts::{arguments, string, written_in};
use super::node::EXTENSIONS;
use crate::init::world::Variables;

pub fn routes(code: &[SourceFile], variables: &Variables) -> Vec<Route> {
    static GET: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^[ \t]*@Get\(").expect("it is valid"));
    let call = |name: &str| {
        let mut files = written_in(code, &EXTENSIONS);
        files.find_map(|it| Some(arguments(it.text.split_once(name)?.1)))
    };
    if call("RouterModule.register(").is_some() {
        return Vec::new();
    }
    let global = call(".setGlobalPrefix(").unwrap_or_default();
    let prefix = global.first().map_or(Some(""), |it| string(it).or_else(|| set_prefix(variables)));
    let excluded = global.get(1).copied().unwrap_or_default();
    let versioning = call(".enableVersioning(").map(|it| it.concat());

    let mut routes = Vec::new();
    for file in written_in(code, &EXTENSIONS) {
        let Some((before, class)) = file.text.split_once("@Controller(") else { continue };
        let class = class.split("@Controller(").next().unwrap_or_default();
        let options = arguments(class).concat();
        let base = if options.is_empty() {
            Some("")
        } else {
            string(&options).or_else(|| field(&options, "path"))
        };
        let (Some(base), Some(version)) = (base, version(versioning.as_deref(), &options)) else {
            continue;
        };
        let head = class.split_once("class ").map_or("", |it| it.0);
        for get in GET.find_iter(class) {
            let given = arguments(&class[get.end()..]);
            let Some(own) = given.first().map_or(Some(""), |it| string(it)) else { continue };
            let path = join(&[base, own]);
            let is_excluded =
                excluded.split(['"', '\'']).skip(1).step_by(2).any(|it| join(&[it]) == path);
            // The decorators that stand with this one.
            let above = class[..get.start()].rsplit("\n\n").next().unwrap_or_default();
            let below = class[get.end()..].split(" {\n").next().unwrap_or_default();
            let has = |text: &str| [before, head, above, below].iter().any(|it| it.contains(text));
            if let Some(prefix) =
                if is_excluded { Some("") } else { prefix }.filter(|_| !has("@Version("))
            {
                routes.push(Route {
                    path: join(&[prefix, &version, &path]),
                    is_guarded: has("@UseGuards("),
                });
            }
        }
    }
    routes
}

/// The prefix that the environment gives, if one variable is about that.
fn set_prefix(variables: &Variables) -> Option<&str> {
    let names = ["API_PREFIX", "GLOBAL_PREFIX", "APP_PREFIX"];
    let mut found = variables.iter().filter(|it| names.iter().any(|name| it.name.ends_with(name)));
    let only = found.next().filter(|_| found.next().is_none())?;
    Some(only.value()).filter(|it| !it.is_empty())
}

/// A controller's part of the path under these options of `enableVersioning`, if it can be known.
fn version(versioning: Option<&str>, controller: &str) -> Option<String> {
    let Some(versioning) = versioning else { return Some(String::new()) };
    let given = [(controller, "version"), (versioning, "defaultVersion")];
    match given.into_iter().find(|(options, name)| options.contains(&format!("{name}:"))) {
        None => Some(String::new()),
        Some(_)
            if !versioning.is_empty() && !versioning.contains("URI")
                || versioning.contains("prefix") =>
        {
            None
        }
        Some((options, name)) => Some(format!("v{}", field(options, name)?)),
    }
}

/// The string that an object literal has under `name`.
fn field<'a>(object: &'a str, name: &str) -> Option<&'a str> {
    string(object.split_once(&format!("{name}:"))?.1.split([',', '}']).next()?.trim())
}

fn join(parts: &[&str]) -> String {
    let words: Vec<_> =
        parts.iter().flat_map(|it| it.split('/')).filter(|it| !it.is_empty()).collect();
    format!("/{}", words.join("/"))
}
