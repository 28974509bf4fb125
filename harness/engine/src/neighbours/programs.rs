//! Tells whether a command's words say whose data it reads. Most programs find an address for themselves.

use std::sync::LazyLock;

use regex::Regex;

/// They read files and their input, and nothing else.
const LOCAL: [&str; 56] = [
    ":",
    "[",
    "[[",
    "awk",
    "base64",
    "basename",
    "cat",
    "cd",
    "cksum",
    "cmp",
    "comm",
    "cut",
    "date",
    "diff",
    "dirname",
    "du",
    "echo",
    "exit",
    "export",
    "expr",
    "false",
    "file",
    "find",
    "grep",
    "gunzip",
    "head",
    "jq",
    "ls",
    "md5sum",
    "mkdir",
    "od",
    "paste",
    "printenv",
    "printf",
    "pwd",
    "read",
    "readlink",
    "rm",
    "sed",
    "set",
    "sha1sum",
    "sha256sum",
    "shasum",
    "sleep",
    "sort",
    "sqlite3",
    "stat",
    "tail",
    "tee",
    "test",
    "touch",
    "tr",
    "true",
    "uniq",
    "wc",
    "zcat",
];
/// Given an address, they go there.
const CLIENTS: [&str; 6] = ["curl", "mongosh", "pg_dump", "psql", "redis-cli", "wget"];
const SYSTEM_FOLDERS: [&str; 2] = ["/bin/", "/usr/bin/"];
/// Tools that run another program, or a script, when an argument matches.
static RUNS_OTHERS: LazyLock<[(&str, Regex); 5]> = LazyLock::new(|| {
    [
        ("awk", r"^-f|^--file|\bsystem *\(|\| *getline\b"),
        ("find", r"^-(exec|ok)(dir)?$"),
        ("jq", r"^-[a-z]*f$|^--from-file|^\s*(include|import) "),
        ("sed", r"^-[a-zA-Z]*f$|^--file"),
        ("sqlite3", r"(?m)^\.(read|shell|system) "),
    ]
    .map(|(tool, pattern)| (tool, Regex::new(pattern).expect("it is valid")))
});

/// `declared` are the first words of commands that the project says are local. `is_address` is asked
/// of each argument.
pub fn tells_its_source(
    words: &[String],
    declared: &[String],
    is_address: impl Fn(&str) -> bool,
) -> bool {
    let Some((program, arguments)) = words.split_first() else { return true };
    let begins_so = |start: &String| {
        let start: Vec<_> = start.split_whitespace().collect();
        !start.is_empty() && words.get(..start.len()).is_some_and(|it| it == start)
    };
    let has_address = |word: &String| {
        let option = word.split_once('=').filter(|it| it.0.starts_with("--"));
        is_address(option.map_or(word, |it| it.1))
    };
    declared.iter().any(begins_so)
        || is_file_tool(words)
        || CLIENTS.contains(&name_of(program)) && arguments.iter().any(has_address)
}

/// Whether the command is a common tool for files and text, which runs no other program.
pub fn is_file_tool(words: &[String]) -> bool {
    let Some((program, arguments)) = words.split_first() else { return false };
    let name = name_of(program);
    let sign = RUNS_OTHERS.iter().find(|it| it.0 == name);
    LOCAL.contains(&name)
        && sign.is_none_or(|(_, sign)| !arguments.iter().any(|it| sign.is_match(it)))
}

fn name_of(program: &str) -> &str {
    SYSTEM_FOLDERS.iter().find_map(|it| program.strip_prefix(it)).unwrap_or(program)
}

#[cfg(test)]
mod tests {
    use super::tells_its_source;

    #[test]
    fn only_a_tool_for_files_a_client_with_an_address_or_a_declared_command_tells() {
        let declared = ["npm run count".to_owned(), " ".to_owned()];
        let tells = |line: &str| {
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            tells_its_source(&words, &declared, |it| it == "URL")
        };
        for line in [
            "wc -l",
            "/usr/bin/jq .imported",
            "awk /system/",
            "sqlite3 m.read_count",
            "curl -s URL",
            "psql --dbname=URL",
            "npm run count -s",
        ] {
            assert!(tells(line), "{line}");
        }
        for line in [
            "make URL",
            "./cat",
            "psql -h staging",
            "npm run",
            "npm run counts",
            "find -exec ssh",
            "jq -rf a.jq",
            "awk {system(1)}",
        ] {
            assert!(!tells(line), "{line}");
        }
    }
}
