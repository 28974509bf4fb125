//! A recipe's trial leaves out what may write, and counts no failure that comes of that.

use std::os::unix::fs::symlink;

use uat_tests::{Echo, Sandbox, workspace};

use super::reach::{
    BREAD, DOUBLES, ECHO, IDLE, NEVER, STOPS_EARLY, check, sends_back, with_checks,
};
use super::rig::{OVER_HTTP, Rig, WEB_APP};

pub(super) fn prints_bread(line: &str) -> String {
    check("command", line, ["stdout == 'Bread'", "exit_code == 0"])
}

fn after_setup(setup: &[&str], checks: &[&str]) -> String {
    with_checks(&format!("setup = [{}]", setup.join(", ")), checks)
}

#[test]
fn a_trial_writes_to_no_database_that_outlasts_it() {
    let rig = Rig::new("");
    let db = rig.scripts.path("real.db").display().to_string();
    let in_db = |sql: &str| {
        format!(
            "python3 -c \"import sqlite3; d = sqlite3.connect('{db}'); print(d.execute('{sql}').fetchall()); d.commit()\""
        )
    };
    rig.sh(&in_db("create table plays (n)"));
    let settings =
        format!("{}\n{WEB_APP}\n[verifiers.sql]\nurl = 'sqlite://{db}'", rig.repo.read("uat.toml"));
    let writes = "{ kind = 'sql', text = 'insert into plays values (1)' }";
    let sound = with_checks(&format!("setup = [{DOUBLES}, {writes}]"), &[writes, DOUBLES]);
    let rig = rig.file("uat.toml", &settings).web_app("2").cases(&["sound"]);
    let rig = rig.prepared("sound", &sound).committed();
    rig.run(&[]).exits(0).says("already working");
    assert_eq!(rig.sh(&in_db("select count(*) from plays")), "[(2,)]");
}

#[test]
fn no_command_that_may_do_harm_is_run_after_a_failure_that_would_have_kept_it_from_running() {
    let rig = Rig::new(WEB_APP);
    let log = rig.scripts.path("wipes").display().to_string();
    let wipes = format!("{{ kind = 'command', text = 'echo wipe >>{log}' }}");
    let sound = with_checks(&format!("setup = [{DOUBLES}, {wipes}]"), &[&wipes, DOUBLES]);
    let rig = rig.web_app("2").cases(&["sound"]).prepared("sound", &sound).committed();
    rig.run(&[]).exits(0).says("already working");
    assert_eq!(rig.scripts.read("wipes"), "wipe\nwipe\n");
}

#[test]
fn no_write_follows_a_missed_backup_under_another_kind_or_to_another_server() {
    let rig = Rig::new(&format!("{WEB_APP}\n[verifiers.shell]\nplugin = 'command'"));
    let (log, other) = (rig.scripts.path("wipes").display().to_string(), Echo::start());
    rig.scripts.write("wipes", "a\n");
    let wipes = [
        format!("{{ kind = 'shell', text = 'echo wipe >>{log}' }}"),
        format!("{{ kind = 'command', text = 'sed -Ei s/^a/aa/ {log}' }}"),
        format!("{{ kind = 'command', text = 'cd $(dirname {log}); echo cd >>wipes' }}"),
        format!("{{ kind = 'http', text = 'GET {}/reset' }}", other.url),
        format!("{{ kind = 'http', text = 'DELETE {}/all', expect = 'status == 200' }}", other.url),
    ];
    let checks: Vec<_> = wipes.iter().map(String::as_str).chain([DOUBLES]).collect();
    let rig = sends_back(rig, &[], NEVER, &after_setup(&[IDLE], &checks));
    assert_eq!(rig.scripts.read("wipes"), "aa\nwipe\ncd\n");
    assert_eq!(other.requests(), 2);
}

