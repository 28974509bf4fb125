//! A parsed page as XPath's data model: a flat list in document order, with namespaces resolved.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use scraper::node::Element;
use scraper::{Html, Node};
use xpath_eval::NodeKind;

const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";

/// How an expression names a document's default namespace.
const DEFAULT_PREFIX: &str = "_";

pub struct Tree<'a> {
    /// The root comes first. An element's declarations and attributes come before its children.
    pub entries: Vec<Entry<'a>>,
    pub is_html: bool,
    /// A name with no prefix finds nothing in a namespace, and a prefix must have one meaning.
    pub is_strict: bool,
    /// The names of the elements that have no prefix.
    pub unprefixed: HashSet<&'a str>,
}

pub struct Entry<'a> {
    pub kind: NodeKind,
    pub parent: usize,
    /// The index past its last descendant.
    pub end: usize,
    pub has_prefix: bool,
    /// For a declaration, the prefix that it declares.
    pub local: &'a str,
    pub namespace: Option<&'a str>,
    pub text: &'a str,
}

/// For each prefix, the namespaces that the open elements give it, innermost last.
type Declared<'a> = HashMap<&'a str, Vec<&'a str>>;

impl<'a> Tree<'a> {
    pub fn empty() -> Self {
        let mut tree = Self {
            entries: Vec::new(),
            is_html: false,
            is_strict: false,
            unprefixed: HashSet::new(),
        };
        tree.push(NodeKind::Root, 0, "", "");
        tree
    }

    pub fn new(page: &'a Html, is_html: bool) -> Result<Self, String> {
        let mut tree = Self { is_html, ..Self::empty() };
        if !is_html {
            tree.push(NodeKind::Namespace, 0, "xml", XML_NAMESPACE);
        }
        let mut declared = Declared::from([("xml", vec![XML_NAMESPACE])]);
        let mut open = vec![(0, page.tree.root().children())];
        while let Some((parent, children)) = open.last_mut() {
            let parent = *parent;
            let Some(child) = children.next() else {
                tree.close(parent, &mut declared);
                open.pop();
                continue;
            };
            match child.value() {
                Node::Element(element) => {
                    open.push((tree.open(element, parent, &mut declared)?, child.children()));
                }
                // The content of a `<template>`.
                Node::Fragment => open.push((parent, child.children())),
                Node::Text(text) if !text.is_empty() => {
                    tree.push(NodeKind::Text, parent, "", text);
                }
                Node::Comment(text) => _ = tree.push(NodeKind::Comment, parent, "", text),
                Node::ProcessingInstruction(it) => {
                    tree.push(NodeKind::ProcessingInstruction, parent, &it.target, &it.data);
                }
                _ => {}
            }
        }
        Ok(tree)
    }

    /// What `prefix` means in an expression: as `given`, else as the document declares it.
    pub fn namespace_for(
        &self,
        prefix: &str,
        given: &BTreeMap<String, String>,
    ) -> Result<String, String> {
        if self.is_html {
            return Err(format!("the body is HTML, which has no prefix such as `{prefix}`"));
        }
        if let Some(namespace) = given.get(prefix) {
            return Ok(namespace.clone());
        }
        let written = if prefix == DEFAULT_PREFIX { "" } else { prefix };
        let declarations = self.entries.iter().filter(|it| it.kind == NodeKind::Namespace);
        let declarations = declarations.filter(|it| it.local == written && !it.text.is_empty());
        let on_root = declarations.clone().next().filter(|it| self.entries[it.parent].parent == 0);
        let meanings: BTreeSet<_> = declarations.map(|it| it.text).collect();
        match (on_root, meanings.first()) {
            (Some(declaration), _) if !self.is_strict => Ok(declaration.text.into()),
            (_, Some(only)) if meanings.len() == 1 => Ok((*only).into()),
            (_, Some(_)) => Err(format!(
                "the document gives the prefix `{prefix}` several meanings; choose one in `namespaces`"
            )),
            (_, None) => {
                Err(format!("neither the document nor `namespaces` declares the prefix `{prefix}`"))
            }
        }
    }

    /// The namespace declarations of the element at `index`.
    pub fn declarations(&self, index: usize) -> impl Iterator<Item = (usize, &Entry<'a>)> {
        let after = (index + 1..).zip(&self.entries[index + 1..]);
        after.take_while(|(_, it)| it.kind == NodeKind::Namespace)
    }

    fn push(&mut self, kind: NodeKind, parent: usize, local: &'a str, text: &'a str) -> usize {
        let end = self.entries.len() + 1;
        self.entries.push(Entry {
            kind,
            parent,
            end,
            has_prefix: false,
            local,
            namespace: None,
            text,
        });
        end - 1
    }

    fn open(
        &mut self,
        element: &'a Element,
        parent: usize,
        declared: &mut Declared<'a>,
    ) -> Result<usize, String> {
        let index = self.push(NodeKind::Element, parent, element.name(), "");
        let is_xml = !self.is_html;
        let prefix_in = |name: &'a str| match name {
            "xmlns" => is_xml.then_some(""),
            _ => name.strip_prefix("xmlns:").filter(|_| is_xml),
        };
        for (name, namespace) in element.attrs() {
            if let Some(prefix) = prefix_in(name) {
                self.push(NodeKind::Namespace, index, prefix, namespace);
                declared.entry(prefix).or_default().push(namespace);
            }
        }
        for (name, value) in element.attrs().filter(|(name, _)| prefix_in(name).is_none()) {
            let attribute = self.push(NodeKind::Attribute, index, name, value);
            self.resolve(attribute, declared)?;
        }
        self.resolve(index, declared)?;
        if !self.entries[index].has_prefix {
            self.unprefixed.insert(element.name());
        }
        Ok(index)
    }

    fn close(&mut self, index: usize, declared: &mut Declared<'a>) {
        self.entries[index].end = self.entries.len();
        for (_, declaration) in self.declarations(index) {
            declared.get_mut(declaration.local).and_then(Vec::pop);
        }
    }

    /// Splits the name of an element or an attribute from its prefix.
    fn resolve(&mut self, index: usize, declared: &Declared<'a>) -> Result<(), String> {
        let entry = &mut self.entries[index];
        let meaning = |prefix| declared.get(prefix)?.last().copied().filter(|it| !it.is_empty());
        match entry.local.split_once(':') {
            Some((prefix, local)) if !self.is_html => {
                let namespace = meaning(prefix).ok_or_else(|| {
                    format!(
                        "the body cannot be read as XML: it never declares the prefix `{prefix}`"
                    )
                })?;
                (entry.has_prefix, entry.local, entry.namespace) = (true, local, Some(namespace));
            }
            _ if entry.kind == NodeKind::Element => entry.namespace = meaning(""),
            _ => {}
        }
        Ok(())
    }
}
