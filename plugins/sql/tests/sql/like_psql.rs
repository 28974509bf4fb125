//! Given the same URL and environment, `uat` reaches what psql reaches, or fails as it does.
//!
//! These run the real program, since an environment belongs to a whole process.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;
use uat_tests::{Certificates, Postgres, Ran, Sandbox, binary};

const PASSWORD: &str = "open:sesame";

/// Everything that tells one session from another, as ` name=value ` each.
const WHO_AM_I: &str = "select concat_ws(' ', '', 'port=' || current_setting('port'), \
    'db=' || current_database(), 'user=' || user, 'tcp=' || (client_addr is not null), \
    'tls=' || coalesce(version, 'no'), 'cert=' || client_dn, \
    'path=' || current_setting('search_path'), 'zone=' || current_setting('TimeZone'), \
    'app=' || nullif(nullif(application_name, 'psql'), 'uat'), \
    'month=' || extract(month from date '01/02/03'), '') \
    from pg_stat_ssl join pg_stat_activity using (pid) where pid = pg_backend_pid()";

struct Servers {
    /// `$A`: no password and no TLS.
    plain: Postgres,
    /// `$B`: insists on both, with a certificate for `db.test` alone.
    secure: Postgres,
    certificates: Certificates,
    login: String,
}

static SERVERS: LazyLock<Servers> = LazyLock::new(|| {
    let certificates = Certificates::for_hosts(&["db.test"]);
    // psql takes no key that others can read.
    fs::set_permissions(&certificates.client_key, Permissions::from_mode(0o600)).unwrap();
    let secure = Postgres::start_with(Some(&certificates), Some(PASSWORD));
    let plain = Postgres::start();
    let login = Command::new("id").arg("-un").output().unwrap().stdout;
    let login = String::from_utf8(login).unwrap().trim().to_owned();
    for name in ["one", "two", "a+b c", "ann", "european", "german"] {
        plain.create_database(name);
    }
    if login != "uat" {
        plain.psql("postgres", &format!("create role \"{login}\" login"));
    }
    plain.psql(
        "postgres",
        "create role ann login; create role bob login;
         alter role bob set DateStyle = 'YMD';
         alter database european set DateStyle = 'ISO, DMY';
         alter database german set DateStyle = 'German';
         alter database postgres set default_transaction_read_only = on",
    );
    Servers { plain, secure, certificates, login }
});

/// `text` with the servers' ports and folders written in.
fn filled(text: &str) -> String {
    let Servers { plain, secure, certificates, login } = &*SERVERS;
    let path = |path: &Path| path.display().to_string();
    [
        ("$A", plain.port().to_string()),
        ("$B", secure.port().to_string()),
        ("$SOCKET", path(plain.socket_folder())),
        ("$ENCODED", path(plain.socket_folder()).replace('/', "%2F")),
        ("$EMPTY", path(&plain.socket_folder().join("empty"))),
        ("$CA", path(&certificates.ca)),
        ("$CERT", path(&certificates.client_cert)),
        ("$KEY", path(&certificates.client_key)),
        ("$LOGIN", login.clone()),
        ("$PASSWORD", PASSWORD.into()),
    ]
    .iter()
    .fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
}

/// A project that is also the home folder, with a service file and two password files.
fn project(url: &str) -> Sandbox {
    let passwords = "# a comment\n127.0.0.1:$B:other:uat:wrong\n127.0.0.1:$B:*:uat:open\\:sesame\n";
    let services = "[other]\nport=$B\n\n[shop]\n# a comment\nhost=127.0.0.1\nport=$A\ndbname=one\n\
                    user=ann\n[secure]\nhost=127.0.0.1\nport=$B\nuser=uat\npassword=$PASSWORD\n";
    let sandbox = Sandbox::new()
        .file("uat.toml", format!("[verifiers.sql]\nurl = {}", Value::from(url)))
        .file(".pg_service.conf", filled(services));
    for (name, mode) in [("private", 0o600), ("public", 0o644)] {
        sandbox.write(name, filled(passwords));
        fs::set_permissions(sandbox.path(name), Permissions::from_mode(mode)).unwrap();
    }
    sandbox
}

/// Runs `program` with no `PG` variables but those in `environment`, between semicolons.
fn run(sandbox: &Sandbox, program: &Path, args: &[&str], environment: &str) -> Output {
    let mut command = sandbox.command_for(program, args);
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("PG")) {
        command.env_remove(name);
    }
    let environment = filled(environment);
    command.env("HOME", sandbox.root()).env("USER", "not-the-login");
    command.envs(environment.split("; ").filter_map(|variable| variable.split_once('=')));
    command.output().unwrap()
}

