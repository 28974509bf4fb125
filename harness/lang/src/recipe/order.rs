//! The order in which recipes are played, and the reason for each constraint.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::Recipe;
use crate::check::did_you_mean;
use crate::source::{Diagnostic, Diagnostics, Origin};

/// One recipe must be played before another.
#[derive(Debug, Clone)]
pub struct Constraint {
    pub first: Arc<str>,
    pub then: Arc<str>,
    pub cause: Cause,
    origin: Origin,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cause {
    /// `then` says so.
    After,
    /// `first` reads this witness, and `then` writes it.
    Witness(String),
}

/// Sorts recipes into play order, moving none further than a constraint asks.
pub fn sort(recipes: &mut Vec<Arc<Recipe>>, found: &mut Diagnostics) -> Vec<Constraint> {
    let index: HashMap<&str, usize> =
        recipes.iter().enumerate().map(|(at, it)| (&*it.id, at)).collect();
    let mut constraints = after_constraints(recipes, &index, found);
    constraints.extend(witness_constraints(recipes, &index));

    let mut waits = vec![0_usize; recipes.len()];
    let mut followers = vec![Vec::new(); recipes.len()];
    for constraint in &constraints {
        waits[index[&*constraint.then]] += 1;
        followers[index[&*constraint.first]].push(index[&*constraint.then]);
    }
    let mut ready: BTreeSet<usize> = (0..recipes.len()).filter(|at| waits[*at] == 0).collect();
    let mut order = Vec::with_capacity(recipes.len());
    while let Some(next) = ready.pop_first() {
        order.push(recipes[next].clone());
        for &follower in &followers[next] {
            waits[follower] -= 1;
            if waits[follower] == 0 {
                ready.insert(follower);
            }
        }
    }
    let stuck: Vec<_> = constraints.iter().filter(|it| waits[index[&*it.first]] > 0).collect();
    match cycle(&stuck) {
        Some(error) => found.push(error),
        None => *recipes = order,
    }
    constraints
}

fn after_constraints(
    recipes: &[Arc<Recipe>],
    index: &HashMap<&str, usize>,
    found: &mut Diagnostics,
) -> Vec<Constraint> {
    let mut constraints = Vec::new();
    for recipe in recipes {
        for first in &recipe.file.after.0 {
            let origin = recipe.at(first.span);
            if index.contains_key(first.as_str()) {
                constraints.push(Constraint {
                    first: first.as_str().into(),
                    then: recipe.id.clone(),
                    cause: Cause::After,
                    origin,
                });
            } else {
                let warning = Diagnostic::warning(format!(
                    "`after` names no known recipe: `{}`",
                    first.value
                ));
                found.push(
                    warning
                        .at(&origin)
                        .maybe_help(did_you_mean(first, recipes.iter().map(|it| &*it.id))),
                );
            }
        }
    }
    constraints
}

/// A witness's reader plays before its writer, unless `after` says otherwise.
fn witness_constraints(recipes: &[Arc<Recipe>], index: &HashMap<&str, usize>) -> Vec<Constraint> {
    let mut users = BTreeMap::<&str, Vec<_>>::new();
    for recipe in recipes {
        for witness in &recipe.file.witnesses {
            users.entry(&witness.id).or_default().push((recipe, witness));
        }
    }
    let mut constraints = Vec::new();
    for (id, users) in users {
        for (reader, _) in users.iter().filter(|(_, witness)| !witness.reads.0.is_empty()) {
            let earlier = ancestors(reader, recipes, index);
            for (writer, witness) in
                users.iter().filter(|(_, witness)| !witness.writes.0.is_empty())
            {
                if reader.id != writer.id && !earlier.contains(&*writer.id) {
                    constraints.push(Constraint {
                        first: reader.id.clone(),
                        then: writer.id.clone(),
                        cause: Cause::Witness(id.to_owned()),
                        origin: writer.at(witness.id.span),
                    });
                }
            }
        }
    }
    constraints
}

/// The recipes that `after` puts before this one, directly or through others.
fn ancestors<'a>(
    recipe: &'a Recipe,
    recipes: &'a [Arc<Recipe>],
    index: &HashMap<&str, usize>,
) -> HashSet<&'a str> {
    let mut seen = HashSet::new();
    let mut open = vec![recipe];
    while let Some(recipe) = open.pop() {
        for first in recipe.file.after.0.iter().filter(|it| seen.insert(it.as_str())) {
            open.extend(index.get(first.as_str()).map(|at| &*recipes[*at]));
        }
    }
    seen
}

/// Walks back along constraints that could not be met, until a recipe comes round again.
fn cycle(stuck: &[&Constraint]) -> Option<Diagnostic> {
    let mut path = vec![*stuck.first()?];
    let start = loop {
        let earlier = &path.last()?.first;
        if let Some(start) = path.iter().position(|it| it.then == *earlier) {
            break start;
        }
        path.push(stuck.iter().find(|it| it.then == *earlier)?);
    };
    let links: Vec<_> = path[start..].iter().rev().collect();
    let names: Vec<_> = links.iter().chain(&links[..1]).map(|it| &*it.first).collect();
    let reasons: Vec<_> = links.iter().map(|it| it.reason()).collect();
    let message = format!("the play order has a cycle: {}", names.join(" → "));
    Some(Diagnostic::error(message).at(&links[0].origin).help(reasons.join("; ")))
}

impl Constraint {
    pub fn reason(&self) -> String {
        let Self { first, then, .. } = self;
        match &self.cause {
            Cause::After => format!("`{then}` has `{first}` in its `after`"),
            Cause::Witness(id) => {
                format!("`{first}` reads the witness {id}, which `{then}` writes")
            }
        }
    }
}
