//! The variables that `uat init` sets, and those that it can only name.

use crate::detect::{equipped, project};

const PG: (&str, &str) =
    ("package.json", r#"{ "scripts": { "start": "node a.js" }, "dependencies": { "pg": "8" } }"#);
const PROCFILE: (&str, &str) = ("Procfile", "web: ./shop");

/// What `uat init` prints, and its uat.toml.
fn init(files: &[(&str, &str)]) -> (String, String) {
    let sandbox = equipped(files);
    (sandbox.uat(&["init"]).exits(0).stdout, sandbox.read("uat.toml"))
}

/// The lines of `[app.env]` but for `PORT`, with `services.` and the quotes left out.
fn env(files: &[(&str, &str)]) -> Vec<String> {
    let config = init(files).1;
    let lines = config.lines().skip_while(|it| *it != "[app.env]").skip(2);
    lines
        .take_while(|it| !it.is_empty())
        .map(|it| it.replace("services.", "").replace('"', ""))
        .collect()
}

#[test]
fn each_part_of_the_address_is_set_and_the_installed_driver_decides_the_dialect() {
    let example = "DB_HOST=db\nDB_PORT=3306\nDB_DIALECT=mysql\nDB_SSL=true\nDB_POOL=5\n";
    let code = "const { DB_USER, DB_NAME = 'shop' } = process.env; process.env['DB_PASSWORD']";
    assert_eq!(
        env(&[PG, (".env.sample", example), ("a.js", code)]),
        [
            "DB_HOST = {{db.host}}",
            "DB_PORT = {{db.port}}",
            "DB_DIALECT = postgres",
            "DB_SSL = false",
            "DB_PASSWORD = {{db.password}}",
            "DB_USER = {{db.user}}",
            "DB_NAME = {{db.database}}",
        ]
    );
}

#[test]
fn the_fields_of_pydantic_settings_are_variables_and_a_url_keeps_its_driver() {
    let settings = "class Settings(BaseSettings):\n    model_config = dict(env_prefix='shop_')\n\n    \
                    store: str = 'postgresql+asyncpg://localhost/shop'\n    smtp_host: str | None = None\n    \
                    smtp_port: int = 587\n    smtp_tls: bool = True\n    secret_key: str\n";
    let files = [PROCFILE, ("settings.py", settings)];
    assert_eq!(
        env(&files),
        [
            "SHOP_STORE = postgresql+asyncpg://{{db.user}}:{{db.password}}@{{db.host}}:{{db.port}}/{{db.database}}",
            "SHOP_SMTP_HOST = {{mail.host}}",
            "SHOP_SMTP_PORT = {{mail.port}}",
            "SHOP_SMTP_TLS = False",
        ]
    );
    assert!(init(&files).0.contains("which no file sets: SHOP_SECRET_KEY."));
}

#[test]
fn the_compose_file_alone_can_name_the_database_and_its_variable() {
    let compose = "services:\n  db: { image: postgres }\n  app:\n    build: .\n    environment: ['STORE=postgres://db/x']";
    let files = [("Makefile", "run:\n\t./shop"), ("compose.yml", compose)];
    assert_eq!(env(&files), ["STORE = {{db.url}}"]);
    // In a container, the app has compose's own.
    assert!(!init(&files[1..]).1.contains("[services"));
}

#[test]
fn an_encryption_flag_that_is_not_set_stays_so() {
    let code =
        "os.getenv('MAIL_SERVER'), os.getenv('MAIL_PORT'), os.getenv('MAIL_USE_TLS') is not None";
    assert_eq!(
        env(&[PROCFILE, ("a.py", code)]),
        ["MAIL_SERVER = {{mail.host}}", "MAIL_PORT = {{mail.port}}"]
    );
}

#[test]
fn sqlite_data_goes_to_the_work_folder() {
    let code = "url = os.environ.get('DATABASE_URL', 'sqlite:///shop.db')";
    assert_eq!(env(&[PROCFILE, ("a.py", code)]), ["DATABASE_URL = sqlite:///{{workdir}}/app.db"]);
}

#[test]
fn no_value_of_a_dotenv_file_is_shown_or_written_and_sentry_is_switched_off() {
    let own = "DATABASE_URL=postgres://ann:hunter2@hunter2.example/shop\n\
               SENTRY_DSN=https://hunter2@sentry.example/1\nPAY_URL=https://hunter2.example\n";
    let files = [PG, (".env", own), (".env.example", "")];
    let (said, config) = init(&files);
    assert!(!said.contains("hunter2") && !config.contains("hunter2"), "{said}{config}");
    assert!(config.contains(r#"env_file = [".env.example", { path = ".env", required = false }]"#));
    assert!(said.contains("still name servers that uat does not start: PAY_URL."), "{said}");
    assert_eq!(env(&files), ["DATABASE_URL = {{db.url}}", "SENTRY_DSN = "]);
}

#[test]
fn mysql_is_offered_with_the_scheme_that_its_driver_needs() {
    let code = ("app.py", "os.environ['DATABASE_URL']");
    let alchemy = [PROCFILE, ("requirements.txt", "SQLAlchemy\nPyMySQL\n"), code];
    let rest = "{{db.user}}:{{db.password}}@{{db.host}}:{{db.port}}/{{db.database}}";
    assert_eq!(env(&alchemy), [format!("DATABASE_URL = mysql+pymysql://{rest}")]);
    assert!(init(&alchemy).1.contains("use = \"mysql\""));

    let parts = (".env.example", "MYSQL_HOST=db\nMYSQL_PORT=3306\nDB_USER=a\nDB_TYPE=sqlite\n");
    assert_eq!(
        env(&[PROCFILE, parts]),
        [
            "MYSQL_HOST = {{db.host}}",
            "MYSQL_PORT = {{db.port}}",
            "DB_USER = {{db.user}}",
            "DB_TYPE = mysql"
        ]
    );
}

#[test]
fn an_app_with_the_drivers_of_two_databases_gets_one_and_a_note() {
    let code = ("app.py", "os.environ['DATABASE_URL']");
    let (said, config) = init(&[PROCFILE, ("requirements.txt", "PyMySQL\npsycopg2\n"), code]);
    assert_eq!(config.matches("[services.db]").count(), 1, "{config}");
    assert!(
        config.contains("\nuse = \"postgres\"") && said.contains("may also need MySQL"),
        "{said}"
    );
}

#[test]
fn what_cannot_be_worked_out_is_named_in_the_output_and_in_a_comment() {
    let mysql = ("requirements.txt", "# psycopg2\nPyMySQL==1.1\n");
    let mongo = ("requirements.txt", "pymongo\n");
    let overriding =
        ("a.js", "require('dotenv').config({ override: true }); process.env.DATABASE_URL");
    for (files, note) in [
        ([PROCFILE, mongo], "may need MongoDB (`pymongo` in requirements.txt)"),
        ([PROCFILE, mysql], "may need MySQL (`pymysql` in requirements.txt)"),
        (
            [PG, ("a.js", "new Pool({ host: 'localhost' })")],
            "no variable for its address was found",
        ),
        (
            [PROCFILE, (".env.example", "SMTP_HOST=mail.example")],
            "no variable for its address was found",
        ),
        (
            [PROCFILE, (".env.example", "A=1\nfill this in")],
            ".env.example is left out of `env_file`: at line 2",
        ),
        ([PROCFILE, ("compose.yml", "services: [")], "could not be read: compose.yml: "),
        ([PROCFILE, ("openapi.json", "{")], "openapi.json could not be read"),
        ([PG, overriding], "lays its .env over the variables"),
        ([PROCFILE, ("a.js", "")], "passes even on a 404"),
    ] {
        let (said, config) = init(&files);
        let is_noted = |it: &str| it.starts_with("# Note: ") && it.contains(note);
        assert!(said.contains(note) && config.lines().any(is_noted), "{note}\n{said}{config}");
    }
}

#[test]
fn a_command_line_program_gets_no_services() {
    let package = r#"{ "bin": "cli.js", "dependencies": { "pg": "8" } }"#;
    let sandbox = project(&[("package.json", package), ("cli.js", "process.env.DATABASE_URL")]);
    sandbox.uat(&["init"]).exits(0);
    assert!(!sandbox.read("uat.toml").contains("services"));
}
