//! Loads YAML into the tree: one document, by the core schema, with aliases and merge keys.

use std::collections::{HashMap, HashSet};

use serde_json::Number;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{Marker, TScalarStyle};

use super::{At, Kind, NESTING_LIMIT, Node, Reporter, Source, Span, syntax_error};

/// About the bytes that aliases may add. Aliases of aliases multiply.
const ALIAS_LIMIT: usize = 64 << 20;
const NODE_WEIGHT: usize = 64;

type Read<T> = Result<T, (Span, String)>;

pub(super) fn parse(reporter: &mut Reporter) -> Option<Node> {
    let source = reporter.source.clone();
    let mut reader = Reader {
        parser: Parser::new_from_str(&source.text),
        source: &source,
        anchors: HashMap::new(),
        copied: 0,
    };
    reader.document().map_err(|(span, cause)| syntax_error(reporter, span, "YAML", &cause)).ok()
}

struct Reader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    source: &'a Source,
    anchors: HashMap<usize, Node>,
    copied: usize,
}

impl Reader<'_> {
    fn document(&mut self) -> Read<Node> {
        let mut root = None;
        loop {
            match self.next()? {
                (Event::StreamEnd, span) => {
                    return Ok(root.unwrap_or(Node { span, kind: Kind::Null }));
                }
                (Event::StreamStart | Event::DocumentStart | Event::DocumentEnd, _) => {}
                (_, span) if root.is_some() => {
                    return Err((span, "the file has more than one document".into()));
                }
                (event, span) => root = Some(self.node(event, span, 0)?),
            }
        }
    }

    fn next(&mut self) -> Read<(Event, Span)> {
        match self.parser.next_token() {
            Ok((event, marker)) => Ok((event, self.span(marker))),
            Err(error) => Err((self.span(*error.marker()), error.info().to_owned())),
        }
    }

    /// A marker counts characters, and a span bytes. Far along a line, near is good enough.
    fn span(&self, marker: Marker) -> Span {
        let start = self.source.line_start(marker.line());
        let rest = &self.source.text[start..];
        let within = match marker.col() {
            column @ ..400 => rest.char_indices().nth(column).map_or(rest.len(), |(at, _)| at),
            column => rest.floor_char_boundary(column),
        };
        Span::from(start + within..start + within + 1)
    }

    fn node(&mut self, event: Event, span: Span, depth: usize) -> Read<Node> {
        if depth > NESTING_LIMIT {
            return Err(too_deep(span));
        }
        let (kind, anchor) = match event {
            Event::Scalar(text, TScalarStyle::Plain, anchor, tag)
                if tag.as_ref().is_none_or(|it| it.suffix != "str") =>
            {
                (plain(text), anchor)
            }
            Event::Scalar(text, _, anchor, _) => (Kind::String(text), anchor),
            Event::SequenceStart(anchor, _) => (self.list(depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.table(depth)?, anchor),
            Event::Alias(anchor) => {
                let node = self
                    .anchors
                    .get(&anchor)
                    .ok_or((span, "this alias is inside its anchor".into()))?;
                return copy(node, &mut self.copied, span, depth);
            }
            _ => return Err((span, "a value is missing here".into())),
        };
        let node = Node { span, kind };
        if anchor > 0 {
            self.anchors.insert(anchor, copy(&node, &mut self.copied, span, depth)?);
        }
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Read<Kind> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Kind::List(items)),
                (event, span) => items.push(self.node(event, span, depth + 1)?),
            }
        }
    }

    fn table(&mut self, depth: usize) -> Read<Kind> {
        let (mut entries, mut merged, mut names) = (Vec::new(), Vec::new(), HashSet::new());
        loop {
            let (key, is_merge) = match self.next()? {
                (Event::MappingEnd, _) => break,
                (Event::Scalar(value, style, ..), span) => {
                    let is_merge = value == "<<" && style == TScalarStyle::Plain;
                    (At { span, value }, is_merge)
                }
                (_, span) => return Err((span, "a key must be text".into())),
            };
            let (event, span) = self.next()?;
            match self.node(event, span, depth + 1)? {
                Node { kind: Kind::List(tables), .. } if is_merge => merged.extend(tables),
                table if is_merge => merged.push(table),
                value if names.insert(key.value.clone()) => entries.push((key, value)),
                _ => return Err((key.span, format!("duplicate key `{}`", key.value))),
            }
        }
        for table in merged {
            let Kind::Table(more) = table.kind else {
                return Err((table.span, "`<<` takes a table, or a list of them".into()));
            };
            entries.extend(more.into_iter().filter(|(key, _)| names.insert(key.value.clone())));
        }
        Ok(Kind::Table(entries))
    }
}

