//! Settlements, statements and reconciliations, as a bookkeeper reads them.

use std::collections::BTreeSet;

use vppflow_domain::by_product::ByProduct;
use vppflow_domain::market::Market;
use vppflow_domain::owner_terms::{ShareBasis, StatedTerms};
use vppflow_domain::product::Product;
use vppflow_domain::settlement::{Breakdown, SettledInterval};
use vppflow_domain::statement::{MonthStatus, MonthSummary, OwnerStatement, Share};
use vppflow_domain::units::{Money, Mw};
use vppflow_files::reconcile::{DayDifference, DayFinding, IntervalDifference, Reconciliation};
use vppflow_pipeline::views::BaselineItem;

use super::{grouped, listed, or_blank, plain, table, table_of};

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
    let others: BTreeSet<_> = latest.intervals.iter().flat_map(|it| it.products.keys()).collect();
    let row = |it: &SettledInterval| {
        let position = [it.contracted_mwh, it.awarded_mwh].into_iter();
        let energies = position.chain(others.iter().map(|product| it.of(product).mwh.unrounded()));
        let mut row = vec![market.time_zone.label(it.start)];
        row.extend(energies.chain([it.metered_mwh]).map(grouped));
        row.extend([
            or_blank(it.day_ahead_price_per_mwh.map(grouped)),
            grouped(it.real_time_price_per_mwh),
            grouped(it.amount),
            grouped(it.change),
        ]);
        row
    };
    let of_others = Vec::from_iter(others.iter().map(|product| format!("{product} MWh")));
    let mut header = vec!["From", "Contract MWh", "Award MWh"];
    header.extend(of_others.iter().map(String::as_str));
    header.extend(["Meter MWh", "Day-ahead", "Real-time", "Amount", "Change"]);
    let intervals = table_of(&header, latest.intervals.iter().map(row).collect());
    let products = products(&(latest.by_product.clone() + latest.reserve_income.clone()));
    format!("{revisions}\n\nRevision {}:\n{intervals}{products}", latest.revision)
}

/// A paragraph on what each product earned, unless all is of the day-ahead auction and its contracts.
pub fn products(all: &ByProduct) -> String {
    let ordinary = [Product::CONTRACT, Product::DAY_AHEAD, Product::IMBALANCE];
    if all.iter().all(|(product, _)| ordinary.contains(product)) {
        return String::new();
    }
    let rows = all.iter().map(|(product, amount)| [product.to_string(), grouped(amount)]);
    let rows = rows.chain([["In all".into(), grouped(all.total().rounded())]]);
    format!("\n\n{}", table(["Product", "Income"], rows))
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
        let owner = it.owner.clone().unwrap_or_else(|| "(no owner)".into());
        let mut row = vec![it.month.to_string(), owner, grouped(delivered_mwh)];
        row.extend([imbalance_amount, income, aggregator_share, payable].map(grouped));
        row
    };
    let mut header =
        vec!["Month", "Owner", "Delivered MWh", "Imbalance", "Income", "Aggregator", "Payable"];
    let mut rows = Vec::from_iter(all.iter().map(row));
    if all.iter().any(|it| !it.total.reserve_amount.is_zero()) {
        header.insert(4, "Reserve");
        for (row, it) in rows.iter_mut().zip(all) {
            row.insert(4, grouped(it.total.reserve_amount.rounded()));
        }
    }
    let terms = Vec::from_iter(all.iter().map(|it| or_blank(it.terms.map(terms))));
    if terms.iter().any(|it| !it.is_empty()) {
        header.push("Terms");
        rows.iter_mut().zip(terms).for_each(|(row, terms)| row.push(terms));
    }
    table_of(&header, rows)
}

/// Nothing, for an owner who gets all.
fn terms(it: StatedTerms) -> String {
    let basis = match it.aggregator_share_of {
        ShareBasis::Margin => "margin",
        ShareBasis::Income => "income",
        ShareBasis::IncomeOrLoss => "income or loss",
    };
    let share = Some(it.aggregator_share_pct).filter(|pct| !pct.is_zero());
    let parts = [
        share.map(|pct| format!("{pct}% of {basis}")),
        it.fee_per_month.map(|fee| format!("fee {}", grouped(fee))),
        it.floor_per_month.map(|floor| format!("floor {}", grouped(floor))),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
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
    let products = products(&summary.by_product);
    format!("{} {state}. {}{products}\n\n{shown}{more}", summary.month, split(summary))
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
