//! Takes apart the one `text` of a uat-spec/2 verify: what to run, `expect` lines, and a claim in
//! prose.

const DASH: char = '—';

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VerifyText {
    /// What the verifier runs.
    pub text: String,
    pub expectations: Vec<String>,
    /// What a person has to confirm.
    pub claim: Option<String>,
}

impl VerifyText {
    pub fn split(source: &str) -> Self {
        let (mut lines, mut expectations, mut remarks) = (Vec::new(), Vec::new(), Vec::new());
        let mut in_prose = false;
        for line in source.lines() {
            if let Some(expectation) = expect_line(line) {
                let (expectation, remark) = split_claim(expectation, true);
                expectations.push(expectation.to_owned());
                // A claim may run on over several lines, but it cannot be all that there is.
                in_prose |=
                    remark.is_some() && lines.iter().any(|line: &&str| !line.trim().is_empty());
                remarks.extend(remark);
            } else if in_prose {
                remarks.push(line);
            } else {
                lines.push(line);
            }
        }
        let rest = lines.join("\n");
        let (text, claim) = split_claim(&rest, false);
        let claim = claim.into_iter().chain(remarks).collect::<Vec<_>>().join("\n");
        let claim = Some(claim.trim()).filter(|claim| !claim.is_empty()).map(str::to_owned);
        Self { text: text.to_owned(), expectations, claim }
    }
}

fn expect_line(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let line = line.strip_prefix("--").or_else(|| line.strip_prefix('#')).unwrap_or(line);
    line.trim_start().strip_prefix("expect").filter(|rest| rest.starts_with(char::is_whitespace))
}

/// Splits at the first dash that stands alone outside quotes. `escapes` says whether a backslash
/// escapes a single quote, as it does in an expectation but not in SQL or a shell.
fn split_claim(text: &str, escapes: bool) -> (&str, Option<&str>) {
    let mut at = 0;
    let mut comment_end = 0;
    while let Some(next) = text[at..].chars().next() {
        let (before, rest) = text.split_at(at);
        let after = &rest[next.len_utf8()..];
        let starts_word = !before.ends_with(|c: char| !c.is_whitespace());
        let in_comment = at < comment_end;
        let mut length = next.len_utf8();
        match next {
            DASH if starts_word && !after.starts_with(|c: char| !c.is_whitespace()) => {
                return (before.trim(), Some(after.trim()));
            }
            '\\' if after.starts_with(['\'', '"', '\\']) => length = 2,
            '\'' | '"' | '`' => {
                let reach = if in_comment { &text[at + 1..comment_end] } else { after };
                length += quoted_length(before, next, reach, escapes).unwrap_or(0);
            }
            _ if in_comment => {}
            '/' if after.starts_with('*') => {
                comment_end = rest.find("*/").map_or(0, |end| at + end);
            }
            '#' | '-' if rest.starts_with("--") || next == '#' && starts_word => {
                // `--name` may be an option, with a quoted value of several lines behind it.
                let option = next == '-' && after[1..].starts_with(char::is_alphabetic);
                if !option {
                    comment_end = at + rest.find('\n').unwrap_or(rest.len());
                }
            }
            _ => {}
        }
        at += length;
    }
    (text.trim(), None)
}

/// The bytes up to and including the closing quote, or `None` for a mere apostrophe.
fn quoted_length(before: &str, quote: char, rest: &str, escapes: bool) -> Option<usize> {
    let word = &before[before.trim_end_matches(char::is_alphanumeric).len()..];
    let escapes = escapes || quote != '\'' || word.eq_ignore_ascii_case("e");
    let mut skip_next = false;
    let (end, _) = rest.char_indices().find(|&(_, c)| {
        let closes = c == quote && !skip_next;
        skip_next = escapes && c == '\\' && !skip_next;
        closes
    })?;
    // Straight after a word, a quote is a prefixed string (`E'…'`, `-d'…'`) only if the one that
    // closes it ends a word.
    let closes_well = !rest[end + 1..].starts_with(char::is_alphanumeric);
    (quote != '\'' || word.is_empty() || closes_well).then_some(end + 1)
}
