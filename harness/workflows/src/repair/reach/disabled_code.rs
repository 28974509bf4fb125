//! Puts a line into a file of the app that stops it from running, and leaves its text to be read.

use std::borrow::Cow;
use std::path::Path;

/// Files that nothing runs, and that a test may parse.
const DATA: &str = "json jsonc json5 jsonl ndjson yaml yml toml ini cfg conf properties lock xml \
                    csv tsv txt md rst css svg po graphql proto db sqlite sqlite3";

/// These lines are sound in their languages, so a test that only parses the file still passes.
/// They print nothing, and no test of an error expects their exit code.
const STOPS: [(&str, &str); 4] = [
    ("py", "raise SystemExit(97)\n"),
    ("js mjs cjs jsx ts mts cts tsx", "globalThis.process?.exit(97); throw 97;\n"),
    ("sh bash zsh rb", "exit 97\n"),
    // A browser shows the rest as text.
    ("html htm", "<plaintext> {% {{ <%\n"),
];
/// A syntax error in any other language, and in a template. PHP would print it and go on.
const STOP: &str = ") <?php exit(97); ?> {% {{ <%\n";

/// What stands in the place of this file. None for a zip, such as a jar: it runs whatever stands
/// before it.
pub fn of<'a>(path: &Path, content: &'a [u8], is_executable: bool) -> Option<Cow<'a, [u8]>> {
    if content.starts_with(b"PK\x03\x04") {
        return None;
    }
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    let is_among = |list: &str| list.split_whitespace().any(|it| ending == it);
    let (head, rest) = content.split_at(head_length(content));
    if is_among(DATA) || ending.is_empty() && !is_executable && head.is_empty() {
        return Some(content.into());
    }
    let stop = STOPS.iter().find(|it| is_among(it.0)).map_or(STOP, |it| it.1);
    Some([head, stop.as_bytes(), rest].concat().into())
}

/// That of a shebang or a doctype, which has to come first.
fn head_length(content: &[u8]) -> usize {
    let last = match content {
        [b'#', b'!', ..] => b'\n',
        [b'<', b'!', b'D' | b'd', ..] => b'>',
        _ => return 0,
    };
    content.iter().position(|it| *it == last).map_or(0, |it| it + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn disabled(path: &str, text: &str) -> Option<String> {
        let content = of(Path::new(path), text.as_bytes(), false)?;
        Some(String::from_utf8_lossy(&content).into_owned())
    }

    #[test]
    fn code_gets_its_stop_after_the_line_that_has_to_come_first() {
        for (path, text, expected) in [
            ("a.PY", "#!/bin/python\nb", "#!/bin/python\nraise SystemExit(97)\nb".to_owned()),
            ("a.html", "<!doctype html>b", "<!doctype html><plaintext> {% {{ <%\nb".to_owned()),
            ("a.nim", "b", format!("{STOP}b")),
            ("bin/a", "#!/bin/perl\nb", format!("#!/bin/perl\n{STOP}b")),
        ] {
            assert_eq!(disabled(path, text), Some(expected));
        }
    }

    #[test]
    fn data_stays_as_it_is_and_a_jar_is_left_out() {
        for path in ["a.json", "VERSION"] {
            assert_eq!(disabled(path, "b").as_deref(), Some("b"), "{path}");
        }
        assert_eq!(disabled("a.jar", "PK\x03\x04b"), None);
    }
}
