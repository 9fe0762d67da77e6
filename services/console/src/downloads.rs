//! A day's bid and a month's statement, as the files that the command line writes.

use std::sync::Arc;

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use vppflow_domain::product::Product;
use vppflow_domain::proposal::Proposal;
use vppflow_domain::statement::{MonthSummary, OwnerStatement};
use vppflow_domain::time::{Date, Month};
use vppflow_files::export::{self, Format, MonthStatement, ReleasedBid};
use vppflow_pipeline::views::ProposalItem;
use vppflow_views::DayCurves;

use crate::error::PageError;
use crate::language::say;
use crate::visit::PoolVisit;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');

pub async fn bid(at: PoolVisit) -> Result<Response, PageError> {
    let (date, format) = (at.segment::<Date>("date")?, format(&at)?);
    let proposal = released_bid(&at, date).await?;
    let bid = ReleasedBid::of(&proposal, at.market()).ok_or(PageError::NotFound)?;
    let (id, bytes) = (bid.id, bid.table(format).map_err(PageError::fault)?);
    Ok(file(&format!("{}-{id}", at.pool), format, bytes))
}

/// The one for the product that the address names, or else for the day-ahead auction.
pub async fn released_bid(at: &PoolVisit, date: Date) -> Result<Arc<Proposal>, PageError> {
    let day = at.one::<DayCurves>("day", json!({"market_date": date})).await?.summary;
    let product: Product =
        at.given("product").unwrap_or("DAY_AHEAD").parse().map_err(|_| PageError::NotFound)?;
    let id = if product.is_day_ahead() { day.bid_id.as_ref() } else { day.bid_ids.get(&product) };
    let named = json!({"proposal_id": id.ok_or(PageError::NotFound)?});
    Ok(at.one::<ProposalItem>("proposals", named).await?.proposal)
}

pub async fn statement(at: PoolVisit) -> Result<Response, PageError> {
    let (month, format) = (at.segment::<Month>("month")?, format(&at)?);
    let (pool, owner) = (at.pool.clone(), at.given("name").map(str::to_owned));
    let summary: MonthSummary = at.one("months", json!({"month": month})).await?;
    let owners: Vec<OwnerStatement> =
        at.all("statements", json!({"month": month, "owner": owner})).await?;
    if owner.is_some() && owners.is_empty() {
        return Err(PageError::NotFound);
    }
    // The statements come a page at a time, and the pages of an open month may not fit together.
    if at.one::<MonthSummary>("months", json!({"month": month})).await? != summary {
        return Err(PageError::Rejected(say!(
            at.t,
            "Something was booked for {month} while it was being read. Download it again.",
            "读取期间 {month} 有新的入账，请重新下载。"
        )));
    }
    let writing = tokio::task::spawn_blocking(move || {
        let of = MonthStatement {
            pool: pool.as_str(),
            summary: &summary,
            owners: &owners,
            only_for: owner.as_deref(),
        };
        export::statement(of, format).map(|bytes| file(&of.file_stem(), format, bytes))
    });
    writing.await.map_err(PageError::fault)?.map_err(PageError::fault)
}

fn format(at: &PoolVisit) -> Result<Format, PageError> {
    match at.segment::<String>("format")?.as_str() {
        "csv" => Ok(Format::Csv),
        "xlsx" => Ok(Format::Xlsx),
        _ => Err(PageError::NotFound),
    }
}

fn file(stem: &str, format: Format, bytes: Vec<u8>) -> Response {
    let (extension, media_type) = match format {
        Format::Csv => ("csv", "text/csv; charset=utf-8"),
        Format::Xlsx => {
            ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")
        }
    };
    let name =
        format!("attachment; filename*=UTF-8''{}.{extension}", utf8_percent_encode(stem, ESCAPED));
    ([(CONTENT_TYPE, media_type.to_owned()), (CONTENT_DISPOSITION, name)], bytes).into_response()
}
