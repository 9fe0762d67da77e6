//! One traded day, and the figures that add up over days.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Sum;

use serde::Serialize;
use vppflow_domain::digest::Digest;
use vppflow_domain::prices::Quantiles;
use vppflow_domain::product::Product;
use vppflow_domain::series::absolute_energy;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Money, Mw, Mwh, Price};

use super::amounts::ByProduct;
use super::own_use::OwnUseResult;
use super::products::ProductFigures;
use super::reserve_check::ReserveHours;
use crate::desk::Desk;
use crate::history::PriceDay;

/// What can only be seen while a day is played.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// What each envelope allowed when the day's proposal came to it. `None` if it was suspended.
    pub bid_bound: Option<Mwh>,
    pub plan_bound: Option<Mwh>,
    /// At the day's start and after each interval. Empty without a store.
    pub stored: Vec<Mwh>,
    pub cost: Money,
    pub overload: Mwh,
    pub contracts: Money,
    pub own_use: OwnUseResult,
    /// The yardsticks' profits, without the contracts'.
    pub perfect_foresight: Money,
    pub naive: Money,
    /// Yesterday's prices, on today's intervals.
    pub naive_forecast: Vec<Price>,
    /// `None` if the backtest has the day-ahead auction alone.
    pub products: Option<ProductFigures>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TradedDay {
    pub date: Date,
    #[serde(flatten)]
    pub figures: Figures,
    /// Of the released bid and plan.
    pub bid_digest: Option<Digest>,
    pub plan_digest: Option<Digest>,
    #[serde(flatten)]
    pub products: Option<DayByProduct>,
    /// The codes of the checks that sent them to a person.
    pub held_by: BTreeSet<String>,
    #[serde(skip)]
    pub(super) detail: Detail,
}

/// What a day has in a backtest of several products.
#[derive(Clone, Debug, Serialize)]
pub struct DayByProduct {
    /// `DAY_AHEAD` has all of `profit` that no other product has.
    pub profit_by_product: ByProduct,
    /// Of the released bids for the other products.
    pub bid_digests: BTreeMap<Product, Digest>,
    #[serde(flatten)]
    pub reserve: ReserveHours,
}

/// What the charts and the forecast's scores are made of.
#[derive(Clone, Debug)]
pub struct Detail {
    pub prices: Vec<Price>,
    pub forecast: Quantiles,
    pub awarded: Vec<Mw>,
    pub metered: Vec<Mw>,
    /// The bid's energy, if all of it had cleared.
    pub offered: Mwh,
    pub delivered: Mwh,
    pub record: Record,
}

/// Energies are sums of sizes, whichever the direction.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Figures {
    /// `settlement` and `own_use_saving`, less `cost`.
    pub profit: Money,
    pub perfect_foresight_profit: Money,
    pub naive_profit: Money,
    /// What contracts earned beyond the day-ahead price. All three profits include it.
    pub contract_profit: Money,
    /// What sites behind one meter saved at their tariffs. All three profits count own use.
    pub own_use_saving: Money,
    /// What the ledger booked, imbalance included.
    pub settlement: Money,
    /// The resources' own: of delivering, charging and starting.
    pub cost: Money,
    /// The position, which is net of the intraday auctions.
    pub awarded_mwh: Mwh,
    pub shortfall_mwh: Mwh,
    /// What load drew beyond import limits, though the pool's resources gave way.
    pub overload_mwh: Mwh,
    /// Bids and plans that an envelope released.
    pub released_alone: usize,
    pub released_by_people: usize,
}

