//! Lines are run by the real `sh`, and by bash in POSIX mode, which is `sh` on other systems.

use std::process::{Command, Output};

use proptest::prelude::*;
use uat_plugin_api::{Error, ErrorKind, Part};
use uat_shell::{Shell, line, quote};

/// A line with `§` for the value, and what it prints. `p` prints each argument in brackets.
const PLACES: &[(&str, &str)] = &[
    ("p §", "[§]"),
    ("p a§b §§", "[a§b][§§]"),
    ("p '§' 'a § b'", "[§][a § b]"),
    (r#"p "§" "a '§' \" b""#, "[§][a '§' \" b]"),
    (r#"p \'§ \"§ a#§"#, "['§][\"§][a#§]"),
    (r#"p \§ "\§" '\§'"#, r"[\§][\§][\§]"),
    (r#"p $§ "$§" $X§ "$X§" ${X}§"#, "[$§][$§][x§][x§][x§]"),
    ("p \\\n§ a\\\n§ $X\\\n§", "[§][a§][x§]"),
    ("v=§; p \"$v\"", "[§]"),
    ("p {a§} ~§", "[{a§}][~§]"),
    ("p §>&1", "[§]"),
    (r#"p "$(p § '§' "§")" § '§' "§""#, "[[§][§][§]][§][§][§]"),
    (r#"p "$(p "$(p ')' §)" §)§""#, "[[[)][§]][§]§]"),
    (r#"p "$( (p §); p §)§""#, "[[§][§]§]"),
    (r#"p "$(case a in b) ;; (c) ;; a) p §;; esac; p case §)§""#, "[[§][case][§]§]"),
    ("case § in §) p same;; *) p other;; esac", "[same]"),
    (r#"v=`p § '§' "§"`; p "$v" §"#, "[[§][§][§]][§]"),
    (r#"p "`p § '§' \"§\"`§""#, "[[§][§][§]§]"),
    (r#"v=`w=\`p §\`; p "\$w" \\\\§`; p "$v""#, r"[[[§]][\§]]"),
    (r#"p ${U:-§} ${U:-'§'} ${U:-"§"} §"#, "[§][§][§][§]"),
    (r#"p "${U:-§}" "${U:-'§'}" "${X:+"§"}""#, "[§]['§'][§]"),
    (r#"v=§-§; p "${v#§}" "${v%%'§'}""#, "[-§][§-]"),
    ("p $((1 << (2))) §", "[4][§]"),
    ("p a # it's §\np §", "[a][§]"),
    ("p \"$(p a # it's ) §\np §)\"", "[[a][§]]"),
    ("cat <<EOF\n§\n'§' \"§\" $X§ $(p §)\nEOF§\nEOF\np §", "§\n'§' \"§\" x§ [§]\nEOF§\n[§]"),
    ("cat <<'EOF'\n§\n$X `a` \\§ \\\nEOF\np §", "§\n$X `a` \\§ \\\n[§]"),
    ("cat <<-\"E F\"; p §\n\t§\n\tE F\np §", "§\n[§][§]"),
    ("cat <<\\A; cat <<'B'; cat <<C\n§\nA\n§\nB\n§\nC", "§\n§\n§\n"),
    ("p \"$(cat <<'EOF'\n§.\nEOF\n)\" §", "[§.][§]"),
];

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "'", "\"", "\\", "`", "$", ";", "&", "|", " ", "\t", "\n", "#", "*", "?", "!", "(", ")", "{",
    "}", "[", "]", "<", ">", "~", "=", ",", "-", "%", "/", "é", "2", "a", "root", "esac", "EOF",
    "UAT_END", "$X", "${uat_1}", "$(echo run)", "`echo run`", "\nEOF\n", "; echo run",
];

const PRELUDE: &str = "p() { printf '[%s]' \"$@\"; }; X=x; unset U\n";

fn parts(template: &str, value: &str) -> Vec<Part> {
    let parts = template.split('§').flat_map(|text| [Part::value(value), Part::text(text)]);
    parts.skip(1).collect()
}

fn fill(template: &str, value: &str) -> Result<String, Error> {
    line(&parts(template, value))
}

fn shell(words: &str) -> Shell {
    Shell::started_by(&words.split(' ').map(str::to_owned).collect::<Vec<_>>()).unwrap()
}

fn launched(shell: &Shell, template: &str, value: &str) -> Output {
    let launch = shell.launch(&parts(template, value)).unwrap();
    Command::new(&launch.argv[0]).args(&launch.argv[1..]).envs(launch.env).output().unwrap()
}

#[track_caller]
fn assert_launch_prints(words: &str, template: &str, printed: &str, value: &str) {
    let output = launched(&shell(words), &format!("{PRELUDE}{template}"), value);
    let expected = printed.replace('§', value);
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        expected,
        "{words}: {template}\n{output:?}"
    );
}

#[track_caller]
fn assert_prints(line: &str, expected: &str) {
    let script = format!("{PRELUDE}{line}");
    for shell in [&["sh"][..], &["bash", "--posix"]] {
        let output = Command::new(shell[0]).args(&shell[1..]).args(["-c", &script]).output();
        let output = output.expect("the shell starts");
        let printed = String::from_utf8_lossy(&output.stdout);
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert_eq!(printed, expected, "{shell:?} ran:\n{line}\n{complaint}");
    }
}

#[track_caller]
fn assert_arrives(template: &str, printed: &str, value: &str) {
    assert_prints(&fill(template, value).unwrap(), &printed.replace('§', value));
    for words in ["sh", "bash --posix", "bash"] {
        assert_launch_prints(words, template, printed, value);
    }
}

fn values() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..6).prop_map(|pieces| pieces.concat())
}

#[test]
fn awkward_values_arrive_intact_in_every_place() {
    for value in ["", "2", "a,b", "EOF", "esac", "root", "*", &PIECES.concat()] {
        for (template, printed) in PLACES {
            assert_arrives(template, printed, value);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_value_arrives_intact_in_any_sequence_of_places(
        places in prop::collection::vec(prop::sample::select(PLACES), 1..4),
        value in values(),
    ) {
        let (templates, printed): (Vec<_>, String) = places.into_iter().unzip();
        assert_arrives(&templates.join("\n"), &printed, &value);
    }

    #[test]
    fn any_text_is_quoted_as_one_word(text in values()) {
        assert_prints(&format!("p {}", quote(&text)), &format!("[{text}]"));
    }

    #[test]
    fn a_broken_line_is_written_or_refused(texts in prop::collection::vec(values(), 1..6)) {
        let parts = parts(&texts.join("§"), "a b");
        let bash = shell("bash");
        let errors = [line(&parts).err(), bash.launch(&parts).err(), bash.outline(&parts).err()];
        for error in errors.into_iter().flatten() {
            prop_assert_eq!(error.kind, ErrorKind::Invalid);
        }
    }
}

#[test]
fn ordinary_lines_stay_readable() {
    let filled = |template, value| fill(template, value).unwrap();
    assert_eq!(filled("serve --port § >§.log", "8080"), "serve --port 8080 >8080.log");
    assert_eq!(filled("echo $(cat §/pid)", "/tmp/w"), "echo $(cat /tmp/w/pid)");
    assert_eq!(filled("grep § \"§\" '§'", "a b"), "grep 'a b' \"a b\" 'a b'");
    assert_eq!(filled("echo $(cat §)", "a b"), "uat_1='a b'; echo $(cat \"${uat_1}\")");
    assert_eq!([quote("a=b,c"), quote(""), quote("it's")], ["a=b,c", "''", r"'it'\''s'"]);
}

#[test]
fn a_value_is_never_an_assignment_or_a_reserved_word() {
    for value in ["X=y", "if", "done"] {
        assert_prints(&fill("§ true; p $?", value).unwrap(), "[127]");
    }
}

#[test]
fn a_value_may_name_a_variable_or_be_an_integer_in_arithmetic() {
    assert_arrives("p ${§}", "[x]", "X");
    assert_arrives("p $((1-§))", "[3]", "-2");
    assert_arrives("p $((§ + 1))", "[11]", "010");
}

#[test]
fn a_value_is_refused_where_it_would_be_syntax() {
    let deep = "$(".repeat(100) + "§";
    for (template, value, cause) in [
        ("echo §", "a\0b", "NUL"),
        ("echo $((§))", "a[$(id)]", "integer"),
        ("echo ${§}", "X:-a", "names a variable"),
        ("echo ${X:§}", "1", "operators"),
        ("echo $'§'", "a", "`$'…'`"),
        ("cat <<§", "a", "delimiter"),
        (&deep, "a", "nests"),
    ] {
        let error = fill(template, value).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Invalid);
        assert!(error.message.contains(cause), "{template}: {error}");
    }
}

#[test]
fn no_value_is_in_the_arguments_of_a_launch_or_the_environment_of_its_children() {
    let names = ["p ${§}", "§=1 true", "for § in a; do :; done", "p $((§))"];
    for template in PLACES.iter().map(|(template, _)| *template).chain(names) {
        let launch = Shell::sh().launch(&parts(template, "7352918")).unwrap();
        assert!(!launch.argv.concat().contains("7352918"), "{:?}", launch.argv);
    }
    for template in [": §; env", ": ${§}; env"] {
        let output = launched(&Shell::sh(), template, "Hunter2");
        assert!(output.status.success());
        assert!(!String::from_utf8_lossy(&output.stdout).contains("Hunter2"));
    }
}

#[test]
fn a_launch_ends_and_complains_as_the_line_itself_does() {
    for template in [
        "§",
        "echo $0 $# §\n\n§; cd /§",
        "echo §; exit 3",
        ": §; kill -TERM $$",
        "echo ${U?§}",
        "cat <<EOF\n§",
    ] {
        let line = fill(template, "absent").unwrap();
        let plain = Command::new("/bin/sh").args(["-c", &line]).output().unwrap();
        assert_eq!(launched(&Shell::sh(), template, "absent"), plain, "{template}");
    }
}

#[test]
fn a_value_may_be_the_name_of_a_variable_or_function_or_a_descriptor() {
    assert_arrives("§=1 printenv §; A_§=2; p $A_name", "1\n[2]", "name");
    assert_arrives("for § in a; do p $name; done", "[a]", "name");
    assert_arrives("§() { p a; }; name", "[a]", "name");
    assert_arrives("p a >&§", "[a]", "1");
    assert_launch_prints("bash", "f() { echo §; }; export -f f; bash -c f", "§\n", "a");
}

#[test]
fn the_syntax_of_bash_keeps_a_value_a_value() {
    let template = r#"a=(§ b); p "${a[@]}"; cat <<< §; cat <(p §); [[ a == § ]] || p differs"#;
    for value in ["*", &PIECES.concat()] {
        assert_launch_prints("bash", template, "[§][b]§\n[§][differs]", value);
    }
    let template = "(( § << 1 == 6 )) && [[ § -eq 3 ]] && a[§]=b && p ${a[3]} $[§ + 1] §";
    assert_launch_prints("bash", template, "[b][4][3]", "3");
    for template in ["(( § ))", "[[ '§' -gt 1 ]]", "[[ 1 -eq § ]]", "a[§]=1", "a=([§]=1)", "p $[§]"]
    {
        let error = shell("bash").launch(&parts(template, "many")).unwrap_err();
        assert!(error.message.contains("integer"), "{template}: {error}");
    }
}

#[test]
fn a_failure_is_lost_only_where_a_later_line_overwrites_it() {
    let lost = |words, template| shell(words).outline(&parts(template, "")).unwrap().lost_failure;
    for (template, line) in [
        ("test 1 = 2\ntest 1 = 1", 1),
        ("# first\n\necho a\n§ 2>&1\n\n# last\nb\n", 4),
        ("a && echo fine\nb", 1),
        ("a |\n  b\nc", 2),
        ("cat <<EOF\n§\nEOF\nb", 1),
        ("v=$(a)\nb", 1),
        ("V=1 a\nb", 1),
        ("if a; then\n  b\nelse\n  echo\nfi\nc", 2),
        ("for v in 1 2; do\n  a\n  b\ndone", 2),
        ("(\n  a\n)\nb", 2),
        ("a\nset -e\nb", 1),
        ("set -u\na -e\nb", 2),
    ] {
        assert_eq!(lost("bash", template), Some(line), "{template}");
    }
    for template in [
        "a; b",
        "\na \\\n  --b\n\n# done\n",
        "a 'b\nc' \"d\ne\" $(f\n)",
        "cat <<EOF\na\nb\nEOF\n",
        "a &&\n  b && # why\n  c",
        "a ||\n  b",
        "set -euo pipefail\na\nb",
        "set -o errexit\na\nb",
        "set +e\na\nb",
        "trap 'exit 1' ERR\na\nb",
        "a || exit 1\nb || true\nc || { echo no; exit 1; }\nd",
        "a && exit 1\nb",
        "a\ntest $? = 2",
        "a &\nb",
        "v=§\nw=(1 2)\nn=$((1 + §))\nexport v\necho a >&2\nb",
        "if a\nthen\n  b\nelse\n  c\nfi",
        "while a\ndo\n  b\ndone <file",
        "case § in\n  a | b)\n    c\n    ;;\n  *) d ;;\nesac",
        "f() {\n  a\n}\nfunction g {\n  b\n}\nf",
        "{\n  a\n} &&\n(\n  b\n)",
    ] {
        assert_eq!(lost("bash", template), None, "{template}");
    }
    assert_eq!(lost("/usr/bin/env bash -eu", "a\nb"), None);
}
