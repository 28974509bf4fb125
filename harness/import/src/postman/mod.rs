//! Postman collections, 2.0 and 2.1. One collection is one recipe, since its requests share their
//! variables and cookies from folder to folder.

mod auth;
mod body;
mod fields;
mod request;
mod scripts;
mod url;

use std::sync::Arc;

use serde_json::Value;
use uat_lang::source::{self, Diagnostic, Diagnostics, Node, Origin, Source};

use self::fields::{entries, text};
use self::scripts::Script;
use crate::draft::{Case, Recipe};
use crate::script::{self, Moment, Scope, Variables, variables_set};
use crate::{Context, names};

/// The collection in a file, which Postman's API wraps in one more object.
pub fn collection(tree: &Node) -> Option<&Node> {
    let inner = tree.get("collection").unwrap_or(tree);
    (inner.get("item").is_some() && inner.get("info").is_some()).then_some(inner)
}

pub fn read(
    source: &Arc<Source>,
    collection: &Node,
    context: &Context,
) -> Result<Recipe, Diagnostics> {
    let mut reader =
        Reader { source, context, variables: Variables::default(), recipe: Recipe::default() };
    reader.define(Scope::Collection, collection.get("variable"));
    if let Some(env) = &context.env {
        let tree = source::parse_data(env)?;
        let values = tree.get("environment").unwrap_or(&tree).get("values").ok_or_else(|| {
            Diagnostic::error(format!("{} is no Postman environment: it has no `values`", env.name))
        })?;
        let is_global = text(&tree, "_postman_variable_scope") == "globals";
        reader.define(if is_global { Scope::Global } else { Scope::Environment }, Some(values));
    }
    reader.note_scripted(collection);
    reader.folder(&mut vec![collection])?;
    let Reader { variables, mut recipe, .. } = reader;
    for case in &mut recipe.cases {
        let compared = case.captures.iter().filter(|it| variables.scalars.contains(&it.name));
        let guards: Vec<_> = compared.map(|it| format!("{} text exists", it.subject)).collect();
        case.also_expect(guards);
    }
    if recipe.cases.is_empty() {
        return Err(Diagnostic::error(format!("{} has no requests", source.name)).into());
    }
    let info = collection.get("info").unwrap_or(collection);
    let name =
        Some(text(info, "name")).filter(|it| !it.is_empty()).unwrap_or_else(|| names::stem(source));
    Ok(Recipe {
        id: name.clone(),
        title: name,
        like: Some("postman"),
        comments: description(info),
        vars: variables.declared,
        secret_vars: variables.secret,
        ..recipe
    })
}

struct Reader<'a> {
    source: &'a Arc<Source>,
    context: &'a Context,
    variables: Variables,
    recipe: Recipe,
}

impl Reader<'_> {
    fn origin(&self, node: &Node) -> Origin {
        Origin { source: self.source.clone(), span: node.span }
    }

    fn define(&mut self, scope: Scope, list: Option<&Node>) {
        for entry in entries(list) {
            let name = Some(text(entry, "key"))
                .filter(|it| !it.is_empty())
                .unwrap_or_else(|| text(entry, "id"));
            let value = entry.get("value").map_or_else(|| "".into(), Node::to_json);
            let kind = text(entry, "type");
            let value = match (&*kind, &value) {
                ("number", Value::String(it)) => it.parse().map_or(value, Value::Number),
                ("string", Value::Number(_) | Value::Bool(_)) => value.to_string().into(),
                _ => value,
            };
            self.variables.define(scope, &name, script::rounded(value), kind == "secret");
        }
    }

    fn note_scripted(&mut self, item: &Node) {
        for script in ["prerequest", "test"].iter().flat_map(|it| Script::all(item, it)) {
            self.variables
                .scripted
                .extend(variables_set(&script.code).map(|(_, name)| name.into()));
        }
        item.get("item").iter().flat_map(|it| it.items()).for_each(|it| self.note_scripted(it));
    }

    /// `way` leads from the collection to the folder.
    fn folder(&mut self, way: &mut Vec<&Node>) -> Result<(), Diagnostic> {
        let Some(items) = way.last().and_then(|it| it.get("item")) else { return Ok(()) };
        if !matches!(items.kind, source::Kind::List(_)) {
            let message = format!("`item` is {}, and should be a list", items.type_name());
            return Err(Diagnostic::error(message).at(&self.origin(items)));
        }
        for item in items.items() {
            way.push(item);
            if entries(item.get("variable")).next().is_some() {
                let name = text(item, "name");
                self.recipe.notes.push(format!(
                    "the variables of `{name}` are left out, as in Postman's runner"
                ));
            }
            match (item.get("item"), item.get("request")) {
                (Some(_), _) => self.folder(way)?,
                (None, Some(request)) => self.case(way, item, request),
                (None, None) => {
                    let error =
                        Diagnostic::error("this item has no `request`, and no `item` of its own");
                    return Err(error.at(&self.origin(item)));
                }
            }
            way.pop();
        }
        Ok(())
    }

    fn case(&mut self, way: &[&Node], item: &Node, request: &Node) {
        let names: Vec<_> = way[1..].iter().map(|it| text(it, "name")).collect();
        let mut case = Case {
            id: text(item, "name"),
            title: names
                .iter()
                .filter(|it| !it.is_empty())
                .cloned()
                .collect::<Vec<_>>()
                .join(" / "),
            comments: [description(item), description(request)].concat(),
            ..Case::default()
        };
        let tags: Vec<_> =
            names[..names.len() - 1].iter().map(|it| names::id(it, "folder")).collect();
        if !tags.is_empty() {
            case.keys.insert("tags".into(), tags.into());
        }
        let scripts =
            |moment| way.iter().flat_map(|it| Script::all(it, moment)).collect::<Vec<_>>();
        for event in way.iter().flat_map(|it| entries(it.get("event"))) {
            let moment = text(event, "listen");
            if !matches!(&*moment, "prerequest" | "test") {
                let why = format!("Postman runs no script on `{moment}`");
                case.leave(&self.origin(event), &text(event, "script"), why);
            }
        }
        self.play(&scripts("prerequest"), Moment::BeforeRequest, &mut case);
        match self.request(way, request) {
            Ok(request) => case.request = Some(request),
            Err(why) => {
                let written = request.get("url").unwrap_or(request);
                let line = format!("{} {}", request::method(request), url::raw(written));
                case.leave(&self.origin(request), &line, why);
            }
        }
        self.hold_back(&mut case);
        let mut case = self.tested(case, &scripts("test"));
        // One that Postman does not judge at all keeps the implied 2xx.
        if !case.expect.is_empty() || !case.repeats.is_empty() {
            case.accept_any_status();
        }
        self.variables.end_request();
        self.recipe.cases.push(case);
    }
}

/// The first paragraph, since the rest is often a manual.
fn description(node: &Node) -> Vec<String> {
    let written = node.get("description").map(|it| it.get("content").unwrap_or(it));
    let lines = written.and_then(Node::as_str).unwrap_or_default().trim().lines();
    lines.take_while(|it| !it.trim().is_empty()).take(5).map(String::from).collect()
}