fn too_deep(span: Span) -> (Span, String) {
    (span, format!("nested too deeply: the limit is {NESTING_LIMIT} levels"))
}

/// A copy for `span`, which counts against the limits.
fn copy(node: &Node, copied: &mut usize, span: Span, depth: usize) -> Read<Node> {
    let mut pending = vec![(node, depth)];
    while let Some((node, depth)) = pending.pop() {
        let keys: usize = node.entries().iter().map(|(key, _)| key.len()).sum();
        *copied += NODE_WEIGHT + keys + node.as_str().map_or(0, str::len);
        if *copied > ALIAS_LIMIT {
            return Err((span, "its aliases expand past the limit of 64 MiB".into()));
        } else if depth > NESTING_LIMIT {
            return Err(too_deep(span));
        }
        let below = node.items().iter().chain(node.entries().iter().map(|(_, node)| node));
        pending.extend(below.map(|node| (node, depth + 1)));
    }
    Ok(node.clone())
}

fn plain(text: String) -> Kind {
    let in_base = |prefix, base| u64::from_str_radix(text.strip_prefix(prefix)?, base).ok();
    match text.as_str() {
        "" | "~" | "null" | "Null" | "NULL" => Kind::Null,
        "true" | "True" | "TRUE" => Kind::Bool(true),
        "false" | "False" | "FALSE" => Kind::Bool(false),
        "." => Kind::String(text),
        _ => (in_base("0x", 16).or(in_base("0o", 8)).map(Number::from))
            .or_else(|| crate::check::read_number(&text))
            .map_or(Kind::String(text), Kind::Number),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use serde_json::{Value, json};

    use crate::source::{Source, parse_data};

    fn read(text: &str) -> Result<Value, String> {
        let source = Source::new(Path::new("a.yml"), "a.yml", text.to_owned());
        parse_data(&source).map(|it| it.to_json()).map_err(|it| it.into_sorted()[0].render(false))
    }

    #[test]
    fn scalars_aliases_and_merge_keys_are_read() {
        let text = "base: &b {n: 9007199254740993, s: '1', no: no}\n200:\n  <<: *b\n  s: [~, 0x1f, +1, !!str 2, 3.0.1]\n";
        let n = 9_007_199_254_740_993_u64;
        assert_eq!(
            read(text),
            Ok(
                json!({ "base": { "n": n, "s": "1", "no": "no" }, "200": { "s": [null, 31, 1, "2", "3.0.1"], "n": n, "no": "no" } })
            )
        );
    }

    #[test]
    fn what_is_wrong_is_named_with_its_place() {
        let level = |n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","));
        let bomb = format!("a0: &a0 x\n{}", (1..30).map(level).collect::<String>());
        for (text, words) in [
            ("é: 1\né: 2\n", "a.yml:2:1"),
            ("a: [1\nb: 2", "invalid YAML"),
            ("a: 1\n---\nb: 2\n", "more than one document"),
            ("a: &a [*a]", "inside its anchor"),
            (&"- ".repeat(500), "nested too deeply"),
            (&bomb, "aliases expand"),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.contains(words), "{error}");
        }
    }
}
