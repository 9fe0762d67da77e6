//! One day's auctions, gate by gate.

use serde::Serialize;
use vppflow_domain::auction::Auction;
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::input::Award;
use vppflow_domain::product::Product;
use vppflow_domain::reserve::SoldReserve;
use vppflow_domain::time::{ClockTime, Date};
use vppflow_domain::units::{Money, Mwh};

use crate::desk::{Desk, Trade, proceeds};

#[derive(Clone, Debug, Serialize)]
pub struct Gate {
    pub product: Product,
    /// The day of delivery.
    pub market_date: Date,
    /// When bidding closes, by the market's clocks.
    pub closes_on: Date,
    pub closes_at: ClockTime,
    /// What was bid and won, in words.
    pub result: String,
    /// What the capacity earns, or the sales less the purchases.
    pub income: Money,
    /// The same for the whole month.
    pub income_of_the_month: Money,
}

/// Those of the last day. Empty for a desk with the day-ahead auction alone.
pub fn of(desk: &Desk<'_>) -> Vec<Gate> {
    let Desk { market, products, trades, .. } = desk;
    let Some((&date, trade)) = trades.last_key_value().filter(|_| !products.is_empty()) else {
        return Vec::new();
    };
    let gate = |Auction { product, gate_closure, .. }| {
        let income = |date, trade| income(&product, trade, &market.day(date));
        Gate {
            market_date: date,
            closes_on: market.time_zone.date_at(gate_closure),
            closes_at: market.time_zone.clock_at(gate_closure),
            result: result(&product, trade, &market.day(date)),
            income: income(date, trade),
            income_of_the_month: trades.iter().map(|(&date, trade)| income(date, trade)).sum(),
            product,
        }
    };
    market.timetable(products, date).into_iter().map(gate).collect()
}

fn income(product: &Product, trade: &Trade, day: &MarketDay) -> Money {
    let income = match product.is_day_ahead() {
        true => trade.award.as_ref().map(proceeds),
        false => trade.entered.get(product).map(|it| it.income(day)),
    };
    income.unwrap_or_default().rounded()
}

fn result(product: &Product, trade: &Trade, day: &MarketDay) -> String {
    let entered = trade.entered.get(product);
    if let Some((sold, offers)) = entered.and_then(|it| Some((it.sold.as_ref()?, it.offers()))) {
        let by_block = |it: &SoldReserve| {
            let (mw, windows) = (it.mw(day), it.rules.windows(day));
            Vec::from_iter(windows.iter().map(|it| mw[it.start].rounded_to(0).to_string()))
                .join(" ")
        };
        let offered = SoldReserve { blocks: offers.to_vec(), ..sold.clone() };
        return format!("MW offered {}, won {}", by_block(&offered), by_block(sold));
    }
    let award = if product.is_day_ahead() {
        trade.award.as_ref()
    } else {
        entered.and_then(|it| it.award.as_ref())
    };
    award.map_or("No bid".into(), energy)
}

fn energy(award: &Award) -> String {
    let side = |of: fn(Mwh, Mwh) -> Mwh| {
        award
            .awarded_mwh
            .values
            .iter()
            .map(|&mwh| of(mwh, Mwh::ZERO))
            .sum::<Mwh>()
            .abs()
            .rounded_to(1)
    };
    format!("Sold {} MWh, bought {}", side(Mwh::max), side(Mwh::min))
}
