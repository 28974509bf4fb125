//! Finds the mistakes with names that make JavaScript throw: one declared twice, or a constant set again.
//! Also finds the statements that may be syntax errors.

use std::collections::HashSet;
use std::ops::Range;

use super::pattern;
use super::syntax::{Expr, Statement, StatementKind};
use super::translator::Tool;
use crate::draft::Why;

/// The names that Postman's sandbox has declared where a script begins.
const DECLARED: &str = "pm postman tests globals environment data iteration request responseBody \
    responseCode responseCookies responseHeaders responseTime _ CryptoJS atob btoa tv4 xml2Json \
    Backbone cheerio console Buffer setTimeout clearTimeout setInterval clearInterval setImmediate \
    clearImmediate Array Boolean Date Error Function JSON Map Math Number Object Promise RegExp Set \
    String Symbol escape unescape isFinite isNaN parseFloat parseInt decodeURI decodeURIComponent \
    encodeURI encodeURIComponent";

#[derive(Default)]
struct Block<'a> {
    is_function: bool,
    /// Those of `let` and `const`, each with whether it is a constant.
    own: Vec<(&'a str, bool)>,
    /// The parameters, and those of `var` and `function` here or in a block within.
    hoisted: Vec<&'a str>,
    /// Those that are set here, or in a block within that does not declare them.
    assigned: Vec<&'a str>,
}

#[derive(Default)]
struct Walk<'a> {
    blocks: Vec<Block<'a>>,
    /// The statement at hand.
    span: Range<usize>,
    unread: Vec<Range<usize>>,
}

/// Gives the statements whose syntax is not known to be valid.
pub fn check(script: &[Statement], tool: Tool) -> Result<Vec<Range<usize>>, Why> {
    let declared = if tool == Tool::Postman { DECLARED } else { "" };
    let (mut walk, hoisted) = (Walk::default(), declared.split_whitespace().collect());
    walk.block(Block { is_function: true, hoisted, ..Block::default() }, script)?;
    Ok(walk.unread)
}

impl<'a> Walk<'a> {
    fn block(&mut self, block: Block<'a>, statements: &'a [Statement]) -> Result<(), Why> {
        self.blocks.push(block);
        statements.iter().try_for_each(|it| self.statement(it))?;
        let Block { is_function, own, hoisted, mut assigned } =
            self.blocks.pop().unwrap_or_default();
        let mut declared: HashSet<_> = hoisted.iter().copied().collect();
        for (name, is_constant) in own {
            if !declared.insert(name) {
                return Err(format!("`{name}` is declared already, so the script cannot run"));
            }
            if is_constant && assigned.contains(&name) {
                return Err(format!("JavaScript throws where the constant `{name}` is set again"));
            }
        }
        if let Some(outer) = self.blocks.last_mut() {
            assigned.retain(|it| !declared.contains(it));
            outer.assigned.extend(assigned);
            if !is_function {
                outer.hoisted.extend(hoisted);
            }
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement) -> Result<(), Why> {
        let outer = self.span.clone();
        // An arrow function in a template literal has no place of its own in the script.
        if !matches!(statement.kind, StatementKind::Return(_)) {
            self.span = statement.span.clone();
        }
        self.parts(&statement.kind)?;
        self.span = outer;
        Ok(())
    }

    fn parts(&mut self, statement: &'a StatementKind) -> Result<(), Why> {
        match statement {
            StatementKind::Declare { block_scoped, is_constant, names } => {
                for (name, value) in names {
                    if *is_constant && value.is_none() {
                        return Err(format!("the constant `{name}` has no value"));
                    }
                    match self.blocks.last_mut() {
                        Some(block) if *block_scoped => block.own.push((name, *is_constant)),
                        Some(block) => block.hoisted.push(name),
                        None => {}
                    }
                    value.iter().try_for_each(|it| self.expression(it))?;
                }
                Ok(())
            }
            // The cases of a `switch` share a block.
            StatementKind::If { test, then, otherwise } => {
                self.expression(test)?;
                then.iter().chain(otherwise).try_for_each(|it| self.statement(it))
            }
            StatementKind::Block(statements) => self.block(Block::default(), statements),
            StatementKind::Return(Some(it)) | StatementKind::Expr(it) => self.expression(it),
            StatementKind::Return(None) => Ok(()),
            StatementKind::Other => {
                self.unread.push(self.span.clone());
                Ok(())
            }
        }
    }

    fn expression(&mut self, expression: &'a Expr) -> Result<(), Why> {
        let parts: Vec<&Expr> = match expression {
            Expr::Function(function) => {
                let hoisted = function.parameters.iter().map(String::as_str).collect();
                let block = Block { is_function: true, hoisted, ..Block::default() };
                return self.block(block, &function.body);
            }
            Expr::Assign(target, value) => {
                if let (Expr::Name(name), Some(block)) = (&**target, self.blocks.last_mut()) {
                    block.assigned.push(name);
                }
                vec![target, value]
            }
            Expr::Member { object: one, key: two, .. } | Expr::Binary(one, _, two) => {
                vec![one, two]
            }
            Expr::Call(callee, arguments) => arguments.iter().chain([&**callee]).collect(),
            Expr::Unary(_, operand) => vec![operand],
            Expr::List(items) => items.iter().collect(),
            Expr::Object(fields) => fields.iter().map(|(_, it)| it).collect(),
            Expr::Regex { pattern, flags } if pattern::translate(pattern, flags).is_err() => {
                self.unread.push(self.span.clone());
                Vec::new()
            }
            Expr::Name(_) | Expr::Number(_) | Expr::Text(_) | Expr::Regex { .. } => Vec::new(),
        };
        parts.into_iter().try_for_each(|it| self.expression(it))
    }
}
