//! Starting a backtest, watching it, and reading its report.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::Multipart;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::response::{Html, IntoResponse, Response};
use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_domain::market::Profile;

use crate::backtests::{Outcome, Progress, Run};
use crate::error::PageError;
use crate::figure::filled;
use crate::filled::{Filled, missing};
use crate::form::{Control, Field, Form};
use crate::frame::Shown;
use crate::language::{Language, say};
use crate::table_options;
use crate::visit::PoolVisit;

/// A report has its styles in it. It gets no script, and no share in the console's origin.
const REPORT_POLICY: &str =
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'";

/// The form's field for each, and the command's flag.
const OTHER_PRICES: [(&str, &str); 3] = [
    ("fcr_prices", "--reserve-prices"),
    ("afrr_prices", "--reserve-prices"),
    ("intraday_prices", "--intraday-prices"),
];

#[derive(Template)]
#[template(path = "backtests.html")]
struct List {
    t: Language,
    form: Form,
    runs: Vec<Arc<Run>>,
}

pub async fn list(at: PoolVisit) -> Shown {
    let t = at.t;
    let markets = Profile::ALL.map(|it| (it.to_string(), it.to_string()));
    let markets = [(String::new(), say!(t, "As the prices show", "按电价文件判断"))]
        .into_iter()
        .chain(markets);
    let optional = t.pick("empty: not traded", "留空则不参与");
    let fields = vec![
        Field::new("prices", t.pick("Prices", "历史电价"), Control::File)
            .hint("CSV, xlsx, JSON")
            .required(),
        Field::new("resources", t.pick("Fleet", "资源表"), Control::File)
            .hint(t.pick("empty: this pool's", "留空则使用本资源池")),
        Field::new("fcr_prices", t.pick("FCR prices", "FCR 容量价格"), Control::File)
            .hint(optional),
        Field::new("afrr_prices", t.pick("aFRR prices", "aFRR 容量价格"), Control::File)
            .hint(optional),
        Field::new(
            "intraday_prices",
            t.pick("Intraday auctions' prices", "日内竞价电价"),
            Control::File,
        )
        .hint(optional),
        Field::new("market", t.pick("Market", "市场"), Control::Choice(markets.collect())),
        Field::new("place", t.pick("Where the solar parks are", "光伏电站位置"), Control::Text)
            .hint(t.pick("latitude,longitude, as 52.5,13.4", "纬度,经度，如 30.6,114.3")),
    ];
    let lead = t.pick(
        "What a fleet would have earned on a history of prices. Trading starts on its eighth day. Nothing in the pool changes.",
        "用历史电价测算资源组合的收益，从第八天起开始交易。不会改动资源池。",
    );
    let form = Form {
        folded: Some(table_options::fields(t, Kind::Prices)),
        buttons: vec![(t.pick("Start the backtest", "开始回测"), "")],
        ..Form::new(t, lead, fields)
    };
    let runs = at.app.backtests.of(&at.pool, &at.person.id);
    Ok(at.frame(t.pick("Backtests", "回测")).for_a_form().around(&List { t, form, runs }))
}

pub async fn start(at: PoolVisit, form: Multipart) -> Result<Json<Value>, PageError> {
    let (t, _turn) = (at.t, at.app.reading.acquire().await.map_err(PageError::fault)?);
    let mut form = Filled::read(t, form).await?;
    let prices =
        form.file("prices").ok_or_else(|| missing(t, t.pick("Prices", "历史电价")))?.to_owned();
    let resources = match form.file("resources") {
        Some(given) => given.to_owned(),
        None => own_fleet(&at, form.dir()?).await?,
    };
    let title = form.without_paths(format_args!("{} · {}", resources.display(), prices.display()));
    let mut flags = table_options::flags(&form);
    // Anything but a profile would be read as a path.
    flags.extend(form.parsed::<Profile>("market")?.map(|it| format!("--market={it}")));
    flags.extend(form.text("place").map(|it| format!("--place={it}")));
    let files = ["--prices".into(), prices.into(), "--resources".into(), resources.into()];
    let others = OTHER_PRICES
        .iter()
        .filter_map(|(field, flag)| Some([flag.into(), form.file(field)?.into()]));
    let arguments =
        flags.into_iter().map(OsString::from).chain(files).chain(others.flatten()).collect();
    let started =
        at.app.backtests.start((at.pool.clone(), at.person.id.clone()), title, arguments, form)?;
    let number = started.ok_or_else(|| {
        PageError::Rejected(say!(
            t,
            "Another backtest is running, and the console runs one at a time. Try again when it has ended.",
            "已有回测正在运行，控制台同一时间只运行一个。请待其结束后重试。"
        ))
    })?;
    Ok(Json(json!({"then": format!("{}/backtests/{number}", at.home())})))
}

async fn own_fleet(at: &PoolVisit, dir: &Path) -> Result<PathBuf, PageError> {
    let (resources, connections) = tokio::try_join!(
        at.all::<Value>("resources", json!({})),
        at.all::<Value>("connections", json!({}))
    )?;
    let (path, fleet) = (
        dir.join(format!("{}.json", at.pool)),
        json!({"resources": resources, "connections": connections}),
    );
    tokio::fs::write(&path, fleet.to_string()).await.map_err(PageError::fault)?;
    Ok(path)
}

fn run(at: &PoolVisit) -> Result<Arc<Run>, PageError> {
    let (number, all) = (at.segment::<u64>("run")?, at.app.backtests.of(&at.pool, &at.person.id));
    all.into_iter().find(|it| it.number == number).ok_or(PageError::NotFound)
}

#[derive(Template)]
#[template(path = "backtest.html")]
struct One<'a> {
    t: Language,
    run: &'a Run,
    progress: Progress,
}

pub async fn one(at: PoolVisit) -> Shown {
    let run = run(&at)?;
    let (page, frame) = (
        One { t: at.t, run: &run, progress: run.progress() },
        at.frame(at.t.pick("Backtest", "回测")),
    );
    let is_running = matches!(page.progress.outcome, Outcome::Running);
    Ok(if is_running { frame.reloading_often() } else { frame }.around(&page))
}

impl One<'_> {
    fn percent(&self) -> u32 {
        self.progress.days.map_or(0, |(done, all)| filled(done, all))
    }
}

pub async fn stop(at: PoolVisit) -> Result<Json<Value>, PageError> {
    run(&at)?.stop.notify_one();
    Ok(Json(json!({"then": at.path})))
}

pub async fn report(at: PoolVisit) -> Result<Response, PageError> {
    let Outcome::Done(page) = run(&at)?.progress().outcome else { return Err(PageError::NotFound) };
    Ok(([(CONTENT_SECURITY_POLICY, REPORT_POLICY)], Html(page.to_string())).into_response())
}
