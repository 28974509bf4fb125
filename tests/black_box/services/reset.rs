//! `reset = true` puts the data back while the app keeps its connection.

use uat_tests::{Postgres, Sandbox};

use super::{
    OneStep, POSTGRES, POSTGRES_URL, SQLITE_URL, app_on, app_sees, check, fixture, project, recipe,
};

fn on_postgres() -> Sandbox {
    app_on(
        POSTGRES_URL,
        &format!("reset = true\nenv.SCHEMA = 'create table t (n int)'\n{POSTGRES}"),
    )
}

fn on_sqlite() -> Sandbox {
    app_on(SQLITE_URL, "reset = true\nenv.SCHEMA = 'create table t (n int)'")
}

fn add(number: u32) -> String {
    app_sees(&format!("insert into t values ({number})"), "")
}

fn total_is(total: u32) -> String {
    app_sees("select coalesce(sum(n), 0) from t", &total.to_string())
}

#[test]
fn postgres_is_restored_with_foreign_keys_sequences_schemas_and_triggers() {
    let schema = r#"create schema "o'dd"; create type mood as enum ('ok');
create table "o'dd"."A b" (id int generated always as identity primary key, twice int generated always as (id * 2) stored, m mood, f float8, b int);
create table b (id serial primary key, a int references "o'dd"."A b" on delete cascade);
alter table "o'dd"."A b" add foreign key (b) references b;
create table part (n int) partition by list (n); create table part1 partition of part default;
create table audit (n serial);
create function note() returns trigger language plpgsql as 'begin insert into audit default values; return null; end';
create trigger usual after insert or delete on b for each row execute function note();
create trigger stubborn after insert or delete on b for each row execute function note();
alter table b enable always trigger stubborn;
insert into "o'dd"."A b" (m, f) values ('ok', 0.1::float8 + 0.2); insert into b (a) values (1); update "o'dd"."A b" set b = 1;
insert into part values (1); create materialized view m as select count(*) from b; select lo_from_bytea(42, 'x')"#;
    let state = r#"select concat_ws(' ', (select string_agg(a::text, '') from "o'dd"."A b" a), (select count(*) from b),
(select count(*) from audit), (select sum(n) from part), (table m), lo_get(42) = 'x', nextval('b_id_seq'))"#;
    let change = r#"insert into b (a) values (1); update "o'dd"."A b" set f = 0; insert into "o'dd"."A b" default values;
truncate part; refresh materialized view m; select from lo_put(42, 0, 'y');
create table if not exists late (n serial); insert into late default values"#;
    let story = [
        app_sees(state, "(1,2,ok,0.30000000000000004,1) 1 2 1 1 t 2"),
        app_sees(&format!("set client_min_messages = error; {change}"), ""),
        app_sees("select (select sum(n) from late), count(*) from audit", "1|4"),
        check("sql", "begin; delete from part; update b set a = 1", &[]),
    ];
    let setup = fixture("setup", &[app_sees(schema, "42")]);
    on_postgres()
        .file("recipes/r.toml", recipe("r", &setup, &[], &[&story, &story, &story]))
        .uat(&["run"])
        .exits(0);
}

#[test]
fn stories_start_from_their_setups_and_linked_recipes_keep_each_others_data() {
    for project in [on_postgres(), on_sqlite()] {
        let config = fixture("setup", &[add(1)]) + &project.read("uat.toml");
        let keys =
            fixture("setup", &[total_is(1), add(10)]) + &fixture("teardown", &[total_is(111)]);
        let story = [total_is(11), add(5000)];
        let alone = [total_is(1), add(7000)];
        let project = project
            .file("uat.toml", config)
            .file(
                "recipes/a.toml",
                recipe("a", &keys, &[&[add(100)], &[total_is(111)]], &[&story, &story]),
            )
            .file("recipes/b.toml", recipe("b", "", &[&alone], &[&alone, &alone]))
            .file("recipes/c.toml", recipe("c", "after = ['a']", &[], &[&[total_is(111), add(2)]]))
            .file("recipes/d.toml", recipe("d", "after = ['c']", &[&[total_is(113)]], &[]))
            .file("recipes/e.toml", recipe("e", "", &[&alone], &[]));
        project.uat(&["run"]).exits(0);
        let ran = project.uat(&["run", "--jobs", "2"]).exits(0);
        assert!(ran.out.join("app.2.log").exists());
    }
}

