//! One requirements document, and what it defines.

use std::sync::Arc;

use indexmap::IndexMap;
use uat_lang::source::{Diagnostic, Origin, Source};

use super::line::{self, Defined, Form};
use super::outline::{self, Block, Shape};
use super::titles::says_non_functional;
use super::{id, numbered};

/// How the heading of a section ends that only repeats ids.
const RECAPS: [&str; 5] =
    ["traceability", "traceability matrix", "coverage map", "coverage matrix", "contents"];

#[derive(Debug)]
pub struct Definition {
    pub id: String,
    pub text: String,
    pub functional: bool,
    pub origin: Origin,
    form: Form,
    shape: Shape,
    /// The position of the heading whose chapter it is in.
    chapter: usize,
}

#[derive(Debug)]
pub struct Document {
    pub source: Arc<Source>,
    pub blocks: Vec<Block>,
    /// For each block, whether it defines an id, or repeats a definition.
    pub has_id: Vec<bool>,
    /// By id in capitals, groups too.
    pub definitions: IndexMap<String, Definition>,
}

impl Document {
    pub fn read(source: Arc<Source>, warnings: &mut Vec<Diagnostic>) -> Result<Self, Diagnostic> {
        let blocks = outline::blocks(&source.text);
        let mut defined = line::defined_in(&blocks);
        numbered::add(&source.text, &blocks, &mut defined);
        let has_id: Vec<_> = defined.iter().map(|it| !it.is_empty()).collect();
        let mut definitions = IndexMap::new();
        // The level of the "Non-functional" heading that the block is under.
        let mut non_functional = None;
        let (mut chapter, mut in_recap) = (0, false);
        for (at, (block, defined)) in blocks.iter().zip(defined).enumerate() {
            if let Shape::Heading(level) = block.shape {
                non_functional = non_functional
                    .filter(|above| *above < level)
                    .or_else(|| says_non_functional(block).then_some(level));
                in_recap = !has_id[at] && is_recap(block);
                if level <= 2 {
                    chapter = at;
                }
            }
            if let Some(message) = block.hides("what follows").filter(|_| !has_id[at]) {
                warnings.push(Diagnostic::warning(message).at(&block.origin(&source)));
            }
            for Defined { id, mut text, form } in defined {
                let origin = block.origin(&source);
                if let Some(message) = block.hides(&id) {
                    return Err(Diagnostic::error(message).at(&origin));
                }
                if text.is_empty()
                    && matches!(block.shape, Shape::Heading(_) | Shape::Paragraph)
                    && has_id.get(at + 1) == Some(&false)
                {
                    text = blocks[at + 1].text();
                }
                let definition = Definition {
                    functional: id::is_functional(&id).unwrap_or(non_functional.is_none()),
                    form: if in_recap { Form::Recap } else { form },
                    shape: block.shape,
                    id,
                    text,
                    origin,
                    chapter,
                };
                warnings.extend(add(&mut definitions, definition));
            }
        }
        Ok(Self { source, blocks, has_id, definitions })
    }

    /// Whether the block only speaks of functional requirements, and is not where one is defined.
    pub fn only_refers(&self, block: &Block) -> bool {
        let text = block.text();
        let refers = |id: String| {
            let definition = self.definitions.get(&id.to_ascii_uppercase());
            let is_here = |it: &Definition| {
                it.form != Form::Recap && it.origin.span == block.range.clone().into()
            };
            id::is_functional(&id) == Some(true) && !definition.is_some_and(is_here)
        };
        let mut ids = id::mentioned(&text).peekable();
        ids.peek().is_some() && ids.all(refers)
    }

    /// Whether it only lists ids, as a traceability matrix does.
    pub fn is_recap(&self) -> bool {
        self.definitions.values().all(|it| it.form == Form::Recap)
    }
}

/// Keeps the first of an id's plainest definitions. Gives a warning if two seem to be meant.
fn add(all: &mut IndexMap<String, Definition>, new: Definition) -> Option<Diagnostic> {
    let key = new.id.to_ascii_uppercase();
    if let Some(first) = all.get(&key).filter(|it| it.form >= new.form && !it.text.is_empty()) {
        let is_alike = (first.form, first.shape) == (new.form, new.shape);
        // Another chapter may quote a requirement, or have a table of priorities or of tests.
        let is_repeat =
            first.chapter != new.chapter && (first.text == new.text || new.shape == Shape::Row);
        if is_alike && !is_repeat && new.form != Form::Recap {
            let help = format!("only the one at {} counts", first.origin.place());
            let warning = Diagnostic::warning(format!("{} is defined twice", new.id));
            return Some(warning.at(&new.origin).help(help));
        }
    } else {
        all.insert(key, new);
    }
    None
}

fn is_recap(heading: &Block) -> bool {
    heading.title().is_some_and(|title| RECAPS.iter().any(|it| title.ends_with(it)))
}
