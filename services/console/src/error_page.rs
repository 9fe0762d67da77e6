//! The page that says why a request failed, in the caller's language.

use askama::Template;
use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::SET_COOKIE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde_json::json;
use vppflow_domain::id::Token;

use crate::error::PageError;
use crate::frame::Frame;
use crate::halts::HaltAuthority;
use crate::language::Language;
use crate::sign_in;
use crate::visit::{Caller, LANGUAGE_COOKIE};

const LANGUAGE_SECONDS: u64 = 365 * 24 * 60 * 60;

#[derive(Template)]
#[template(path = "error.html")]
struct Page {
    t: Language,
    advice: String,
    is_passing: bool,
    has_no_worker: bool,
    /// The pools that the person can halt all the same.
    haltable: Vec<Token>,
}

/// Puts any error into words, and remembers a choice of language.
pub async fn explain(caller: Caller, request: Request, next: Next) -> Response {
    let is_read = request.method().is_safe();
    let mut response = next.run(request).await;
    if let Some(error) = response.extensions_mut().remove::<PageError>() {
        response = if is_read {
            page(&caller, error).await
        } else {
            (error.status(), Json(json!({"message": error.advice(caller.t)}))).into_response()
        };
    }
    if caller.given("language").is_some()
        && let Ok(cookie) =
            caller.entrance.cookie(LANGUAGE_COOKIE, caller.t.tag(), LANGUAGE_SECONDS).parse()
    {
        response.headers_mut().append(SET_COOKIE, cookie);
    }
    response
}

async fn page(caller: &Caller, mut error: PageError) -> Response {
    let t = caller.t;
    if let PageError::SignIn = error {
        match sign_in::Page::new(caller).await {
            Ok(page) => {
                let frame = Frame::new(caller, error.title(t));
                return (error.status(), frame.around(&page)).into_response();
            }
            Err(other) => error = other,
        }
    }
    let is_passing = error.status() == StatusCode::SERVICE_UNAVAILABLE;
    let has_no_worker = matches!(error, PageError::NoWorker);
    let haltable = match caller.identity().filter(|_| has_no_worker) {
        Some(who) => HaltAuthority::pools(&caller.app.pools, &who).await.unwrap_or_default(),
        None => Vec::new(),
    };
    let page = Page { t, advice: error.advice(t), is_passing, has_no_worker, haltable };
    let frame = Frame::new(caller, error.title(t));
    (error.status(), if is_passing { frame.reloading_often() } else { frame }.around(&page))
        .into_response()
}
