//! Reads the operations out of a document's `paths`.

use serde_json::Value;
use uat_lang::source::{Diagnostic, Kind, Origin};

use crate::{
    Credential, Location, Media, Operation, Parameter, RequestBody, Response, Schema, View,
};

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];
/// A server's variables multiply.
const MOST_BASE_PATHS: usize = 100;

type Read<T> = Result<T, Diagnostic>;

pub(crate) struct Reader<'d> {
    pub root: View<'d>,
    pub schema_count: usize,
}

impl Reader<'_> {
    pub fn operations(&mut self) -> Read<Vec<Operation>> {
        let mut operations = Vec::new();
        let Some(paths) = self.root.get("paths") else { return Ok(operations) };
        let paths = table(paths, "`paths`")?;
        for (path, written) in paths.entries().filter(|(path, _)| !path.starts_with("x-")) {
            if !path.starts_with('/') {
                let message = format!("the path `{path}` must start with a slash");
                return Err(Diagnostic::error(message).at(&paths.origin_of(path)));
            }
            let item = table(written, "a path")?;
            // A path may have operations beside its `$ref`.
            let beside = Some(written).filter(|it| it.identity() != item.identity());
            for item in beside.into_iter().chain([item]) {
                for (method, own) in item.entries().filter(|(key, _)| METHODS.contains(key)) {
                    operations.push(self.operation(path, method, item, own)?);
                }
            }
        }
        Ok(operations)
    }

    fn operation(&mut self, path: &str, method: &str, item: View, own: View) -> Read<Operation> {
        let (origin, own) = (item.origin_of(method), table(own, "an operation")?);
        let mut parameters: Vec<Parameter> = Vec::new();
        for written in item.items_of("parameters").chain(own.items_of("parameters")) {
            let new = self.request_parameter(table(written, "a parameter")?)?;
            parameters.retain(|it| (&it.name, it.location) != (&new.name, new.location));
            parameters.push(new);
        }
        parameters.retain(|it| {
            let is = |name| it.name.eq_ignore_ascii_case(name);
            it.location != Location::Header
                || !["accept", "content-type", "authorization"].into_iter().any(is)
        });
        let body = match own.get("requestBody") {
            Some(body) => {
                let body = table(body, "a `requestBody`")?;
                Some(RequestBody {
                    required: body.flag("required") == Some(true),
                    content: self.content(body)?,
                    origin: own.origin_of("requestBody"),
                })
            }
            None => None,
        };
        let mut responses = Vec::new();
        if let Some(all) = own.get("responses").map(|it| table(it, "`responses`")).transpose()? {
            for (status, response) in all.entries().filter(|(key, _)| !key.starts_with("x-")) {
                responses.push(self.response(status, response, all.origin_of(status))?);
            }
        }
        let servers = [own, item, self.root].into_iter().map(base_paths).find(|it| !it.is_empty());
        let security = if own.get("security").is_some() { own } else { self.root };
        let method = method.to_ascii_uppercase();
        Ok(Operation {
            name: format!("{method} {path}"),
            method,
            path: path.to_owned(),
            base_paths: servers.unwrap_or_else(|| vec![String::new()]),
            id: own.text("operationId").map(String::from),
            summary: own.text("summary").or(item.text("summary")).map(String::from),
            tags: own.items_of("tags").filter_map(|it| it.node.as_str()).map(Into::into).collect(),
            parameters,
            body,
            responses,
            security: security.items_of("security").map(credentials).collect::<Read<_>>()?,
            origin,
        })
    }

    fn response(&mut self, status: &str, written: View, origin: Origin) -> Read<Response> {
        let response = table(written, "a response")?;
        let mut headers = Vec::new();
        for (name, header) in response.entries_of("headers") {
            if !name.eq_ignore_ascii_case("content-type") {
                headers.push(self.parameter(name, Location::Header, table(header, "a header")?)?);
            }
        }
        let status = if status.len() == 3 { status.to_ascii_uppercase() } else { status.into() };
        Ok(Response { status, headers, content: self.content(response)?, origin })
    }

    fn request_parameter(&mut self, parameter: View) -> Read<Parameter> {
        let refuse = |message: &str| Diagnostic::error(message).at(&parameter.origin_of("in"));
        let name = parameter.text("name").ok_or_else(|| refuse("this parameter has no `name`"))?;
        let location = location(parameter)
            .ok_or_else(|| refuse("a parameter is `in` the path, query, header or cookie"))?;
        self.parameter(name, location, parameter)
    }

    fn parameter(&mut self, name: &str, location: Location, parameter: View) -> Read<Parameter> {
        let is_form = matches!(location, Location::Query | Location::Cookie);
        let style = parameter.text("style").unwrap_or(if is_form { "form" } else { "simple" });
        let media = self.content(parameter)?.into_iter().next();
        Ok(Parameter {
            name: name.to_owned(),
            location,
            required: parameter.flag("required") == Some(true),
            style: style.to_owned(),
            explode: parameter.flag("explode").unwrap_or(style == "form"),
            allows_empty: parameter.flag("allowEmptyValue") == Some(true),
            is_json: media.as_ref().is_some_and(|it| it.range.ends_with("json")),
            example: example(parameter).or_else(|| media.as_ref()?.example.clone()),
            schema: self.schema(parameter).or_else(|| media?.schema),
            origin: parameter.origin_of("name"),
        })
    }

    fn content(&mut self, owner: View) -> Read<Vec<Media>> {
        let Some(content) = owner.get("content") else { return Ok(Vec::new()) };
        let content = table(content, "`content`")?;
        let read = |(range, media): (&str, View)| {
            let media = table(media, "a media type")?;
            Ok(Media {
                range: range.split(';').next().unwrap_or_default().trim().to_ascii_lowercase(),
                written: range.to_owned(),
                schema: self.schema(media),
                example: example(media),
                origin: content.origin_of(range),
            })
        };
        content.entries().map(read).collect()
    }

    fn schema(&mut self, owner: View) -> Option<Schema> {
        let View { file, node, .. } = owner.get("schema")?;
        self.schema_count += 1;
        Some(Schema { number: self.schema_count - 1, file, node: node.clone() })
    }
}

