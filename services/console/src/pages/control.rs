//! Halting a pool, seeing which units have confirmed that, and resuming it.

use std::collections::BTreeMap;
use std::time::Duration;

use askama::Template;
use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use serde_json::json;
use tokio::time::timeout;
use vppflow_client::{HaltReport, UnitState};
use vppflow_domain::event::PoolControlled;
use vppflow_domain::id::{Id, Token};

use super::ROWS;
use crate::error::PageError;
use crate::frame::{Frame, Shown};
use crate::halts::HaltAuthority;
use crate::language::{Language, say};
use crate::pager::Pager;
use crate::visit::{PoolVisit, Visit};

/// After this long without a worker's answer, whoever may halt gets the page that needs none.
const WORKER_TIME: Duration = Duration::from_secs(3);

type States = BTreeMap<Token, UnitState>;

#[derive(Template)]
#[template(path = "control.html")]
struct Control<'a> {
    t: Language,
    pool: &'a Token,
    person: &'a Id,
    /// `None` while no worker answers.
    at: Option<&'a PoolVisit>,
    answers: Option<Answers>,
}

/// What a live pool's units have said to its halt.
struct Answers {
    verdict: String,
    is_confirmed: bool,
    /// Those that have not confirmed come first.
    units: Vec<(Token, UnitState)>,
    pager: Pager,
}

pub async fn page(visit: Visit, Path(pool): Path<String>, mut parts: Parts) -> Shown {
    let (app, pool) = (&visit.app, pool.parse::<Token>().map_err(|_| PageError::NotFound)?);
    let authority = HaltAuthority::find(&app.pools, &visit.who, &pool).await?;
    let sent = authority.as_ref().and_then(|authority| app.halts.current(&pool, authority));
    let asked = PoolVisit::from_request_parts(&mut parts, app);
    let asked = match authority {
        Some(_) => timeout(WORKER_TIME, asked).await.unwrap_or(Err(PageError::NoWorker)),
        None => asked.await,
    };
    let (at, person) = match (&asked, &authority) {
        (Ok(at), _) => (Some(at), &at.person.id),
        (Err(PageError::NoWorker), Some(authority)) => (None, &authority.person),
        (Err(trouble), _) => return Err(trouble.clone()),
    };

    let receipts = match at.map(|at| &at.status).filter(|it| it.halted && it.settings.is_live()) {
        Some(status) => Some(app.pools.halt_receipts(&pool, status).await?),
        None => None,
    };
    let answers = Answers::of(&visit, receipts.as_deref(), sent.as_deref());
    let page = Control { t: visit.t, pool: &pool, person, at, answers };
    let title = page.action(page.halt().is_none());
    let frame =
        at.map_or_else(|| Frame::new(&visit, format!("{title} · {pool}")), |at| at.frame(title));
    // A gateway's answers are no event of the pool's.
    Ok(frame.reloading_often().around(&page))
}

impl Control<'_> {
    fn halt(&self) -> Option<&PoolControlled> {
        self.at?.status.halt.as_ref()
    }

    fn decides(&self) -> bool {
        self.at.is_none_or(PoolVisit::decides)
    }

    fn signs(&self) -> bool {
        self.at.is_none_or(|at| at.status.settings.is_live())
    }

    /// Whether each form on offer halts. Halting again asks the gateways anew.
    fn forms(&self) -> &'static [bool] {
        match (self.halt(), &self.answers) {
            (None, _) => &[true],
            (Some(_), Some(Answers { is_confirmed: false, .. })) => &[true, false],
            (Some(_), _) => &[false],
        }
    }

    fn body(&self, halts: bool) -> String {
        json!({"action": if halts { "halt" } else { "resume" }, "by": self.person}).to_string()
    }

    fn action(&self, halts: bool) -> &'static str {
        match (halts, self.halt()) {
            (true, None) => self.t.pick("Halt the pool", "紧急停止"),
            (true, Some(_)) => self.t.pick("Halt again", "再次停止"),
            (false, _) => self.t.pick("Resume the pool", "恢复运行"),
        }
    }

    const fn consequence(&self, halts: bool) -> &'static str {
        if halts {
            self.t.pick(
                "Every permit ends at once, and the devices return to their own control. Nothing is \
                 released until someone resumes. Awards still bind.",
                "所有调度许可立即终止，设备恢复本地控制。恢复前不会下发任何内容，中标量仍须履约。",
            )
        } else {
            self.t.pick(
                "The awarded days are planned again, and envelopes release what they allow.",
                "已中标的运行日将重新制定计划，授权范围内的提案会自动下发。",
            )
        }
    }

    fn answer<'a>(&self, state: &'a UnitState) -> &'a str {
        let t = self.t;
        match state {
            UnitState::Ended => t.pick("Its permit has ended", "调度许可已终止"),
            UnitState::NoPermit => t.pick("It has no permit", "没有调度许可"),
            UnitState::Waiting => t.pick("It has not answered its gateway", "尚未应答网关"),
            UnitState::Failing { message } => message,
            UnitState::NoReceipt => t.pick("Its gateway has sent no receipt", "网关尚未发回回执"),
            UnitState::NoGateway => t.pick("No gateway answered for it", "没有网关为其应答"),
        }
    }
}

impl Answers {
    /// The pool's receipts are the later word, and the gateways' answers may say more.
    fn of(visit: &Visit, receipts: Option<&HaltReport>, sent: Option<&HaltReport>) -> Option<Self> {
        let states = match (sent, receipts) {
            (Some(sent), Some(receipts)) => sent.units_with(receipts),
            _ => sent.or(receipts)?.units(),
        };
        let is_known = sent.into_iter().chain(receipts).any(HaltReport::knows_the_units);
        let is_confirmed = is_known && states.values().all(UnitState::is_confirmed);
        let verdict = verdict(visit.t, is_known, &states);
        let mut units = Vec::from_iter(states);
        units.sort_by_key(|(_, state)| state.is_confirmed());
        let (shown, pager) = visit.part_of(&units, ROWS);
        Some(Self { verdict, is_confirmed, units: shown.to_vec(), pager })
    }
}

/// How far a halt has come, in a sentence or two. `is_known` says that those are all the units.
pub fn verdict(t: Language, is_known: bool, states: &States) -> String {
    let (all, missing) = (states.len(), states.values().filter(|it| !it.is_confirmed()).count());
    let remedy = t.pick(
        "Halt again, or run “vppflow local-stop” at the gateway's machine.",
        "请再次停止，或在网关所在的机器上运行“vppflow local-stop”。",
    );
    match (is_known, missing) {
        (false, _) => say!(
            t,
            "No unit is known to have stopped. {remedy}",
            "无法确认任何单元已停止。{remedy}"
        ),
        (true, 0) => say!(
            t,
            "Every unit is under its own control, or at its fallback.",
            "所有单元均已恢复本地控制或回退设定值。"
        ),
        (true, _) => say!(
            t,
            "{missing} of {all} units have not confirmed the halt, and may still run. {remedy}",
            "{all} 个单元中有 {missing} 个尚未确认停止，可能仍在运行。{remedy}"
        ),
    }
}
