//! Reads a script's statements. One that it does not know is kept whole, as `Other`.

use std::collections::HashSet;
use std::rc::Rc;

use super::lexer::{Kind, Token, ends_a_value, tokens};
use super::syntax::{Expr, Function, Statement, StatementKind};

/// How deep a tree may be, so that whatever walks it has stack enough.
const MAX_DEPTH: usize = 100;

/// From the loosest to the tightest.
const OPERATORS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["===", "!==", "==", "!="],
    &["<", "<=", ">", ">=", "in"],
    &["+", "-"],
    &["*", "/", "%"],
];

const KEYWORDS: &[&str] = &[
    "async",
    "await",
    "break",
    "case",
    "catch",
    "class",
    "const",
    "continue",
    "debugger",
    "default",
    "delete",
    "do",
    "else",
    "enum",
    "export",
    "extends",
    "finally",
    "for",
    "function",
    "if",
    "import",
    "in",
    "instanceof",
    "let",
    "new",
    "return",
    "super",
    "switch",
    "throw",
    "try",
    "typeof",
    "var",
    "void",
    "while",
    "with",
    "yield",
];

fn is_name(word: &str) -> bool {
    !KEYWORDS.contains(&word) && !["true", "false", "null", "this"].contains(&word)
}

fn can_be_set(target: &Expr) -> bool {
    let mut inner = target;
    while let Expr::Member { object, optional: false, .. } | Expr::Call(object, _) = inner {
        inner = object;
    }
    match target {
        Expr::Name(name) => is_name(name),
        Expr::Member { .. } => !matches!(inner, Expr::Member { .. }),
        _ => false,
    }
}

pub fn parse(script: &str) -> Vec<Statement> {
    let statements = tokens(script).and_then(|tokens| {
        let mut parser = Parser { tokens: &tokens, at: 0, depth: 0 };
        parser.statements().filter(|_| parser.at == tokens.len())
    });
    statements
        .unwrap_or_else(|| vec![Statement { kind: StatementKind::Other, span: 0..script.len() }])
}

