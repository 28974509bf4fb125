//! An operation, with its `$ref`s followed as far as its schemas.

use serde_json::Value;
use uat_lang::source::{Node, Origin};

#[derive(Debug)]
pub struct Operation {
    /// `GET /books/{id}`.
    pub name: String,
    /// In upper case.
    pub method: String,
    /// As under `paths`.
    pub path: String,
    /// The paths of its `servers`, with no slash at the end. There is at least one, perhaps empty.
    pub base_paths: Vec<String>,
    pub id: Option<String>,
    pub summary: Option<String>,
    pub tags: Vec<String>,
    /// Its own and its path's.
    pub parameters: Vec<Parameter>,
    pub body: Option<RequestBody>,
    pub responses: Vec<Response>,
    /// A request needs every credential of one of these lists. With no list, it needs none.
    pub security: Vec<Vec<Credential>>,
    pub origin: Origin,
}

impl Operation {
    /// The response for a status: by its code, else by its range, else the default.
    pub fn response(&self, status: u16) -> Option<&Response> {
        let all = || self.responses.iter();
        let class = char::from_digit(u32::from(status / 100), 10);
        (all().find(|it| it.status.parse() == Ok(status)))
            .or_else(|| {
                all().find(|it| it.status.ends_with("XX") && it.status.chars().next() == class)
            })
            .or_else(|| all().find(|it| it.status == "default"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Path,
    Query,
    Header,
    Cookie,
}

/// A parameter of a request, or a header of a response.
#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each is a key of the document")]
pub struct Parameter {
    pub name: String,
    pub location: Location,
    pub required: bool,
    /// As in `form`; the location's default if the document names none.
    pub style: String,
    pub explode: bool,
    pub allows_empty: bool,
    /// It has `content` of a JSON type, so its value is JSON text.
    pub is_json: bool,
    pub schema: Option<Schema>,
    /// Its `example`, or the first of its `examples`.
    pub example: Option<Value>,
    pub origin: Origin,
}

#[derive(Debug)]
pub struct RequestBody {
    pub required: bool,
    pub content: Vec<Media>,
    pub origin: Origin,
}

#[derive(Debug)]
pub struct Response {
    /// `200`, `2XX` or `default`.
    pub status: String,
    pub headers: Vec<Parameter>,
    pub content: Vec<Media>,
    pub origin: Origin,
}

/// One entry of a `content`.
#[derive(Debug)]
pub struct Media {
    /// `application/json` or `image/*`: in lower case, and without parameters.
    pub range: String,
    pub schema: Option<Schema>,
    /// Its `example`, or the first of its `examples`.
    pub example: Option<Value>,
    pub origin: Origin,
}

/// The entry that fits a lower-case media type most closely.
pub fn best_media<'a>(content: &'a [Media], essence: &str) -> Option<&'a Media> {
    // As in `text/*` and `application/*+json`.
    let fits = |range: &str| {
        range.split_once('*').is_some_and(|(start, end)| {
            range == "*/*" || essence.starts_with(start) && essence.ends_with(end)
        })
    };
    let ranges = || content.iter().filter(|it| fits(&it.range)).max_by_key(|it| it.range.len());
    content.iter().find(|it| it.range == essence).or_else(ranges)
}

/// A schema where an operation names it. [`Document::view`](crate::Document::view) opens it.
#[derive(Debug)]
pub struct Schema {
    /// Below [`Document::schema_count`](crate::Document::schema_count), and no other's.
    pub number: usize,
    pub(crate) file: usize,
    pub(crate) node: Node,
}

/// What a security scheme asks of a request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Credential {
    /// An Authorization header with this lower-case scheme, such as `basic` or `bearer`.
    Http(String),
    ApiKey(Location, String),
    /// A token of OAuth 2 or OpenID Connect.
    Token,
    /// One that a request does not show, such as a client certificate.
    Other,
}
