//! The insight cards of each audience.

use askama::Template;
use rust_decimal::Decimal;
use serde_json::json;
use vppflow_domain::envelope::EnvelopeStatus;
use vppflow_domain::figure::grouped;
use vppflow_views::{AlertItem, Audience, Card, Metric};

use super::{alerts, tone};
use crate::frame::Shown;
use crate::language::Language;
use crate::pager::Pager;
use crate::visit::PoolVisit;

const CARDS_ON_A_PAGE: usize = 12;
const ALERTS_SHOWN: usize = 5;

#[derive(Template)]
#[template(path = "cards.html")]
struct Cards<'a> {
    t: Language,
    at: &'a PoolVisit,
    /// On Operations, whose cards tell only of days that have been reviewed.
    alerts: Vec<AlertItem>,
    cards: Vec<Card>,
    /// Whether titles and labels are users' names for units and resources.
    is_of_names: bool,
    pager: Pager,
}

pub async fn trading_desk(at: PoolVisit) -> Shown {
    cards(&at, Audience::TradingDesk, at.t.pick("Trading desk", "交易台")).await
}

pub async fn resource_pool(at: PoolVisit) -> Shown {
    cards(&at, Audience::ResourcePool, at.t.pick("Resource pool", "资源池概览")).await
}

pub async fn operations(at: PoolVisit) -> Shown {
    cards(&at, Audience::OperationsDashboard, at.t.pick("Operations", "运营看板")).await
}

async fn cards(at: &PoolVisit, audience: Audience, title: &str) -> Shown {
    let page = at.page("cards", CARDS_ON_A_PAGE, json!({"audience": audience})).await?;
    let (is_of_names, pager) = (audience == Audience::ResourcePool, at.pager(&page.next));
    let mut alerts = Vec::new();
    if audience == Audience::OperationsDashboard {
        alerts = alerts::worst_first(at).await?;
        alerts.truncate(ALERTS_SHOWN);
    }
    at.show(title, &Cards { t: at.t, at, alerts, cards: page.items, is_of_names, pager })
}

impl Cards<'_> {
    fn number(&self, metric: &Metric) -> Option<String> {
        metric.value.parse::<Decimal>().ok().map(grouped)
    }

    fn status(&self, metric: &Metric) -> Option<EnvelopeStatus> {
        metric.value.parse().ok()
    }
}
