//! A proposal as a person needs to see it, to decide on it.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::market::Market;
use vppflow_domain::proposal::{
    Bid, ChangedSetting, EnvelopeAction, EnvelopeChange, Payload, PoolChange, Proposal,
};
use vppflow_domain::segment::{Segment, most_bought, most_sold};
use vppflow_domain::series::totals;
use vppflow_domain::units::Mw;

use super::{events, evidence, listed, plain, reserves, table};

/// A table of a day that would have more rows than this is summed up, unless it is asked for.
const ROWS: usize = 12;

pub fn detail(proposal: &Proposal, market: &Market, long: bool) -> String {
    let fitted = |rows: Vec<[String; 3]>, heading: &str, summary: String| match rows.len() {
        count if count > ROWS && !long => {
            format!("{summary} With --long, all {count} steps are listed.")
        }
        _ => table(["From", "Until", heading], rows),
    };
    let day = proposal.market_date.map(|date| market.day(date));
    let body = match (&proposal.payload, day) {
        (Payload::Plan(plan), Some(day)) => {
            let total =
                totals(plan.allocations.iter().map(|it| &it.mw.values[..]), day.intervals());
            let rows = by_time(&day, total.iter().map(|mw| mw.rounded().to_string()));
            let held = reserves::in_plan(plan, &day, if long { usize::MAX } else { ROWS });
            fitted(rows, "MW", extremes(&day, &total)) + &held
        }
        (Payload::Bid(bid), Some(day)) => {
            let heading = format!("MW, at {} for a MWh", market.currency);
            let steps = bid.segments.iter().map(|steps| listed(steps.iter().map(segment)));
            let audit = bid.evidence.as_deref().map(|it| format!("\n{}", evidence::audit(it)));
            let offers = match market.products.get(&bid.product).and_then(|it| it.reserve) {
                Some(rules) => reserves::offers(bid, &rules, &day, market),
                None => fitted(by_time(&day, steps), &heading, reach(bid, market)),
            };
            offers + &audit.unwrap_or_default()
        }
        (Payload::EnvelopeChange(change), _) => {
            let (scope, days) = (&change.envelope.scope, &change.evidence.days);
            let until =
                change.envelope.valid_until.map(|end| format!(", until {end}")).unwrap_or_default();
            let evidence = days.first().zip(days.last()).map(|(first, last)| {
                format!(
                    " Compliant days: {}, from {} to {}.",
                    days.len(),
                    first.market_date,
                    last.market_date
                )
            });
            format!(
                "It covers {} ({}){until}.{}{}",
                scope.proposal_type,
                events::covered(scope),
                evidence.unwrap_or_default(),
                hindsight(change)
            )
        }
        (Payload::PoolChange(change), _) => pool_change(change),
        (_, None) => String::new(),
    };
    format!("{}: {}\n{body}", proposal.id, plain(&events::proposal(proposal)))
}

fn pool_change(change: &PoolChange) -> String {
    let row = |it: ChangedSetting| {
        let [before, after] = [it.before, it.after].map(|it| it.unwrap_or_else(|| "-".into()));
        [it.path, before, after, if it.gives_power { "yes" } else { "" }.into()]
    };
    let rows = change.changed_settings().into_iter().map(row);
    let recovery = change.recovery.as_ref().map(|it| {
        let from = it.not_before;
        format!("\nToo few approvers are left for a quorum. Unless rejected, it can take effect from {from}.")
    });
    table(["Setting", "Now", "Requested", "More power"], rows) + &recovery.unwrap_or_default()
}

fn hindsight(change: &EnvelopeChange) -> String {
    let (released, waiting) = (&change.evidence.would_release, change.evidence.would_still_wait);
    let ids = listed(released.iter().map(|held| &held.proposal_id));
    match (change.action, released.len(), waiting) {
        (EnvelopeAction::Widen, 0, 0) => "\nThe present bounds have held nothing up.".into(),
        (EnvelopeAction::Widen, 0, _) => format!(
            "\nIt would have released none of the {waiting} that the present bounds held up."
        ),
        (EnvelopeAction::Widen, count, _) => format!(
            "\nIt would have released {count} of the {} that the present bounds held up: {ids}.",
            count + waiting
        ),
        _ => String::new(),
    }
}

fn segment(segment: &Segment) -> String {
    let (verb, side) = if segment.sells() { ("sell", '≥') } else { ("buy", '≤') };
    format!("{verb} {} {side} {}", segment.mw.abs(), segment.price_per_mwh)
}

/// A row for each run of intervals that are alike and not empty.
fn by_time(day: &MarketDay, intervals: impl Iterator<Item = String>) -> Vec<[String; 3]> {
    let intervals: Vec<_> = intervals.enumerate().collect();
    let runs = intervals.chunk_by(|one, next| one.1 == next.1).filter(|run| !run[0].1.is_empty());
    let row = |run: &[(usize, String)]| {
        let [from, until] = [run[0].0, run[0].0 + run.len()].map(|at| day.label(at));
        [from, until, run[0].1.clone()]
    };
    runs.map(row).collect()
}

fn extremes(day: &MarketDay, total: &[Mw]) -> String {
    let [lowest, highest] = [total.iter().min(), total.iter().max()].map(|found| {
        let at = total.iter().position(|mw| Some(mw) == found).unwrap_or_default();
        format!("{} MW at {}", total[at].rounded(), day.label(at))
    });
    format!("The total is lowest with {lowest}, and highest with {highest}.")
}

fn reach(bid: &Bid, market: &Market) -> String {
    let most = |side: fn(&[Segment]) -> Mw| {
        bid.segments.iter().map(|steps| side(steps).abs()).max().unwrap_or_default().rounded()
    };
    let prices = bid.segments.iter().flatten().map(|it| it.price_per_mwh);
    let [lowest, highest] = [prices.clone().min(), prices.max()].map(Option::unwrap_or_default);
    format!(
        "It sells up to {} MW and buys up to {} MW, at prices from {lowest} to {highest} {} for a MWh.",
        most(most_sold),
        most(most_bought),
        market.currency
    )
}
