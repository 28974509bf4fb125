//! A verify and the stored routines that a read-only transaction would let act on the server.

use serde_json::json;
use uat_plugin_api::ErrorKind;
use uat_tests::Mysql;

use crate::fixture::{Db, MYSQL};

#[track_caller]
fn refused(db: &mut Db, text: &str) -> String {
    db.errs(text, true, ErrorKind::ReadOnly).message
}

fn schema_of(db: &mut Db) -> String {
    db.value("select database()", &[]).as_str().unwrap().to_owned()
}

#[test]
fn a_verify_cannot_reach_a_routine_that_writes_a_file() {
    let (mut db, mut other) = (Db::mysql(), Db::mysql());
    let (home, file) = (schema_of(&mut db), MYSQL.folder().join("from-a-routine"));
    db.scenario(&format!(
        "create function spill() returns int begin
           select 1 into outfile '{}'; return 1; end;
         create procedure inner_call() do spill();
         create procedure outer_call() call inner_call;
         create function `Café ``x`() returns int begin call outer_call; return 1; end;
         create view near as select spill() as n;
         create view far as select n from near;
         create function viewing() returns int return (select n from far)",
        file.display()
    ));
    other.scenario(&format!("create view abroad as select {home}.spill() as n"));
    for text in [
        "select spill()",
        "select SPILL /* now */ ()",
        "select /*!50000 spill*/()",
        "select `café ``x`()",
        "select b.id from books b, near",
        "with a as (select viewing()) select * from a",
        "explain select * from far",
        "show tables where spill()",
    ] {
        assert!(refused(&mut db, text).contains("INTO OUTFILE"), "{text}");
    }
    let way = format!("the function {home}.spill through the view {home}.far");
    assert!(refused(&mut other, &format!("select * from `{home}` . far")).contains(&way));
    refused(&mut other, "select * from abroad");
    for text in ["describe far", "show create view far", "select 'spill()', 1 as spill"] {
        db.verify(text);
    }
    assert!(!file.exists());
    db.scenario("select spill()");
    assert!(file.exists());
}

#[test]
fn a_routine_is_read_as_it_was_written_and_anew_for_each_verify() {
    let mut db = Db::mysql();
    let setting = "select @@global.max_connect_errors";
    let before = db.value(setting, &[]);
    db.scenario(
        "create function tune() returns text begin
           declare n bigint; set n = @@global.max_connect_errors; -- set global
           return 'it\\'s set global a = 1'; end;
         create procedure again(n int) if n then call again(n - 1); end if;
         create function looping() returns int begin call again(0); return 1; end",
    );
    let harmless = db.check("select tune(), looping()", &[], true).unwrap();
    assert_eq!(harmless.json()["value"], "it's set global a = 1");
    assert_eq!(harmless.evidence.notes, [""; 0]);

    let home = schema_of(&mut db);
    for (mode, text) in [("", r"'\\'"), ("", r"'\''"), ("NO_BACKSLASH_ESCAPES", r"'\'")] {
        let body =
            format!("begin set @a = {text}, global max_connect_errors = 7; return {text}; end");
        let create = format!("create function tune() returns text {body}");
        MYSQL.run(&format!(
            "use {home}; drop function tune; set sql_mode = '{mode}';\ndelimiter //\n{create}//"
        ));
        assert!(refused(&mut db, "select tune()").contains("has SET GLOBAL"), "{text}");
    }
    if Mysql::is_mariadb() {
        MYSQL.run(&format!(
            "use {home}; set sql_mode = oracle;\ndelimiter //
             create package tools as function tune return int; end//
             create package body tools as function tune return int as
               begin set global max_connect_errors = 7; return 1; end; end//
             create function packaged return int as begin return tools.tune(); end//"
        ));
        assert!(refused(&mut db, "select packaged()").contains("the package body"));
    }
    assert_eq!(db.value(setting, &[]), before);
}

#[test]
fn a_user_who_may_not_read_definitions_can_query_and_is_told() {
    let mut db = Db::mysql();
    let home = schema_of(&mut db);
    db.scenario(&format!(
        "create function twice(n int) returns int return 2 * n;
         create function tune() returns int begin set global max_connect_errors = 7; return 1; end;
         create view titles as select title from books;
         create view tuned as select tune() as n;
         create user viewer, auditor;
         grant select, execute on {home}.* to viewer;
         grant select, execute, show view on {home}.* to auditor;
         grant {} to auditor",
        if Mysql::is_mariadb() { "select on mysql.proc" } else { "show_routine on *.*" }
    ));
    let text = "select twice(count(*)) from titles";
    let mut viewer = Db::at(&MYSQL.url("viewer", &home));
    let seen = viewer.check(text, &[], true).unwrap();
    assert_eq!(seen.json()["value"], json!(4));
    let hidden = format!("definition of the view {home}.titles, the function {home}.twice");
    assert!(seen.evidence.notes[0].contains(&hidden), "{seen:?}");
    assert_eq!(viewer.check("select * from books", &[], true).unwrap().evidence.notes, [""; 0]);

    let mut auditor = Db::at(&MYSQL.url("auditor", &home));
    assert_eq!(auditor.check(text, &[], true).unwrap().evidence.notes, [""; 0]);
    refused(&mut auditor, "select * from tuned");
}
