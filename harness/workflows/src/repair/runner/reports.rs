//! Reads the runners' reports into one finding for each test of a file.

use std::path::Path;
use std::sync::LazyLock;

use quick_xml::events::{BytesStart, Event};
use regex::Regex;
use serde_json::Value;
use uat_text::text;

use super::TestResult;
use crate::repair::source;

type Tests = Vec<(TestResult, String)>;

/// Mistakes in code. They are the test's own if they arise in its file, and else the app's.
static MISTAKE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"^(?:ReferenceError|NameError|UnboundLocalError|ImportError|ModuleNotFoundError|SyntaxError)\b",
        r"|^(?:Error: )?Cannot find (?:module|package)|^TypeError: .* is not a (?:function|constructor)",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

/// Signs that the test never reached the app.
const UNREACHED: [&str; 7] = [
    "ECONNREFUSED",
    "ERR_CONNECTION_REFUSED",
    "Connection refused",
    "TypeError: fetch failed",
    "Cannot navigate to invalid URL",
    "Invalid URL",
    "browserType.launch",
];

fn failure(name: &str, message: &str, arose_in_test: bool) -> (TestResult, String) {
    let message = text::clean(message);
    let headline = message.lines().map(str::trim).find(|it| !it.is_empty()).unwrap_or("failed");
    // JSON that does not parse is the app's answer, not the test's syntax.
    let mistaken = arose_in_test && MISTAKE.is_match(headline) && !headline.contains("JSON");
    let broken = mistaken || UNREACHED.iter().any(|sign| headline.contains(sign));
    (if broken { TestResult::Broken } else { TestResult::Failed }, format!("{name}: {headline}"))
}

fn skipped(name: &str) -> (TestResult, String) {
    (TestResult::NotRun, format!("{name}: skipped, or expected to fail"))
}

fn broken(message: &str) -> (TestResult, String) {
    (TestResult::Broken, failure("the file does not run", message, true).1)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn file_name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether the innermost frame of a JavaScript stack, libraries aside, lies in the file.
fn starts_in(stack: &str, file: &Path) -> bool {
    let is_own =
        |line: &&str| line.trim_start().starts_with("at ") && !line.contains("node_modules");
    stack.lines().find(is_own).is_none_or(|frame| frame.contains(&file_name(file)))
}

/// The JSON of Jest, which Vitest writes too. `script` is the file's text.
pub fn jest(report: &str, file: &Path, script: &str) -> Tests {
    let report: Value = serde_json::from_str(report).unwrap_or_default();
    let mut tests = Tests::new();
    // Vitest takes the path as a filter, which other files may match too.
    for suite in items(&report["testResults"]).filter(|it| Path::new(words(&it["name"])) == file) {
        tests.extend(items(&suite["assertionResults"]).map(|test| {
            let (name, message) =
                (words(&test["fullName"]).trim(), words(&test["failureMessages"][0]));
            match words(&test["status"]) {
                "passed" if test["failing"] != true => (TestResult::Passed, String::new()),
                "failed" => failure(name, message, starts_in(message, file)),
                _ => skipped(name),
            }
        }));
        if suite["status"] == "failed" && tests.iter().all(|it| it.0 != TestResult::Failed) {
            let message = words(&suite["message"]);
            let message = message.split_once("failed to run").map_or(message, |(_, cause)| cause);
            tests.push(broken(message));
        }
        if source::expects_failure(script) {
            tests.push(skipped("a test with `fails` or `failing`"));
        }
    }
    tests
}

pub fn playwright(report: &str, file: &Path) -> Tests {
    let report: Value = serde_json::from_str(report).unwrap_or_default();
    let mut tests: Tests =
        items(&report["errors"]).map(|it| broken(words(&it["message"]))).collect();
    let mut suites: Vec<_> = items(&report["suites"]).collect();
    // Those of other files are setup projects, which show nothing about this case.
    suites.retain(|it| file.ends_with(words(&it["file"])));
    while let Some(suite) = suites.pop() {
        suites.extend(items(&suite["suites"]));
        for spec in items(&suite["specs"]) {
            let name = words(&spec["title"]);
            tests.extend(items(&spec["tests"]).map(|test| {
                let error =
                    items(&test["results"]).find_map(|it| it.get("error")).unwrap_or_default();
                match words(&test["status"]) {
                    _ if test["expectedStatus"] != "passed" => skipped(name),
                    "expected" => (TestResult::Passed, String::new()),
                    "skipped" => skipped(name),
                    _ => failure(
                        name,
                        words(&error["message"]),
                        starts_in(words(&error["stack"]), file),
                    ),
                }
            }));
        }
    }
    tests
}

/// The JUnit XML of pytest.
pub fn pytest(report: &str, file: &Path) -> Tests {
    let attribute = |tag: &BytesStart<'_>, name: &str| {
        let raw = tag.try_get_attribute(name).ok().flatten()?;
        Some(quick_xml::escape::unescape(&String::from_utf8_lossy(&raw.value)).ok()?.into_owned())
    };
    let mut reader = quick_xml::Reader::from_str(report);
    reader.config_mut().expand_empty_elements = true;
    let (mut tests, mut name) = (Tests::new(), String::new());
    loop {
        let tag = match reader.read_event() {
            Ok(Event::Start(tag)) => tag,
            Ok(Event::Eof) => return tests,
            Ok(_) => continue,
            Err(error) => return vec![broken(&format!("its report is invalid: {error}"))],
        };
        let message = attribute(&tag, "message").unwrap_or_default();
        let result = match tag.name().as_ref() {
            b"testcase" => {
                name = attribute(&tag, "name").unwrap_or_default();
                // A test that ends the whole session leaves an entry without a name.
                let ended = || (TestResult::NotRun, "pytest was ended during a test".to_owned());
                tests.push(if name.is_empty() {
                    ended()
                } else {
                    (TestResult::Passed, String::new())
                });
                continue;
            }
            b"skipped" => skipped(&name),
            b"error" => broken(&message),
            b"failure" => {
                let span = reader.read_to_end(tag.name()).unwrap_or_default();
                let [start, end] =
                    [span.start, span.end].map(|it| usize::try_from(it).unwrap_or(0));
                // The trace ends with the place where the exception was raised.
                let place = report.get(start..end).and_then(|it| it.trim_end().lines().last());
                failure(&name, &message, place.is_none_or(|it| it.contains(&file_name(file))))
            }
            _ => continue,
        };
        tests.pop_if(|it| it.0 == TestResult::Passed);
        tests.push(result);
    }
}

