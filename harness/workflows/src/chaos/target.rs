//! The requests to vary, each with the route that leads to it.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::json;
use uat_engine::plan::{Group, Plan, Prepared};
use uat_engine::project::Suite;
use uat_lang::check::{Expectation, NO_FILES, NO_VARIABLES, Observed};
use uat_lang::recipe::{Block, Case, Check, Recipe};
use uat_lang::source::Diagnostic;
use uat_plugin_api::request::HttpRequest;
use uat_record::{CaseId, CaseInfo};

use super::credentials::{self, Credentials};
use super::request::Request;
use super::step::Step;
use super::translator::Translator;
use super::variation::Variation;

/// One HTTP check of a scenario.
pub struct Target {
    /// The case that reports on it.
    pub info: Arc<CaseInfo>,
    pub step: Step,
    pub data: HttpRequest,
    /// Shows whether the app still answers.
    pub ping: Step,
    pub shape: String,
    pub route: Route,
    pub credentials: Credentials,
    /// Another check makes the same write with no credentials, and expects it to work.
    is_public: bool,
    pub variations: Vec<Variation>,
}

impl Target {
    pub fn request(&self) -> Request<'_> {
        Request { step: &self.step, data: &self.data }
    }

    pub fn needs_credentials(&self) -> bool {
        self.request().is_write()
            && self.credentials != Credentials::None
            && !self.is_public
            && !credentials::is_way_in(self.request(), self.credentials)
    }

    fn shows_it_is_public(&self) -> bool {
        self.credentials == Credentials::None
            && !self.data.follow
            && !self.step.check.expect.iter().any(|it| may_expect_refusal(it))
    }
}

/// It asks for any status but one of success, or its author speaks of an error.
fn may_expect_refusal(expectation: &Expectation) -> bool {
    if expectation.field() != Some("status") {
        return expectation.source().contains("error");
    }
    let allows = |status: &u16| {
        let observation = json!({ "status": status });
        let observed = Observed::whole(&observation);
        let judged = expectation.judge(observed, None, NO_VARIABLES, NO_FILES);
        judged.is_ok_and(|it| it.miss.is_none())
    };
    !matches!((100..600).filter(allows).collect::<Vec<_>>()[..], [200..300])
}

/// What is played around a request.
#[derive(Clone)]
pub struct Route {
    pub recipe: Arc<Recipe>,
    /// The recipes that this one comes `after`: played once for each state of the app.
    pub earlier: Arc<[Step]>,
    /// The recipe's setup, the earlier steps, and the scenario so far: played every time.
    pub before: Vec<Step>,
    pub teardown: Vec<Step>,
}

impl Route {
    /// Routes that stand by themselves and may lead to `request`, shortest first.
    pub fn candidates(&self, request: &Step) -> Vec<Self> {
        let mut needed: HashSet<String> = request.needs().into_iter().collect();
        let mut capturing = self.before.clone();
        capturing.reverse();
        capturing.retain(|step| {
            let gives = step.check.captures.iter().filter(|it| needed.remove(&it.name)).count() > 0;
            needed.extend(if gives { step.needs() } else { Vec::new() });
            gives
        });
        capturing.reverse();
        let mut all = vec![capturing, self.before.clone(), [&self.earlier, &*self.before].concat()];
        all.dedup_by_key(|steps| steps.len());
        all.into_iter().map(|before| self.standing_alone(before)).collect()
    }

    /// Of the teardown, what these steps give the values for.
    fn standing_alone(&self, before: Vec<Step>) -> Self {
        let checks =
            || self.recipe.setup.iter().chain(self.recipe.cases()).flat_map(|it| it.checks());
        let is_captured =
            |name: &str| checks().flat_map(|it| &it.captures).any(|it| it.name == name);
        let mut teardown: Vec<Step> = Vec::new();
        for step in &self.teardown {
            let of_teardown = |name: &str| self.teardown.iter().any(|it| it.captures(name));
            let has_value = |name: &String| {
                before.iter().chain(&teardown).any(|it| it.captures(name))
                    || !is_captured(name) && !of_teardown(name)
            };
            if step.needs().iter().all(has_value) {
                teardown.push(step.clone());
            }
        }
        Self { recipe: self.recipe.clone(), earlier: Arc::new([]), before, teardown }
    }
}

/// The targets of a plan, in play order, and as yet without variations.
pub fn targets(
    translator: &mut Translator,
    suite: &Suite,
    plan: &Plan,
) -> Result<Vec<Target>, Diagnostic> {
    let prepared = translator.prepared;
    let setup = read_all(translator, replay(prepared, &prepared.project.setup))?;
    let mut targets = Vec::new();
    for group in plan.groups.iter().filter(|it| !suite.drawn_in.contains(&it.recipe.id)) {
        let recipe = &group.recipe;
        let own_setup = read_all(translator, replay(prepared, &recipe.setup))?;
        let start = Route {
            recipe: recipe.clone(),
            earlier: read_all(translator, earlier(prepared, plan, group))?.into(),
            before: own_setup.clone(),
            teardown: read_all(translator, teardown(prepared, recipe))?,
        };
        let mut finder = Finder { translator, setups: setup.iter().chain(&own_setup).collect() };
        let mut route = start.clone();
        for step in &group.steps {
            finder.walk(step, &mut route, &mut targets)?;
        }
        for story in &group.stories {
            finder.walk(story, &mut start.clone(), &mut targets)?;
        }
    }
    let public = targets.iter().filter(|it| it.shows_it_is_public());
    let public: HashSet<String> = public.map(|it| it.shape.clone()).collect();
    for target in &mut targets {
        target.is_public = public.contains(&target.shape);
    }
    Ok(targets)
}

