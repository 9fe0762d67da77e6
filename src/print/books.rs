//! Settlements, statements and reconciliations, as a bookkeeper reads them.

use vppflow_domain::market::Market;
use vppflow_domain::settlement::{Breakdown, SettledInterval};
use vppflow_domain::statement::{MonthStatus, MonthSummary, OwnerStatement, Share};
use vppflow_domain::units::{Money, Mw};
use vppflow_files::reconcile::{DayDifference, DayFinding, IntervalDifference, Reconciliation};
use vppflow_pipeline::views::BaselineItem;

use super::{grouped, listed, or_blank, plain, table};

/// How many owners `statement` prints. Its files have them all.
const OWNERS_SHOWN: usize = 20;

/// A row for each revision. When all are of one day, the intervals of the latest follow, by the
/// clock of the `market`.
pub fn settlements(all: &[Breakdown], market: &Market) -> String {
    let row = |it: &Breakdown| {
        let (date, revision) = (it.market_date.to_string(), it.revision.to_string());
        [date, revision, grouped(it.amount), grouped(it.total), listed(&it.inputs)]
    };
    let revisions = table(["Date", "Revision", "Booked", "Total", "Inputs"], all.iter().map(row));
    let latest = all.last().filter(|last| last.market_date == all[0].market_date);
    let Some(latest) = latest else {
        return revisions;
    };
    let row = |it: &SettledInterval| {
        [
            market.time_zone.label(it.start),
            grouped(it.contracted_mwh),
            grouped(it.awarded_mwh),
            grouped(it.metered_mwh),
            or_blank(it.day_ahead_price_per_mwh.map(grouped)),
            grouped(it.real_time_price_per_mwh),
            grouped(it.amount),
            grouped(it.change),
        ]
    };
    let header = [
        "From",
        "Contract MWh",
        "Award MWh",
        "Meter MWh",
        "Day-ahead",
        "Real-time",
        "Amount",
        "Change",
    ];
    let intervals = table(header, latest.intervals.iter().map(row));
    format!("{revisions}\n\nRevision {}:\n{intervals}", latest.revision)
}

pub fn baselines(all: &[BaselineItem]) -> String {
    let peak = |mw: &[Mw]| or_blank(mw.iter().max().map(|mw| mw.rounded()));
    let row = |it: &BaselineItem| {
        let (date, id) = (it.market_date.to_string(), it.resource_id.to_string());
        [date, id, peak(&it.baseline.baseline_mw), peak(&it.drawn_mw), listed(&it.baseline.days)]
    };
    table(["Date", "Resource", "Baseline peak MW", "Drawn peak MW", "Mean of"], all.iter().map(row))
}

pub fn months(all: &[MonthSummary]) -> String {
    let row = |it: &MonthSummary| {
        let [income, earlier, kept, payable] =
            [it.income, it.for_earlier_months, it.aggregator_share, it.payable].map(grouped);
        [it.month.to_string(), it.status.to_string(), income, earlier, kept, payable]
    };
    let header = ["Month", "Status", "Income", "For earlier months", "Aggregator", "Payable"];
    table(header, all.iter().map(row))
}

pub fn owners(all: &[OwnerStatement]) -> String {
    let row = |it: &OwnerStatement| {
        let Share { delivered_mwh, imbalance_amount, income, aggregator_share, payable, .. } =
            it.total;
        let [imbalance, income, kept, payable] =
            [imbalance_amount, income, aggregator_share, payable].map(grouped);
        let owner = it.owner.clone().unwrap_or_else(|| "(no owner)".into());
        [it.month.to_string(), owner, grouped(delivered_mwh), imbalance, income, kept, payable]
    };
    let header =
        ["Month", "Owner", "Delivered MWh", "Imbalance", "Income", "Aggregator", "Payable"];
    table(header, all.iter().map(row))
}

pub fn statement(summary: &MonthSummary, all: &[OwnerStatement]) -> String {
    let state = match (summary.status, &summary.closed_by) {
        (MonthStatus::Closed, Some(by)) => format!("was closed by {}", plain(by.as_str())),
        _ => "is still open, so this is a draft".into(),
    };
    let more = match all.len().saturating_sub(OWNERS_SHOWN) {
        0 => String::new(),
        more => format!("\n… and {more} more."),
    };
    let shown = owners(&all[..all.len().min(OWNERS_SHOWN)]);
    format!("{} {state}. {}\n\n{shown}{more}", summary.month, split(summary))
}

/// Whose a month's income is.
pub fn split(summary: &MonthSummary) -> String {
    let [income, kept, payable] =
        [summary.income, summary.aggregator_share, summary.payable].map(grouped);
    let unowned = Some(summary.without_owner).filter(|amount| !amount.is_zero());
    let unowned = or_blank(unowned.map(|it| format!(", of which {} has no owner", grouped(it))));
    format!(
        "Of {income} {}, the aggregator keeps {kept} and owners get {payable}{unowned}.",
        summary.currency
    )
}

pub fn reconciliation(result: &Reconciliation, market: &Market) -> String {
    let mut parts =
        vec![result.notes.iter().map(|note| plain(note)).collect::<Vec<_>>().join("\n")];
    let amount = |amount: Option<Money>| or_blank(amount.map(grouped));
    let day = |it: &DayDifference| {
        let finding = match (it.finding, it.intervals.len()) {
            (DayFinding::Differs, 0) => "differs".into(),
            (DayFinding::Differs, 1) => "1 interval differs".into(),
            (DayFinding::Differs, count) => format!("{count} intervals differ"),
            (DayFinding::Rounding, _) => "only rounding".into(),
            (DayFinding::NotSettled, _) => "not settled here".into(),
            (DayFinding::NotStated, _) => "not in the statement".into(),
        };
        [
            it.market_date.to_string(),
            amount(it.ours),
            amount(it.theirs),
            grouped(it.difference),
            finding,
        ]
    };
    let interval = |it: &IntervalDifference| {
        let why = it.figures.iter().map(|it| format!("{} {}, not {}", it.name, it.theirs, it.ours));
        let from =
            format!("{} {}", market.time_zone.date_at(it.start), market.time_zone.label(it.start));
        [
            from,
            grouped(it.ours),
            amount(it.theirs),
            grouped(it.difference),
            why.collect::<Vec<_>>().join("; "),
        ]
    };
    if result.days.iter().any(|day| !day.intervals.is_empty()) {
        let intervals = result.days.iter().flat_map(|day| &day.intervals).map(interval);
        parts.push(table(["From", "Ours", "Theirs", "Difference", "The statement has"], intervals));
    }
    if !result.days.is_empty() {
        parts
            .push(table(["Date", "Ours", "Theirs", "Difference", ""], result.days.iter().map(day)));
    }
    let differing = result.days.iter().filter(|day| day.finding != DayFinding::Rounding).count();
    let [ours, theirs, difference] = [result.ours, result.theirs, result.difference].map(grouped);
    parts.push(format!(
        "Days that differ: {differing} of {}. The statement comes to {theirs} {} and the books to {ours}, a difference of {difference}.",
        result.days_compared, market.currency
    ));
    parts.join("\n\n")
}
