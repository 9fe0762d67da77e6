//! What went wrong: alerts, and inputs that were rejected.

use askama::Template;
use serde_json::json;
use vppflow_domain::event::{AlertCode, AlertState, InputHandled, Severity};
use vppflow_domain::time::Date;
use vppflow_views::{AlertItem, Dated};

use super::{ROWS, tone};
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
    let request = json!({"firing": !is_history, "reversed": true});
    let mut page = at.page::<AlertItem>("alerts", ROWS, request).await?;
    if !is_history {
        page.items.sort_by_key(|it| {
            [Severity::Info, Severity::Warning].map(|low| it.alert.severity == low)
        });
    }
    let pager = at.pager(&page.next);
    at.show(t.pick("Alerts", "告警"), &Alerts { t, at: &at, is_history, alerts: page.items, pager })
}

impl Alerts<'_> {
    /// The page on which it can be dealt with.
    fn link(&self, item: &AlertItem) -> String {
        let subject = item.alert.key.splitn(3, '/').nth(2).unwrap_or_default();
        let page = match item.alert.code {
            AlertCode::ProposalSuspended => format!("proposals/{subject}"),
            AlertCode::EnvelopeSuspended => "envelopes".into(),
            AlertCode::QuorumRecovery => {
                format!("proposals/{}", subject.split('/').next().unwrap_or_default())
            }
            AlertCode::PoolHalted | AlertCode::PermitOutlastsEnvelope => "control".into(),
            AlertCode::EfficiencyMissing => "resources".into(),
            AlertCode::InputRejected => "rejected".into(),
            _ => match subject.split('/').find_map(|part| part.parse::<Date>().ok()) {
                Some(date) => format!("days/{date}"),
                None => "days".into(),
            },
        };
        format!("{}/{page}", self.at.home())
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
