//! A small HTTP server, whose connections are bounded in number, time and size.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use vppflow_client::wire::RETRY_PAUSE;
use vppflow_connector::Error;

const CONNECTIONS_MOST: usize = 256;
const HEAD_BYTES: usize = 16 << 10;
const BODY_BYTES: usize = 256 << 10;
const REQUEST_TIME: Duration = Duration::from_secs(5);

/// `field` is the one in the gateway's file that gives the address.
pub(crate) async fn bind(address: SocketAddr, field: &str) -> Result<TcpListener, Error> {
    TcpListener::bind(address).await.map_err(|cause| {
        Error::Settings(format!(
            "cannot listen on {address}: {cause}. Give `{field}` another address."
        ))
    })
}

pub(crate) async fn serve(
    listener: TcpListener,
    respond: impl Fn(Request<Bytes>) -> Response<String> + Clone + Send + Sync + 'static,
) {
    let mut connections = JoinSet::new();
    loop {
        if connections.len() >= CONNECTIONS_MOST {
            connections.join_next().await;
        }
        let socket = match listener.accept().await {
            Ok((socket, _)) => socket,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(RETRY_PAUSE).await;
                continue;
            }
        };
        let respond = respond.clone();
        let service = service_fn(move |request| answer(request, respond.clone()));
        let mut server = http1::Builder::new();
        server.keep_alive(false).half_close(true).max_buf_size(HEAD_BYTES);
        let served = server.serve_connection(TokioIo::new(socket), service);
        connections.spawn(timeout(REQUEST_TIME, served));
    }
}

async fn answer(
    request: Request<Incoming>,
    respond: impl Fn(Request<Bytes>) -> Response<String>,
) -> Result<Response<String>, Infallible> {
    let (head, body) = request.into_parts();
    Ok(match Limited::new(body, BODY_BYTES).collect().await {
        Ok(body) => respond(Request::from_parts(head, body.to_bytes())),
        Err(_) => reply(StatusCode::PAYLOAD_TOO_LARGE, "The body is cut off, or over 256 KiB."),
    })
}

pub(crate) fn reply(status: StatusCode, line: &str) -> Response<String> {
    let mut response = Response::new(format!("{line}\n"));
    *response.status_mut() = status;
    let plain = HeaderValue::from_static("text/plain; charset=utf-8");
    response.headers_mut().insert(CONTENT_TYPE, plain);
    response
}
