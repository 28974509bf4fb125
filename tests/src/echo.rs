//! A web server that answers each request with what it received.

use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Map, Value, json};
use tiny_http::{Header, Request, Response, Server};

/// Answers `{ method, path, query, headers, body }`. The query's `status` sets the status, and its
/// `cookie` a `user` cookie.
pub struct Echo {
    pub url: String,
    server: Arc<Server>,
    requests: Arc<AtomicUsize>,
}

impl Echo {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").expect("loopback has a free port"));
        let (serving, address) = (Arc::downgrade(&server), server.server_addr().to_string());
        let url = format!("http://{address}");
        let requests = Arc::new(AtomicUsize::new(0));
        let counted = requests.clone();
        std::thread::spawn(move || {
            while let Some(server) = serving.upgrade() {
                match server.recv_timeout(Duration::from_millis(200)) {
                    Ok(Some(request)) => {
                        counted.fetch_add(1, Ordering::SeqCst);
                        answer(request);
                    }
                    // Of two connections that come at once, tiny_http may leave one waiting until
                    // some other has closed.
                    _ => drop(TcpStream::connect(&address)),
                }
            }
        });
        Self { url, server, requests }
    }

    /// How many have come.
    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::SeqCst)
    }
}

impl Drop for Echo {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn answer(mut request: Request) {
    let target = request.url().to_owned();
    let (path, query) = target.split_once('?').unwrap_or((&target, ""));
    let query: Map<_, _> = url::form_urlencoded::parse(query.as_bytes())
        .map(|(name, value)| (name.into(), value.into()))
        .collect();
    let header = |it: &Header| (it.field.to_string().to_lowercase(), it.value.as_str().into());
    let headers: Map<_, _> = request.headers().iter().map(header).collect();
    let body = std::io::read_to_string(request.as_reader()).unwrap_or_default();
    let body = serde_json::from_str(&body).unwrap_or(Value::String(body));
    let asked = |name: &str| query.get(name).and_then(Value::as_str);

    let echo = json!({ "method": request.method().as_str(), "path": path, "query": query, "headers": headers, "body": body });
    let mut response = Response::from_string(echo.to_string())
        .with_status_code(asked("status").and_then(|it| it.parse().ok()).unwrap_or(200_u16))
        .with_header(Header::from_bytes("content-type", "application/json").expect("a header"));
    if let Some(user) = asked("cookie") {
        response.add_header(
            Header::from_bytes("set-cookie", format!("user={user}; Path=/")).expect("a header"),
        );
    }
    let _ = request.respond(response);
}
