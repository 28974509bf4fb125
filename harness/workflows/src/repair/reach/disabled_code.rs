//! Puts a line into a file of the app that stops it from running, and leaves its text to be read.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::repair::source;

/// Files that nothing runs, and that a test may parse.
const DATA: &str = "json jsonc json5 jsonl ndjson yaml yml toml ini cfg conf properties lock xml \
                    csv tsv txt tmpl tpl md rst css svg po graphql proto db sqlite sqlite3 \
                    log pem crt key png jpg jpeg gif webp ico pdf woff woff2 ttf";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Stopped,
    /// It has a comment where the stop would be.
    Remarked,
    Whole,
}

/// The exit code of a program that has met its stop.
pub const STOP_CODE: i64 = 97;

/// How a comment is written in files of these endings.
const REMARKS: [(&str, &str); 3] = [
    ("py sh bash zsh rb", "# uat\n"),
    ("js mjs cjs jsx ts mts cts tsx", "// uat\n"),
    ("sql", "-- uat\n"),
];

/// For these endings, what may stand before the stop, since it has to come first or a test may look
/// for it there, and the stop. That is sound in its language, so a test that only parses the file
/// still passes. No test of an error expects its exit code or its message.
const STOPS: [(&str, &str, &str); 4] = [
    (
        "py",
        r#"(?:#.*\n|\s*\n|"""(?s:.*?)"""\s*\n|(?:import|from) [^(\\;\n]*\n)*"#,
        "raise SystemExit(97)\n",
    ),
    // `process.exit` would keep Jest from its teardown.
    (
        "js mjs cjs jsx ts mts cts tsx",
        r#"(?:#!.*\n|//.*\n|\s*\n|['"]use \w+['"];?\n)*"#,
        "throw 97;\n",
    ),
    ("sh bash zsh rb", SHEBANG, "exit 97\n"),
    // A browser shows the rest as text.
    ("html htm", r"(?i:<!doctype[^>]*>)?", "<plaintext> {% {{ <%\n"),
];
const SHEBANG: &str = r"(?:#!.*\n)?";
/// A syntax error in any other language, and in a template. PHP would print it and go on.
const STOP: &str = ") <?php exit(97); ?> {% {{ <%\n";

/// That of each of `STOPS`, and then of any other language.
static HEADS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let heads = STOPS.iter().map(|it| it.1).chain([SHEBANG]);
    heads.map(|it| source::regex(&format!(r"\A{it}"))).collect()
});

/// What stands in the place of this file: borrowed if it is data. None for a zip, such as a jar,
/// which runs whatever stands before it.
pub fn of<'a>(
    path: &Path,
    content: &'a [u8],
    is_executable: bool,
    form: Form,
) -> Option<Cow<'a, [u8]>> {
    if form == Form::Whole {
        return Some(content.into());
    } else if content.starts_with(b"PK\x03\x04") {
        return None;
    }
    let is_program = path.extension().is_none() && (is_executable || content.starts_with(b"#!"));
    if is_data(path) && !is_program {
        return Some(content.into());
    }
    let (head, stop, rest) = around_stop(path, content);
    let line = remark(path).filter(|_| form == Form::Remarked).unwrap_or(stop);
    Some([head, line.as_bytes(), rest].concat().into())
}

/// Whether this file of a trial has its stop.
pub fn is_stopped(file: &Path) -> bool {
    file.is_file()
        && std::fs::read(file).is_ok_and(|content| {
            let (_, stop, rest) = around_stop(file, &content);
            rest.starts_with(stop.as_bytes())
        })
}

/// What stands before the stop, the stop of the file's language, and the rest.
fn around_stop<'a>(path: &Path, content: &'a [u8]) -> (&'a [u8], &'static str, &'a [u8]) {
    let language = STOPS.iter().position(|it| has_ending_among(path, it.0)).unwrap_or(STOPS.len());
    let text = content.utf8_chunks().next().map_or("", |it| it.valid());
    let (head, rest) = content.split_at(HEADS[language].find(text).map_or(0, |it| it.end()));
    (head, STOPS.get(language).map_or(STOP, |it| it.2), rest)
}

/// A line that changes nothing in a file of this language.
pub fn remark(path: &Path) -> Option<&'static str> {
    REMARKS.iter().find(|it| has_ending_among(path, it.0)).map(|it| it.1)
}

/// By its name alone. One with no ending may yet be a program.
pub fn is_data(path: &Path) -> bool {
    let is_dotenv = path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b".env."));
    path.extension().is_none() || is_dotenv || has_ending_among(path, DATA)
}

fn has_ending_among(path: &Path, endings: &str) -> bool {
    let ending = path.extension().unwrap_or_default();
    endings.split_whitespace().any(|it| ending.eq_ignore_ascii_case(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn disabled(path: &str, text: &str) -> Option<String> {
        let content = of(Path::new(path), text.as_bytes(), false, Form::Stopped)?;
        Some(String::from_utf8_lossy(&content).into_owned())
    }

    #[test]
    fn code_gets_its_stop_after_the_line_that_has_to_come_first() {
        for (path, text, expected) in [
            ("a.PY", "#!/bin/python\nb", "#!/bin/python\nraise SystemExit(97)\nb".to_owned()),
            ("a.html", "<!doctype html>b", "<!doctype html><plaintext> {% {{ <%\nb".to_owned()),
            (
                "a.py",
                "\"\"\"A.\n\"\"\"\nimport a\nb",
                "\"\"\"A.\n\"\"\"\nimport a\nraise SystemExit(97)\nb".to_owned(),
            ),
            ("a.tsx", "'use client';\nb", "'use client';\nthrow 97;\nb".to_owned()),
            ("a.nim", "b", format!("{STOP}b")),
            ("bin/a", "#!/bin/perl\nb", format!("#!/bin/perl\n{STOP}b")),
        ] {
            assert_eq!(disabled(path, text), Some(expected));
        }
    }

    #[test]
    fn data_stays_as_it_is_and_a_jar_is_left_out() {
        for path in ["a.json", "VERSION", ".env.test"] {
            assert_eq!(disabled(path, "b").as_deref(), Some("b"), "{path}");
        }
        assert_eq!(disabled("a.jar", "PK\x03\x04b"), None);
    }
}
