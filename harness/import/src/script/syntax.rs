//! The part of JavaScript that test scripts are mostly made of, as a tree.

use std::ops::Range;
use std::rc::Rc;

#[derive(Debug, Clone)]
pub struct Statement {
    pub kind: StatementKind,
    /// Its bytes in the script.
    pub span: Range<usize>,
}

#[derive(Debug, Clone)]
pub enum StatementKind {
    /// `var`, `let`, `const` or `function`. `const { a } = b` reads as `const a = b.a`.
    Declare {
        block_scoped: bool,
        is_constant: bool,
        names: Vec<(String, Option<Expr>)>,
    },
    If {
        test: Expr,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Block(Vec<Statement>),
    Return(Option<Expr>),
    Expr(Expr),
    /// Anything else, such as a loop or a mistake.
    Other,
}

#[derive(Debug, Clone)]
pub enum Expr {
    Name(String),
    /// In JSON's spelling.
    Number(serde_json::Number),
    Text(String),
    Regex {
        pattern: String,
        flags: String,
    },
    List(Vec<Expr>),
    Object(Vec<(String, Expr)>),
    /// `a.b` has the key `Text("b")`.
    Member {
        object: Box<Expr>,
        key: Box<Expr>,
        optional: bool,
    },
    Call(Box<Expr>, Vec<Expr>),
    /// `!`, `-` or `typeof`.
    Unary(&'static str, Box<Expr>),
    /// A template literal reads as a chain of `+` that opens with a text.
    Binary(Box<Expr>, &'static str, Box<Expr>),
    Assign(Box<Expr>, Box<Expr>),
    Function(Rc<Function>),
}

#[derive(Debug)]
pub struct Function {
    pub parameters: Vec<String>,
    pub body: Vec<Statement>,
}

impl Expr {
    #[must_use]
    pub fn member(self, key: &str) -> Self {
        Self::Member { object: self.into(), key: Self::Text(key.into()).into(), optional: false }
    }

    /// The expressions right within it, apart from those of a function's body.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Member { object: one, key: two, .. }
            | Self::Binary(one, _, two)
            | Self::Assign(one, two) => vec![one, two],
            Self::Call(callee, arguments) => arguments.iter().chain([&**callee]).collect(),
            Self::Unary(_, operand) => vec![operand],
            Self::List(items) => items.iter().collect(),
            Self::Object(fields) => fields.iter().map(|(_, it)| it).collect(),
            Self::Name(_)
            | Self::Number(_)
            | Self::Text(_)
            | Self::Regex { .. }
            | Self::Function(_) => Vec::new(),
        }
    }
}
