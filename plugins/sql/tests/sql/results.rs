//! What is observed of rows and refusals.

use serde_json::{Value, json};
use uat_plugin_api::testing::Tester;
use uat_plugin_api::{ErrorKind, ReadOnly, Verifier};
use uat_sql::Sql;

use crate::fixture::on_both;

#[test]
fn it_promises_read_only_and_expects_a_row_and_no_error() {
    let description = Sql::describe();
    assert_eq!((&*description.name, description.read_only), ("sql", ReadOnly::Enforced));
    assert_eq!(description.implied, ["error not exists"]);
    assert_eq!(description.default, ["found == true"]);
}

#[test]
fn a_url_that_cannot_work_is_refused_without_repeating_it() {
    let urls = [
        "",
        "shop.db",
        "sqlite://",
        "sqlite::memory:",
        "sqlite+aiosqlite://",
        "file::memory:?cache=shared",
        "file:a?mode=memory",
        "sqlite://a.db?mode=rx",
        "prisma+postgres://127.0.0.1/?api_key=hunter2",
        "jdbc:oracle://127.0.0.1/b?password=hunter2",
        "mssql://a:hunter2@127.0.0.1/b",
        "mysql://a:hunter2/x@127.0.0.1/b",
        "mysql://a:hunter2",
        "mysql://127.0.0.1/b?password=a&hunter2",
        "mysql://a:hunter2@127.0.0.1/b?ssl-mode=verify",
        "mysql://a:hunter2@127.0.0.1/b?ssl-key=a.pem",
    ];
    for settings in urls.map(|url| json!({ "url": url })).into_iter().chain([json!({})]) {
        let error = Tester::<Sql>::open(&settings).err().expect("a refusal");
        assert_eq!(error.kind, ErrorKind::Invalid);
        assert!(error.message.contains("`url`") && !error.message.contains("hunter2"), "{error}");
    }
}

#[test]
fn rows_are_objects_and_a_table() {
    on_both(|db| {
        let seen = db.check("select id, title from books order by id", &[], true).unwrap();
        let rows = json!([{ "id": 1, "title": "Dune" }, { "id": 2, "title": "Emma" }]);
        assert_eq!(
            seen.json(),
            json!({ "rows": rows, "columns": ["id", "title"], "row_count": 2, "value": 1, "found": true })
        );
        assert_eq!(
            seen.evidence.output.unwrap(),
            "id | title\n---+------\n1  | Dune\n2  | Emma\n(2 rows)"
        );
    });
}

#[test]
fn no_row_has_no_value_while_a_null_cell_has_one() {
    on_both(|db| {
        assert_eq!(
            db.verify("select id from books where false"),
            json!({ "rows": [], "columns": ["id"], "row_count": 0, "found": false })
        );
        assert_eq!(db.verify("select null").get("value"), Some(&Value::Null));
    });
}

