//! Tells whether the text that a statement gives may have been taken out of JSON.

use super::lexer::Token;
use super::{Statement, is_one_of, is_word};

/// The clauses that only choose and order rows, and the words that end them.
const CHOOSING: [&str; 3] = ["where", "having", "order"];
const GIVING: [&str; 4] = ["union", "intersect", "except", "returning"];

impl Statement {
    /// Whether it has `->>`, `#>>`, `json_extract_path_text` or their like where a cell can come from.
    pub fn extracts_json(&self) -> bool {
        // The depth of the parentheses, and that of the choosing clause that is open.
        let (mut depth, mut choosing) = (0_usize, None);
        for (token, next) in self.tokens.iter().zip(self.tokens.iter().skip(1)) {
            match token {
                Token::Symbol('(') => depth += 1,
                Token::Symbol(')') => {
                    choosing = choosing.filter(|at| *at < depth);
                    depth = depth.saturating_sub(1);
                }
                Token::Word(word) if is_one_of(word, &GIVING) => {
                    choosing = choosing.filter(|at| *at < depth);
                }
                _ if choosing.is_some() => {}
                _ if CHOOSING.iter().any(|it| is_word(token, it)) => choosing = Some(depth),
                Token::Symbol('-' | '#') if matches!(next, Token::Symbol('>')) => return true,
                Token::Word(word) if is_extractor(word) => return true,
                _ => {}
            }
        }
        false
    }
}

fn is_extractor(word: &str) -> bool {
    const OPENINGS: [&str; 9] = [
        "extract",
        "array_element",
        "object_field",
        "each",
        "tree",
        "value",
        "query",
        "path_query",
        "table",
    ];
    let word = word.to_ascii_lowercase();
    let name = word.strip_prefix("json_").or_else(|| word.strip_prefix("jsonb_"));
    name.is_some_and(|name| OPENINGS.iter().any(|it| name.starts_with(it)))
}
