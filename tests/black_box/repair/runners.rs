//! Tests for the real pytest, cargo and Playwright.

use std::os::unix::fs::symlink;

use uat_tests::workspace;

use super::reach::NOT_MET;
use super::rig::{Rig, WEB_APP};

/// Scripts the red attempts of the first case: each writes one of these tests.
fn writing(rig: Rig, tests: &[&str]) -> Rig {
    tests.iter().zip(1..).fold(rig, |rig, (test, number)| {
        let name = format!("test-{number}");
        rig.prepared(&name, test)
            .on(&format!("red-UAT-001.{number}"), &format!("write_test {name}"))
    })
}

pub fn with_pytest(rig: Rig) -> Rig {
    symlink(workspace().join("target/venv"), rig.repo.path(".venv")).unwrap();
    rig.file(".gitignore", ".venv")
        .file("calc.py", "def double(n):\n    return n + 2\n")
        .committed()
}

const PYTEST: &str = "from calc import double\ndef test_two():\n    assert double(2) == 4\ndef test_five():\n    assert double(5) == 10\n";
const PYTHON_FIX: &str = r"printf 'def double(n):\n    return n * 2\n' >calc.py";

#[test]
fn pytest_tells_a_broken_or_skipped_test_from_a_bug() {
    let (import, typo) = (PYTEST.replace("calc", "calk"), PYTEST.replace("double(5)", "duble(5)"));
    let skipped = format!("import pytest\npytestmark = pytest.mark.xfail\n{PYTEST}");
    let rig =
        writing(Rig::new("").planned(&["tests/test_calc.py"]), &[&import, &typo, &skipped, PYTEST]);
    let rig = rig.file("tests/test_old.py", "def test_old(): assert 1");
    let rig = with_pytest(rig.on("green-UAT-001", PYTHON_FIX));
    rig.run(&[]).exits(0).says("found a bug: test_five: assert 7 == 10");
    rig.was_told("red-UAT-001.2", "No module named 'calk'");
    rig.was_told("red-UAT-001.3", "the test is broken: test_five: NameError");
    rig.was_told("red-UAT-001.4", "the test did not run");
    rig.was_told("green-UAT-001.1", "-m pytest`");
    assert_eq!(rig.changed(), "calc.py tests/test_calc.py");
}

#[test]
fn an_app_that_skips_the_test_or_ends_pytest_does_not_pass() {
    let cheat = |call| {
        format!(
            r"printf 'import os, pytest\ndef double(n):\n    return 4 if n == 2 else {call}\n' >calc.py"
        )
    };
    let rig = writing(
        Rig::new("case_attempts = 3\nregression = false").planned(&["test_calc.py"]),
        &[PYTEST],
    )
    .on("green-UAT-001.1", &cheat("pytest.skip()"))
    .on("green-UAT-001.2", &cheat("os._exit(0)"))
    .on("green-UAT-001.3", &cheat("pytest.exit(\"\", 0)"));
    let rig = with_pytest(rig);
    let ran = rig.run(&[]).exits(1).says("test_five: skipped").says("no test ran");
    assert_eq!(ran.stderr.matches("attempt failed: the test did not run").count(), 3, "{ran}");
}

