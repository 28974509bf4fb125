//! Lists the app's tables, sequences and triggers, in every database of the server.

use std::collections::BTreeMap;
use std::io;

use crate::mysql::session::Session;

const OWN: &str = "not in ('mysql', 'sys', 'information_schema', 'performance_schema')";

#[derive(Default)]
pub struct Catalog {
    /// By their quoted names, each with its database.
    pub tables: BTreeMap<String, Table>,
    /// Only MariaDB has them.
    pub sequences: Vec<String>,
}

#[derive(Default)]
pub struct Table {
    /// Those that can be written: each one's quoted name, and its type.
    pub columns: Vec<(String, String)>,
    /// The next value of AUTO_INCREMENT.
    pub counter: u64,
}

pub struct Trigger {
    pub name: String,
    /// The statements that make it again as it was.
    pub definition: Vec<String>,
}

pub fn read(session: &mut Session) -> io::Result<Catalog> {
    let mut catalog = Catalog::default();
    let tables = format!(
        "select table_schema, table_name, table_type, auto_increment \
         from information_schema.tables where table_schema {OWN}"
    );
    for [database, name, kind, counter] in rows(session, &tables)? {
        let name = qualified(&database, &name);
        match kind.as_str() {
            "SEQUENCE" => catalog.sequences.push(name),
            "BASE TABLE" | "SYSTEM VERSIONED" => {
                let counter = counter.parse().unwrap_or(0).max(1);
                catalog.tables.insert(name, Table { counter, columns: Vec::new() });
            }
            _ => {}
        }
    }
    let columns = format!(
        "select table_schema, table_name, column_name, data_type from information_schema.columns \
         where table_schema {OWN} and coalesce(generation_expression, '') = '' \
         order by ordinal_position"
    );
    for [database, table, name, kind] in rows(session, &columns)? {
        if let Some(table) = catalog.tables.get_mut(&qualified(&database, &table)) {
            table.columns.push((quoted(&name), kind));
        }
    }
    Ok(catalog)
}

/// The triggers of the `wanted` tables, in the order in which they fire.
pub fn triggers(session: &mut Session, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<Trigger>> {
    let all = format!(
        "select trigger_schema, event_object_table, trigger_name, sql_mode, collation_connection \
         from information_schema.triggers \
         where trigger_schema {OWN} order by action_order"
    );
    let mut triggers = Vec::new();
    for [database, table, name, mode, collation] in rows(session, &all)? {
        let (table, name) = (qualified(&database, &table), qualified(&database, &name));
        if !wanted(&table) {
            continue;
        }
        // The body in `information_schema` has lost its escapes.
        let shown = session.command(format!("show create trigger {name}"))?.concat();
        let text = shown.get(2).map_or("", String::as_str);
        let definition = vec![
            format!("use {}", quoted(&database)),
            format!("set sql_mode = '{mode}', collation_connection = '{collation}'"),
            text.to_owned(),
        ];
        triggers.push(Trigger { name, definition });
    }
    Ok(triggers)
}

fn rows<const N: usize>(session: &mut Session, sql: &str) -> io::Result<Vec<[String; N]>> {
    Ok(session.command(sql)?.into_iter().flat_map(<[String; N]>::try_from).collect())
}

fn qualified(database: &str, name: &str) -> String {
    format!("{}.{}", quoted(database), quoted(name))
}

fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}
