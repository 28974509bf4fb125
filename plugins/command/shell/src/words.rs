//! Looks over the words of a list of commands, for values that the shell reads as more than text.

use uat_plugin_api::Error;

use crate::writer::{Token, Writer, text_of};
use crate::{Dialect, is_name};

/// In `[[ … ]]`, the operands of these are arithmetic.
const COMPARISONS: [&str; 6] = ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];

/// What a list of commands is made of, less its comments and here-documents.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    /// `left` counts the tokens from its start to the end of the text.
    Word { tokens: &'a [Token<'a>], left: usize },
    /// A newline, or one character of an operator.
    Symbol(char),
}

impl<'a> Piece<'a> {
    pub fn text(&self) -> String {
        match self {
            Self::Word { tokens, .. } => text_of(tokens),
            Self::Symbol(c) => c.to_string(),
        }
    }

    pub fn tokens(&self) -> &'a [Token<'a>] {
        match self {
            Self::Word { tokens, .. } => tokens,
            Self::Symbol(_) => &[],
        }
    }
}

impl Writer<'_> {
    /// Refuses values that would be evaluated, and notes those that no variable can stand for.
    pub fn review(&mut self, pieces: &[Piece<'_>]) -> Result<(), Error> {
        let texts: Vec<_> = pieces.iter().map(Piece::text).collect();
        let mut in_test = false;
        for (index, (piece, text)) in pieces.iter().zip(&texts).enumerate() {
            let before = index.checked_sub(1).map_or("", |index| &texts[index]);
            let after = texts.get(index + 1).map_or("", String::as_str);
            in_test = text == "[[" || in_test && text != "]]";
            if in_test && (COMPARISONS.contains(&before) || COMPARISONS.contains(&after)) {
                only_integers(piece.tokens(), "beside `-eq` and its like in `[[ … ]]`")?;
            }
            let target = assigned_to(piece.tokens());
            let is_element = text_of(target).trim_start_matches(is_name).starts_with('[');
            if self.dialect == Dialect::Bash && is_element {
                only_integers(target, "in an array's index")?;
            }
            let is_a_name = ["for", "select", "function"].contains(&before)
                || after == "(" && text.chars().all(is_name);
            // Another shell, which is given a function, is not given the variables in it.
            let shares_functions =
                ["export", "declare", "typeset"].contains(&before) && is_option(text, 'f');
            if has_value(target) || is_a_name && has_value(piece.tokens()) || shares_functions {
                self.variables.needed_in_place = true;
            }
        }
        Ok(())
    }
}

/// Whether `word` is a run of one-letter options, such as `-eu`, with `letter` among them.
pub fn is_option(word: &str, letter: char) -> bool {
    word.strip_prefix('-').is_some_and(|run| !run.starts_with('-') && run.contains(letter))
}

/// The `name` of `name=…`, or the `name[…]` of `name[…]=…`. Of any other word, nothing.
pub fn assigned_to<'a>(word: &'a [Token<'a>]) -> &'a [Token<'a>] {
    let end = word.iter().position(|token| *token == Token::Char('=')).unwrap_or(0);
    let target = word[..end].strip_suffix(&[Token::Char('+')]).unwrap_or(&word[..end]);
    let text = text_of(target);
    let index = text.trim_start_matches(is_name);
    if index.is_empty() || index.starts_with('[') && index.ends_with(']') { target } else { &[] }
}

fn has_value(tokens: &[Token<'_>]) -> bool {
    tokens.iter().any(|token| matches!(token, Token::Value(_)))
}

/// In arithmetic, quotes protect nothing: the shell evaluates even a variable's content.
pub fn integer(value: &str, place: &str) -> Result<i64, Error> {
    value.parse().map_err(|_| Error::invalid(format!("a value {place} must be a 64-bit integer")))
}

fn only_integers(tokens: &[Token<'_>], place: &str) -> Result<(), Error> {
    tokens.iter().try_for_each(|token| match token {
        Token::Value(value) => integer(value, place).map(drop),
        Token::Char(_) => Ok(()),
    })
}
