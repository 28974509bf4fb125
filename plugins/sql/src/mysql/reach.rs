//! Follows a query into the views and stored routines that it names. A read-only transaction
//! guards only the tables, so a routine could still write a file or change the server.
//!
//! Nothing is remembered between checks, since the app may define a routine at any time.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt::{self, Write as _};
use std::io;

use super::run::READ_ONLY;
use super::session::{Reply, Session};
use crate::database::Refusal;
use crate::statement::{Mention, Statement, Taken};

const VIEW: &str = "view";
/// Overrides the server's `sql_select_limit`.
const ALL_ROWS: &str = "limit 1000000";
const MOST_NAMED: usize = 5;
/// The server's answers that there is no such schema, table of the catalog, table and routine.
const ABSENT: [u16; 4] = [1049, 1109, 1146, 1305];

/// A view or a stored routine.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Object {
    /// In lower case, as `SHOW CREATE` takes it.
    kind: String,
    schema: String,
    name: String,
}

/// An object, and its definition if the catalog has a true one, as it has for a view.
type Listed = (Object, String);

enum Stop {
    Broken(io::Error),
    Refused(Refusal),
}

/// Refuses a query that can reach such a routine, or code that the user may not read. If that code
/// `is_trusted`, it gives a note on it instead.
pub fn inspect(
    session: &mut Session,
    statement: &Statement,
    is_trusted: bool,
) -> Reply<Option<String>> {
    if !statement.evaluates() {
        return Ok(Ok(None));
    }
    let hidden = match follow(session, statement) {
        Ok(hidden) if hidden.is_empty() => return Ok(Ok(None)),
        Ok(hidden) => hidden,
        Err(Stop::Refused(refusal)) => return Ok(Err(refusal)),
        Err(Stop::Broken(error)) => return Err(error),
    };
    let more = if hidden.len() > MOST_NAMED { " and more" } else { "" };
    let hidden = hidden[..hidden.len().min(MOST_NAMED)].join(", ") + more;
    if is_trusted {
        return Ok(Ok(Some(format!("`safe = true`: {hidden} went unread, on trust"))));
    }
    let message = format!(
        "this user may not read {hidden}, so a read-only check cannot tell whether it would write \
         a file or change the server. Grant the rights that `uat guide sql` lists, or say \
         `safe = true` if it only reads"
    );
    Ok(Err(Refusal { message, ..Refusal::default() }))
}

/// Gives the words for each thing that the query may reach, and that is hidden from the user.
fn follow(session: &mut Session, statement: &Statement) -> Result<Vec<String>, Stop> {
    let named = look_up(session, &statement.mentions(), None)?;
    // Each goes with the one that the query itself names.
    let mut pending: VecDeque<_> = named.into_iter().map(|it| (it.0.clone(), it)).collect();
    let (mut seen, mut asked, mut hidden) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    while let Some((first, (object, listed))) = pending.pop_front() {
        if !seen.insert(object.clone()) {
            continue;
        }
        let definition = if object.kind == VIEW {
            Some((listed, String::new())).filter(|(text, _)| !text.is_empty())
        } else {
            routine(session, &object).map_err(Stop::Broken)?
        };
        let Some((text, sql_mode)) = definition else {
            hidden.push(format!("the definition of {object}"));
            continue;
        };
        let refuse = |fault: String| {
            let way = if first == object { String::new() } else { format!(" through {first}") };
            let message = format!("it reaches {object}{way}, and that {fault}");
            Stop::Refused(Refusal { number: Some(READ_ONLY), message, ..Refusal::default() })
        };
        let body = Statement::of_definition(&text, &sql_mode)
            .map_err(|error| refuse(format!("cannot be read: {}", error.message)))?;
        if let Some(effect) = body.outside_effect() {
            return Err(refuse(format!("has {effect}")));
        }
        // It runs with its definer's rights, so it can use what the catalog does not show this user.
        for (schema, taken) in body.schemas(object.kind == VIEW) {
            let schema = schema.unwrap_or_else(|| object.schema.clone());
            if asked.insert((schema.clone(), taken)) && !sees_all(session, &schema, taken)? {
                let what = if taken == Taken::Tables { "views" } else { "routines" };
                hidden.push(format!("all {what} in {schema} (which {object} uses)"));
            }
        }
        let named = look_up(session, &body.mentions(), Some(&object.schema))?;
        pending.extend(named.into_iter().map(|it| (first.clone(), it)));
    }
    Ok(hidden)
}

