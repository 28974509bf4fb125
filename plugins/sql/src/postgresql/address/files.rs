//! Reads libpq's service file and password file.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use uat_plugin_api::Error;

use super::parameters::variable;

/// Where Debian, and then Red Hat, keep the service file that all users share.
const SYSTEM_FOLDERS: [&str; 2] = ["/etc/postgresql-common", "/etc"];

/// The parameters of a service, from the user's own file or else the system's.
pub fn service(name: &str, root: &Path) -> Result<Vec<(String, String)>, Error> {
    let own = variable("PGSERVICEFILE").map(|file| root.join(file));
    let folders = variable("PGSYSCONFDIR")
        .map_or_else(|| SYSTEM_FOLDERS.map(PathBuf::from).into(), |folder| vec![root.join(folder)]);
    let shared = folders.iter().map(|folder| folder.join("pg_service.conf"));
    let files: Vec<_> =
        own.or_else(|| in_home(".pg_service.conf")).into_iter().chain(shared).collect();

    let heading = format!("[{name}]");
    for file in &files {
        let text = read(file).unwrap_or_default();
        let mut lines = text.lines().map(str::trim).zip(1..);
        if !lines.any(|(line, _)| line.starts_with(&heading)) {
            continue;
        }
        let section = lines.take_while(|(line, _)| !line.starts_with('['));
        let entries = section.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        let entry = |(line, number): (&str, usize)| match line.split_once('=') {
            Some((key, value)) if !key.contains(' ') => Ok((key.into(), value.into())),
            _ => Err(Error::unavailable(format!(
                "{}:{number}: write a service's parameter as name=value, without spaces",
                file.display()
            ))),
        };
        return entries.map(entry).collect();
    }
    let files: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
    Err(Error::unavailable(format!("no PostgreSQL service {name} is in {}", files.join(" or "))))
}

/// The password for a host, a port, a database and a user. As in libpq, a file that others can read
/// is passed over.
pub fn password(file: Option<PathBuf>, wanted: [&str; 4]) -> Option<String> {
    let file = file.or_else(|| in_home(".pgpass"))?;
    let metadata = fs::metadata(&file).ok()?;
    let others_access = metadata.mode() & 0o077;
    if !metadata.is_file() || others_access != 0 {
        return None;
    }
    let text = read(&file)?;
    let mut entries = text.lines().filter(|line| !line.starts_with('#')).map(fields);
    let entry = entries.find(|fields| {
        fields.len() > 4 && fields.iter().zip(wanted).all(|(field, it)| field == "*" || field == it)
    });
    entry?.into_iter().nth(4).filter(|password| !password.is_empty())
}

/// Splits at each colon that no backslash escapes.
fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field) = (Vec::new(), String::new());
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        match c {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(chars.next().unwrap_or(c)),
            _ => field.push(c),
        }
    }
    fields.push(field);
    fields
}

fn in_home(name: &str) -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(name))
}

fn read(file: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(file).ok()?).into_owned())
}
