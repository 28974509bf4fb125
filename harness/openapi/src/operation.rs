//! An operation, with its `$ref`s followed as far as its schemas.

use std::cmp::Reverse;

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
    /// The range as the document has it, with any parameters.
    pub written: String,
    pub schema: Option<Schema>,
    /// Its `example`, or the first of its `examples`.
    pub example: Option<Value>,
    pub origin: Origin,
}

/// The entry that fits a Content-Type most closely: by its range, then by its parameters. There is
/// none if only a parameter that the Content-Type lacks would tell two entries apart.
pub fn best_media<'a>(content: &'a [Media], media_type: &str) -> Option<&'a Media> {
    if let [only] = content
        && only.written == media_type
    {
        return Some(only);
    }
    let essence = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    // As in `text/*` and `application/*+json`.
    let fits = |range: &str| {
        range.split_once('*').map_or(range == essence, |(start, end)| {
            range == "*/*" || essence.starts_with(start) && essence.ends_with(end)
        })
    };
    let closeness = |media: &Media| {
        let (mut same, mut lacking) = (0, 0);
        for (name, value) in parameters(&media.written) {
            match parameters(media_type).find(|(it, _)| it.eq_ignore_ascii_case(name)) {
                Some((_, given)) if given.eq_ignore_ascii_case(value) => same += 1,
                // These say how a body is written, and not what it is.
                _ if ["charset", "boundary"].iter().any(|it| it.eq_ignore_ascii_case(name)) => {}
                Some(_) => return None,
                None => lacking += 1,
            }
        }
        Some((media.range == essence, media.range.len(), Reverse(lacking), same))
    };
    let fitting = || {
        let all = content.iter().filter(|it| fits(&it.range));
        all.filter_map(|it| Some((closeness(it)?, it)))
    };
    let (closest @ (_, _, Reverse(lacking), _), media) = fitting().rev().max_by_key(|it| it.0)?;
    (lacking == 0 || fitting().filter(|it| it.0 == closest).count() == 1).then_some(media)
}

fn parameters(media_type: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = media_type.split(';').skip(1).filter_map(|it| it.split_once('='));
    pairs.map(|(name, value)| (name.trim(), value.trim().trim_matches('"')))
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
