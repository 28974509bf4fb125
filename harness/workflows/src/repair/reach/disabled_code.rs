//! Puts a line into a file of the app that stops it from running, and leaves its text to be read.

use std::borrow::Cow;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::marks::STOP_WORD;
use crate::repair::source;

/// Files that nothing runs, and that a test may parse.
const DATA: &str = "json jsonc json5 jsonl ndjson yaml yml toml ini cfg conf properties lock xml \
                    csv tsv txt tmpl tpl md rst css svg po graphql proto db sqlite sqlite3 \
                    log pem crt key png jpg jpeg gif webp ico pdf woff woff2 ttf \
                    env har snap eml ics xls xlsx docx pptx ods odt zip gz tgz parquet wav mp3 mp4";
/// How much of a file tells that it is a binary.
const FIRST_BYTES: usize = 256;

struct Language {
    endings: &'static str,
    /// As a `#!` line names them, without a version.
    interpreters: &'static str,
    /// What has to come before the stop.
    head: &'static str,
    /// It leaves a mark, and is sound in its language, so a test that only parses the file still
    /// passes. No test of an error expects its exit code or its message.
    stop: &'static str,
}

const SHEBANG: &str = r"(?:#!.*\n)?";
/// `eval` hides it from type checkers and bundlers. `process.exit` would keep Jest from its teardown.
const SCRIPT: &str = "eval(\"try { (process.getBuiltinModule ?? require)('fs').appendFileSync('MARKS', '.') } \
                      finally { throw 'uat_stop has ' + 'run' }\");";
const LANGUAGES: [Language; 11] = [
    Language {
        endings: "py",
        interpreters: "python",
        head: concat!(
            r#"(?:#.*\n|\s*\n|[rRu]?(?:"""(?s:.*?)"""|'{3}(?s:.*?)'{3}|".*"|'.*').*\n"#,
            r"|from __future__ import (?:\([^)]*\))?.*\n)*",
        ),
        stop: "with open('MARKS', 'a') as _: _.write('.'); raise SystemExit(97)",
    },
    Language {
        endings: "js mjs cjs jsx ts mts cts tsx",
        interpreters: "node bun deno tsx",
        head: r#"(?:#!.*\n|//.*\n|\s*\n|['"]use \w+['"];?\n)*"#,
        stop: SCRIPT,
    },
    Language {
        endings: "vue svelte",
        interpreters: "",
        head: r#"(?s:.*?)<script\b(?:"[^"]*"|[^>])*>"#,
        stop: SCRIPT,
    },
    // A component with no script.
    Language {
        endings: "vue svelte",
        interpreters: "",
        head: "",
        stop: "<script setup>SCRIPT</script>",
    },
    Language {
        endings: "sh bash zsh",
        interpreters: "sh bash zsh dash",
        head: SHEBANG,
        stop: "echo >>MARKS; exit 97",
    },
    Language {
        endings: "rb rake",
        interpreters: "ruby",
        head: r"(?:#.*\n)*",
        stop: "File.write('MARKS', '.', mode: 'a'); exit 97",
    },
    Language {
        endings: "pl pm",
        interpreters: "perl",
        head: SHEBANG,
        stop: "{ open my $marks, '>>', 'MARKS'; syswrite $marks, '.'; exit 97 }",
    },
    Language {
        endings: "php",
        interpreters: "php",
        head: SHEBANG,
        stop: "<?php file_put_contents('MARKS', '.', FILE_APPEND); exit(97); __halt_compiler();",
    },
    Language {
        endings: "lua",
        interpreters: "lua luajit",
        head: SHEBANG,
        stop: "io.open('MARKS', 'a'):write('.'):close(); os.exit(97)",
    },
    Language {
        endings: "awk",
        interpreters: "awk gawk",
        head: SHEBANG,
        stop: "BEGIN { print \"\" >>\"MARKS\"; exit 97 } END { exit 97 }",
    },
    // A browser shows the rest as text.
    Language {
        endings: "html htm",
        interpreters: "",
        head: r"(?i:<!doctype[^>]*>)?",
        stop: "<script>with (new XMLHttpRequest) open('GET', 'http://ADDRESS', false), send()</script>\
               <plaintext> {{ uat_stop() }} <%",
    },
];
/// That of a binary, or of a script in another language.
const OTHER_PROGRAM: &str = "#!/bin/sh\necho >>MARKS; exit 97";
/// A syntax error in any other language, and in a template. PHP would print it and go on.
const OTHER_FILE: &str = "uat_stop ) <?php exit(97); ?> {{ uat_stop() }} <%";

static HEADS: LazyLock<[Regex; LANGUAGES.len()]> =
    LazyLock::new(|| LANGUAGES.map(|it| source::regex(&format!(r"\A\u{{feff}}?{}", it.head))));

/// Where the stops of one trial leave their marks.
pub struct Stops {
    pub marks: PathBuf,
    pub address: SocketAddr,
}

