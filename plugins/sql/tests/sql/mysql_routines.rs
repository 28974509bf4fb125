//! A verify and the stored routines that a read-only transaction would let act on the server.

use serde_json::json;
use uat_plugin_api::{ErrorKind, Part};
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

fn reading_routines() -> &'static str {
    if Mysql::is_mariadb() { "select on mysql.proc" } else { "show_routine on *.*" }
}

#[track_caller]
fn hidden_from(db: &mut Db, text: &str) -> String {
    let message = db.errs(text, true, ErrorKind::Other).message;
    assert!(message.contains("`safe = true`"), "{message}");
    message
}

#[test]
fn a_definition_that_the_user_may_not_read_runs_only_on_trust() {
    let mut db = Db::mysql();
    let (home, file) = (schema_of(&mut db), MYSQL.folder().join("from-a-hidden-routine"));
    db.scenario(&format!(
        "create function twice(n int) returns int return 2 * n;
         create function spill() returns int begin select 1 into outfile '{}'; return 1; end;
         create view titles as select b.title from books b;
         create view spilt as select spill() as n;
         create user viewer, auditor;
         grant select, execute on {home}.* to viewer;
         grant select, execute, show view on {home}.* to auditor;
         grant {} to auditor",
        file.display(),
        reading_routines()
    ));
    let text = "select twice(count(*)) from titles";
    let mut viewer = Db::at(&MYSQL.url("viewer", &home));
    assert!(hidden_from(&mut viewer, "select spill()").contains("the function"));
    assert!(hidden_from(&mut viewer, "select * from spilt").contains("the view"));
    assert!(!file.exists());
    assert_eq!(viewer.check("select * from books", &[], true).unwrap().evidence.notes, [""; 0]);

    let safe = json!({ "safe": true });
    let seen = viewer.tester.observe(vec![Part::text(text)], &safe, true).unwrap();
    assert_eq!(seen.json()["value"], json!(4));
    let hidden = format!("view {home}.titles, the definition of the function {home}.twice");
    assert!(seen.evidence.notes[0].contains(&hidden), "{seen:?}");

    let mut auditor = Db::at(&MYSQL.url("auditor", &home));
    assert_eq!(auditor.check(text, &[], true).unwrap().evidence.notes, [""; 0]);
    refused(&mut auditor, "select * from spilt");
    // Trust does not cover what was read.
    auditor.tester.observe(vec![Part::text("select spill()")], &safe, true).unwrap_err();
    assert!(!file.exists());
}

#[test]
fn a_readable_definition_cannot_lead_to_one_that_the_user_cannot_even_see() {
    let (mut db, mut other) = (Db::mysql(), Db::mysql());
    let (home, away) = (schema_of(&mut db), schema_of(&mut other));
    let file = MYSQL.folder().join("from-an-unseen-routine");
    let spill = format!(
        "create function spill() returns int begin select 1 into outfile '{}'; return 1; end;
         create view spilt as select spill() as n",
        file.display()
    );
    db.scenario(&spill);
    other.scenario(&spill);
    db.scenario(&format!(
        "create view by_call as select {away}.spill() as n;
         create view by_view as select s.n from books b, {away}.spilt s;
         create view at_home as select n from spilt;
         create view titles as select b.title from books b join books c on b.id = c.id;
         create function by_body() returns int return (select s.n from books, {away}.spilt s);
         create user wide, narrow, plain;
         grant select, execute, show view on {home}.* to wide;
         grant {} to wide;
         grant select, show view on {home}.at_home to narrow;
         grant select, show view on {home}.* to plain",
        reading_routines()
    ));
    let [mut wide, mut narrow, mut plain] =
        ["wide", "narrow", "plain"].map(|user| Db::at(&MYSQL.url(user, &home)));
    assert!(
        hidden_from(&mut wide, "select * from by_call").contains(&format!("routines in {away}"))
    );
    assert!(hidden_from(&mut wide, "select * from by_view").contains(&format!("views in {away}")));
    assert!(hidden_from(&mut wide, "select by_body()").contains(&format!("views in {away}")));
    assert!(
        hidden_from(&mut narrow, "select * from at_home").contains(&format!("views in {home}"))
    );
    assert!(
        hidden_from(&mut plain, "select * from spilt").contains(&format!("routines in {home}"))
    );
    assert!(!file.exists());
    assert_eq!(plain.value("select count(*) from titles", &[]), json!(2));
}
