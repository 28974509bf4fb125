//! A recipe in the making, whatever format it came from.
//!
//! Unless a field says that it is plain, its strings are as a recipe has them: `{{name}}` is a
//! placeholder. [`crate::text`] makes such strings.

use serde_json::{Map, Value};
use uat_lang::check::{self, Expectation, NO_FILES};
use uat_lang::source::Origin;

/// Why something cannot be translated, in a few words for the user: "uat has no `split`".
pub type Why = String;

#[derive(Debug, Default)]
pub struct Recipe {
    /// Any name; it is made into an id that no other recipe of the import has.
    pub id: String,
    /// Plain.
    pub title: String,
    /// Plain lines for the top of the file.
    pub comments: Vec<String>,
    /// Filled in order. A value must not be null, which TOML lacks.
    pub vars: Map<String, Value>,
    /// The `vars` that the original marks as secret. Others are told by their names.
    pub secret_vars: Vec<String>,
    /// The `vars` that are from Hurl's `--variables-file`, so that its command line can replace them.
    pub given_vars: Vec<String>,
    /// The `like` setting of its http verifier, if it has one of its own.
    pub like: Option<&'static str>,
    /// They become steps, so they share their captures and cookies.
    pub cases: Vec<Case>,
    /// They become stories instead, which are independent. Their ids must be unique among recipes.
    pub has_stories: bool,
    /// Plain lines for the summary: what was left out or changed, and has no bearing on a verdict.
    pub notes: Vec<String>,
}

/// One request, and what is asked of its response.
#[derive(Debug, Default)]
pub struct Case {
    /// Any name; by default the title.
    pub id: String,
    /// Plain; by default the request's method and path.
    pub title: String,
    /// Plain lines above the step.
    pub comments: Vec<String>,
    pub vars: Map<String, Value>,
    /// Other keys of the step, such as `if`, `each` and `tags`.
    pub keys: Map<String, Value>,
    /// Milliseconds to wait before the request.
    pub pause_ms: u64,
    /// `None` if it cannot be sent as the original is; `untranslated` then says so.
    pub request: Option<Request>,
    pub expect: Vec<String>,
    pub captures: Vec<Capture>,
    pub repeats: Vec<Repeat>,
    pub untranslated: Vec<Untranslated>,
    /// How many of the original's assertions `expect` stands for.
    pub assertions: usize,
}

/// The request once more, for expectations that count only under a condition.
#[derive(Debug)]
pub struct Repeat {
    pub condition: String,
    pub expect: Vec<String>,
}

pub type Pairs = Vec<(String, String)>;

#[derive(Debug, Default)]
pub struct Request {
    /// `CURL` if `target` is a whole curl line.
    pub method: String,
    pub target: String,
    pub headers: Pairs,
    /// Headers that the verifier would add, and the original does not have.
    pub without_headers: Vec<String>,
    pub query: Pairs,
    pub auth: Option<Auth>,
    /// The header or the query parameter that the original declares to be an API key.
    pub api_key: Option<String>,
    pub body: Option<Body>,
    /// Options that only a curl line has, such as `-k`, as shell words.
    pub curl: Vec<String>,
    /// Other keys of the check, such as `follow`, `timeout` and `within`.
    pub keys: Map<String, Value>,
}

#[derive(Debug)]
pub enum Auth {
    Bearer(String),
    Basic { username: String, password: String },
}

#[derive(Debug)]
pub enum Body {
    /// JSON text, whose placeholders are pasted in. It is written as a table where that means the
    /// same, and sent as it is if it is no JSON.
    Json(String),
    /// Sent byte for byte. A header gives its type.
    Text(String),
    Form(Pairs),
    Multipart(Vec<(String, Part)>),
    /// The path is from [`crate::Context::file`].
    File {
        path: String,
        template: bool,
    },
}

#[derive(Debug)]
pub enum Part {
    Text(String),
    /// A table of `file` or `text`, and perhaps `filename` and `type`.
    Table(Map<String, Value>),
}

#[derive(Debug, Clone, Default)]
pub struct Capture {
    pub name: String,
    pub subject: String,
    pub regex: Option<String>,
    /// One whose name says so is a secret anyway.
    pub secret: bool,
}

/// What becomes a `manual` check.
#[derive(Debug)]
pub struct Untranslated {
    pub origin: Origin,
    /// Plain.
    pub original: String,
    pub why: Why,
    /// How many of the original's assertions it holds.
    pub assertions: usize,
    /// The variables that it would have set. No later case that uses one can pass.
    pub sets: Vec<String>,
}

impl Recipe {
    /// Puts those of an environment's variables before `vars` that the recipe uses, each after those
    /// that it uses itself.
    pub fn add_used(&mut self, environment: &Map<String, Value>) {
        fn add(name: &str, from: &mut Map<String, Value>, to: &mut Map<String, Value>, depth: u8) {
            let Some(value) = from.shift_remove(name).filter(|_| depth < 64) else { return };
            for inner in crate::text::variables_in(value.as_str().unwrap_or_default()) {
                add(&inner, from, to, depth + 1);
            }
            to.insert(name.to_owned(), value);
        }
        let mut all = environment.clone();
        all.extend(self.vars.clone());
        let own = std::mem::take(&mut self.vars);
        let used = self.cases.iter_mut().flat_map(Case::uses);
        for name in own.keys().cloned().chain(used) {
            add(&name, &mut all, &mut self.vars, 0);
        }
    }
}

