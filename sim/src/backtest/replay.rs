//! A backtest under way: the pool's inputs in their order, and what the plant makes of each day.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::iter::successors;
use std::sync::Arc;

use serde_json::json;
use vppflow_domain::auction::Auction;
use vppflow_domain::kind::Kind;
use vppflow_domain::resource::ResourceKind;
use vppflow_domain::time::{ClockTime, Date, Timestamp};
use vppflow_domain::units::Mwh;
use vppflow_plant::FleetCapability;

use super::actuals::{Actuals, send_readings};
use super::earnings::Earnings;
use super::limit_costs::LimitCosts;
use super::own_use::OwnUseResult;
use super::plant::{Operated, Operation, Plant};
use super::products::{ProductFigures, Replanning};
use super::traded_day::{Record, TradedDay};
use super::{Portfolio, Report, operator, yardstick};
use crate::Error;
use crate::desk::{Desk, METERING_TIME};
use crate::history::{AuctionPrices, PriceDay, Published};

/// When stores tell the level that they will end the day with, in time for a new plan.
const LEVELS_TIME: ClockTime = ClockTime::at(23, 45);
/// A reading has this many places: far finer than any set-point.
const READING_PLACES: u32 = 9;

/// A run that is only compared with another needs no yardsticks of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scoring {
    WithYardsticks,
    ProfitAlone,
}

pub struct Replay<'a> {
    pub desk: Desk<'a>,
    portfolio: &'a Portfolio,
    actuals: &'a Actuals,
    auctions: &'a AuctionPrices,
    scoring: Scoring,
    /// The days of learning whose readings are still to come.
    unread: &'a [PriceDay],
    plant: Plant,
    /// The latest day that the plant has been through.
    operated: Option<Date>,
    records: BTreeMap<Date, Record>,
    /// Of the days that are still to be delivered.
    replannings: BTreeMap<Date, Vec<Replanning>>,
    earnings: Earnings,
    limit_costs: LimitCosts,
}

impl<'a> Replay<'a> {
    pub fn begin(
        mut desk: Desk<'a>,
        portfolio: &'a Portfolio,
        actuals: &'a Actuals,
        auctions: &'a AuctionPrices,
        scoring: Scoring,
        learnt: &'a [PriceDay],
    ) -> Result<Self, Error> {
        learnt.iter().try_for_each(|prices| desk.learn(prices))?;
        Ok(Self {
            desk,
            portfolio,
            actuals,
            auctions,
            scoring,
            unread: learnt,
            plant: Plant::default(),
            operated: None,
            records: BTreeMap::new(),
            replannings: BTreeMap::new(),
            earnings: Earnings::default(),
            limit_costs: LimitCosts::of(portfolio),
        })
    }

    pub fn bid(&mut self, prices: &PriceDay, time: Timestamp) -> Result<(), Error> {
        let date = prices.date();
        self.read_learnt_days(date)?;
        let desk = &mut self.desk;
        self.portfolio.book_contracts(desk, date)?;
        desk.wait_for(time);
        desk.bid(prices)?;
        self.records.entry(date).or_default().bid_bound = operator::bound(desk, operator::BIDS);
        operator::decide(desk)
    }

    pub fn offer(&mut self, auction: &Auction) -> Result<(), Error> {
        self.read_learnt_days(auction.date)?;
        self.desk.offer(auction)?;
        operator::decide(&mut self.desk)
    }

    pub fn award(&mut self, auction: &Auction, prices: &Published) -> Result<(), Error> {
        let setpoints = |desk: &Desk<'_>| desk.trades[&auction.date].setpoints.clone();
        let before = auction.is_intraday().then(|| setpoints(&self.desk));
        self.desk.award(auction, prices)?;
        operator::decide(&mut self.desk)?;
        if let Some(before) = before {
            let (product, after) = (auction.product.clone(), setpoints(&self.desk));
            let all = self.replannings.entry(auction.date).or_default();
            all.push(Replanning { product, before, after });
        }
        Ok(())
    }

    pub fn publish(&mut self, auction: &Auction, prices: &Published) -> Result<(), Error> {
        self.desk.publish(auction, prices)?;
        operator::decide(&mut self.desk)
    }

    /// Sends the sun and load of those that are over when `date` is bid for.
    fn read_learnt_days(&mut self, date: Date) -> Result<(), Error> {
        let over = self.unread.partition_point(|it| it.date() < date.plus_days(-1));
        for earlier in self.unread.split_off(..over).unwrap_or_default() {
            self.desk.wait_until(earlier.date().plus_days(1), METERING_TIME);
            let actual = self.actuals.on(&self.desk.market.day(earlier.date()), self.portfolio);
            send_readings(&mut self.desk, earlier.date(), &actual, true)?;
        }
        Ok(())
    }

    pub fn clear(&mut self, prices: &PriceDay) -> Result<(), Error> {
        self.desk.clear(prices)?;
        self.records.entry(prices.date()).or_default().plan_bound =
            operator::bound(&self.desk, operator::PLANS);
        operator::decide(&mut self.desk)
    }