/// The last summary line of cargo's test harness, which has no stable report for machines.
pub fn cargo(output: &str) -> Tests {
    static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^test result: \w+\. (\d{1,6}) passed; (\d{1,6}) failed; (\d{1,6}) ignored")
            .expect("the pattern is valid")
    });
    let Some(summary) = SUMMARY.captures_iter(output).last() else {
        return output.lines().find(|it| it.starts_with("error")).map(broken).into_iter().collect();
    };
    let failed =
        output.lines().find_map(|it| it.strip_prefix("---- ")?.strip_suffix(" stdout ----"));
    let panic = output.lines().skip_while(|it| !it.contains("panicked at")).nth(1);
    let kinds = [
        (TestResult::Passed, String::new()),
        failure(failed.unwrap_or("a test"), panic.unwrap_or_default(), false),
        skipped("a test"),
    ];
    let counts = summary.extract::<3>().1.map(|it| it.parse().unwrap_or(0));
    let inverted =
        output.lines().filter_map(|it| it.strip_prefix("test ")?.split_once(" - should panic"));
    kinds
        .into_iter()
        .zip(counts)
        .flat_map(|(kind, count)| std::iter::repeat_n(kind, count))
        .chain(inverted.map(|(name, _)| skipped(name)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::TestResult::{Broken, Failed, NotRun, Passed};
    use super::*;
    use crate::repair::runner::TestRun;

    /// Recorded from the real runners, with the folder renamed and the stacks cut short.
    const REPORTS: [&str; 2] =
        [include_str!("fixtures/jest.json"), include_str!("fixtures/vitest.json")];

    fn findings(report: &str, name: &str) -> Vec<TestResult> {
        jest(report, &Path::new("/project/t").join(name), "").into_iter().map(|it| it.0).collect()
    }

    #[test]
    fn jest_and_vitest_tell_a_failed_assertion_from_a_typo_and_a_skip() {
        for report in REPORTS {
            assert_eq!(
                findings(report, "mixed.test.js"),
                [Passed, Failed, Failed, Broken, NotRun, NotRun]
            );
        }
    }

    #[test]
    fn a_file_that_jest_or_vitest_cannot_run_is_broken() {
        for report in REPORTS {
            for name in ["syntax.test.js", "import.test.js", "empty.test.js"] {
                assert_eq!(findings(report, name), [Broken], "{name}");
            }
        }
    }

    #[test]
    fn a_test_that_passes_by_failing_is_no_pass_whatever_the_report_says() {
        let scripts = ["test.failing('totals', wrong)", "test.fails('totals', wrong)"];
        for (report, script) in REPORTS.into_iter().zip(scripts) {
            assert_eq!(findings(report, "inverted.test.js"), [Passed]);
            let tests = jest(report, Path::new("/project/t/inverted.test.js"), script);
            assert_eq!(TestRun::of(&tests).result, NotRun);
        }
    }

    #[test]
    fn a_missing_report_and_the_tests_of_other_files_show_nothing() {
        let file = Path::new("/project/t/other.test.js");
        for tests in [
            jest(REPORTS[1], file, ""),
            jest("", file, ""),
            playwright("", file),
            pytest("", file),
            cargo("running 1 test"),
        ] {
            assert_eq!(tests, []);
        }
    }
}
