//! Migrations become `prepare`, but only on a database that `uat` makes.

use crate::detect::{commands, equipped};

const PYTHON: [(&str, &str); 4] = [
    ("Procfile", "web: gunicorn shop:app"),
    (".venv/bin/activate", ""),
    ("requirements.txt", "psycopg2\nFlask-Migrate"),
    ("shop.py", "os.environ['DATABASE_URL']"),
];

fn prepare(files: &[(&str, &str)]) -> Option<String> {
    commands(files).iter().find_map(|it| Some(it.strip_prefix("prepare = ")?.to_owned()))
}

fn node(scripts: &str, tool: &str, files: &[(&str, &str)]) -> Option<String> {
    let package = format!(
        r#"{{ "scripts": {{ {scripts} "start": "node a.js" }}, "dependencies": {{ "pg": "8", "{tool}": "1" }} }}"#
    );
    prepare(
        &[&[("package.json", package.as_str()), ("a.js", "process.env.DATABASE_URL")], files]
            .concat(),
    )
}

#[test]
fn a_python_tool_is_known_by_its_files_and_runs_in_the_starts_environment() {
    for (file, line) in [
        ("alembic.ini", "alembic upgrade head"),
        ("migrations/alembic.ini", "flask db upgrade"),
        ("manage.py", "python3 manage.py migrate --noinput"),
    ] {
        let found = prepare(&[&PYTHON[..], &[(file, "")]].concat());
        assert_eq!(found.unwrap(), format!(". .venv/bin/activate && {line}"));
    }
}

#[test]
fn a_node_tool_is_known_by_its_dependency_and_its_files() {
    for (tool, file, line) in [
        ("prisma", "prisma/migrations/1/migration.sql", "npx prisma migrate deploy"),
        ("prisma", "prisma/schema.prisma", "npx prisma db push"),
        ("sequelize-cli", "migrations/1.js", "npx sequelize-cli db:migrate"),
    ] {
        assert_eq!(node("", tool, &[(file, "")]).unwrap(), line);
        assert_eq!(node("", "other", &[(file, "")]), None);
    }
}

#[test]
fn a_script_is_taken_only_if_all_that_it_does_is_migrate() {
    let scripts = r#""again": "knex migrate:rollback && knex migrate:latest", "up:prod": "knex migrate:latest",
                     "up": "knex migrate:latest","#;
    assert_eq!(node(scripts, "knex", &[]).unwrap(), "npm run up");
}

#[test]
fn of_a_release_only_migrations_and_seeds_are_run_and_env_cmd_is_left_out() {
    let scripts = r#""orm": "env-cmd -- typeorm", "up": "npm run orm -- migration:run", "seed": "node s.js","#;
    let procfile =
        ("Procfile", "release: echo '' > .env && npm run up && npm run seed && ./announce");
    assert_eq!(
        node(scripts, "typeorm", &[procfile]).unwrap(),
        "npx typeorm migration:run && npm run seed"
    );
}

#[test]
fn a_start_that_migrates_needs_no_prepare_unless_it_goes_on_when_that_fails() {
    let of =
        |line: &str| prepare(&[&PYTHON[..], &[("Procfile", &format!("web: {line}"))]].concat());
    for heeded in [
        "flask db upgrade && gunicorn shop:app | cat",
        "true; flask db upgrade >log 2>&1 && gunicorn shop:app;",
    ] {
        assert_eq!(of(heeded), None, "{heeded}");
    }
    for rest in [";", "&", "&& true;", "| cat &&", "&& true || true &&"] {
        let found = of(&format!("flask db upgrade {rest} gunicorn shop:app"));
        assert_eq!(found.unwrap(), ". .venv/bin/activate && flask db upgrade", "{rest}");
    }
    let package = r#"{ "scripts": { "start": "knex migrate:latest; node a.js" }, "dependencies": { "pg": "8" } }"#;
    let found = prepare(&[("package.json", package), ("a.js", "process.env.DATABASE_URL")]);
    assert_eq!(found.unwrap(), "PATH=node_modules/.bin:$PATH knex migrate:latest");
}

#[test]
fn migrations_that_may_reach_somebodys_own_database_are_only_named() {
    let fixed = [
        ("alembic.ini", "script_location = db\nsqlalchemy.url = postgresql://localhost/mine"),
        ("db/env.py", "engine_from_config(config.get_section('alembic'))"),
    ];
    let unread = [
        ("alembic.ini", ""),
        ("shop.py", "app.config['DATABASE_URL'] = 'postgresql://localhost/mine'"),
    ];
    for (files, why) in
        [(fixed, "alembic.ini names a database of its own"), (unread, "uat did not make")]
    {
        let sandbox = equipped(&[&PYTHON[..], &files].concat());
        sandbox.uat(&["init"]).exits(0).says(why).says("alembic upgrade head");
        assert!(!sandbox.read("uat.toml").contains("\nprepare ="));
    }
}
