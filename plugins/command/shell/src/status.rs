//! Follows the exit status through a line's commands, to find a failure that nothing looks at.

use crate::outline::Command;
use crate::words::{Piece, assigned_to, is_option};

/// Commands that are not there to succeed or fail.
const HARMLESS: [&str; 18] = [
    ":", "break", "case", "continue", "declare", "echo", "export", "for", "local", "printf",
    "readonly", "set", "shopt", "sleep", "trap", "true", "umask", "unset",
];

/// Whether these options, of the shell or of `set`, end it at the first failure.
pub fn stops_at_failure(options: &[String]) -> bool {
    options.iter().any(|option| is_option(option, 'e') || option == "errexit")
}

/// Where the first command starts whose failure a later line overwrites, as `Piece::Word::left`.
pub fn lost_failure(commands: &[Command<'_>]) -> Option<usize> {
    // The command whose status is now the shell's, and the last of an earlier branch.
    let (mut open, mut other_branch) = (None, None);
    // For each open `{` or `(`, whether it is the body of a function, which does not run there.
    let mut groups = Vec::new();
    let mut defines = false;
    // What stands between the last command and the next.
    let (mut joined, mut on_new_line) = (false, false);
    for command in commands {
        let texts = command.texts();
        if is_deliberate(&texts) {
            return if on_new_line && !joined { open } else { None };
        }
        if texts.iter().any(|text| text.contains("$?") || text.contains("PIPESTATUS")) {
            open = None;
        }
        for (index, text) in texts.iter().enumerate() {
            match text.as_str() {
                "then" | "do" => open = None,
                "else" | "elif" => other_branch = other_branch.or(open.take()),
                "if" | "while" | "until" | "!" => {}
                "{" => groups.push(std::mem::take(&mut defines)),
                "fi" | "esac" | "done" | "}" => {
                    open = open.or(other_branch.take());
                    if text == "}" && groups.pop() == Some(true) {
                        open = None;
                    }
                    (joined, on_new_line) = (false, false);
                    break;
                }
                _ if on_new_line && !joined && open.is_some() => return open,
                name => {
                    defines = name == "function";
                    if defines && texts.iter().any(|text| text == "{") {
                        groups.push(std::mem::take(&mut defines));
                    }
                    open = match name {
                        "exit" | "return" | "function" => None,
                        _ if joined => open.or(may_fail(&command.words[index..])),
                        _ => may_fail(&command.words[index..]),
                    };
                    (joined, on_new_line) = (false, false);
                    break;
                }
            }
        }
        match command.end.as_str() {
            "\n" => on_new_line = true,
            "&&" => joined = true,
            "||" | "|" | "&" => open = None,
            ";;" => other_branch = other_branch.or(open.take()),
            "()" => (open, defines) = (None, true),
            "(" => groups.push(std::mem::take(&mut defines)),
            // With no group open, it ends a pattern of a `case`.
            ")" if groups.pop() != Some(false) => open = None,
            _ => {}
        }
    }
    None
}

/// Whether the command says what is to happen on a failure, one way or the other.
fn is_deliberate(texts: &[String]) -> bool {
    let has = |word: &str| texts.iter().any(|text| text == word);
    let after_set = texts.iter().position(|text| text == "set").map(|at| &texts[at..]);
    after_set.is_some_and(|options| stops_at_failure(options) || has("+e"))
        || has("trap") && has("ERR")
}

/// Where the command starts, if its status can say something.
fn may_fail(words: &[Piece<'_>]) -> Option<usize> {
    words.iter().find_map(|word| {
        let Piece::Word { tokens, left } = *word else { return None };
        let text = word.text();
        if assigned_to(tokens).is_empty() {
            return Some((!HARMLESS.contains(&text.as_str())).then_some(left));
        }
        let substitutes = text.contains('`') || text.replace("$((", "").contains("$(");
        substitutes.then_some(Some(left))
    })?
}