impl Stops {
    /// What stands in the place of this file. None for a zip, such as a jar, which runs whatever
    /// stands before it.
    pub fn put_into<'a>(
        &self,
        path: &Path,
        content: &'a [u8],
        is_executable: bool,
    ) -> Option<Cow<'a, [u8]>> {
        let Some((at, stop)) = stop_of(path, content, is_executable) else {
            return Some(content.into());
        };
        if content.starts_with(b"PK\x03\x04") {
            return None;
        }
        Some([&content[..at], self.line(stop).as_bytes(), &content[at..]].concat().into())
    }

    /// What stands in the place of a program that is not copied.
    pub fn program(&self) -> String {
        self.line(OTHER_PROGRAM)
    }

    fn line(&self, stop: &str) -> String {
        let stop = stop.replace("SCRIPT", SCRIPT).replace("ADDRESS", &self.address.to_string());
        stop.replace("MARKS", &self.marks.to_string_lossy()) + "\n"
    }
}

/// Whether it gets a stop.
pub fn is_code(path: &Path, content: &[u8]) -> bool {
    stop_of(path, content, false).is_some()
}

/// Whether this file of a trial has its stop.
pub fn is_stopped(file: &Path) -> bool {
    file.is_file()
        && std::fs::read(file).is_ok_and(|it| String::from_utf8_lossy(&it).contains(STOP_WORD))
}

/// By its name alone. One with no ending may yet be a program.
pub fn is_data(path: &Path) -> bool {
    let is_dotenv = path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b".env."));
    path.extension().is_none() || is_dotenv || has_ending_among(path, DATA)
}

/// The place of a file's stop, and its text. None for data.
fn stop_of(path: &Path, content: &[u8], is_executable: bool) -> Option<(usize, &'static str)> {
    let text = content.utf8_chunks().next().map_or("", |it| it.valid());
    let shebang = text.lines().next().filter(|it| it.starts_with("#!"));
    let is_program = if path.extension().is_none() {
        is_executable || shebang.is_some()
    } else {
        let is_binary = is_executable && content.iter().take(FIRST_BYTES).any(|it| *it == 0);
        !is_data(path) && (is_binary || shebang.is_some())
    };
    if is_data(path) && !is_program {
        return None;
    }
    let is_named = |language: &Language| {
        let mut words = shebang.unwrap_or_default().split(|it: char| !it.is_ascii_alphabetic());
        words.any(|word| language.interpreters.split_whitespace().any(|it| it == word))
    };
    let place = |at: usize| Some((HEADS[at].find(text)?.end(), LANGUAGES[at].stop));
    let mut by_ending =
        (0..LANGUAGES.len()).filter(|at| has_ending_among(path, LANGUAGES[*at].endings));
    Some(match by_ending.find_map(place).or_else(|| place(LANGUAGES.iter().position(is_named)?)) {
        Some(found) => found,
        None => (0, if is_program { OTHER_PROGRAM } else { OTHER_FILE }),
    })
}

fn has_ending_among(path: &Path, endings: &str) -> bool {
    let ending = path.extension().unwrap_or_default();
    endings.split_whitespace().any(|it| ending.eq_ignore_ascii_case(it))
}

#[cfg(test)]
pub(super) mod tests {
    use super::super::marks::Marks;
    use super::*;

    pub fn stops() -> Stops {
        Stops { marks: Path::new("/a").join(STOP_WORD), address: ([127, 0, 0, 1], 1).into() }
    }

    /// With `@` for the line of the stop.
    fn disabled(path: &str, text: &str) -> Option<String> {
        let content = stops().put_into(Path::new(path), text.as_bytes(), false)?;
        let stop = source::regex(r"(?:<script|[^\n\u{feff}>]).*uat_stop.*\n");
        Some(stop.replace(&String::from_utf8_lossy(&content), "@").into_owned())
    }

    #[test]
    fn code_gets_its_stop_after_what_has_to_come_first() {
        let future = "\'\'\'A.\n\'\'\'\nfrom __future__ import (\n a)\n";
        for (path, head, rest) in [
            ("a.PY", "#!/bin/python\n", "import a"),
            ("a.py", future, "import a\n"),
            ("a.py", "\u{feff}", "a"),
            ("a.tsx", "'use client';\n", "b"),
            ("a.nim", "", "b"),
            ("bin/a", "#!/usr/bin/env perl5\n", "b"),
        ] {
            assert_eq!(disabled(path, &format!("{head}{rest}")), Some(format!("{head}@{rest}")));
        }
        assert_eq!(disabled("a", "#!/bin/tclsh\nb").unwrap(), "#!/bin/sh\n@#!/bin/tclsh\nb");
    }

    #[test]
    fn data_stays_as_it_is_and_a_jar_is_left_out() {
        for path in ["a.json", "VERSION", ".env.test"] {
            assert_eq!(disabled(path, "b").as_deref(), Some("b"), "{path}");
        }
        assert_eq!(disabled("a.jar", "PK\x03\x04b"), None);
    }

    #[test]
    fn to_print_a_stop_is_no_sign_of_having_run_it() {
        let marks = Marks::new(Vec::new()).unwrap();
        for stop in LANGUAGES.map(|it| it.stop).into_iter().chain([OTHER_PROGRAM, OTHER_FILE]) {
            let line = stops().line(stop);
            assert!(line.contains(STOP_WORD) && !marks.are_in(&line), "{line}");
        }
    }
}
