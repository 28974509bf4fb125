//! A message as a check observes it: decoded, with its links and attachments.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use linkify::{LinkFinder, LinkKind};
use mail_parser::{HeaderForm, MessageParser, MessagePart, MimeHeaders, PartType};
use serde::Serialize;

use crate::smtp::Envelope;

/// Parts may nest, and each level takes stack.
const PARTS: usize = 1000;
const TYPE: &[u8] = b"content-type";

#[derive(Serialize)]
pub struct Message {
    from: String,
    /// Everyone that it was sent to, whether or not a header names them.
    to: Vec<String>,
    subject: String,
    text: String,
    html: Option<String>,
    links: Vec<String>,
    attachments: Vec<Attachment>,
    headers: BTreeMap<String, String>,
}

#[derive(Serialize)]
struct Attachment {
    name: Option<String>,
    #[serde(rename = "type")]
    media_type: String,
    size: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

impl Message {
    /// The error says why what it holds cannot be known.
    pub fn read(envelope: Envelope, data: &[u8]) -> Result<Self, String> {
        let lines = data.split(|it| *it == b'\n').filter_map(|it| it.get(..TYPE.len()));
        if lines.filter(|it| it.eq_ignore_ascii_case(TYPE)).count() > PARTS {
            return Err(format!("a message has over {PARTS} parts"));
        }
        let data = completed(data);
        let parsed = MessageParser::default().parse(&*data).ok_or("a message cannot be parsed")?;
        if parsed.parts.iter().any(|it| it.is_encoding_problem) {
            return Err("a message's MIME structure or encoding is broken".to_owned());
        }
        // A part of HTML is given as text here, if the message has no other.
        let texts = (0..parsed.text_body_count()).filter_map(|at| parsed.body_text(at));
        let text = joined(texts.collect::<Vec<_>>().iter().map(AsRef::as_ref)).unwrap_or_default();
        let html = joined(parsed.html_bodies().filter_map(|part| match &part.body {
            PartType::Html(html) => Some(html.as_ref()),
            _ => None,
        }));
        let sender = parsed.from().and_then(|it| it.first()?.address());
        Ok(Self {
            from: sender.map_or(envelope.from, str::to_owned),
            to: envelope.to,
            subject: parsed.subject().unwrap_or_default().to_owned(),
            links: links(html.as_deref().unwrap_or_default(), &text),
            attachments: parsed.attachments().map(Attachment::of).collect(),
            headers: headers(&parsed),
            text,
            html,
        })
    }
}

/// Gives a message both headers and a body, if it lacks one, as mail servers do.
fn completed(data: &[u8]) -> Cow<'_, [u8]> {
    let name = data.iter().take_while(|it| it.is_ascii_graphic() && **it != b':').count();
    let has_body = data.split_inclusive(|it| *it == b'\n').any(|it| matches!(it, b"\r\n" | b"\n"));
    match data.get(name) {
        Some(b':') if name > 0 && has_body => data.into(),
        Some(b':') if name > 0 => [data, b"\r\n"].concat().into(),
        _ => [b"Subject:\r\n\r\n", data].concat().into(),
    }
}

fn joined<'a>(parts: impl Iterator<Item = &'a str>) -> Option<String> {
    let parts: Vec<_> = parts.collect();
    (!parts.is_empty()).then(|| parts.join("\n").replace("\r\n", "\n"))
}

/// By lower-case name and decoded, with repeats joined.
fn headers(message: &mail_parser::Message<'_>) -> BTreeMap<String, String> {
    let mut headers = BTreeMap::new();
    for header in message.headers() {
        headers.entry(header.name().to_ascii_lowercase()).or_insert_with(|| {
            let values = message.header_as(header.name.clone(), HeaderForm::Text);
            values.iter().filter_map(|it| it.as_text()).collect::<Vec<_>>().join(", ")
        });
    }
    headers
}

/// The targets of the HTML's anchors, then the URLs in the text, each once.
fn links(html: &str, text: &str) -> Vec<String> {
    let document = scraper::Html::parse_document(html);
    let elements = document.root_element().descendent_elements();
    let anchors = elements.filter(|it| matches!(it.value().name(), "a" | "area"));
    let targets = anchors.filter_map(|it| it.attr("href")).map(str::trim);
    let mut finder = LinkFinder::new();
    let written = finder.kinds(&[LinkKind::Url]).links(text).map(|it| it.as_str());
    let mut seen = HashSet::new();
    let links = targets.filter(|it| !it.is_empty() && !it.starts_with('#')).chain(written);
    links.filter(|it| seen.insert(*it)).map(str::to_owned).collect()
}

impl Attachment {
    fn of(part: &MessagePart<'_>) -> Self {
        let media_type = part.content_type().map_or("text/plain".to_owned(), |it| {
            format!("{}/{}", it.ctype(), it.subtype().unwrap_or_default())
        });
        let is_text = part.is_text() || media_type.ends_with("json") || media_type.ends_with("xml");
        Self {
            name: part.attachment_name().map(str::to_owned),
            size: part.contents().len(),
            text: part.text_contents().filter(|_| is_text).map(str::to_owned),
            media_type,
        }
    }
}
