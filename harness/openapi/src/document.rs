//! A whole document, and the operation that a request is for.

use std::collections::HashMap;
use std::path::Path;

use uat_lang::source::{Diagnostic, Diagnostics, Origin};

use crate::files::{File, gather};
use crate::reader::Reader;
use crate::route::{Route, decoded};
use crate::{Operation, Schema, View};

#[derive(Debug)]
pub struct Document {
    files: Vec<File>,
    is_3_0: bool,
    operations: Vec<Operation>,
    /// Each with the number of its operation, in the order in which they are tried.
    routes: Vec<(Route, usize)>,
    /// The positions in `routes` by landmark, so that a request is tried against few. Those that have
    /// none are under the empty text, with which every path opens.
    by_landmark: HashMap<String, Vec<usize>>,
    schema_count: usize,
}

/// The operation that a request is for.
#[derive(Debug)]
pub struct Match<'d> {
    pub operation: &'d Operation,
    /// Each path parameter's name, the number of its segment in [`Operation::path`] from 0, and
    /// its decoded value.
    pub values: Vec<(&'d str, usize, String)>,
}

impl Document {
    /// Reads a file, and those that it refers to. Messages name them from `root`.
    pub fn read(path: &Path, root: &Path) -> Result<Self, Diagnostics> {
        Self::new(File::read(path, root)?, root)
    }

    /// Reads a document that a server gave. It can refer to no file.
    pub fn from_text(name: &str, text: &str) -> Result<Self, Diagnostics> {
        let text = text.trim_start_matches('\u{feff}').to_owned();
        Self::new(File::parse(name, None, text)?, Path::new(""))
    }

    fn new(first: File, root: &Path) -> Result<Self, Diagnostics> {
        let is_3_0 =
            is_3_0(View { files: std::slice::from_ref(&first), file: 0, node: &first.root })?;
        let files = gather(first, root)?;
        let root = View { files: &files, file: 0, node: &files[0].root };
        let mut reader = Reader { root, schema_count: 0 };
        let operations = reader.operations()?;
        let schema_count = reader.schema_count;
        let mut routes: Vec<_> =
            operations.iter().map(|it| Route::new(&it.path)).zip(0..).collect();
        routes.sort_by_cached_key(|(route, _)| route.rank());
        let mut by_landmark = HashMap::<_, Vec<_>>::new();
        for (at, (route, _)) in routes.iter().enumerate() {
            by_landmark
                .entry(route.landmark().unwrap_or_default().to_owned())
                .or_default()
                .push(at);
        }
        Ok(Self { files, is_3_0, operations, routes, by_landmark, schema_count })
    }

    /// Its first file, as messages name it.
    pub fn name(&self) -> &str {
        &self.files[0].source.name
    }

    pub fn root(&self) -> View<'_> {
        View { files: &self.files, file: 0, node: &self.files[0].root }
    }

    /// Where its `paths` are.
    pub fn origin(&self) -> Origin {
        self.root().origin_of("paths")
    }

    /// The files that were read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter_map(|it| it.path.as_deref())
    }

    /// Whether its schemas are in OpenAPI 3.0's own dialect, rather than JSON Schema 2020-12.
    pub fn is_3_0(&self) -> bool {
        self.is_3_0
    }

    /// In the document's order.
    pub fn operations(&self) -> &[Operation] {
        &self.operations
    }

    pub fn schema_count(&self) -> usize {
        self.schema_count
    }

    pub fn view<'d>(&'d self, schema: &'d Schema) -> View<'d> {
        View { files: &self.files, file: schema.file, node: &schema.node }
    }

    /// The operation for an upper-case method and a percent-encoded path.
    ///
    /// The path starts with the path of one of the operation's servers. Failing that it may start
    /// with `app_path`, since an app on its own often lacks the prefix that a gateway gives it.
    pub fn find(&self, method: &str, path: &str, app_path: &str) -> Option<Match<'_>> {
        let segments = path.split('/').map(decoded);
        let mut likely: Vec<_> =
            segments.filter_map(|it| self.by_landmark.get(&*it)).flatten().collect();
        likely.sort_unstable();
        likely.dedup();
        let routes = likely
            .iter()
            .map(|at| &self.routes[**at])
            .map(|(route, at)| (route, &self.operations[*at]));
        let mut routes = routes.filter(|(_, operation)| operation.method == method);
        let on_a_server = routes.clone().find_map(|(route, operation)| {
            operation.base_paths.iter().find_map(|base| below(base, path, route, operation))
        });
        let app_path = app_path.trim_end_matches('/');
        on_a_server.or_else(|| routes.find_map(|(route, it)| below(app_path, path, route, it)))
    }
}

fn below<'d>(
    base: &str,
    path: &str,
    route: &'d Route,
    operation: &'d Operation,
) -> Option<Match<'d>> {
    let rest = match path.strip_prefix(base)? {
        "" => "/",
        rest => Some(rest).filter(|it| it.starts_with('/'))?,
    };
    Some(Match { operation, values: route.fit(rest)? })
}

/// Refuses all but OpenAPI 3.0 and 3.1.
fn is_3_0(root: View) -> Result<bool, Diagnostic> {
    if root.get("swagger").is_some() {
        return Err(Diagnostic::error(
            "this is a Swagger 2.0 document; uat reads OpenAPI 3.0 and 3.1",
        )
        .at(&root.origin_of("swagger"))
        .help("convert it, with swagger2openapi for example"));
    }
    let Some(version) = root.get("openapi") else {
        let message = "this is not an OpenAPI document: it has no `openapi` at its top";
        return Err(Diagnostic::error(message).at(&root.origin()));
    };
    let text = version.node.as_str().map_or_else(|| version.node.to_json().to_string(), Into::into);
    match text.split('.').take(2).collect::<Vec<_>>()[..] {
        ["3", "0"] => Ok(true),
        ["3", "1"] => Ok(false),
        _ => Err(Diagnostic::error(format!("this is OpenAPI {text}; uat reads 3.0 and 3.1"))
            .at(&version.origin())),
    }
}
