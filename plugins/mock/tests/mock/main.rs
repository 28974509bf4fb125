//! The mock, asked by an HTTP client and by hand-written bytes.

mod answers;
mod framing;
mod observing;

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use serde_json::{Value, json};
use uat_mock::Mock;
use uat_plugin_api::Context;
use uat_plugin_api::testing::Tester;

struct Served {
    mock: Tester<Mock>,
    url: String,
    client: ureq::Agent,
}

fn serve(routes: &Value) -> Served {
    let (mock, serving) =
        Tester::serve("mock", &json!({ "routes": routes }), Context::default()).unwrap();
    let client = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build();
    Served { mock, url: serving.url, client: client.into() }
}

/// A mock that answers any request for `/x`.
fn plain() -> Served {
    serve(&json!([{ "request": "* /x", "body": "hi" }]))
}

impl Served {
    /// The status and the body.
    #[track_caller]
    fn get(&self, path: &str) -> (u16, String) {
        let mut response = self.client.get(format!("{}{path}", self.url)).call().unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    fn connect(&self) -> std::io::Result<TcpStream> {
        TcpStream::connect(self.url.strip_prefix("http://").unwrap())
    }

    /// Sends these bytes and no more, and gives all that comes back.
    fn raw(&self, bytes: impl AsRef<[u8]>) -> String {
        let mut stream = self.connect().unwrap();
        stream.write_all(bytes.as_ref()).unwrap();
        let _ = stream.shutdown(Shutdown::Write);
        let mut answer = String::new();
        let _ = stream.read_to_string(&mut answer);
        answer
    }

    /// Posts `body` to `/x`. Each of `headers` ends with its line break.
    fn post(&self, headers: &str, body: &[u8]) -> String {
        let head = format!("POST /x HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n", body.len());
        self.raw([head.as_bytes(), body].concat())
    }

    #[track_caller]
    fn seen(&mut self, text: &str) -> Value {
        self.mock.verify(text, &json!({})).unwrap().json()
    }
}
