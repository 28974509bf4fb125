//! What a script says about a response, in the words of an expectation.
//!
//! An expectation may fail where JavaScript would coerce a type or meet `undefined`. It must never
//! hold where the script's assertion would not.

use crate::draft::Why;
use crate::text;

const UTF16_LENGTH: &str = " utf16length";

/// A part of the response.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Subject {
    /// A path, and perhaps functions.
    pub text: String,
    /// It has a function or a filter, so that it cannot simply be absent.
    pub is_derived: bool,
    /// It stands for each item of a list in turn.
    pub is_each: bool,
    /// The script wrote `… || {}`, so only its members can be judged.
    pub has_default: bool,
}

impl Subject {
    pub fn path(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// With more of a path, such as `[0]`.
    pub fn and(&self, more: &str) -> Self {
        Self { text: format!("{}{more}", self.text), has_default: false, ..self.clone() }
    }

    pub fn member(&self, name: &str) -> Self {
        self.and(&text::member(name))
    }

    pub fn apply(&self, function: &str) -> Self {
        Self { is_derived: true, ..self.and(&format!(" {function}")) }
    }

    pub fn is_count(&self) -> bool {
        self.text.ends_with(" length") || self.text.ends_with(UTF16_LENGTH)
    }

    pub fn is_number(&self) -> bool {
        self.is_count()
            || self.text.ends_with(" number")
            || ["status", "duration_ms"].contains(&&*self.text)
    }

    /// Whether it may be a list or an object.
    pub fn is_of_any_type(&self) -> bool {
        let gives_text =
            [" text", " lower", " upper", " trim"].iter().any(|it| self.text.ends_with(it));
        self.text.starts_with("json") && !self.is_number() && !gives_text
    }

    /// Whether it is a list that the script has made.
    pub fn is_list(&self) -> bool {
        self.text.ends_with(" keys") || self.is_matches()
    }

    /// Whether JavaScript has a value for it whenever it gets this far.
    pub fn is_never_null(&self) -> bool {
        let functions = [" text", " lower", " upper", " trim", " number"];
        ["body", "status", "duration_ms"].contains(&&*self.text)
            || self.is_list()
            || functions.iter().any(|it| self.text.ends_with(it))
    }

    /// It is a string, a number or a boolean.
    pub fn is_scalar(&self) -> Claim {
        self.apply("text").that("exists")
    }

    /// With characters counted, where it counts as JavaScript does.
    fn with_plain_length(&self) -> Self {
        match self.text.strip_suffix(UTF16_LENGTH) {
            Some(start) => Self { text: format!("{start} length"), ..self.clone() },
            None => self.clone(),
        }
    }

    /// It is the list of what a filter matches.
    pub fn is_matches(&self) -> bool {
        self.is_derived && self.text.ends_with(")]")
    }

    pub fn that(&self, test: impl Into<String>) -> Claim {
        Claim(vec![self.atom(test.into())])
    }

    pub fn atom(&self, test: String) -> Atom {
        let is_about_none = ["== 0", "> 0", ">= 0", "< 0", "<= 0", ">= 1", "< 1"].contains(&&*test);
        let subject = if is_about_none { self.with_plain_length() } else { self.clone() };
        Atom { subject, test, is_exact: true, ..Atom::default() }
    }

    /// It is neither null nor absent.
    pub fn has_a_value(&self) -> Claim {
        Claim(vec![Atom { is_negated: true, is_exact: false, ..self.atom("== null".into()) }])
    }

    pub fn is_truthy(&self) -> Claim {
        if self.is_count() {
            return self.that("> 0");
        }
        self.that("not in [null, false, 0, '', [], {}]").stricter()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Atom {
    pub subject: Subject,
    /// An operator and its value.
    pub test: String,
    pub is_negated: bool,
    /// The opposite expectation is as good as this one. It is not where ours asks for more.
    pub is_exact: bool,
    /// What stands for `test` after `not`, if that is something else.
    pub denied: Option<String>,
    /// There may be a time on both sides, of which JavaScript compares the letters.
    pub by_letters: bool,
    /// The operands that JavaScript finds equal to nothing if they are lists or objects.
    pub by_identity: Vec<String>,
    /// There may be an integer on both sides that JavaScript rounds, and we do not.
    pub may_round: bool,
}

impl Atom {
    /// All that follows the subject.
    pub fn predicate(&self) -> String {
        self.comparison() + if self.by_letters { " exactly" } else { "" }
    }

    fn comparison(&self) -> String {
        if !self.is_negated {
            return self.test.clone();
        }
        let (operator, value) = self.test.split_once(' ').unwrap_or_default();
        let opposite = match operator {
            "==" => "!=",
            "<" => ">=",
            "<=" => ">",
            ">" => "<=",
            ">=" => "<",
            _ => return format!("not {}", self.denied.as_ref().unwrap_or(&self.test)),
        };
        format!("{opposite} {value}")
    }

    pub fn line(&self) -> String {
        let every = if self.subject.is_each && !self.asks_for_absence() { "every " } else { "" };
        let predicate = self.predicate();
        // A string has no more characters than JavaScript counts.
        let is_a_least = predicate.starts_with('>');
        let subject = if is_a_least { &self.subject.with_plain_length() } else { &self.subject };
        format!("{every}{} {predicate}", subject.text)
    }

    pub fn asks_for_absence(&self) -> bool {
        self.is_negated && self.test == "exists"
    }
}

/// All of these. With none it is simply true.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Claim(pub Vec<Atom>);

impl Claim {
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// Marks one that asks for more than the script does.
    #[must_use]
    pub fn stricter(mut self) -> Self {
        self.0.iter_mut().for_each(|it| it.is_exact = false);
        self
    }

    pub fn negated(self) -> Result<Self, Why> {
        match <[Atom; 1]>::try_from(self.0) {
            Ok([atom]) if atom.is_exact && !(atom.subject.is_derived && atom.test == "exists") => {
                Ok(Self(vec![Atom { is_negated: !atom.is_negated, ..atom }]))
            }
            _ => Err("no expectation says the opposite of this".into()),
        }
    }

    pub fn negated_if(self, negate: bool) -> Result<Self, Why> {
        if negate { self.negated() } else { Ok(self) }
    }

    /// `a == 1 || a == 2`, which is the only choice that an expectation can make.
    pub fn or(&self, other: &Self) -> Result<Self, Why> {
        fn choices(atom: &Atom) -> Option<&str> {
            let listed = || atom.test.strip_prefix("in [")?.strip_suffix(']');
            atom.test.strip_prefix("== ").or_else(listed).filter(|_| !atom.is_negated)
        }
        if let ([one], [two]) = (&self.0[..], &other.0[..])
            && one.subject == two.subject
            && let (Some(first), Some(second)) = (choices(one), choices(two))
        {
            return Ok(Self(vec![Atom {
                by_letters: one.by_letters || two.by_letters,
                by_identity: [&one.by_identity[..], &two.by_identity].concat(),
                is_exact: !one.may_round && !two.may_round,
                ..one.subject.atom(format!("in [{first}, {second}]"))
            }]));
        }
        Err("an expectation has no `||`".into())
    }

    /// This and `outer` as one claim, where they are links of an `else if` chain over numbers.
    pub fn after(self, outer: &Self) -> Option<Self> {
        let numbers = |claim: &Self| {
            let listed = claim.or(claim).ok()?.0.pop()?.test;
            serde_json::from_str::<Vec<i64>>(listed.strip_prefix("in ")?).ok()
        };
        let ruled_out = outer.clone().negated().ok()?;
        let earlier = numbers(&ruled_out)?;
        if let Some(later) = numbers(&self) {
            let is_new =
                ruled_out.or(&self).is_ok() && later.iter().all(|it| !earlier.contains(it));
            return is_new.then_some(self);
        }
        ruled_out.or(&self.negated().ok()?).and_then(Self::negated).ok()
    }
}
