//! Finds the mistakes with names that make JavaScript throw: one declared twice, or a constant set again.

use std::collections::HashSet;

use super::syntax::{Expr, Statement, StatementKind};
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
struct Walk<'a>(Vec<Block<'a>>);

pub fn check(script: &[Statement]) -> Result<(), Why> {
    let hoisted = DECLARED.split_whitespace().collect();
    Walk::default().block(Block { is_function: true, hoisted, ..Block::default() }, script)
}

impl<'a> Walk<'a> {
    fn block(&mut self, block: Block<'a>, statements: &'a [Statement]) -> Result<(), Why> {
        self.0.push(block);
        statements.iter().try_for_each(|it| self.statement(it))?;
        let Block { is_function, own, hoisted, mut assigned } = self.0.pop().unwrap_or_default();
        let mut declared: HashSet<_> = hoisted.iter().copied().collect();
        for (name, is_constant) in own {
            if !declared.insert(name) {
                return Err(format!("`{name}` is declared already, so newman refuses the script"));
            }
            if is_constant && assigned.contains(&name) {
                return Err(format!("JavaScript throws where the constant `{name}` is set again"));
            }
        }
        if let Some(outer) = self.0.last_mut() {
            assigned.retain(|it| !declared.contains(it));
            outer.assigned.extend(assigned);
            if !is_function {
                outer.hoisted.extend(hoisted);
            }
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement) -> Result<(), Why> {
        match &statement.kind {
            StatementKind::Declare { block_scoped, is_constant, names } => {
                for (name, value) in names {
                    if *is_constant && value.is_none() {
                        return Err(format!("the constant `{name}` has no value"));
                    }
                    match self.0.last_mut() {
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
            StatementKind::Return(None) | StatementKind::Other => Ok(()),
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
                if let (Expr::Name(name), Some(block)) = (&**target, self.0.last_mut()) {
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
            Expr::Name(_) | Expr::Number(_) | Expr::Text(_) | Expr::Regex { .. } => Vec::new(),
        };
        parts.into_iter().try_for_each(|it| self.expression(it))
    }
}
