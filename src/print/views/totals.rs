//! The views that sum a proposal, a day or a track record up, as tables.

use vppflow_domain::market::Market;
use vppflow_domain::refusal::shortened;
use vppflow_pipeline::views::*;

use super::{Items, TOOL_CHARS, or_blank, rows, typed};
use crate::print::{briefing, grouped, listed, table};

type Text = serde_json::Result<String>;

pub fn briefings(items: Items<'_>, market: &Market) -> Text {
    let header = ["Proposal", "Status", "MWh", "Value", "MWh short", "In force"];
    let row = |it: &Briefing| {
        let (plan, bid) = (it.plan.as_ref(), it.bid.as_ref());
        let energy = plan.map(|plan| plan.awarded_mwh).or(bid.map(|bid| bid.energy_mwh));
        let value =
            plan.and_then(|plan| plan.award_value).or(bid.and_then(|bid| bid.expected_value));
        [
            it.proposal.proposal_id.to_string(),
            it.status.to_string(),
            or_blank(energy.map(grouped)),
            or_blank(value.map(grouped)),
            or_blank(plan.map(|plan| grouped(plan.shortfall_mwh))),
            or_blank(it.in_force.as_ref()),
        ]
    };
    let all: Vec<Briefing> = typed(items)?;
    let details = all.iter().filter_map(|it| briefing::text(it, market));
    Ok(details.fold(table(header, all.iter().map(row)), |text, it| format!("{text}\n\n{it}")))
}

pub fn days(items: Items<'_>) -> Text {
    let header = ["Date", "Awarded MWh", "Metered MWh", "Deviation", "Standing", "Booked"];
    rows(items, header, |it: DaySummary| {
        [
            it.market_date.to_string(),
            or_blank(it.awarded_mwh.map(grouped)),
            or_blank(it.metered_mwh.map(grouped)),
            or_blank(it.deviation_pct.map(|pct| format!("{pct}%"))),
            or_blank(it.standing),
            or_blank(it.booked.map(grouped)),
        ]
    })
}

pub fn day(it: &DayCurves, market: &Market) -> String {
    let day = market.day(it.summary.market_date);
    let row = |at: usize| {
        let figures = [
            or_blank(it.forecast.as_ref().and_then(|it| it.p50.values.get(at))),
            or_blank(it.day_ahead_price_per_mwh.get(at).copied().flatten()),
            or_blank(it.real_time_price_per_mwh.get(at).copied().flatten()),
            or_blank(it.awarded_mw.get(at)),
            or_blank(it.commanded_mw.get(at)),
            or_blank(it.delivered_mw.get(at).copied().flatten()),
            or_blank(it.metered_mw.get(at)),
        ];
        std::array::from_fn(|cell| match cell {
            0 => day.label(at),
            _ => figures[cell - 1].clone(),
        })
    };
    let lengths = [
        it.forecast.as_ref().map_or(0, |it| it.p50.values.len()),
        it.day_ahead_price_per_mwh.len(),
        it.real_time_price_per_mwh.len(),
        it.metered_mw.len(),
    ];
    let header = [
        "From",
        "Forecast\nprice",
        "Day-ahead\nprice",
        "Real-time\nprice",
        "Awarded\nMW",
        "Commanded\nMW",
        "Delivered\nMW",
        "Metered\nMW",
    ];
    table(header, (0..lengths.into_iter().max().unwrap_or(0)).map(row))
}

pub fn reliability(items: Items<'_>) -> Text {
    rows(items, ["Resource", "Reliability", "Before each review"], |it: Reliability| {
        let scores = listed(it.days.iter().map(|day| day.previous_score));
        [it.resource.id.to_string(), or_blank(it.resource.reliability_score), scores]
    })
}

pub fn streaks(items: Items<'_>) -> Text {
    rows(items, ["Envelope", "Status", "Streak", "Days"], |it: EnvelopeStreak| {
        let (id, status) = (it.envelope.id.to_string(), it.envelope.status.to_string());
        [id, status, or_blank(it.standing), format!("{} of {}", it.days, it.needed)]
    })
}

pub fn tool_calls(items: Items<'_>) -> Text {
    rows(items, ["Proposal", "Tool", "Inputs", "Outputs in event"], |it: ToolCallItem| {
        let inputs = shortened(&it.inputs.to_string(), TOOL_CHARS);
        [it.proposal_id.to_string(), it.tool, inputs, or_blank(it.outputs_seq)]
    })
}
