//! Reads the tests of a JUnit XML report, as the many tools that write one spell it.

use quick_xml::events::{BytesStart, Event};
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Skipped,
    Failed,
}

#[derive(Debug, Serialize)]
pub struct Test {
    pub name: String,
    pub classname: String,
    pub status: Status,
    /// Why it failed or was skipped.
    pub message: String,
}

impl Test {
    pub fn full_name(&self) -> String {
        // Jest's default repeats the name.
        if self.classname.is_empty() || self.classname == self.name {
            return self.name.clone();
        }
        format!("{} > {}", self.classname, self.name)
    }
}

/// A `testsuite` or `testsuites` that is open.
struct Suite {
    name: String,
    first_test: usize,
    /// Its own count of failures and errors.
    claims_failures: bool,
}

pub fn tests(xml: &str) -> Result<Vec<Test>, String> {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut tests, mut suites) = (Vec::<Test>::new(), Vec::<Suite>::new());
    let (mut depth, mut in_test, mut has_suite, mut last_failed) = (0_usize, false, false, None);
    loop {
        let event = reader.read_event().map_err(|error| {
            let before = xml.bytes().take(reader.error_position().try_into().unwrap_or(0));
            format!("line {}: {error}", before.filter(|it| *it == b'\n').count() + 1)
        })?;
        match event {
            Event::Start(tag) => {
                depth += 1;
                match tag.local_name().as_ref() {
                    b"testsuite" | b"testsuites" => {
                        let count = |name| {
                            attribute(&tag, name).trim().parse::<u64>().is_ok_and(|it| it > 0)
                        };
                        let claims_failures = count("failures") || count("errors");
                        suites.push(Suite {
                            name: attribute(&tag, "name"),
                            first_test: tests.len(),
                            claims_failures,
                        });
                        has_suite = true;
                    }
                    b"testcase" => {
                        tests.push(opened(&tag));
                        in_test = true;
                    }
                    outcome @ (b"failure" | b"error" | b"skipped") => {
                        let status =
                            if outcome == b"skipped" { Status::Skipped } else { Status::Failed };
                        let span = reader.read_to_end(tag.name()).map_err(|it| it.to_string())?;
                        depth -= 1;
                        let [start, end] =
                            [span.start, span.end].map(|it| usize::try_from(it).unwrap_or(0));
                        let message =
                            Some(attribute(&tag, "message")).filter(|it| !it.trim().is_empty());
                        let message = message
                            .unwrap_or_else(|| text(xml.get(start..end).unwrap_or_default()));
                        match tests.last_mut().filter(|_| in_test) {
                            Some(test)
                                if test.status != Status::Failed
                                    || test.message.is_empty() && status == Status::Failed =>
                            {
                                (test.status, test.message) = (status, message);
                            }
                            // A suite's own error, such as a file that does not load.
                            None if status == Status::Failed => {
                                tests.push(of_suite(suites.last(), message));
                            }
                            _ => {}
                        }
                    }
                    _ => {}
                }
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                match tag.local_name().as_ref() {
                    b"testcase" => in_test = false,
                    b"testsuite" | b"testsuites" => {
                        let suite = suites
                            .pop()
                            .filter(|it| it.claims_failures && last_failed < Some(it.first_test));
                        let unnamed = "the report counts failures here, and names none";
                        tests.extend(suite.map(|it| of_suite(Some(&it), unnamed.into())));
                    }
                    _ => {}
                }
            }
            Event::Eof if depth > 0 => return Err("it breaks off".into()),
            Event::Eof if !has_suite && tests.is_empty() => {
                return Err("it has no <testsuite>".into());
            }
            Event::Eof => return Ok(tests),
            _ => {}
        }
        if tests.last().is_some_and(|it| it.status == Status::Failed) {
            last_failed = Some(tests.len() - 1);
        }
    }
}

/// CTest and GoogleTest give the outcome as an attribute.
fn opened(tag: &BytesStart<'_>) -> Test {
    let name = attribute(tag, "name");
    let status = match &*attribute(tag, "status").to_lowercase() {
        "fail" | "failed" | "failure" | "error" => Status::Failed,
        "notrun" | "disabled" | "skipped" | "untested" => Status::Skipped,
        // pytest leaves one without a name when a test ends the whole session.
        _ if name.is_empty() => Status::Failed,
        _ => Status::Passed,
    };
    let name = if name.is_empty() { "a test without a name".into() } else { name };
    Test { name, classname: attribute(tag, "classname"), status, message: String::new() }
}

fn of_suite(suite: Option<&Suite>, message: String) -> Test {
    let name = suite.map(|it| it.name.clone()).filter(|it| !it.is_empty());
    let name = name.unwrap_or_else(|| "the suite".into());
    Test { name, classname: String::new(), status: Status::Failed, message }
}

fn attribute(tag: &BytesStart<'_>, name: &str) -> String {
    let value = tag.try_get_attribute(name).ok().flatten();
    value.map(|it| unescaped(&String::from_utf8_lossy(&it.value))).unwrap_or_default()
}

fn text(content: &str) -> String {
    let content = content.trim();
    let data = content.strip_prefix("<![CDATA[").and_then(|it| it.strip_suffix("]]>"));
    data.map_or_else(|| unescaped(content), |it| it.trim().into())
}

fn unescaped(text: &str) -> String {
    quick_xml::escape::unescape(text).map_or_else(|_| text.into(), Into::into)
}

#[cfg(test)]
mod tests {
    use super::Status::{Failed, Passed, Skipped};

    fn statuses(xml: &str) -> Vec<super::Status> {
        super::tests(xml).unwrap().iter().map(|it| it.status).collect()
    }

    #[test]
    fn a_failure_counts_however_it_is_spelt() {
        for inside in [
            "<testcase name='a'><failure/><skipped/></testcase>",
            "<testcase name='a'><skipped/><error>x</error></testcase>",
            "<testcase name='a' status='fail'><skipped/></testcase>",
            "<testcase/>",
            "<error message='does not load'/>",
            "<testsuite errors='1'/>",
        ] {
            let xml = format!("<testsuites failures='1'><testcase name='b'/>{inside}</testsuites>");
            assert_eq!(statuses(&xml), [Passed, Failed], "{inside}");
        }
        assert_eq!(
            statuses("<testsuite><testcase name='a' status='notrun'/></testsuite>"),
            [Skipped]
        );
    }

    #[test]
    fn half_a_report_is_none() {
        for xml in [
            "",
            "<html/>",
            "<testsuite><testcase name='a'/>",
            "<testsuite><testcase name='a'><failure>",
        ] {
            assert!(super::tests(xml).is_err(), "{xml}");
        }
    }
}
