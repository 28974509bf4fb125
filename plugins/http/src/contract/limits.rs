//! Tells chaos what the document allows for each input of a request.

use serde_json::Value;
use uat_openapi::{Kind, Location, View};
use uat_plugin_api::request::{CLOSE, Field, HttpRequest, InputLimits, OPEN};
use url::Url;

use super::Contract;
use super::text::field_of;
use crate::media_type::FORM;

/// Chaos varies no more of a list's items.
const LIST_ITEMS: usize = 3;

impl Contract {
    pub fn input_limits(&self, request: &HttpRequest, base: Option<&Url>) -> Vec<InputLimits> {
        let (document, app_path) = (&self.document, base.map_or("", Url::path));
        let path = path_of(&request.url, app_path.trim_end_matches('/'));
        let Some(found) = document.find(&request.method, &path, app_path) else {
            return Vec::new();
        };
        let mut all = Vec::new();
        for parameter in &found.operation.parameters {
            let schemas: Vec<_> = parameter.schema.iter().map(|it| document.view(it)).collect();
            let mut segments = found.operation.path.rsplit('/');
            let from_the_end = segments.position(|it| it == format!("{{{}}}", parameter.name));
            let slashes =
                from_the_end.and_then(|it| request.url.matches('/').count().checked_sub(it));
            match (parameter.location, slashes) {
                (Location::Query, _) => {
                    all.push(limits("query", &parameter.name, parameter.required, &schemas, false));
                }
                (Location::Path, Some(at)) => {
                    all.push(limits("path", &at.to_string(), false, &schemas, false));
                }
                _ => {}
            }
        }
        let schema_for = |fits: &dyn Fn(&str) -> bool| {
            let media = found.operation.body.iter().flat_map(|it| &it.content);
            let media = media.filter(|it| fits(&it.range) || it.range == "*/*");
            media
                .filter_map(|it| Some(document.view(it.schema.as_ref()?)))
                .take(1)
                .collect::<Vec<_>>()
        };
        if let Some(json) = &request.json {
            in_json(json, "", &schema_for(&|it| it.ends_with("json")), &mut all);
        }
        in_fields("form", &request.form, &schema_for(&|it| it == FORM), &mut all);
        let multipart = schema_for(&|it| it.starts_with("multipart/"));
        in_fields("multipart", &request.multipart, &multipart, &mut all);
        all.retain(|it| *it != InputLimits::new(&it.part, &it.name));
        all
    }
}

/// The path that a URL with placeholders leads to. Each stands for some segment, or at the start
/// for the app's URL.
fn path_of(url: &str, app_path: &str) -> String {
    let from_slash = |text: &str| text.find('/').map_or("/", |at| &text[at..]).to_owned();
    let path = match url.split_once("://") {
        Some((_, rest)) => from_slash(rest),
        None if url.starts_with(OPEN) => [app_path, &from_slash(url)].concat(),
        None => [app_path, "/", url.trim_start_matches('/')].concat(),
    };
    path.split(OPEN)
        .map(|it| it.split_once(CLOSE).map_or(it.into(), |(_, rest)| format!("0{rest}")))
        .collect()
}

/// The schemas of an object's field, and whether it is required.
fn field<'d>(objects: &[View<'d>], name: &str) -> (Vec<View<'d>>, bool) {
    let all: Vec<_> = objects.iter().flat_map(|it| it.alternatives()).collect();
    let mut required = all.iter().flat_map(|it| it.items_of("required"));
    let is_required = required.any(|it| it.node.as_str() == Some(name));
    (all.iter().filter_map(|it| field_of(*it, name)).collect(), is_required)
}

fn in_fields(part: &str, fields: &[Field], objects: &[View], all: &mut Vec<InputLimits>) {
    for Field { name, .. } in fields {
        let (schemas, required) = field(objects, name);
        all.push(limits(part, name, required, &schemas, false));
    }
}

fn in_json(value: &Value, pointer: &str, schemas: &[View], all: &mut Vec<InputLimits>) {
    let fields = value.as_object().into_iter().flatten().map(|(name, value)| {
        (name.replace('~', "~0").replace('/', "~1"), value, field(schemas, name))
    });
    let items =
        value.as_array().into_iter().flatten().take(LIST_ITEMS).enumerate().map(|(at, value)| {
            let lists = schemas.iter().flat_map(|it| it.alternatives());
            (at.to_string(), value, (lists.filter_map(|it| it.get("items")).collect(), false))
        });
    for (step, value, (schemas, required)) in fields.chain(items) {
        let pointer = format!("{pointer}/{step}");
        all.push(limits("json", &pointer, required, &schemas, value.is_array()));
        in_json(value, &pointer, &schemas, all);
    }
}

fn limits(part: &str, name: &str, required: bool, schemas: &[View], is_list: bool) -> InputLimits {
    let all: Vec<_> = schemas.iter().flat_map(|it| it.alternatives()).collect();
    let numbers = |keys: &[&str]| {
        let given = all.iter().flat_map(|schema| keys.iter().filter_map(|key| schema.get(key)));
        let number =
            |it: View| if let Kind::Number(it) = &it.node.kind { Some(it.clone()) } else { None };
        given.filter_map(number).collect::<Vec<_>>()
    };
    let lengths =
        numbers(if is_list { &["minItems", "maxItems"] } else { &["minLength", "maxLength"] });
    let listed = all.iter().flat_map(|it| it.items_of("enum").chain(it.get("const")));
    let mut limits = InputLimits::new(part, name);
    limits.required = required;
    limits.bounds = numbers(&["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"]);
    limits.lengths = lengths.iter().filter_map(serde_json::Number::as_u64).collect();
    limits.values = listed.map(|it| it.node.to_json()).collect();
    limits
}
