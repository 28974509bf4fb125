//! `uat import`: the command, and each format against a server that answers as it is asked.

mod command;
mod http_file;
mod hurl;
mod openapi;
mod postman;
mod secrets;

use uat_tests::{Ran, Sandbox};

const CONFIG: &str = r#"
app = { start = "python3 server.py {{port}}", url = "http://127.0.0.1:{{port}}" }

[vars]
host = "{{url}}"
run = "one"
seven = "7"
word = "ab"
pair = "a&b=c"
zeros = "007"
price = "1.50"
plus = "+1"
power = "1e3"
quoted = '"007"'
"#;

fn project() -> Sandbox {
    Sandbox::new()
        .file("uat.toml", CONFIG)
        .file("server.py", include_str!("../../import/server.py"))
        .file("suite/files/note.txt", include_str!("../../import/files/note.txt"))
}

fn import(sandbox: &Sandbox, args: &[&str]) -> Ran {
    sandbox.uat(&[&["import", "--out", "recipes"], args].concat())
}
