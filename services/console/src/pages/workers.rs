//! The workers, their lag and the streams. It opens with no worker running, and names no pool that
//! does not list the person.

use std::sync::Arc;
use std::time::{Duration, Instant};

use askama::Template;
use rust_decimal::Decimal;
use serde::Deserialize;
use tokio::sync::Mutex;
use tokio::time::timeout;
use vppflow_client::wire::objects::pool_of_stream;
use vppflow_domain::kind::Role;
use vppflow_views::Status;

use crate::Survey;
use crate::error::PageError;
use crate::figure::{Figure, filled};
use crate::frame::{Frame, Shown};
use crate::language::{Language, say};
use crate::visit::Visit;

/// A survey asks about every shard, so all who look within this time share one.
const FRESH: Duration = Duration::from_secs(2);
const SURVEY_TIME: Duration = Duration::from_secs(10);

/// What the page shows of `vppflow status --json`.
#[derive(Deserialize)]
struct System {
    workers: Vec<Worker>,
    shards: Vec<Shard>,
    storage: Vec<Stream>,
    /// Only counted, since they may name any pool.
    problems: Vec<String>,
}

#[derive(Deserialize)]
struct Worker {
    id: String,
    version: String,
    roles: Vec<Role>,
    owns: Vec<u16>,
}

#[derive(Deserialize)]
struct Shard {
    shard: u16,
    decided: u64,
    waiting: u64,
    next: Option<NextInput>,
}

#[derive(Deserialize)]
struct NextInput {
    seq: u64,
    pool: String,
    kind: String,
    waited_seconds: u64,
}

#[derive(Deserialize)]
struct Stream {
    stream: String,
    bytes: u64,
    max_bytes: Option<u64>,
}

pub struct Surveys {
    survey: Survey,
    latest: Mutex<Option<(Instant, Arc<System>)>>,
}

impl Surveys {
    pub fn new(survey: Survey) -> Self {
        Self { survey, latest: Mutex::default() }
    }

    async fn fresh(&self) -> Result<Arc<System>, PageError> {
        let mut latest = self.latest.lock().await;
        if let Some((_, system)) = latest.as_ref().filter(|(at, _)| at.elapsed() < FRESH) {
            return Ok(Arc::clone(system));
        }
        let json = (self.survey)().await.map_err(PageError::fault)?;
        let system = Arc::new(serde_json::from_str(&json).map_err(PageError::fault)?);
        Ok(Arc::clone(&latest.insert((Instant::now(), system)).1))
    }
}

#[derive(Template)]
#[template(path = "workers.html")]
struct Workers<'a> {
    t: Language,
    system: &'a System,
    pools: &'a [Arc<Status>],
}

pub async fn page(visit: Visit) -> Shown {
    let (t, app) = (visit.t, &visit.app);
    let pools = match app.pools.of(&visit.who).await {
        Err(PageError::NoWorker) => Vec::new(),
        Ok(pools) if pools.is_empty() => return Err(PageError::NotFound),
        pools => pools?,
    };
    let system =
        timeout(SURVEY_TIME, app.surveys.fresh()).await.map_err(|_| PageError::CutOff)??;
    let mut frame = Frame::new(&visit, t.pick("Workers", "工作进程")).reloading_often();
    if let Some(status) = pools.iter().find(|it| visit.given("pool") == Some(&it.pool))
        && let Some(person) = visit.who.person(&status.settings)
    {
        frame = frame.within(status, person);
    }
    Ok(frame.around(&Workers { t, system: &system, pools: &pools }))
}

impl Workers<'_> {
    fn may_see(&self, pool: &str) -> bool {
        self.pools.iter().any(|it| it.pool == pool)
    }

    /// `None` when all is well.
    fn verdict(&self) -> Option<String> {
        let (t, System { workers, problems, .. }) = (self.t, self.system);
        if workers.is_empty() {
            return Some(say!(
                t,
                "No worker is running. Start one with “vppflow worker”: inputs are kept until then.",
                "没有工作进程在运行。请运行“vppflow worker”，在此之前输入不会丢失。"
            ));
        }
        let count = problems.len();
        (count > 0).then(|| {
            say!(
                t,
                "Problems that need attention: {count}. “vppflow status” says what to do.",
                "有 {count} 个问题需要处理，运行“vppflow status”可查看处理办法。"
            )
        })
    }

    fn unstaffed(&self) -> Vec<Role> {
        let has = |role: &Role| self.system.workers.iter().any(|it| it.roles.contains(role));
        Role::ALL.into_iter().filter(|role| !has(role)).collect()
    }

    fn behind(&self) -> Vec<(&Shard, &NextInput)> {
        self.system.shards.iter().filter_map(|shard| Some((shard, shard.next.as_ref()?))).collect()
    }

    fn totals(&self) -> [(&'static str, u64); 4] {
        let (t, shards) = (self.t, || self.system.shards.iter());
        let longest = self.behind().iter().map(|(_, next)| next.waited_seconds).max();
        [
            (t.pick("Workers", "工作进程"), self.system.workers.len() as u64),
            (t.pick("Inputs waiting", "积压输入"), shards().map(|it| it.waiting).sum()),
            (t.pick("Longest wait, s", "最长等待（秒）"), longest.unwrap_or(0)),
            (t.pick("Inputs decided", "已处理输入"), shards().map(|it| it.decided).sum()),
        ]
    }

    /// Each stream's name, its size and limit in MiB, and how full it is.
    fn streams(&self) -> Vec<(&str, String, u32)> {
        let mib = |bytes: u64| Decimal::from(bytes) / Decimal::from(1 << 20);
        let is_shown = |it: &&Stream| pool_of_stream(&it.stream).is_none_or(|it| self.may_see(it));
        let shown = self.system.storage.iter().filter(is_shown).map(|it| {
            let (size, limit) = (mib(it.bytes).places(1), it.max_bytes.map(mib).places(0));
            (&*it.stream, format!("{size} / {limit} MiB"), filled(it.bytes, it.max_bytes))
        });
        shown.take(super::ROWS).collect()
    }
}
