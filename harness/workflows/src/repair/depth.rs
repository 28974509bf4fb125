//! Tells a test that checks something from one that only loads a page.

use std::sync::LazyLock;

use regex::Regex;
use uat_engine::plan::Prepared;
use uat_lang::check::{NO_VARIABLES, standing_in};
use uat_lang::recipe::{Check, Recipe};
use uat_plugin_api::capability;

use super::source::{regex, without_prose};

static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?:^|[^.\w])(expect(?:\.soft|\.poll)?\s*\(|(?:self\.)?assert[\w.]*[ !(]|pytest\.raises\b)",
    )
});
/// A subject made of literals alone, as in `expect(true)` and `assert 1 == 1`.
static CONSTANT: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"^(?i:true|false|none|null|not|[\s\d"(),.=!<>+\-])*(?:;|\)\s*\.\s*(?:not|to)|$)"#)
});
/// What shows only that something answered, or is there.
static SURFACE: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"\b(?:res\w*|r|\w*[rR]esponse|reply|out\w*)\s*\.\s*(?:status|ok)\b|\)\s*\.\s*(?:status|ok)\(\)",
        r"|[^.\w]status\b[^.]|status_?[cC]ode|returncode|exit_?[cC]ode|\.is_(?:ok|some|success)\(\)",
        r"|\bto_?(?i:be_?(?:visible|defined|ok|attached)|have_?(?:url|title))\b|is not None",
        r"|\(\s*[\w.]+\s*\)\s*\.toBeTruthy",
    ))
});
/// Finding an element by its text checks content, whatever is then asked of it.
static BY_TEXT: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)by_?text|has_?text"));
static PAGE: LazyLock<Regex> = LazyLock::new(|| regex(r"\bpage\s*\.\s*goto\b|\{\s*page\s*[,}]"));
static INPUT: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"\.\s*(?i:fill|type|press\w*|click|dblclick|tap|(?:un|set_?)?check(?:ed)?|select_?option",
        r"|set_?input_?files|drag_?to)\s*\(",
    ))
});

/// What a test has been seen to do.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is seen by itself")]
struct Assertions {
    count: usize,
    on_content: bool,
    in_browser: bool,
    gave_input: bool,
    checked_after_input: bool,
}

impl Assertions {
    fn note_assertion(&mut self, on_content: bool) {
        self.count += 1;
        self.on_content |= on_content;
        self.checked_after_input |= self.gave_input;
    }

    fn read_code(&mut self, source: &str, is_python: bool) {
        let code = without_prose(source, is_python);
        self.in_browser |= PAGE.is_match(&code);
        let input = INPUT.find(&code).map(|it| it.start());
        for found in ASSERTION.captures_iter(&code).filter_map(|it| it.get(1)) {
            self.gave_input |= input.is_some_and(|at| at < found.start());
            let statement = statement(&code[found.start()..]);
            if !CONSTANT.is_match(statement.get(found.len()..).unwrap_or_default()) {
                self.note_assertion(!SURFACE.is_match(statement) || BY_TEXT.is_match(statement));
            }
        }
        self.gave_input |= input.is_some();
    }

    fn objection(&self) -> Option<String> {
        if self.count < 2 {
            Some(format!("it needs at least two assertions, and has {}", self.count))
        } else if !self.on_content {
            Some(
                "no assertion is on content: a status, a URL or a visible element is not enough"
                    .into(),
            )
        } else if self.in_browser && !self.checked_after_input {
            Some(
                "a browser test has to give input (fill, click, press) and then check the result"
                    .into(),
            )
        } else {
            None
        }
    }
}

/// Up to the semicolon or line break that ends the statement at the start of `code`.
fn statement(code: &str) -> &str {
    let mut open = 0_usize;
    for (at, letter) in code.char_indices() {
        match letter {
            '(' | '[' | '{' => open += 1,
            ')' | ']' | '}' if open == 0 => return &code[..at],
            ')' | ']' | '}' => open -= 1,
            ';' | '\n' if open == 0 && !code[at + 1..].trim_start().starts_with('.') => {
                return &code[..at];
            }
            _ => {}
        }
    }
    code
}

/// Whether a script has an assertion.
pub fn asserts(script: &str) -> bool {
    ASSERTION.is_match(&without_prose(script, false))
}

/// Why a test in JavaScript, Rust or Python is shallow, if it is.
pub fn of_code(source: &str, is_python: bool) -> Option<String> {
    let mut assertions = Assertions::default();
    assertions.read_code(source, is_python);
    assertions.objection()
}

/// With a word in the place of each placeholder.
pub fn text_of(check: &Check) -> String {
    check.text.text(&standing_in(NO_VARIABLES, |_| "value".into())).unwrap_or_default()
}

/// Why a recipe is shallow, if it is.
pub fn of_recipe(recipe: &Recipe, prepared: &Prepared) -> Option<String> {
    let mut assertions = Assertions::default();
    let checks = recipe.cases().flat_map(|case| case.checks());
    for check in checks.filter(|check| !check.is_conditional()) {
        let description = prepared.description_of(&check.kind);
        if description.is_some_and(|it| it.can(capability::PLAYWRIGHT)) {
            assertions.in_browser = true;
            assertions.read_code(&text_of(check), false);
        }
        for expectation in &check.expect {
            // `error` is the protocol's own name for a refusal.
            let is_surface = |field: &str| {
                field == "error"
                    || description.is_some_and(|it| it.surface.iter().any(|it| it == field))
            };
            let is_shallow =
                expectation.is_bare_existence() || expectation.field().is_some_and(is_surface);
            assertions.note_assertion(!is_shallow);
        }
    }
    assertions.objection()
}

#[cfg(test)]
mod tests {
    use super::of_code;

    #[track_caller]
    fn is_shallow(source: &str, is_python: bool, reason: &str) {
        let objection = of_code(source, is_python).unwrap_or_default();
        assert!(objection.contains(reason), "{source}: {objection:?}");
    }

    #[test]
    fn assertions_in_comments_in_strings_or_on_constants_do_not_count() {
        let script =
            "// expect(a).toBe(1)\nlog('expect(b)'); expect(true).toBe(true); expect(c).toBe(2)";
        is_shallow(script, false, "has 1");
        is_shallow("assert True\nassert 1 == 1\n# assert a\n'''\nassert b\n'''", true, "has 0");
        is_shallow(r#"let a = b.expect("c"); assert_eq!(2, 2); assert!(true);"#, false, "has 0");
    }

    #[test]
    fn statuses_and_visibility_are_not_content() {
        is_shallow("assert r.status_code == 200\nassert r.json() is not None", true, "content");
        is_shallow("expect(res.status).toBe(200)\nexpect(box)\n  .toBeVisible()", false, "content");
        assert_eq!(
            of_code("expect(res.status).toBe(200); expect(body.status).toBe('paid')", false),
            None
        );
        assert_eq!(of_code("assert_eq!(total(2), 6);\nassert_eq!(0, total(0));", false), None);
        assert_eq!(of_code("self.assertEqual(a, 'b')\nassert 'x' in page", true), None);
    }

    #[test]
    fn a_browser_test_needs_a_check_after_its_input() {
        let checks = "await expect(a).toHaveText('b'); await expect(c).toHaveValue('d');";
        is_shallow(
            &format!("await page.goto('/'); {checks} await a.click();"),
            false,
            "give input",
        );
        assert_eq!(
            of_code(&format!("await page.goto('/'); await a.fill('e'); {checks}"), false),
            None
        );
    }
}
