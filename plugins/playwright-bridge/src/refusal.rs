//! Refuses a check that can never be made, or never fail, without starting Node.

use uat_plugin_api::{Check, Error, Part};

use crate::Params;

const LINE_ENDS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];

pub fn refuse_nonsense(check: &Check<Params>) -> Result<(), Error> {
    match (check.text.trim().is_empty(), &check.params.spec) {
        (true, None) => Err(Error::invalid("give Playwright code as `text`, or a file as `spec`")),
        (false, Some(_)) => Err(Error::invalid("give either `text` or `spec`, not both")),
        (true, Some(spec)) if check.read_only && !check.params.safe => {
            Err(Error::read_only(format!(
                "{spec} runs in a browser of its own, where writes cannot be blocked; move it to a \
                 scenario, or say `safe = true` if it writes nothing"
            )))
        }
        (false, None) if is_only_comments(&check.parts) => Err(Error::invalid(
            "the code is only comments, so it would pass without checking anything; to judge the \
             page as it is with `expect`, write `return`",
        )),
        _ => Ok(()),
    }
}

fn is_only_comments(parts: &[Part]) -> bool {
    // A value can neither open a comment nor end one.
    let outline: String =
        parts.iter().map(|part| if let Part::Text(text) = part { &**text } else { "_" }).collect();
    let mut rest = outline.as_str();
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ';' || c == '\u{feff}');
        let around_the_end = match rest.split_at_checked(2) {
            Some(("//", comment)) => comment.split_once(LINE_ENDS),
            Some(("/*", comment)) => comment.split_once("*/"),
            _ => return rest.is_empty(),
        };
        rest = around_the_end.map_or("", |(_, after)| after);
    }
}
