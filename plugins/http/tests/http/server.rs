//! A server that records requests and answers with exactly the bytes that a test gives.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Debug, Clone, Default)]
pub struct Request {
    /// The method and the target.
    pub line: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// Counts the server's connections from 0.
    pub connection: usize,
}

impl Request {
    pub fn read(stream: &mut impl BufRead) -> Option<Self> {
        let mut lines = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let line = lines.next()?.strip_suffix(" HTTP/1.1")?.into();
        let header = |line: String| {
            line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().into()))
        };
        let mut request =
            Self { line, headers: lines.filter_map(header).collect(), ..Self::default() };
        request.body.resize(request.header("content-length").map_or(0, |n| n.parse().unwrap()), 0);
        stream.read_exact(&mut request.body).ok()?;
        Some(request)
    }

    /// The values of a header, joined by `|`.
    pub fn header(&self, name: &str) -> Option<String> {
        let values: Vec<_> = self.headers.iter().filter(|h| h.0 == name).map(|h| &*h.1).collect();
        (!values.is_empty()).then(|| values.join("|"))
    }

    pub fn path(&self) -> &str {
        self.line.split_once(' ').unwrap().1
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }
}

pub trait Stream: Read + Write + Send {}
impl<T: Read + Write + Send> Stream for T {}

pub struct Server {
    pub url: String,
    pub port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// Answers everything with an empty 200.
    pub fn ok() -> Self {
        Self::answering(|_| response(200, &[], ""))
    }

    pub fn answering(answer: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static) -> Self {
        Self::raw(move |request, stream| stream.write_all(&answer(request)).is_ok())
    }

    /// `handle` says whether to keep the connection.
    pub fn raw(handle: impl Fn(&Request, &mut dyn Stream) -> bool + Send + Sync + 'static) -> Self {
        Self::wrapped(|tcp| Box::new(tcp), handle)
    }

    /// `wrap` comes first on each connection, to add TLS, say.
    pub fn wrapped(
        wrap: impl Fn(TcpStream) -> Box<dyn Stream> + Send + Sync + 'static,
        handle: impl Fn(&Request, &mut dyn Stream) -> bool + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::new((wrap, handle, requests.clone()));
        thread::spawn(move || {
            for (connection, tcp) in listener.incoming().enumerate() {
                let shared = shared.clone();
                thread::spawn(move || {
                    let (wrap, handle, requests) = &*shared;
                    let mut stream = BufReader::new(wrap(tcp.unwrap()));
                    while let Some(request) = Request::read(&mut stream) {
                        let request = Request { connection, ..request };
                        requests.lock().unwrap().push(request.clone());
                        if !handle(&request, &mut **stream.get_mut()) {
                            break;
                        }
                    }
                });
            }
        });
        Self { url: format!("http://127.0.0.1:{port}"), port, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn last(&self) -> Request {
        self.requests().pop().expect("a request has come")
    }
}

pub fn response(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Vec<u8> {
    let body = body.as_ref();
    let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
    let head = format!("HTTP/1.1 {status} Fine\r\n{headers}Content-Length: {}\r\n\r\n", body.len());
    [head.as_bytes(), body].concat()
}
