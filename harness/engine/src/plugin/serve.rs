//! The worker's side: `uat` re-executed to serve one verifier over standard input and output.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::ExitCode;

use serde_json::{Value, json};

use super::library;
use super::linked::{self, Handler};

pub(super) const WORKER: &str = "__worker";
pub(super) const LINKED: &str = "linked";
pub(super) const LIBRARY: &str = "library";

/// Acts as a worker, if that is what this process was started as.
pub fn worker_main() -> Option<ExitCode> {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    match &args[..] {
        [word, how, what] if word == WORKER => Some(match serve(how == LINKED, Path::new(what)) {
            Ok(()) => ExitCode::SUCCESS,
            Err(_) => ExitCode::FAILURE,
        }),
        _ => None,
    }
}

fn serve(is_linked: bool, what: &Path) -> io::Result<()> {
    // First, so that even a library's initialiser cannot print into the channel.
    let (requests, mut replies) = uat_process::private_stdio()?;
    let handler = if is_linked {
        let linked = what.to_str().and_then(linked::find);
        linked.map(|it| (it.handler)()).ok_or_else(|| "it is not linked into this uat".to_owned())
    } else {
        library::load(what)
    };
    let mut handler = handler.unwrap_or_else(refuse_all);
    for request in BufReader::new(requests).split(b'\n') {
        let mut reply = handler(&request?);
        reply.push(b'\n');
        replies.write_all(&reply)?;
    }
    Ok(())
}

fn refuse_all(message: String) -> Handler {
    Box::new(move |request| {
        let request: Value = serde_json::from_slice(request).unwrap_or_default();
        let reply =
            json!({ "id": request["id"], "error": { "kind": "invalid", "message": message } });
        reply.to_string().into_bytes()
    })
}
