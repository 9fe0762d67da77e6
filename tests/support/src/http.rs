//! A device or a webhook on a free loopback port. The test answers each request itself.
//!
//! It is written here since tests hold a request unanswered or cut a reply off, which wiremock cannot.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};

use serde_json::Value;

use crate::PATIENCE;

#[derive(Debug)]
pub struct Mock {
    address: SocketAddr,
    requests: Receiver<Request>,
}

/// A request that hangs until it is answered. Dropping it cuts the connection.
#[derive(Debug)]
pub struct Request {
    pub path: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: String,
    socket: TcpStream,
}

impl Mock {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a port is free");
        let (address, (arrived, requests)) = (listener.local_addr().unwrap(), channel());
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let arrived = arrived.clone();
                std::thread::spawn(move || Request::read(socket).map(|it| drop(arrived.send(it))));
            }
        });
        Self { address, requests }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// Hands every request to `answer`, on a thread of its own.
    pub fn serve(self, answer: impl FnMut(Request) + Send + 'static) {
        std::thread::spawn(move || self.requests.into_iter().for_each(answer));
    }

    #[track_caller]
    pub fn request(&self) -> Request {
        self.requests.recv_timeout(PATIENCE).expect("a request comes")
    }
}

impl Request {
    fn read(socket: TcpStream) -> io::Result<Self> {
        let (path, headers, body) = read_message(&mut BufReader::new(&socket))?;
        Ok(Self { path, headers, body, socket })
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).expect("the body is JSON")
    }

    /// Answers, and gives the request's JSON. A redirect leads to `/elsewhere`.
    pub fn answer(self, status: u16, body: &str) -> Value {
        self.answer_with(status, "Location: /elsewhere", body)
    }

    /// Sends the headers of a success, and keeps the body back.
    #[must_use]
    pub fn stall(mut self) -> Self {
        drop(self.socket.write_all(b"HTTP/1.1 200 \r\nContent-Length: 100\r\n\r\n{"));
        self
    }

    /// Answers with that header.
    pub fn answer_with(mut self, status: u16, header: &str, body: &str) -> Value {
        let headers = format!("{header}\r\nContent-Length: {}", body.len());
        let reply = format!("HTTP/1.1 {status} \r\n{headers}\r\nConnection: close\r\n\r\n{body}");
        // The sender may have given up.
        drop(self.socket.write_all(reply.as_bytes()));
        self.json()
    }
}

/// A request's path or a reply's status, its headers, and its body if it gives a length.
pub(crate) fn read_message(
    reader: &mut impl BufRead,
) -> io::Result<(String, BTreeMap<String, String>, String)> {
    let mut lines = reader.by_ref().lines().map_while(Result::ok);
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;
    let second_word = first.split(' ').nth(1).ok_or(io::ErrorKind::InvalidData)?.to_owned();
    let header = |line: String| {
        line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
    };
    let headers: BTreeMap<_, _> = lines.map_while(header).collect();
    let length = headers.get("content-length").and_then(|length| length.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    Ok((second_word, headers, String::from_utf8_lossy(&body).into()))
}
