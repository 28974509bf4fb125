//! The order in which recipes are played, and the reason for each constraint.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::Recipe;
use crate::check::{Suggester, did_you_mean};
use crate::source::{Diagnostic, Diagnostics, Origin, Span};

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

/// All the constraints among some recipes, which are known by their places in `recipes`. A witness
/// makes one for each pair of a reader and a writer, so those are spelt out only on demand.
#[derive(Debug, Default)]
pub struct Constraints {
    recipes: Vec<Arc<Recipe>>,
    /// For each recipe, those in its `after`, and where it names them.
    after: Vec<Vec<(usize, Span)>>,
    witnesses: Vec<Users>,
}

/// A witness's readers play before its writers, unless `after` says otherwise.
#[derive(Debug)]
struct Users {
    id: String,
    readers: Vec<usize>,
    writers: Vec<(usize, Span)>,
}

/// A constraint by places.
#[derive(Clone, Copy)]
struct Link<'a> {
    first: usize,
    then: usize,
    witness: Option<&'a str>,
    span: Span,
}

/// Sorts recipes into play order, moving none further than a constraint asks.
pub fn sort(recipes: &mut Vec<Arc<Recipe>>, found: &mut Diagnostics) -> Constraints {
    let constraints = Constraints {
        recipes: recipes.clone(),
        after: resolve_after(recipes, found),
        witnesses: witness_users(recipes),
    };
    let order = constraints.order();
    match constraints.cycle(&order) {
        Some(error) => found.push(error),
        None => *recipes = order.into_iter().map(|at| recipes[at].clone()).collect(),
    }
    constraints
}

fn resolve_after(recipes: &[Arc<Recipe>], found: &mut Diagnostics) -> Vec<Vec<(usize, Span)>> {
    let ids = || recipes.iter().map(|it| &*it.id);
    let index: HashMap<&str, usize> = ids().zip(0..).collect();
    let (mut after, suggester) = (vec![Vec::new(); recipes.len()], Suggester::default());
    for (recipe, after) in recipes.iter().zip(&mut after) {
        for first in &recipe.file.after.0 {
            if let Some(&at) = index.get(first.as_str()) {
                after.push((at, first.span));
            } else {
                let message = format!("`after` names no known recipe: `{}`", first.value);
                let help = did_you_mean(first, suggester.among(ids));
                found
                    .push(Diagnostic::warning(message).at(&recipe.at(first.span)).maybe_help(help));
            }
        }
    }
    after
}

fn witness_users(recipes: &[Arc<Recipe>]) -> Vec<Users> {
    let mut users = BTreeMap::<&str, (Vec<_>, Vec<_>)>::new();
    for (at, recipe) in recipes.iter().enumerate() {
        for witness in &recipe.file.witnesses {
            let (readers, writers) = users.entry(&witness.id).or_default();
            readers.extend((!witness.reads.0.is_empty()).then_some(at));
            writers.extend((!witness.writes.0.is_empty()).then_some((at, witness.id.span)));
        }
    }
    let shared = users.into_iter().filter(|(_, (_, writers))| !writers.is_empty());
    shared.map(|(id, (readers, writers))| Users { id: id.into(), readers, writers }).collect()
}

impl Constraints {
    /// Those from `after`, then those of each witness.
    pub fn list(&self) -> Vec<Constraint> {
        let mut all = Vec::new();
        self.for_each_link(|link| all.push(self.spell_out(link)));
        all
    }

    fn spell_out(&self, Link { first, then, witness, span }: Link) -> Constraint {
        Constraint {
            first: self.recipes[first].id.clone(),
            then: self.recipes[then].id.clone(),
            cause: witness.map_or(Cause::After, |id| Cause::Witness(id.to_owned())),
            origin: self.recipes[then].at(span),
        }
    }

    fn for_each_link<'a>(&'a self, mut visit: impl FnMut(Link<'a>)) {
        for (then, after) in self.after.iter().enumerate() {
            for &(first, span) in after {
                visit(Link { first, then, witness: None, span });
            }
        }
        let mut marks = vec![false; self.recipes.len()];
        for Users { id, readers, writers } in &self.witnesses {
            for &first in readers {
                self.with_ancestors(first, &mut marks, |_, is_earlier| {
                    for &(then, span) in writers.iter().filter(|(it, _)| !is_earlier[*it]) {
                        visit(Link { first, then, witness: Some(id), span });
                    }
                });
            }
        }
    }

