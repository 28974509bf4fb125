//! An OpenAPI document: a story for each operation that no recipe covers, from its examples.

use std::collections::HashSet;
use std::sync::Arc;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use uat_lang::source::{Diagnostics, Source};
use uat_openapi::{Credential, Document, Location, Media, Operation, Parameter, Schema};

use crate::draft::{Auth, Body, Case, Part, Recipe, Request, Why};
use crate::text::literal;
use crate::{Context, names};

pub fn read(source: &Arc<Source>, context: &Context) -> Result<Vec<Recipe>, Diagnostics> {
    let document = Document::read(&source.path, &context.root)?;
    let sent = context.requests.map(|read| read(&context.root)).transpose()?.unwrap_or_default();
    let covered = sent.iter().filter_map(|(method, path)| document.find(method, path, ""));
    let covered: HashSet<_> = covered.map(|it| &it.operation.name).collect();
    let stem = names::stem(source);
    let mut ids = names::Unique::without(&[""], '-');
    let mut recipes = Vec::<Recipe>::new();
    for operation in document.operations().iter().filter(|it| !covered.contains(&it.name)) {
        let title =
            operation.tags.first().map_or_else(|| names::title(&stem), |it| names::title(it));
        let at = recipes.iter().position(|it| it.title == title).unwrap_or_else(|| {
            let id =
                operation.tags.first().map_or_else(|| stem.clone(), |tag| format!("{stem} {tag}"));
            let comments = vec![format!(
                "Drafts from {}. Give them real values, and say what to expect.",
                source.name
            )];
            recipes.push(Recipe { id, title, comments, has_stories: true, ..Recipe::default() });
            recipes.len() - 1
        });
        let mut case = Draft { document: &document, recipe: &mut recipes[at] }.case(operation);
        case.id = ids.take(&names::id(&format!("{stem} {}", operation.name), "operation"));
        recipes[at].cases.push(case);
    }
    if let Some(first) = recipes.first_mut().filter(|_| !covered.is_empty()) {
        let (met, all) = (covered.len(), document.operations().len());
        first.notes.push(format!("recipes already cover {met} of the document's {all} operations"));
    }
    Ok(recipes)
}

struct Draft<'a> {
    document: &'a Document,
    recipe: &'a mut Recipe,
}

