//! The envelopes, and the streak that will narrow or widen each.

use askama::Template;
use serde_json::json;
use vppflow_domain::envelope::{Bounds, Envelope, EnvelopeStatus};
use vppflow_domain::event::Standing;
use vppflow_domain::kind::Kind;
use vppflow_views::EnvelopeStreak;

use super::{ROWS, tone};
use crate::figure::{Figure, filled};
use crate::frame::Shown;
use crate::language::{Language, say};
use crate::pager::Pager;
use crate::visit::PoolVisit;

#[derive(Template)]
#[template(path = "envelopes.html")]
struct Envelopes<'a> {
    t: Language,
    at: &'a PoolVisit,
    streaks: Vec<EnvelopeStreak>,
    pager: Pager,
}

pub async fn page(at: PoolVisit) -> Shown {
    let page = at.page("streaks", ROWS, json!({})).await?;
    let (t, pager) = (at.t, at.pager(&page.next));
    at.show(t.pick("Envelopes", "授权范围"), &Envelopes { t, at: &at, streaks: page.items, pager })
}

impl Envelopes<'_> {
    fn deviates(&self, streak: &EnvelopeStreak) -> bool {
        streak.standing == Some(Standing::Deviating)
    }

    /// What the streak leads to.
    fn outlook(&self, streak: &EnvelopeStreak) -> String {
        let (t, needed) = (self.t, streak.needed);
        match (self.deviates(streak), streak.envelope.status) {
            (true, EnvelopeStatus::Active) => {
                say!(t, "At {needed}, it is suspended.", "满 {needed} 天即自动暂停。")
            }
            (true, _) => say!(t, "It stays suspended.", "继续保持暂停。"),
            (false, EnvelopeStatus::Active) if streak.request.is_none() => {
                say!(t, "There is nothing to widen.", "没有可放宽的限值。")
            }
            (false, _) if streak.request.is_none() => {
                say!(t, "It has lapsed. Send its next revision.", "已到期，请发送新版本。")
            }
            (false, EnvelopeStatus::Active) => {
                say!(t, "At {needed}, vppflow asks to widen it.", "满 {needed} 天时申请放宽。")
            }
            (false, _) => {
                say!(t, "At {needed}, vppflow asks to reinstate it.", "满 {needed} 天时申请恢复。")
            }
        }
    }

    fn progress(&self, streak: &EnvelopeStreak) -> u32 {
        filled(streak.days, streak.needed)
    }
}

fn scope(t: &Language, envelope: &Envelope) -> String {
    let (what, when) = (t.term(envelope.scope.proposal_type), t.terms(&envelope.scope.timescales));
    say!(t, "{what}: {when}", "{what}：{when}")
}

/// Each bound's name and value. `None` is an envelope that there is not yet.
pub fn bounds(t: &Language, bounds: Option<&Bounds>) -> [(String, String); 4] {
    let absent = if bounds.is_some() { t.pick("no bound", "不限") } else { "–" };
    let row = |code, bound: &dyn Figure, unit| {
        let value = bound.decimal().map_or(absent.into(), |it| format!("{} {unit}", it.tidy()));
        (t.term(code), value)
    };
    let bounds = bounds.copied().unwrap_or_default();
    [
        row("max_total_mw", &bounds.max_total_mw, "MW"),
        row("max_energy_mwh", &bounds.max_energy_mwh, "MWh"),
        row("max_cost", &bounds.max_cost, ""),
        row("price_deviation_pct", &bounds.price_deviation_pct, "%"),
    ]
}