impl TradedDay {
    /// Of a day that was bid for, cleared and metered.
    pub(super) fn of(desk: &Desk<'_>, prices: &PriceDay, record: Record) -> Self {
        let date = prices.date();
        let (trade, hours) = (&desk.trades[&date], desk.market.day(date).hours());
        let mut metered = trade.metered_mw().to_vec();
        metered.iter_mut().zip(&record.own_use.mw).for_each(|(mw, &used)| *mw -= used);
        let awarded: Vec<Mw> = trade.position_mwh().into_iter().map(|mwh| mwh / hours).collect();
        let shortfall: Mw = awarded.iter().zip(&metered).map(|(&due, &mw)| (due - mw).abs()).sum();
        let energy = |power: &[Mw]| absolute_energy(power, hours);
        let (bid, plan) = (trade.bid.as_deref(), trade.plan.as_deref());
        let (cost, contract_profit) = (record.cost.rounded(), record.contracts.rounded());
        let own_use_saving = record.own_use.saving.rounded();
        let foreseen = record.products.iter().flat_map(|it| it.perfect_foresight.values().copied());
        let perfect_foresight = record.perfect_foresight.rounded() + foreseen.sum();
        let figures = Figures {
            own_use_saving,
            profit: (trade.settlement + own_use_saving - cost).rounded(),
            perfect_foresight_profit: perfect_foresight + contract_profit,
            naive_profit: record.naive.rounded() + contract_profit,
            contract_profit,
            settlement: trade.settlement.rounded(),
            cost,
            awarded_mwh: energy(&awarded),
            shortfall_mwh: (shortfall * hours).rounded(),
            overload_mwh: record.overload.rounded(),
            released_alone: trade.released_alone,
            released_by_people: trade.released_by_people,
        };
        let products = record.products.as_ref().map(|it| {
            let rest = figures.profit - it.profit.values().copied().sum();
            let bids = trade
                .entered
                .iter()
                .filter_map(|(name, it)| Some((name.clone(), it.bid.as_ref()?.digest)));
            DayByProduct {
                profit_by_product: it
                    .profit
                    .clone()
                    .into_iter()
                    .chain([(Product::DAY_AHEAD, rest)])
                    .collect(),
                bid_digests: bids.collect(),
                reserve: it.reserve,
            }
        });
        let detail = Detail {
            prices: prices.day_ahead.values.clone(),
            forecast: trade.forecast.clone().expect("a bid request publishes its forecast"),
            delivered: energy(trade.metered_mw()),
            awarded,
            metered,
            offered: bid.and_then(|it| it.bid()).map_or(Mwh::ZERO, |bid| bid.energy_mwh),
            record,
        };
        let (bid_digest, plan_digest) = (bid.map(|it| it.digest), plan.map(|it| it.digest));
        let held_by = trade.held_by.clone();
        Self { date, figures, bid_digest, plan_digest, products, held_by, detail }
    }
}

impl Figures {
    /// A profit as a share of perfect foresight's. Empty unless that is above zero.
    pub(super) fn share_in_words(&self, profit: Money) -> String {
        let share = profit.share_of(self.perfect_foresight_profit.max(Money::ZERO));
        share.map(|share| format!("{}%", share.in_percent().rounded_to(1))).unwrap_or_default()
    }
}

impl<'a> Sum<&'a TradedDay> for Figures {
    fn sum<I: Iterator<Item = &'a TradedDay>>(days: I) -> Self {
        days.map(|day| day.figures).fold(Self::default(), |sum, day| Self {
            profit: sum.profit + day.profit,
            perfect_foresight_profit: sum.perfect_foresight_profit + day.perfect_foresight_profit,
            naive_profit: sum.naive_profit + day.naive_profit,
            contract_profit: sum.contract_profit + day.contract_profit,
            overload_mwh: sum.overload_mwh + day.overload_mwh,
            own_use_saving: sum.own_use_saving + day.own_use_saving,
            settlement: sum.settlement + day.settlement,
            cost: sum.cost + day.cost,
            awarded_mwh: sum.awarded_mwh + day.awarded_mwh,
            shortfall_mwh: sum.shortfall_mwh + day.shortfall_mwh,
            released_alone: sum.released_alone + day.released_alone,
            released_by_people: sum.released_by_people + day.released_by_people,
        })
    }
}
