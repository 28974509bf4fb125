//! The few tags that a recipe's text may hold. The page gets HTML that is written anew from what
//! was recognised here, never the author's own.

use std::fmt::Write;
use std::sync::LazyLock;

use html_escape::{decode_html_entities, encode_double_quoted_attribute, encode_text};
use regex::Regex;

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^<(/?)([a-zA-Z][a-zA-Z0-9]*)((?:\s+[^\s"'<>/=]+(?:\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))?)*)\s*/?>"#)
        .expect("the pattern is valid")
});
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([^\s=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+)))?"#)
        .expect("the pattern is valid")
});

/// A text with its markup understood.
#[derive(Debug, Default)]
pub struct Markup {
    /// Safe to put in a page, with every tag closed.
    pub html: String,
    plain: String,
    /// The on-screen labels that it quotes.
    pub labels: Vec<String>,
    /// What is outside the allowlist. It stays text.
    pub errors: Vec<String>,
    /// Tags without their other half.
    pub unpaired: Vec<String>,
    /// Each open tag, and where its text begins in `plain`.
    open: Vec<(String, usize)>,
}

impl Markup {
    pub fn parse(text: &str) -> Self {
        let mut markup = Self::default();
        let mut rest = text;
        while let Some(at) = rest.find('<') {
            markup.text(&rest[..at]);
            let length = markup.tag(&rest[at..]).unwrap_or_else(|error| {
                markup.errors.push(error);
                markup.text("<");
                1
            });
            rest = &rest[at + length..];
        }
        markup.text(rest);
        markup.close_down_to(0);
        markup
    }

    /// The words alone, on one line.
    pub fn plain(&self) -> String {
        collapse(&self.plain)
    }

    fn text(&mut self, written: &str) {
        let text = decode_html_entities(written);
        self.html.push_str(&encode_text(&text));
        self.plain.push_str(&text);
    }

    /// Takes the tag that `text` opens with, and gives its length.
    fn tag(&mut self, text: &str) -> Result<usize, String> {
        let tag = TAG.captures(text).ok_or("a `<` that opens no tag; write `&lt;`")?;
        let (closes, name) = (!tag[1].is_empty(), tag[2].to_ascii_lowercase());
        if !matches!(&*name, "b" | "i" | "em" | "strong" | "code" | "br" | "span" | "a") {
            return Err(format!("the tag `<{name}>` is not allowed"));
        }
        let attributes = attributes(if closes { "" } else { &name }, &tag[3])?;
        if name == "br" {
            self.html.push_str("<br>");
            self.plain.push(' ');
        } else if !closes {
            let _ = write!(self.html, "<{name}{attributes}>");
            self.open.push((name, self.plain.len()));
        } else if let Some(depth) = self.open.iter().rposition(|(open, _)| *open == name) {
            self.close_down_to(depth + 1);
            self.close();
        } else {
            self.unpaired.push(format!("</{name}>"));
        }
        Ok(tag[0].len())
    }

    fn close_down_to(&mut self, depth: usize) {
        while self.open.len() > depth {
            let name = self.close();
            self.unpaired.push(format!("<{name}>"));
        }
    }

    fn close(&mut self) -> String {
        let (name, start) = self.open.pop().unwrap_or_default();
        let _ = write!(self.html, "</{name}>");
        if name == "span" {
            self.labels.push(collapse(&self.plain[start..]));
        }
        name
    }
}

/// The attributes to write for a tag, if those that it has are allowed.
fn attributes(tag: &str, written: &str) -> Result<String, String> {
    let mut kept = String::new();
    for attribute in ATTRIBUTE.captures_iter(written) {
        let name = attribute[1].to_ascii_lowercase();
        let value = (2..=4).find_map(|group| attribute.get(group)).map_or("", |it| it.as_str());
        let value = decode_html_entities(value);
        match (tag, &*name) {
            ("span", "class") if value == "ecran" => kept = r#" class="ecran""#.into(),
            ("span", "class") => return Err("a `<span>` takes only `class=\"ecran\"`".into()),
            ("a", "href") if value.starts_with("https://") => {
                // Following a link in place would take the tester away from the page.
                let href = encode_double_quoted_attribute(&value);
                kept = format!(r#" href="{href}" target="_blank" rel="noopener noreferrer""#);
            }
            ("a", "href") => return Err("a link's `href` must start with `https://`".into()),
            ("a", "target" | "rel") => {}
            _ => return Err(format!("the attribute `{name}` is not allowed here")),
        }
    }
    if tag == "span" && kept.is_empty() {
        return Err("a `<span>` needs `class=\"ecran\"`".into());
    }
    Ok(kept)
}

/// The text with each run of white space as one space, and none at its ends.
pub fn collapse(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_label_is_its_words_without_tags_or_entities() {
        let markup = Markup::parse("Click <SPAN class='ecran'>Save&nbsp;&amp;\n <b>go</b></span>.");
        assert_eq!(markup.labels, ["Save & go"]);
        assert_eq!(markup.plain(), "Click Save & go.");
        assert!(markup.errors.is_empty());
    }

    #[test]
    fn a_tag_left_open_is_closed() {
        let markup = Markup::parse("<b>one <i>two</b></code>");
        assert_eq!(markup.html, "<b>one <i>two</i></b>");
        assert_eq!(markup.unpaired, ["<i>", "</code>"]);
    }

    proptest! {
        #[test]
        fn whatever_is_written_gives_html_within_the_allowlist(
            text in r#"(<|>|</|a|b|span|script| |href=|class=|onclick=|"|'|ecran|https://|&lt;|&quot;){0,20}"#
        ) {
            let again = Markup::parse(&Markup::parse(&text).html);
            prop_assert!(again.errors.is_empty() && again.unpaired.is_empty(), "{again:?}");
        }
    }
}
