//! What the verifier says before the app starts: its fields, and which checks can never be made.

use std::collections::BTreeSet;

use serde_json::json;
use uat_plugin_api::{ErrorKind, Part, Verifier, capability};
use uat_sql::Sql;

use crate::fixture::{Db, on_both};

#[test]
fn the_declared_fields_are_those_that_are_observed() {
    on_both(|db| {
        let mut seen = BTreeSet::new();
        for text in ["select * from books", "delete from books", "table books", "select * from no"]
        {
            let observation = db.check(text, &[], false).unwrap().json();
            seen.extend(observation.as_object().unwrap().keys().cloned());
        }
        assert_eq!(seen, BTreeSet::from_iter(Sql::describe().fields));
    });
}

#[test]
fn sql_that_is_only_comments_is_refused_by_lint_and_when_it_is_run() {
    assert!(Sql::describe().can(capability::LINT));
    on_both(|db| {
        for text in ["", " ; ", "-- select 1", "/* select 1 */;\n-- delete from books"] {
            for read_only in [true, false] {
                db.errs(text, read_only, ErrorKind::Invalid);
                let error = db.tester.lint(vec![Part::text(text)], &json!({}), read_only);
                assert!(error.unwrap_err().message.contains("no SQL statement"), "{text}");
            }
        }
    });
}

#[test]
fn lint_refuses_only_what_neither_database_could_run() {
    let db = Db::sqlite();
    let lint = |text: &str, read_only| {
        let pieces = text.split("{{}}").flat_map(|it| [Part::value("{{name}}"), Part::text(it)]);
        db.tester.lint(pieces.skip(1).collect(), &json!({}), read_only)
    };
    for (text, cause) in [
        ("select 'open", "never closes"),
        ("select * from orders_{{}}", "touches"),
        ("select $1", "placeholder"),
        ("select 1; select 2", "one statement"),
    ] {
        assert!(lint(text, true).unwrap_err().message.contains(cause), "{text}");
    }
    for text in ["select x'{{}}'", "select $$it's; fine$$", "select [it's]", "select a ? 'b'"] {
        assert!(lint(text, true).unwrap().is_empty(), "{text}");
    }
    assert!(lint("select 1; select 2", false).unwrap().is_empty());
}
