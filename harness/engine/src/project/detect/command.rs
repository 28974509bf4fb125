//! Takes a shell line, as people write it in a document, apart into simple commands.

use std::sync::LazyLock;

use regex::Regex;

/// Programs that run the command after them, with how many words they take.
const WRAPPERS: [&[&str]; 14] = [
    &["env"],
    &["exec"],
    &["nohup"],
    &["cross-env"],
    &["npx"],
    &["bunx"],
    &["pnpm", "exec"],
    &["bundle", "exec"],
    &["uv", "run"],
    &["poetry", "run"],
    &["pipenv", "run"],
    &["pdm", "run"],
    &["hatch", "run"],
    &["rye", "run"],
];

const PROSE: [&str; 16] = [
    "a", "an", "and", "are", "in", "is", "it", "must", "of", "or", "should", "sure", "that", "the",
    "then", "with",
];

#[derive(Debug, Clone)]
pub struct Command {
    /// As written, up to any pipe or redirection.
    pub text: String,
    /// From the program on: without variable assignments and wrappers such as `npx`. Empty if it
    /// cannot be run as it stands.
    pub words: Vec<String>,
    /// Whether the line fails if it does: no `;`, `&` or `||` follows, and it is not piped.
    pub is_heeded: bool,
}

impl Command {
    fn new(text: &str, runnable: bool) -> Self {
        let all = if runnable { shlex::split(text).unwrap_or_default() } else { Vec::new() };
        let mut words = all.as_slice();
        while let Some(first) = words.first() {
            let wrapper =
                WRAPPERS.iter().find(|it| words.get(..it.len()).is_some_and(|w| w == **it));
            words = match wrapper {
                Some(wrapper) => &words[wrapper.len()..],
                None if is_assignment(first) || first.starts_with('-') => &words[1..],
                None => break,
            };
        }
        Self { text: text.to_owned(), words: words.to_vec(), is_heeded: true }
    }

    /// The program's name without its folder; `python` for any version of it.
    pub fn program(&self) -> &str {
        let name = self.word(0).rsplit('/').next().unwrap_or_default();
        match name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.') {
            family @ ("python" | "pip") => family,
            _ => name,
        }
    }

    /// Empty past the end.
    pub fn word(&self, at: usize) -> &str {
        self.words.get(at).map_or("", String::as_str)
    }

    /// The arguments that are not options.
    pub fn operands(&self) -> Vec<&str> {
        self.words.iter().skip(1).map(String::as_str).filter(|it| !it.starts_with('-')).collect()
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|it| it == word)
    }

    /// The value that follows one of these options.
    pub fn option(&self, names: &[&str]) -> Option<&str> {
        self.options(names).next()
    }

    /// The same for an option that may be given several times.
    pub fn options<'a>(&'a self, names: &[&str]) -> impl Iterator<Item = &'a str> {
        self.words.iter().enumerate().filter_map(move |(at, word)| match word.split_once('=') {
            Some((name, value)) => names.contains(&name).then_some(value),
            None => names.contains(&word.as_str()).then(|| self.word(at + 1)),
        })
    }

    /// Whether it only opens like a command, as "make sure that it runs" does.
    pub fn reads_as_prose(&self) -> bool {
        self.words.iter().any(|it| PROSE.contains(&it.as_str()))
    }
}

pub fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    })
}

/// The command of a line that opens with a prompt, such as `$ ` or `(venv) me@host:~$ `.
pub fn after_prompt(line: &str) -> Option<&str> {
    static PROMPT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*(?:\(\S+\)\s*)?(?:[\w.-]+@\S+\s?|~\S*\s?)?[$%❯>]\s+").expect("it is valid")
    });
    PROMPT.find(line).map(|prompt| &line[prompt.end()..])
}

/// The commands that `&&`, `;` and `&` join, without the comment. What follows a pipe or a
/// redirection is dropped: the app's output goes to its log.
pub fn split(line: &str) -> Vec<Command> {
    let mut commands: Vec<Command> = Vec::new();
    // How many of the commands are not heeded, once another follows.
    let (mut passed_over, mut is_piped) = (0, false);
    let (mut text, mut runnable, mut dropping) = (String::new(), true, false);
    let (mut quote, mut before) = (None, ' ');
    // The last `;` ends the last command.
    let mut characters = line.chars().chain([';']).peekable();
    while let Some(character) = characters.next() {
        let (mut ends, is_comment) = (false, character == '#' && before.is_whitespace());
        if quote.is_none() && character == '|' && before != '\\' {
            is_piped = true;
            if before == '|' {
                unheed(&mut commands);
            }
        }
        match (quote, character) {
            _ if before == '\\' && quote != Some('\'') => {}
            (Some(open), _) if open == character => quote = None,
            (Some('"'), '(') if before == '$' => runnable = false,
            (None, '\'' | '"') => quote = Some(character),
            (None, '&' | ';') => ends = before != '>',
            (None, '#') => ends = is_comment,
            (None, '|' | '>') if !dropping => {
                dropping = true;
                if text.ends_with(" 1") || text.ends_with(" 2") {
                    text.pop();
                }
            }
            // A substitution runs who knows what, and `<name>` or `[option]` is for the reader.
            (None | Some('"'), '`') | (None, '(' | '<' | '…') => runnable = false,
            (None, '[') if before == ' ' => runnable = false,
            _ => {}
        }
        if ends || characters.peek().is_none() {
            if !text.trim().is_empty() {
                unheed(&mut commands[..passed_over]);
                commands
                    .push(Command { is_heeded: !is_piped, ..Command::new(text.trim(), runnable) });
            }
            if character != '&' || before != '&' && characters.peek() != Some(&'&') {
                passed_over = commands.len();
            }
            if is_comment {
                break;
            }
            (text, runnable, dropping, is_piped) = (String::new(), true, false, false);
        } else if !dropping {
            text.push(character);
        }
        before = character;
    }
    commands
}

pub fn unheed(commands: &mut [Command]) {
    for command in commands {
        command.is_heeded = false;
    }
}
