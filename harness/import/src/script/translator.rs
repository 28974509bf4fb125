//! Goes through a script's statements, and keeps what each says about the response.

use std::collections::HashMap;
use std::ops::Range;

use uat_lang::check::{Expectation, NO_FILES};

use super::claim::{Atom, Claim, Subject};
use super::findings::Findings;
use super::syntax::{Expr, Function, Statement, StatementKind};
use super::value::{LARGEST_EXACT, Value, unknown};
use super::variables::{Scope, Variables};
use super::{Left, client, left};
use crate::draft::{Capture, Why};
use crate::text;

/// Functions can call each other, so the work on one script is bounded.
const MAX_STEPS: usize = 50_000;
const MAX_DEPTH: usize = 120;
const MAX_CLAIMS: usize = 1000;

/// Whose script it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Postman,
    JetBrains,
}

/// Where the statement at hand stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Always,
    /// Under the condition of this branch.
    Branch(usize),
    /// In a function that is called for each item of a list.
    EachItem(Option<usize>),
    /// In code that may have no effects: a function that picks items, or a value that is only shown.
    Pure,
}

pub struct Translator<'a> {
    pub source: &'a str,
    pub tool: Tool,
    pub variables: &'a mut Variables,
    /// False before the request.
    pub has_response: bool,
    /// Whether sending the request again does no harm.
    pub can_repeat: bool,
    /// The request's JSON body, as a string of a recipe.
    pub sent: Option<&'a str>,
    pub place: Place,
    pub always: Findings,
    /// Each with its condition, which is one atom.
    pub branches: Vec<(Claim, Findings)>,
    pub captures: Vec<Capture>,
    pub left: Vec<Left>,
    pub notes: Vec<String>,
    /// The script's own variables. A scope that is a function's says so.
    pub scopes: Vec<(bool, HashMap<String, Value>)>,
    /// The names that were given a value, in order.
    pub assigned: Vec<String>,
    /// What `tests[NAME]` was set to.
    pub tests: HashMap<String, Claim>,
    /// What the code in a `Place::Pure` needs, so as not to throw.
    pub inner_needs: Vec<Atom>,
    /// Whether the value at hand is only shown.
    pub is_shown: bool,
    /// How the statement may throw, in a way that only an assertion on its value would show.
    pub risk: Option<Why>,
    pub depth: usize,
    steps: usize,
}

impl<'a> Translator<'a> {
    pub fn new(source: &'a str, tool: Tool, variables: &'a mut Variables) -> Self {
        Self {
            source,
            tool,
            variables,
            has_response: false,
            can_repeat: false,
            sent: None,
            place: Place::Always,
            always: Findings::default(),
            branches: Vec::new(),
            captures: Vec::new(),
            left: Vec::new(),
            notes: Vec::new(),
            scopes: vec![(true, HashMap::new())],
            assigned: Vec::new(),
            tests: HashMap::new(),
            inner_needs: Vec::new(),
            is_shown: false,
            risk: None,
            depth: 0,
            steps: 0,
        }
    }

    pub fn descend(&mut self) -> Result<(), Why> {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth >= MAX_DEPTH {
            return Err("the script is too long or too deep".into());
        }
        self.depth += 1;
        Ok(())
    }

    pub fn is_unconditional(&self) -> bool {
        self.place == Place::Always
    }

    fn findings(&mut self) -> Option<&mut Findings> {
        match self.place {
            Place::Always | Place::EachItem(None) => Some(&mut self.always),
            Place::Branch(it) | Place::EachItem(Some(it)) => Some(&mut self.branches[it].1),
            Place::Pure => None,
        }
    }

    pub fn assert(&mut self, claim: Claim) -> Result<(), Why> {
        for atom in &claim.0 {
            if self.tool == Tool::JetBrains {
                client::check(atom)?;
            }
            let expectation = Expectation::parse(&atom.line()).map_err(|error| error.message)?;
            if expectation.why_it_cannot_fail(NO_FILES).is_some() {
                return Err("it holds on any value".into());
            }
        }
        claim.0.iter().for_each(|it| self.guard(it));
        match self.findings() {
            Some(findings) if findings.asserted.len() < MAX_CLAIMS => {
                findings.asserted.extend(claim.0);
            }
            _ => return unknown(),
        }
        Ok(())
    }

    /// Rules out the values on which the expectation would hold, and the script's comparison would not.
    pub fn guard(&mut self, atom: &Atom) {
        if !atom.is_negated {
            for operand in &atom.by_identity {
                if operand.starts_with("{{") {
                    self.variables.scalars.extend(text::variables_in(operand));
                } else {
                    self.needs(Subject::path(operand).is_scalar());
                }
            }
        }
        if atom.may_round && !atom.predicate().starts_with("== ") {
            self.needs(atom.subject.that(format!("near 0 +- {LARGEST_EXACT}")));
        }
    }

    pub fn needs(&mut self, claim: Claim) {
        let needed = match self.findings() {
            Some(findings) => &mut findings.needed,
            None => &mut self.inner_needs,
        };
        if needed.len() >= MAX_CLAIMS {
            self.steps = MAX_STEPS;
        } else if !claim.0.iter().all(|it| needed.contains(it)) {
            needed.extend(claim.0);
        }
    }

    pub fn set(
        &mut self,
        scope: Scope,
        name: &str,
        value: &Value,
        as_text: bool,
    ) -> Result<(), Why> {
        if !self.is_unconditional() {
            return Err("it sets a variable under a condition".into());
        }
        let Value::Subject(_) = value else {
            return self.variables.assign(scope, name, value, as_text);
        };
        let subject = value.subject()?;
        uat_lang::check::Capture::parse(&subject.text, None).map_err(|error| error.message)?;
        let name = self.variables.capture(scope, name, Some(subject), as_text);
        self.captures.retain(|it| it.name != name);
        self.captures.push(Capture { name, subject: subject.text.clone(), ..Capture::default() });
        Ok(())
    }

