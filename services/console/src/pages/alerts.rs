//! What went wrong: alerts, and inputs that were rejected.

use std::cmp::Reverse;

use askama::Template;
use serde_json::json;
use vppflow_domain::event::{AlertCode, AlertState, InputHandled, Severity};
use vppflow_domain::kind::Kind;
use vppflow_domain::time::Date;
use vppflow_views::{AlertItem, Dated};

use super::{ROWS, tone};
use crate::error::PageError;
use crate::frame::Shown;
use crate::language::Language;
use crate::pager::Pager;
use crate::visit::PoolVisit;

#[derive(Template)]
#[template(path = "alerts.html")]
struct Alerts<'a> {
    t: Language,
    at: &'a PoolVisit,
    is_history: bool,
    alerts: Vec<AlertItem>,
    pager: Pager,
}

pub async fn alerts(at: PoolVisit) -> Shown {
    let (t, is_history) = (at.t, at.given("history").is_some());
    let (alerts, pager) = if is_history || at.given("key").is_some() {
        let page = at
            .page("alerts", ROWS, json!({"reversed": is_history, "key": at.given("key")}))
            .await?;
        (page.items, at.pager(&page.next))
    } else {
        let all = worst_first(&at).await?;
        let (shown, pager) = at.part_of(&all, ROWS);
        (shown.to_vec(), pager)
    };
    at.show(t.pick("Alerts", "告警"), &Alerts { t, at: &at, is_history, alerts, pager })
}

/// Those that are firing: first what nobody has acknowledged, then by severity, then the newest.
pub async fn worst_first(at: &PoolVisit) -> Result<Vec<AlertItem>, PageError> {
    let mut all: Vec<AlertItem> =
        at.all("alerts", json!({"firing": true, "limit": u32::MAX})).await?;
    all.sort_by_key(|it| {
        let lowness = [Severity::Info, Severity::Warning].map(|low| it.alert.severity == low);
        (it.acknowledged.is_some(), lowness, Reverse(it.raised_at))
    });
    Ok(all)
}

impl Alerts<'_> {
    /// The page on which it can be dealt with.
    fn link(&self, item: &AlertItem) -> String {
        let subject = item.alert.key.splitn(3, '/').nth(2).unwrap_or_default();
        let first = subject.split('/').next().unwrap_or_default();
        let page = match item.alert.code {
            AlertCode::ProposalSuspended | AlertCode::QuorumRecovery => {
                format!("/proposals/{first}")
            }
            AlertCode::EnvelopeSuspended => "/envelopes".into(),
            AlertCode::PoolHalted | AlertCode::PermitOutlastsEnvelope => "/control".into(),
            AlertCode::EfficiencyMissing | AlertCode::ResourceFault => {
                return self.at.link("resource", "id", subject);
            }
            AlertCode::UnitSilent
            | AlertCode::UnitHalted
            | AlertCode::CommandRefused
            | AlertCode::ReceiptMissing => {
                format!("/units/{first}")
            }
            AlertCode::InputRejected => "/rejected".into(),
            _ => match subject.split('/').find_map(|part| part.parse::<Date>().ok()) {
                Some(date) => format!("/days/{date}"),
                None => String::new(),
            },
        };
        self.at.home() + &page
    }

    fn acknowledgement(&self, item: &AlertItem) -> Option<String> {
        let is_open = item.alert.state == AlertState::Firing && item.acknowledged.is_none();
        let body = json!({"key": item.alert.key, "by": self.at.person.id});
        (is_open && !self.is_history && self.at.may(Kind::Acknowledgement))
            .then(|| body.to_string())
    }
}

#[derive(Template)]
#[template(path = "rejected.html")]
struct Rejected<'a> {
    t: Language,
    at: &'a PoolVisit,
    results: Vec<Dated<InputHandled>>,
    pager: Pager,
}

pub async fn rejected(at: PoolVisit) -> Shown {
    let page = at.page("rejected", ROWS, json!({"reversed": true})).await?;
    let (t, pager) = (at.t, at.pager(&page.next));
    let title = t.pick("Rejected inputs", "被拒输入");
    at.show(title, &Rejected { t, at: &at, results: page.items, pager })
}
