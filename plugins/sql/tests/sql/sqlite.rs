//! What is particular to SQLite: its file, its types and its ways round read-only.

use std::fs;
use std::time::Duration;

use serde_json::json;
use uat_plugin_api::{ErrorKind, Verifier};

use crate::fixture::{Db, pasted};

#[test]
fn a_missing_file_is_an_error_and_only_a_create_makes_it() {
    let mut db = Db::at("sqlite://shop.db");
    for (text, read_only) in [("select 1", true), ("create table t (a)", true), ("select 1", false)]
    {
        assert!(db.errs(text, read_only, ErrorKind::Unavailable).message.contains("shop.db"));
    }
    assert!(!db.folder.path("shop.db").exists());
    db.scenario("create table t (a)");
    assert_eq!(db.value("select count(*) from t", &[]), 0);
}

#[test]
fn a_file_that_is_no_database_is_not_a_refusal() {
    let mut db = Db::at("sqlite://shop.db");
    db.folder.write("shop.db", "not a database, but long enough to have a header");
    db.errs("select * from books", true, ErrorKind::Unavailable);
}

#[test]
fn a_path_is_taken_as_it_is_relative_or_absolute() {
    let name = "l'été 100%20?#.db";
    let mut db = Db::at(&format!("sqlite://{name}"));
    db.scenario("create table t as select 42 as a");
    let mut absolute = Db::at(&format!("sqlite://{}", db.folder.path(name).display()));
    assert!(pasted(&absolute.check("select a from t", &[], true).unwrap()).contains("42"));
}

#[test]
fn a_file_that_was_replaced_or_overwritten_is_read_afresh() {
    let replace: fn(&Db, &Db) =
        |from, to| fs::rename(from.folder.path("shop.db"), to.folder.path("shop.db")).unwrap();
    let overwrite: fn(&Db, &Db) =
        |from, to| to.folder.write("shop.db", fs::read(from.folder.path("shop.db")).unwrap());
    for change in [replace, overwrite] {
        let (mut db, mut other) = (Db::sqlite(), Db::sqlite());
        db.scenario("delete from books where id = 2");
        assert_eq!(db.value("select title from books", &[]), "Dune");
        other.scenario("delete from books where id = 1");
        change(&other, &db);
        assert_eq!(db.value("select title from books", &[]), "Emma");
        assert_eq!(db.scenario("select title from books")["value"], "Emma");

        fs::remove_file(db.folder.path("shop.db")).unwrap();
        db.errs("select title from books", true, ErrorKind::Unavailable);
    }
}

#[test]
fn a_verify_sees_each_commit_to_a_write_ahead_log() {
    let mut db = Db::sqlite();
    db.scenario("pragma journal_mode = wal");
    for id in 3..6 {
        db.accepted("insert into books values ({{}}, '{{}}')", &[json!(id), json!(id)], false);
        assert_eq!(db.book_count(), id);
    }
    assert_eq!(db.verify("select * from books")["columns"], json!(["id", "title"]));
    db.scenario("alter table books add column year");
    assert_eq!(db.verify("select * from books")["columns"], json!(["id", "title", "year"]));

    assert!(db.folder.path("shop.db-wal").exists());
    db.tester.verifier.release().unwrap();
    assert!(!db.folder.path("shop.db-wal").exists());
}

#[test]
fn a_verify_cannot_attach_copy_or_set_anything() {
    let mut db = Db::sqlite();
    db.scenario("create table tree_node as select 1 as a");
    let before = fs::read(db.folder.path("shop.db")).unwrap();
    let copy = db.folder.path("copy.db");
    for text in [
        &format!("attach '{}' as copy", copy.display()),
        &format!("vacuum into '{}'", copy.display()),
        "pragma user_version = 7",
        "pragma journal_mode = wal",
        "pragma wal_checkpoint",
        "delete from tree_node returning a",
    ] {
        db.errs(text, true, ErrorKind::ReadOnly);
    }
    assert!(!copy.exists());
    assert_eq!(fs::read(db.folder.path("shop.db")).unwrap(), before);
}

#[test]
fn a_verify_reads_pragmas_json_and_virtual_tables() {
    let mut db = Db::sqlite();
    db.accepted("pragma user_version = {{}}", &[json!(7)], false);
    db.scenario(
        "create virtual table search using fts5(body); insert into search values ('red planet');
         create virtual table places using rtree(id, x0, x1); insert into places values (4, 0, 1)",
    );
    assert_eq!(db.value("PRAGMA user_version", &[]), 7);
    assert_eq!(db.verify("pragma table_info(books)")["row_count"], 2);
    assert_eq!(db.value("select count(*) from pragma_table_info({{}})", &[json!("books")]), 2);
    assert_eq!(db.value("select sum(value) from json_each({{}})", &[json!([1, 2])]), 3);
    assert_eq!(db.value("select body from search where search match 'planet'", &[]), "red planet");
    assert_eq!(db.value("select id from places", &[]), 4);
}

#[test]
fn every_storage_class_has_a_lossless_form() {
    let mut db = Db::sqlite();
    for (expression, form) in [
        ("-9223372036854775808", json!(i64::MIN)),
        ("0.1 + 0.2", json!(0.1 + 0.2)),
        ("-9e999", json!("-Infinity")),
        ("x'00ff'", json!("\\x00ff")),
        ("cast(x'ff' as text)", json!("\\xff")),
        ("'a' || char(0) || 'b'", json!("a\0b")),
    ] {
        assert_eq!(db.value(&format!("select {expression}"), &[]), form);
    }
    assert_eq!(db.value("select x'{{}}'", &[json!("00FF")]), "\\x00ff");
    assert_eq!(db.value("select {{}}", &[json!(u64::MAX)]), u64::MAX.to_string());
}

#[test]
fn a_parameter_of_the_authors_own_is_not_taken_for_null() {
    let mut db = Db::sqlite();
    for name in ["?", "?1", ":id", "@id", "$id"] {
        let error = db.errs(&format!("select {name} is null"), true, ErrorKind::Invalid);
        assert!(error.message.contains(name));
    }
}

#[test]
fn a_trigger_is_one_statement() {
    let mut db = Db::sqlite();
    let code = db.refusal(
        "create trigger keep before delete on books begin
           select case when old.id = 1 then raise(abort, 'kept') end;
           select [a;b] from (select 1 as `a;b`);
         end;
         delete from books",
    );
    assert_eq!(code, "SQLITE_CONSTRAINT_TRIGGER");
}

#[test]
fn a_lock_that_outlasts_the_timeout_is_a_timeout() {
    let mut db = Db::sqlite();
    db.scenario("begin exclusive");
    db.tester.timeout = Duration::from_millis(100);
    assert!(db.errs("select * from books", true, ErrorKind::Timeout).message.contains("locked"));
}
