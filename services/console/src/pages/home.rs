//! The pools that list a person, those that need them first.

use std::cmp::Reverse;
use std::sync::Arc;

use askama::Template;
use axum::response::{IntoResponse, Redirect, Response};
use vppflow_views::Status;

use super::ROWS;
use crate::error::PageError;
use crate::figure::Figure;
use crate::frame::Frame;
use crate::language::Language;
use crate::pager::Pager;
use crate::visit::Visit;

#[derive(Template)]
#[template(path = "home.html")]
struct Home<'a> {
    t: Language,
    pools: &'a [Arc<Status>],
    pager: Pager,
}

pub async fn page(visit: Visit) -> Result<Response, PageError> {
    let (t, mut pools) = (visit.t, visit.app.pools.of(&visit.who).await?);
    if let ([only], None) = (&pools[..], visit.given("all")) {
        return Ok(Redirect::to(&format!("/pools/{}", only.pool)).into_response());
    }
    pools.sort_by_key(|pool| Reverse((pool.inbox > 0, pool.halted, pool.firing_alerts > 0)));
    let (shown, pager) = visit.part_of(&pools, ROWS);
    let frame = Frame::new(&visit, t.pick("Your pools", "我的资源池"));
    let page = Home { t, pools: shown, pager };
    Ok(frame.following("/live".into(), &pools).around(&page).into_response())
}
