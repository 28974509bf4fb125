//! A verifier on a database of a test's own, which holds two books.

use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use uat_plugin_api::testing::Tester;
use uat_plugin_api::{Context, Error, ErrorKind, Observation, Part};
use uat_sql::Sql;
use uat_tests::{Mysql, Postgres, Sandbox};

/// Both kinds of quote, and whatever else might be taken for syntax.
pub const AWKWARD: &str = "it's \"x\"; -- & $(true) $$ /* ? $1 \\' é\nline two";

/// The server that tests share, each in a database of its own.
pub static SERVER: LazyLock<Postgres> = LazyLock::new(Postgres::start);

pub static MYSQL: LazyLock<Mysql> = LazyLock::new(|| Mysql::start(None));

pub struct Db {
    pub tester: Tester<Sql>,
    pub folder: Sandbox,
    pub url: String,
}

/// Runs `test` on each kind of database.
pub fn on_both(test: impl Fn(&mut Db)) {
    test(&mut Db::sqlite());
    test(&mut Db::postgres());
}

impl Db {
    /// A verifier on `url`, whose root is a fresh folder.
    pub fn at(url: &str) -> Self {
        let folder = Sandbox::new();
        let mut context = Context::default();
        context.root = folder.root().into();
        let tester = Tester::open_in(&json!({ "url": url }), context).unwrap();
        Self { tester, folder, url: url.into() }
    }

    pub fn sqlite() -> Self {
        Self::at("sqlite://shop.db").with_books()
    }

    pub fn postgres() -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("shop_{}", COUNT.fetch_add(1, Ordering::Relaxed));
        Self::at(&SERVER.create_database(&name)).with_books()
    }

    pub fn mysql() -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("shop_{}", COUNT.fetch_add(1, Ordering::Relaxed));
        MYSQL.run(&format!("create database {name}"));
        let mut db = Self::at(&MYSQL.url("root", &name));
        db.scenario(
            "create table books (id bigint primary key, title varchar(200) not null unique);
             insert into books values (1, 'Dune'), (2, 'Emma')",
        );
        db
    }

    pub fn with_books(mut self) -> Self {
        self.scenario(
            "create table books (id bigint primary key, title text not null unique);
             insert into books values (1, 'Dune'), (2, 'Emma')",
        );
        self
    }

    pub fn is_sqlite(&self) -> bool {
        self.url.starts_with("sqlite")
    }

    /// Makes a check. Each `{{}}` in `text` is a placeholder for the next of `values`.
    pub fn check(
        &mut self,
        text: &str,
        values: &[Value],
        read_only: bool,
    ) -> Result<Observation, Error> {
        let mut values = values.iter().cloned();
        let mut parts = Vec::new();
        for piece in text.split("{{}}") {
            if !parts.is_empty() {
                parts.push(Part::value(values.next().expect("a value for each placeholder")));
            }
            parts.push(Part::text(piece));
        }
        self.tester.observe(parts, &json!({}), read_only)
    }

    /// The observation of a check that the database must accept.
    #[track_caller]
    pub fn accepted(&mut self, text: &str, values: &[Value], read_only: bool) -> Value {
        let seen = self.check(text, values, read_only).unwrap().json();
        assert!(seen.get("error").is_none(), "{text} on {}: {seen}", self.url);
        seen
    }

    #[track_caller]
    pub fn scenario(&mut self, text: &str) -> Value {
        self.accepted(text, &[], false)
    }

    #[track_caller]
    pub fn verify(&mut self, text: &str) -> Value {
        self.accepted(text, &[], true)
    }

    /// The first cell of a verify.
    #[track_caller]
    pub fn value(&mut self, text: &str, values: &[Value]) -> Value {
        self.accepted(text, values, true).get("value").expect("a row").clone()
    }

    /// The code with which the database refuses a scenario.
    #[track_caller]
    pub fn refusal(&mut self, text: &str) -> Value {
        self.check(text, &[], false).unwrap().json()["error"]["code"].clone()
    }

    /// The error of a check that must give no observation.
    #[track_caller]
    pub fn errs(&mut self, text: &str, read_only: bool, kind: ErrorKind) -> Error {
        let error = self.check(text, &[], read_only).expect_err(text);
        assert_eq!(error.kind, kind, "{text} on {}: {error}", self.url);
        error
    }

    #[track_caller]
    pub fn book_count(&mut self) -> Value {
        self.value("select count(*) from books", &[])
    }

    pub fn limit_observations_to(&mut self, bytes: usize) {
        self.tester.context.observation_limit = bytes;
        self.tester.reset(None).unwrap();
    }
}

/// What a check's command prints when it is pasted into a shell.
#[track_caller]
pub fn pasted(observation: &Observation) -> String {
    let line = observation.evidence.command.as_deref().unwrap();
    let output = Command::new("sh").args(["-c", line]).output().unwrap();
    assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