impl Draft<'_> {
    fn case(&mut self, operation: &Operation) -> Case {
        let title = operation.summary.clone().unwrap_or_else(|| operation.name.clone());
        let mut case = Case { title, ..Case::default() };
        match self.request(operation) {
            Ok(request) => case.request = Some(request),
            Err(why) => case.leave(&operation.origin, &operation.name, why),
        }
        let codes = operation.responses.iter().filter_map(|it| it.status.parse::<u16>().ok());
        let (good, other): (Vec<_>, Vec<_>) =
            codes.filter(|it| *it < 400).partition(|it| (200..300).contains(it));
        let has_range = operation.responses.iter().any(|it| it.status == "2XX");
        case.expect.extend(match &(if good.is_empty() { other } else { good })[..] {
            _ if has_range => None,
            [] => None,
            [only] => Some(format!("status == {only}")),
            several => Some(format!("status in {several:?}")),
        });
        case.assertions = case.expect.len();
        case
    }

    fn example(&self, written: Option<&Value>, schema: Option<&Schema>) -> Value {
        let made = || schema.map(|it| self.document.view(it).example());
        written.cloned().or_else(made).unwrap_or_else(|| "text".into())
    }

    fn request(&mut self, operation: &Operation) -> Result<Request, Why> {
        let mut request = Request { method: operation.method.clone(), ..Request::default() };
        let mut path = operation.path.clone();
        for parameter in
            operation.parameters.iter().filter(|it| it.required || it.location == Location::Path)
        {
            let values = spelt(
                parameter,
                &self.example(parameter.example.as_ref(), parameter.schema.as_ref()),
            )?;
            if parameter.location == Location::Path {
                let encoded = utf8_percent_encode(&values.join(","), NON_ALPHANUMERIC).to_string();
                let encoded = encoded
                    .replace("%2D", "-")
                    .replace("%2E", ".")
                    .replace("%5F", "_")
                    .replace("%2C", ",");
                path = path.replace(&format!("{{{}}}", parameter.name), &encoded);
            }
            for value in values {
                put(&mut request, parameter.location, &parameter.name, literal(&value));
            }
        }
        request.target = literal(&path);
        // A placeholder that opens the target is not added to a base URL that already has it.
        match operation.base_paths.first().filter(|it| !it.is_empty()) {
            Some(base)
                if *self.recipe.vars.entry("base").or_insert_with(|| literal(base).into())
                    == literal(base) =>
            {
                request.target.insert_str(0, "{{base}}");
            }
            base => request.target.insert_str(0, &literal(base.map_or("", |it| it))),
        }
        if !operation.security.iter().any(Vec::is_empty) {
            for credential in operation.security.first().into_iter().flatten() {
                self.sign(credential, &mut request)?;
            }
        }
        if let Some(body) = &operation.body {
            request.body = Some(self.body(&body.content, &mut request)?);
        }
        Ok(request)
    }

    fn sign(&mut self, credential: &Credential, request: &mut Request) -> Result<(), Why> {
        let mut secret = |name: &str| {
            let from = format!("API_{}", name.to_uppercase());
            self.recipe
                .notes
                .push(format!("`{name}` is read from the environment variable {from}"));
            self.recipe.vars.insert(name.into(), format!("{{{{env.{from}}}}}").into());
            format!("{{{{{name}}}}}")
        };
        match credential {
            Credential::Http(scheme) if scheme == "basic" => {
                request.auth = Some(Auth::Basic {
                    username: secret("username"),
                    password: secret("password"),
                });
            }
            Credential::Http(scheme) if scheme != "bearer" => {
                return Err(format!("uat does not sign in by {scheme}"));
            }
            Credential::Http(_) | Credential::Token => {
                request.auth = Some(Auth::Bearer(secret("token")));
            }
            Credential::ApiKey(location, name) => put(request, *location, name, secret("token")),
            Credential::Other => {
                return Err("its credentials belong in the verifier's settings".into());
            }
        }
        Ok(())
    }

    fn body(&self, content: &[Media], request: &mut Request) -> Result<Body, Why> {
        let media = content.iter().find(|it| it.range.ends_with("json")).or(content.first());
        let media = media.ok_or("its body has no media type")?;
        let example = self.example(media.example.as_ref(), media.schema.as_ref());
        let fields = || {
            let fields = example.as_object().into_iter().flatten();
            fields.flat_map(|(name, value)| {
                items(value).into_iter().map(|it| (literal(name), literal(&it)))
            })
        };
        let range = if media.range.contains('*') { "application/json" } else { &media.range };
        request.headers.push(("Content-Type".into(), literal(range)));
        Ok(match (range, &example) {
            _ if range.ends_with("json") => Body::Json(literal(&example.to_string())),
            ("application/x-www-form-urlencoded", _) => Body::Form(fields().collect()),
            ("multipart/form-data", _) if fields().next().is_some() => {
                Body::Multipart(fields().map(|(name, it)| (name, Part::Text(it))).collect())
            }
            (_, Value::String(text)) if media.example.is_some() || range.starts_with("text/") => {
                Body::Text(literal(text))
            }
            _ => return Err(format!("the document has no example of its {range} body")),
        })
    }
}

fn put(request: &mut Request, location: Location, name: &str, value: String) {
    match location {
        Location::Path => {}
        Location::Query => request.query.push((literal(name), value)),
        Location::Header => request.headers.push((literal(name), value)),
        Location::Cookie => {
            request.headers.push(("Cookie".into(), format!("{}={value}", literal(name))));
        }
    }
}

/// A list's items or a single value, as text.
fn items(value: &Value) -> Vec<String> {
    let text = |it: &Value| it.as_str().map_or_else(|| it.to_string(), String::from);
    value.as_array().map_or_else(|| vec![text(value)], |it| it.iter().map(text).collect())
}

/// The value of a parameter, once for each time that its name is sent.
fn spelt(parameter: &Parameter, value: &Value) -> Result<Vec<String>, Why> {
    let separator = match &*parameter.style {
        _ if parameter.is_json => return Ok(vec![value.to_string()]),
        style if value.is_object() || matches!(style, "matrix" | "label") => {
            return Err(format!("`{}` has the style {style}", parameter.name));
        }
        _ if parameter.explode && parameter.location == Location::Query => return Ok(items(value)),
        "spaceDelimited" => " ",
        "pipeDelimited" => "|",
        _ => ",",
    };
    Ok(vec![items(value).join(separator)])
}