#[test]
fn a_command_that_the_trial_cannot_run_does_not_count_and_a_program_of_the_app_is_run() {
    let idle = [
        with_checks("", &[IDLE, &prints_bread("ls *.py | xargs grep -q do_GET && echo Bread")]),
        after_setup(&[IDLE], &[&prints_bread("python3 -c 'print(\"Bread\")'")]),
        after_setup(&[IDLE], &[&prints_bread("sh -n bread.sh && echo Bread")]),
    ];
    let runs = prints_bread("sh bread.sh");
    let sound = after_setup(&[&runs], &[&runs]);
    let rig = || Rig::new(WEB_APP).file("bread.sh", "test -z \"$1\" && echo Bread");
    sends_back(rig(), &idle, STOPS_EARLY, &sound);

    let lines = [
        "sh -c 'echo Bread'",
        "sh bread.sh x || echo Bread",
        "curl -so /dev/null {{url}}/1; echo Bread",
    ];
    sends_back(rig(), &lines.map(|it| after_setup(&[&runs], &[&prints_bread(it)])), NEVER, &sound);
}

#[test]
fn a_failing_test_that_no_trial_could_judge_is_sent_back_before_a_fix_is_made() {
    let reads = prints_bread("ls calc.sh | xargs grep -qF '$2 * 2' && echo Bread");
    let rig = Rig::new(WEB_APP).web_app("2").cases(&["double"]);
    let rig = rig.prepared("idle", &with_checks("", &[IDLE, &reads]));
    let rig = rig.on("red-UAT-001.1", "write_test idle").committed();
    rig.run(&[]).exits(0).says("1 fixed");
    rig.was_told("red-UAT-001.2", STOPS_EARLY);
}

#[test]
fn a_check_that_fails_for_want_of_a_write_that_was_left_out_does_not_count() {
    let writes = "{ kind = 'command', text = 'echo Bread | xargs echo | tee {{workdir}}/food', \
                  capture = { food = 'stdout' } }";
    let reading = |line| after_setup(&[IDLE, writes], &[&prints_bread(line)]);
    let only_if = after_setup(&[IDLE, writes], &[ECHO])
        .replace("id = 'a'", "id = 'a'\nif = \"food == 'Bread'\"");
    let idle = [reading("cat {{workdir}}/food"), reading("echo {{food}}"), only_if];
    sends_back(Rig::new(WEB_APP), &idle, STOPS_EARLY, &after_setup(&[IDLE, writes], &[DOUBLES]));
}

#[test]
fn after_such_a_write_a_browser_s_check_counts_only_on_a_page_of_the_app() {
    let writes = "{ kind = 'command', text = 'echo 42 | xargs echo', capture = { n = 'stdout' } }";
    let sees = "{ kind = 'browser', expect = 'text != \"0\"', text = \"page.setDefaultTimeout(2000); \
                await page.mouse.click(1, 1); \
                await expect(page.locator('body')).toHaveText({{n}}, { timeout: 2000 });\" }";
    let after = |opens: &str| {
        after_setup(
            &[writes],
            &[&format!("{{ kind = 'browser', text = \"await {opens}\" }}"), sees],
        )
    };
    let rig = Rig::new(WEB_APP).file(".gitignore", "node_modules");
    symlink(workspace().join("node_modules"), rig.repo.path("node_modules")).unwrap();
    sends_back(rig, &[after("page.setContent({{n}})")], NEVER, &after("page.goto('/21')"));
}

#[test]
fn a_test_that_reads_back_what_it_wrote_to_a_database_or_a_mock_does_not_count() {
    let scripts = Rig::new("");
    let db = scripts.scripts.path("real.db").display().to_string();
    scripts.sh(&format!(
        "python3 -c \"import sqlite3; sqlite3.connect('{db}').execute('create table foods (n)')\""
    ));
    let settings = format!(
        "{WEB_APP}\n[verifiers.sql]\nurl = 'sqlite://{db}'\n\
         [services.pay]\nuse = 'mock'\nroutes = [{{ request = 'POST /charges', status = 201 }}]"
    );
    let stores = "setup = { kind = 'sql', text = \"insert into foods values ('Bread')\" }\n\
                  teardown = { kind = 'sql', text = 'delete from foods' }";
    let charges = "{ kind = 'http', text = 'POST {{services.pay.url}}/charges', body = 'a' }";
    let seen = check("pay", "POST /charges", ["count == 1", "requests[0].body == 'a'"]);
    let declines =
        "{ kind = 'pay', text = 'POST /charges', answer = { status = 402, body = 'no' } }";
    let is_declined =
        check("http", "POST {{services.pay.url}}/charges", ["status == 402", "body == 'no'"]);
    let idle = [
        with_checks(stores, &[declines, &is_declined]),
        with_checks(stores, &[&check("sql", "select n from foods", BREAD)]),
        with_checks("", &[charges, &seen]),
    ];
    sends_back(Rig::new(&settings), &idle, NEVER, &with_checks(stores, &[DOUBLES]));
}

