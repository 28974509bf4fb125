//! What checks share, what they may change, and how long they may take.

use std::time::Duration;

use uat_plugin_api::{ErrorKind, Verifier};

use crate::fixture::{Db, on_both};

#[test]
fn a_write_in_a_verify_errs_and_changes_nothing() {
    on_both(|db| {
        for text in [
            "delete from books",
            "/* select */ update books set title = 'x' || title returning id",
            "with n as (select 3) insert into books select *, 'x' from n",
            "commit; delete from books",
            "commit",
            "begin",
            "drop table books",
            "create temp table scratch (id int)",
            "vacuum",
            "analyze",
        ] {
            let error = db.errs(text, true, ErrorKind::ReadOnly);
            assert!(error.evidence.command.is_some());
        }
        assert_eq!(db.value("select count(*) from books where title in ('Dune', 'Emma')", &[]), 2);
        assert_eq!(db.book_count(), 2);
    });
}

#[test]
fn a_verify_sees_a_write_only_once_it_is_committed() {
    on_both(|db| {
        assert_eq!(db.book_count(), 2);
        let open = db.check("begin; insert into books values (3, 'Ulysses')", &[], false).unwrap();
        assert!(open.evidence.notes[0].contains("still open"));
        assert_eq!(db.scenario("select count(*) from books")["value"], 3);
        assert_eq!(db.book_count(), 2);
        db.scenario("commit");
        assert_eq!(db.book_count(), 3);
    });
}

#[test]
fn a_verify_follows_a_change_of_schema() {
    on_both(|db| {
        assert_eq!(db.verify("select * from books")["columns"][1], "title");
        db.scenario("alter table books rename column title to name");
        assert_eq!(db.verify("select * from books")["columns"][1], "name");
    });
}

#[test]
fn a_refusal_rolls_back_the_transaction_that_its_check_began() {
    on_both(|db| {
        assert!(db.refusal("begin; delete from books; select * from boks; commit").is_string());
        assert_eq!(db.scenario("select count(*) from books")["value"], 2);
    });
}

#[test]
fn reset_drops_an_open_transaction_and_temporary_tables() {
    on_both(|db| {
        db.scenario("create temp table scratch (id int); begin; delete from books");
        db.scenario("select * from scratch");
        db.tester.reset(None).unwrap();
        assert_eq!(db.scenario("select count(*) from books")["value"], 2);
        assert!(db.refusal("select * from scratch").is_string());
    });
}

#[test]
fn a_release_ends_the_session_and_frees_its_locks_for_others() {
    on_both(|db| {
        db.scenario("create temp table scratch (id int); begin; delete from books");
        db.tester.verifier.release().unwrap();

        let file = format!("sqlite://{}", db.folder.path("shop.db").display());
        let mut other = Db::at(if db.is_sqlite() { &file } else { &db.url });
        assert_eq!(other.scenario("delete from books where id = 1")["row_count"], 1);
        assert_eq!(db.book_count(), 1);
        assert!(db.refusal("select * from scratch").is_string());
    });
}

#[test]
fn an_endless_query_times_out_and_the_next_check_works() {
    on_both(|db| {
        assert_eq!(db.book_count(), 2);
        for (select, read_only) in [("count(*)", true), ("i", true), ("count(*)", false)] {
            let text = format!(
                "with recursive n(i) as (select 1 union all select i from n) select {select} from n"
            );
            db.tester.timeout = Duration::from_millis(200);
            db.errs(&text, read_only, ErrorKind::Timeout);
            db.tester.timeout = Duration::MAX;
            assert_eq!(db.accepted("select count(*) from books", &[], read_only)["value"], 2);
        }
    });
}
