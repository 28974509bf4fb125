//! An entry's `[Options]`, apart from `variable`.

use serde_json::{Value, json};

use super::File;
use super::syntax::{Entry, Template, plain};
use crate::draft::{Auth, Case, Request, Why};
use crate::text::{self, Piece};

const MOST_REPEATS: u64 = 1000;

/// Applies the options. An error means that the request would not be the same without one.
pub fn apply(
    entry: &Entry,
    file: &File,
    request: &mut Request,
    case: &mut Case,
    notes: &mut Vec<String>,
) -> Result<(), Why> {
    let last = |wanted: &str| {
        let mut options = entry.options.iter().rev().map(|it| &it.value);
        options.find(|(name, _)| plain(name).as_deref() == Some(wanted)).map(|(_, value)| value)
    };
    for option in &entry.options {
        let (origin, line) = file.at(&option.span);
        let (name, value) = (plain(&option.value.0).unwrap_or_default(), &option.value.1);
        match &*name {
            "variable" | "verbose" | "very-verbose" | "verbosity" | "retry-interval"
            | "http1.1" | "max-redirs" | "location" | "insecure" | "compressed" => {}
            "output" => notes.push(format!("{}: `{line}` is left out", origin.place())),
            "skip" => skip(value, entry, case)?,
            "repeat" => match count(value)? {
                Some(0) => skip(&vec![Piece::Text("true".into())], entry, case)?,
                Some(1) => {}
                Some(times @ ..=MOST_REPEATS) => {
                    let rows = (1..=times).map(|it| json!({ "repetition": it }));
                    case.keys.insert("each".into(), rows.collect());
                }
                _ => case.leave(&origin, line, "it is sent once here"),
            },
            "delay" => case.pause_ms = milliseconds(value)?,
            "max-time" => {
                request.keys.insert("timeout".into(), duration(milliseconds(value)?));
            }
            "retry" => match count(value)? {
                Some(0) => {}
                _ if !["GET", "HEAD", "OPTIONS"].contains(&&*request.method) => {
                    case.leave(&origin, line, "`retry` repeats only a request that reads");
                }
                Some(times) => {
                    let interval = last("retry-interval").map_or(Ok(1000), milliseconds)?;
                    let retry = json!({ "times": times.min(u32::MAX.into()), "interval": duration(interval) });
                    request.keys.insert("retry".into(), retry);
                }
                None => case.leave(&origin, line, "`retry` needs a limit"),
            },
            "header" => {
                let header = text::join(value)?;
                let (name, value) = header.split_once(':').ok_or("the header has no colon")?;
                request.headers.push((name.trim().into(), value.trim().into()));
            }
            "user" if request.auth.is_some() || request.header("authorization").is_some() => {}
            "user" => {
                let login = text::join(value)?;
                let (username, password) = login.split_once(':').ok_or("`user` has no colon")?;
                request.auth =
                    Some(Auth::Basic { username: username.into(), password: password.into() });
            }
            "cacert" | "cert" | "key" => {
                let path = file.path(value)?;
                if path.contains([':', '\'']) {
                    return Err(format!("`{name}` has a password, or an unusual path"));
                }
                request.curl.push(format!("--{name} '{path}'"));
            }
            "connect-timeout" | "limit-rate" | "ipv4" | "ipv6" => {
                case.leave(&origin, line, "uat has no such option");
            }
            _ if plain(value).as_deref() == Some("false") => {}
            _ => return Err(format!("uat has no option like `{name}`")),
        }
    }
    let is_on = |name: &str| last(name).map_or(Ok(false), switch);
    if is_on("insecure")? {
        request.curl.push("-k".into());
    }
    if is_on("compressed")? && request.header("accept-encoding").is_none() {
        request.headers.push(("Accept-Encoding".into(), "gzip, deflate, br".into()));
    }
    if is_on("location")? {
        request.keys.insert("follow".into(), true.into());
        let most = last("max-redirs").map(count).transpose()?.flatten();
        case.also_expect(most.map(|it| format!("redirects length <= {it}")));
        // After a 301 or a 302, Hurl turns any method into GET, and we only POST.
        if !["GET", "POST"].contains(&&*request.method) {
            case.also_expect(["redirects[?@.status < 303] not exists".to_owned()]);
        }
    }
    Ok(())
}

fn skip(value: &Template, entry: &Entry, case: &mut Case) -> Result<(), Why> {
    let condition = match &value[..] {
        [Piece::Placeholder(name)] => format!("{{{{{name}}}}} not in [true, 'true']"),
        _ if switch(value)? => {
            case.vars.insert("is_skipped".into(), true.into());
            "{{is_skipped}} == false".into()
        }
        _ => return Ok(()),
    };
    // A step that lacks a capture is skipped here, where Hurl would fail it.
    if entry.response.as_ref().is_some_and(|it| !it.captures.is_empty()) {
        return Err("an entry that may be skipped has captures".into());
    }
    case.keys.insert("if".into(), condition.into());
    Ok(())
}

fn fixed(value: &Template) -> Result<String, Why> {
    plain(value).ok_or_else(|| "an option's value is a variable".into())
}

fn switch(value: &Template) -> Result<bool, Why> {
    fixed(value)?.parse().map_err(|_| "an option is neither true nor false".into())
}

/// `None` for -1, which is "with no end".
fn count(value: &Template) -> Result<Option<u64>, Why> {
    match &*fixed(value)? {
        "-1" => Ok(None),
        digits => digits.parse().map(Some).map_err(|_| "an option's count is no number".into()),
    }
}

fn milliseconds(value: &Template) -> Result<u64, Why> {
    let text = fixed(value)?;
    let digits = text.trim_end_matches(char::is_alphabetic);
    let units = [("", 1), ("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000)];
    let unit = units.into_iter().find(|(name, _)| *name == &text[digits.len()..]);
    let number = digits.parse::<u32>().ok().zip(unit);
    number
        .map(|(it, (_, unit))| u64::from(it) * unit)
        .ok_or_else(|| "an option's time is invalid".into())
}

fn duration(milliseconds: u64) -> Value {
    match milliseconds.max(1) {
        it if it % 1000 == 0 => format!("{}s", it / 1000).into(),
        it => format!("{it}ms").into(),
    }
}
