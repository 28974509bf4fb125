//! Holds exchanges to an OpenAPI document.
//!
//! `load` gets the document. An `audit` takes a check's exchanges, and has `request` and `response`
//! hold their `body` and their `text` values to a `schema`, which `bundle` has made JSON Schema of.
//! `limits` tells chaos what the document allows.

mod audit;
mod body;
mod bundle;
mod explain;
mod limits;
mod load;
mod request;
mod response;
mod schema;
mod text;

use uat_openapi::{Document, Operation};
use uat_plugin_api::coverage::{Coverage, Item};
use url::Url;

pub use audit::{Audit, Held};
pub use load::validate;
use schema::Schemas;

/// A document, with those of its schemas that have been needed. All jobs share it.
pub struct Contract {
    document: Document,
    schemas: Schemas,
    /// The path at which a server gave it.
    served_at: Option<String>,
}

impl Contract {
    fn new(document: Document, served_at: Option<String>) -> Self {
        Self { schemas: Schemas::new(&document), document, served_at }
    }

    pub fn coverage(&self) -> Coverage {
        let item = |it: &Operation| {
            Item::new(&it.name, it.responses.iter().map(|it| it.status.clone()).collect())
        };
        let items = self.document.operations().iter().map(item).collect();
        // Two servers may have their documents at the same path.
        let title = self.document.root().get("info").and_then(|it| it.text("title"));
        let name = match self.served_at.as_ref().zip(title) {
            Some((path, title)) => format!("{path} of {title}"),
            None => self.document.name().to_owned(),
        };
        Coverage::new(name, "operation", items)
    }

    /// For the exchanges of one check with the app at `base`. `limit` is that of a body.
    pub fn audit<'a>(&'a self, base: Option<&'a Url>, limit: usize) -> Audit<'a> {
        Audit::new(self, base, limit)
    }
}
