//! Requests to a web server on loopback, with whatever headers a test wants.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::PATIENCE;
use crate::http::read_message;

#[derive(Clone, Debug)]
pub struct WebClient {
    address: String,
    headers: BTreeMap<&'static str, String>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: String,
    rest: BufReader<TcpStream>,
}

impl WebClient {
    /// It names the host of `url`, as a browser would.
    pub fn to(url: &str) -> Self {
        let address = url.trim_start_matches("http://").to_owned();
        Self { headers: BTreeMap::from([("host", address.clone())]), address }
    }

    #[must_use]
    pub fn with(&self, header: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(header, value.into());
        client
    }

    /// The same client, with the cookie that a reply has set.
    #[must_use]
    #[track_caller]
    pub fn keeping(&self, reply: &Reply) -> Self {
        let cookie = reply.headers.get("set-cookie").unwrap_or_else(|| panic!("{reply:?}"));
        self.with("cookie", cookie.split(';').next().unwrap_or_default())
    }

    pub fn get(&self, path: &str) -> Reply {
        self.call("GET", path, "")
    }

    pub fn post(&self, path: &str, body: &Value) -> Reply {
        self.with("content-type", "application/json").call("POST", path, &body.to_string())
    }

    pub fn call(&self, method: &str, path: &str, body: &str) -> Reply {
        let mut socket = TcpStream::connect(&self.address).expect("the server listens");
        socket.set_read_timeout(Some(PATIENCE)).expect("it is not zero");
        let mut request = format!("{method} {path} HTTP/1.1\r\nconnection: close\r\n");
        request.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        request += &format!("content-length: {}\r\n\r\n{body}", body.len());
        socket.write_all(request.as_bytes()).expect("the server reads");
        let mut rest = BufReader::new(socket);
        let (status, headers, body) = read_message(&mut rest).expect("the server answers");
        Reply { status: status.parse().expect("it is HTTP"), headers, body, rest }
    }
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// The data of the next server-sent event that has any; `None` once the server has ended the stream.
    pub fn event(&mut self) -> Option<String> {
        let mut lines = (&mut self.rest).lines().map(|line| line.expect("the stream goes on"));
        lines.find_map(|line| Some(line.strip_prefix("data: ").filter(|&it| it != "-")?.to_owned()))
    }
}
