//! The `mock` and `mail` services in a run. Checks play the app's part, and call them.

pub mod late;
mod mail;
mod mock;
mod teardowns;

use uat_tests::Sandbox;

use crate::recipes::shell;

const SERVICES: &str = "[services.mail]\nuse = 'mail'\n[services.pay]\nuse = 'mock'
routes = [{ request = 'POST /charges', status = 201, json = { id = 'ch_1' } }]\n";

fn project(cases: &[String]) -> Sandbox {
    let recipe = format!("id = 'r'\ntitle = 'R'\n{}", cases.concat());
    Sandbox::new().file("uat.toml", SERVICES).file("recipes/r.toml", recipe)
}

/// A check that asks the mock, with further `keys`.
fn call(request: &str, keys: &str) -> String {
    let (method, path) = request.split_once(' ').unwrap();
    format!("{{ kind = 'http', text = '{method} {{{{services.pay.url}}}}{path}', {keys} }}")
}

/// A check that mails Ann the value of a Python expression.
fn send(message: &str) -> String {
    let code = format!(
        "import smtplib, sys; smtplib.SMTP(sys.argv[1], int(sys.argv[2]), 'app')\
         .sendmail('shop@example.test', 'ann@example.test', {message})"
    );
    shell(
        &format!("python3 -c \"{code}\" {{{{services.mail.host}}}} {{{{services.mail.port}}}}"),
        "",
    )
}
