//! Runs a server's programs as a user who can do no harm.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use uat_plugin_api::Error;

/// Runs a program in `folder` to its end, and gives what it printed.
pub fn run(
    program: &Path,
    args: &[impl AsRef<str>],
    input: &str,
    folder: &Path,
    user: Option<(u32, u32)>,
) -> Result<String, Error> {
    let name = program.file_name().unwrap_or_default().display();
    let mut command = Command::new(program);
    command.args(args.iter().map(AsRef::as_ref)).current_dir(folder);
    command.env("LC_ALL", "C").env("TZ", "UTC");
    if let Some((user, group)) = user {
        command.uid(user).gid(group);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command
        .spawn()
        .map_err(|error| Error::unavailable(format!("cannot run {name}: {error}")))?;
    // One that has ended already says why below.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
    let output = child.wait_with_output()?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    let words = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
    let words = String::from_utf8_lossy(words);
    Err(Error::other(format!("{name} ended with {}: {}", output.status, words.trim())))
}

/// The ids of the user `nobody`. The server's own user could read the machine's own databases.
pub fn nobody() -> (u32, u32) {
    let users = std::fs::read_to_string("/etc/passwd").unwrap_or_default();
    let ids = users.lines().find_map(|line| {
        // On macOS they are -2.
        let mut ids = line
            .strip_prefix("nobody:")?
            .split(':')
            .skip(1)
            .map(|it| it.parse().map(i32::cast_unsigned).or_else(|_| it.parse()));
        Some((ids.next()?.ok()?, ids.next()?.ok()?))
    });
    ids.unwrap_or((65534, 65534))
}

pub fn is_open_to_all(program: &Path) -> bool {
    let is_open = |it: &Path| it.metadata().is_ok_and(|it| it.mode() & 0o001 != 0);
    program.canonicalize().is_ok_and(|it| it.ancestors().all(is_open))
}