impl Untranslated {
    pub fn new(origin: &Origin, original: &str, why: impl Into<Why>) -> Self {
        let (origin, original) = (origin.clone(), original.trim().to_owned());
        Self { origin, original, why: why.into(), assertions: 0, sets: Vec::new() }
    }
}

impl Case {
    /// Adds one assertion of the original: as expectations, or as a manual check if there are none,
    /// or if one of them does not parse or cannot fail.
    pub fn assert(&mut self, origin: &Origin, original: &str, lines: Result<Vec<String>, Why>) {
        match lines.and_then(usable) {
            Ok(lines) => {
                self.assertions += 1;
                self.also_expect(lines);
            }
            Err(why) => {
                let left = Untranslated::new(origin, original, why);
                self.untranslated.push(Untranslated { assertions: 1, ..left });
            }
        }
    }

    /// Adds expectations that stand for no assertion of their own, each once.
    pub fn also_expect(&mut self, lines: impl IntoIterator<Item = String>) {
        for line in lines {
            if !self.expect.contains(&line) {
                self.expect.push(line);
            }
        }
    }

    /// Adds the capture of `name`, in place of an earlier one; or a manual check, as for an assertion.
    pub fn capture(
        &mut self,
        origin: &Origin,
        original: &str,
        name: &str,
        capture: Result<Capture, Why>,
    ) {
        self.captures.retain(|it| it.name != name);
        let parses = |it: Capture| match check::Capture::parse(&it.subject, it.regex.as_deref()) {
            Ok(_) => Ok(Capture { name: name.to_owned(), ..it }),
            Err(error) => Err(error.message),
        };
        match capture.and_then(parses) {
            Ok(capture) => self.captures.push(capture),
            Err(why) => {
                let left = Untranslated::new(origin, original, why);
                self.untranslated.push(Untranslated { sets: vec![name.to_owned()], ..left });
            }
        }
    }

    /// Adds a manual check for something that is neither an assertion nor a capture.
    pub fn leave(&mut self, origin: &Origin, original: &str, why: impl Into<Why>) {
        self.untranslated.push(Untranslated::new(origin, original, why));
    }

    /// Lifts the implied 2xx, for a tool that has none. Call it after the last assertion.
    pub fn accept_any_status(&mut self) {
        const ANY: &str = "status >= 100";
        let Ok(implied) = Expectation::parse(ANY) else { return };
        let lifts = |line: &String| Expectation::parse(line).is_ok_and(|it| it.lifts(&implied));
        if !self.expect.iter().any(lifts) {
            self.expect.insert(0, ANY.to_owned());
        }
    }

    /// Calls `visit` with each string of the case that may have placeholders.
    pub(crate) fn each_template(&mut self, visit: &mut dyn FnMut(&mut String)) {
        self.vars.values_mut().chain(self.keys.values_mut()).for_each(|it| each_string(it, visit));
        self.expect.iter_mut().for_each(&mut *visit);
        for repeat in &mut self.repeats {
            repeat.expect.iter_mut().chain([&mut repeat.condition]).for_each(&mut *visit);
        }
        for capture in &mut self.captures {
            visit(&mut capture.subject);
            capture.regex.iter_mut().for_each(&mut *visit);
        }
        let Some(request) = &mut self.request else { return };
        visit(&mut request.target);
        request.curl.iter_mut().for_each(&mut *visit);
        request.keys.values_mut().for_each(|it| each_string(it, visit));
        let mut pairs = vec![&mut request.headers, &mut request.query];
        match &mut request.auth {
            Some(Auth::Bearer(token)) => visit(token),
            Some(Auth::Basic { username, password }) => {
                visit(username);
                visit(password);
            }
            None => {}
        }
        match &mut request.body {
            Some(Body::Json(text) | Body::Text(text) | Body::File { path: text, .. }) => {
                visit(text);
            }
            Some(Body::Form(fields)) => pairs.push(fields),
            Some(Body::Multipart(parts)) => {
                for (name, part) in parts {
                    visit(name);
                    match part {
                        Part::Text(text) => visit(text),
                        Part::Table(table) => {
                            table.values_mut().for_each(|it| each_string(it, visit));
                        }
                    }
                }
            }
            None => {}
        }
        for (name, value) in pairs.into_iter().flatten() {
            visit(name);
            visit(value);
        }
    }

    /// The variables that its placeholders take.
    pub(crate) fn uses(&mut self) -> Vec<String> {
        let mut names = Vec::new();
        self.each_template(&mut |text| names.extend(crate::text::variables_in(text)));
        names
    }
}

impl Request {
    /// The value of the first header of this name, in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(it, _)| it.eq_ignore_ascii_case(name)).map(|(_, it)| &**it)
    }
}

pub(crate) fn each_string(value: &mut Value, visit: &mut dyn FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|it| each_string(it, visit)),
        Value::Object(fields) => fields.values_mut().for_each(|it| each_string(it, visit)),
        _ => {}
    }
}

fn usable(lines: Vec<String>) -> Result<Vec<String>, Why> {
    for line in &lines {
        let expectation = Expectation::parse(line).map_err(|error| error.message)?;
        if expectation.why_it_cannot_fail(NO_FILES).is_some() {
            return Err("it holds on any value".into());
        }
    }
    if lines.is_empty() { Err("it expects nothing".into()) } else { Ok(lines) }
}