#[test]
fn a_store_that_the_trial_lacks_does_not_stand_for_the_app() {
    let world = "prepare = ': >{{workdir}}/a.db'\n\
        [services.cache]\nbuild = 'touch {{workdir}}/built'\n\
        url = 'redis://127.0.0.1:{{services.cache.port}}'\n\
        start = 'cat {{workdir}}/built && exec redis-server --bind 127.0.0.1 --port {{services.cache.port}} --dir {{workdir}}'";
    let own = "verifiers.own = { plugin = 'sql', url = 'sqlite://{{workdir}}/a.db' }";
    let selects = with_checks(own, &[&check("own", "select 'Bread'", BREAD)]);
    let echoes =
        with_checks("", &[&prints_bread("redis-cli -p {{services.cache.port}} ECHO Bread")]);
    let told = "a store that it may need is missing";
    let (prepare, _) = world.split_once('\n').unwrap();
    sends_back(Rig::new(&format!("{WEB_APP}\n{prepare}")), &[selects], told, OVER_HTTP);
    sends_back(Rig::new(&format!("{WEB_APP}\n{world}")), &[echoes], told, OVER_HTTP);
}

#[test]
fn a_setup_s_write_is_not_played_if_the_trial_could_not_put_the_data_back() {
    let data = Sandbox::new().file("books", "mine");
    let [books, backup] = ["books", "saved"].map(|it| data.path(it).display().to_string());
    let command = |line: String| format!("{{ kind = 'command', text = '{line}' }}");
    let (saves, wipes) = (command(format!("cp {books} {backup}")), command(format!("rm {books}")));
    let runs = prints_bread("sh bread.sh");
    let rig = || Rig::new("").file("bread.sh", "echo Bread").file("restore.sh", "mv $1 $2");

    let restores = command(format!("sh restore.sh {backup} {books}"));
    let (with_fixtures, fixtures) = (rig(), format!("setup = {saves}\nteardown = {restores}\n"));
    let config = fixtures + &with_fixtures.repo.read("uat.toml");
    let (idle, sound) = (after_setup(&[&wipes], &[&runs]), with_checks("", &[&runs, &wipes]));
    sends_back(with_fixtures.file("uat.toml", &config), &[idle], STOPS_EARLY, &sound);
    assert_eq!(data.read("books"), "mine");

    let idle = with_checks(&format!("setup = [{saves}, {wipes}]\nteardown = {restores}"), &[&runs]);
    let sound = with_checks(&format!("teardown = {restores}"), &[&runs, &saves, &wipes]);
    sends_back(rig(), &[idle], STOPS_EARLY, &sound);
    assert_eq!(data.read("books"), "mine");
}

#[test]
fn a_program_counts_after_its_database_in_the_project_was_seeded() {
    let makes = r#"python3 -c "import sqlite3; sqlite3.connect('shop.db').execute('create table foods (n)')""#;
    let lists = "import sqlite3; print(sqlite3.connect('shop.db').execute('select n from foods').fetchone()[0])";
    let rig = Rig::new("[verifiers.sql]\nurl = 'sqlite://shop.db'");
    let rig = rig.file(".gitignore", "*.db").file("list.py", lists);
    rig.sh(makes);
    let seeds = "{ kind = 'sql', text = \"insert into foods values ('Bread')\" }";
    sends_back(rig, &[], NEVER, &after_setup(&[seeds], &[&prints_bread("python3 list.py")]));
}
