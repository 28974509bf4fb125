//! Lays a draft out as TOML, as a person would write it.

use serde_json::{Map, Value, json};
use uat_lang::check::says_secret;
use uat_lang::recipe::MANUAL;
use uat_lang::recipe::write::{Writer, fits, literal};
use uat_text::text::one_line;

use crate::draft::{Auth, Body, Case, Part, Recipe, Request, Untranslated};
use crate::json_body;
use crate::names::{self, Unique};

type Table = Map<String, Value>;

pub fn toml(recipe: &Recipe) -> String {
    let mut writer = Writer::default();
    comments(&mut writer, &recipe.comments);
    let title = if recipe.title.trim().is_empty() { &recipe.id } else { &recipe.title };
    writer.gap().key("id", &*recipe.id).key("title", one_line(title.trim()));
    let vars = Value::from(recipe.vars.clone());
    if !fits("vars", &vars) {
        writer.table(&["vars"]).keys(&vars);
    } else if !recipe.vars.is_empty() {
        writer.key("vars", vars);
    }
    if let Some(tool) = recipe.like {
        writer.table(&["verifiers", "http"]).key("like", tool);
    }
    let mut ids = Unique::without(&["setup", "teardown"], '-');
    for case in &recipe.cases {
        step(&mut writer, case, recipe.has_stories, &mut ids);
    }
    writer.text()
}

fn comments(writer: &mut Writer, lines: &[String]) {
    for line in lines.iter().flat_map(|it| it.lines()).filter(|it| !it.trim().is_empty()) {
        writer.comment(line.trim_end());
    }
}

fn step(writer: &mut Writer, case: &Case, is_story: bool, ids: &mut Unique) {
    let (list, title_key) = if is_story { ("stories", "text") } else { ("steps", "title") };
    let title = match (case.title.trim(), &case.request) {
        ("", Some(request)) => request_title(&request.method, &request.target),
        ("", None) => "A request that is not translated".into(),
        (title, _) => title.to_owned(),
    };
    let name = if case.id.is_empty() { &title } else { &case.id };
    comments(writer.gap(), &case.comments);
    let id = if is_story { name.clone() } else { names::id(name, "step") };
    writer.item(&[list]).key("id", ids.take(&id));
    writer.key(title_key, one_line(&title));
    if !case.vars.is_empty() {
        writer.key("vars", case.vars.clone());
    }
    for (name, value) in &case.keys {
        writer.wrapped(name, value);
    }
    let pause = (case.pause_ms > 0).then(|| {
        let seconds = format!("{}.{:03}", case.pause_ms / 1000, case.pause_ms % 1000);
        let seconds = seconds.trim_end_matches('0').trim_end_matches('.');
        json!({ "kind": "command", "text": format!("sleep {seconds}") })
    });
    let request = case.request.iter().flat_map(|it| with_repeats(it, case));
    let checks: Vec<Value> =
        pause.into_iter().chain(request).chain(case.untranslated.iter().map(manual)).collect();
    match &checks[..] {
        [only] if fits("scenario", only) => drop(writer.key("scenario", only.clone())),
        all => {
            for check in all.iter().filter_map(Value::as_object) {
                writer.item(&[list, "scenario"]);
                for (name, value) in check {
                    writer.wrapped(name, value);
                }
            }
        }
    }
}

/// The method and the path, without the host and the query.
pub fn request_title(method: &str, target: &str) -> String {
    let target = target.split('?').next().unwrap_or_default();
    let after_scheme = target.split_once("://").map_or(target, |(_, rest)| rest);
    let path = match after_scheme.find('/') {
        Some(at) => &after_scheme[at..],
        None if target.contains("://") => "/",
        None => target,
    };
    format!("{method} {}", path.replace("{{", "{").replace("}}", "}"))
}

fn manual(left: &Untranslated) -> Value {
    let place = left.origin.place();
    let gap = if left.original.contains('\n') { "\n" } else { " " };
    let (why, original) = (&left.why, &left.original);
    let text = format!("Not translated from {}:{} ({why}):{gap}{original}", place.file, place.line);
    json!({ "kind": MANUAL, "text": literal(&text) })
}

fn with_repeats(request: &Request, case: &Case) -> Vec<Value> {
    let again = case.repeats.iter().map(|repeat| {
        let status = case.expect.iter().filter(|it| it.starts_with("status "));
        let expect = status.chain(&repeat.expect).cloned().collect();
        let mut check = http(request, &Case { expect, ..Case::default() });
        check.shift_insert(0, "if".into(), (&*repeat.condition).into());
        check
    });
    [http(request, case)].into_iter().chain(again).map(Value::from).collect()
}

