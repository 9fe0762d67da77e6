//! Each resource's part in a day's reserve: in its capacity, and in the energy that was called.

use std::collections::BTreeMap;

use vppflow_domain::by_product::ByProduct;
use vppflow_domain::id::Id;
use vppflow_domain::series::totals;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Money, Mw, Mwh, Price, Ratio, WATT_PLACES};
use vppflow_state::{Deals, Pool};

/// Far finer than a month's rounding can show, and short enough to store.
const PART_PLACES: u32 = 10;

/// What the capacity earned, for those who held it in each interval. What nobody held is in no part.
pub fn capacity_income(pool: &Pool<'_>, date: Date) -> BTreeMap<Id, ByProduct> {
    let (held, mut parts) = (pool.held_reserves(date), BTreeMap::<Id, ByProduct>::new());
    if held.is_empty() {
        return parts;
    }
    let day = pool.market_day(date);
    for sold in pool.sold_reserves(date) {
        let mut amounts = vec![Money::ZERO; day.intervals()];
        for (window, amount) in sold.amounts(&day) {
            let each = Ratio::ONE.share_of(Ratio::whole(window.len() as i64)).unwrap_or_default();
            amounts[window].iter_mut().for_each(|sum| *sum += amount * each);
        }
        let holders = || held.iter().filter(|it| it.product == sold.product);
        let in_all = totals(holders().map(|it| &it.mw.values[..]), day.intervals());
        // More is held than sold if a smaller award has replaced the one that was planned.
        let whole = Vec::from_iter(
            sold.mw(&day).into_iter().zip(in_all).map(|(sold, held)| sold.max(held)),
        );
        for holder in holders() {
            let part = |at: usize| {
                amounts[at] * holder.mw.values[at].share_of(whole[at]).unwrap_or_default()
            };
            let amount = (0..day.intervals()).map(part).sum::<Money>().rounded_to(PART_PLACES);
            parts
                .entry(holder.resource_id.clone())
                .or_default()
                .book(&sold.product, amount.unrounded());
        }
    }
    parts
}

/// The power that the day's activations asked of each resource, on top of its set-points.
#[derive(Debug, Default)]
pub struct Activated(pub BTreeMap<Id, Vec<Mw>>);

impl Activated {
    pub fn of(pool: &Pool<'_>, date: Date) -> Self {
        let mut rows = BTreeMap::<Id, Vec<Mw>>::new();
        for activation in &pool.read::<Deals>(&date).activations {
            let hours = pool.market_day(date).hours();
            for (id, mwh) in pool.activation_shares(&activation.deal) {
                let row = rows.entry(id).or_insert_with(|| vec![Mw::ZERO; mwh.len()]);
                row.iter_mut()
                    .zip(mwh)
                    .for_each(|(mw, mwh)| *mw += (mwh / hours).rounded_to(WATT_PLACES));
            }
        }
        rows.retain(|_, row| row.iter().any(|mw| !mw.is_zero()));
        Self(rows)
    }

    pub fn power(&self, id: &Id) -> impl Fn(usize) -> Mw + use<'_> {
        let row = self.0.get(id);
        move |interval| row.map_or(Mw::ZERO, |row| row[interval])
    }
}

/// What each resource's activations earned beyond the `day_ahead` price of each interval.
pub fn activation_gains(
    pool: &Pool<'_>,
    date: Date,
    day_ahead: impl Fn(usize) -> Price,
) -> BTreeMap<Id, ByProduct> {
    let mut gains = BTreeMap::<Id, ByProduct>::new();
    for activation in pool.read::<Deals>(&date).activations.iter().map(|it| &it.deal) {
        let prices = &activation.price_per_mwh.values;
        for (id, mwh) in pool.activation_shares(activation) {
            let gain = |(at, mwh): (usize, Mwh)| mwh * (prices[at] - day_ahead(at));
            let gain = mwh.into_iter().enumerate().map(gain).sum::<Money>().rounded_to(PART_PLACES);
            gains.entry(id).or_default().book(&activation.product, gain.unrounded());
        }
    }
    gains
}
