//! Runs a database server so that it ends with the test process.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

/// Runs the server until standard input ends, as it does when the test process dies. The folder
/// goes too, unless a line came first: a server in a `static` is never dropped.
const SCRIPT: &str = r#"
signal=$1 folder=$2; shift 2
"$@" </dev/null >"$folder/log" 2>&1 &
server=$!
read -r keep
kill "-$signal" "$server" 2>/dev/null
wait "$server"
[ -n "$keep" ] || rm -rf "$folder"
"#;

/// Has `shell` watch the server that its further arguments start, and end it with `signal`.
pub fn watch<'a>(shell: &'a mut Command, signal: &str, folder: &Path) -> &'a mut Command {
    // In a group of its own, the watcher outlives a Ctrl-C for long enough to clean up.
    shell.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.args(["-c", SCRIPT, "sh", signal]).arg(folder)
}
