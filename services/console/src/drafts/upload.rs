//! A file of awards, prices, readings or resources, and how it was read.

mod contents;

use std::path::Path;
use std::sync::Arc;

use axum::extract::Multipart;
use vppflow_domain::kind::Kind;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::time::Date;
use vppflow_files::message::{self, Stamp};
use vppflow_files::{Options, inputs};
use vppflow_pipeline::body::Body;

use super::preview::{Drafted, Preview};
use crate::error::PageError;
use crate::filled::{Filled, missing};
use crate::form::{Control, Field, Form};
use crate::frame::Shown;
use crate::language::{Language, say};
use crate::table_options;
use crate::visit::{PoolVisit, UPLOADS};

/// The one that the address names, or else the first that the person may send.
fn kind(at: &PoolVisit) -> Result<Kind, PageError> {
    let is_asked =
        |kind: &Kind| at.given("kind").map_or(at.may(*kind), |name| name == kind.to_string());
    let kind = UPLOADS.into_iter().find(is_asked).unwrap_or(UPLOADS[0]);
    at.require(kind).map(|()| kind)
}

/// Its name, and what a table of it holds.
const fn words(t: Language, kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Award => (
            t.pick("Award", "中标结果"),
            t.pick(
                "The exchange's result: for each interval, the energy and the clearing price. Positive is a sale. It replaces the day's award.",
                "交易中心的出清结果：各时段的电量与出清价，正值为卖出。它会替换当日已有的中标结果。",
            ),
        ),
        Kind::ReserveAward => (
            t.pick("Reserve award", "备用中标"),
            t.pick(
                "The capacity that was sold: a row for each block, with date, product, block, mw, and price_per_mw or price_per_mw_hour. Or your bids as regelleistung.net lists them. It replaces the day's award of that product.",
                "已售出的备用容量：每个时段块一行，列为 date、product、block、mw，以及 price_per_mw 或 price_per_mw_hour；也可以是 regelleistung.net 列出的本方申报。它会替换当日该品种已有的中标结果。",
            ),
        ),
        Kind::Trade => (
            t.pick("Trade", "场外成交"),
            t.pick(
                "A deal made elsewhere: the energy and the price of each interval that it covers. Positive is a sale. It adds to the day's position, and the same table counts once.",
                "在别处达成的交易：所涉各时段的电量与价格，正值为卖出。它会计入当日头寸，同一表格只计一次。",
            ),
        ),
        Kind::Activation => (
            t.pick("Activation", "备用调用"),
            t.pick(
                "The energy that the grid operator called from a reserve, and its price. Positive is delivery. It replaces the day's earlier figures for that product and resource.",
                "电网调用的备用电量及其价格，正值为上网。它会替换当日该品种、该资源已有的数据。",
            ),
        ),
        Kind::Prices => (
            t.pick("Prices", "电价"),
            t.pick(
                "Day-ahead, intraday, real-time or reserve prices, for any number of days. Later values replace earlier ones.",
                "日前、日内、实时电价或备用价格，天数不限。新数据会替换旧数据。",
            ),
        ),
        Kind::Metering => (
            t.pick("Meter readings", "计量数据"),
            t.pick(
                "What the pool or its resources delivered on a day that is over, with the real-time price if you have it. It starts the review and the settlement.",
                "已结束运行日的资源池或各资源计量数据，可附实时电价。上传后开始复盘与结算。",
            ),
        ),
        Kind::SiteReadings => (
            t.pick("Site readings", "站点读数"),
            t.pick(
                "What sites consumed, with a column for each. Baselines and forecasts are made from these.",
                "各站点的用电数据，每站一列，用于计算基线和预测。",
            ),
        ),
        _ => (
            t.pick("Fleet", "资源表"),
            t.pick(
                "A row for each resource, with the columns id, unit_id, kind, max_mw and cost_per_mwh, and for a store min_mw, capacity_mwh, initial_mwh and round_trip_efficiency. Each is added, or replaces the one with its id.",
                "每个资源一行，列为 id、unit_id、kind、max_mw、cost_per_mwh；储能另需 min_mw、capacity_mwh、initial_mwh、round_trip_efficiency。编号相同的资源将被替换。",
            ),
        ),
    }
}