fn read_all(translator: &mut Translator, steps: Vec<Step>) -> Result<Vec<Step>, Diagnostic> {
    steps.into_iter().map(|step| translator.read(step)).collect()
}

struct Finder<'a, 'p> {
    translator: &'a mut Translator<'p>,
    setups: Vec<&'a Step>,
}

impl Finder<'_, '_> {
    /// Adds the case's targets, and the case to the route.
    fn walk(
        &mut self,
        case: &Case,
        route: &mut Route,
        targets: &mut Vec<Target>,
    ) -> Result<(), Diagnostic> {
        for (at, check) in case.scenario.iter().enumerate().filter(|(_, it)| !it.is_manual()) {
            let step = self.translator.step(check, case)?;
            if let Some(request) = Request::of(&step) {
                let shape = request.shape();
                // Many rows of `each` that only read would otherwise each replay all before them.
                let is_idle = |it: &Step| {
                    !leaves_something(&it.check)
                        && Request::of(it).is_some_and(|it| !it.is_write() && it.shape() == shape)
                };
                if !request.is_write() {
                    route.before.pop_if(|it| is_idle(it) && it.kind() == step.kind());
                }
                targets.push(self.target(case, at, request, route)?);
            }
            route.before.push(step.lenient());
        }
        for check in case.verify.iter().filter(|it| leaves_something(it)) {
            route.before.push(self.translator.step(check, case)?.lenient());
        }
        Ok(())
    }

    fn target(
        &mut self,
        case: &Case,
        at: usize,
        request: Request,
        route: &Route,
    ) -> Result<Target, Diagnostic> {
        let shape = request.shape();
        let info = CaseInfo {
            id: CaseId::new(&format!("{}#{}", case.info.id, at + 1)),
            title: shape.clone(),
            place: Some(request.step.check.origin.place()),
            requirements: Vec::new(),
            ..CaseInfo::clone(&case.info)
        };
        Ok(Target {
            info: Arc::new(info),
            step: request.step.clone(),
            data: request.data.clone(),
            ping: self.translator.ping(request.step)?,
            credentials: credentials::carried(request, &self.setups, &route.before),
            shape,
            route: route.clone(),
            is_public: false,
            variations: Vec::new(),
        })
    }
}

/// Whether later steps may rest on a check that only reads: it captures, or it waits.
fn leaves_something(check: &Check) -> bool {
    !check.captures.is_empty() || check.waits() && !check.needs_before()
}

/// The steps that play these cases again for their effects.
pub fn replay<'a>(
    prepared: &Prepared,
    cases: impl IntoIterator<Item = &'a Arc<Case>>,
) -> Vec<Step> {
    let checks = cases.into_iter().flat_map(|case| {
        let checks =
            case.scenario.iter().chain(case.verify.iter().filter(|it| leaves_something(it)));
        checks.filter(|it| !it.is_manual()).map(|it| Step::new(it, case, prepared).lenient())
    });
    checks.collect()
}

/// A varied request may have left nothing to remove, so any answer will do.
fn teardown(prepared: &Prepared, recipe: &Recipe) -> Vec<Step> {
    let tolerant =
        |step: Step| if step.is_http { step.expecting(&["status >= 100"]) } else { step };
    replay(prepared, &recipe.teardown).into_iter().map(tolerant).collect()
}

/// The steps of all the recipes that must come before the group's.
fn earlier(prepared: &Prepared, plan: &Plan, group: &Group) -> Vec<Step> {
    let mut wanted: HashSet<&str> =
        group.recipe.file.after.0.iter().map(|it| it.as_str()).collect();
    let mut groups = Vec::new();
    for other in plan.groups.iter().rev() {
        if wanted.contains(&*other.recipe.id) {
            wanted.extend(other.recipe.file.after.0.iter().map(|it| it.as_str()));
            groups.push(other);
        }
    }
    // They are played in the scope of another recipe, so each brings its own `vars`.
    let steps_of = |group: &Group| {
        let vars = &group.recipe.vars;
        let block = (!vars.is_empty()).then(|| Arc::new(Block::with_vars(vars.clone())));
        let mut steps = replay(prepared, group.cases());
        for step in &mut steps {
            step.check = step.check.inside(&block);
        }
        steps
    };
    groups.into_iter().rev().flat_map(steps_of).collect()
}