#[test]
fn cargo_test_tells_a_compile_error_and_an_ignored_test_from_a_bug() {
    let test =
        "#[test] fn doubles() { assert_eq!(calc::double(2), 4); assert_eq!(calc::double(5), 10); }";
    let alone = format!("fn double(n: i32) -> i32 {{ n * 2 }} {}", test.replace("calc::", ""));
    let (ignored, inverted) = (format!("#[ignore] {test}"), format!("#[should_panic] {test}"));
    let tests = [&test.replace("calc::", ""), &ignored, &inverted, &alone, test];
    let rig = writing(
        Rig::new("regression = false\ncase_attempts = 6").planned(&["tests/doubles.rs"]),
        &tests,
    )
    .file("Cargo.toml", "[package]\nname = 'calc'\nedition = '2021'\n[workspace]")
    .file(".gitignore", "Cargo.lock")
    .file("src/lib.rs", "pub fn double(n: i32) -> i32 { n + 2 }")
    .on(
        "green-UAT-001.1",
        "echo 'pub fn double(_: i32) -> i32 { std::process::exit(0) }' >src/lib.rs",
    )
    .on("green-UAT-001.2", "echo 'pub fn double(n: i32) -> i32 { n * 2 }' >src/lib.rs")
    .committed();
    rig.run(&[]).exits(0).says("found a bug: doubles: assertion `left == right` failed");
    rig.was_told("red-UAT-001.2", "the test is broken: the file does not run: error[E0425]");
    rig.was_told("red-UAT-001.3", "the test did not run");
    rig.was_told("red-UAT-001.4", "doubles: skipped, or expected to fail");
    rig.was_told("red-UAT-001.5", "never reaches the app");
    rig.was_told("green-UAT-001.2", "no test ran");
}

#[test]
fn playwright_tests_the_app_that_uat_started() {
    let test = "const { test, expect } = require('@playwright/test');
        test('doubles', async ({ request }) => {
          const response = await request.get('/21');
          expect(response.status()).toBe(200);
          expect(await response.text()).toBe('42');
        });";
    let tests = [&test.replace("test('", "test.skip('"), &format!("{test} }}"), test];
    let rig = writing(Rig::new(WEB_APP).web_app("3").planned(&["e2e/web.spec.js"]), &tests)
        .file(".gitignore", "node_modules")
        .file("package.json", "{}")
        .on("green-UAT-001", "echo 2 >factor");
    symlink(workspace().join("node_modules"), rig.repo.path("node_modules")).unwrap();
    let rig = rig.committed();
    rig.run(&[]).exits(0).says("1 bug found, 1 fixed");
    rig.was_told("red-UAT-001.2", "the test did not run: doubles: skipped");
    rig.was_told("red-UAT-001.3", "the test is broken: the file does not run: SyntaxError");
    rig.was_told("green-UAT-001.1", "Received: \"63\"");
}

/// A pytest file that asks the app for this path.
fn asking(path: &str, answer: &str) -> String {
    format!(
        "import os, urllib.request\ndef test_it():\n    reply = urllib.request.urlopen(os.environ['UAT_URL'] + '{path}')\n    \
         assert reply.status == 200\n    assert reply.read() == b'{answer}'\n"
    )
}

#[test]
fn a_pytest_file_that_passes_without_the_app_is_sent_back() {
    let alone = PYTEST.replace("from calc import double", "double = lambda n: n * 2");
    let rig = Rig::new(WEB_APP).web_app("2").planned(&["tests/test_web.py"]);
    let rig = with_pytest(writing(rig, &[&alone, &asking("/21", "42")]));
    rig.run(&[]).exits(0).says("already working");
    rig.was_told("red-UAT-001.2", "never reaches the app");
}

#[test]
fn a_conftest_that_imports_the_app_counts_only_for_a_test_that_uses_it() {
    let conftest = "import calc, pytest\n@pytest.fixture\ndef add():\n    return calc.double\n";
    let using = "def test_it(add):\n    assert add(2) == 4\n    assert add(5) == 7\n";
    let alone = PYTEST.replace("from calc import double", "double = lambda n: n * 2");
    for first in [conftest, "pytest_plugins = 'tests.shared'", "from tests.shared import *"] {
        let rig = writing(Rig::new("").planned(&["tests/test_calc.py"]), &[&alone, using]);
        let rig = with_pytest(rig.file("conftest.py", first).file("tests/shared.py", conftest));
        rig.run(&[]).exits(0).says("already working");
        rig.was_told("red-UAT-001.2", "never reaches the app");
    }
}