struct Parser<'a> {
    tokens: &'a [Token],
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> Option<&'a Kind> {
        self.tokens.get(self.at + ahead).map(|it| &it.kind)
    }

    fn sees(&self, text: &str) -> bool {
        match self.peek(0) {
            Some(Kind::Mark(mark)) => *mark == text,
            Some(Kind::Word(word)) => word == text,
            _ => false,
        }
    }

    fn eat(&mut self, text: &str) -> bool {
        let sees = self.sees(text);
        self.at += usize::from(sees);
        sees
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    fn word(&mut self) -> Option<String> {
        let Kind::Word(word) = self.peek(0)? else { return None };
        self.at += 1;
        Some(word.clone())
    }

    fn name(&mut self) -> Option<String> {
        self.word().filter(|it| is_name(it))
    }

    /// Up to and with the `)`.
    fn parameters(&mut self) -> Option<Vec<String>> {
        let names = self.list(")", Self::name)?;
        let are_distinct = names.iter().collect::<HashSet<_>>().len() == names.len();
        are_distinct.then_some(names)
    }

    fn deeper(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth <= MAX_DEPTH).then_some(())
    }

    /// Items between commas, up to and with `end`.
    fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(item(self)?);
            (self.eat(",") || self.sees(end)).then_some(())?;
        }
        Some(items)
    }

    fn statements(&mut self) -> Option<Vec<Statement>> {
        let mut statements = Vec::new();
        while self.peek(0).is_some() && !self.sees("}") {
            if !self.eat(";") {
                statements.push(self.statement()?);
            }
        }
        Some(statements)
    }

    fn block(&mut self) -> Option<Vec<Statement>> {
        self.expect("{")?;
        let statements = self.statements()?;
        self.expect("}").map(|()| statements)
    }

    fn statement(&mut self) -> Option<Statement> {
        let (start, depth) = (self.at, self.depth);
        self.deeper()?;
        let known = self.known_statement();
        self.depth = depth;
        if known.is_none() {
            self.at = start;
            self.skip_statement()?;
        }
        let span = self.tokens.get(start)?.span.start..self.tokens[self.at - 1].span.end;
        Some(Statement { kind: known.unwrap_or(StatementKind::Other), span })
    }

    /// Goes to the first `;` or end of a line where the statement can end.
    fn skip_statement(&mut self) -> Option<()> {
        let has_head = ["if", "for", "while"].iter().any(|it| self.sees(it));
        let (mut open, mut groups) = (0_usize, 0);
        loop {
            let kind = self.peek(0)?;
            self.at += 1;
            match kind {
                Kind::Mark("(" | "[" | "{") => open += 1,
                Kind::Mark(")" | "]" | "}") => {
                    open = open.checked_sub(1)?;
                    groups += usize::from(open == 0);
                }
                _ => {}
            }
            let Some(next) = self.tokens.get(self.at) else { return (open == 0).then_some(()) };
            if open > 0 || ["else", "catch", "finally"].iter().any(|it| self.sees(it)) {
                continue;
            }
            let ends_head = has_head && groups == 1 && *kind == Kind::Mark(")");
            let ends_line = next.opens_line && ends_a_value(kind) && !ends_head;
            let goes_on = matches!(next.kind, Kind::Mark(_));
            if *kind == Kind::Mark(";") || self.sees("}") || (ends_line && !goes_on) {
                return Some(());
            }
        }
    }

    fn is_at_end(&self) -> bool {
        self.sees(";") || self.sees("}") || self.tokens.get(self.at).is_none_or(|it| it.opens_line)
    }

    fn known_statement(&mut self) -> Option<StatementKind> {
        if self.sees("{") {
            return self.block().map(StatementKind::Block);
        }
        if self.eat("if") {
            self.expect("(")?;
            let test = self.expression()?;
            self.expect(")")?;
            let then = self.branch()?;
            let otherwise = if self.eat("else") { self.branch()? } else { Vec::new() };
            return Some(StatementKind::If { test, then, otherwise });
        }
        if self.eat("switch") {
            self.expect("(")?;
            let subject = self.expression().filter(|_| self.eat(")") && self.eat("{"))?;
            return self.cases(&subject).map(StatementKind::Block);
        }
        if self.eat("function") {
            let names = vec![(self.name()?, Some(self.function()?))];
            return Some(StatementKind::Declare { block_scoped: false, is_constant: false, names });
        }
        let is_constant = self.eat("const");
        let block_scoped = is_constant || self.eat("let");
        let kind = if block_scoped || self.eat("var") {
            StatementKind::Declare { block_scoped, is_constant, names: self.declarations()? }
        } else if self.eat("return") {
            StatementKind::Return(if self.is_at_end() { None } else { Some(self.expression()?) })
        } else {
            StatementKind::Expr(self.expression()?)
        };
        // An operator that is not known may carry the statement on to the next line.
        let goes_on = matches!(self.peek(0), Some(Kind::Mark(mark)) if !matches!(*mark, ";" | "}"));
        (self.is_at_end() && !goes_on).then_some(())?;
        self.eat(";");
        Some(kind)
    }

    /// What follows an `if` or an `else`, where a declaration needs braces.
    fn branch(&mut self) -> Option<Vec<Statement>> {
        if self.sees("let") || self.sees("const") { None } else { Some(vec![self.statement()?]) }
    }

    /// The rest of a `switch`, as a chain of `else if`. No case may fall into the next.
    fn cases(&mut self, subject: &Expr) -> Option<Vec<Statement>> {
        let (first, mut test) = (self.at, None::<Expr>);
        let is_default = self.eat("default");
        if is_default {
            self.expect(":")?;
        }
        while !is_default && self.eat("case") {
            self.deeper()?;
            let is_it = Expr::Binary(subject.clone().into(), "===", self.unary()?.into());
            self.expect(":")?;
            test =
                Some(test.map_or(is_it.clone(), |it| Expr::Binary(it.into(), "||", is_it.into())));
        }
        let mut then = Vec::new();
        while !["break", "case", "default", "}"].iter().any(|it| self.sees(it)) {
            then.push(self.statement()?);
        }
        let has_break = self.eat("break");
        (!has_break || self.is_at_end()).then_some(())?;
        self.eat(";");
        let Some(test) = test else { return self.expect("}").map(|()| then) };
        (has_break || self.sees("}")).then_some(())?;
        let otherwise = self.cases(subject)?;
        let span = self.tokens[first].span.start..self.tokens[self.at - 2].span.end;
        Some(vec![Statement { kind: StatementKind::If { test, then, otherwise }, span }])
    }

    fn declarations(&mut self) -> Option<Vec<(String, Option<Expr>)>> {
        let mut names = Vec::new();
        loop {
            if self.eat("{") {
                let keys = self.list("}", Self::name)?;
                self.expect("=")?;
                let object = self.expression()?;
                names.extend(keys.iter().map(|it| (it.clone(), Some(object.clone().member(it)))));
            } else {
                let name = self.name()?;
                names.push((name, if self.eat("=") { Some(self.expression()?) } else { None }));
            }
            if !self.eat(",") {
                return Some(names);
            }
        }
    }

    /// From the parameters on.
    fn function(&mut self) -> Option<Expr> {
        self.expect("(")?;
        let parameters = self.parameters()?;
        Some(Expr::Function(Rc::new(Function { parameters, body: self.block()? })))
    }

    /// The parameters of an arrow function, if one starts here.
    fn arrow(&mut self) -> Option<Vec<String>> {
        let start = self.at;
        let parameters =
            if self.eat("(") { self.parameters() } else { self.name().map(|it| vec![it]) };
        let parameters = parameters.filter(|_| !self.is_at_end() && self.eat("=>"));
        if parameters.is_none() {
            self.at = start;
        }
        parameters
    }

    fn expression(&mut self) -> Option<Expr> {
        let depth = self.depth;
        self.deeper()?;
        let expression = if let Some(parameters) = self.arrow() {
            let body = if self.sees("{") { self.block()? } else { vec![self.returned()?] };
            Expr::Function(Rc::new(Function { parameters, body }))
        } else {
            let left = self.binary(0)?;
            if can_be_set(&left) && self.eat("=") {
                Expr::Assign(left.into(), self.expression()?.into())
            } else if self.eat("?") {
                let then = self.expression().filter(|_| self.eat(":"))?;
                Expr::Choice([left, then, self.expression()?].into())
            } else {
                left
            }
        };
        self.depth = depth;
        Some(expression)
    }

    /// The body of an arrow function that has no braces.
    fn returned(&mut self) -> Option<Statement> {
        let start = self.tokens.get(self.at)?.span.start;
        let kind = StatementKind::Return(Some(self.expression()?));
        Some(Statement { kind, span: start..self.tokens[self.at - 1].span.end })
    }

    fn binary(&mut self, loosest: usize) -> Option<Expr> {
        let mut left = self.unary()?;
        loop {
            let mut levels = OPERATORS.iter().enumerate().skip(loosest);
            let found = levels.find_map(|(level, operators)| {
                operators.iter().find(|it| self.sees(it)).map(|it| (level, *it))
            });
            let Some((level, operator)) = found else { return Some(left) };
            self.at += 1;
            self.deeper()?;
            left = Expr::Binary(left.into(), operator, self.binary(level + 1)?.into());
        }
    }

    fn unary(&mut self) -> Option<Expr> {
        if let Some(operator) = ["!", "-", "typeof"].into_iter().find(|it| self.eat(it)) {
            self.deeper()?;
            return Some(Expr::Unary(operator, self.unary()?.into()));
        }
        let mut value = self.primary()?;
        loop {
            let optional = self.eat("?.");
            value = if self.eat("[") {
                let key = self.expression()?.into();
                self.expect("]")?;
                Expr::Member { object: value.into(), key, optional }
            } else if optional || self.eat(".") {
                let key = Expr::Text(self.word()?).into();
                Expr::Member { object: value.into(), key, optional }
            } else if self.eat("(") {
                Expr::Call(value.into(), self.list(")", Self::expression)?)
            } else {
                return Some(value);
            };
            self.deeper()?;
        }
    }

    fn primary(&mut self) -> Option<Expr> {
        let kind = self.peek(0)?;
        self.at += 1;
        Some(match kind {
            Kind::Word(word) if word == "function" => self.function()?,
            Kind::Word(word) if word == "new" => {
                let name = self.name().filter(|_| self.eat("(") && self.eat(")"))?;
                Expr::New(Expr::Name(name).into())
            }
            Kind::Word(word) if KEYWORDS.contains(&&**word) => return None,
            Kind::Word(word) => Expr::Name(word.clone()),
            Kind::Number(digits) => Expr::Number(digits.parse().ok()?),
            Kind::Text(text) => Expr::Text(text.clone()),
            Kind::Template(pieces) => self.template(pieces)?,
            Kind::Regex { pattern, flags } => {
                Expr::Regex { pattern: pattern.clone(), flags: flags.clone() }
            }
            Kind::Mark("(") => self.expression().filter(|_| self.eat(")"))?,
            Kind::Mark("[") => Expr::List(self.list("]", Self::expression)?),
            Kind::Mark("{") => Expr::Object(self.list("}", Self::property)?),
            Kind::Mark(_) => return None,
        })
    }

    fn property(&mut self) -> Option<(String, Expr)> {
        if self.peek(1) != Some(&Kind::Mark(":")) {
            return self.name().map(|it| (it.clone(), Expr::Name(it)));
        }
        let (Kind::Word(key) | Kind::Text(key)) = self.peek(0)? else { return None };
        self.at += 2;
        Some((key.clone(), self.expression()?))
    }

    fn template(&mut self, pieces: &[String]) -> Option<Expr> {
        let mut joined = Expr::Text(pieces.first()?.clone());
        for [code, text] in pieces[1..].as_chunks().0 {
            let tokens = tokens(code)?;
            self.depth += 1;
            self.deeper()?;
            let mut inner = Parser { tokens: &tokens, at: 0, depth: self.depth };
            let value = inner.expression().filter(|_| inner.at == tokens.len())?;
            for piece in [value, Expr::Text(text.clone())] {
                joined = Expr::Binary(joined.into(), "+", piece.into());
            }
        }
        Some(joined)
    }
}
