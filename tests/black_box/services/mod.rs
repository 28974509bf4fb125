//! Services with `use`, `reset`, and the kinds `log` and `service`.

mod control;
mod databases;
mod log;
mod mysql;
mod offered;
mod reset;

use uat_tests::{Postgres, Sandbox};

const POSTGRES: &str = "[services.db]\nuse = 'postgres'\n";
const POSTGRES_URL: &str = "{{services.db.url}}";
const SQLITE_URL: &str = "sqlite://{{workdir}}/app.db";

/// A project whose app holds a connection to `database`. `more` goes on from its `[app]` table.
fn app_on(database: &str, more: &str) -> Sandbox {
    let psql = Postgres::program("psql");
    let config = format!(
        "[app]\nstart = 'exec python3 app.py'\nready_timeout = '60s'\nenv.PORT = '{{{{port}}}}'
env.DATABASE_URL = '{database}'\nenv.PSQL = '{}'\n{more}",
        psql.display()
    );
    project(&config).file("app.py", include_str!("app.py"))
}

/// All share a cache, which is not the user's.
fn project(config: &str) -> Sandbox {
    let cache = uat_tests::binary("uat").with_file_name("test-cache");
    Sandbox::new().env("XDG_CACHE_HOME", &cache.to_string_lossy()).file("uat.toml", config)
}

fn check(kind: &str, text: &str, expect: &[&str]) -> String {
    format!("{{ kind = '{kind}', text = {text:?}, expect = {expect:?} }}")
}

/// Has the app run `sql` on its own connection, and expects this output.
fn app_sees(sql: &str, output: &str) -> String {
    let expect = ["status == 200".to_owned(), format!("body == '{output}'")];
    format!("{{ kind = 'http', text = 'POST /sql', body = {sql:?}, expect = {expect:?} }}")
}

/// A recipe with further `keys`, and the scenario of each step and of each story.
fn recipe(id: &str, keys: &str, steps: &[&[String]], stories: &[&[String]]) -> String {
    let steps = steps.iter().enumerate().map(|(at, checks)| {
        format!("[[steps]]\nid = 's{at}'\ntitle = 't'\nscenario = [{}]\n", checks.join(",\n"))
    });
    let stories = stories.iter().enumerate().map(|(at, checks)| {
        format!("[[stories]]\nid = '{id}-{at}'\ntext = 't'\nscenario = [{}]\n", checks.join(",\n"))
    });
    format!("id = '{id}'\ntitle = 't'\n{keys}\n{}", steps.chain(stories).collect::<String>())
}

fn fixture(name: &str, checks: &[String]) -> String {
    format!("{name} = [{}]\n", checks.join(",\n"))
}

trait OneStep {
    /// Adds the recipe `r`, with one step of these checks.
    fn step(self, checks: &[String]) -> Self;
}

impl OneStep for Sandbox {
    fn step(self, checks: &[String]) -> Self {
        self.file("recipes/r.toml", recipe("r", "", &[checks], &[]))
    }
}