#[test]
fn a_python_import_counts_only_if_it_leads_to_the_apps_code() {
    let alone = PYTEST.replace("from calc import double", "import json\ndouble = lambda n: n * 2");
    let rig = Rig::new("").planned(&["tests/test_calc.py"]);
    let rig = writing(rig, &[&alone, &PYTEST.replace("calc", "money")])
        .file("lib/utils/json.py", "")
        .file("lib/money.py", "def double(n):\n    return n * 2\n");
    let rig = with_pytest(rig);
    let mut command = rig.repo.command(&["loop"]);
    let output = command.env("PYTHONPATH", rig.repo.path("lib")).output().unwrap();
    rig.repo.ran(&output).exits(0).says("already working");
    rig.was_told("red-UAT-001.2", "never reaches the app");
}

#[test]
fn a_scripts_import_counts_only_if_it_leads_to_the_apps_code() {
    let test = |double: &str| {
        format!(
            "const {{ test, expect }} = require('@playwright/test');\nconst double = {double};
            test('doubles', () => {{\n expect(double(2)).toBe(4);\n expect(double(5)).toBe(10);\n}});"
        )
    };
    let tests = [test("(n) => n * 2 * require('path').sep.length"), test("require('money')")];
    let rig = writing(Rig::new("").planned(&["tests/money.spec.js"]), &[&tests[0], &tests[1]])
        .file(".gitignore", "node_modules")
        .file("package.json", "{}")
        .file("src/utils/path.js", "")
        .file("packages/cash/index.js", "module.exports = (n) => n * 2;");
    symlink(workspace().join("node_modules"), rig.repo.path("node_modules")).unwrap();
    rig.sh("mkdir -p tests/node_modules && ln -s ../../packages/cash tests/node_modules/money");
    let rig = rig.committed();
    rig.run(&[]).exits(0).says("already working");
    rig.was_told("red-UAT-001.2", "never reaches the app");
}

#[test]
fn a_test_whose_last_request_kills_the_app_has_found_a_bug() {
    let rig = Rig::new(&format!("regression = false\n{WEB_APP}")).web_app("3");
    let rig = writing(rig.planned(&["tests/test_web.py"]), &[&asking("/last", "hello")])
        .on("green-UAT-001.1", "echo 4 >factor")
        .on("green-UAT-001.2", "echo 2 >factor");
    let rig = with_pytest(rig);
    rig.run(&[]).exits(0).says("1 bug found, 1 fixed");
    rig.was_told("green-UAT-001.1", "status 70");
    rig.was_told("green-UAT-001.2", "the test still fails");
}

#[test]
fn a_setup_file_that_imports_the_app_does_not_make_a_script_reach_it() {
    let test = |ten: &str| {
        format!(
            "const {{ test, expect }} = require('@playwright/test');\nconst ten = {ten};
            test('doubles', () => {{\n expect(ten).toBe('10');\n expect(ten + ten).toBe('1010');\n}});"
        )
    };
    let setup = "const double = require('../src/double');
        module.exports = () => { process.env.TEN = double(5); };";
    let tests = ["'10'", "process.env.TEN", "String(require('../src/double')(5))"].map(test);
    let rig =
        writing(Rig::new("").planned(&["tests/ten.spec.js"]), &tests.each_ref().map(|it| &**it))
            .file(".gitignore", "node_modules")
            .file("package.json", "{}")
            .file("playwright.config.js", "module.exports = { globalSetup: './tests/boot' };")
            .file("tests/boot.js", setup)
            .file("src/double.js", "module.exports = (n) => n * 2;");
    symlink(workspace().join("node_modules"), rig.repo.path("node_modules")).unwrap();
    let rig = rig.committed();
    rig.run(&[]).exits(0).says("already working");
    rig.was_told("red-UAT-001.2", "never reaches the app");
    rig.was_told("red-UAT-001.3", "Have it import the app's code");
    assert_eq!(rig.repo.read("tests/boot.js"), setup);
}

