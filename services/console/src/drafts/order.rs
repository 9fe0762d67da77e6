//! A released bid in an operator's format. The person sends it to the operator themselves.

use askama::Template;
use axum::Json;
use axum::extract::Multipart;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use serde_json::json;
use vppflow_domain::time::Date;
use vppflow_files::export::{self, CONTROL_AREAS, NordPoolAccount, ReleasedBid};

use super::preview::Drafted;
use crate::downloads::released_bid;
use crate::error::PageError;
use crate::filled::{Filled, missing};
use crate::form::{Control, Field, Form};
use crate::frame::Shown;
use crate::language::{Language, say};
use crate::visit::PoolVisit;

#[derive(Template)]
#[template(path = "order.html")]
struct Order {
    t: Language,
    name: String,
    /// The file itself, which the console does not keep.
    address: String,
}

fn is_reserve(bid: &ReleasedBid<'_>) -> bool {
    bid.market.products.get(bid.product).is_some_and(|it| it.reserve.is_some())
}

pub async fn form(at: PoolVisit) -> Shown {
    let (t, proposal) = (at.t, released_bid(&at, at.segment::<Date>("date")?).await?);
    let bid = ReleasedBid::of(&proposal, at.market()).ok_or(PageError::NotFound)?;
    let mut form = if is_reserve(&bid) {
        let areas = CONTROL_AREAS.map(|(name, _)| (name.to_owned(), name.to_owned()));
        let choices = [(String::new(), String::new())].into_iter().chain(areas).collect();
        let area = Field::new("area", t.pick("Control area", "控制区"), Control::Choice(choices));
        let lead = t.pick(
            "Capacity bids for regelleistung.net: the body of POST /batch in its API.",
            "regelleistung.net 的容量申报：其 API 中 POST /batch 的请求体。",
        );
        Form::new(t, lead, vec![area.required()])
    } else {
        let fields = [
            Field::new("auction", t.pick("Auction", "竞价场次"), Control::File)
                .hint("GET /auctions/{id}"),
            Field::new("portfolio", t.pick("Portfolio", "交易组合"), Control::Text),
            Field::new("area", t.pick("Area", "区域"), Control::Text).hint("AMP, NL, …"),
        ];
        let lead = t.pick(
            "A curve order for Nord Pool: the body of POST /curveorders in its Auction API. The auction's file gives the contracts and the price limits.",
            "Nord Pool 的曲线订单：其 Auction API 中 POST /curveorders 的请求体。合约与限价取自竞价场次文件。",
        );
        Form::new(t, lead, fields.map(Field::required).into())
    };
    form.buttons = vec![(t.pick("Make the file", "生成文件"), "")];
    let id = bid.id;
    form.show(&at, say!(t, "Export {id}", "导出 {id}"))
}

pub async fn draft(at: PoolVisit, form: Multipart) -> Drafted {
    let (t, proposal) = (at.t, released_bid(&at, at.segment::<Date>("date")?).await?);
    let bid = ReleasedBid::of(&proposal, at.market()).ok_or(PageError::NotFound)?;
    let _turn = at.app.reading.acquire().await.map_err(PageError::fault)?;
    let form = Filled::read(t, form).await?;
    let lacking = |english, chinese| missing(t, t.pick(english, chinese));
    let area = form.text("area").ok_or_else(|| lacking("Area", "区域"))?;
    let bytes = if is_reserve(&bid) {
        export::capacity_bids(&bid, area)
    } else {
        let portfolio = form.text("portfolio").ok_or_else(|| lacking("Portfolio", "交易组合"))?;
        let auction = form.file("auction").ok_or_else(|| lacking("Auction", "竞价场次"))?;
        export::curve_order(&bid, NordPoolAccount { portfolio, area, auction })
    };
    let bytes = bytes.map_err(|why| PageError::Invalid(form.without_paths(why)))?;
    let address = format!("data:application/json,{}", percent_encode(&bytes, NON_ALPHANUMERIC));
    let order = Order { t, name: format!("{}-{}.json", at.pool, bid.id), address };
    Ok(Json(json!({"html": order.render().map_err(PageError::fault)?, "bodies": []})))
}
