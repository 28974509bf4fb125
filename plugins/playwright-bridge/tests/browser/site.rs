//! A site with a sign-in form and a WebSocket, which remembers every write that reaches it.

use std::io::Read;
use std::sync::{Arc, Mutex};

use tiny_http::{Header, Request, Response, Server};

pub struct Site {
    pub url: String,
    server: Arc<Server>,
    writes: Arc<Mutex<Vec<String>>>,
}

impl Site {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}", server.server_addr());
        let site = Self { url, server: Arc::clone(&server), writes: Arc::default() };
        let writes = Arc::clone(&site.writes);
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let writes = Arc::clone(&writes);
                std::thread::spawn(move || answer(request, &writes));
            }
        });
        site
    }

    pub fn writes(&self) -> Vec<String> {
        self.writes.lock().unwrap().clone()
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn answer(request: Request, writes: &Mutex<Vec<String>>) {
    let header = |name: &str, value: &str| Header::from_bytes(name, value).unwrap();
    let sent = |name: &'static str| {
        let found = request.headers().iter().find(|header| header.field.equiv(name));
        found.map_or_else(String::new, |header| header.value.to_string())
    };
    let html = |body: &str| {
        Response::from_string(body).with_header(header("content-type", "text/html; charset=utf-8"))
    };
    if request.method().as_str() != "GET" {
        writes.lock().unwrap().push(format!("{} {}", request.method(), request.url()));
    }
    let response = match request.url() {
        "/" => html(include_str!("home.html")),
        "/login" => html("<h1>Welcome</h1>").with_header(header("set-cookie", "sid=cookie-123456")),
        "/me" => html(&format!("cookies: {}", sent("cookie"))),
        "/broken" => html(
            "<img src=/missing.png><script>console.error('no stock'); throw Error('boom')</script>",
        ),
        "/socket" | "/socket/safe" => {
            let key = sent("sec-websocket-key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
            let digest =
                ring::digest::digest(&ring::digest::SHA1_FOR_LEGACY_USE_ONLY, key.as_bytes());
            let accept = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, digest);
            let response =
                Response::empty(101).with_header(header("sec-websocket-accept", &accept));
            let mut socket = request.upgrade("websocket", response);
            let mut first = [0];
            // 0x81 opens a text frame.
            if socket.read_exact(&mut first).is_ok() && first == [0x81] {
                writes.lock().unwrap().push("message".into());
            }
            return;
        }
        "/write" | "/search" | "/search-and-destroy" => html("done"),
        _ => html("not found").with_status_code(404),
    };
    let _ = request.respond(response);
}
