//! The addresses that a check may use: those in its text, in its variables, and in a script that it names.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::place::urls_in;
use crate::project::{Project, dotenv_values};

const SCRIPT_EXTENSIONS: [&str; 11] =
    ["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "php", "pl"];
const MOST_SCRIPTS: usize = 8;
const LONGEST_SCRIPT: u64 = 256 * 1024;

/// What a check is made in.
pub struct Surroundings<'a> {
    pub project: &'a Project,
    /// The variables that the check or its verifier is given. The last of a name wins.
    pub given: Vec<(String, String)>,
    /// Whatever may name the folder that it works in.
    pub folders: Vec<&'a str>,
}

impl Surroundings<'_> {
    /// A variable that was given counts even if nothing mentions it: whatever is started may read it.
    pub fn urls_of(&self, text: &str) -> Vec<String> {
        let given = self.given.iter().filter_map(|(name, _)| self.given(name));
        let mut urls: Vec<_> = given.flat_map(urls_in).map(str::to_owned).collect();
        urls.extend(self.urls_written_in(text));
        let mut scripts = Vec::new();
        self.follow(text, None, &mut scripts, &mut urls);
        urls
    }

    /// Whether a word of the shell line `text` is an address, once its variables are filled in.
    pub fn is_address(&self, word: &str, text: &str) -> bool {
        let filled = fill(word, text, |name| self.value(name));
        urls_in(&filled).next().is_some_and(|url| filled.starts_with(url))
    }

    fn given(&self, name: &str) -> Option<&str> {
        self.given.iter().rfind(|it| it.0 == name).map(|it| it.1.as_str())
    }

    fn value(&self, name: &str) -> Option<String> {
        self.given(name).map(str::to_owned).or_else(|| self.project.environment.get(name))
    }

    /// Any language may read a variable, so its name counts wherever it stands as a word.
    fn urls_written_in(&self, text: &str) -> Vec<String> {
        let filled = fill(text, text, |name| self.value(name));
        let addresses = self.project.environment.addresses();
        let named = text.split(|it| !is_of_a_name(it)).filter_map(|it| addresses.get_key_value(it));
        let mentioned = named.filter(|it| self.given(it.0).is_none()).map(|it| it.1.as_str());
        [&*filled].into_iter().chain(mentioned).flat_map(urls_in).map(str::to_owned).collect()
    }

    /// A host that a script works out, as in `http://{host}`, tells nothing unless it names a variable.
    fn with_plain_host(&self, url: String) -> Option<String> {
        let rest = url.split_once("://").map_or(&*url, |it| it.1);
        let host = rest.split('/').next()?.rsplit('@').next()?.split(':').next()?;
        if !host.contains(['{', '$', '%', '#']) {
            return Some(url);
        }
        let mut words = host.split(|it| !is_of_a_name(it)).filter(|it| !it.is_empty());
        words.find_map(|it| self.value(it)).map(|value| url.replacen(host, &value, 1))
    }

    /// Adds the addresses of the scripts that `text` names. It is itself a script if it has a `home`.
    fn follow(
        &self,
        text: &str,
        home: Option<&Path>,
        read: &mut Vec<PathBuf>,
        urls: &mut Vec<String>,
    ) {
        let root = &self.project.root;
        let words = text.split(|it: char| it.is_whitespace() || "'\"`();|&<>".contains(it));
        let (mut last, mut entered) = ("", None);
        for word in words.filter(|it| !it.is_empty()) {
            let is_sourced = matches!(last, "." | "source");
            entered = if last == "cd" { Some(word) } else { entered };
            last = word;
            // This keeps the path of a request from costing a system call.
            let is_outside = word.starts_with('/') && !Path::new(word).starts_with(root);
            let may_be_run = word.contains('/') && !is_outside && !word.contains([':', '?']);
            if !(is_sourced || may_be_run || has_script_extension(word)) {
                continue;
            }
            let folders = self.folders.iter().copied().chain(entered).map(|it| root.join(it));
            // As in `"$(dirname "$0")/lib.sh"`.
            let beside = home.zip(Path::new(word).file_name()).map(|(home, name)| home.join(name));
            for path in folders.chain([root.clone()]).map(|it| it.join(word)).chain(beside) {
                if read.len() == MOST_SCRIPTS || read.contains(&path) || !path.is_file() {
                    continue;
                }
                if let Some(code) = script(&path) {
                    let written = self.urls_written_in(&code).into_iter();
                    urls.extend(written.filter_map(|it| self.with_plain_host(it)));
                    read.push(path.clone());
                    self.follow(&code, path.parent(), read, urls);
                } else if is_sourced {
                    let values = dotenv_values(&path).unwrap_or_default();
                    let mentioned =
                        values.iter().filter(|it| mentions(text, &it.0).next().is_some());
                    urls.extend(mentioned.flat_map(|it| urls_in(&it.1)).map(str::to_owned));
                }
            }
        }
    }
}

