//! Makes PostgreSQL's data folder with `initdb`, unless there is a copy of its result.

use std::path::Path;

use uat_plugin_api::Error;

use super::installation::{Installation, PROGRAMS};
use super::{MAINTENANCE, Settings};
use crate::service::template::{DATA, Template};

/// A small first segment of the log makes the copy smaller.
const INITDB: [&str; 5] =
    ["--pgdata=data", "--encoding=UTF8", "--auth=scram-sha-256", "--no-sync", "--wal-segsize=1"];
/// The first that the machine has. Under the last, `lower` and `ilike` know only ASCII.
const LOCALES: [&str; 3] = ["C.UTF-8", "en_US.UTF-8", "C"];
/// The maps of free space and of visibility are a quarter of the files, and the server makes them again.
const MAPS: [&str; 2] = ["_fsm", "_vm"];

/// Fills the empty `folder`, hands it to the server's user, and gives the superuser's password.
pub fn install(
    installation: &Installation,
    settings: &Settings,
    folder: &Path,
) -> Result<String, Error> {
    let template = Template {
        kind: "postgres",
        programs: &PROGRAMS.map(|it| installation.program(it)),
        arguments: format!("{INITDB:?} {LOCALES:?} {} {}", settings.user, settings.database),
        needless: &MAPS,
        owner: installation.user,
    };
    template.install(folder, || {
        let password = uuid::Uuid::new_v4().simple().to_string();
        template.write_private(&folder.join("password"), &password)?;
        initialize(installation, settings, folder).map(|()| password)
    })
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
