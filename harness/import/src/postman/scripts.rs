//! Puts what a request's scripts say into its case.

use uat_lang::source::Node;

use super::Reader;
use super::fields::{entries, scalar, text};
use crate::draft::{Body, Capture, Case, Repeat, Untranslated};
use crate::lost::UNSET;
use crate::script::{self, Branch, Moment};
use crate::text::variables_in;

pub struct Script<'a> {
    pub code: String,
    node: &'a Node,
}

impl<'a> Script<'a> {
    /// Those of a collection, a folder or a request, for `prerequest` or `test`.
    pub fn all(item: &'a Node, moment: &str) -> Vec<Self> {
        let events = entries(item.get("event")).filter(|it| text(it, "listen") == moment);
        let script = |event: &'a Node| {
            let script = event.get("script")?;
            let node = script.get("exec").unwrap_or(script);
            let lines = || node.items().iter().map(scalar).collect::<Vec<_>>().join("\n");
            Some(Self { code: node.as_str().map_or_else(lines, String::from), node })
        };
        events.filter_map(script).collect()
    }

    /// The entry of `exec` that holds this byte of the code.
    fn line_at(&self, offset: usize) -> &'a Node {
        let mut end = 0;
        let holds = |line: &&Node| {
            end += scalar(line).len() + 1;
            offset < end
        };
        self.node.items().iter().find(holds).unwrap_or(self.node)
    }
}

impl Reader<'_> {
    /// Adds the test scripts. The request is sent again for a condition only if it would be the same.
    pub(super) fn tested(&mut self, mut case: Case, scripts: &[Script]) -> Case {
        let sent = case.uses();
        let body = match case.request.as_ref().and_then(|it| it.body.as_ref()) {
            Some(Body::Json(text)) => Some(text.clone()),
            _ => None,
        };
        let reads = case.request.as_ref().is_some_and(|it| matches!(&*it.method, "GET" | "HEAD"));
        let mut can_repeat = reads && !sent.iter().any(|it| it.starts_with("random"));
        if can_repeat && scripts.iter().any(|it| script::variables_set(&it.code).next().is_some()) {
            let (variables, mut trial) = (self.variables.clone(), Case::default());
            self.play(
                scripts,
                Moment::AfterResponse { can_repeat, sent: body.as_deref() },
                &mut trial,
            );
            let later = trial.repeats.iter().flat_map(|it| it.expect.iter().chain([&it.condition]));
            let used: Vec<_> = later.flat_map(|it| variables_in(it)).chain(sent).collect();
            let is_ours = |it: &&Capture| it.name.starts_with(SEEN);
            can_repeat =
                !trial.captures.iter().filter(|it| !is_ours(it)).any(|it| used.contains(&it.name));
            self.variables = variables;
        }
        self.play(scripts, Moment::AfterResponse { can_repeat, sent: body.as_deref() }, &mut case);
        case
    }

    /// Keeps a request from being sent while a script that would change it is not translated.
    pub(super) fn hold_back(&mut self, case: &mut Case) {
        let sets: Vec<_> = case.untranslated.iter().flat_map(|it| it.sets.clone()).collect();
        let differs = case.uses().iter().any(|it| sets.contains(it))
            || case.untranslated.iter().any(|it| it.original.contains("pm.request"));
        let Some(request) = case.request.as_mut().filter(|_| differs) else { return };
        for name in sets.into_iter().chain(["pre_request".into()]) {
            self.variables.declared.entry(name).or_insert_with(|| UNSET.into());
        }
        request.keys.insert("if".into(), format!("{{{{pre_request}}}} != '{UNSET}'").into());
    }

    pub(super) fn play(&mut self, scripts: &[Script], moment: Moment, case: &mut Case) {
        for script in scripts {
            if script.node.get("src").is_some() {
                case.leave(
                    &self.origin(script.node),
                    &scalar(script.node),
                    "the script is in another file",
                );
            }
            let translation = script::translate(&script.code, moment, &mut self.variables);
            case.assertions += translation.assertions;
            case.also_expect(translation.expect);
            for capture in translation.captures {
                case.captures.retain(|it| it.name != capture.name);
                case.captures.push(capture);
            }
            translation.branches.into_iter().for_each(|it| repeat(case, it));
            for (left, assertions) in translation.left {
                let origin = self.origin(script.line_at(left.span.start));
                let piece = Untranslated::new(&origin, &script.code[left.span], left.why);
                case.untranslated.push(Untranslated { assertions, sets: left.sets, ..piece });
            }
            self.recipe.notes.extend(translation.notes);
        }
    }
}

/// Opens the name of a capture that is made for a condition.
const SEEN: &str = "seen_";

fn repeat(case: &mut Case, Branch { subject, predicate, expect }: Branch) {
    let known = case.captures.iter().find(|it| it.subject == subject).map(|it| it.name.clone());
    let name = known.unwrap_or_else(|| {
        let words = crate::names::id(subject.trim_start_matches("json"), "it").replace('-', "_");
        let taken: Vec<_> = case.captures.iter().map(|it| &it.name).collect();
        let name = crate::names::Unique::without(&taken, '_').take(&format!("{SEEN}{words}"));
        case.captures.push(Capture { name: name.clone(), subject, ..Capture::default() });
        name
    });
    case.repeats.push(Repeat { condition: format!("{{{{{name}}}}} {predicate}"), expect });
}
