//! Finds the mistakes with names that make JavaScript throw: one declared twice, a constant set again,
//! or one that strict code sets and nothing declares.
//! Also finds the statements that may be syntax errors.

use std::collections::HashSet;
use std::ops::Range;

use super::syntax::{Expr, Statement, StatementKind};
use super::translator::Tool;
use super::{pattern, strict};
use crate::draft::Why;

/// The names that Postman's sandbox has declared where a script begins, beside JavaScript's own.
const POSTMAN: &str = "pm postman tests globals environment data iteration request responseBody \
    responseCode responseCookies responseHeaders responseTime _ CryptoJS atob btoa tv4 xml2Json \
    Backbone cheerio console Buffer setTimeout clearTimeout setInterval clearInterval setImmediate \
    clearImmediate";
const JAVASCRIPT: &str = "Array Boolean Date Error Function JSON Map Math Number Object Promise \
    RegExp Set String Symbol escape unescape isFinite isNaN parseFloat parseInt decodeURI \
    decodeURIComponent encodeURI encodeURIComponent";

/// Names that a script can use without declaring them.
pub fn given(tool: Tool) -> impl Iterator<Item = &'static str> {
    let own = if tool == Tool::Postman { POSTMAN } else { "" };
    own.split_whitespace().chain(JAVASCRIPT.split_whitespace())
}

#[derive(Default)]
struct Block<'a> {
    is_function: bool,
    /// Those of `let` and `const`, each with whether it is a constant.
    own: Vec<(&'a str, bool)>,
    /// The parameters, and those of `var` and `function` here or in a block within.
    hoisted: Vec<&'a str>,
    /// Those that are set here, or in a block within that does not declare them.
    assigned: Vec<&'a str>,
    /// Those of `assigned` that strict code sets.
    assigned_strictly: Vec<&'a str>,
}

#[derive(Default)]
struct Walk<'a> {
    blocks: Vec<Block<'a>>,
    /// The statement at hand.
    span: Range<usize>,
    unread: Vec<Range<usize>>,
    is_strict: bool,
    /// Whether an `if` or a block stands between the statement and its function.
    is_nested: bool,
}

/// Gives the statements whose syntax is not known to be valid.
pub fn check(script: &[Statement], tool: Tool) -> Result<Vec<Range<usize>>, Why> {
    let is_postman = tool == Tool::Postman;
    let hoisted = if is_postman { given(tool).collect() } else { Vec::new() };
    // Postman puts code of its own before a script, so only a function's directive counts there.
    let mut walk =
        Walk { is_strict: !is_postman && strict::is_asked_for(script), ..Walk::default() };
    walk.block(Block { is_function: true, hoisted, ..Block::default() }, script)?;
    Ok(walk.unread)
}

impl<'a> Walk<'a> {
    fn block(&mut self, block: Block<'a>, statements: &'a [Statement]) -> Result<(), Why> {
        self.blocks.push(block);
        statements.iter().try_for_each(|it| self.statement(it))?;
        let Block { is_function, own, hoisted, mut assigned, mut assigned_strictly } =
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
        assigned_strictly.retain(|it| !declared.contains(it));
        if let Some(outer) = self.blocks.last_mut() {
            outer.assigned_strictly.extend(assigned_strictly);
            assigned.retain(|it| !declared.contains(it));
            outer.assigned.extend(assigned);
            if !is_function {
                outer.hoisted.extend(hoisted);
            }
        } else if let Some(name) = assigned_strictly.first() {
            return Err(strict::refusal(&format!("setting `{name}`, which is not declared")));
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement) -> Result<(), Why> {
        let outer = self.span.clone();
        // An arrow function in a template literal has no place of its own in the script.
        if !matches!(statement.kind, StatementKind::Return(_)) {
            self.span = statement.span.clone();
        }
        let was_nested = self.is_nested;
        self.is_nested |=
            matches!(statement.kind, StatementKind::If { .. } | StatementKind::Block(_));
        self.parts(&statement.kind)?;
        (self.span, self.is_nested) = (outer, was_nested);
        Ok(())
    }

    fn parts(&mut self, statement: &'a StatementKind) -> Result<(), Why> {
        match statement {
            StatementKind::Declare { block_scoped, is_constant, names } => {
                for (name, value) in names {
                    if *is_constant && value.is_none() {
                        return Err(format!("the constant `{name}` has no value"));
                    }
                    self.declare_strictly(name, value.as_ref(), *block_scoped)?;
                    match self.blocks.last_mut() {
                        Some(block) if *block_scoped && block.assigned.contains(&&**name) => {
                            return Err(format!("`{name}` is set above its declaration"));
                        }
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

    fn declare_strictly(
        &self,
        name: &str,
        value: Option<&Expr>,
        block_scoped: bool,
    ) -> Result<(), Why> {
        let function = if let Some(Expr::Function(it)) = value { Some(it) } else { None };
        // A function's directive holds for its own name too.
        if self.is_strict || function.is_some_and(|it| strict::is_asked_for(&it.body)) {
            strict::check_name(name)?;
        }
        if self.is_strict && self.is_nested && function.is_some() && !block_scoped {
            return Err(strict::refusal("a function that is declared in a block"));
        }
        Ok(())
    }

    fn expression(&mut self, expression: &'a Expr) -> Result<(), Why> {
        let outer = (self.is_strict, self.is_nested);
        if let Expr::Function(function) = expression {
            self.is_strict |= strict::is_asked_for(&function.body);
            self.is_nested = false;
        }
        if self.is_strict {
            strict::check(expression)?;
        }
        match expression {
            Expr::Function(function) => {
                let hoisted = function.parameters.iter().map(String::as_str).collect();
                let block = Block { is_function: true, hoisted, ..Block::default() };
                self.block(block, &function.body)?;
            }
            Expr::Assign(target, _) => {
                if let (Expr::Name(name), Some(block)) = (&**target, self.blocks.last_mut()) {
                    block.assigned.push(name);
                    block.assigned_strictly.extend(self.is_strict.then_some(&**name));
                }
            }
            Expr::Regex { pattern, flags } if pattern::translate(pattern, flags).is_err() => {
                self.unread.push(self.span.clone());
            }
            _ => {}
        }
        (self.is_strict, self.is_nested) = outer;
        expression.parts().into_iter().try_for_each(|it| self.expression(it))
    }
}