fn verify(sandbox: &Sandbox, environment: &str, text: &str, expectation: &str) -> Ran {
    let (text, expectation) = (Value::from(text), Value::from(expectation));
    let check = format!("{{ kind = 'sql', text = {text}, expect = {expectation} }}");
    let story = format!("[[stories]]\nid = 'S'\ntext = 'S'\nverify = {check}");
    sandbox.write("recipes/r.toml", format!("id = 'r'\ntitle = 'R'\n{story}"));
    sandbox.ran(&run(sandbox, &binary("uat"), &["run"], environment))
}

/// Each line is `URL | ENVIRONMENT | OUTCOME`. The outcome is some of the words of [`WHO_AM_I`],
/// which shows that the line tries what it is meant to, or `refused:` and a part of uat's message.
///
/// Every line gives a host and a port, so that no server but the tests' own is dialled.
fn compare(lines: &str) {
    for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        let [url, environment, outcome] = cells[..] else { panic!("{line}") };
        let url = filled(&format!("postgresql://{url}"));
        let sandbox = project(&url);
        let args = ["-XAtw", "-c", WHO_AM_I, &url];
        let psql = run(&sandbox, &Postgres::program("psql"), &args, environment);
        let answer = String::from_utf8_lossy(&psql.stdout).replace('\n', "");
        let expectation = format!("value == {}", Value::from(&*answer));
        let ran = verify(&sandbox, environment, WHO_AM_I, &expectation);

        if let Some(cause) = outcome.strip_prefix("refused: ") {
            assert!(!psql.status.success(), "{line}: psql reached{answer}");
            assert!(ran.code != Some(0) && ran.to_string().contains(cause), "{line}\n{ran}");
        } else {
            for word in filled(outcome).split(' ') {
                assert!(answer.contains(&format!(" {word} ")), "{line}: {psql:?}");
            }
            assert_eq!(ran.code, Some(0), "{line}\n{ran}");
        }
    }
}

#[test]
fn a_parameter_overrides_the_rest_of_the_url() {
    compare(
        "uat@127.0.0.1:$B/one?port=$A                      | | port=$A
         uat@$ENCODED:$A/one?host=127.0.0.1                | | tcp=true
         uat@127.0.0.1:$A/one?host=$SOCKET                 | | tcp=false
         uat@$ENCODED:$A/one                               | | tcp=false
         uat@127.0.0.1:$A/one?dbname=two&user=ann          | | db=two user=ann
         /one?host=$SOCKET&host=127.0.0.1&port=$B&port=$A  | | port=$A tcp=true user=$LOGIN
         uat@127.0.0.1:$A/one?host=$EMPTY                  | | refused: empty
         uat@127.0.0.1:$A/one?%64bname=a+b%20c             | | db=a+b
         ann@127.0.0.1:$A                                  | | db=ann
         uat@$ENCODED:$A/one?hostaddr=127.0.0.1            | | tcp=true
         uat:wrong@127.0.0.1:$B/postgres?password=$PASSWORD | | port=$B
         uat@127.0.0.1:$A/one?application_name=shop        | | app=shop
         uat@127.0.0.1:$A/one?keepalives=1&gssencmode=disable&connect_timeout=0&sslsni=0 | | db=one
         uat@127.0.0.1:$A/one?databse=two                  | | refused: databse",
    );
}

#[test]
fn the_environment_gives_what_the_url_leaves_out() {
    compare(
        "                     | PGHOST=127.0.0.1; PGPORT=$A; PGDATABASE=two; PGUSER=ann | db=two user=ann
         ann@127.0.0.1:$A/one | PGHOST=$SOCKET; PGPORT=$B; PGDATABASE=two; PGUSER=bob | db=one user=ann
         uat@127.0.0.1/one              | PGPORT=$A                       | port=$A
         uat@127.0.0.1:/one             | PGPORT=$A                       | port=$A
         uat@:$A/one                    | PGHOST=$SOCKET                  | tcp=false
         uat@127.0.0.1:$A/              | PGDATABASE=two                  | db=two
         ann@127.0.0.1:$A/one?dbname=   | PGDATABASE=two                  | db=ann
         uat@$ENCODED:$A/one            | PGHOSTADDR=127.0.0.1            | tcp=true
         uat@127.0.0.1:$A/one           | PGOPTIONS=-c search_path=shop   | path=shop
         uat@127.0.0.1:$A/one?options=-csearch_path%3Da | PGOPTIONS=-c search_path=b | path=a
         uat@127.0.0.1:$A/one           | PGTZ=Asia/Tokyo; PGAPPNAME=shop | zone=Asia/Tokyo app=shop
         uat@127.0.0.1/one              | PGPORT=none                     | refused: PGPORT
         ?service=shop                  | PGDATABASE=two; PGPORT=$B       | db=one user=ann port=$A
         /two                           | PGSERVICE=shop                  | db=two user=ann
         uat@127.0.0.1:$A/one           | PGSERVICE=absent                | refused: absent",
    );
}