pub async fn form(at: PoolVisit) -> Shown {
    let (t, kind) = (at.t, kind(&at)?);
    let file =
        Field::new("file", t.pick("File", "文件"), Control::File).hint("CSV, xlsx, JSON, TOML");
    let tab = |it: Kind| (words(t, it).0, at.link("forms/upload", "kind", it), it == kind);
    let has_reserves = at.market().products.values().any(|it| it.reserve.is_some());
    let is_offered = |&it: &Kind| {
        at.may(it) && (has_reserves || !matches!(it, Kind::ReserveAward | Kind::Activation))
    };
    let (product, sides) = table_options::of_the_market(t, kind, at.market());
    let product = product.map(|it| it.value(at.given("product").unwrap_or_default()));
    let (heading, mut rare) = table_options::fields(t, kind);
    rare.extend(sides);
    let form = Form {
        tabs: UPLOADS.into_iter().filter(is_offered).map(tab).collect(),
        folded: Some((heading, rare)),
        ..Form::new(t, words(t, kind).1, [file.required()].into_iter().chain(product).collect())
    };
    form.show(&at, t.pick("Upload", "上传"))
}

pub async fn draft(at: PoolVisit, form: Multipart) -> Drafted {
    let (t, kind) = (at.t, kind(&at)?);
    let turn = Arc::clone(&at.app.reading).acquire_owned().await.map_err(PageError::fault)?;
    let form = Filled::read(t, form).await?;
    let options = Options { market: Some(at.market().clone()), ..table_options::options(&form)? };
    let reading = tokio::task::spawn_blocking(move || {
        let path = form.file("file").ok_or_else(|| missing(t, t.pick("File", "文件")))?;
        let read = read(path, kind, &options)
            .map_err(|why| PageError::Invalid(form.without_paths(why)))?;
        Ok::<_, PageError>((form.without_paths(path.display()), read, turn))
    });
    let (name, inputs::Inputs { bodies, notes }, _turn) =
        reading.await.map_err(PageError::fault)??;

    let dates = Vec::from_iter(bodies.iter().map(|it| it["market_date"].as_str()));
    let page = match (kind, dates.last().copied().flatten()) {
        (Kind::Resources, _) => "/resources".into(),
        (_, Some(date)) if kind != Kind::SiteReadings && date.parse::<Date>().is_ok() => {
            format!("/days/{date}")
        }
        _ => String::new(),
    };
    let heading = say!(t, "How {name} was read", "{name} 的读取结果");
    let mut preview = Preview::new(&at, kind, heading, at.home() + &page);
    preview.notes = notes;
    contents::describe(&at, kind, &bodies, &mut preview).await?;
    preview.of(bodies)
}

/// Only a trade's bodies have ids, since trades add up. Each other kind replaces what came before,
/// so a file that is sent again after another must count again.
fn read(
    path: &Path,
    kind: Kind,
    options: &Options,
) -> Result<inputs::Inputs, Box<dyn std::error::Error>> {
    let (texts, notes) = match message::read_in(options.encoding, path, kind, &Stamp::default())? {
        Some(json) => {
            let named = options.product.as_ref().map(|it| message::for_product(&json, kind, it));
            let json = named.transpose()?.unwrap_or(json);
            (vec![json], vec!["It is a message, and is sent as it is written.".into()])
        }
        None => {
            let table = inputs::read(path, kind, options)?;
            (Stamp::default().on_parts(kind, table.bodies), table.notes)
        }
    };
    let signable = |json: &String| {
        let mut body = Body::read(json.as_bytes())?;
        body.discard("signature");
        if kind != Kind::Trade {
            body.discard("id");
        }
        Ok::<_, Refusal>(body.signable().0)
    };
    Ok(inputs::Inputs { bodies: texts.iter().map(signable).collect::<Result<_, _>>()?, notes })
}