    /// `before` is the latest earlier day that has prices.
    pub fn deliver(
        &mut self,
        before: &PriceDay,
        prices: &PriceDay,
        on_day: &mut impl FnMut(&Operation<'_>) -> io::Result<()>,
    ) -> Result<(), Error> {
        let (date, day) = (prices.date(), self.desk.market.day(prices.date()));
        let is_first = self.idle_until(date);
        let actual = self.portfolio.capability(day.clone(), self.actuals.on(&day, self.portfolio));
        let operation = self.plant.operate(&actual, &self.desk.trades[&date].setpoints);
        self.report_levels(&operation)?;

        let real = actual.power_forecasts();
        let has_sun_or_load = !(real.resources.is_empty() && real.connections.is_empty());
        let has_own_meters = has_sun_or_load || !self.desk.trades[&date].own_use().is_empty();
        if has_own_meters || operation.resources.iter().any(|it| it.has_strayed) {
            let delivered =
                Vec::from_iter(operation.resources.iter().map(|it| (it.resource, &it.mw[..])));
            self.desk.wait_until(date.plus_days(1), METERING_TIME);
            send_readings(&mut self.desk, date, real, false)?;
            self.desk.meter(prices, &delivered)?;
        } else {
            self.desk.deliver(prices, BTreeMap::new())?;
        }
        operator::decide(&mut self.desk)?;
        self.measure(&actual, &operation, [before, prices], is_first);
        Ok(on_day(&operation)?)
    }

    /// Trips go on through days that are not traded. Says whether this is the first day.
    fn idle_until(&mut self, date: Date) -> bool {
        let next = |date: &Date| Some(date.plus_days(1));
        let latest = self.operated.replace(date);
        for idle in successors(latest.as_ref().and_then(next), next).take_while(|&it| it < date) {
            let capability = self.portfolio.capability(self.desk.market.day(idle), Arc::default());
            self.plant.operate(&capability, &BTreeMap::new());
        }
        latest.is_none()
    }

    /// Those of the stores that had to give way, which the pool cannot work out from its commands. It
    /// cannot tell them from the others of their units by a report, so those are read too.
    fn report_levels(&mut self, operation: &Operation<'_>) -> Result<(), Error> {
        let strayed = operation.resources.iter().filter(|it| it.has_strayed).map(|it| it.resource);
        let units = strayed.filter(|it| it.kind != ResourceKind::Pv).map(|it| &it.unit_id);
        let units = BTreeSet::from_iter(units);
        let reading = |it: &Operated<'_>| {
            let level = it
                .asset
                .store
                .filter(|_| units.contains(&it.resource.unit_id))?
                .level
                .max(Mwh::ZERO);
            Some(json!({"id": it.resource.id, "stored_mwh": level.rounded_to(READING_PLACES)}))
        };
        let resources = Vec::from_iter(operation.resources.iter().filter_map(reading));
        if resources.is_empty() {
            return Ok(());
        }
        let (date, from) = (operation.day.date(), operation.day.end());
        self.desk.wait_until(date, LEVELS_TIME);
        self.desk.send(Kind::Availability, date, json!({"from": from, "resources": resources}))?;
        operator::decide(&mut self.desk)
    }

    fn measure(
        &mut self,
        actual: &FleetCapability,
        operation: &Operation<'_>,
        [before, today]: [&PriceDay; 2],
        is_first: bool,
    ) {
        let (date, prices) = (today.date(), &today.day_ahead.values);
        let record = self.records.entry(date).or_default();
        (record.stored, record.overload) = (operation.stored.clone(), operation.overload);
        record.cost = self.earnings.add(operation, today);
        let contracts = self.portfolio.contracts(date).iter();
        record.contracts = contracts.map(|it| self.earnings.add_contract(it, today)).sum();
        let (trade, market) = (&self.desk.trades[&date], &self.desk.market);
        record.own_use = OwnUseResult::of(trade.own_use(), operation, &actual.grid(0), today);
        if !self.auctions.0.is_empty() {
            let replannings = self.replannings.remove(&date).unwrap_or_default();
            record.products = Some(ProductFigures::of(trade, &replannings, actual, operation));
            self.earnings.add_reserves(trade, actual.day());
        }
        record.naive_forecast =
            yardstick::by_wall_clock(&market.day(before.date()), before, actual.day());
        if self.scoring == Scoring::ProfitAlone {
            return;
        }
        record.naive = yardstick::profits(actual, &record.naive_forecast, prices, is_first)
            .into_values()
            .sum();
        let perfect = yardstick::profits(actual, prices, prices, is_first);
        self.limit_costs.add(actual, prices, &perfect, is_first);
        record.perfect_foresight = perfect.into_values().sum();
        if let Some(products) = &mut record.products {
            let day_ahead = (&prices[..], record.perfect_foresight);
            products.add_yardsticks(market, self.auctions, actual, day_ahead, is_first);
        }
    }

    /// `traded` are all the days that were delivered.
    pub fn report(self, traded: &[PriceDay], notes: Vec<String>) -> Report {
        let days = traded.iter().zip(self.records.into_values());
        let days = days.map(|(prices, record)| TradedDay::of(&self.desk, prices, record)).collect();
        Report::of(days, self.earnings.rounded(), self.limit_costs.rounded(), self.desk, notes)
    }
}
