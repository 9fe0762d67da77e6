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
use prometheus_client::registry::{Metric, Registry};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use vppflow_client::wire::RETRY_PAUSE;

use crate::Error;

const CONNECTIONS_MOST: usize = 256;
const HEAD_BYTES: usize = 16 << 10;
const BODY_BYTES: usize = 256 << 10;
const REQUEST_TIME: Duration = Duration::from_secs(5);
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// `field` is the setting that gives the address.
pub async fn bind(address: SocketAddr, field: &str) -> Result<TcpListener, Error> {
    TcpListener::bind(address).await.map_err(|cause| {
        Error::Settings(format!(
            "cannot listen on {address}: {cause}. Give `{field}` another address."
        ))
    })
}

pub async fn serve(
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

pub fn reply(status: StatusCode, line: &str) -> Response<String> {
    let mut response = Response::new(format!("{line}\n"));
    *response.status_mut() = status;
    let plain = HeaderValue::from_static("text/plain; charset=utf-8");
    response.headers_mut().insert(CONTENT_TYPE, plain);
    response
}

/// A new metric, which `registry` shows from now on.
pub fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

/// The answer at a `metrics` address, with why the service is not healthy, and not ready.
pub fn monitor(
    path: &str,
    registry: &Registry,
    unhealthy: Option<&str>,
    unready: Option<&str>,
) -> Response<String> {
    let fault = match path {
        "/metrics" => return encode(registry),
        "/healthz" => unhealthy,
        "/readyz" => unhealthy.or(unready),
        _ => return reply(StatusCode::NOT_FOUND, "Try /metrics, /healthz or /readyz."),
    };
    fault.map_or(reply(StatusCode::OK, "ok"), |it| reply(StatusCode::SERVICE_UNAVAILABLE, it))
}

fn encode(registry: &Registry) -> Response<String> {
    let mut response = Response::new(String::new());
    prometheus_client::encoding::text::encode(response.body_mut(), registry)
        .expect("a string takes any text");
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(OPEN_METRICS));
    response
}
