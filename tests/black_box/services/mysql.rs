//! `use = "mysql"` starts the machine's own MariaDB, and `reset` puts its data back.

use uat_tests::{Mysql, Sandbox};

use super::{OneStep, app_on, app_sees, check, fixture, project, recipe};

pub fn service(name: &str) -> String {
    let server = Mysql::server();
    let bin = server.parent().filter(|_| !Mysql::is_mariadb());
    let bin = bin.map_or_else(String::new, |it| format!("bin = '{}'\n", it.display()));
    format!("[services.{name}]\nuse = 'mysql'\n{bin}")
}

fn with_reset() -> Sandbox {
    app_on("{{services.db.url}}", &format!("reset = true\n{}", service("db")))
}

fn sql(text: &str, expect: &[&str]) -> String {
    check("sql", text, expect)
}

#[test]
fn the_app_and_the_checks_meet_in_the_one_database_which_outlives_a_kill() {
    let settings = "database = 'my-shop'\nuser = 'Ann'\nconfig.max-connections = 17";
    let checks = [
        app_sees("create table t as select 7 as n", ""),
        check("service", "kill db", &[]),
        check("service", "start db", &[]),
        sql("select n from t", &["value == 7"]),
        check(
            "db",
            "select concat(database(), current_user(), @@max_connections)",
            &["value == 'my-shopAnn@%17'"],
        ),
        check("command", "echo {{services.db.password}} | tee password", &["exit_code == 0"]),
        check(
            "command",
            "mariadb --no-defaults -S {{services.db.socket}} -uroot -e 'select 1'",
            &["exit_code == 1", "stderr contains 'Access denied'"],
        ),
    ];
    let project = app_on("{{services.db.url}}", &(service("db") + settings)).step(&checks);
    let ran = project.uat(&["run"]).exits(0);
    let password = project.read("password");
    assert_eq!(password.trim().len(), 32);
    for file in ["run.json", "transcript.md", "db.log"] {
        assert!(!ran.read(file).contains(password.trim()), "{file}");
    }
}

#[test]
fn the_server_cannot_be_told_to_listen_elsewhere_or_to_let_anybody_in() {
    for option in ["bind-address", "loose_bind", "skip_grant_tables", "datadir"] {
        let project = project(&format!("{}config.{option} = '1'", service("db")));
        let ran = project.step(&[sql("select 1", &[])]).uat(&["lint"]);
        ran.exits(2).says(&format!("`config` cannot set `{option}`"));
    }
}

#[test]
fn mysql_is_restored_with_foreign_keys_counters_triggers_and_every_type() {
    let schema = r"create database `o``dd`;
create table `o``dd`.`A b` (id int auto_increment primary key, twice int as (f * 2), f float, d double, j json, e enum('2', '1'),
  s set('a', 'b'), bits bit(64), y year, l varchar(9) character set latin1, u text, raw blob, t timestamp(6) null, g geometry,
  seen datetime(6) default now(6) on update now(6), hidden int invisible default 4);
create table b (id serial, a int, foreign key (a) references `o``dd`.`A b` (id) on delete cascade);
create table audit (note text) engine = MyISAM;
create trigger later after insert on b for each row insert into audit values ('it\'s');
create trigger sooner after insert on b for each row precedes later begin insert into audit values ('é'); end;
create trigger stubborn before delete on b for each row signal sqlstate '45000';
insert into `o``dd`.`A b` (f, d, j, e, s, bits, y, l, u, raw, t, g, hidden) values (1.2345678, 0.1e0 + 0.2e0,
  json_object('a', '🦀'), '1', 'a,b', ~0, 0, 'é', 'it''s \\ 🦀', x'00ff275c', '2024-01-02 03:04:05.6', point(1, 2), 5);
insert into `o``dd`.`A b` (id) values (7); update `o``dd`.`A b` set id = 0 where id = 7;
insert into b (a) values (1)";
    let state = "select *, hidden from `o``dd`.`A b` order by id";
    let keep = format!("{{ kind = 'sql', text = {state:?}, capture = {{ before = 'rows' }} }}");
    let story = [
        sql(state, &["rows == {{before}}", "row_count == 2"]),
        app_sees("insert into b (a) values (1); select last_insert_id()", "2"),
        sql("select group_concat(note) from audit", &["value == \"é,it's,é,it's\""]),
        sql("delete from b", &["error.code == '45000'"]),
        app_sees("update `o``dd`.`A b` set f = 0, u = null, hidden = 6", ""),
        app_sees("create table if not exists late (n serial); insert into late () values ()", ""),
        app_sees("select sum(n) from late", "1"),
        sql("begin; update b set a = 0", &[]),
    ];
    let setup = fixture("setup", &[sql(schema, &[]), keep]);
    let recipe = recipe("r", &setup, &[], &[&story, &story, &story]);
    with_reset().file("recipes/r.toml", recipe).uat(&["run"]).exits(0);
}

#[test]
fn a_mariadb_sequence_goes_on_from_where_the_setup_left_it() {
    let setup = fixture("setup", &[sql("create sequence s; select nextval(s)", &["value == 1"])]);
    let story = [app_sees("select nextval(s)", "2")];
    let project = app_on("{{services.db.url}}", "reset = true\n[services.db]\nuse = 'mysql'");
    let recipe = recipe("r", &setup, &[], &[&story, &story]);
    project.file("recipes/r.toml", recipe).uat(&["run"]).exits(0);
}

#[test]
fn a_reset_that_cannot_be_made_says_why_and_blocks_the_rest() {
    let setup = fixture("setup", &[sql("create table t as select 1 as n", &[])]);
    for (harm, cause) in [
        ("alter table t add m int, drop n", "the column `n` of `app`.`t` has been dropped"),
        ("delete from t; alter table t add check (n > 1)", "`app`.`t` cannot be restored"),
        ("drop table t", "`app`.`t` has been dropped"),
        ("insert into t values (2); begin; delete from t", "left a transaction open"),
    ] {
        let story = [app_sees(harm, "")];
        let recipe = recipe("r", &setup, &[], &[&story, &story]);
        with_reset().file("recipes/r.toml", recipe).uat(&["run"]).exits(3).says(cause);
    }
}