#[test]
fn sqlite_in_wal_mode_gets_its_sequences_back_and_a_later_file_is_emptied() {
    let setup = [
        app_sees("pragma journal_mode = wal", "wal"),
        app_sees("create table s (id integer primary key autoincrement)", ""),
    ];
    let story = [
        app_sees("insert into s default values returning id", "1"),
        check(
            "sql",
            "create table if not exists late (n); insert into late values (1); select count(*) from late",
            &["value == 1"],
        ),
    ];
    let project = on_sqlite();
    let config =
        project.read("uat.toml") + "\n[verifiers.sql]\nurl = 'sqlite://{{workdir}}/late.db'";
    let recipe = recipe("r", &fixture("setup", &setup), &[], &[&story, &story]);
    project.file("uat.toml", config).file("recipes/r.toml", recipe).uat(&["run"]).exits(0);
}

#[test]
fn redis_gets_every_key_of_every_database_back() {
    let redis = |text: &str, expect: &[&str]| check("redis", text, expect);
    let setup = [
        redis("SET a 1 EX 1000", &[]),
        redis("SELECT 3", &[]),
        redis("HSET h k v", &[]),
        redis("SELECT 0", &[]),
    ];
    let story = [
        redis("INCR a", &["value == 2"]),
        redis("TTL a", &["value > 0"]),
        redis("SETNX new 1", &["value == 1"]),
        redis("SELECT 3", &[]),
        redis("HDEL h k", &["value == 1"]),
    ];
    let recipe = recipe("r", &fixture("setup", &setup), &[], &[&story, &story]);
    project("[app]\nreset = true\n[services.cache]\nuse = 'redis'")
        .file("recipes/r.toml", recipe)
        .uat(&["run"])
        .exits(0);
}

#[test]
fn a_database_that_uat_did_not_make_is_never_touched() {
    let server = Postgres::start();
    let config = format!(
        "[app]\nreset = true\nprepare = 'ln -s \"$PWD/own.db\" {{{{workdir}}}}/own.db; ln -s \"$PWD\" {{{{workdir}}}}/project'
{POSTGRES}[verifiers.sql]\nurl = '{}'\n[verifiers.file]\nplugin = 'sql'\nurl = 'sqlite://own.db'",
        server.url()
    );
    let write =
        "create table if not exists t (n int); insert into t values (1); select count(*) from t";
    let story = |count: u32| {
        ["sql", "file"].map(|kind| check(kind, write, &[&format!("value == {count}")]))
    };
    let project = project(&config).env("PGPORT", &server.port().to_string());
    project
        .file("recipes/r.toml", recipe("r", "", &[], &[&story(1), &story(2), &story(3)]))
        .uat(&["run"])
        .exits(0);
    assert_eq!(server.psql("postgres", "select count(*) from t"), "3");
}

#[test]
fn a_hard_link_to_a_database_is_refused() {
    let setup = fixture(
        "setup",
        &[check("sql", "create table t (n)", &[]), check("command", "ln own.db {{workdir}}", &[])],
    );
    let project =
        project(&format!("{setup}[app]\nreset = true\n[verifiers.sql]\nurl = 'sqlite://own.db'"));
    project
        .step(&[check("sql", "select 1", &["value == 1"])])
        .uat(&["run"])
        .exits(3)
        .says("own.db is a hard link");
}

#[test]
fn a_reset_that_cannot_be_made_blocks_the_rest_and_says_why() {
    let first = [app_sees("insert into t values (1); begin; update t set n = 2", "")];
    let ran = on_postgres()
        .file("recipes/r.toml", recipe("r", "", &[], &[&first, &[total_is(0)]]))
        .uat(&["run"]);
    let ran = ran.exits(3).says("the app has left a transaction open after `update t set n = 2");
    assert_eq!(ran.outcomes()[..2], ["r-0 pass", "r-1 skip BLOCKED"]);
}

#[test]
fn chaos_resets_in_place_of_restarts_unless_the_app_keeps_state_elsewhere() {
    let starts = |more: &str| {
        let more = format!("env.SCHEMA = 'create table users (name text unique)'\n{more}");
        let write = "{ kind = 'http', text = 'POST /users', json = { age = 30 }, expect = ['status == 201'] }";
        let project = app_on(SQLITE_URL, &more).step(&[write.to_owned()]);
        let ran = project.uat(&["chaos", "--max", "6"]).exits(0);
        ran.read("app.log").lines().filter(|it| *it == "listening").count()
    };
    assert_eq!(starts("reset = true"), 1);
    assert!(starts("reset = true\nenv.REMEMBERS = 1") > 3);
}

#[test]
fn a_teardown_after_a_failed_setup_finds_what_that_setup_left() {
    let keys = fixture("setup", &[add(4), total_is(0)]) + &fixture("teardown", &[total_is(4)]);
    let recipe = recipe("r", &keys, &[&[add(1)]], &[&[add(2)]]);
    let ran = on_sqlite().file("recipes/r.toml", recipe).uat(&["run"]).exits(1);
    assert_eq!(ran.case("r/teardown")["verdict"], "pass");
}