    pub fn local(&self, name: &str) -> Option<Value> {
        self.scopes.iter().rev().find_map(|(_, names)| names.get(name).cloned())
    }

    /// With `block_scoped` it declares the name, and without it assigns.
    pub fn bind(
        &mut self,
        name: &str,
        value: Option<&Expr>,
        block_scoped: Option<bool>,
    ) -> Result<(), Why> {
        let value = match value {
            Some(value) => self.evaluate(value).and_then(|it| match it {
                // chai throws on a word that it does not know.
                Value::Method(object, _) if matches!(*object, Value::Chain(_)) => unknown(),
                it => self.variables.pin(name, it),
            }),
            None if block_scoped == Some(false) && self.local(name).is_some() => return Ok(()),
            None => Ok(Value::Undefined),
        };
        let home = self.scopes.iter().rposition(|(is_function, names)| match block_scoped {
            Some(block_scoped) => block_scoped || *is_function,
            None => names.contains_key(name),
        });
        let stored = value.clone().unwrap_or_else(|_| unknown_name(name));
        self.scopes[home.unwrap_or(0)].1.insert(name.into(), stored);
        self.assigned.push(name.into());
        value.map(drop)
    }

    /// What these names hold depends on code that was not followed.
    pub fn forget(&mut self, names: &[String]) {
        for name in names {
            let home = self.scopes.iter().rposition(|(_, names)| names.contains_key(name));
            self.scopes[home.unwrap_or(0)].1.insert(name.clone(), unknown_name(name));
        }
    }

    pub fn call_function(
        &mut self,
        function: &Function,
        scopes: usize,
        arguments: &[Value],
    ) -> Result<Value, Why> {
        if scopes > self.scopes.len() {
            return unknown();
        }
        let hidden = self.scopes.split_off(scopes);
        let arguments = arguments.iter().cloned().chain(std::iter::repeat(Value::Undefined));
        self.scopes.push((true, function.parameters.iter().cloned().zip(arguments).collect()));
        let result =
            if let [before @ .., Statement { kind: StatementKind::Return(Some(value)), .. }] =
                &function.body[..]
            {
                self.statements(before);
                self.evaluate(value).and_then(finished)
            } else {
                self.statements(&function.body);
                Ok(Value::Undefined)
            };
        self.scopes.truncate(scopes);
        self.scopes.extend(hidden);
        result
    }

    pub fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            let before = self.findings().map(|it| (it.asserted.len(), it.needed.len()));
            let done = self.descend().and_then(|()| {
                let outer = self.risk.take();
                let done = self.statement(statement);
                self.depth -= 1;
                let has_asserted =
                    self.findings().map(|it| it.asserted.len()) != before.map(|it| it.0);
                std::mem::replace(&mut self.risk, outer).filter(|_| !has_asserted).map_or(done, Err)
            });
            if let Err(why) = done {
                // It may never reach the code that has these needs, as on the right of `&&`.
                if let (Some((asserted, needed)), Some(findings)) = (before, self.findings())
                    && findings.asserted.len() == asserted
                {
                    let added = findings.needed.split_off(needed);
                    findings
                        .needed
                        .extend(added.into_iter().filter(|it| it.line() == "json exists"));
                }
                self.leave(statement.span.clone(), why);
            }
        }
    }

    fn statement(&mut self, statement: &Statement) -> Result<(), Why> {
        match &statement.kind {
            StatementKind::Declare { block_scoped, names, .. } => names
                .iter()
                .try_for_each(|(name, value)| self.bind(name, value.as_ref(), Some(*block_scoped))),
            StatementKind::If { test, then, otherwise } => self.conditional(test, then, otherwise),
            StatementKind::Block(statements) => {
                self.scopes.push((false, HashMap::new()));
                self.statements(statements);
                self.scopes.pop();
                Ok(())
            }
            StatementKind::Expr(_)
                if left::logs_an_effect(&self.source[statement.span.clone()]) =>
            {
                unknown()
            }
            StatementKind::Expr(expression) => {
                match self.evaluate(expression).and_then(finished)? {
                    Value::Undefined | Value::Done | Value::Chain(_) | Value::Literal(_) => Ok(()),
                    _ => Err("it asserts nothing".into()),
                }
            }
            StatementKind::Return(_) | StatementKind::Other => unknown(),
        }
    }

    pub fn leave(&mut self, span: Range<usize>, why: Why) {
        if self.left.iter().any(|it| it.span == span) {
            return;
        }
        let code = &self.source[span.clone()];
        let sets = left::variables_set(code)
            .map(|(scope, name)| self.variables.capture(scope, name, None, false));
        let sets = sets.collect();
        self.forget(&left::names_assigned(code));
        self.left.retain(|it| it.span.start < span.start || it.span.end > span.end);
        self.left.push(Left { span, why, sets });
    }
}

fn unknown_name(name: &str) -> Value {
    Value::Unknown(format!("uat cannot tell what `{name}` holds"))
}

/// Refuses a chain that stops short, such as `pm.expect(a === b)`, which Postman lets pass.
fn finished(value: Value) -> Result<Value, Why> {
    match &value {
        Value::Chain(chain) if !chain.has_asserted => Err("it asserts nothing".into()),
        Value::Method(..) | Value::Function(..) => Err("it asserts nothing that uat knows".into()),
        _ => Ok(value),
    }
}