fn http(request: &Request, case: &Case) -> Table {
    let Request { method, target, .. } = request;
    let target = without_spaces(target);
    let text = if method == "CURL" {
        request.target.clone()
    } else if request.curl.is_empty() {
        format!("{method} {target}")
    } else {
        format!("curl {} -g -X {method} '{}'", request.curl.join(" "), target.replace('\'', "%27"))
    };
    let mut check =
        Table::from_iter([("kind".into(), "http".into()), ("text".into(), text.into())]);
    let mut headers = request.headers.clone();
    let body =
        request.body.as_ref().map(|it| body(it, request.header("content-type"), &mut headers));
    let mut put = |name: &str, value: Value| {
        if value.as_object().is_none_or(|it| !it.is_empty()) {
            check.insert(name.into(), value);
        }
    };
    let mut headers = fields(&headers);
    for name in &request.without_headers {
        headers[name] = json!([]);
    }
    put("headers", headers);
    match &request.auth {
        Some(Auth::Bearer(token)) => put("auth", json!({ "bearer": token })),
        Some(Auth::Basic { username, password }) => {
            put("auth", json!({ "basic": { "username": username, "password": password } }));
        }
        None => {}
    }
    put("query", fields(&request.query));
    check.extend(body.map(|(name, value)| (name.to_owned(), value)));
    check.extend(request.keys.clone());
    match &case.expect[..] {
        [] => {}
        [only] => drop(check.insert("expect".into(), (&**only).into())),
        all => drop(check.insert("expect".into(), all.into())),
    }
    for capture in &case.captures {
        let key = if capture.secret || says_secret(&capture.name) { "secret" } else { "capture" };
        check.entry(key).or_insert_with(|| json!({}))[&capture.name] = match &capture.regex {
            Some(regex) => json!({ "path": capture.subject, "regex": regex }),
            None => (&*capture.subject).into(),
        };
    }
    check
}

/// A space would end the target, unless it is a placeholder's own.
fn without_spaces(target: &str) -> String {
    let encode = |text: &str| text.replace(' ', "%20");
    let piece = |piece: &str| match piece.rsplit_once("{{") {
        Some((text, inside)) if piece.ends_with("}}") => [&encode(text), "{{", inside].concat(),
        _ => encode(piece),
    };
    target.split_inclusive("}}").map(piece).collect()
}

/// The parameter for a body. A Content-Type that goes without saying is taken out of `headers`.
fn body(
    body: &Body,
    media_type: Option<&str>,
    headers: &mut Vec<(String, String)>,
) -> (&'static str, Value) {
    const JSON: &str = "application/json";
    let mut implies = |implied: &str| {
        headers
            .retain(|(name, value)| !name.eq_ignore_ascii_case("content-type") || value != implied);
    };
    match body {
        Body::Json(text) if let Some(value) = json_body::parameter(text) => {
            implies(JSON);
            ("json", value)
        }
        Body::Json(text) => {
            if media_type.is_none() {
                headers.push(("Content-Type".into(), JSON.into()));
            }
            ("body", (&**text).into())
        }
        Body::Text(text) => ("body", (&**text).into()),
        Body::Form(pairs) => {
            implies("application/x-www-form-urlencoded");
            ("form", fields(pairs))
        }
        Body::Multipart(parts) => {
            implies("multipart/form-data");
            let part = |(name, part): &(String, Part)| match part {
                Part::Text(text) => (name.clone(), Value::from(&**text)),
                Part::Table(table) => (name.clone(), table.clone().into()),
            };
            ("multipart", fields(&parts.iter().map(part).collect::<Vec<_>>()))
        }
        Body::File { path, template: false } => ("body", json!({ "file": path })),
        Body::File { path, template: true } => ("body", json!({ "file": path, "template": true })),
    }
}

/// A table in which a repeated name has a list.
fn fields<T: Clone + Into<Value>>(pairs: &[(String, T)]) -> Value {
    let mut table = Table::new();
    for (name, value) in pairs {
        let value = value.clone().into();
        match table.get_mut(name) {
            Some(Value::Array(items)) => items.push(value),
            Some(first) => *first = json!([first.take(), value]),
            None => drop(table.insert(name.clone(), value)),
        }
    }
    table.into()
}
