//! The inbox, and one proposal: why it was stopped, what is at stake, and the decision.

mod changes;
mod misses;

use askama::Template;
use rust_decimal::Decimal;
use serde_json::json;
use vppflow_domain::envelope::Envelope;
use vppflow_domain::event::{Authority, Check, CheckCode};
use vppflow_domain::id::Id;
use vppflow_domain::input::Verdict;
use vppflow_domain::proposal::{EnvelopeAction, EnvelopeChange, PoolChange, ProposalStatus};
use vppflow_domain::reason::Reason;
use vppflow_domain::time::Timestamp;
use vppflow_views::{Briefing, OfferOutline, ToolCallItem};

use super::envelopes::bounds;
use super::event::ToolCalls;
use super::tone;
use crate::chart::{Chart, Drawing};
use crate::figure::{Figure, filled};
use crate::frame::Shown;
use crate::language::{Language, Phrase, say};
use crate::pager::Pager;
use crate::visit::PoolVisit;

/// Each has a chart.
const CASES_ON_A_PAGE: usize = 10;
/// With less time left than this, the deadline shows in red.
const URGENT_SECONDS: i64 = 3_600;

#[derive(Template)]
#[template(path = "inbox.html")]
struct Inbox<'a> {
    t: Language,
    at: &'a PoolVisit,
    cases: Vec<Case<'a>>,
    pager: Pager,
}

pub async fn inbox(at: PoolVisit) -> Shown {
    let page = at.page("briefings", CASES_ON_A_PAGE, json!({})).await?;
    let (t, pager) = (at.t, at.pager(&page.next));
    let cases = page.items.into_iter().map(|it| Case { t, at: &at, it }).collect();
    let title = match at.status.inbox {
        0 => say!(t, "Inbox", "待办"),
        count => say!(t, "Inbox ({count})", "待办（{count}）"),
    };
    at.show(title, &Inbox { t, at: &at, cases, pager })
}

#[derive(Template)]
#[template(path = "proposal.html")]
struct One<'a> {
    t: Language,
    at: &'a PoolVisit,
    case: Case<'a>,
    calls: ToolCalls<'a>,
}

pub async fn one(at: PoolVisit) -> Shown {
    let (t, id) = (at.t, at.segment::<Id>("id")?);
    let it: Briefing = at.one("briefings", json!({"proposal_id": id})).await?;
    let calls = at.ask::<ToolCallItem>("tool_calls", json!({"seq": it.seq})).await?.items;
    let (calls, case) = (ToolCalls::new(&at, it.seq, calls), Case { t, at: &at, it });
    at.show(t.pick("Proposal", "提案"), &One { t, at: &at, case, calls })
}

#[derive(Template)]
#[template(path = "case.html")]
struct Case<'a> {
    t: Language,
    at: &'a PoolVisit,
    it: Briefing,
}

impl askama::filters::HtmlSafe for Case<'_> {}

/// A figure beside the limit that it passed.
struct Excess {
    value: String,
    limit: String,
    unit: &'static str,
    /// The limit, in percent of the figure.
    allowed: u32,
}

/// A label, a figure and its unit.
type Stake<'a> = (&'static str, String, &'a str);

