//! Every address. A handler that takes a `Visit` needs a session, and one that takes a `PoolVisit`
//! needs the pool to list its person.

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};
use vppflow_domain::limits;
use vppflow_files::MAX_FILE_BYTES;

use crate::error::PageError;
use crate::pages::*;
use crate::{App, acts, downloads, drafts, error_page, guard, live, readiness, sign_in};

/// A form with no file. One with a limit for each five minutes of the day fits.
const FORM_BYTES: usize = 64 << 10;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const ASSETS: [(&str, &str, &str); 6] = [
    ("/assets/console.css", "text/css; charset=utf-8", include_str!("../assets/console.css")),
    ("/assets/console.js", SCRIPT, include_str!("../assets/console.js")),
    ("/assets/countdown.js", SCRIPT, include_str!("../assets/countdown.js")),
    ("/assets/keys.js", SCRIPT, include_str!("../assets/keys.js")),
    ("/assets/live.js", SCRIPT, include_str!("../assets/live.js")),
    ("/assets/icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
];

pub fn router(app: &Arc<App>) -> Router {
    let files = |count: usize| DefaultBodyLimit::max(count * MAX_FILE_BYTES as usize + FORM_BYTES);
    let mut router = Router::new()
        .route("/", get(home::page))
        .route("/live", get(live::of_all))
        .route("/workers", get(workers::page))
        .route("/session/challenge", post(sign_in::challenge))
        .route("/session/key", post(sign_in::with_key))
        .route("/session/name", post(sign_in::with_name))
        .route("/session/end", post(sign_in::sign_out))
        .route("/pools/{pool}", get(now::page))
        .route("/pools/{pool}/inbox", get(proposals::inbox))
        .route("/pools/{pool}/units", get(units::list))
        .route("/pools/{pool}/units/{unit}", get(units::one))
        .route("/pools/{pool}/loadings", get(units::loadings))
        .route("/pools/{pool}/proposals/{id}", get(proposals::one))
        .route("/pools/{pool}/trading-desk", get(cards::trading_desk))
        .route("/pools/{pool}/resource-pool", get(cards::resource_pool))
        .route("/pools/{pool}/operations", get(cards::operations))
        .route("/pools/{pool}/events/{seq}", get(event::page))
        .route("/pools/{pool}/days", get(days::list))
        .route("/pools/{pool}/days/{date}", get(days::one))
        .route("/pools/{pool}/days/{date}/bid/{format}", get(downloads::bid))
        .route(
            "/pools/{pool}/days/{date}/order",
            get(drafts::order::form).post(drafts::order::draft).layer(files(1)),
        )
        .route("/pools/{pool}/resources", get(resources::list))
        .route("/pools/{pool}/resource", get(resources::one))
        .route("/pools/{pool}/envelopes", get(envelopes::page))
        .route("/pools/{pool}/ledger", get(books::ledger))
        .route("/pools/{pool}/statements", get(books::months))
        .route("/pools/{pool}/statements/{month}", get(books::month))
        .route("/pools/{pool}/statements/{month}/owner", get(books::owner))
        .route("/pools/{pool}/statements/{month}/file/{format}", get(downloads::statement))
        .route("/pools/{pool}/alerts", get(alerts::alerts))
        .route("/pools/{pool}/rejected", get(alerts::rejected))
        .route("/pools/{pool}/control", get(control::page))
        .route("/pools/{pool}/live", get(live::of_a_pool))
        .route("/pools/{pool}/backtests", get(backtest::list).post(backtest::start).layer(files(5)))
        .route("/pools/{pool}/backtests/{run}", get(backtest::one).post(backtest::stop))
        .route("/pools/{pool}/backtests/{run}/report", get(backtest::report))
        .route(
            "/pools/{pool}/forms/upload",
            get(drafts::upload::form).post(drafts::upload::draft).layer(files(1)),
        )
        .route(
            "/pools/{pool}/forms/resource",
            get(drafts::fleet::resource_form).post(drafts::fleet::resource),
        )
        .route(
            "/pools/{pool}/forms/connection",
            get(drafts::fleet::connection_form).post(drafts::fleet::connection),
        )
        .route("/pools/{pool}/forms/outage", get(drafts::outage::form).post(drafts::outage::draft))
        .route(
            "/pools/{pool}/forms/envelope",
            get(drafts::envelope::form).post(drafts::envelope::draft),
        )
        .route(
            "/pools/{pool}/inputs/{kind}",
            post(acts::publish).layer(DefaultBodyLimit::max(limits::BODY_BYTES)),
        );
    for (path, media_type, text) in ASSETS {
        router = router.route(path, get(async move || ([(CONTENT_TYPE, media_type)], text)));
    }
    router
        .fallback(async || PageError::NotFound)
        .layer(DefaultBodyLimit::max(FORM_BYTES))
        .layer(from_fn_with_state(Arc::clone(app), error_page::explain))
        .layer(from_fn_with_state(Arc::clone(app), guard::guard))
        // A health check names no host, and learns nothing.
        .route("/readyz", get(readiness::answer))
        .with_state(Arc::clone(app))
}
