//! Cuts a line into its commands, to tell what it does whatever its values are.

use uat_plugin_api::{Error, Part};

use crate::Dialect;
use crate::status::{lost_failure, stops_at_failure};
use crate::words::{Piece, is_option};
use crate::writer::{Placing, Source, Token, Variables, Writer};

/// What a line does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Outline {
    /// Whether it holds nothing but comments and the shell's options.
    pub is_idle: bool,
    /// The first line, from 1, whose failure is lost because the shell goes on to another.
    pub lost_failure: Option<usize>,
}

/// The words up to an operator.
#[derive(Default)]
pub struct Command<'a> {
    pub words: Vec<Piece<'a>>,
    /// `;`, `;;`, `&`, `&&`, `|`, `||`, `(`, `)`, `()`, a newline, or nothing at the end.
    pub end: String,
}

impl Outline {
    /// `options` are those that the shell is started with.
    pub(crate) fn of(parts: &[Part], dialect: Dialect, options: &[String]) -> Result<Self, Error> {
        // A digit may stand wherever any value may.
        let stand_in = |part: &Part| match part {
            Part::Text(_) => part.clone(),
            _ => Part::value(1),
        };
        let parts: Vec<_> = parts.iter().map(stand_in).collect();
        let source = Source::new(&parts)?;
        source.write(Placing::InPlace, dialect)?;
        let tokens = source.tokens();
        let mut variables = Variables::unused_in("", Placing::InPlace);
        // With no value in it, a line that is too deep to read here is the shell's to judge.
        let Ok(pieces) = Writer::new(&tokens, &mut variables, dialect).commands(false) else {
            return Ok(Self { is_idle: false, lost_failure: None });
        };
        let commands = commands(&pieces);
        let line_of = |left: usize| {
            let before = &tokens[..tokens.len() - left];
            1 + before.iter().filter(|token| **token == Token::Char('\n')).count()
        };
        let lost = if stops_at_failure(options) { None } else { lost_failure(&commands) };
        Ok(Self { is_idle: commands.iter().all(Command::is_idle), lost_failure: lost.map(line_of) })
    }
}

impl Command<'_> {
    pub fn texts(&self) -> Vec<String> {
        self.words.iter().map(Piece::text).collect()
    }

    fn is_idle(&self) -> bool {
        match &self.texts()[..] {
            [] => true,
            // `set -o` alone prints the options.
            [_, only] if is_option(only, 'o') => false,
            [name, option, ..] => name == "set" && option.starts_with('-') && option != "--",
            [_] => false,
        }
    }
}

pub fn commands<'a>(pieces: &[Piece<'a>]) -> Vec<Command<'a>> {
    let mut commands = Vec::new();
    let mut command = Command::default();
    let mut rest = pieces;
    while let [first, after @ ..] = rest {
        rest = after;
        let Piece::Symbol(symbol) = *first else {
            command.words.push(*first);
            continue;
        };
        let next = if let Some(Piece::Symbol(next)) = rest.first() { *next } else { ' ' };
        let opens_array = || command.words.last().is_some_and(|word| word.text().ends_with('='));
        match (symbol, next) {
            ('<' | '>', '&' | '|') => rest = &rest[1..],
            ('<' | '>', _) | ('&', '>') => {}
            ('(', _) if opens_array() => {
                let end = rest.iter().position(|piece| matches!(piece, Piece::Symbol(')')));
                rest = end.map_or(&[], |end| &rest[end + 1..]);
            }
            _ => {
                command.end.push(symbol);
                if ";&|".contains(symbol) && next == symbol || (symbol, next) == ('(', ')') {
                    command.end.push(next);
                    rest = &rest[1..];
                }
                commands.push(std::mem::take(&mut command));
            }
        }
    }
    commands.push(command);
    commands
}