fn has_script_extension(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, it)| SCRIPT_EXTENSIONS.contains(&it))
}

/// The file without its comments, if it is a script.
fn script(path: &Path) -> Option<String> {
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    file.by_ref().take(2).read_to_end(&mut bytes).ok()?;
    if bytes != b"#!" && !has_script_extension(&path.to_string_lossy()) {
        return None;
    }
    file.take(LONGEST_SCRIPT).read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let is_comment = |line: &&str| ["#", "//", "/*", "* "].iter().any(|it| line.starts_with(it));
    let lines = text.lines().map(str::trim_start).filter(|it| !is_comment(it)).map(|line| {
        [" # ", " // "].iter().fold(line, |line, mark| line.split(mark).next().unwrap_or(line))
    });
    Some(lines.collect::<Vec<_>>().join("\n"))
}

fn is_of_a_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// What stands before each place at which `name` is a word of its own.
fn mentions<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let sides =
        text.match_indices(name).map(move |(at, _)| (&text[..at], &text[at + name.len()..]));
    sides
        .filter(|it| !it.0.ends_with(is_of_a_name) && !it.1.starts_with(is_of_a_name))
        .map(|it| it.0)
}

/// Puts in the values of `$NAME`, `${NAME}` and `${NAME:-default}`, unless the `text` that `part` is
/// of may set `NAME`.
fn fill<'a>(part: &'a str, text: &str, value: impl Fn(&str) -> Option<String>) -> Cow<'a, str> {
    let Some((start, rest)) = part.split_once('$') else { return part.into() };
    let mut filled = start.to_owned();
    for piece in rest.split('$') {
        let known = reference(piece).and_then(|(name, default, after)| {
            let value = value(name).filter(|it| !it.is_empty()).or(default.map(str::to_owned))?;
            let is_only_read =
                mentions(text, name).all(|it| it.ends_with('$') || it.ends_with("${"));
            is_only_read.then_some((value, after))
        });
        let (value, after) = known.unwrap_or_else(|| ("$".to_owned(), piece));
        filled.extend([&value, after]);
    }
    filled.into()
}

/// Splits what follows a `$` into the name, its default and the rest.
fn reference(piece: &str) -> Option<(&str, Option<&str>, &str)> {
    let (name, default, after) = if let Some(braced) = piece.strip_prefix('{') {
        let (inner, after) = braced.split_once('}')?;
        let (name, default) = inner.split_once(":-").unzip();
        (name.unwrap_or(inner), default, after)
    } else {
        let after = piece.trim_start_matches(is_of_a_name);
        (&piece[..piece.len() - after.len()], None, after)
    };
    (!name.is_empty() && name.chars().all(is_of_a_name)).then_some((name, default, after))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_filled_in_unless_the_text_may_set_it() {
        let value = |name: &str| (name == "HOST").then(|| "localhost".to_owned());
        for (text, filled) in [
            ("http://$HOST:${PORT:-81}/é$", "http://localhost:81/é$"),
            ("${HOST}s ${HOST:-a.test} $HOSTS $$ ${", "localhosts localhost $HOSTS $$ ${"),
            ("read HOST; curl http://$HOST", "read HOST; curl http://$HOST"),
        ] {
            assert_eq!(fill(text, text, value), filled);
        }
    }
}