impl Case<'_> {
    fn waits(&self) -> bool {
        self.it.status == ProposalStatus::Suspended
    }

    fn title(&self) -> String {
        let (t, what) = (self.t, self.t.term(self.it.proposal.proposal_type));
        if let Some(change) = &self.it.envelope_change {
            let id = &change.envelope.id;
            return match change.action {
                EnvelopeAction::Widen => say!(t, "Widen the envelope {id}", "放宽授权范围 {id}"),
                EnvelopeAction::Reinstate => {
                    say!(t, "Reinstate the envelope {id}", "恢复授权范围 {id}")
                }
                EnvelopeAction::Amend => say!(t, "Set the envelope {id}", "设定授权范围 {id}"),
            };
        }
        if let Some(PoolChange { by, settings, .. }) = &self.it.pool_change {
            let revision = settings.revision;
            return say!(
                t,
                "Revision {revision} of the pool's settings, by {by}",
                "{by} 提交的资源池设置第 {revision} 版"
            );
        }
        let date = self.it.market_date.map(|date| t.date(&date)).unwrap_or_default();
        let date = date.replace(' ', "\u{a0}");
        match self.it.bid.as_ref().map(|it| &it.product).filter(|it| !it.is_day_ahead()) {
            Some(product) => say!(t, "{product} bid for {date}", "{date}的 {product} 申报"),
            None => say!(t, "{what} for {date}", "{date}的{what}"),
        }
    }

    fn expires_at(&self) -> Option<Timestamp> {
        self.it.suspension.as_ref()?.data.expires_at
    }

    /// A simulation's clock stands at its latest input.
    fn now(&self) -> Option<Timestamp> {
        if self.at.status.settings.is_live() {
            return Some(Timestamp::new(jiff::Timestamp::now()));
        }
        self.it.as_of.max(self.it.suspension.as_ref()?.time)
    }

    /// How much time there is, with the tone of each. A plan loses intervals before it expires.
    fn deadlines(&self) -> Vec<(String, &'static str)> {
        let (t, Some(now)) = (self.t, self.now()) else { return Vec::new() };
        let urgency = |seconds| if seconds < URGENT_SECONDS { "bad" } else { "warn" };
        let left = self.expires_at().map(|end| match end.seconds_since(now) {
            ..=0 => (say!(t, "Time is up", "已到期"), "bad"),
            seconds => {
                let span = t.span(seconds);
                (say!(t, "{span} left", "剩余 {span}"), urgency(seconds))
            }
        });
        let day = self.it.plan.as_ref().and(self.it.market_date).map(|it| self.at.market().day(it));
        let start = day.map(|day| match day.start().seconds_since(now) {
            ..=0 => (say!(t, "The day has begun", "运行日已开始"), "bad"),
            seconds => {
                let span = t.span(seconds);
                (say!(t, "Starts in {span}", "{span}后开始"), urgency(seconds))
            }
        });
        start.into_iter().chain(left).collect()
    }

    fn excess(&self, check: &Check) -> Option<Excess> {
        let unit = match check.code {
            CheckCode::MaxTotalMw => "MW",
            CheckCode::Shortfall | CheckCode::MaxEnergyMwh | CheckCode::AwardExceedsBid => "MWh",
            CheckCode::MaxCost => "",
            CheckCode::PriceDeviationPct => "%",
            _ => return None,
        };
        let figure = |text: &Option<String>| text.as_ref()?.parse::<Decimal>().ok();
        let (value, limit) = (figure(&check.value)?, figure(&check.limit)?);
        Some(Excess {
            value: value.tidy(),
            limit: limit.tidy(),
            unit,
            allowed: filled(limit, value),
        })
    }

    /// The gravest first.
    fn causes(&self) -> Vec<Phrase> {
        let phrase = |it: &Reason| self.t.phrase(&it.to_string(), std::slice::from_ref(it));
        self.it.causes.iter().map(phrase).collect()
    }

    fn changes(&self) -> Vec<changes::Row> {
        let day = self.it.market_date.map(|date| self.at.market().day(date));
        day.map_or_else(Vec::new, |day| changes::rows(&day, &self.it.changes))
    }

    /// Those of a bid for reserve: the block's times, its MW, its price and the forecast.
    fn offers(&self) -> Vec<[String; 4]> {
        let (t, Some((bid, date))) = (self.t, self.it.bid.as_ref().zip(self.it.market_date)) else {
            return Vec::new();
        };
        let day = self.at.market().day(date);
        let row = |OfferOutline { offer, from, until, expected_price }: &OfferOutline| {
            let price = match offer.price_per_mw {
                Some(price) => format!("{} /MW", price.places(2)),
                None => {
                    format!("{} /MW/{}", offer.price_per_mw_hour.places(2), t.pick("h", "小时"))
                }
            };
            let times = format!("{}–{}", day.label_at(*from), day.label_at(*until));
            [times, offer.mw.tidy(), price, expected_price.places(2)]
        };
        bid.offers.iter().map(row).collect()
    }

    /// For a list that shows only some of `count`.
    fn unlisted(&self, count: &usize, listed: usize) -> Option<String> {
        let more = count.checked_sub(listed).filter(|more| *more > 0)?.tidy();
        Some(say!(self.t, "And {more} more.", "另有 {more} 个。"))
    }

    fn misses(&self) -> Vec<Phrase> {
        let plan = self.it.plan.as_ref().zip(self.it.market_date);
        plan.map_or_else(Vec::new, |(plan, date)| {
            misses::of(self.t, &self.at.market().day(date), plan)
        })
    }

    fn stakes(&self) -> Vec<Stake<'_>> {
        let (t, currency) = (self.t, self.at.market().currency.as_str());
        let mut stakes = Vec::new();
        if let Some(plan) = &self.it.plan {
            if !plan.shortfall_mwh.is_zero() {
                let label = t.pick("Shortfall's value", "缺口价值");
                stakes.extend(plan.shortfall_value.map(|it| (label, it.places(0), currency)));
            }
            let label = t.pick("Award's value", "中标金额");
            stakes.extend(plan.award_value.map(|it| (label, it.places(0), currency)));
            stakes.extend([
                (t.pick("Awarded", "中标电量"), plan.awarded_mwh.places(1), "MWh"),
                (t.pick("Cost to deliver", "执行成本"), plan.cost.places(0), currency),
            ]);
        }
        if let Some(plan) = self.it.plan.as_ref().filter(|it| !it.reserves_mw.is_empty()) {
            let held =
                plan.reserves_mw.iter().map(|(product, mw)| format!("{product} {}", mw.tidy()));
            stakes.push((t.pick("Reserve held, at most", "预留备用（最大）"), t.list(held), "MW"));
        }
        if let Some(bid) = self.it.bid.as_ref().filter(|it| it.most_sold_mw.is_empty()) {
            let label = t.pick("Income at its own prices", "按申报价的收入");
            stakes.extend(bid.expected_value.map(|value| (label, value.places(0), currency)));
        } else if let Some(bid) = &self.it.bid {
            stakes.push((t.pick("Bid in all", "申报电量"), bid.energy_mwh.places(1), "MWh"));
            let label = t.pick("Income at the forecast", "按预测电价的收入");
            stakes.extend(bid.expected_value.map(|value| (label, value.places(0), currency)));
        }
        if let Some(change) = &self.it.envelope_change {
            let days = &change.evidence.days;
            if let Some(worst) = days.iter().map(|day| day.deviation_pct).max() {
                stakes.extend([
                    (t.pick("Compliant days in a row", "连续达标天数"), days.len().tidy(), ""),
                    (t.pick("Worst deviation", "最大偏差率"), worst.places(1), "%"),
                ]);
            }
        }
        stakes
    }

    /// All that an envelope allows, as names and values. `None` is one that there is not yet.
    fn terms(&self, envelope: Option<&Envelope>) -> Vec<(String, String)> {
        let t = self.t;
        let row = |name: &str, value: Option<String>| (name.into(), value.unwrap_or("–".into()));
        let end = |it: &Envelope| match it.valid_until {
            Some(end) => self.at.time(&end),
            None => t.pick("no end", "不限").into(),
        };
        let mut rows = Vec::from(bounds(&t, envelope.map(|it| &it.bounds)));
        rows.extend([
            row(t.pick("Covers", "适用于"), envelope.map(|it| t.terms(&it.scope.timescales))),
            row(
                t.pick("Products", "品种"),
                envelope.and_then(|it| it.scope.products.as_ref()).map(|it| t.terms(it)),
            ),
            row(t.pick("Valid until", "有效期至"), envelope.map(end)),
        ]);
        rows
    }

    /// What happens if it is rejected, or nobody decides.
    fn otherwise(&self) -> String {
        let t = self.t;
        if let Some(recovery) = self.it.pool_change.as_ref().and_then(|it| it.recovery.as_ref()) {
            let from = self.at.time(&recovery.not_before);
            return say!(
                t,
                "Too few approvers are left for a quorum. Unless rejected, it can take effect from {from}.",
                "剩余审批人不足法定人数。若无人驳回，可自 {from} 起生效。"
            );
        }
        match &self.it.in_force {
            Some(id) => say!(t, "Without it, {id} stays in force.", "若不批准，{id} 继续有效。"),
            None if self.it.plan.is_some() => say!(
                t,
                "Without it, no unit is commanded, and the award still binds.",
                "若不批准，各单元不会收到指令，而中标量仍须履约。"
            ),
            None if self.it.bid.is_some() => {
                say!(
                    t,
                    "Without it, nothing is bid in this auction.",
                    "若不批准，本场交易将没有申报。"
                )
            }
            None => say!(t, "Without it, nothing changes.", "若不批准，授权保持不变。"),
        }
    }

    fn chart(&self) -> Option<Drawing> {
        if let Some(change) = &self.it.envelope_change {
            return self.evidence(change);
        }
        let (t, day) = (self.t, self.at.market().day(self.it.market_date?));
        let chart = Chart::of_day(t, &day);
        if let Some(plan) = &self.it.plan {
            let (award, planned) = (&plan.awarded_mw, &plan.planned_mw);
            return chart
                .band(t.pick("Shortfall", "缺口"), "area red", award, planned)
                .steps(t.pick("Potential", "可调潜力"), "line thin grey", &plan.potential_mw)
                .steps(t.pick("Plan", "计划"), "line teal", planned)
                .steps(t.pick("Award", "中标"), "line dotted ink", award)
                .draw(t.pick("Award and plan", "中标与计划"), "MW");
        }
        let bid = self.it.bid.as_ref().filter(|it| !it.most_sold_mw.is_empty())?;
        bid_band(t, chart, &bid.most_sold_mw, &bid.most_bought_mw)
            .steps(t.pick("Clears at the forecast", "按预测出清"), "line teal", &bid.expected_mw)
            .draw(t.pick("Bid", "申报"), "MW")
    }

    fn evidence(&self, change: &EnvelopeChange) -> Option<Drawing> {
        let (t, days) = (self.t, &change.evidence.days);
        let count = days.len();
        let deviations: Vec<_> = days.iter().map(|day| day.deviation_pct).collect();
        let threshold = vec![self.at.status.settings.policy.deviation_threshold_pct; count];
        Chart::of_dates(t, days.iter().map(|day| day.market_date))
            .steps(t.pick("Deviation", "偏差率"), "line teal", &deviations)
            .steps(t.pick("Threshold", "阈值"), "line dotted red", &threshold)
            .draw(t.pick("Each day's deviation", "每日偏差率"), "%")
    }

    /// What the wider bounds would have changed.
    fn hindsight(&self, change: &EnvelopeChange) -> String {
        let (t, freed) = (self.t, &change.evidence.would_release);
        let (released, held) = (freed.len(), freed.len() + change.evidence.would_still_wait);
        let rejected = freed.iter().filter(|it| it.decision == Some(Verdict::Reject)).count();
        if held == 0 {
            return say!(
                t,
                "The present bounds held no proposal up.",
                "现有限值没有拦下任何提案。"
            );
        }
        say!(
            t,
            "The new bounds would have released {released} of the {held} held up by the present \
             ones. People rejected {rejected} of those.",
            "现有限值拦下了 {held} 项提案，新限值会自动下发其中 {released} 项，内含人工驳回的 {rejected} 项。"
        )
    }

    fn released_by(&self) -> Option<String> {
        let t = self.t;
        Some(match self.it.authority.as_ref()? {
            Authority::Envelope { envelope_id: id, .. } => {
                say!(t, "The envelope {id} released it.", "由授权范围 {id} 自动下发。")
            }
            Authority::People { approvers } => {
                let names = t.list(approvers);
                say!(t, "Released on the word of {names}.", "经 {names} 批准后下发。")
            }
        })
    }

    /// How far it is from a quorum, where that takes several people.
    fn quorum(&self) -> Option<String> {
        let (given, needed) =
            (self.it.votes.len(), self.at.status.settings.policy.approvals_required);
        (needed > 1).then(|| {
            say!(
                self.t,
                "Approvals: {given} of {needed}.",
                "需要 {needed} 人批准，已有 {given} 人。"
            )
        })
    }

    /// What the browser completes and signs. The digest ties it to what is shown.
    fn decision(&self) -> String {
        let (proposal, by) = (&self.it.proposal, &self.at.person.id);
        let (id, digest) = (&proposal.proposal_id, proposal.digest);
        json!({"proposal_id": id, "digest": digest, "approver": {"id": by}}).to_string()
    }
}

/// All that a bid would sell and buy.
pub fn bid_band(t: Language, chart: Chart, sold: &[impl Figure], bought: &[impl Figure]) -> Chart {
    chart
        .band(t.pick("Bid", "申报范围"), "area grey", sold, bought)
        .column(t.pick("Bid to sell", "申报卖出"), sold)
        .column(t.pick("Bid to buy", "申报买入"), bought)
}
