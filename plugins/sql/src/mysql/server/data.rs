//! Saves and restores the rows and counters of every database, while the app is connected.
//!
//! The copies are in a file, so the app sees no table of ours. A table that is as it was is left
//! alone. MySQL cannot switch a trigger off, so a changed table's are dropped and made again, under
//! a lock that keeps the app from seeing the table without them.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::catalog::{self, Catalog};
use super::dump::{self, Dump};
use crate::mysql::session::Session;

/// Every stored value is taken back as it is, in any order. MySQL would cache the counters.
const SETTINGS: &str = "set names utf8mb4, sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', \
    time_zone = '+00:00', foreign_key_checks = 0, sql_safe_updates = 0, sql_big_selects = 1, \
    sql_select_limit = 18446744073709551615, lock_wait_timeout = 3, innodb_lock_wait_timeout = 3 \
    /*!80003 , information_schema_stats_expiry = 0 */";
const OPEN_TRANSACTIONS: &str = "select 1 from information_schema.innodb_trx";

#[derive(Default, Clone)]
struct Slot {
    /// Each table's rows, and its next AUTO_INCREMENT.
    tables: BTreeMap<String, (Rc<Dump>, u64)>,
    /// Each sequence's next value.
    sequences: HashMap<String, String>,
}

pub struct Data {
    folder: PathBuf,
    /// It has no name, and only grows.
    copies: Option<File>,
    slots: HashMap<u32, Slot>,
}

impl Data {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), copies: None, slots: HashMap::new() }
    }

    pub fn save(&mut self, session: &mut Session, slot: u32) -> io::Result<()> {
        session.command(SETTINGS)?;
        let Catalog { tables, sequences } = catalog::read(session)?;
        let file = match &self.copies {
            Some(file) => file,
            None => self.copies.insert(tempfile::tempfile_in(&self.folder)?),
        };
        let mut saved = Slot::default();
        session.command("start transaction with consistent snapshot")?;
        for (name, table) in tables {
            let fingerprint = dump::fingerprint(session, &name, &table)?;
            let mut earlier = self.slots.values().filter_map(|it| Some(&it.tables.get(&name)?.0));
            let rows = match earlier.find(|it| it.fingerprint == fingerprint) {
                Some(rows) => rows.clone(),
                None if fingerprint.is_empty() => Rc::default(),
                None => Rc::new(Dump::take(session, &name, &table, file)?),
            };
            saved.tables.insert(name, (rows, table.counter));
        }
        session.command("commit")?;
        for name in sequences {
            // The server keeps some values in hand, so the next one shows only by being taken.
            let next = session.command(format!("select nextval({name})"))?.concat().concat();
            session
                .command(format!("alter sequence {name} restart with {next}"))
                .map_err(|it| explained(session, it))?;
            saved.sequences.insert(name, next);
        }
        self.slots.insert(slot, saved);
        Ok(())
    }

    pub fn restore(&mut self, session: &mut Session, slot: u32) -> io::Result<()> {
        let saved = self.slots.get(&slot).cloned().unwrap_or_default();
        self.put_back(session, &saved).map_err(|error| explained(session, error))
    }

    fn put_back(&self, session: &mut Session, saved: &Slot) -> io::Result<()> {
        session.command(SETTINGS)?;
        let Catalog { tables, sequences } = catalog::read(session)?;
        let mut with_rows = saved.tables.iter().filter(|(_, (rows, _))| !rows.is_empty());
        if let Some((name, _)) = with_rows.find(|(name, _)| !tables.contains_key(*name)) {
            let message = format!("{name} has been dropped; reset restores rows, not tables");
            return Err(io::Error::other(message));
        }
        // A table that was made since is emptied.
        let new = (Rc::default(), 1);
        let mut changed = BTreeMap::new();
        for (name, table) in &tables {
            let (rows, counter) = saved.tables.get(name).unwrap_or(&new);
            let is_counted = table.counter != *counter;
            if is_counted || dump::fingerprint(session, name, table)? != rows.fingerprint {
                changed.insert(name.as_str(), (&**rows, is_counted.then_some(*counter)));
            }
        }
        for (name, (rows, _)) in &changed {
            if let Some(column) = tables.get(*name).and_then(|it| rows.column_missing_from(it)) {
                return Err(io::Error::other(format!(
                    "the column {column} of {name} has been dropped; reset restores rows, not columns"
                )));
            }
        }
        if !changed.is_empty() {
            self.rewrite(session, &changed)?;
        }
        for name in sequences {
            let next = saved.sequences.get(&name);
            let now = session.command(format!("select next_not_cached_value from {name}"))?;
            if now.concat().first() != next {
                let start = next.map_or_else(String::new, |it| format!(" with {it}"));
                session.command(format!("alter sequence {name} restart{start}"))?;
            }
        }
        Ok(())
    }

    /// Gives each table these rows, and this counter if its own has moved.
    fn rewrite(
        &self,
        session: &mut Session,
        tables: &BTreeMap<&str, (&Dump, Option<u64>)>,
    ) -> io::Result<()> {
        let triggers = catalog::triggers(session, |it| tables.contains_key(it))?;
        let locks: Vec<_> = tables.keys().map(|name| format!("{name} write")).collect();
        session.command(format!("lock tables {}", locks.join(",")))?;
        for trigger in &triggers {
            session.command(format!("drop trigger {}", trigger.name))?;
        }
        let mut write = |name: &str, rows: &Dump, counter: Option<u64>| {
            session.command(format!("delete from {name}"))?;
            self.copies.as_ref().map_or(Ok(()), |file| rows.insert(session, name, file))?;
            if let Some(counter) = counter {
                session.command(format!("alter table {name} auto_increment = {counter}"))?;
            }
            io::Result::Ok(())
        };
        let written = tables.iter().try_for_each(|(name, &(rows, counter))| {
            write(name, rows, counter)
                .map_err(|error| io::Error::other(format!("{name} cannot be restored: {error}")))
        });
        for statement in triggers.iter().flat_map(|it| &it.definition) {
            session.command(statement)?;
        }
        session.command("unlock tables")?;
        written
    }
}

/// Adds the likely cause of a wait for a lock. In MySQL, a transaction that has only read holds one too.
fn explained(session: &mut Session, error: io::Error) -> io::Error {
    if session.command(OPEN_TRANSACTIONS).is_ok_and(|it| !it.is_empty()) {
        return io::Error::other(format!(
            "{error}; the app has left a transaction open, if only after a SELECT"
        ));
    }
    error
}
