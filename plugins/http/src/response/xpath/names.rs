//! Finds the names that an expression uses.
//!
//! Evaluating never reaches a predicate whose step matches nothing, so a mistake there would pass
//! for "no match".

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use xpath_eval::{
    EvaluationContext, Expr, FilterExpr, FunctionCall, LocationPath, NodeTest, PathExpr,
    PrimaryExpr, QName,
};

use super::node::Budget;
use super::tree::Tree;

/// Each operator of a chain is a level of the evaluator's stack.
const DEEPEST: usize = 100;

#[derive(Default)]
pub struct Names {
    depth: usize,
    pub prefixes: BTreeSet<String>,
    pub variables: Vec<String>,
    /// The variables that are a predicate by themselves.
    pub whole_predicates: Vec<String>,
}

/// Refuses a function that XPath 1.0 lacks, or that has the wrong number of arguments.
pub fn of(expr: &Expr) -> Result<Names, String> {
    let mut names = Names::default();
    names.add(expr)?;
    Ok(names)
}

pub fn gives_nodes(expr: &Expr) -> bool {
    match expr {
        Expr::Path(PathExpr::Filter(FilterExpr { primary, .. })) => match primary {
            PrimaryExpr::Parenthesized(inner) => gives_nodes(inner),
            PrimaryExpr::Function(call) => call.name.local == "id",
            _ => false,
        },
        Expr::Path(_) | Expr::Union(..) => true,
        _ => false,
    }
}

impl Names {
    fn add(&mut self, expr: &Expr) -> Result<(), String> {
        if self.depth == DEEPEST {
            return Err(format!("it chains more than {DEEPEST} operators"));
        }
        self.depth += 1;
        let added = self.add_operands(expr);
        self.depth -= 1;
        added
    }

    fn add_operands(&mut self, expr: &Expr) -> Result<(), String> {
        match expr {
            Expr::Or(left, right)
            | Expr::And(left, right)
            | Expr::Union(left, right)
            | Expr::Equality(left, _, right)
            | Expr::Relational(left, _, right)
            | Expr::Additive(left, _, right)
            | Expr::Multiplicative(left, _, right) => self.add(left).and_then(|()| self.add(right)),
            Expr::Negate(inner) => self.add(inner),
            Expr::Path(PathExpr::Location(path)) => self.add_path(path),
            Expr::Path(PathExpr::Filter(filter)) => self.add_filter(filter),
            Expr::Path(PathExpr::FilterLocation(filter, path)) => {
                self.add_filter(filter).and_then(|()| self.add_path(path))
            }
        }
    }

    fn add_path(&mut self, path: &LocationPath) -> Result<(), String> {
        for step in &path.steps {
            if let NodeTest::NamespaceWildcard(prefix)
            | NodeTest::QName(QName { prefix: Some(prefix), .. }) = &step.node_test
            {
                self.prefixes.insert(prefix.clone());
            }
            self.add_predicates(&step.predicates)?;
        }
        Ok(())
    }

    fn add_filter(&mut self, filter: &FilterExpr) -> Result<(), String> {
        match &filter.primary {
            PrimaryExpr::Variable(name) => self.variables.push(name.local.clone()),
            PrimaryExpr::Parenthesized(inner) => self.add(inner)?,
            PrimaryExpr::Function(call) => {
                try_out(call)?;
                call.args.iter().try_for_each(|argument| self.add(argument))?;
            }
            PrimaryExpr::Literal(_) | PrimaryExpr::Number(_) => {}
        }
        self.add_predicates(&filter.predicates)
    }

    fn add_predicates(&mut self, predicates: &[Expr]) -> Result<(), String> {
        for predicate in predicates {
            if let Expr::Path(PathExpr::Filter(filter)) = predicate
                && let PrimaryExpr::Variable(name) = &filter.primary
            {
                self.whole_predicates.push(name.local.clone());
            }
            self.add(predicate)?;
        }
        Ok(())
    }
}

/// Calls the function on an empty document, with `/` for each argument.
fn try_out(call: &FunctionCall) -> Result<(), String> {
    let root =
        Expr::Path(PathExpr::Location(LocationPath { is_absolute: true, steps: Vec::new() }));
    let call = FunctionCall { name: call.name.clone(), args: vec![root; call.args.len()] };
    let filter = FilterExpr { primary: PrimaryExpr::Function(call), predicates: Vec::new() };
    let expr = Expr::Path(PathExpr::Filter(filter));
    let tree = Tree::empty();
    let tried = Budget::new(&tree, Instant::now() + Duration::from_mins(1))
        .run(|root| xpath_eval::evaluate(&expr, &EvaluationContext::new(root)).map(drop))?;
    tried.map_err(|error| format!("it is not XPath 1.0: {error}"))
}
