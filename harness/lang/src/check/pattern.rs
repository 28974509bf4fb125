//! Regular expressions that may hold placeholders.

use std::sync::{Arc, Mutex, PoisonError};

use regex::Regex;

use super::{Lookup, NO_VARIABLES, SyntaxError, Template, Unbound, standing_in};

/// Keeps the regular expression last compiled, so that an unchanging one compiles once.
#[derive(Debug, Clone, Default)]
pub(super) struct RegexCache(Arc<Mutex<Option<Arc<Regex>>>>);

impl RegexCache {
    pub fn compile(&self, source: &str) -> Result<Arc<Regex>, SyntaxError> {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(regex) = last.as_ref().filter(|regex| regex.as_str() == source) {
            return Ok(Arc::clone(regex));
        }
        let regex = Regex::new(source).map_err(|error| {
            // The lines before the last draw the pattern and a caret.
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            SyntaxError::new(format!("the regular expression is invalid: {cause}"))
        })?;
        Ok(Arc::clone(last.insert(Arc::new(regex))))
    }
}

/// The author's regular expression, in which a placeholder matches just its value.
#[derive(Debug, Clone)]
pub(super) struct Pattern {
    pub template: Template,
    pub cache: RegexCache,
}

impl Pattern {
    pub fn new(template: Template) -> Result<Self, SyntaxError> {
        let pattern = Self { template, cache: RegexCache::default() };
        // A digit is valid wherever a value may stand, a repeat count included.
        if let Ok(sample) = pattern.source(&standing_in(NO_VARIABLES, |_| 1.into())) {
            pattern.cache.compile(&sample)?;
        }
        Ok(pattern)
    }

    pub fn source(&self, lookup: Lookup) -> Result<String, Unbound> {
        self.template.regex(lookup)
    }
}
