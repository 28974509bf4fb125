//! Reads an expression.
//!
//! ```text
//! sum     = product { (" + " | " - ") product }
//! product = chain { (" * " | " / ") chain }
//! chain   = atom { FUNCTION [atom] | SEGMENTS }
//! atom    = "(" sum ")" | DURATION | JSON | PLACEHOLDER | PATH | VARIABLE
//! ```

use std::ops::Range;

use serde_json::Value;

use super::{Expr, Function, Leaf, Node, Over, Sign, Step, time};
use crate::check::cursor::Cursor;
use crate::check::path::Path;
use crate::check::placeholder::is_name_char;
use crate::check::variables::leading_variable;
use crate::check::{SyntaxError, clip, duration, operand};

/// Encoding again and again makes text grow by a third each time.
const MAX_FUNCTIONS: u8 = 24;

struct Parser<'c, 'a> {
    cursor: &'c mut Cursor<'a>,
    over: Over,
    start: usize,
    leaves: Vec<(Range<usize>, Leaf)>,
    functions: u8,
    /// The expression is a subject, and nothing of it has been read yet.
    wants_path: bool,
}

impl Expr {
    /// Reads as much of the cursor's text as is one expression.
    pub fn parse(cursor: &mut Cursor, over: Over) -> Result<Self, SyntaxError> {
        Self::read(cursor, over, false)
    }

    /// The same for one that opens with a path, whatever else its first name could be.
    pub fn parse_subject(cursor: &mut Cursor) -> Result<Self, SyntaxError> {
        Self::read(cursor, Over::Observation, true)
    }

    fn read(cursor: &mut Cursor, over: Over, wants_path: bool) -> Result<Self, SyntaxError> {
        cursor.skip_space();
        let start = cursor.offset();
        let mut parser =
            Parser { cursor, over, start, leaves: Vec::new(), functions: 0, wants_path };
        let root = parser.sum()?;
        Ok(Self {
            source: parser.cursor.since(start).into(),
            root,
            leaves: parser.leaves.into(),
            functions: parser.functions,
        })
    }

    /// The error for text that follows the expression where `wanted` should.
    pub fn stray_text(&self, cursor: &Cursor, wanted: &str) -> SyntaxError {
        let rest = cursor.rest().trim_start();
        let word = &rest[..rest.find(|c| !is_name_char(c)).unwrap_or(rest.len())];
        let amount = self
            .source
            .rsplit(' ')
            .next()
            .filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        if let Some(amount) = amount.filter(|it| duration::read(&format!("{it}{word}")).is_ok()) {
            let help = format!("a duration has no space here: `{amount}{word}`");
            return cursor.expected(wanted).help(help);
        }
        if word.len() > 2
            && word.starts_with(char::is_alphabetic)
            && let Some(meant) = Function::nearest(word)
        {
            return SyntaxError::new(format!("unknown function `{}`", clip(word, 40)))
                .help(format!("did you mean `{meant}`?"));
        }
        let error = cursor.expected(wanted);
        let source = clip(&self.source, 60);
        let help = match rest.chars().next() {
            Some(sign @ ('+' | '-' | '*' | '/')) if !rest.starts_with("+-") => {
                let operand = rest[1..].split("}}").next().unwrap_or_default().trim();
                format!("put a space on each side: `{source} {sign} {}`", clip(operand, 40))
            }
            Some('|') => {
                let word = rest[1..].trim_start().split(|c| !is_name_char(c)).next();
                match word.and_then(Function::nearest) {
                    Some(function) => {
                        format!("a function follows with no bar: `{source} {function}`")
                    }
                    None => format!("a function follows with no bar; {}", Function::listing()),
                }
            }
            Some('(') => "a function follows its value, as in `json.prices sum`".to_owned(),
            _ if word.starts_with(char::is_alphabetic) && wanted == "`}}`" => Function::listing(),
            _ => return error,
        };
        error.help(help)
    }
}

impl Parser<'_, '_> {
    fn sum(&mut self) -> Result<Node, SyntaxError> {
        self.operations(&[Sign::Plus, Sign::Minus], Self::product)
    }

    fn product(&mut self) -> Result<Node, SyntaxError> {
        self.operations(&[Sign::Times, Sign::Over], Self::chain)
    }

    fn operations(
        &mut self,
        signs: &[Sign],
        operand: fn(&mut Self) -> Result<Node, SyntaxError>,
    ) -> Result<Node, SyntaxError> {
        let first = operand(self)?;
        let mut rest = Vec::new();
        while let Some(&sign) = signs.iter().find(|sign| self.cursor.eat_apart(sign.symbol())) {
            rest.push((sign, operand(self)?));
        }
        Ok(if rest.is_empty() { first } else { Node::Arithmetic(first.into(), rest) })
    }

