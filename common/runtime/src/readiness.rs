//! Asks a worker's `/readyz`, as a health check does.

use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use hyper::client::conn::http1;
use hyper::header::HOST;
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::time::timeout;

const REPLY_TIME: Duration = Duration::from_secs(5);
const REPLY_BYTES: usize = 16 << 10;

type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no worker answers at {0}")]
    NoAnswer(SocketAddr, #[source] Cause),
    #[error("what answers at {0} is not a worker's --metrics address")]
    NotAWorker(SocketAddr),
}

/// Why the worker at that address is not ready; `None` if it is.
pub async fn fault(address: SocketAddr) -> Result<Option<String>, Error> {
    let reply = timeout(REPLY_TIME, ask(address)).await.unwrap_or_else(|late| Err(late.into()));
    match reply {
        Ok((StatusCode::OK, body)) if body == "ok\n" => Ok(None),
        Ok((StatusCode::SERVICE_UNAVAILABLE, body)) => {
            Ok(Some(String::from_utf8_lossy(&body).trim_end().into()))
        }
        Err(cause) if !cause.is::<hyper::Error>() => Err(Error::NoAnswer(address, cause)),
        _ => Err(Error::NotAWorker(address)),
    }
}

async fn ask(address: SocketAddr) -> Result<(StatusCode, Bytes), Cause> {
    let (mut sender, connection) =
        http1::handshake(TokioIo::new(TcpStream::connect(address).await?)).await?;
    tokio::spawn(connection);
    let request = Request::get("/readyz").header(HOST, address.to_string()).body(String::new())?;
    let (head, body) = sender.send_request(request).await?.into_parts();
    Ok((head.status, Limited::new(body, REPLY_BYTES).collect().await?.to_bytes()))
}