/// What `written` comes to, which must be a table. A key with nothing after it counts as one.
fn table<'d>(written: View<'d>, what: &str) -> Read<View<'d>> {
    let view = written.resolved()?;
    if matches!(view.node.kind, Kind::Table(_) | Kind::Null) {
        return Ok(view);
    }
    let message = format!("{what} must be a table, and this is {}", view.node.type_name());
    Err(Diagnostic::error(message).at(&view.origin()))
}

fn location(owner: View) -> Option<Location> {
    match owner.text("in")? {
        "path" => Some(Location::Path),
        "query" => Some(Location::Query),
        "header" => Some(Location::Header),
        "cookie" => Some(Location::Cookie),
        _ => None,
    }
}

fn example(owner: View) -> Option<Value> {
    let named =
        || owner.entries_of("examples").find_map(|(_, it)| it.resolved().ok()?.get("value"));
    owner.get("example").or_else(named).map(|it| it.node.to_json())
}

fn credentials(requirement: View) -> Read<Vec<Credential>> {
    let credential = |(name, _): (&str, View)| {
        let scheme = requirement.components().and_then(|it| it.get("securitySchemes")?.get(name));
        let scheme = scheme.ok_or_else(|| {
            Diagnostic::error(format!("`components.securitySchemes` has no `{name}`"))
                .at(&requirement.origin_of(name))
        })?;
        let scheme = scheme.resolved()?;
        Ok(
            match (
                scheme.text("type"),
                scheme.text("scheme"),
                location(scheme),
                scheme.text("name"),
            ) {
                (Some("http"), Some(word), ..) => Credential::Http(word.to_ascii_lowercase()),
                (Some("apiKey"), _, Some(place), Some(name)) => {
                    Credential::ApiKey(place, name.into())
                }
                (Some("oauth2" | "openIdConnect"), ..) => Credential::Token,
                _ => Credential::Other,
            },
        )
    };
    requirement.entries().map(credential).collect()
}

/// The path of each server, for each value that its variables may have.
fn base_paths(owner: View) -> Vec<String> {
    let mut paths = Vec::new();
    for server in owner.items_of("servers") {
        let mut urls: Vec<String> = server.text("url").map(String::from).into_iter().collect();
        for (name, variable) in server.entries_of("variables") {
            let values = variable.get("default").into_iter().chain(variable.items_of("enum"));
            let spell =
                |it: View| it.node.as_str().map_or(it.node.to_json().to_string(), Into::into);
            let (values, mark): (Vec<_>, _) = (values.map(spell).collect(), format!("{{{name}}}"));
            if !values.is_empty() && urls.iter().any(|url| url.contains(&mark)) {
                let filled =
                    urls.iter().flat_map(|url| values.iter().map(|it| url.replace(&mark, it)));
                urls = filled.take(MOST_BASE_PATHS).collect();
            }
        }
        for url in &urls {
            let path = match url.split_once("//") {
                Some((_, rest)) => rest.split_once('/').unwrap_or_default().1,
                None => url.trim_start_matches('.'),
            };
            let path = format!("/{}", path.trim_matches('/')).trim_end_matches('/').to_owned();
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
    }
    paths
}
