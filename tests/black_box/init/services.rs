//! `uat init && uat run` on apps that need real servers.

use uat_tests::{Postgres, Sandbox};

use crate::detect::project;

/// An Express in miniature. A handler that throws gives 500.
const EXPRESS: &str = "module.exports = () => {
  const routes = {};
  const serve = (req, res) => {
    try { res.end(routes[req.url]()); } catch { res.statusCode = routes[req.url] ? 500 : 404; res.end(); }
  };
  return { get: (path, f) => { routes[path] = f; }, listen: (port) => require('http').createServer(serve).listen(port, '127.0.0.1') };
};";

const BOOKS: &str = "const app = require('express')();
app.get('/', () => 'up');
app.get('/books', () => require('./db')('select count(*) from books'));
app.listen(process.env.PORT);";

/// `connection` is the JavaScript for psql's connection string.
fn shop(connection: &str) -> Sandbox {
    let package = r#"{ "scripts": { "start": "node app.js", "migrate": "node migrate.js" }, "dependencies": { "pg": "8" } }"#;
    let psql = serde_json::json!(Postgres::program("psql"));
    let db = format!(
        "module.exports = (sql) => require('child_process').execFileSync({psql}, [{connection}, '-wtc', sql]);"
    );
    project(&[
        ("package.json", package),
        ("node_modules/express/index.js", EXPRESS),
        ("app.js", BOOKS),
        ("db.js", &db),
        ("migrate.js", "require('./db')('create table books (id int)');"),
    ])
}

#[test]
fn an_app_on_postgres_gets_a_server_and_its_tables_and_fails_without_them() {
    let sandbox = shop("process.env.DATABASE_URL");
    let found = "Found PostgreSQL, from `pg` in package.json";
    sandbox.uat(&["init"]).exits(0).says(found).says("Found migrations, from the `migrate` script");
    assert_eq!(sandbox.uat(&["lint"]).exits(0).stderr, "");
    sandbox.uat(&["run"]).exits(0).has_outcomes(&["smoke/answers pass", "smoke/lists pass"]);

    sandbox.write("migrate.js", "");
    let outcomes = ["smoke/answers pass", "smoke/lists fail EXPECTATION"];
    sandbox.uat(&["run"]).exits(1).has_outcomes(&outcomes);
}

#[test]
fn the_first_recipe_fails_if_the_home_page_is_a_bad_request() {
    let server = "app = { get() {} };\napp.get('/', () => 'up');\n\
                  require('http').createServer((req, res) => \
                  res.writeHead(req.url === '/' ? 400 : 404).end()).listen(0, '127.0.0.1');";
    let sandbox = project(&[("server.js", server)]);
    sandbox.uat(&["init"]).exits(0);
    sandbox.uat(&["run"]).exits(1).has_outcomes(&["smoke/answers fail EXPECTATION"]);
}

#[test]
fn an_app_that_insists_on_port_5432_reaches_the_server_by_its_socket() {
    let sandbox = shop(
        "`port=5432 host=${process.env.DB_HOST} user=${process.env.DB_USER} \
         password=${process.env.DB_PASS} dbname=${process.env.DB_NAME}`",
    );
    sandbox.uat(&["init"]).exits(0);
    assert!(sandbox.read("uat.toml").contains("DB_HOST = \"{{services.db.socket}}\""));
    sandbox.uat(&["run"]).exits(0).has_outcomes(&["smoke/answers pass", "smoke/lists pass"]);
}

#[test]
fn mail_and_redis_go_to_the_services_and_not_where_the_dotenv_file_says() {
    let app = "import os, smtplib, socket
from http.server import *
class App(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == '/health':
            cache = socket.create_connection((os.environ['REDIS_HOST'], int(os.environ['REDIS_PORT'])))
            cache.send(b'SET greeted yes\\r\\n')
            cache.recv(9)
            mail = smtplib.SMTP(os.getenv('SMTP_HOST'), int(os.getenv('SMTP_PORT')))
            if os.getenv('SMTP_TLS') == 'true':
                mail.starttls()
            mail.sendmail(os.environ['SENDER'], 'ann@example.test', 'Subject: Hi\\n\\nHello')
        self.send_response(200)
        self.end_headers()
HTTPServer(('127.0.0.1', int(os.environ['PORT'])), App).serve_forever()
";
    let example = "SMTP_HOST=127.0.0.1\nSMTP_PORT=0\nSMTP_TLS=true\nSENDER=shop@example.test\n\
                   REDIS_HOST=127.0.0.1\nREDIS_PORT=0\n";
    let sandbox = project(&[("server.py", app), (".env.example", example)]);
    sandbox.uat(&["init"]).exits(0);
    let more = "\n[[steps.verify]]\nkind = \"mail\"\ntext = \"ann@example.test\"\n\
                [[steps.verify]]\nkind = \"redis\"\ntext = \"GET greeted\"\nexpect = \"value == 'yes'\"\n";
    sandbox.write("recipes/smoke.toml", sandbox.read("recipes/smoke.toml") + more);
    sandbox.uat(&["run"]).exits(0).has_outcomes(&["smoke/answers pass"]);
}
