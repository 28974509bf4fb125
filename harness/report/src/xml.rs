//! Streams XML. All text is cleaned on its way in, since XML has no escape for a control code.

use std::io::{self, Write};

use quick_xml::events::{BytesCData, BytesDecl, BytesEnd, BytesStart, Event};
use uat_text::text;

type Attributes<'a> = &'a [(&'a str, &'a str)];

pub struct Xml<'a>(quick_xml::Writer<&'a mut dyn Write>);

impl<'a> Xml<'a> {
    /// Writes the declaration.
    pub fn new(out: &'a mut dyn Write) -> io::Result<Self> {
        let mut xml = Self(quick_xml::Writer::new(out));
        xml.0.write_event(Event::Decl(BytesDecl::new("1.0", Some("utf-8"), None)))?;
        xml.newline()?;
        Ok(xml)
    }

    pub fn open(&mut self, name: &str, attributes: Attributes) -> io::Result<()> {
        self.0.write_event(Event::Start(tag(name, attributes)))
    }

    /// Closes an element, and ends the line.
    pub fn close_line(&mut self, name: &str) -> io::Result<()> {
        self.0.write_event(Event::End(BytesEnd::new(name)))?;
        self.newline()
    }

    pub fn empty(&mut self, name: &str, attributes: Attributes) -> io::Result<()> {
        self.0.write_event(Event::Empty(tag(name, attributes)))
    }

    /// An element that holds CDATA. A `]]>` is carried across two sections, and reads back whole.
    pub fn text_element(
        &mut self,
        name: &str,
        attributes: Attributes,
        content: &str,
    ) -> io::Result<()> {
        self.open(name, attributes)?;
        for section in BytesCData::escaped(&text::clean(content)) {
            self.0.write_event(Event::CData(section))?;
        }
        self.0.write_event(Event::End(BytesEnd::new(name)))
    }

    pub fn newline(&mut self) -> io::Result<()> {
        self.0.get_mut().write_all(b"\n")
    }
}

fn tag<'a>(name: &'a str, attributes: Attributes) -> BytesStart<'a> {
    let mut tag = BytesStart::new(name);
    for (key, value) in attributes {
        tag.push_attribute((*key, text::one_line(value)));
    }
    tag
}