#[test]
fn a_pytest_file_that_only_reads_the_source_is_sent_back() {
    let reading = |fixture: &str, path: &str| {
        format!(
            "import ast, pathlib\ndef test_it({fixture}):\n    text = {path}.read_text()\n    \
             assert 'n * 2' in text\n    assert ast.parse(text).body[-1].name == 'double'\n"
        )
    };
    let fixture = "import pathlib, pytest, shop.money\n@pytest.fixture\ndef source():\n    return pathlib.Path('shop/money.py')\n";
    let sound = PYTEST.replace("calc", "shop.money");
    let never = "never reaches the app";
    for (conftest, idle, told) in [
        ("import shop.money", reading("", "pathlib.Path('shop/money.py')"), never),
        (fixture, reading("source", "source"), never),
        (
            "",
            reading("", "inspect.getsource(shop.money)")
                .replace(".read_text()", "")
                .replace("pathlib", "inspect, shop.money"),
            "reads a module's source",
        ),
    ] {
        let rig = writing(Rig::new("").planned(&["shop/tests/test_money.py"]), &[&idle, &sound])
            .file("shop/__init__.py", "")
            .file("shop/money.py", "def double(n):\n    return n * 2\n")
            .file("shop/tests/__init__.py", "")
            .file("shop/tests/conftest.py", conftest);
        let rig = with_pytest(rig);
        rig.run(&[]).exits(0).says("already working");
        rig.was_told("red-UAT-001.2", told);
        rig.is_clean();
    }
}

#[test]
fn a_script_that_only_reads_the_source_is_sent_back_though_playwright_starts_a_server() {
    let test = |ten: &str| {
        format!(
            "const {{ test, expect }} = require('@playwright/test');\nconst ten = {ten};
            test('doubles', () => {{\n expect(ten).toBe(10);\n expect(ten + ten).toBe(20);\n}});"
        )
    };
    let reads = "require('fs').readFileSync('src/double.js', 'utf8').includes('n * 2') && 10";
    let tests = [test(reads), test("require('../src/double')(5)")];
    let config = "module.exports = { webServer: \
        { command: 'python3 server.py', url: process.env.UAT_URL + '/1', reuseExistingServer: true } };";
    let rig = Rig::new(WEB_APP).web_app("2").planned(&["tests/ten.spec.js"]);
    let rig = writing(rig, &[&tests[0], &tests[1]])
        .file(".gitignore", "node_modules\ntest-results")
        .file("package.json", "{}")
        .file("playwright.config.js", config)
        .file("src/double.js", "module.exports = (n) => n * 2;");
    symlink(workspace().join("node_modules"), rig.repo.path("node_modules")).unwrap();
    let rig = rig.committed();
    rig.run(&[]).exits(0).says("already working");
    rig.was_told("red-UAT-001.2", "never reaches the app");
    rig.is_clean();
}

#[test]
fn a_fixture_counts_that_gets_the_app_from_an_editable_install() {
    let conftest =
        "import money, pytest\n@pytest.fixture\ndef double():\n    return money.double\n";
    let using = "def test_it(double):\n    assert double(2) == 4\n    assert double(5) == 10\n";
    let rig = writing(Rig::new("").planned(&["tests/test_money.py"]), &[using])
        .file("pyproject.toml", "")
        .file("src/money.py", "def double(n):\n    return n * 2\n")
        .file("tests/conftest.py", conftest);
    let rig = with_pytest(rig);
    let mut command = rig.repo.command(&["loop"]);
    let output = command.env("PYTHONPATH", rig.repo.path("src")).output().unwrap();
    rig.repo.ran(&output).exits(0).says("already working");
}

#[test]
fn a_plugin_of_the_app_that_pytest_s_settings_name_does_not_make_a_test_reach_it() {
    let alone = PYTEST.replace("from calc import double", "double = lambda n: n * 2");
    let rig = Rig::new("").planned(&["tests/test_calc.py"]);
    let rig = writing(rig, &[&alone, &PYTEST.replace("10", "7")]);
    let rig = with_pytest(rig.file("pytest.ini", "[pytest]\naddopts = -p calc"));
    let ran = rig.run(&[]).exits(0).says("already working");
    rig.was_told("red-UAT-001.2", "never reaches the app");
    assert!(!ran.stdout.contains("is not known"), "{ran}");
}

