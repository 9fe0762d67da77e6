//! Reserve that is offered, held or lacking.

use std::collections::BTreeMap;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::market::Market;
use vppflow_domain::proposal::{Bid, Plan};
use vppflow_domain::reserve::{HeldReserve, ReserveBlock, ReserveRules};
use vppflow_domain::units::Mw;

use super::{grouped, listed, table};

/// `up to 8 MW of FCR in 3 blocks`
pub fn offered(bid: &Bid) -> String {
    let mut blocks = BTreeMap::<usize, Mw>::new();
    bid.blocks.iter().for_each(|it| *blocks.entry(it.block).or_default() += it.mw);
    let (most, count) = (blocks.values().max().copied().unwrap_or_default(), blocks.len());
    let noun = if count == 1 { "block" } else { "blocks" };
    format!("up to {} MW of {} in {count} {noun}", grouped(most), bid.product)
}

pub fn offers(bid: &Bid, rules: &ReserveRules, day: &MarketDay, market: &Market) -> String {
    let windows = rules.windows(day);
    let row = |it: &ReserveBlock| {
        let window = windows.get(it.block.wrapping_sub(1)).cloned().unwrap_or_default();
        let price = match (it.price_per_mw, it.price_per_mw_hour) {
            (Some(price), _) => format!("{price} for the block"),
            (None, price) => format!("{} an hour", price.unwrap_or_default()),
        };
        let [from, until] = [window.start, window.end].map(|at| day.label(at));
        [it.block.to_string(), from, until, it.mw.to_string(), price]
    };
    let price = format!("{} for a MW", market.currency);
    table(["Block", "From", "Until", "MW", &price], bid.blocks.iter().map(row))
}

/// The most that is held of each product at one time, as `8 MW of FCR, 2 MW of AFRR_UP`.
pub fn peaks(held: &[HeldReserve]) -> String {
    let mut totals = BTreeMap::<_, Vec<Mw>>::new();
    for it in held {
        let total = totals.entry(&it.product).or_insert(vec![Mw::ZERO; it.mw.values.len()]);
        total.iter_mut().zip(&it.mw.values).for_each(|(total, &mw)| *total += mw);
    }
    listed(totals.iter().map(|(product, total)| {
        format!("{} MW of {product}", grouped(total.iter().max().copied().unwrap_or_default()))
    }))
}

/// What a plan's gist goes on with. It is empty for a plan with no reserve.
pub fn gist(plan: &Plan) -> String {
    let held = (!plan.reserves.is_empty()).then(|| format!(", holding {}", peaks(&plan.reserves)));
    let worst = plan.reserve_shortfalls.iter().max_by_key(|it| it.mw);
    let worst = worst.map(|it| format!(", lacking {} MW of {}", grouped(it.mw), it.product));
    held.into_iter().chain(worst).collect()
}

/// Who holds what and when, and where the fleet falls short. Each table has at most `most` rows.
pub fn in_plan(plan: &Plan, day: &MarketDay, most: usize) -> String {
    let held = plan.reserves.iter().flat_map(|it| {
        let intervals = Vec::from_iter(it.mw.values.iter().enumerate());
        let runs =
            intervals.chunk_by(|one, next| one.1 == next.1).filter(|run| !run[0].1.is_zero());
        Vec::from_iter(runs.map(|run| {
            let [from, until] = [run[0].0, run[0].0 + run.len()].map(|at| day.label(at));
            [it.resource_id.to_string(), it.product.to_string(), from, until, run[0].1.to_string()]
        }))
    });
    let lacking = plan.reserve_shortfalls.iter().map(|it| {
        let [from, until] = [it.from, it.until].map(|time| day.label_at(time));
        [it.product.to_string(), from, until, it.mw.to_string()]
    });
    let held = first_rows(["Held by", "Product", "From", "Until", "MW"], held.collect(), most);
    held + &first_rows(["Not held", "From", "Until", "MW"], lacking.collect(), most)
}

fn first_rows<const N: usize>(header: [&str; N], rows: Vec<[String; N]>, most: usize) -> String {
    let more = match rows.len().saturating_sub(most) {
        0 if rows.is_empty() => return String::new(),
        0 => String::new(),
        more => format!("\nWith --long, {} more rows are listed.", grouped(more)),
    };
    format!("\n\n{}{more}", table(header, rows.into_iter().take(most)))
}
