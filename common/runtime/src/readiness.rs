//! Asks a worker's `/readyz`, as a health check does.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

const REPLY_TIME: Duration = Duration::from_secs(5);
const REPLY_BYTES: u64 = 16 << 10;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no worker answers at {0}")]
    NoAnswer(SocketAddr, #[source] io::Error),
    #[error("what answers at {0} is not a worker's --metrics address")]
    NotAWorker(SocketAddr),
}

/// Why the worker at that address is not ready; `None` if it is.
pub fn fault(address: SocketAddr) -> Result<Option<String>, Error> {
    let reply = ask(address).map_err(|error| Error::NoAnswer(address, error))?;
    match (reply.split(' ').nth(1), reply.split_once("\r\n\r\n")) {
        (Some("200"), Some((_, "ok\n"))) => Ok(None),
        (Some("503"), Some((_, fault))) => Ok(Some(fault.trim_end().into())),
        _ => Err(Error::NotAWorker(address)),
    }
}

fn ask(address: SocketAddr) -> io::Result<String> {
    let mut socket = TcpStream::connect_timeout(&address, REPLY_TIME)?;
    socket.set_read_timeout(Some(REPLY_TIME))?;
    socket.write_all(b"GET /readyz HTTP/1.0\r\n\r\n")?;
    io::read_to_string(socket.take(REPLY_BYTES))
}