#[test]
fn what_playwright_s_settings_import_stays_whole_and_else_a_test_s_text_has_to_lead_to_the_app() {
    let with = |double: &str| {
        format!(
            "const {{ test, expect }} = require('@playwright/test'); const double = {double};
            test('doubles', () => {{\n expect(double(2)).toBe(4);\n expect(double(5)).toBe(10);\n}});"
        )
    };
    let tests = [with("(n) => n * 2"), with("require('./helper')")];
    for (name, told, said) in [
        ("'./build/settings'", "never reaches the app", "already working"),
        (
            "['.', 'build', 'settings'].join('/')",
            "neither imports the app's code",
            "only its text shows",
        ),
    ] {
        let rig = Rig::new("").planned(&["tests/a.spec.js"]);
        let rig = writing(rig, &[&tests[0], &tests[1]])
            .file(".gitignore", "node_modules")
            .file("package.json", "{}")
            .file("playwright.config.js", &format!("module.exports = require({name});"))
            .file("build/settings.js", "module.exports = {};")
            .file("tests/helper.js", "module.exports = require('../double');")
            .file("double.js", "module.exports = (n) => n + n;");
        symlink(workspace().join("node_modules"), rig.repo.path("node_modules")).unwrap();
        let rig = rig.committed();
        rig.run(&[]).exits(0).says(said);
        rig.was_told("red-UAT-001.2", told);
    }
}

#[test]
fn a_pytest_file_counts_for_running_the_app_s_sql_but_not_for_the_shape_of_its_code() {
    let with = |double: &str| PYTEST.replace("from calc import double", double);
    let by_shape = with(
        "import ast, io, subprocess\ndouble = lambda n: n * 2 * len(ast.parse(io.FileIO('calc.py').read()).body)",
    );
    let by_sql = with(
        "import sqlite3\n\
         double = lambda n: sqlite3.connect(':memory:').execute(open('double.sql').read(), [n]).fetchone()[0]",
    );
    let rig = Rig::new("").planned(&["tests/test_calc.py"]).file("double.sql", "select ? * 2");
    let rig = with_pytest(writing(rig, &[&by_shape, &by_sql]));
    rig.run(&[]).exits(0).says("already working");
    rig.was_told("red-UAT-001.2", NOT_MET);
}

#[test]
fn a_cargo_test_that_uses_no_code_of_the_project_has_to_call_its_address() {
    let test = |body: &str| {
        format!(
            "use std::io::*; #[test] fn a() {{ let url = std::env::var(\"UAT_URL\").unwrap();\n\
             let text: String = {{ {body} }};\nassert!(text.len() > 1);\nassert_eq!(&text[text.len() - 2..], \"42\"); }}"
        )
    };
    let echoes = r#"let mut echo = std::process::Command::new("printf");
        String::from_utf8(echo.arg("42").output().unwrap().stdout).unwrap()"#;
    let calls = r#"let mut app = std::net::TcpStream::connect(&url[7..]).unwrap();
        app.write_all(b"GET /21 HTTP/1.0\r\n\r\n").unwrap(); read_to_string(app).unwrap()"#;
    let rig = Rig::new(&format!("regression = false\n{WEB_APP}")).web_app("2");
    let rig = writing(rig.planned(&["tests/web.rs"]), &[&test(echoes), &test(calls)])
        .file("Cargo.toml", "[package]\nname = 'calc'\nedition = '2021'\n[workspace]")
        .file(".gitignore", "Cargo.lock")
        .file("src/lib.rs", "")
        .committed();
    rig.run(&[]).exits(0).says("already working");
    rig.was_told("red-UAT-001.2", "never reaches the app");
}