    /// Shows the recipe, and those that `after` puts before it, directly or through others: as a
    /// list, and as `marks`, which are false before and after.
    fn with_ancestors(
        &self,
        recipe: usize,
        marks: &mut [bool],
        show: impl FnOnce(&[usize], &[bool]),
    ) {
        let (mut all, mut done) = (vec![recipe], 0);
        marks[recipe] = true;
        while let Some(&next) = all.get(done) {
            done += 1;
            let firsts = self.after[next].iter().map(|&(first, _)| first);
            all.extend(firsts.filter(|&it| !std::mem::replace(&mut marks[it], true)));
        }
        show(&all, marks);
        for at in all {
            marks[at] = false;
        }
    }

    /// The writers of a witness, by the number of its readers that are left when each may go: those
    /// that are that writer, or come `after` it.
    fn writers_by_readers_left(
        &self,
        users: &Users,
        marks: &mut [bool],
    ) -> HashMap<usize, Vec<usize>> {
        let mut left = vec![0; users.writers.len()];
        for &reader in &users.readers {
            self.with_ancestors(reader, marks, |all, _| {
                for &recipe in all {
                    let from = users.writers.partition_point(|it| it.0 < recipe);
                    let own = users.writers[from..].iter().take_while(|it| it.0 == recipe);
                    own.zip(&mut left[from..]).for_each(|(_, left)| *left += 1);
                }
            });
        }
        let mut writers = HashMap::<_, Vec<_>>::new();
        for (&(writer, _), left) in users.writers.iter().zip(left) {
            if left < users.readers.len() {
                writers.entry(left).or_default().push(writer);
            }
        }
        writers
    }

    /// The play order, without the recipes that a cycle holds up.
    fn order(&self) -> Vec<usize> {
        let count = self.recipes.len();
        let mut waits: Vec<usize> = self.after.iter().map(Vec::len).collect();
        let (mut followers, mut witnessed) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for (then, after) in self.after.iter().enumerate() {
            for &(first, _) in after {
                followers[first].push(then);
            }
        }
        let (mut gates, mut marks) = (Vec::new(), vec![false; count]);
        for (witness, users) in self.witnesses.iter().enumerate() {
            users.readers.iter().for_each(|&reader| witnessed[reader].push(witness));
            let writers = self.writers_by_readers_left(users, &mut marks);
            writers.values().flatten().for_each(|&writer| waits[writer] += 1);
            gates.push((users.readers.len(), writers));
        }
        let mut ready: BTreeSet<usize> = (0..count).filter(|at| waits[*at] == 0).collect();
        let mut order = Vec::with_capacity(count);
        while let Some(next) = ready.pop_first() {
            order.push(next);
            let mut freed = std::mem::take(&mut followers[next]);
            for &witness in &witnessed[next] {
                let (readers_left, writers) = &mut gates[witness];
                *readers_left -= 1;
                freed.extend(writers.remove(readers_left).into_iter().flatten());
            }
            for follower in freed {
                waits[follower] -= 1;
                if waits[follower] == 0 {
                    ready.insert(follower);
                }
            }
        }
        order
    }

    /// Walks back along constraints that `order` could not meet, until a recipe comes round again.
    fn cycle(&self, order: &[usize]) -> Option<Diagnostic> {
        let count = Some(self.recipes.len()).filter(|count| order.len() < *count)?;
        let mut is_stuck = vec![true; count];
        for &at in order {
            is_stuck[at] = false;
        }
        let (mut next, mut holding_up) = (None, vec![None; count]);
        self.for_each_link(|link| {
            if is_stuck[link.first] {
                next.get_or_insert(link);
                holding_up[link.then].get_or_insert(link);
            }
        });
        let (mut path, mut places) = (Vec::new(), HashMap::new());
        let start = loop {
            let link = next?;
            places.insert(link.then, path.len());
            path.push(self.spell_out(link));
            if let Some(&start) = places.get(&link.first) {
                break start;
            }
            next = holding_up[link.first];
        };
        let links: Vec<_> = path[start..].iter().rev().collect();
        let names: Vec<_> = links.iter().chain(&links[..1]).map(|it| &*it.first).collect();
        let reasons: Vec<_> = links.iter().map(|it| it.reason()).collect();
        let message = format!("the play order has a cycle: {}", names.join(" → "));
        Some(Diagnostic::error(message).at(&links[0].origin).help(reasons.join("; ")))
    }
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
