//! Ids and variables' names, from the names that other tools allow.

use std::collections::{HashMap, HashSet};

use uat_lang::check::is_variable_name;
use uat_lang::source::Source;

const LONGEST_ID: usize = 48;

/// "Create an article (as Ann)" becomes `create-an-article-as-ann`. A long one ends at a word.
pub fn id(name: &str, fallback: &str) -> String {
    let name = name.replace(['\'', '’'], "").to_lowercase();
    let mut id = String::new();
    for word in name.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()) {
        if id.is_empty() {
            id.extend(word.chars().take(LONGEST_ID));
        } else if id.chars().count() + word.chars().count() < LONGEST_ID {
            id.extend(["-", word]);
        } else {
            break;
        }
    }
    if id.is_empty() { fallback.to_owned() } else { id }
}

/// The name itself if a placeholder can hold it. `user.id` becomes `user_id`, and `2fa` `_2fa`.
pub fn variable(name: &str) -> String {
    let keep = |c: char| if c.is_alphanumeric() || c == '-' { c } else { '_' };
    let name: String = name.trim().chars().map(keep).collect();
    if is_variable_name(&name) { name } else { format!("_{name}") }
}

/// The file's name without its extension.
pub fn stem(source: &Source) -> String {
    source.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// `errors_auth` becomes "Errors auth".
pub fn title(name: &str) -> String {
    let words = name.replace(['_', '-'], " ");
    let mut letters = words.trim().chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `GetReminder` becomes "Get reminder".
pub fn spaced(name: &str) -> String {
    let (mut words, mut letters) = (String::new(), name.chars().peekable());
    while let Some(letter) = letters.next() {
        if words.ends_with(char::is_lowercase)
            && letter.is_uppercase()
            && letters.peek().is_some_and(|it| it.is_lowercase())
        {
            words.extend(std::iter::once(' ').chain(letter.to_lowercase()));
        } else {
            words.push(letter);
        }
    }
    words
}

/// A title from the first of these comments that has words, and the others.
pub fn heading(mut comments: Vec<String>) -> (String, Vec<String>) {
    comments.retain(|it| it.contains(char::is_alphanumeric));
    if comments.is_empty() {
        return (String::new(), comments);
    }
    let first = comments.remove(0);
    let title = first.trim_matches(|c: char| " -=*#~_─".contains(c)).trim_end_matches([':', '.']);
    (title.to_owned(), comments)
}

/// Hands out each name once, and numbers a repeat.
#[derive(Debug)]
pub struct Unique {
    taken: HashSet<String>,
    /// The last number that each name got.
    numbers: HashMap<String, usize>,
    separator: char,
}

impl Unique {
    pub fn without(taken: &[impl AsRef<str>], separator: char) -> Self {
        let taken = taken.iter().map(|it| it.as_ref().to_owned()).collect();
        Self { taken, numbers: HashMap::new(), separator }
    }

    pub fn take(&mut self, wanted: &str) -> String {
        let (mut name, number) =
            (wanted.to_owned(), self.numbers.entry(wanted.into()).or_insert(1));
        while !self.taken.insert(name.clone()) {
            *number += 1;
            name = format!("{wanted}{}{number}", self.separator);
        }
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_gives_an_id() {
        assert_eq!(id("Ann's order: paid (twice)!", "x"), "anns-order-paid-twice");
        assert_eq!(id("— ? —", "step"), "step");
        assert_eq!(id(&spaced("GetUserByID"), "x"), "get-user-byid");
        assert_eq!(id(&"word ".repeat(30), "x").len(), 44);
    }

    #[test]
    fn a_repeat_is_numbered_past_the_names_that_are_taken() {
        let mut ids = Unique::without(&["a-2"], '-');
        assert_eq!(["a", "a", "a"].map(|it| ids.take(it)), ["a", "a-3", "a-4"]);
    }

    #[test]
    fn a_variable_keeps_its_name_where_it_can() {
        assert_eq!(["base-url", "user.id", "2fa"].map(variable), ["base-url", "user_id", "_2fa"]);
    }
}
