//! Reads a test's source for what no runner's report tells.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the built-in patterns are valid")
}

/// Comments and string literals, in languages whose comments start with `//`, or with `#`.
static C_LIKE_PROSE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`"#)
});
static PYTHON_PROSE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"#.*|"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#)
});
/// A name in quotes, as in `test['fails']` and `{ 'fails': true }`.
static QUOTED_NAME: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"\[\s*['"`](fails|failing)['"`]\s*\]|['"](fails)['"](\s*:)"#));
static INVERTED: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        // A modifier of `test`, or of whatever it was renamed or extended to.
        r"\b(?:test|it)(?:\s*\.\s*\w+)*\s*\.\s*fail(?:s|ing)\b",
        r"|\.\s*fail(?:s|ing)\s*(?:\(|\.\s*(?:each|for|only|concurrent|sequential)\b)",
        r"|\{[^{}]*\bfail(?:s|ing)\b[^{}]*\}\s*=\s*(?:test|it)\b",
        // Vitest's options, after the title or after the body.
        r#"|(?:\(\s*""|\})\s*,\s*\{[^{}]*\bfails\s*:\s*true"#,
    ))
});

/// The code without its comments, and with every string empty.
pub fn without_prose(source: &str, is_python: bool) -> Cow<'_, str> {
    with_strings_as(source, is_python, |_| "\"\"")
}

/// The code without its comments, and with its strings.
pub fn without_comments(source: &str, is_python: bool) -> Cow<'_, str> {
    with_strings_as(source, is_python, |it| it)
}

fn with_strings_as(source: &str, is_python: bool, string: fn(&str) -> &str) -> Cow<'_, str> {
    let prose = if is_python { &PYTHON_PROSE } else { &C_LIKE_PROSE };
    prose.replace_all(source, |found: &regex::Captures<'_>| {
        if found[0].starts_with(['/', '#']) { "" } else { string(&found[0]) }.to_owned()
    })
}

/// Whether a script has a test that passes by failing. Vitest and Jest 29 report one as any pass.
pub fn expects_failure(script: &str) -> bool {
    INVERTED.is_match(&without_prose(&QUOTED_NAME.replace_all(script, ".$1$2$3"), false))
}

#[cfg(test)]
mod tests {
    use super::expects_failure;

    #[test]
    fn each_way_to_expect_a_failure_is_seen() {
        for script in [
            "test.fails('a', () => {})",
            "it.concurrent\n  .failing.each([1])('a', () => {})",
            "myTest.skipIf(b).fails('a', () => {})",
            "test['failing']('a', () => {})",
            "const wrong = test.fails",
            "const { failing: wrong } = it",
            "test('a', { retry: 0, fails: true }, () => {})",
            "test('a', { 'fails': true }, () => {})",
            "test('a', () => {}, { fails: true })",
        ] {
            assert!(expects_failure(script), "{script}");
        }
    }

    #[test]
    fn the_same_words_in_prose_or_in_data_expect_no_failure() {
        let script = "// test.fails\ntest('it.fails', () => {\
            expect(job.failing).toBe(2); expect(job['fails']).toEqual({ fails: true }) })";
        assert!(!expects_failure(script));
    }
}