    fn chain(&mut self) -> Result<Node, SyntaxError> {
        let first = self.atom()?;
        let mut steps = Vec::new();
        loop {
            steps.extend(self.onward()?);
            let mut ahead = self.cursor.clone();
            ahead.skip_space();
            let Some(function) = Function::named(ahead.word()) else { break };
            *self.cursor = ahead;
            self.functions += 1;
            if self.functions > MAX_FUNCTIONS {
                return Err(SyntaxError::new(format!(
                    "this has more than {MAX_FUNCTIONS} functions"
                )));
            }
            steps.push(Step::Call(function, self.argument(function)?));
        }
        Ok(if steps.is_empty() { first } else { Node::Chain(first.into(), steps) })
    }

    fn onward(&mut self) -> Result<Option<Step>, SyntaxError> {
        if !self.cursor.rest().starts_with(['.', '[']) {
            return Ok(None);
        }
        let start = self.cursor.offset();
        let path = Path::parse(self.cursor)?;
        Ok(Some(Step::Onward(self.leaf(start, Leaf::Onward(path.into())))))
    }

    fn argument(&mut self, function: Function) -> Result<Option<Node>, SyntaxError> {
        let name = function.name();
        let Some(example) = function.example_argument() else {
            if self.cursor.rest().starts_with('(') {
                return Err(SyntaxError::new(format!("`{name}` takes no argument"))
                    .help(format!("it follows its value, as in `json.list {name}`")));
            }
            return Ok(None);
        };
        let wrong = |message: String| {
            SyntaxError::new(message).help(format!("write it as in `{name} {example}`"))
        };
        let rest = self.cursor.rest().trim_start();
        if !rest.starts_with(|c| is_name_char(c) || "'\"[{($".contains(c)) {
            return Err(wrong(format!("`{name}` needs an argument")));
        }
        let mut argument = self.atom()?;
        if matches!(self.leaves.last(), Some((_, Leaf::Variable(_)))) {
            let steps: Vec<_> = self.onward()?.into_iter().collect();
            argument =
                if steps.is_empty() { argument } else { Node::Chain(argument.into(), steps) };
        }
        let literal = match &argument {
            Node::Duration(_) => Some(&Value::Null),
            Node::Leaf(index) => match &self.leaves[*index].1 {
                Leaf::Value(value) => value.as_literal(),
                _ => None,
            },
            _ => None,
        };
        match literal.and_then(|it| function.check_argument(it).err()) {
            Some(why) => Err(wrong(why)),
            None => Ok(Some(argument)),
        }
    }

    fn atom(&mut self) -> Result<Node, SyntaxError> {
        self.cursor.skip_space();
        let (start, rest) = (self.cursor.offset(), self.cursor.rest());
        if self.cursor.eat("(") {
            return self.enclosed(")");
        }
        if std::mem::take(&mut self.wants_path) {
            return self.path();
        }
        if self.over == Over::Variables && self.cursor.eat("{{") {
            return self.enclosed("}}");
        }
        let word = &rest[..rest.find(|c| !is_name_char(c) && c != '.').unwrap_or(rest.len())];
        let is_name = word.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && !["true", "false", "null"].iter().any(|it| it.eq_ignore_ascii_case(word));
        if self.over == Over::Variables && is_name {
            let name = leading_variable(word).trim_end_matches('.');
            self.cursor.skip(name.len());
            return Ok(Node::Leaf(self.leaf(start, Leaf::Variable(name.to_owned()))));
        }
        if self.over == Over::Observation && (is_name || rest.starts_with('$')) {
            return self.path();
        }
        if word.starts_with(|c: char| c.is_ascii_digit())
            && word.ends_with(char::is_alphabetic)
            && let Ok(duration) = duration::read(word)
        {
            self.cursor.skip(word.len());
            return time::signed(duration).map(Node::Duration).map_err(SyntaxError::new);
        }
        let unit = word.trim_start_matches(|c: char| c.is_ascii_digit());
        if unit != word
            && ["w", "week", "weeks", "mo", "month", "months", "y", "year", "years"].contains(&unit)
        {
            let help = "the longest unit is a day: a week is `7d`";
            return Err(SyntaxError::new(format!("`{word}` is not a duration")).help(help));
        }
        let value = operand::value(self.cursor)?;
        Ok(Node::Leaf(self.leaf(start, Leaf::Value(value))))
    }

    fn enclosed(&mut self, close: &str) -> Result<Node, SyntaxError> {
        self.cursor.enter()?;
        let inner = self.sum()?;
        self.cursor.require(close)?;
        self.cursor.leave();
        Ok(inner)
    }

    fn path(&mut self) -> Result<Node, SyntaxError> {
        let start = self.cursor.offset();
        let path = Path::parse(self.cursor)?;
        Ok(Node::Leaf(self.leaf(start, Leaf::Path(path.into()))))
    }

    /// Records the leaf that was read since `start`, and gives its index.
    fn leaf(&mut self, start: usize, leaf: Leaf) -> usize {
        self.leaves.push((start - self.start..self.cursor.offset() - self.start, leaf));
        self.leaves.len() - 1
    }
}
