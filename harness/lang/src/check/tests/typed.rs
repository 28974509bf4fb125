//! A name that a verifier's types rule out does not pass for absent.

use serde_json::json;

use super::{judge, whole};
use crate::check::Observed;

fn miss(source: &str) -> Option<String> {
    let value =
        json!({ "book": { "title": "a", "shops": {}, "extra": {} }, "books": [{}], "none": [] });
    let field_types = serde_json::from_value(json!({
        "$": { "book": "Book", "books": "Books", "none": "Books", "author": "Person", "*": "any" },
        "Books": { "[]": "Book" },
        "Book": { "title": "text", "sequel": "Book", "by": "Person", "shops": "Shops", "extra": "any" },
        "Shops": { "*": "Person" },
        "Person": { "surname": "text", "heir": "Person" },
        "text": {},
    }))
    .unwrap();
    let observed = Observed { field_types: &field_types, ..whole(&value) };
    judge(source, observed, None).miss.map(|it| it.seen)
}

#[test]
fn a_name_that_its_type_lacks_fails_whatever_the_values_are() {
    for (source, said) in [
        ("book.password not exists", "the type Book has no field \"password\", only by, extra"),
        ("book.surname not exists", "the type Book has no"),
        ("book.sequel.sequel.by.sirnane not exists", "did you mean \"surname\"?"),
        ("book.shops.york.title not exists", "the type Person has no"),
        ("book.sequel.title.first_word not exists", "the type text has no"),
        ("author..title not exists", "the type Person, at any depth, has no"),
        ("none[*].titel not exists", "did you mean \"title\"?"),
        ("none[0]['title', 'x'] not exists", "no field \"x\""),
        ("none.title not exists", "`[*]` looks into its items"),
        ("books[?@.x] is empty", "no field \"x\""),
        ("books[?!@.title || $.book.x == 1] length == 1", "no field \"x\""),
        ("books first.x not exists", "no field \"x\""),
        ("books[*] last.by.x not exists", "no field \"x\""),
    ] {
        assert!(miss(source).is_some_and(|it| it.contains(said)), "{source}: {:?}", miss(source));
    }
}

#[test]
fn a_name_that_could_be_there_is_absent() {
    for source in [
        "book.sequel.by.heir.surname not exists",
        "book.shops.york not exists",
        "book.extra.any.thing not exists",
        "book..password not exists",
        "author..surname not exists",
        "books first.by not exists",
        "books[?@.sequel] is empty",
        "other.name not exists",
        "book keys not contains 'password'",
    ] {
        assert_eq!(miss(source), None, "{source}");
    }
}
