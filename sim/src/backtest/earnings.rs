//! What each resource did and earned.

use serde::Serialize;
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::id::Id;
use vppflow_domain::input::Contract;
use vppflow_domain::reserve::HeldReserve;
use vppflow_domain::resource::ResourceKind;
use vppflow_domain::units::{Money, Mw, Mwh, Ratio};

use super::plant::{Operated, Operation};
use crate::desk::Trade;
use crate::history::PriceDay;

#[derive(Clone, Debug, Serialize)]
pub struct ResourceResult {
    pub id: Id,
    pub kind: ResourceKind,
    /// Its set-points at day-ahead prices and its deviations at real-time ones, with
    /// `contract_profit` and `reserve_income`, and less `cost`.
    pub profit: Money,
    /// Of the contracts that name it.
    pub contract_profit: Money,
    /// Its share of what the reserve earned, by the MW that it held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reserve_income: Option<Money>,
    /// Of delivering, charging and starting.
    pub cost: Money,
    pub delivered_mwh: Mwh,
    pub absorbed_mwh: Mwh,
    /// By how much it fell short of its set-points, whichever the direction.
    pub missed_mwh: Mwh,
    /// Of a PV resource: the sun that was above its set-points, or that a connection could not take.
    pub unused_mwh: Option<Mwh>,
    /// Of a store: `delivered_mwh` over its capacity.
    pub cycles: Option<Ratio>,
    /// Of a generator, or a resource with limits on its runs.
    pub starts: Option<usize>,
    #[serde(skip)]
    is_running: bool,
}

/// The sums so far, in the order of ids.
#[derive(Debug, Default)]
pub struct Earnings(Vec<ResourceResult>);

impl Earnings {
    /// Gives the day's costs.
    pub fn add(&mut self, operation: &Operation<'_>, prices: &PriceDay) -> Money {
        if self.0.is_empty() {
            self.0 = operation.resources.iter().map(ResourceResult::new).collect();
        }
        let pairs = self.0.iter_mut().zip(&operation.resources);
        pairs.map(|(sum, operated)| sum.add(operated, operation, prices)).sum()
    }

    /// Gives what a contract earns beyond selling the same energy at the day-ahead price.
    pub fn add_contract(&mut self, contract: &Contract, prices: &PriceDay) -> Money {
        let deals = contract.contracted_mwh.values.iter().zip(&contract.price_per_mwh.values);
        let gains =
            deals.zip(&prices.day_ahead.values).map(|((&mwh, &price), &spot)| mwh * (price - spot));
        let gain = gains.sum();
        if let Some(own) =
            self.0.iter_mut().find(|it| contract.resource_id.as_ref() == Some(&it.id))
        {
            own.profit += gain;
            own.contract_profit += gain;
        }
        gain
    }

    /// Shares what each block earned among those that held it.
    pub fn add_reserves(&mut self, trade: &Trade, day: &MarketDay) {
        for sold in trade.entered.values().filter_map(|it| it.sold.as_ref()) {
            let rows = Vec::from_iter(
                trade.held.values().flatten().filter(|it| it.product == sold.product),
            );
            for (window, amount) in sold.amounts(day) {
                let held =
                    |row: &HeldReserve| row.mw.values[window.clone()].iter().copied().sum::<Mw>();
                let total: Mw = rows.iter().map(|row| held(row)).sum();
                for row in &rows {
                    let income = amount * held(row).share_of(total).unwrap_or_default();
                    let place = self.0.partition_point(|it| it.id < row.resource_id);
                    self.0[place].profit += income;
                    *self.0[place].reserve_income.get_or_insert_default() += income;
                }
            }
        }
    }

    pub fn rounded(self) -> Vec<ResourceResult> {
        let rounded = |it: ResourceResult| ResourceResult {
            profit: it.profit.rounded(),
            contract_profit: it.contract_profit.rounded(),
            reserve_income: it.reserve_income.map(Money::rounded),
            cost: it.cost.rounded(),
            delivered_mwh: it.delivered_mwh.rounded(),
            absorbed_mwh: it.absorbed_mwh.rounded(),
            missed_mwh: it.missed_mwh.rounded(),
            unused_mwh: it.unused_mwh.map(Mwh::rounded),
            cycles: it.cycles.map(Ratio::rounded),
            ..it
        };
        self.0.into_iter().map(rounded).collect()
    }
}

impl ResourceResult {
    fn new(Operated { resource, .. }: &Operated<'_>) -> Self {
        Self {
            id: resource.id.clone(),
            kind: resource.kind,
            profit: Money::ZERO,
            contract_profit: Money::ZERO,
            reserve_income: None,
            cost: Money::ZERO,
            delivered_mwh: Mwh::ZERO,
            absorbed_mwh: Mwh::ZERO,
            missed_mwh: Mwh::ZERO,
            unused_mwh: (resource.kind == ResourceKind::Pv).then_some(Mwh::ZERO),
            cycles: None,
            starts: (resource.switches() || resource.kind == ResourceKind::Generator).then_some(0),
            is_running: false,
        }
    }

    /// Gives the day's cost.
    fn add(
        &mut self,
        operated: &Operated<'_>,
        operation: &Operation<'_>,
        prices: &PriceDay,
    ) -> Money {
        let (Operated { resource, asset, setpoints, mw, .. }, hours) =
            (operated, operation.day.hours());
        let (mut delivered, mut absorbed, mut starts) = (Mw::ZERO, Mw::ZERO, 0);
        for (at, (&told, &mw)) in setpoints.iter().zip(mw).enumerate() {
            starts += usize::from(mw > Mw::ZERO && !self.is_running);
            self.is_running = mw > Mw::ZERO;
            if !told.is_zero() {
                *if self.is_running { &mut delivered } else { &mut absorbed } += mw.abs();
                self.missed_mwh += (told - mw).abs() * hours;
                self.profit += told * hours * prices.day_ahead.values[at];
                self.profit += (mw - told) * hours * prices.real_time.values[at];
            }
        }
        let cost = delivered * hours * asset.cost
            + absorbed * hours * asset.charge_cost
            + resource.start_cost.unwrap_or_default() * Ratio::whole(starts as i64);
        (self.profit, self.cost) = (self.profit - cost, self.cost + cost);
        self.delivered_mwh += delivered * hours;
        self.absorbed_mwh += absorbed * hours;
        let sun = || asset.max_mw.iter().copied().sum::<Mw>();
        self.unused_mwh = self.unused_mwh.map(|sum| sum + (sun() - delivered) * hours);
        self.cycles = asset.store.and_then(|it| self.delivered_mwh.share_of(it.capacity));
        self.starts = self.starts.map(|sum| sum + starts);
        cost
    }
}
