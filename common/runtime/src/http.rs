//! `/metrics`, `/healthz` and `/readyz`.
//!
//! It is served by hyper alone, since `axum::serve` bounds neither connections nor their time.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use vppflow_client::wire::RETRY_PAUSE;

use crate::metrics::Metrics;

const CONNECTIONS_MOST: usize = 32;
const REQUEST_BYTES: usize = 16 << 10;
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
                connections.spawn(timeout(REQUEST_TIME, converse(socket, Arc::clone(&metrics))));
            }
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection for metrics");
                sleep(RETRY_PAUSE).await;
            }
        }
    }
}

async fn converse(socket: TcpStream, metrics: Arc<Metrics>) -> hyper::Result<()> {
    let service = service_fn(|request: Request<_>| {
        std::future::ready(Ok::<_, Infallible>(respond(request.uri().path(), &metrics)))
    });
    let mut server = http1::Builder::new();
    server.keep_alive(false).half_close(true).max_buf_size(REQUEST_BYTES);
    server.serve_connection(TokioIo::new(socket), service).await
}

fn respond(path: &str, metrics: &Metrics) -> Response<String> {
    let verdict = |fault: Option<String>| match fault {
        None => (StatusCode::OK, PLAIN, "ok\n".to_owned()),
        Some(fault) => (StatusCode::SERVICE_UNAVAILABLE, PLAIN, format!("{fault}\n")),
    };
    let (status, content_type, body) = match path {
        "/metrics" => (StatusCode::OK, OPEN_METRICS, metrics.encode()),
        "/healthz" => verdict(metrics.unhealthy()),
        "/readyz" => verdict(metrics.unready()),
        _ => (StatusCode::NOT_FOUND, PLAIN, "Try /metrics, /healthz or /readyz.\n".to_owned()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
