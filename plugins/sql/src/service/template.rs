//! Makes a server's data folder: with its programs the first time, and after that from a copy.
//!
//! The copy is one file in the user's own cache, named for the very programs that made it. It
//! appears whole or not at all, so runs need no lock. One that cannot be used is made again.

use std::fmt::Write as _;
use std::fs::{self, DirBuilder, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, chown, fchown};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uat_plugin_api::Error;

/// The data folder, in the service's own.
pub const DATA: &str = "data";

/// When a copy is thrown out, since its programs may be long gone.
const LIFETIME: Duration = Duration::from_hours(30 * 24);
const WRITERS: usize = 4;

/// The first line of a copy. The files' bytes follow, in order.
#[derive(Default, Serialize, Deserialize)]
struct Index {
    password: String,
    folders: Vec<PathBuf>,
    /// Each with its length.
    files: Vec<(PathBuf, u64)>,
}

/// All that decides what a fresh data folder holds.
pub struct Template<'a> {
    /// The name of its folder in the cache.
    pub kind: &'a str,
    pub programs: &'a [PathBuf],
    /// What the programs are told.
    pub arguments: String,
    /// How the names end of files that the server makes again.
    pub needless: &'a [&'a str],
    /// The user and the group that the server runs as.
    pub owner: Option<(u32, u32)>,
}

impl Template<'_> {
    /// Fills the empty `folder` and hands it to the server's user. Gives the superuser's password,
    /// as `initialize` did when it made the data.
    pub fn install(
        &self,
        folder: &Path,
        initialize: impl FnOnce() -> Result<String, Error>,
    ) -> Result<String, Error> {
        let copy = cache(self.kind).and_then(|cache| Some(cache.join(name(self).ok()?)));
        if let Some(password) = copy.as_ref().and_then(|it| unpack(it, folder, self.owner).ok()) {
            self.hand_over(folder)?;
            return Ok(password);
        }
        if folder.join(DATA).exists() {
            fs::remove_dir_all(folder.join(DATA))?;
        }
        self.hand_over(folder)?;
        let password = initialize()?;
        if let Some(copy) = copy {
            // Without a copy, the next run is only slower.
            let _ = pack(folder, &password, self.needless, &copy);
        }
        Ok(password)
    }

    /// Writes a new file that only the server's user can read.
    pub fn write_private(&self, path: &Path, text: &str) -> io::Result<()> {
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
        file.write_all(text.as_bytes())?;
        let (user, group) = self.owner.unzip();
        fchown(&file, user, group)
    }

    pub fn hand_over(&self, path: &Path) -> io::Result<()> {
        self.owner.map_or(Ok(()), |(user, group)| chown(path, Some(user), Some(group)))
    }
}

/// The folder of the copies, if there is one that only this user can read or change.
fn cache(kind: &str) -> Option<PathBuf> {
    let absolute = |name| std::env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
    let base = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?;
    // Under sudo, HOME may be another user's, who could not remove what root puts there.
    base.ancestors().find_map(|it| it.metadata().ok()).filter(is_ours)?;
    let cache = base.join("uat").join(kind);
    DirBuilder::new().recursive(true).mode(0o700).create(&cache).ok()?;
    cache.metadata().is_ok_and(|it| is_private(&it)).then_some(cache)
}

fn is_ours(metadata: &fs::Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw()
}

fn is_private(metadata: &fs::Metadata) -> bool {
    const OTHERS: u32 = 0o077;
    is_ours(metadata) && metadata.mode() & OTHERS == 0
}

/// Changes with the programs, as by an upgrade, and with all that they are told.
fn name(template: &Template) -> io::Result<String> {
    let mut hash = Sha256::new();
    hash.update(&template.arguments);
    for program in template.programs {
        let it = program.metadata()?;
        hash.update(format!(" {} {} {} {}", program.display(), it.len(), it.mtime(), it.ctime()));
    }
    Ok(hash.finalize()[..16].iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    }))
}

fn pack(folder: &Path, password: &str, needless: &[&str], copy: &Path) -> io::Result<()> {
    let mut index =
        Index { password: password.to_owned(), folders: vec![DATA.into()], ..Index::default() };
    let mut next = 0;
    while let Some(parent) = index.folders.get(next).cloned() {
        next += 1;
        for entry in folder.join(&parent).read_dir()? {
            let entry = entry?;
            match (parent.join(entry.file_name()), entry.metadata()?) {
                (path, it) if it.is_dir() => index.folders.push(path),
                (path, _) if needless.iter().any(|it| path.to_string_lossy().ends_with(it)) => {}
                (path, it) if it.is_file() => index.files.push((path, it.len())),
                _ => return Err(io::ErrorKind::Unsupported.into()),
            }
        }
    }
    let cache = copy.parent().unwrap_or(copy);
    for entry in cache.read_dir()?.flatten() {
        if entry.metadata()?.modified()?.elapsed().is_ok_and(|age| age > LIFETIME) {
            let _ = fs::remove_file(entry.path());
        }
    }
    let mut file = tempfile::NamedTempFile::new_in(cache)?;
    file.write_all(format!("{}\n", serde_json::to_string(&index)?).as_bytes())?;
    for (path, length) in &index.files {
        io::copy(&mut File::open(folder.join(path))?.take(*length), file.as_file_mut())?;
    }
    file.as_file().sync_all()?;
    file.persist(copy).map(drop).map_err(|it| it.error)
}

fn unpack(copy: &Path, folder: &Path, owner: Option<(u32, u32)>) -> io::Result<String> {
    let copy = File::open(copy)?;
    let (metadata, mut line) = (copy.metadata()?, String::new());
    let mut offset = BufReader::new(&copy).read_line(&mut line)? as u64;
    let index: Index = serde_json::from_str(&line)?;
    let mut files = Vec::new();
    for (path, length) in &index.files {
        files.push((folder.join(path), offset, *length));
        offset = offset.saturating_add(*length);
    }
    if !is_private(&metadata) || offset != metadata.len() {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let (user, group) = owner.unzip();
    for path in index.folders.iter().map(|it| folder.join(it)) {
        DirBuilder::new().mode(0o700).create(&path)?;
        chown(&path, user, group)?;
    }
    let write = |files: &[(PathBuf, u64, u64)]| {
        files.iter().try_for_each(|(path, offset, length)| {
            let mut bytes = vec![0; usize::try_from(*length).map_err(io::Error::other)?];
            copy.read_exact_at(&mut bytes, *offset)?;
            let mut file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
            file.write_all(&bytes)?;
            owner.map_or(Ok(()), |_| fchown(&file, user, group))
        })
    };
    std::thread::scope(|threads| {
        let shares = files.chunks(files.len().div_ceil(WRITERS).max(1));
        let writers: Vec<_> = shares.map(|share| threads.spawn(|| write(share))).collect();
        writers
            .into_iter()
            .try_for_each(|it| it.join().unwrap_or_else(|_| Err(io::ErrorKind::Other.into())))
    })?;
    Ok(index.password)
}
