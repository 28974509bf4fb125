//! The manual's pages, and the code blocks in them.

use std::fs;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use uat_tests::workspace;

pub struct Page {
    /// From the checkout's root.
    pub path: String,
    pub text: String,
}

pub struct Block {
    /// The page and the line, as `docs/app.md:6`.
    pub place: String,
    pub language: String,
    pub text: String,
    /// The line of prose above it.
    pub lead: String,
}

impl Page {
    pub fn read(path: &str) -> Self {
        Self { path: path.to_owned(), text: fs::read_to_string(workspace().join(path)).unwrap() }
    }

    /// The README, and every markdown file at any depth of docs/.
    pub fn all() -> Vec<Self> {
        let mut pages = vec![Self::read("README.md")];
        let mut folders = vec!["docs".to_owned()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(workspace().join(&folder)).unwrap() {
                let entry = entry.unwrap();
                let path = format!("{folder}/{}", entry.file_name().display());
                if entry.path().is_dir() {
                    folders.push(path);
                } else if entry.path().extension().is_some_and(|it| it == "md") {
                    pages.push(Self::read(&path));
                }
            }
        }
        pages
    }

    /// The file's name, less `.md`.
    pub fn topic(&self) -> &str {
        self.path.rsplit('/').next().unwrap().trim_end_matches(".md")
    }

    pub fn events(&self) -> Parser<'_> {
        Parser::new_ext(&self.text, Options::ENABLE_TABLES)
    }

    pub fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path, self.text[..offset].matches('\n').count() + 1)
    }

    pub fn blocks(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        let mut events = self.events().into_offset_iter();
        while let Some((event, range)) = events.next() {
            let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event else {
                continue;
            };
            let pieces = events.by_ref().map_while(|(event, _)| match event {
                Event::Text(text) => Some(text.into_string()),
                _ => None,
            });
            let above = self.text[..range.start].trim_end();
            blocks.push(Block {
                place: self.place(range.start),
                language: language.into_string(),
                text: pieces.collect(),
                lead: above.lines().last().unwrap_or_default().to_owned(),
            });
        }
        blocks
    }
}
