//! `/readyz`.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;

use crate::App;

/// As a worker answers it, so that `vppflow ready` can be the health check.
pub async fn answer(State(app): State<Arc<App>>) -> (StatusCode, &'static str) {
    match app.pools.client() {
        Ok(_) => (StatusCode::OK, "ok\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "it is cut off from NATS\n"),
    }
}
