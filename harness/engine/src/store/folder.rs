//! The folder that a run writes its evidence to.

use std::path::{Path, PathBuf};
use std::{fs, io};

use uat_record::ReportFiles;

use super::journal::{self, JOURNAL};
use super::prune;

pub const ARTIFACTS: &str = "artifacts";

/// Marks an artifacts folder as uat's own, so that a later run may empty it.
const MARKER: &str = ".uat";

/// Where the project's run folders are.
pub fn runs(root: &Path) -> PathBuf {
    root.join(".uat/runs")
}

/// The link to the newest of them.
pub fn latest(root: &Path) -> PathBuf {
    root.join(".uat/latest")
}

/// An id that sorts by time.
pub fn new_id(now: jiff::Timestamp) -> String {
    format!(
        "{}-{:03}{:04x}",
        now.strftime("%Y%m%d-%H%M%S"),
        now.subsec_millisecond(),
        fastrand::u16(..)
    )
}

/// Makes `folder` ready for a run, with nothing left in it of an earlier one. Returns its real path.
pub fn prepare(folder: &Path, files: ReportFiles, logs: &[String]) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let real = folder.canonicalize()?;
    prune::exempt(&real)?;
    let earlier_logs = journal::read_start(folder).map(|run| run.logs).unwrap_or_default();
    let logs =
        logs.iter().chain(&earlier_logs).map(String::as_str).filter(|name| !name.contains('/'));
    for name in files.names.iter().copied().chain([JOURNAL]).chain(logs) {
        match fs::remove_file(folder.join(name)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    let artifacts = folder.join(ARTIFACTS);
    if artifacts.join(MARKER).exists() {
        fs::remove_dir_all(&artifacts)?;
    }
    if !artifacts.exists() {
        fs::create_dir(&artifacts)?;
        fs::write(artifacts.join(MARKER), "")?;
    }
    Ok(real)
}

/// Empties `folder` of an earlier run, if it holds one. A run or a merge that was refused must not
/// leave that one's green reports in its place.
pub fn discard_earlier_run(folder: &Path, files: ReportFiles) {
    if journal::read_start(folder).is_some() {
        let _ = prepare(folder, files, &[]);
    }
}

/// Keeps `.uat`, which must exist, out of version control.
pub fn keep_out_of_git(root: &Path) -> io::Result<()> {
    let ignore = root.join(".uat/.gitignore");
    if ignore.exists() { Ok(()) } else { fs::write(ignore, "*\n") }
}

/// Points `.uat/latest` at a run, and keeps `.uat` out of version control.
pub fn point_latest_at(root: &Path, id: &str) -> io::Result<()> {
    let link = latest(root);
    keep_out_of_git(root)?;
    // A copy of the project may have turned the link into a folder.
    if link.symlink_metadata().is_ok_and(|it| it.is_dir()) {
        fs::remove_dir_all(&link)?;
    }
    let fresh = link.with_file_name(format!(".latest-{id}"));
    std::os::unix::fs::symlink(Path::new("runs").join(id), &fresh)?;
    fs::rename(fresh, link)
}