#[test]
fn false_zero_and_null_that_come_out_of_json_as_text_are_not_found() {
    on_both(|db| {
        let forms = if db.is_sqlite() {
            ["d -> 'a'", "cast(d ->> 'a' as text)", "cast(json_extract(d, '$.a') as text)"]
        } else {
            ["d::json ->> 'a'", "d::json #>> '{a}'", "JSON_EXTRACT_PATH_TEXT(d::json, 'a')"]
        };
        for (json, found) in [("false", false), ("0", false), ("null", false), ("10", true)] {
            for form in forms {
                let inner = format!(r#"select {form} as v from (select '{{"a":{json}}}' as d) t"#);
                let text = format!("with c as ({inner} where true) select v from c");
                assert_eq!(db.verify(&text)["found"], found, "{text}");
            }
        }
        let json = if db.is_sqlite() { r#"'{"a":"x"}'"# } else { r#"'{"a":"x"}'::json"# };
        for (text, found) in [
            ("select 'false'".to_owned(), false),
            ("select 'null'".to_owned(), true),
            ("select '0', '->>'".to_owned(), true),
            (format!("select '0' where ({json} ->> 'a') = 'x' order by {json} ->> 'a'"), true),
        ] {
            assert_eq!(db.verify(&text)["found"], found, "{text}");
        }
    });
}

#[test]
fn found_needs_a_row_whose_first_cell_is_not_zero_false_or_null() {
    on_both(|db| {
        for cells in ["0", "0.00", "false", "null", "0, 1"] {
            assert_eq!(db.verify(&format!("select {cells}"))["found"], false, "{cells}");
        }
        for cells in ["1", "-0.01", "true", "''", "'0'", "0 union all select 1"] {
            assert_eq!(db.verify(&format!("select {cells}"))["found"], true, "{cells}");
        }
    });
}

#[test]
fn columns_of_the_same_name_all_survive() {
    on_both(|db| {
        let seen = db.verify("select 1 as id, 2 as id, 3 as id_2, 4 as id");
        assert_eq!(seen["columns"], json!(["id", "id_3", "id_2", "id_4"]));
        assert_eq!(seen["rows"], json!([{ "id": 1, "id_3": 2, "id_2": 3, "id_4": 4 }]));
    });
}

#[test]
fn comments_and_a_trailing_semicolon_change_nothing() {
    on_both(|db| {
        let clean = db.verify("select count(*) as n from books");
        for text in [
            "select count(*) as n from books;",
            "select count(*) as n from books ;; -- done; really\r\n",
            "\u{feff}/* a; b */ -- c\r\nSELECT count(*) as n\r\nfrom books /* d */",
            "with all_books as (select * from books) select count(*) as n from all_books",
        ] {
            assert_eq!(db.verify(text), clean, "{text}");
        }
    });
}

#[test]
fn a_scenario_observes_its_last_statement() {
    on_both(|db| {
        let seen = db.scenario("select 9; insert into books values (3, 'a;b') returning title;");
        assert_eq!(seen["rows"], json!([{ "title": "a;b" }]));
        assert_eq!(db.scenario("update books set id = id + 10 where id < 3")["row_count"], 2);
        assert_eq!(db.scenario("create table other (id int)")["row_count"], 0);
    });
}

#[test]
fn a_refusal_is_observed_alone() {
    on_both(|db| {
        let seen = db.check("select * from boks", &[], true).unwrap().json();
        assert_eq!(seen.as_object().unwrap().keys().collect::<Vec<_>>(), ["error"]);
        assert!(seen["error"]["message"].as_str().unwrap().contains("boks"));

        let code = if db.is_sqlite() { "SQLITE_CONSTRAINT_UNIQUE" } else { "23505" };
        assert_eq!(db.refusal("insert into books values (3, 'Dune'); delete from books"), code);
        assert_eq!(db.book_count(), 2);
    });
}

#[test]
fn a_misspelt_name_in_double_quotes_is_not_a_string() {
    on_both(|db| {
        let seen = db.check(r#"select "titel" from books"#, &[], true).unwrap().json();
        assert!(seen["error"]["message"].as_str().unwrap().contains("titel"));
    });
}

#[test]
fn rows_past_the_limit_are_cut_but_counted() {
    on_both(|db| {
        db.limit_observations_to(2000);
        let text = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 5000)
                    select i / 5000 as last from n";
        let seen = db.check(text, &[], true).unwrap();
        assert!(seen.as_json().len() <= 2000);
        assert_eq!(seen.evidence.truncated, ["rows"]);
        let seen = seen.json();
        assert_eq!([&seen["row_count"], &seen["value"]], [5000, 0]);
        assert_eq!(seen["found"], true);
    });
}

#[test]
fn a_cell_past_the_limit_is_cut_and_a_smaller_one_is_shown_whole() {
    on_both(|db| {
        let long = [json!("x".repeat(200_000))];
        let output = db.check("select {{}} as t", &long, true).unwrap().evidence.output.unwrap();
        assert!(output.contains(long[0].as_str().unwrap()));

        db.limit_observations_to(2000);
        let seen = db.check("select {{}} as t", &long, true).unwrap();
        assert!(seen.as_json().len() <= 2000);
        assert_eq!(seen.evidence.truncated[..2], ["value", "rows"]);
        assert_eq!(db.book_count(), 2);
    });
}
