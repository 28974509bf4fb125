//! Placeholders and types on MariaDB.

use serde_json::{Value, json};
use uat_plugin_api::ErrorKind;

use crate::fixture::{AWKWARD, Db, pasted};

fn parsed(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

#[test]
fn a_value_stays_a_value_wherever_it_stands() {
    let mut db = Db::mysql();
    let text = format!("{AWKWARD} ` # */ \0 \r\n 🦀 \\");
    let value = [json!(text)];
    for sql in ["select {{}}", "select '{{}}'", "select \"{{}}\"", "select _utf8mb4'{{}}'"] {
        assert_eq!(db.value(sql, &value), text, "{sql}");
    }
    assert_eq!(db.value(r"select 'a\'\n''{{}}\%'", &value), format!("a'\n'{text}\\%"));
    db.accepted("set @v = {{}}", &value, false);
    assert_eq!(db.scenario("select @v")["value"], text);
    assert_eq!(db.value("select 1 # {{}}\n -- {{}}\n /* {{}} */", &vec![json!("\n,2*/"); 3]), 1);
    assert_eq!(db.value("select 5--{{}}", &[json!(-2)]), 3);
    assert_eq!(db.value("select date '{{}}'", &[json!("2024-02-29")]), "2024-02-29");
    assert_eq!(db.value("select id from books order by id desc limit {{}}", &[json!(1)]), 2);
    assert_eq!(db.value("select hex(x'{{}}')", &[json!("00ff")]), "00FF");
    let grouped = "select concat(title, {{}}) from books group by concat(title, {{}}) order by 1";
    assert_eq!(db.value(grouped, &[json!("!"), json!("!")]), "Dune!");

    let name = [json!("a`b; c")];
    db.accepted("create table `t_{{}}` (n int)", &name, false);
    assert_eq!(db.value("select count(*) from `t_a``b; c`", &[]), 0);
    for sql in [
        "select 1 /*!99999 '{{}}' */",
        "prepare s from '{{}}'",
        "select ?, {{}}",
        r"select '\{{}}'",
    ] {
        assert_eq!(db.check(sql, &value, false).unwrap_err().kind, ErrorKind::Invalid, "{sql}");
    }
}

#[test]
fn values_are_bound_and_not_written_into_the_statement() {
    let mut db = Db::mysql();
    let executions = "show session status like 'Com_stmt_execute'";
    let mut values = vec![json!(null); 9];
    values[7] = json!(true);
    let seen = db.accepted(&format!("select {}", ["{{}}"; 9].join(" is null, ")), &values, false);
    let cells: Vec<_> = seen["rows"][0].as_object().unwrap().values().cloned().collect();
    assert_eq!(json!(cells), json!([1, 1, 1, 1, 1, 1, 1, 0, null]));
    assert_eq!(db.scenario(executions)["rows"][0]["Value"], "1");
    for number in ["-9223372036854775808", "18446744073709551615", "123456789012345678901234.50"] {
        assert_eq!(db.value("select {{}}", &[parsed(number)]).to_string(), number);
    }
}

#[test]
fn half_a_value_is_not_left_in_a_message_where_no_mask_would_match_it() {
    let mut db = Db::mysql();
    let token = [json!(format!("sk_live_{}", "0123456789".repeat(19)))];
    db.accepted("insert into books values (3, {{}})", &token, false);
    for text in ["insert into books values (4, {{}})", "select from books where title = {{}}"] {
        let seen = db.check(text, &token, false).unwrap().json();
        let message = seen["error"]["message"].as_str().unwrap();
        assert!(message.contains("'…") && !message.contains("sk_live"), "{message}");
    }
    let seen = db.check("insert into books values (4, {{}})", &[json!("Dune")], false).unwrap();
    assert!(seen.as_json().contains("Duplicate entry 'Dune'"));
}

#[test]
fn text_that_the_session_would_read_otherwise_is_refused() {
    let mut db = Db::mysql();
    let value = [json!("a\\")];
    db.scenario("set sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'");
    assert_eq!(db.accepted("select {{}}, \"id\" from books", &value, false)["value"], "a\\");
    for (sql, cause) in [
        ("select \"{{}}\" from books", "ANSI_QUOTES"),
        ("set @v = {{}}", "NO_BACKSLASH_ESCAPES"),
        ("set names gbk; set @v = {{}}", "UTF-8"),
    ] {
        db.scenario("set sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'");
        assert!(db.check(sql, &value, false).unwrap_err().message.contains(cause), "{sql}");
    }
}

#[test]
fn each_type_has_a_form_that_finds_its_row_again() {
    let mut db = Db::mysql();
    let digits = "12345678901234567890123456789012345.123456789012345678901234567890";
    let types = [
        ("decimal(65, 30)", digits, digits),
        ("decimal(6, 2) zerofill", "0.5", "0.50"),
        ("bigint unsigned", "18446744073709551615", "18446744073709551615"),
        ("tinyint", "-128", "-128"),
        ("mediumint", "-8388608", "-8388608"),
        ("boolean", "true", "1"),
        ("bit(9)", "b'100000001'", "257"),
        ("double", "0.1e0 + 0.2e0", "0.30000000000000004"),
        ("year", "2024", "2024"),
        ("date", "'2024-02-29'", r#""2024-02-29""#),
        ("datetime(6)", "'2024-01-02 03:04:05.000060'", r#""2024-01-02T03:04:05.00006""#),
        ("datetime", "'2024-01-10'", r#""2024-01-10T00:00:00""#),
        ("timestamp(3) null", "'2024-01-02 03:04:05.6'", r#""2024-01-02T03:04:05.6+00:00""#),
        ("time(1)", "'-838:59:58.5'", r#""-838:59:58.5""#),
        ("enum('a', 'b')", "'b'", r#""b""#),
        ("text collate utf8mb4_bin", "'🦀'", r#""🦀""#),
        ("varchar(9) character set latin1", "'é'", r#""é""#),
    ];
    for (kind, literal, form) in types {
        db.scenario(&format!(
            "drop table if exists t; create table t (v {kind}); insert into t values ({literal})"
        ));
        let value = db.value("select v from t", &[]);
        assert_eq!(value.to_string(), form, "{kind}");
        assert_eq!(db.value("select count(*) from t where v = {{}}", &[value]), 1, "{kind}");
    }
}

#[test]
fn json_blobs_floats_and_time_zones_lose_nothing() {
    let mut db = Db::mysql();
    let document = parsed(r#"{"a": [9007199254740993, "é\n"]}"#);
    db.scenario("create table t (j json, b blob, f float, z bit, s timestamp null, n int)");
    let insert =
        "insert into t values ({{}}, x'4100ff', 1.2345678, 0, '2024-01-02 03:04:05', null)";
    db.accepted(insert, std::slice::from_ref(&document), false);
    let row = db.scenario("set time_zone = '+09:00'; select * from t")["rows"][0].clone();
    let expected = json!({
        "j": document, "b": "\\x4100ff", "f": 1.234_567_8, "z": 0,
        "s": "2024-01-02T12:04:05+09:00", "n": null,
    });
    assert_eq!(row, expected);
    let blob = [row["b"].clone()];
    assert_eq!(db.value("select count(*) from t where b = unhex(substr({{}}, 3))", &blob), 1);
    assert_eq!(db.value("select json_extract(j, '$.a[0]') from t", &[]), 9_007_199_254_740_993_u64);
    for text in ["select z from t", "select 0.00", "select 0e0", "select 1 = 2", "select n from t"]
    {
        assert_eq!(db.verify(text)["found"], false, "{text}");
    }
}

#[test]
fn the_pasted_line_does_what_the_check_did() {
    let mut db = Db::mysql();
    let value = [json!(format!("{AWKWARD}\r\n\\! echo // 🦀"))];
    let seen = db.check("select sha2({{}}, 256) as h", &value, true).unwrap();
    assert_eq!(pasted(&seen), format!("h\n{}\n", seen.json()["value"].as_str().unwrap()));
    let text =
        "drop procedure if exists p; create procedure p() begin select 7 as n; end; call p()";
    assert_eq!(pasted(&db.check(text, &[], false).unwrap()), "n\n7\n");
}

#[test]
fn a_bit_is_its_number_through_any_expression_or_else_an_error() {
    let mut db = Db::mysql();
    let forms = [
        "max(v)",
        "(select v from t)",
        "ifnull(v, v)",
        "coalesce(v, v)",
        "if(1, v, v)",
        "case when 1 then v end",
        "nullif(v, 2)",
        "greatest(v, v)",
        "first_value(v) over ()",
    ];
    let queries = forms.map(|it| format!("select {it} from t"));
    let others = ["select v from t union all select v from t", "select max(v) from t group by v"];
    for (width, number) in [(1, 0), (1, 1), (3, 5), (8, 1), (8, 49), (8, 200), (64, u64::MAX)] {
        db.scenario(&format!(
            "drop table if exists t; create table t (v bit({width})); insert into t values ({number})"
        ));
        assert_eq!(db.value("select v from t", &[]), number);
        for text in queries.iter().map(String::as_str).chain(others) {
            match db.check(text, &[], true) {
                Ok(seen) => assert_eq!(seen.json()["value"], number, "{text} of {width} bits"),
                // The byte of 49 is the digit 1.
                Err(error) => assert!(
                    width == 8 && number < 50 && error.message.contains("+ 0"),
                    "{text} of {width} bits: {error:?}"
                ),
            }
        }
    }
}

#[test]
fn a_result_that_was_cut_or_coerced_is_an_error_and_other_warnings_are_notes() {
    let mut db = Db::mysql();
    let numbers = "with recursive r(n) as (select 1 union all select n + 1 from r where n < 5000)";
    for (text, values) in [
        (format!("{numbers} select n from r where n = 4000"), vec![]),
        (format!("{numbers} select n from r where n / 0"), vec![]),
        ("select id from books where id = '{{}}'".into(), vec![json!("1f3a9c2e")]),
        ("select id from books where id = '1f3a9c2e'".into(), vec![]),
        ("select id from books where title = {{}}".into(), vec![json!(0)]),
        ("select 1 where now() > {{}}".into(), vec![json!("2024-01-02T03:04:05+09:00")]),
        ("select repeat('a', 2e9) is null".into(), vec![]),
    ] {
        for read_only in [true, false] {
            let error = db.check(&text, &values, read_only).unwrap_err();
            assert!(error.message.contains("cannot be judged (warning"), "{text}: {error:?}");
        }
    }
    let notes = |db: &mut Db, text| db.check(text, &[], false).unwrap().evidence.notes;
    assert_eq!(notes(&mut db, "select 1 / 0; select 1"), ["warning 1365: Division by 0"]);
    assert!(notes(&mut db, "select 1").is_empty());
    db.scenario("create table t (n tinyint)");
    assert!(notes(&mut db, "insert ignore into t values (999)")[0].contains("Out of range"));
}

#[test]
fn false_out_of_json_is_not_found() {
    let mut db = Db::mysql();
    for (json, found) in
        [("false", false), ("0", false), ("null", false), ("true", true), ("\"\"", true)]
    {
        for form in ["json_value({{}}, '$[0]')", "json_unquote(json_extract({{}}, '$[0]'))"] {
            let seen = db.accepted(&format!("select {form}"), &[json!(format!("[{json}]"))], true);
            assert_eq!(seen["found"], found, "{form} of {json}");
        }
    }
}
