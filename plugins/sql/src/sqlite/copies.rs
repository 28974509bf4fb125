//! For `reset = true`: saves and restores the SQLite files in the work folder.
//!
//! Pages go through SQLite itself, so the app's open connections see them. No link is followed,
//! since it might lead to a database that the run did not make.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use uat_plugin_api::{Context, Error, service};

const HEADER: &[u8; 16] = b"SQLite format 3\0";
/// A database is a whole number of pages of at least this size.
const PAGE: u64 = 512;
/// Folders with many files, and none of the app's data.
const LEFT_OUT: [&str; 3] = [service::FOLDER, "node_modules", ".git"];
const LOCK_WAIT: Duration = Duration::from_secs(10);

pub fn save(folder: &Path, context: &Context) -> Result<usize, Error> {
    let workdir = context.workdir.canonicalize()?;
    let files = databases(&workdir)?;
    for file in &files {
        copy(&workdir.join(file), &folder.canonicalize()?.join(file))
            .map_err(|it| about(file, &it))?;
    }
    Ok(files.len())
}

pub fn restore(folder: &Path, context: &Context) -> Result<(), Error> {
    let (workdir, folder) = (context.workdir.canonicalize()?, folder.canonicalize()?);
    let saved = databases(&folder)?;
    for file in databases(&workdir)?.iter().filter(|it| !saved.contains(it)) {
        // A server may have the new file open. A command-line program will make it again.
        let undo = if context.url.is_some() { empty } else { remove };
        undo(&workdir.join(file)).map_err(|it| about(file, &it))?;
    }
    saved.iter().try_for_each(|file| {
        copy(&folder.join(file), &workdir.join(file)).map_err(|it| about(file, &it))
    })
}

fn about(file: &Path, error: &Error) -> Error {
    Error::other(format!("{} in the work folder: {error}", file.display()))
}

/// The databases under `root`, as paths from it.
fn databases(root: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut found, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        // The app may remove a file at any moment.
        for entry in root.join(&folder).read_dir().into_iter().flatten().flatten() {
            let (name, Ok(metadata)) = (entry.file_name(), entry.metadata()) else { continue };
            if metadata.is_dir() && !LEFT_OUT.iter().any(|it| name == *it) {
                folders.push(folder.join(name));
            } else if metadata.is_file() && metadata.len() % PAGE == 0 && is_database(&entry.path())
            {
                if metadata.nlink() > 1 {
                    let name = folder.join(name);
                    return Err(io::Error::other(format!(
                        "{} is a hard link, so it may be a database from elsewhere: copy it into the work folder",
                        name.display()
                    )));
                }
                found.push(folder.join(name));
            }
        }
    }
    Ok(found)
}

fn is_database(file: &Path) -> bool {
    let mut header = [0; HEADER.len()];
    File::open(file).and_then(|mut it| it.read_exact(&mut header)).is_ok() && header == *HEADER
}

fn open(file: &Path, more: OpenFlags) -> Result<Connection, Error> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NOFOLLOW | more;
    let connection = Connection::open_with_flags(file, flags)?;
    connection.busy_timeout(LOCK_WAIT)?;
    connection.execute_batch("pragma synchronous = off; pragma foreign_keys = off")?;
    Ok(connection)
}

fn copy(from: &Path, to: &Path) -> Result<(), Error> {
    if to.ancestors().any(Path::is_symlink) {
        return Err(Error::other("it is now behind a symbolic link, which reset does not follow"));
    }
    to.parent().map(fs::create_dir_all).transpose()?;
    let (source, mut target) =
        (open(from, OpenFlags::empty())?, open(to, OpenFlags::SQLITE_OPEN_CREATE)?);
    match Backup::new(&source, &mut target)?.step(-1)? {
        StepResult::Done => Ok(()),
        _ => Err(Error::other("it is locked: the app has left a transaction open")),
    }
}

/// Deletes every row, and keeps the tables.
fn empty(file: &Path) -> Result<(), Error> {
    let mut connection = open(file, OpenFlags::empty())?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    let transaction =
        connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
    let tables = "select name from pragma_table_list
        where schema = 'main' and type in ('table', 'virtual') and name <> 'sqlite_schema'";
    let names = transaction
        .prepare(tables)?
        .query_map([], |row| row.get(0))?
        .collect::<Result<Vec<String>, _>>()?;
    for name in names {
        transaction.execute_batch(&format!("delete from \"{}\"", name.replace('"', "\"\"")))?;
    }
    Ok(transaction.commit()?)
}

fn remove(file: &Path) -> Result<(), Error> {
    for ending in ["-wal", "-shm", "-journal"] {
        let mut name = file.as_os_str().to_owned();
        name.push(ending);
        let _ = fs::remove_file(name);
    }
    Ok(fs::remove_file(file)?)
}
