//! Finds the passwords in URLs and connection strings.

pub(super) fn find(text: &str) -> Vec<String> {
    let mut passwords = Vec::new();
    for (at, separator) in text.match_indices("://") {
        passwords.extend(in_authority(&text[at + separator.len()..]).map(str::to_owned));
    }
    for (at, _) in text.match_indices('=') {
        let before = text[..at].trim_end();
        let lead = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let key = before[lead.len()..].to_ascii_lowercase();
        // Outside a `;` list, `PWD` is the working directory.
        if key.ends_with("password") || key == "passwd" || key == "pwd" && text.contains(';') {
            passwords.extend(of_setting(lead, &text[at + 1..]));
        }
    }
    passwords
}

/// How much of the text before a password says that it is one, at most.
pub(super) const LONGEST_LEAD: usize = 48;

/// Whether what lies between these two texts stands where a password does: in `user:…@host`, behind
/// `password=` or `"token": `, or behind an option or a word that takes one.
pub(super) fn stands_between(before: &[u8], after: &[u8]) -> bool {
    const KEYS: [&str; 11] = [
        "password", "passwd", "pwd", "pass", "token", "secret", "apikey", "api_key", "api-key",
        "bearer", "auth",
    ];
    const WORDS: [&str; 6] = ["--password", "--pass", " -a", "auth", "bearer", "token"];
    if after.first().is_some_and(u8::is_ascii_alphanumeric) {
        return false;
    }
    let lead = String::from_utf8_lossy(&before[before.len().saturating_sub(LONGEST_LEAD)..])
        .to_lowercase();
    let is_padding = |c: char| " \t\"'\\{".contains(c);
    let bare = lead.trim_end_matches(is_padding);
    match bare.strip_suffix("=>").or_else(|| bare.strip_suffix(['=', ':'])) {
        Some(_) if lead.ends_with(':') && after.starts_with(b"@") => true,
        Some(key) => KEYS.iter().any(|it| key.trim_end_matches(is_padding).ends_with(it)),
        None if bare.len() == lead.len() => false,
        // The second is `AUTH USER PASSWORD`.
        None => {
            WORDS.iter().any(|it| bare.ends_with(it))
                || bare.split_whitespace().nth_back(1).is_some_and(|it| it.ends_with("auth"))
        }
    }
}

/// The password in `user:password@host…`, even if it holds an unescaped `@`, `/` or `#`.
fn in_authority(url: &str) -> Option<&str> {
    let url = url.split(char::is_whitespace).next()?;
    let (user, rest) = url.split_once(':')?;
    let after_digits = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port = after_digits.len() < rest.len() && after_digits.starts_with(['/', '?']);
    if is_port || user.contains(['/', '?', '#', '[']) {
        return None;
    }
    let first = rest.find('@')?;
    let host_end = rest[first..].find(['/', '?']).map_or(rest.len(), |end| first + end);
    rest[..host_end].rsplit_once('@').map(|(password, _)| password)
}

/// The value that opens `rest`, as written and as meant. `lead` is what comes before its key.
fn of_setting(lead: &str, rest: &str) -> Vec<String> {
    let until = |text: &str, end: &dyn Fn(char) -> bool| {
        text.split(end).next().unwrap_or_default().to_owned()
    };
    if lead.ends_with(['?', '&']) {
        let value = until(rest, &|c| c == '&' || c == '#' || c.is_whitespace());
        return vec![value.replace('+', " "), value];
    }
    let rest = rest.trim_start();
    if let Some(written_and_meant) = quoted(rest) {
        return written_and_meant.into();
    }
    // Settings are set apart by `;` (ODBC, ADO.NET) or by spaces (libpq).
    if lead.trim_end().ends_with(';') {
        return vec![until(rest, &|c| c == ';')];
    }
    let word = until(rest, &char::is_whitespace);
    match word.split_once(';') {
        Some((value, next)) if next.is_empty() || next.contains('=') => vec![value.to_owned()],
        _ => vec![word],
    }
}

fn quoted(text: &str) -> Option<[String; 2]> {
    let close = match text.chars().next()? {
        '{' => '}',
        quote @ ('\'' | '"') => quote,
        _ => return None,
    };
    let mut meant = String::new();
    let mut chars = text.char_indices().skip(1).peekable();
    while let Some((at, next)) = chars.next() {
        if next == '\\' && close == '\'' {
            meant.push(chars.next()?.1);
        } else if next == close && chars.next_if(|&(_, again)| again == close).is_none() {
            return Some([text[1..at].to_owned(), meant]);
        } else {
            meant.push(next);
        }
    }
    None
}
