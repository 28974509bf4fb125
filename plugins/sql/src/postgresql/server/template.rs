//! Makes a server's data folder: with `initdb` the first time, and after that from a copy of its result.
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

use super::installation::{Installation, PROGRAMS};
use super::{MAINTENANCE, Settings};

/// The data folder, in the service's own.
pub const DATA: &str = "data";

/// A small first segment of the log makes the copy smaller.
const INITDB: [&str; 5] =
    ["--pgdata=data", "--encoding=UTF8", "--auth=scram-sha-256", "--no-sync", "--wal-segsize=1"];
/// The first that the machine has. Under the last, `lower` and `ilike` know only ASCII.
const LOCALES: [&str; 3] = ["C.UTF-8", "en_US.UTF-8", "C"];
/// When a copy is thrown out, since its programs may be long gone.
const LIFETIME: Duration = Duration::from_hours(30 * 24);
/// The maps of free space and of visibility are a quarter of the files, and the server makes them again.
const MAPS: [&str; 2] = ["_fsm", "_vm"];
const WRITERS: usize = 4;

/// The first line of a copy. The files' bytes follow, in order.
#[derive(Default, Serialize, Deserialize)]
struct Index {
    password: String,
    folders: Vec<PathBuf>,
    /// Each with its length.
    files: Vec<(PathBuf, u64)>,
}

/// Fills the empty `folder`, hands it to the server's user, and gives the superuser's password.
pub fn install(
    installation: &Installation,
    settings: &Settings,
    folder: &Path,
) -> Result<String, Error> {
    let hand_over = |path: &Path| {
        installation.user.map_or(Ok(()), |(user, group)| chown(path, Some(user), Some(group)))
    };
    let copy = cache().and_then(|cache| Some(cache.join(name(installation, settings).ok()?)));
    if let Some(password) = copy.as_ref().and_then(|it| unpack(it, folder, installation.user).ok())
    {
        hand_over(folder)?;
        return Ok(password);
    }
    if folder.join(DATA).exists() {
        fs::remove_dir_all(folder.join(DATA))?;
    }
    let password = uuid::Uuid::new_v4().simple().to_string();
    fs::write(folder.join("password"), &password)?;
    hand_over(&folder.join("password"))?;
    hand_over(folder)?;
    initialize(installation, settings, folder)?;
    if let Some(copy) = copy {
        // Without a copy, the next run is only slower.
        let _ = pack(folder, &password, &copy);
    }
    Ok(password)
}

fn initialize(
    installation: &Installation,
    settings: &Settings,
    folder: &Path,
) -> Result<(), Error> {
    let user = format!("--username={}", settings.user);
    let initdb = |locale: &str| {
        let locale = format!("--locale={locale}");
        let args = [&INITDB[..], &[&user, &locale, "--pwfile=password"]].concat();
        installation.run("initdb", &args, "", folder)
    };
    LOCALES[1..]
        .iter()
        .fold(initdb(LOCALES[0]), |done, locale| done.or_else(|_| initdb(locale)))?;
    if settings.database == MAINTENANCE {
        return Ok(());
    }
    let args = ["--single", "-F", "-D", DATA, "-c", "exit_on_error=on", MAINTENANCE];
    installation.run(
        "postgres",
        &args,
        &format!("create database \"{}\"\n", settings.database),
        folder,
    )
}

/// The folder of the copies, if there is one that only this user can read or change.
fn cache() -> Option<PathBuf> {
    let absolute = |name| std::env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
    let base = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?;
    // Under sudo, HOME may be another user's, who could not remove what root puts there.
    base.ancestors().find_map(|it| it.metadata().ok()).filter(is_ours)?;
    let cache = base.join("uat/postgres");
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
fn name(installation: &Installation, settings: &Settings) -> io::Result<String> {
    let mut hash = Sha256::new();
    hash.update(format!("{INITDB:?} {LOCALES:?} {} {}", settings.user, settings.database));
    for program in PROGRAMS.map(|it| installation.program(it)) {
        let it = program.metadata()?;
        hash.update(format!(" {} {} {} {}", program.display(), it.len(), it.mtime(), it.ctime()));
    }
    Ok(hash.finalize()[..16].iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    }))
}

fn pack(folder: &Path, password: &str, copy: &Path) -> io::Result<()> {
    let mut index =
        Index { password: password.to_owned(), folders: vec![DATA.into()], ..Index::default() };
    let mut next = 0;
    while let Some(parent) = index.folders.get(next).cloned() {
        next += 1;
        for entry in folder.join(&parent).read_dir()? {
            let entry = entry?;
            match (parent.join(entry.file_name()), entry.metadata()?) {
                (path, it) if it.is_dir() => index.folders.push(path),
                (path, _) if MAPS.iter().any(|it| path.to_string_lossy().ends_with(it)) => {}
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
