//! Puts a line into a file of the app that stops it from running, and leaves its text to be read.

use std::borrow::Cow;
use std::path::Path;

/// Files that nothing runs, and that a test may parse.
const DATA: &str = "json jsonc json5 jsonl ndjson yaml yml toml ini cfg conf properties lock xml \
                    csv tsv txt md rst css svg po graphql proto db sqlite sqlite3";

/// These lines are sound in their languages, so a test that only parses the file still passes.
const STOPS: [(&str, &str); 4] = [
    ("py rb", "raise RuntimeError\n"),
    ("js mjs cjs jsx ts mts cts tsx", "throw 1;\n"),
    ("sh bash zsh", "exit 1\n"),
    // A browser shows the rest as text.
    ("html htm", "<plaintext>\n"),
];
/// A syntax error in any other language. PHP would print it and go on.
const STOP: &str = ") <?php exit(1); ?>\n";

pub struct AppFile<'a> {
    pub path: &'a Path,
    pub content: &'a [u8],
    pub is_executable: bool,
    pub is_beside_package_json: bool,
}

impl<'a> AppFile<'a> {
    /// None for a zip, such as a jar: it runs whatever stands before it.
    pub fn disabled(&self) -> Option<Cow<'a, [u8]>> {
        if self.content.starts_with(b"PK\x03\x04") {
            return None;
        }
        let ending = self.path.extension().unwrap_or_default().to_ascii_lowercase();
        let is_among = |list: &str| list.split_whitespace().any(|it| ending == it);
        let first_line = self.content.split_inclusive(|it| *it == b'\n').next();
        let shebang = first_line.filter(|it| it.starts_with(b"#!")).unwrap_or_default();
        let is_program = self.is_executable || !shebang.is_empty();
        if is_among(DATA) || ending.is_empty() && !is_program || self.configures_a_tool() {
            return Some(self.content.into());
        }
        let stop = STOPS.iter().find(|it| is_among(it.0)).map_or(STOP, |it| it.1);
        Some([shebang, stop.as_bytes(), &self.content[shebang.len()..]].concat().into())
    }

    /// Such as postcss.config.js, which Vitest loads whatever the test does.
    fn configures_a_tool(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        self.is_beside_package_json && (name.contains(".config.") || name.starts_with('.'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn disabled(path: &str, text: &str, is_beside_package_json: bool) -> Option<String> {
        let (path, content) = (Path::new(path), text.as_bytes());
        let file = AppFile { path, content, is_executable: false, is_beside_package_json };
        file.disabled().map(|it| String::from_utf8_lossy(&it).into_owned())
    }

    #[test]
    fn code_gets_its_stop_after_the_line_that_names_its_interpreter() {
        for (path, text, expected) in [
            ("a.PY", "#!/bin/python\nb", "#!/bin/python\nraise RuntimeError\nb".to_owned()),
            ("src/db.config.ts", "b", "throw 1;\nb".to_owned()),
            ("a.nim", "b", format!("{STOP}b")),
            ("bin/a", "#!/bin/perl\nb", format!("#!/bin/perl\n{STOP}b")),
        ] {
            assert_eq!(disabled(path, text, false), Some(expected));
        }
    }

    #[test]
    fn data_and_a_tool_s_settings_stay_as_they_are_and_a_jar_is_left_out() {
        for path in ["a.json", "VERSION", "postcss.config.js", ".postcssrc.js"] {
            assert_eq!(disabled(path, "b", true).as_deref(), Some("b"), "{path}");
        }
        assert_eq!(disabled("a.jar", "PK\x03\x04b", false), None);
    }
}
