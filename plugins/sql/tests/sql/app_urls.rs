//! The URLs that apps have in `DATABASE_URL`, written for drivers of their own.

use std::fs;

use serde_json::json;
use uat_plugin_api::ErrorKind;

use crate::fixture::{Db, SERVER, pasted};

#[test]
fn postgres_urls_of_other_drivers_reach_the_same_table_and_give_a_line_that_psql_takes() {
    SERVER.create_database("drivers");
    SERVER.psql(
        "drivers",
        r#"create table t as select 'in public' as a; create schema "My Shop";
           create table "My Shop".t as select 'in the shop' as a"#,
    );
    for (url, value) in [
        ("postgresql://uat@§/drivers?schema=public&connection_limit=5&pool_timeout=0", "in public"),
        ("postgresql://uat@§/drivers?schema=public&pgbouncer=true", "in public"),
        ("postgresql://uat@§/drivers?schema=My%20Shop&options=-c%20geqo%3Doff", "in the shop"),
        ("postgresql://uat@§/drivers?sslaccept=accept_invalid_certs&sslcert=ca.pem", "in public"),
        ("postgresql+psycopg://uat@§/drivers", "in public"),
        ("postgresql+asyncpg://uat@§/drivers?ssl=disable", "in public"),
        ("postgresql+psycopg2://uat@/drivers?host=§&host=§&options=-c+geqo%3Doff", "in public"),
        ("jdbc:postgresql://§/drivers?user=uat&reWriteBatchedInserts=true&ssl=false", "in public"),
        ("jdbc:postgresql://§/drivers?user=uat&currentSchema=%22My+Shop%22,public", "in the shop"),
        ("postgis://uat@§/drivers?pool=5&encoding=unicode", "in public"),
        ("postgres://uat@§/drivers?serverVersion=15&charset=utf8", "in public"),
        ("postgres://uat@§/drivers?search_path=%22My%20Shop%22&pool_max_conns=4", "in the shop"),
    ] {
        let mut db = Db::at(&url.replace('§', &format!("127.0.0.1:{}", SERVER.port())));
        let seen = db.check("select a from t", &[], true).unwrap();
        assert_eq!(seen.json()["value"], value, "{url}");
        assert!(pasted(&seen).contains(value), "{url}");

        db.scenario("select 1");
        db.tester.reset(None).unwrap();
        assert_eq!(db.scenario("select a from t")["value"], value, "{url}");
        db.errs("delete from t", true, ErrorKind::ReadOnly);
    }
}

#[test]
fn sqlite_urls_of_other_drivers_name_the_same_file_and_a_verify_never_writes_it() {
    let source = Db::sqlite();
    let content = fs::read(source.folder.path("shop.db")).unwrap();
    for url in [
        "file:./my%20shop.db",
        "file:my shop.db?connection_limit=1",
        "file:my%20shop.db?cache=shared&mode=rwc",
        "sqlite:my shop.db?mode=rwc",
        "sqlite://my shop.db?mode=rwc&_journal_mode=WAL",
        "sqlite+aiosqlite:///./my shop.db",
        "sqlite+pysqlite:///file:my%20shop.db?mode=rw&uri=true",
        "jdbc:sqlite:my shop.db",
    ] {
        let mut db = Db::at(url);
        db.errs("select 1", true, ErrorKind::Unavailable);
        assert_eq!(fs::read_dir(db.folder.root()).unwrap().count(), 0, "{url}");

        db.folder.write("my shop.db", &content);
        assert_eq!(db.book_count(), 2, "{url}");
        db.errs("delete from books", true, ErrorKind::ReadOnly);
        assert_eq!(fs::read(db.folder.path("my shop.db")).unwrap(), content, "{url}");
        assert_eq!(db.scenario("delete from books")["row_count"], 2, "{url}");
    }
    let path = source.folder.path("shop.db");
    for start in ["file:", "file://", "file://localhost", "sqlite:///", "sqlite+pysqlite:///"] {
        assert_eq!(Db::at(&format!("{start}{}", path.display())).book_count(), 2, "{start}");
    }
}

#[test]
fn a_mode_limits_what_a_scenario_may_do() {
    let source = Db::sqlite();
    let mut db = Db::at(&format!("file:{}?mode=ro", source.folder.path("shop.db").display()));
    assert_eq!(db.refusal("delete from books"), "SQLITE_READONLY");

    Db::at("file:shop.db?mode=rw").errs("create table t (a)", false, ErrorKind::Unavailable);
    assert_eq!(Db::at("file:shop.db?mode=rwc").with_books().book_count(), 2);
}

#[test]
fn a_prisma_path_starts_from_the_schemas_folder_and_is_never_guessed() {
    let content = fs::read(Db::sqlite().folder.path("shop.db")).unwrap();
    let mut db = Db::at("file:./dev.db");
    db.folder.write("prisma/schema.prisma", "");
    db.folder.write("prisma/dev.db", &content);
    assert_eq!(db.book_count(), 2);
    assert!(pasted(&db.check("select title from books", &[], true).unwrap()).contains("Dune"));

    db.folder.write("dev.db", &content);
    for read_only in [true, false] {
        assert!(db.errs("select 1", read_only, ErrorKind::Unavailable).message.contains("Prisma"));
    }
    fs::remove_file(db.folder.path("prisma/dev.db")).unwrap();
    assert_eq!(db.book_count(), 2);
}

#[test]
fn sqlalchemys_three_slashes_are_explained_when_they_name_no_file() {
    // Each path would, if taken as absolute, still lie in a folder of the test's own.
    let elsewhere = Db::sqlite();
    let absolute = elsewhere.folder.path("dev.db").display().to_string();
    let relative = absolute.trim_start_matches('/');

    let mut dotted = Db::at(&format!("sqlite:///./{relative}"));
    let mut plain = Db::at(&format!("sqlite:///{relative}"));
    let error = plain.errs("select 1", true, ErrorKind::Unavailable);
    assert!(!error.message.contains("SQLAlchemy"), "{error}");
    plain.folder.write(relative, "");

    for (db, advice) in [(&mut dotted, "sqlite://./"), (&mut plain, "sqlite://")] {
        for (text, read_only) in [("select 1", true), ("create table t (a)", false)] {
            let error = db.errs(text, read_only, ErrorKind::Unavailable);
            assert!(error.message.contains("SQLAlchemy"), "{error}");
            assert!(error.message.ends_with(&format!("{advice}{relative}")), "{error}");
        }
    }
    assert!(!elsewhere.folder.path("dev.db").exists());
    assert_eq!(
        Db::at(&format!("sqlite://{absolute}")).scenario("create table t (a)")["rows"],
        json!([])
    );
}
