//! The files of a document: the first, and all that its `$ref`s name. None comes from a network.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use uat_lang::check::did_you_mean;
use uat_lang::source::{Diagnostic, Diagnostics, Kind, Node, Origin, Source, Span, parse_data};

/// The keys of tables whose own keys are names that the author chose.
const BY_NAME: &str = "paths pathItems webhooks callbacks responses schemas parameters headers \
    requestBodies securitySchemes content encoding examples links properties patternProperties \
    dependentSchemas definitions $defs";
/// The keys whose values are data, in which `$ref` means nothing.
const DATA: [&str; 6] = ["example", "value", "default", "enum", "const", "links"];

#[derive(Debug)]
pub(crate) struct File {
    pub source: Arc<Source>,
    /// Nothing for a document that a server gave.
    pub path: Option<PathBuf>,
    pub root: Node,
    /// Where each `$ref` in it leads: a file, and the positions of the entries on the way down.
    pub targets: HashMap<String, (usize, Vec<usize>)>,
}

impl File {
    /// The extension says whether it is YAML, and failing that the first character.
    pub fn parse(name: &str, path: Option<PathBuf>, text: String) -> Result<Self, Diagnostics> {
        let extension = Path::new(name).extension().map(std::ffi::OsStr::to_ascii_lowercase);
        let is_json = match extension.as_ref().and_then(|it| it.to_str()) {
            Some("yaml" | "yml") => false,
            Some("json") => true,
            _ => text.trim_start().starts_with('{'),
        };
        let source = Source::new(Path::new(if is_json { "a.json" } else { "a.yaml" }), name, text);
        Ok(Self { root: parse_data(&source)?, source, path, targets: HashMap::new() })
    }

    pub fn read(path: &Path, root: &Path) -> Result<Self, Diagnostics> {
        let source = Source::read(path, root)?;
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        Self::parse(&source.name, Some(path), source.text.clone())
    }

    pub fn origin(&self, span: Span) -> Origin {
        Origin { source: self.source.clone(), span }
    }

    pub fn node_at(&self, way: &[usize]) -> &Node {
        way.iter().fold(&self.root, |node, at| match &node.kind {
            Kind::List(items) => &items[*at],
            _ => &node.entries()[*at].1,
        })
    }
}

/// Follows every `$ref` that can be reached from `first`. Messages name files from `root`.
pub(crate) fn gather(first: File, root: &Path) -> Result<Vec<File>, Diagnostics> {
    let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
    let mut files = vec![first];
    let mut pending = vec![(0, Vec::new())];
    let mut seen: HashSet<_> = pending.iter().cloned().collect();
    while let Some((from, way)) = pending.pop() {
        let mut addresses = Vec::new();
        addresses_in(files[from].node_at(&way), false, &mut addresses);
        for (address, span) in addresses {
            if files[from].targets.contains_key(&address) {
                continue;
            }
            let origin = files[from].origin(span);
            let target = find(&mut files, from, &address, &root);
            let target = target.map_err(|error| error.placed_at(&origin))?;
            if seen.insert(target.clone()) {
                pending.push(target.clone());
            }
            files[from].targets.insert(address, target);
        }
    }
    Ok(files)
}

/// What a value of a discriminator's `mapping` stands for: it may be just a schema's name.
pub(crate) fn mapped_address(value: &str) -> Option<&str> {
    let is_file = [".json", ".yaml", ".yml"].iter().any(|it| value.ends_with(it));
    (is_file || value.contains(['#', '/'])).then_some(value)
}

fn addresses_in(node: &Node, has_names: bool, found: &mut Vec<(String, Span)>) {
    node.items().iter().for_each(|item| addresses_in(item, false, found));
    for (key, value) in node.entries() {
        match (key.as_str(), &value.kind) {
            ("$ref", Kind::String(address)) => found.push((address.clone(), value.span)),
            _ if has_names => addresses_in(value, false, found),
            ("mapping", Kind::Table(entries)) => {
                found.extend(entries.iter().filter_map(|(_, it)| {
                    Some((mapped_address(it.as_str()?)?.to_owned(), it.span))
                }));
            }
            ("examples", Kind::List(_)) => {}
            (key, _) if DATA.contains(&key) || key.starts_with("x-") => {}
            (key, Kind::Table(_) | Kind::List(_)) => {
                addresses_in(value, BY_NAME.split(' ').any(|it| it == key), found);
            }
            _ => {}
        }
    }
}

fn find(
    files: &mut Vec<File>,
    from: usize,
    address: &str,
    root: &Path,
) -> Result<(usize, Vec<usize>), Diagnostics> {
    let (name, fragment) = address.split_once('#').unwrap_or((address, ""));
    let at = if name.is_empty() { from } else { load(files, from, name, root)? };
    let (file, fragment) = (&files[at], percent_decode_str(fragment).decode_utf8_lossy());
    let missing = || Diagnostic::error(format!("{} has no #{fragment}", file.source.name));
    let mut way = Vec::new();
    if !fragment.is_empty() && !fragment.starts_with('/') {
        let is_there = find_anchor(&file.root, &fragment, &mut way);
        return if is_there { Ok((at, way)) } else { Err(missing().into()) };
    }
    for step in fragment.split('/').skip(1) {
        let (node, step) = (file.node_at(&way), step.replace("~1", "/").replace("~0", "~"));
        let names = || node.entries().iter().map(|(key, _)| key.as_str());
        let item = || step.parse().ok().filter(|it| *it < node.items().len());
        let next = names().position(|it| it == step).or_else(item);
        way.push(next.ok_or_else(|| missing().maybe_help(did_you_mean(&step, names())))?);
    }
    Ok((at, way))
}

fn load(files: &mut Vec<File>, from: usize, name: &str, root: &Path) -> Result<usize, Diagnostics> {
    let relative = percent_decode_str(name).decode_utf8_lossy();
    let is_remote = relative.contains(':') || relative.starts_with("//");
    let Some(beside) = files[from].path.as_ref().filter(|_| !is_remote) else {
        let message = format!("this refers to {name}, and no `$ref` is fetched from a network");
        let help = "save the files in the project, and name them by their paths";
        return Err(Diagnostic::error(message).help(help).into());
    };
    let path = beside.with_file_name("").join(&*relative);
    let path = path.canonicalize().unwrap_or(path);
    if let Some(known) = files.iter().position(|it| it.path.as_ref() == Some(&path)) {
        return Ok(known);
    }
    files.push(File::read(&path, root)?);
    Ok(files.len() - 1)
}

fn find_anchor(node: &Node, anchor: &str, way: &mut Vec<usize>) -> bool {
    if node.get("$anchor").and_then(Node::as_str) == Some(anchor) {
        return true;
    }
    let below = node.items().iter().chain(node.entries().iter().map(|(_, it)| it));
    for (at, child) in below.enumerate() {
        way.push(at);
        if find_anchor(child, anchor, way) {
            return true;
        }
        way.pop();
    }
    false
}
