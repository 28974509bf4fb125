//! Saves and restores the rows and sequences of one database, while the app is connected to it.
//!
//! The server copies rows to and from files of its own, so the app sees no table of ours. Rows are
//! deleted, since `TRUNCATE` would wait for every reader and costs more on small tables. A table
//! that nothing has written is left alone.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::postgresql::session::Session;

/// As a replica, the session fires no trigger and checks no foreign key, so order does not matter.
const BEGIN: &str = "begin isolation level repeatable read read write;
    set local session_replication_role = replica; set local lock_timeout = '3s';
    set local statement_timeout = 0; set local extra_float_digits = 3";

/// The app's tables, sequences and filled views, and the tables of large objects.
const RELATIONS: &str = "
    select pg_catalog.format('%I.%I', nspname, relname), relkind, (
        select pg_catalog.string_agg(pg_catalog.quote_ident(attname), ',' order by attnum)
        from pg_catalog.pg_attribute
        where attrelid = c.oid and attnum > 0 and not attisdropped and attgenerated = '')
    from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = relnamespace
    where relkind in ('r', 'S', 'm') and relpersistence <> 't' and relispopulated
        and (c.oid >= 16384 or relname in ('pg_largeobject', 'pg_largeobject_metadata'))
    order by c.oid";

/// For each trigger that fires even on a replica, how to switch it off and on again.
const STUBBORN_TRIGGERS: &str = "
    select pg_catalog.format('alter table only %s disable trigger %I', tgrelid::regclass, tgname),
        pg_catalog.format('alter table only %s enable %s trigger %I', tgrelid::regclass,
            case tgenabled when 'A' then 'always' else 'replica' end, tgname)
    from pg_catalog.pg_trigger where tgenabled in ('A', 'R')";

/// The last statements of the transactions that have written or locked rows, and not ended.
const OPEN_TRANSACTIONS: &str = "select query from pg_catalog.pg_stat_activity
    where backend_xid is not null and datname = pg_catalog.current_database()";

/// A write of the app's that comes in the same moment makes the server refuse ours.
const ATTEMPTS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Table,
    View,
    Sequence,
}

struct Relation {
    /// Quoted, with its schema.
    name: String,
    kind: Kind,
    columns: String,
}

/// What a relation held at some moment.
enum Content {
    Rows {
        file: PathBuf,
        columns: String,
    },
    /// A materialized view is made again from its tables.
    View,
    /// The arguments of `setval` after the first.
    Sequence(String),
    Empty,
}

impl Drop for Content {
    fn drop(&mut self) {
        if let Self::Rows { file, .. } = self {
            let _ = std::fs::remove_file(file);
        }
    }
}

type Contents = HashMap<String, Rc<Content>>;

pub struct DatabaseData {
    folder: PathBuf,
    slots: HashMap<u32, Contents>,
    /// What each relation held when it last had this fingerprint.
    known: HashMap<String, (String, Rc<Content>)>,
    empty: Rc<Content>,
}

