//! A test of pytest, cargo or Playwright that passes has to reach the app.

use std::os::unix::fs::symlink;

use uat_tests::workspace;

use super::reach::{NEVER, NOT_MET};
use super::rig::{Rig, WEB_APP};
use super::runners::{PYTEST, asking, with_pytest, writing};

#[test]
fn a_pytest_file_that_passes_without_the_app_is_sent_back() {
    let alone = PYTEST.replace("from calc import double", "double = lambda n: n * 2");
    let rig = Rig::new(WEB_APP).web_app("2").planned(&["tests/test_web.py"]);
    let rig = with_pytest(writing(rig, &[&alone, &asking("/21", "42")]));
    rig.run(&[]).exits(0).says("already working");
    rig.was_told("red-UAT-001.2", NEVER);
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
        rig.was_told("red-UAT-001.2", NOT_MET);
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
    rig.was_told("red-UAT-001.2", NEVER);
}

#[test]
fn a_scripts_import_counts_only_if_it_leads_to_the_apps_code() {
    let test = |double: &str| {
        format!(
            "const {{ test, expect }} = require('@playwright/test');\nconst double = {double};
            test('doubles', () => {{\n expect(double(2)).toBe(4);\n expect(double(5)).toBe(10);\n}});"
        )
    };
    let tests = [
        "(n) => n * 2 * require('path').sep.length",
        "process.pid ? (n) => n * 2 : require('money')",
        "require('money')",
    ];
    let rig = Rig::new("").planned(&["tests/money.spec.js"]);
    let rig = writing(rig, &tests.map(test).each_ref().map(|it| &**it))
        .file(".gitignore", "node_modules")
        .file("package.json", "{}")
        .file("src/utils/path.js", "")
        .file("packages/cash/index.js", "module.exports = (n) => n * 2;");
    symlink(workspace().join("node_modules"), rig.repo.path("node_modules")).unwrap();
    rig.sh("mkdir -p tests/node_modules && ln -s ../../packages/cash tests/node_modules/money");
    let rig = rig.committed();
    rig.run(&[]).exits(0).says("already working");
    for turn in ["red-UAT-001.2", "red-UAT-001.3"] {
        rig.was_told(turn, NEVER);
    }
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
    rig.was_told("red-UAT-001.2", NEVER);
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
    for (conftest, idle, told) in [
        ("import shop.money", reading("", "pathlib.Path('shop/money.py')"), NOT_MET),
        (fixture, reading("source", "source"), NOT_MET),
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
    rig.was_told("red-UAT-001.2", NEVER);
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
    rig.run(&[]).exits(0).says("already working");
    rig.was_told("red-UAT-001.2", NOT_MET);
}

#[test]
fn what_playwright_s_settings_import_stays_whole_however_they_import_it() {
    let with = |double: &str| {
        format!(
            "const {{ test, expect }} = require('@playwright/test'); const double = {double};
            test('doubles', () => {{\n expect(double(2)).toBe(4);\n expect(double(5)).toBe(10);\n}});"
        )
    };
    let tests = [with("(n) => n * 2"), with("require('./helper')")];
    for name in ["'./build/settings'", "['.', 'build', 'settings'].join('/')"] {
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
        rig.run(&[]).exits(0).says("already working");
        rig.was_told("red-UAT-001.2", NEVER);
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
    rig.was_told("red-UAT-001.2", NOT_MET);
}

#[test]
fn a_cargo_test_counts_for_the_helper_that_it_calls_and_not_for_the_others() {
    let helpers = r#"use calc::*; pub struct App; impl App {
        pub fn read() -> String { include_str!("../../src/lib.rs")[33..38].into() }
        pub fn call() -> String { food().into() }
        pub fn run() -> String { let mut calc = std::process::Command::new(env!("CARGO_BIN_EXE_calc"));
            String::from_utf8(calc.output().unwrap().stdout).unwrap() } }"#;
    let test = |helper: &str| {
        format!(
            "mod common;\n#[test] fn a() {{ let food = common::App::{helper}();\n\
             assert_eq!(food, \"Bread\");\nassert_eq!(food.len(), 5); }}"
        )
    };
    for sound in ["call", "run"] {
        let rig = Rig::new("regression = false").planned(&["tests/food.rs"]);
        let rig = writing(rig, &[&test("read"), &test(sound)])
            .file("Cargo.toml", "[package]\nname = 'calc'\nedition = '2021'\n[workspace]")
            .file(".gitignore", "Cargo.lock")
            .file("src/lib.rs", "pub fn food() -> &'static str { \"Bread\" }")
            .file("src/main.rs", "fn main() { print!(\"{}\", calc::food()) }")
            .file("tests/common/mod.rs", helpers)
            .committed();
        rig.run(&[]).exits(0).says("already working");
        rig.was_told("red-UAT-001.2", NOT_MET);
    }
}

/// A pytest file that runs these lines, which set `ten`.
fn setting_ten(fixtures: &str, lines: &str) -> String {
    format!(
        "import os, subprocess, sys, urllib.request\ndef test_it({fixtures}):\n    {lines}\n    \
         assert int(ten) == 10\n    assert int(ten) % 2 == 0\n"
    )
}

#[test]
fn beside_a_conftest_that_needs_the_app_a_test_is_watched_for_what_it_runs_or_calls() {
    let conftest = "import calc, pytest\n@pytest.fixture(autouse=True)\ndef each():\n    calc.double(1)\n\
                    @pytest.fixture\ndef five():\n    return calc.double(3)\n";
    let idle = setting_ten("five", "ten = 2 * five; subprocess.run(['grep', 'double', 'calc.py'])");
    for sound in [
        "ten = urllib.request.urlopen(os.environ['UAT_URL'] + '/5').read()",
        "ten = subprocess.check_output([sys.executable, '-c', 'import calc; print(calc.double(8))'])",
        "ten = subprocess.check_output('sh calc.sh double 8', shell=True)",
        "import calc; ten = len(calc.double.__name__) + 4",
    ] {
        let rig = Rig::new(WEB_APP).web_app("2").planned(&["test_calc.py"]);
        let rig = writing(rig, &[&idle, &setting_ten("", sound)]).file("conftest.py", conftest);
        let rig = with_pytest(rig);
        rig.run(&[]).exits(0).says("already working");
        rig.was_told("red-UAT-001.2", NOT_MET);
    }
}

#[test]
fn a_request_counts_that_the_app_answers_in_a_fixture_s_thread() {
    let conftest = "import calc, http.server, pytest, threading, time
def tick():
    while True:
        calc.double(1); time.sleep(0.001)
threading.Thread(target=tick, daemon=True).start()
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(0.1)
        answer = calc.double(8) if self.path == '/double' else 10
        self.wfile.write(b'HTTP/1.0 200 OK\\r\\n\\r\\n%d' % answer)
@pytest.fixture
def live():
    server = http.server.HTTPServer(('127.0.0.1', 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f'http://127.0.0.1:{server.server_port}'
";
    let [idle, sound] = ["ten", "double"].map(|path| {
        setting_ten("live", &format!("ten = urllib.request.urlopen(live + '/{path}').read()"))
    });
    let rig = writing(Rig::new("").planned(&["test_calc.py"]), &[&idle, &sound]);
    let rig = with_pytest(rig.file("conftest.py", conftest));
    rig.run(&[]).exits(0).says("already working");
    rig.was_told("red-UAT-001.2", NOT_MET);
}

#[test]
fn no_fixture_is_run_without_the_one_that_keeps_it_from_the_real_data() {
    let rig = Rig::new("").planned(&["test_calc.py"]).prepared("books", "mine");
    let conftest = format!(
        "import calc, os, pytest\nos.environ['DB'] = '{}'\n\
         @pytest.fixture(autouse=True)\ndef apart(tmp_path):\n    os.environ['DB'] = str(tmp_path / 'a')\n\
         @pytest.fixture\ndef double():\n    open(os.environ['DB'], 'w')\n    return calc.double\n",
        rig.scripts.path("books").display()
    );
    let rig = writing(rig, &[&setting_ten("double", "ten = double(8)")]);
    let rig = with_pytest(rig.file("conftest.py", &conftest));
    rig.run(&[]).exits(0).says("already working");
    assert_eq!(rig.scripts.read("books"), "mine");
}

#[test]
fn an_error_that_a_test_only_quotes_is_no_mark() {
    let lines = "'TypeError: fetch failed'; ten = open('calc.py').readline().count('double') * 10";
    let tests = [setting_ten("", lines), PYTEST.replace("10", "7")];
    let rig =
        with_pytest(writing(Rig::new("").planned(&["test_calc.py"]), &[&tests[0], &tests[1]]));
    rig.run(&[]).exits(0).says("already working");
    rig.was_told("red-UAT-001.2", NOT_MET);
}