#[test]
fn a_password_comes_from_the_url_the_environment_or_a_private_file() {
    compare(
        "uat@127.0.0.1:$B/postgres                  | PGPASSWORD=$PASSWORD | port=$B
         uat:@127.0.0.1:$B/postgres                 | PGPASSWORD=$PASSWORD | port=$B
         uat:wrong@127.0.0.1:$B/postgres            | PGPASSWORD=$PASSWORD | refused: authentication
         uat@127.0.0.1:$B/postgres                  | PGPASSFILE=private   | port=$B
         uat@127.0.0.1:$B/postgres?passfile=private | PGPASSWORD=wrong     | refused: authentication
         uat@127.0.0.1:$B/postgres                  | PGPASSFILE=public    | refused: asks for a
         /postgres?service=secure                   | PGPASSWORD=wrong     | port=$B",
    );
}

#[test]
fn a_password_from_outside_the_url_is_masked() {
    for (url, environment) in [
        ("uat@127.0.0.1:$B/postgres", "PGPASSWORD=$PASSWORD"),
        ("uat@127.0.0.1:$B/postgres", "PGPASSFILE=private"),
        ("/postgres", "PGSERVICE=secure"),
    ] {
        let sandbox = project(&filled(&format!("postgresql://{url}")));
        let text = "select 'open:' || 'sesame'";
        let ran = verify(&sandbox, environment, text, "value == 1").exits(1).says("[REDACTED]");
        assert!(!format!("{ran}{}", ran.read("run.json")).contains(PASSWORD), "{ran}");
    }
}

#[test]
fn tls_follows_the_url_and_then_the_environment() {
    compare(
        "uat@127.0.0.1:$A/one                 | PGSSLMODE=require         | refused: offer TLS
         uat@127.0.0.1:$A/one                 | PGREQUIRESSL=1            | refused: offer TLS
         uat@127.0.0.1:$A/one?ssl=true        |                           | refused: offer TLS
         uat@127.0.0.1:$A/one?sslmode=disable | PGSSLMODE=require         | tls=no
         uat@$ENCODED:$A/one                  | PGSSLMODE=require         | tcp=false
         uat@127.0.0.1:$A/one                 | PGCHANNELBINDING=require  | refused: SCRAM
         /postgres?service=secure             | PGSSLMODE=disable         | refused: no encryption
         /postgres?service=secure             | PGSSLCERT=$CERT; PGSSLKEY=$KEY  | cert=/CN=uat
         /postgres?service=secure             | PGSSLMAXPROTOCOLVERSION=TLSv1.2 | tls=TLSv1.2
         /postgres?service=secure | PGSSLMODE=verify-full; PGSSLROOTCERT=$CA | refused: not valid for
         /postgres?service=secure&host=db.test&hostaddr=127.0.0.1 \
                                  | PGSSLMODE=verify-full; PGSSLROOTCERT=$CA | tls=TLSv1.3",
    );
}

#[test]
fn of_several_servers_the_first_that_will_do_is_taken() {
    compare(
        "uat@/one?host=$EMPTY,127.0.0.1&port=$A                | | tcp=true
         uat:$PASSWORD@127.0.0.1:$B,127.0.0.1:$A/postgres      | | port=$B
         uat:wrong@127.0.0.1:$B,127.0.0.1:$A/postgres          | | refused: authentication
         uat@127.0.0.1:$A,127.0.0.1:$A/one?host=127.0.0.1      | | refused: one for each host
         uat@127.0.0.1:$A/one?target_session_attrs=read-write  | | port=$A
         uat@127.0.0.1:$A/one?target_session_attrs=primary     | | port=$A
         uat@127.0.0.1:$A/one?target_session_attrs=prefer-standby | | port=$A
         uat@127.0.0.1:$A/one | PGTARGETSESSIONATTRS=standby     | refused: not a standby
         uat:$PASSWORD@127.0.0.1:$B,127.0.0.1:$A/postgres?target_session_attrs=read-only | | port=$A",
    );
}

#[test]
fn a_date_is_read_in_the_order_of_the_database_the_role_or_the_environment() {
    compare(
        "uat@127.0.0.1:$A/one      |                                 | month=1
         uat@127.0.0.1:$A/european |                                 | month=2
         uat@127.0.0.1:$A/german   |                                 | month=2
         bob@127.0.0.1:$A/one      |                                 | month=2
         uat@127.0.0.1:$A/european | PGDATESTYLE=SQL, MDY            | month=1
         uat@127.0.0.1:$A/one      | PGOPTIONS=-c DateStyle=SQL,DMY  | month=2",
    );
}
