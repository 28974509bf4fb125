//! Reads XML into the tree that CSS selectors and XPath search.
//!
//! No DTD is read, so no entity is fetched or expanded. A document that uses its own is refused.

use std::collections::HashSet;

use html5ever::data::NAMED_ENTITIES;
use html5ever::{Attribute, LocalName, Namespace, QualName};
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use scraper::node::{Comment, Element, ProcessingInstruction, Text};
use scraper::{Html, Node};
use uat_plugin_api::Error;

pub struct Document {
    page: Html,
    /// The name of each element in the tree's order, as written.
    names: Vec<Name>,
}

struct Name {
    written: LocalName,
    /// Without its prefix, unless the document has elements of that name too.
    short: LocalName,
}

impl Document {
    /// XHTML may use HTML's entities too.
    pub fn parse(text: &str, is_xhtml: bool) -> Result<Self, String> {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        let page = tree(&mut reader, is_xhtml).map_err(|error| {
            let read = usize::try_from(reader.buffer_position()).unwrap_or(usize::MAX);
            let line = text.bytes().take(read).filter(|byte| *byte == b'\n').count() + 1;
            format!("the body cannot be read as XML, at line {line}: {error}")
        })?;

        let written = || page.tree.values().filter_map(Node::as_element).map(Element::name);
        let taken: HashSet<&str> = written().collect();
        let name = |written: &str| {
            let short = written.split_once(':').map(|(_, local)| local);
            let short = short.filter(|short| !taken.contains(short)).unwrap_or(written);
            Name { written: written.into(), short: short.into() }
        };
        let names = written().map(name).collect();
        Ok(Self { page, names })
    }

    /// The tree, in which each element has its prefix until a selector has been given it.
    pub fn as_written(&self) -> &Html {
        &self.page
    }

    /// The tree for one selector. An element keeps its prefix if `css` names it with that prefix.
    pub fn for_selector(&mut self, css: &str) -> &Html {
        let css = css.replace("\\:", "|");
        let named: Vec<String> = (css.split(|c: char| !c.is_alphanumeric() && !"|-_".contains(c)))
            .map(|word| word.replace('|', ":"))
            .collect();
        let elements = self.page.tree.values_mut().filter_map(|node| match node {
            Node::Element(element) => Some(element),
            _ => None,
        });
        for (element, Name { written, short }) in elements.zip(&self.names) {
            let is_named = named.iter().any(|name| **name == **written);
            element.name.local = if is_named { written } else { short }.clone();
        }
        &self.page
    }
}

fn tree(reader: &mut Reader<&[u8]>, is_xhtml: bool) -> Result<Html, Error> {
    let mut page = Html::new_document();
    let (mut open, mut has_root) = (Vec::new(), false);
    loop {
        let parent = open.last().copied().unwrap_or(page.tree.root().id());
        let mut append = |node| page.tree.get_mut(parent).map(|mut it| it.append(node).id());
        let text = match reader.read_event()? {
            Event::Start(tag) => {
                if open.is_empty() && has_root {
                    return Err(Error::other("it has a second root element"));
                }
                has_root = true;
                open.extend(append(Node::Element(element(&tag)?)));
                continue;
            }
            Event::Comment(text) => {
                append(Node::Comment(Comment { comment: (*text.xml10_content()?).into() }));
                continue;
            }
            Event::PI(instruction) => {
                let [target, data] =
                    [instruction.target(), instruction.content().trim_ascii_start()]
                        .map(|bytes| (*String::from_utf8_lossy(bytes)).into());
                append(Node::ProcessingInstruction(ProcessingInstruction { target, data }));
                continue;
            }
            Event::End(_) => {
                open.pop();
                continue;
            }
            Event::Eof if !open.is_empty() => return Err(Error::other("an element is not closed")),
            Event::Eof if !has_root => {
                return Err(Error::other("it has no element"));
            }
            Event::Eof => return Ok(page),
            Event::Text(text) => text.xml10_content()?,
            Event::CData(text) => text.xml10_content()?,
            Event::GeneralRef(reference) => resolve(&reference, is_xhtml)?.into(),
            _ => continue,
        };
        match open.last().and_then(|parent| page.tree.get_mut(*parent)) {
            Some(mut parent) => {
                // To XPath, neighbouring text, CDATA and entities are one node.
                if let Some(mut last) = parent.last_child()
                    && let Node::Text(earlier) = last.value()
                {
                    earlier.text.push_slice(&text);
                    continue;
                }
                parent.append(Node::Text(Text { text: (*text).into() }));
            }
            None if text.trim_ascii().is_empty() => {}
            None => return Err(Error::other("it has text outside its root element")),
        }
    }
}

fn element(tag: &BytesStart) -> Result<Element, Error> {
    // Outside HTML's namespace, selectors heed the case of names.
    let name = |name: &[u8]| {
        QualName::new(None, Namespace::default(), (*String::from_utf8_lossy(name)).into())
    };
    let mut attributes = Vec::new();
    for attribute in tag.attributes() {
        let attribute = attribute?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
        attributes.push(Attribute { name: name(attribute.key.0), value: (*value).into() });
    }
    Ok(Element::new(name(tag.name().0), attributes))
}

fn resolve(reference: &BytesRef, is_xhtml: bool) -> Result<String, Error> {
    if let Some(character) = reference.resolve_char_ref()? {
        return Ok(character.into());
    }
    let name = reference.decode()?;
    if let Some(text) = quick_xml::escape::resolve_xml_entity(&name) {
        return Ok(text.into());
    }
    match NAMED_ENTITIES.get(&*format!("{name};")) {
        Some(&(first, second)) if is_xhtml => Ok([first, second]
            .into_iter()
            .filter(|it| *it != 0)
            .filter_map(char::from_u32)
            .collect()),
        _ => Err(Error::other(format!("&{name}; is not one of XML's own entities"))),
    }
}
