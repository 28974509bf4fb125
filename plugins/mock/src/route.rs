//! The mock's table in uat.toml, and its routes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use uat_plugin_api::Error;
use uat_plugin_api::schemars::{self, JsonSchema};

use crate::answer::{Answer, Reply, even_null};
use crate::pattern::Pattern;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The first that matches a request answers it.
    #[serde(default)]
    routes: Vec<WrittenRoute>,
}

// The keys of an `Answer` stand here again, since serde cannot flatten and refuse unknown keys.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrittenRoute {
    /// `METHOD /path`, where `*` stands for any method or for one segment.
    request: String,
    status: Option<u16>,
    #[serde(default)]
    headers: BTreeMap<String, Value>,
    #[serde(default, deserialize_with = "even_null")]
    json: Option<Value>,
    body: Option<String>,
    delay: Option<String>,
    #[serde(default)]
    drop: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Route {
    pub pattern: Pattern,
    pub reply: Reply,
}

impl Route {
    pub fn new(pattern: Pattern, answer: &Answer) -> Result<Self, Error> {
        match answer.reply() {
            Ok(reply) => Ok(Self { pattern, reply }),
            Err(cause) => Err(Error::invalid(format!("the answer to `{pattern}`: {cause}"))),
        }
    }
}

impl Settings {
    pub fn routes(self) -> Result<Vec<Route>, Error> {
        let mut routes = Vec::<Route>::new();
        for WrittenRoute { request, status, headers, json, body, delay, drop } in self.routes {
            let pattern = Pattern::parse(&request)?;
            if let Some(earlier) = routes.iter().find(|it| it.pattern.covers(&pattern)) {
                return Err(Error::invalid(format!(
                    "the route `{pattern}` can never answer, since `{}` comes before it",
                    earlier.pattern
                )));
            }
            routes.push(Route::new(pattern, &Answer { status, headers, json, body, delay, drop })?);
        }
        Ok(routes)
    }
}
