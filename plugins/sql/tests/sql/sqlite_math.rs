//! The math functions give what those of the real sqlite3 give.

use std::process::Command;

use serde_json::{Value, json};

use crate::fixture::Db;

const UNARY: &str = "acos acosh asin asinh atan atanh ceil ceiling cos cosh degrees exp floor ln \
                     log log10 log2 radians sign sin sinh sqrt tan tanh trunc";
const ARGUMENTS: &str = "(0), (1), (-1), (2), (100), (0.5), (-0.5), (2.5), (-2.5), (1e-10), \
                         (1.000001), (1e300), (9007199254740993), (9e999), (-9e999), (null), \
                         ('2.5'), (' 7 '), ('1e2'), ('3 apples'), (''), (x'31')";

/// What sqlite3 prints for `sql`, on the verifier's file.
fn sqlite3(db: &Db, sql: &str) -> String {
    let mut command = Command::new("sqlite3");
    let output = command.arg(db.folder.path("shop.db")).arg(sql).output().unwrap();
    assert!(output.status.success(), "{sql}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Versions of SQLite differ in a real's last digits.
fn agree(ours: &str, theirs: &str) -> bool {
    let real = |text: &str| text.strip_prefix("real ")?.parse::<f64>().ok();
    let near = |(a, b): (f64, f64)| a.total_cmp(&b).is_eq() || (a - b).abs() <= a.abs() * 1e-13;
    ours == theirs || real(ours).zip(real(theirs)).is_some_and(near)
}

#[test]
fn each_function_agrees_with_sqlite3_on_numbers_text_and_null() {
    let mut db = Db::sqlite();
    db.scenario(&format!("create table n (x); insert into n values {ARGUMENTS}"));
    let unary = UNARY.split(' ').map(|name| (format!("{name}(a.x)"), "b.rowid = 1"));
    let binary = ["atan2", "mod", "pow", "power"].map(|name| (format!("{name}(a.x, b.x)"), "true"));
    // Older versions take no base below 1, and read any second argument as a number.
    let log = (
        "log(a.x, b.x)".into(),
        "a.x not between 0.0 and 1 and typeof(b.x) < 'text' and typeof(b.x) > 'blob'",
    );
    for (call, condition) in unary.chain(binary).chain([log, ("pi()".into(), "b.rowid = 1")]) {
        let sql = format!(
            "select typeof({call}) || ' ' || ifnull({call}, '') as result \
             from n a, n b where {condition} order by a.rowid, b.rowid"
        );
        let (ours, theirs) = (db.verify(&sql)["rows"].take(), sqlite3(&db, &sql));
        let ours: Vec<Value> = serde_json::from_value(ours).unwrap();
        assert!(ours.len() >= 22 && ours.len() == theirs.lines().count(), "{call}");
        for (row, (ours, theirs)) in ours.iter().zip(theirs.lines()).enumerate() {
            let ours = ours["result"].as_str().unwrap();
            assert!(agree(ours, theirs), "{call}, row {row}: {ours}, and sqlite3 has {theirs}");
        }
    }
    assert_eq!(db.value("select log(0.5, 4)", &[]), -2.0);
    assert_eq!(db.value("select log(1, 4)", &[]), Value::Null);
}

#[test]
fn a_view_an_index_and_a_generated_column_may_use_them() {
    let mut db = Db::sqlite();
    sqlite3(
        &db,
        "create table prices (price, root as (sqrt(price)) check (pow(price, 2) < 100));
         create index by_ceiling on prices (ceil(price));
         create view whole as select floor(price) as whole, root from prices;
         insert into prices values (6.25)",
    );
    db.scenario("insert into prices values (2.25)");
    assert_eq!(
        db.verify("select * from whole order by 1")["rows"],
        json!([{ "whole": 2.0, "root": 1.5 }, { "whole": 6.0, "root": 2.5 }])
    );
    assert_eq!(sqlite3(&db, "pragma integrity_check"), "ok\n");
}
