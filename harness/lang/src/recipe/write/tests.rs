use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Writer, literal};
use crate::check::Template;
use crate::source::{self, Source};

fn read(writer: &Writer) -> Value {
    let source = Source::new(Path::new("a.toml"), "a.toml", writer.text());
    source::parse(&source).unwrap_or_else(|it| panic!("{it:?}\n{}", source.text)).to_json()
}

/// Rich in the characters that TOML and placeholders give a meaning.
fn text() -> impl Strategy<Value = String> {
    let pieces = "{{|}}|{|a|\\|\"|'|'''|#|.|=|[|]| |\n|\r|\t|\0|\x1b|\x7f|\u{85}|\u{2028}|\u{feff}";
    let special = prop::sample::select(pieces.split('|').map(String::from).collect::<Vec<_>>());
    let piece = prop_oneof![4 => special, 1 => any::<char>().prop_map(String::from)];
    vec(piece, 0..8).prop_map(|pieces| pieces.concat())
}

fn object(field: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    vec((text(), field), 0..4).prop_map(Value::from_iter)
}

fn value() -> impl Strategy<Value = Value> {
    let number = "-?[1-9][0-9]{0,30}(\\.[0-9]{1,20})?(e[+-][0-9]{1,3})?";
    let scalar = prop_oneof![
        3 => text().prop_map(Value::from),
        1 => any::<bool>().prop_map(Value::from),
        1 => number.prop_map(|digits| digits.parse::<Value>().unwrap()),
    ];
    scalar.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![vec(inner.clone(), 0..4).prop_map(Value::from), object(inner)]
    })
}

proptest! {
    #[test]
    fn what_is_written_reads_back_the_same(
        top in value(),
        table in object(value()),
        items in vec(object(value()), 1..3),
        name in text(),
        comment in text(),
    ) {
        let mut writer = Writer::default();
        writer.schema(&comment).comment(&comment).key("top", top.clone()).remark(&comment);
        writer.wrapped("wrapped", &top).table(&["tables", &name]).keys(&table);
        for item in &items {
            writer.gap().comment(&comment).item(&["arrays", &name]).keys(item);
        }
        let expected = json!({
            "top": top, "wrapped": top, "tables": { &name: table }, "arrays": { &name: items },
        });
        prop_assert_eq!(read(&writer), expected);
    }

    #[test]
    fn literal_text_never_becomes_a_placeholder(text in text()) {
        let read = read(Writer::default().key("text", literal(&text)));
        let template = Template::parse(read["text"].as_str().unwrap());
        prop_assert_eq!(template.as_literal(), Some(text.as_str()));
    }
}

#[test]
fn a_recipe_is_laid_out_as_a_person_would() {
    let mut flows = Writer::default();
    flows.item(&["flows", "log in"]).key("json", json!({ "a b": [1, null], "c": {} }));
    let mut recipe = Writer::default();
    recipe.schema("../recipe.json").comment("Two\nlines").gap().gap().key("id", "shop");
    recipe.item(&["steps"]).key("title", r#"Say "hi""#).remark("why");
    recipe.gap().comment("Read-only.").item(&["steps", "verify"]).key("text", "GET /{{id}}");
    let expected = r#"#:schema ../recipe.json
# Two lines

id = "shop"

[[steps]]
title = 'Say "hi"'  # why

# Read-only.
[[steps.verify]]
text = "GET /{{id}}"

[[flows."log in"]]
json = { "a b" = [1, "null"], c = {} }
"#;
    assert_eq!(recipe.append(flows).append(Writer::default()).text(), expected);
}