/// Whether the user has a right to the whole schema. Only then does the server admit that a name is
/// not in it.
fn sees_all(session: &mut Session, schema: &str, taken: Taken) -> Result<bool, Stop> {
    let absent = format!("{}.absent_{}", quoted(schema), uuid::Uuid::new_v4().simple());
    let sql = match taken {
        Taken::Tables => format!("select 1 from {absent}"),
        Taken::Routines => format!("select {absent}()"),
    };
    let number = session.texts(&sql).map_err(Stop::Broken)?.err().and_then(|it| it.number);
    Ok(number.is_some_and(|it| ABSENT.contains(&it)))
}

/// The objects among `mentions`. A bare name is in the schema `home`, or else in the session's.
///
/// Each schema is asked for by itself, since MariaDB would otherwise go through all of them.
fn look_up(
    session: &mut Session,
    mentions: &[Mention],
    home: Option<&str>,
) -> Result<Vec<Listed>, Stop> {
    let mut by_schema = BTreeMap::<_, Vec<_>>::new();
    by_schema.insert(
        home.map_or_else(|| "database()".into(), literal),
        mentions.iter().filter(|it| it.qualifier.is_none()).collect(),
    );
    if let Some(qualifiers) = list(mentions.iter().filter_map(|it| it.qualifier.as_deref())) {
        let sql = format!(
            "select schema_name from information_schema.schemata where schema_name in {qualifiers}"
        );
        for schema in catalog(session, &sql)?.concat() {
            let is_it = |it: &String| it.to_lowercase() == schema.to_lowercase();
            let within = mentions.iter().filter(|it| it.qualifier.as_ref().is_some_and(is_it));
            by_schema.entry(literal(&schema)).or_default().extend(within);
        }
    }
    let mut rows = Vec::new();
    for (schema, mentions) in by_schema {
        if let Some(names) = list(mentions.iter().map(|it| it.name.as_str())) {
            let sql = format!(
                "select '{VIEW}', table_schema, table_name, view_definition \
                 from information_schema.views \
                 where table_schema = {schema} and table_name in {names}"
            );
            rows.extend(catalog(session, &sql)?);
        }
        if let Some(names) = list(mentions.iter().filter(|it| it.is_called).map(|it| &*it.name)) {
            let sql = format!(
                "select routine_type, routine_schema, routine_name, '' \
                 from information_schema.routines \
                 where routine_schema = {schema} and routine_name in {names}"
            );
            rows.extend(catalog(session, &sql)?);
        }
    }
    let listed = |row: Vec<String>| {
        let [kind, schema, name, definition] = row.try_into().ok()?;
        Some((Object { kind: kind.to_lowercase(), schema, name }, definition))
    };
    Ok(rows.into_iter().filter_map(listed).collect())
}

/// A routine's text and `sql_mode`, unless they are hidden. The catalog's copy of the text has the
/// escapes in its strings undone, so nobody could tell where they end.
fn routine(session: &mut Session, object: &Object) -> io::Result<Option<(String, String)>> {
    let [schema, name] = [&object.schema, &object.name].map(|it| quoted(it));
    let shown = session.texts(&format!("show create {} {schema}.{name}", object.kind))?;
    Ok(match &shown.unwrap_or_default().concat()[..] {
        [_, sql_mode, text, ..] if !text.is_empty() => {
            Some((format!("{text}\n;"), sql_mode.clone()))
        }
        _ => None,
    })
}

fn catalog(session: &mut Session, sql: &str) -> Result<Vec<Vec<String>>, Stop> {
    session.texts(&format!("{sql} {ALL_ROWS}")).map_err(Stop::Broken)?.map_err(|refusal| {
        let message = format!("cannot learn which views and routines the query uses: {refusal}");
        // With no number, a recipe cannot take it for the answer to its own query.
        Stop::Refused(Refusal { message, ..Refusal::default() })
    })
}

/// What follows `in`, unless there are no names.
fn list<'a>(names: impl Iterator<Item = &'a str>) -> Option<String> {
    let literals: Vec<_> = names.collect::<BTreeSet<_>>().into_iter().map(literal).collect();
    (!literals.is_empty()).then(|| format!("({})", literals.join(", ")))
}

/// A string that reads the same in every `sql_mode`.
fn literal(text: &str) -> String {
    let mut literal = "_utf8mb4 x'".to_owned();
    for byte in text.bytes() {
        let _ = write!(literal, "{byte:02x}");
    }
    literal + "'"
}

fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} {}.{}", self.kind, self.schema, self.name)
    }
}