impl DatabaseData {
    /// The server must be able to write in `folder`.
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            slots: HashMap::new(),
            known: HashMap::new(),
            empty: Rc::new(Content::Empty),
        }
    }

    /// Whether the slot has any rows of it.
    pub fn has(&self, slot: u32) -> bool {
        self.slots
            .get(&slot)
            .is_some_and(|it| it.values().any(|it| matches!(**it, Content::Rows { .. })))
    }

    pub fn save(&mut self, session: &mut Session, slot: u32) -> io::Result<()> {
        let relations = begin(session)?;
        let (mut known, mut script) = (HashMap::new(), Vec::new());
        for (relation, fingerprint) in relations.iter().zip(fingerprints(session, &relations)?) {
            let content = match (self.held_by(relation, &fingerprint), relation.kind) {
                (Some(content), _) => content.clone(),
                (None, Kind::Sequence) => Rc::new(Content::Sequence(fingerprint.clone())),
                (None, Kind::View) => Rc::new(Content::View),
                (None, Kind::Table) if fingerprint == NO_ROWS => self.empty.clone(),
                (None, Kind::Table) => {
                    let file = self.folder.join(format!("rows-{}", uuid::Uuid::new_v4()));
                    let columns = if relation.columns.is_empty() {
                        String::new()
                    } else {
                        format!("({})", relation.columns)
                    };
                    script.push(format!(
                        "copy {} {columns} to {}",
                        relation.name,
                        literal(&file.to_string_lossy())
                    ));
                    Rc::new(Content::Rows { file, columns })
                }
            };
            known.insert(relation.name.clone(), (fingerprint, content));
        }
        script.push("commit".into());
        session.command(&script.join(";"))?;
        self.slots
            .insert(slot, known.iter().map(|(name, (_, it))| (name.clone(), it.clone())).collect());
        self.known = known;
        Ok(())
    }

    pub fn restore(&mut self, session: &mut Session, slot: u32) -> io::Result<()> {
        for _ in 1..ATTEMPTS {
            match self.try_to_restore(session, slot) {
                Err(_) if session.command("rollback").is_ok() => {}
                result => return result,
            }
        }
        self.try_to_restore(session, slot).map_err(|error| {
            let open =
                session.command(&format!("rollback; {OPEN_TRANSACTIONS}")).unwrap_or_default();
            match open.concat().first() {
                Some(query) => io::Error::other(format!(
                    "{error}; the app has left a transaction open after `{query}`"
                )),
                None => error,
            }
        })
    }

    fn try_to_restore(&mut self, session: &mut Session, slot: u32) -> io::Result<()> {
        let relations = begin(session)?;
        // A database that was made since is emptied, as a table is.
        let saved = self.slots.get(&slot).cloned().unwrap_or_default();
        let is_there = |name: &str| relations.iter().any(|it| it.name == name);
        if let Some((name, _)) =
            saved.iter().find(|(name, it)| matches!(***it, Content::Rows { .. }) && !is_there(name))
        {
            return Err(io::Error::other(format!(
                "{name} has been dropped; reset restores rows, not tables"
            )));
        }
        let wanted = |relation: &Relation| saved.get(&relation.name).unwrap_or(&self.empty).clone();
        let now = fingerprints(session, &relations)?;
        let is_changed = |(relation, fingerprint): &(Relation, String)| match &*wanted(relation) {
            Content::Empty if relation.kind == Kind::Table => fingerprint != NO_ROWS,
            _ => !self
                .held_by(relation, fingerprint)
                .is_some_and(|it| Rc::ptr_eq(it, &wanted(relation))),
        };
        let mut changed: Vec<_> =
            relations.into_iter().zip(now).filter(is_changed).map(|(it, _)| it).collect();
        changed.sort_by_key(|it| it.kind == Kind::View);
        if !changed.is_empty() {
            let triggers = session.command(STUBBORN_TRIGGERS)?;
            let switch = |at: usize| triggers.iter().filter_map(move |it| it.get(at).cloned());
            let work = changed.iter().map(|it| put_back(it, &wanted(it)));
            session
                .command(&switch(0).chain(work).chain(switch(1)).collect::<Vec<_>>().join(";"))?;
        }
        let after = fingerprints(session, &changed)?;
        session.command("commit")?;
        let known: Vec<_> = changed
            .iter()
            .zip(after)
            .map(|(it, print)| (it.name.clone(), (print, wanted(it))))
            .collect();
        // What is empty shows by itself, and a sequence's start is no state to save.
        self.known.extend(known.into_iter().filter(|(_, (_, it))| !matches!(**it, Content::Empty)));
        Ok(())
    }

    fn held_by(&self, relation: &Relation, fingerprint: &str) -> Option<&Rc<Content>> {
        self.known.get(&relation.name).filter(|(known, _)| known == fingerprint).map(|(_, it)| it)
    }
}

fn begin(session: &mut Session) -> io::Result<Vec<Relation>> {
    let rows = session.command(&format!("{BEGIN}; {RELATIONS}"))?.into_iter();
    let relations = rows.flat_map(<[String; 3]>::try_from).map(|[name, kind, columns]| {
        let kind = match kind.as_str() {
            "S" => Kind::Sequence,
            "m" => Kind::View,
            _ => Kind::Table,
        };
        Relation { name, kind, columns }
    });
    Ok(relations.collect())
}

const NO_ROWS: &str = "none";

/// Text for each relation that any write to it changes: a row has the id of its writer.
fn fingerprints(session: &mut Session, relations: &[Relation]) -> io::Result<Vec<String>> {
    let queries = relations.iter().map(|Relation { name, kind, columns }| match kind {
        Kind::Sequence => format!("select last_value || ',' || is_called from {name}"),
        Kind::Table | Kind::View => format!(
            "select coalesce(pg_catalog.sum(pg_catalog.hashtextextended(xmin::text || ctid::text, 0)) || {}, '{NO_ROWS}') from only {name}",
            literal(&format!(" {columns}"))
        ),
    });
    Ok(session.command(&queries.collect::<Vec<_>>().join(";"))?.into_iter().flatten().collect())
}

fn put_back(Relation { name, kind, .. }: &Relation, content: &Content) -> String {
    match (kind, content) {
        (Kind::Table, Content::Rows { file, columns }) => {
            format!(
                "delete from only {name}; copy {name} {columns} from {}",
                literal(&file.to_string_lossy())
            )
        }
        (Kind::Table, _) => format!("delete from only {name}"),
        (Kind::View, _) => format!("refresh materialized view {name}"),
        (Kind::Sequence, Content::Sequence(state)) => {
            format!("select pg_catalog.setval({}, {state})", literal(name))
        }
        (Kind::Sequence, _) => format!(
            "select pg_catalog.setval(seqrelid, seqstart, false) from pg_catalog.pg_sequence where seqrelid = {}::regclass",
            literal(name)
        ),
    }
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
