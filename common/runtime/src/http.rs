//! `/metrics`, `/healthz` and `/readyz`.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use vppflow_client::wire::RETRY_PAUSE;

use crate::metrics::Metrics;

const CONNECTIONS_MOST: usize = 32;
const REQUEST_BYTES: u64 = 16 << 10;
const REQUEST_HEADERS: usize = 64;
const REQUEST_TIME: Duration = Duration::from_secs(5);

const PLAIN: &str = "text/plain; charset=utf-8";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(crate) async fn serve(listener: TcpListener, metrics: Arc<Metrics>) -> ! {
    let mut connections = JoinSet::new();
    loop {
        if connections.len() >= CONNECTIONS_MOST {
            connections.join_next().await;
        }
        match listener.accept().await {
            Ok((socket, _)) => {
                connections.spawn(timeout(REQUEST_TIME, respond(socket, Arc::clone(&metrics))));
            }
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection for metrics");
                sleep(RETRY_PAUSE).await;
            }
        }
    }
}

async fn respond(mut socket: TcpStream, metrics: Arc<Metrics>) -> io::Result<()> {
    let (method, path) = request(&mut socket).await?;
    let verdict = |fault: Option<String>| match fault {
        None => ("200 OK", PLAIN, "ok\n".to_owned()),
        Some(fault) => ("503 Service Unavailable", PLAIN, format!("{fault}\n")),
    };
    let (status, content_type, body) = match path.split('?').next() {
        Some("/metrics") => ("200 OK", OPEN_METRICS, metrics.encode()),
        Some("/healthz") => verdict(metrics.unhealthy()),
        Some("/readyz") => verdict(metrics.unready()),
        _ => ("404 Not Found", PLAIN, "Try /metrics, /healthz or /readyz.\n".to_owned()),
    };
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\nContent-Length: {}\r\n\
         Connection: close\r\n\r\n{}",
        body.len(),
        if method == "HEAD" { "" } else { &body },
    );
    socket.write_all(response.as_bytes()).await?;
    socket.shutdown().await
}

/// The request's method and path.
async fn request(socket: &mut TcpStream) -> io::Result<(String, String)> {
    let (mut socket, mut bytes) = (socket.take(REQUEST_BYTES), Vec::new());
    while socket.read_buf(&mut bytes).await? > 0 {
        let mut headers = [httparse::EMPTY_HEADER; REQUEST_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        if request.parse(&bytes).map_err(io::Error::other)?.is_complete() {
            return Ok((
                request.method.unwrap_or_default().into(),
                request.path.unwrap_or_default().into(),
            ));
        }
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}
