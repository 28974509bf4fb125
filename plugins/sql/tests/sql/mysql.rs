//! Scenarios, read-only checks, timeouts and sizes on MariaDB.

use std::time::Duration;

use serde_json::json;
use uat_plugin_api::ErrorKind;
use uat_tests::Mysql;

use crate::fixture::{Db, MYSQL};

#[test]
fn a_verify_cannot_write() {
    let mut db = Db::mysql();
    db.scenario(
        "create table plain (n int) engine = MyISAM;
         create function wipe() returns int begin delete from books; return 1; end;
         create function note() returns int begin insert into plain values (1); return 1; end;
         create procedure escape_it() begin commit; set session transaction read write;
           delete from books; select 1; end;
         create view innocent as select wipe() as n",
    );
    let file = MYSQL.folder().join("from-a-verify");
    for text in [
        "delete from books",
        "drop table books",
        "truncate books",
        "create table more (n int)",
        "create temporary table more (n int)",
        "alter table books add n int",
        "commit; delete from books",
        "set session transaction read write",
        "set global max_connections = 17",
        "select wipe()",
        "select note()",
        "select * from innocent",
        "show tables where wipe()",
        "call escape_it()",
        "do wipe()",
        "analyze delete from books",
        "select 1 into @n",
        "select * from books into outfile 'FILE'",
        "select 1e0into dumpfile 'FILE'",
        "(select 1) /*!into outfile 'FILE' */",
        "select 1 into /*!99999 junk */ outfile 'FILE'",
        "/*!99999 show */ drop table books",
        "select 1 /*! ; delete from books */",
        "set statement tx_read_only = 0 for delete from books",
        "execute immediate 'delete from books'",
    ] {
        db.errs(&text.replace("FILE", &file.to_string_lossy()), true, ErrorKind::ReadOnly);
    }
    assert_eq!(db.book_count(), 2);
    assert_eq!(db.value("select count(*) from plain", &[]), 0);
    assert_eq!(db.verify("show tables")["row_count"], 3);
    assert_eq!(db.verify("describe books")["row_count"], 2);
    assert!(!file.exists());
    db.accepted("select 1 into outfile {{}}", &[json!(file)], false);
    assert!(file.exists());
}

#[test]
fn a_verify_takes_any_query_and_sees_only_what_is_committed() {
    let mut db = Db::mysql();
    for text in [
        "# why\n(select 1) union (select 2);",
        "with a as (select 1) select * from a -- ; delete from books",
        "explain select * from books",
        "select /*+ NO_ICP(books) */ /*!40001 distinct */ id from books",
        "checksum table books",
    ] {
        assert_eq!(db.verify(text)["found"], true, "{text}");
    }
    let begun = db.check("begin; delete from books", &[], false).unwrap();
    assert!(begun.evidence.notes[0].contains("still open"));
    assert_eq!(db.book_count(), 2);
    db.scenario("commit");
    assert_eq!(db.book_count(), 0);
}

#[test]
fn a_refusal_is_observed_and_rolls_back_the_checks_own_transaction() {
    let mut db = Db::mysql();
    let text = "begin; delete from books where id = 2; insert into books values (1, 'x'); commit";
    let seen = db.check(text, &[], false).unwrap().json();
    assert_eq!((&seen["error"]["code"], &seen["error"]["number"]), (&json!("23000"), &json!(1062)));
    assert_eq!(db.scenario("select count(*) from books")["value"], 2);
    assert_eq!(db.check("select * from no", &[], true).unwrap().json()["error"]["code"], "42S02");
    let late = "select (select id from books where id <= b.id) from books b order by id";
    assert_eq!(db.check(late, &[], true).unwrap().json().as_object().unwrap().len(), 1);
    assert_eq!(db.scenario("update books set title = title")["row_count"], 2);
}

#[test]
fn a_stored_program_needs_no_delimiter_and_a_call_gives_its_last_rows() {
    let mut db = Db::mysql();
    let seen = db.scenario(
        "create table event (begin int, end int);
         create definer = current_user procedure p(n int) outer_block: begin
           declare continue handler for sqlexception begin end;
           drop table if exists nothing;
           while n < 3 do set n = n + 1; end while;
           if (n = 3) then select case when n then if(n, 1, 2) else 0 end; end if;
           case n when 3 then select e.begin, e.end from event e; end case;
           select n, 'a;b' as text;
         end outer_block;
         create trigger t before insert on books for each row
           if new.id > 9 then set new.title = 'late'; end if;
         insert into books values (10, 'x'); call p(1)",
    );
    assert_eq!(seen["rows"], json!([{ "n": 3, "text": "a;b" }]));
    assert_eq!(db.value("select title from books where id = 10", &[]), "late");
    assert!(db.errs("DELIMITER //\nselect 1", false, ErrorKind::Invalid).message.contains("END"));
}

#[test]
fn a_reset_ends_the_scenarios_session() {
    let mut db = Db::mysql();
    db.scenario(
        "create temporary table mine (n int); set @n = 1; begin; delete from books; use mysql",
    );
    db.tester.reset(None).unwrap();
    assert_eq!(db.refusal("select * from mine"), "42S02");
    assert_eq!(db.scenario("select @n")["value"], json!(null));
    assert_eq!(db.scenario("update books set id = id")["row_count"], 2);
}

#[test]
fn a_statement_past_its_timeout_is_killed_on_the_server() {
    let mut db = Db::mysql();
    db.verify("select 1");
    db.scenario("begin; delete from books");
    let usual = std::mem::replace(&mut db.tester.timeout, Duration::from_millis(500));
    // Unlike SLEEP, this does not notice that its client has gone.
    let busy = "select benchmark(100000000000, sha2('overdue', 256))";
    for read_only in [true, false] {
        let error = db.errs(busy, read_only, ErrorKind::Timeout);
        assert!(error.message.contains("killed on the server"), "{error}");
        assert!(!MYSQL.run("show full processlist").contains("overdue"));
    }
    db.tester.timeout = usual;
    assert_eq!(db.scenario("select count(*) from books")["value"], 2);
}

#[test]
fn rows_past_the_limit_are_counted_and_a_value_may_span_packets() {
    let mut db = Db::mysql();
    let long = "x".repeat(17 << 20);
    assert!(db.value("select concat({{}}, 'y')", &[json!(long)]) == json!(long + "y"));
    db.limit_observations_to(1000);
    for (text, cut) in [
        ("select id, repeat('x', 600) from books", &["rows"][..]),
        ("select repeat('x', 17000000) from books", &["value", "rows", "found"]),
    ] {
        let seen = db.check(text, &[], true).unwrap();
        assert_eq!(seen.evidence.truncated, cut);
        assert_eq!(seen.json()["row_count"], 2);
    }
    assert_eq!(db.book_count(), 2);
}

#[test]
fn load_data_local_is_refused_by_a_server_that_would_allow_it() {
    let mut db = Db::mysql();
    let file = db.folder.path("rows.tsv");
    std::fs::write(&file, "3\tUlysses\n").unwrap();
    let seen = db.check("load data local infile {{}} into table books", &[json!(file)], false);
    let number = if Mysql::is_mariadb() { 4166 } else { 3948 };
    assert_eq!(seen.unwrap().json()["error"]["number"], number);
    assert_eq!(db.book_count(), 2);
}
