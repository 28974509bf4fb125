use proptest::prelude::*;

use super::*;

fn rows(text: &str) -> Vec<Vec<String>> {
    parse(text).unwrap().rows
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = parse("name,age\nann,7\nbob,\n").unwrap();
    assert_eq!(clean.columns, ["name", "age"]);
    assert_eq!(clean.rows, [["ann", "7"], ["bob", ""]]);
    for text in [
        "name;age\nann;7\nbob;",
        "name\tage\nann\t7\nbob\t\n",
        "sep=;\nname;age\nann;7\nbob;\n",
        "\"name\",\"age\"\n\"ann\",\"7\"\n\"bob\",\"\"\n",
        "\n;\nname;age\n\nann;7\n;\n  \nbob;\n\n",
        "name, age\nann , 7\n \"bob\" ,\n",
        ",name,age,,\n,ann,7,,\n,bob,\n",
    ] {
        assert_eq!(parse(text).unwrap(), clean, "{text:?}");
    }
}

#[test]
fn a_cell_keeps_its_spaces_and_whatever_its_quotes_hold() {
    assert_eq!(
        rows("a,b\n x ,\"1,\"\"2\"\"\n3\"\n5\" nail,1;2"),
        [[" x ", "1,\"2\"\n3"], ["5\" nail", "1;2"]]
    );
    assert_eq!(rows("a,b\n\"\",\"\""), [["", ""]]);
}

#[test]
fn what_could_lose_or_shift_a_cell_is_an_error_with_its_line() {
    for (text, line, message) in [
        ("a,b\n1,\"2\n3,4\n", 2, "a cell opens with a double quote"),
        ("a,b\n\"1,2\n\"3\",4\n", 2, "a cell opens with a double quote"),
        ("a,b\n\"1\n1\",2\n3\n", 4, "this row has 1 of the 2 cells"),
        ("a,b\n1,2,50\n", 2, "cell 3 is in a column with no name"),
        ("Users\na,b\n1,2\n", 2, "cell 2 is in a column with no name"),
        ("a,first name\n1,2\n", 1, "the name of column 2 cannot name a variable"),
        ("a,a\n1,2\n", 1, "two columns are named `a`"),
        ("a,b\n1,2\na,b\n", 3, "this row repeats the names"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(error.line == line && error.message.starts_with(message), "{text:?}: {error:?}");
    }
}

proptest! {
    #[test]
    fn any_cells_come_back_from_their_quotes(cells in prop::collection::vec(["[c,;\" \n]*", "\\PC*"], 0..5)) {
        let quoted = |cell: &String| format!("\"{}\"", cell.replace('"', "\"\""));
        let lines = cells.iter().map(|[a, b]| format!("\n{},{}", quoted(a), quoted(b)));
        prop_assert_eq!(rows(&std::iter::once("a,b".into()).chain(lines).collect::<String>()), cells);
    }

    #[test]
    fn every_row_that_is_read_has_a_cell_for_each_column(text in "[ab,;\" \né]{0,30}") {
        let table = parse(&text).unwrap_or_default();
        prop_assert!(table.rows.iter().all(|row| row.len() == table.columns.len()));
    }
}
