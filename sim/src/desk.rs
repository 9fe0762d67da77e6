//! A trading desk in a simulation: it sends a day's inputs at their times, and keeps track.

mod auctions;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use auctions::{Entered, proceeds};
use serde::Serialize;
use serde_json::json;
use vppflow_domain::envelope::{Bounds, Envelope};
use vppflow_domain::event::*;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::input::{Award, DayRequest, Execution, Metering, Prices, Simulate, Verdict};
use vppflow_domain::kind::Kind;
use vppflow_domain::market::Market;
use vppflow_domain::own_use::OwnUse;
use vppflow_domain::prices::Quantiles;
use vppflow_domain::product::Product;
use vppflow_domain::proposal::{Proposal, ProposalType};
use vppflow_domain::reserve::HeldReserve;
use vppflow_domain::resource::Resource;
use vppflow_domain::time::{ClockTime, Date, Timestamp};
use vppflow_domain::units::{Money, Mw, Mwh, Ratio};
use vppflow_state::RawInput;

use crate::history::PriceDay;
use crate::link::Link;
use crate::script::Line;
use crate::{Error, exchange};

/// When the day before is metered: ahead of the bid, so that the bid knows of it.
pub const METERING_TIME: ClockTime = ClockTime::at(6, 0);

/// What has happened for one day of delivery.
#[derive(Clone, Debug, Default)]
pub struct Trade {
    /// These three are of the day-ahead auction.
    pub forecast: Option<Quantiles>,
    pub bid: Option<Arc<Proposal>>,
    pub award: Option<Award>,
    /// The other auctions for which a bid was made.
    pub entered: BTreeMap<Product, Entered>,
    pub plan: Option<Arc<Proposal>>,
    pub commanded: BTreeMap<Token, Vec<Option<Mw>>>,
    /// The same, by resource.
    pub setpoints: BTreeMap<Id, Vec<Mw>>,
    /// The reserve in each unit's command.
    pub held: BTreeMap<Token, Vec<HeldReserve>>,
    pub metering: Option<Metering>,
    pub review: Option<ReviewCompleted>,
    pub settlement: Money,
    pub released_alone: usize,
    pub released_by_people: usize,
    /// The codes of the checks that sent its bids and plans to a person.
    pub held_by: BTreeSet<String>,
}

impl Trade {
    /// What all auctions of energy add up to in each interval. Empty before the day-ahead award.
    pub fn position_mwh(&self) -> Vec<Mwh> {
        let mut position =
            self.award.as_ref().map_or(Vec::new(), |it| it.awarded_mwh.values.clone());
        for award in self.entered.values().filter_map(|it| it.award.as_ref()) {
            position.iter_mut().zip(&award.awarded_mwh.values).for_each(|(sum, &mwh)| *sum += mwh);
        }
        position
    }

    /// The sites with a tariff in its plan.
    pub fn own_use(&self) -> &[OwnUse] {
        self.plan.as_ref().and_then(|it| it.plan()).map_or(&[], |it| &it.own_use)
    }

    /// The pool's total in each interval, or nothing before the day is metered.
    pub fn metered_mw(&self) -> &[Mw] {
        let total = self.metering.as_ref().and_then(|metering| metering.metered_mw.as_ref());
        total.map_or(&[], |total| &total.values)
    }
}

#[expect(missing_debug_implementations, reason = "a link need not have it")]
pub struct Desk<'a> {
    link: &'a mut dyn Link,
    pub pool: Token,
    pub market: Market,
    /// What it trades beside the day-ahead auction. Its envelopes cover these too.
    pub products: BTreeSet<Product>,
    /// The time of the latest input.
    pub now: Timestamp,
    pub trades: BTreeMap<Date, Trade>,
    pub envelopes: BTreeMap<Id, Envelope>,
    /// Every input, as a line for `vppflow run`.
    pub inputs: Vec<String>,
    /// The events that concern autonomy and reviews, each with its time.
    pub news: Vec<(Timestamp, Event)>,
    undecided: BTreeMap<Id, Arc<Proposal>>,
    waiting: Vec<Arc<Proposal>>,
}

impl<'a> Desk<'a> {
    /// Opens on the day before `first`.
    pub fn open(link: &'a mut dyn Link, pool: Token, market: Market, first: Date) -> Self {
        Self {
            now: market.day(first.plus_days(-1)).start(),
            link,
            pool,
            market,
            products: BTreeSet::new(),
            trades: BTreeMap::new(),
            envelopes: BTreeMap::new(),
            inputs: Vec::new(),
            news: Vec::new(),
            undecided: BTreeMap::new(),
            waiting: Vec::new(),
        }
    }

    /// Sends an input and fails unless it is accepted. A document has `name` as its id; any other
    /// input has `<kind>-<name>`.
    pub fn send(
        &mut self,
        kind: Kind,
        name: impl ToString,
        body: impl Serialize,
    ) -> Result<(), Error> {
        let mut body = serde_json::to_value(body)?;
        let id = match kind {
            Kind::Pool | Kind::Envelope => name.to_string(),
            _ => format!("{kind}-{}", name.to_string()),
        };
        (body["id"], body["received_at"]) = (json!(id), json!(self.now));
        let (kind, body) = (&kind.to_string(), &body.to_string().into_bytes());
        self.inputs.push(Line::of_input(RawInput {
            pool: self.pool.as_str(),
            kind,
            body,
            at: None,
        }));
        for event in self.link.send(&self.pool, kind, body)? {
            if let Event::InputHandled(InputHandled { error: Some(refusal), .. }) = event {
                return Err(Error::Rejected { cause: id, refusal });
            }
            self.note(event);
        }
        Ok(())
    }

    /// Registers an envelope for the proposals of one type, on a person's word.
    pub fn allow(
        &mut self,
        name: &str,
        proposal_type: ProposalType,
        bounds: Bounds,
        person: &str,
    ) -> Result<(), Error> {
        let mut scope = json!({
            "proposal_type": proposal_type,
            "timescales": ["DAY_AHEAD"],
            "resource_set": self.pool,
        });
        if !self.products.is_empty() {
            scope["timescales"] = json!(["DAY_AHEAD", "INTRADAY"]);
            if proposal_type == ProposalType::Bid {
                let day_ahead = Product::DAY_AHEAD;
                scope["products"] = json!(Vec::from_iter(self.products.iter().chain([&day_ahead])));
            }
        }
        let approval = json!({"approved_by": [person]});
        self.send(
            Kind::Envelope,
            name,
            json!({"scope": scope, "bounds": bounds, "approval": approval}),
        )
    }

    /// Sends a day's day-ahead prices and drivers, and does not trade on it.
    pub fn learn(&mut self, prices: &PriceDay) -> Result<(), Error> {
        let day = self.market.day(prices.date());
        self.wait_until(day.date().plus_days(-1), self.market.award_time);
        let day_ahead = vec![day.series(prices.day_ahead.values.iter().copied().map(Some))];
        self.send(Kind::Prices, day.date(), Prices { day_ahead, ..drivers_of(prices) })
    }

    /// Asks for the day's bid, with what is known by then.
    pub fn bid(&mut self, prices: &PriceDay) -> Result<(), Error> {
        let market_date = prices.date();
        self.wait_until(market_date.plus_days(-1), self.market.bid_time);
        if !prices.drivers.is_empty() {
            self.send(Kind::Prices, market_date, drivers_of(prices))?;
        }
        self.send(Kind::BidRequest, market_date, DayRequest { market_date })
    }

    /// Has the exchange clear the day's released bid.
    pub fn clear(&mut self, prices: &PriceDay) -> Result<(), Error> {
        let date = prices.date();
        self.wait_until(date.plus_days(-1), self.market.award_time);
        let trade = self.trades.entry(date).or_default();
        let award = exchange::clear(&self.market.day(date), prices, trade.bid.as_deref());
        trade.award = Some(award.clone());
        self.send(Kind::Award, date, award)
    }

    /// Has each unit deliver that share of its commands, and the meter read.
    pub fn deliver(
        &mut self,
        prices: &PriceDay,
        fulfilment: BTreeMap<Token, Ratio>,
    ) -> Result<(), Error> {
        let date = prices.date();
        self.wait_until(date.plus_days(1), METERING_TIME);
        let trade = self.trades.entry(date).or_default();
        let metering =
            exchange::meter(&self.market.day(date), prices, &trade.commanded, &fulfilment);
        trade.metering = Some(metering.clone());
        if let Some(proposal_digest) = trade.plan.as_ref().map(|plan| plan.digest) {
            self.send(Kind::Simulate, date, Simulate { proposal_digest, fulfilment })?;
        }
        self.send(Kind::Metering, date, metering)
    }

    /// Has the units report what their resources delivered, and each resource's meter read.
    pub fn meter(
        &mut self,
        prices: &PriceDay,
        delivered: &[(&Resource, &[Mw])],
    ) -> Result<(), Error> {
        let (date, day) = (prices.date(), self.market.day(prices.date()));
        self.wait_until(date.plus_days(1), METERING_TIME);
        let trade = self.trades.entry(date).or_default();
        let reports = exchange::reports(&day, delivered, |unit| trade.commanded.contains_key(unit));
        let mut metering = exchange::meter_each(&day, prices, delivered);
        trade.metering = Some(Metering { resources: Vec::new(), ..metering.clone() });
        // The resources' sum is no pool's total where sites use some of it.
        metering.metered_mw.take_if(|_| !trade.own_use().is_empty());
        if let Some(proposal_digest) = trade.plan.as_ref().map(|plan| plan.digest) {
            self.send(
                Kind::Execution,
                date,
                Execution { market_date: date, proposal_digest, reports },
            )?;
        }
        self.send(Kind::Metering, date, metering)
    }

    pub const fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Leaves those proposals in the inbox for good.
    pub fn leave(&mut self, is_left: impl Fn(&Proposal) -> bool) {
        self.waiting.retain(|proposal| !is_left(proposal));
    }

    /// Has a person approve whatever waits in the inbox.
    pub fn approve_all(&mut self, person: &str) -> Result<(), Error> {
        self.decide_all(person, |_, _| Verdict::Approve)
    }

    /// Has a person decide whatever waits in the inbox.
    pub fn decide_all(
        &mut self,
        person: &str,
        verdict: impl Fn(&Self, &Proposal) -> Verdict,
    ) -> Result<(), Error> {
        while let Some(proposal) = self.waiting.first().cloned() {
            self.waiting.remove(0);
            self.now = self.now.plus_minutes(5);
            let decision = json!({
                "proposal_id": proposal.id,
                "digest": proposal.digest,
                "decision": verdict(self, &proposal),
                "approver": {"id": person},
            });
            self.send(Kind::Decision, &proposal.id, decision)?;
        }
        Ok(())
    }

    pub fn wait_until(&mut self, date: Date, time: ClockTime) {
        self.wait_for(self.market.time_zone.instant(date, time));
    }

    pub fn wait_for(&mut self, time: Timestamp) {
        self.now = self.now.max(time);
    }

    fn note(&mut self, event: Event) {
        match &event {
            Event::ProposalCreated(proposal) => {
                self.undecided.insert(proposal.id.clone(), Arc::clone(proposal));
            }
            Event::ProposalSuspended(suspended) => {
                let proposal = self.undecided.get(&suspended.proposal.proposal_id).cloned();
                if let Some(date) = proposal.as_ref().and_then(|it| it.market_date) {
                    let codes = suspended.checks.iter().map(|check| check.code.to_string());
                    self.trades.entry(date).or_default().held_by.extend(codes);
                }
                self.waiting.extend(proposal);
            }
            Event::ProposalSuperseded(old) => {
                self.waiting.retain(|it| it.id != old.proposal.proposal_id)
            }
            Event::ProposalReleased(released) => self.note_release(released),
            Event::SituationForecast(forecast) => {
                let trade = self.trades.entry(forecast.market_date).or_default();
                if trade.award.is_none() {
                    trade.forecast = Some(forecast.quantiles.clone());
                }
            }
            Event::EnvelopeRegistered(envelope) | Event::EnvelopeChanged(envelope) => {
                self.envelopes.insert(envelope.id.clone(), envelope.clone());
            }
            Event::EnvelopeSuspended(it) => {
                self.envelopes
                    .entry(it.envelope_id.clone())
                    .and_modify(|own| own.status = it.status);
            }
            Event::DispatchCommand(command) => {
                let trade = self.trades.entry(command.market_date).or_default();
                trade.commanded.insert(command.unit_id.clone(), command.mw.values.clone());
                if !self.products.is_empty() {
                    trade.held.insert(command.unit_id.clone(), command.reserves.clone());
                }
                for Setpoint { resource_id, mw } in &command.setpoints {
                    let mw = mw.values.iter().map(|mw| mw.unwrap_or_default());
                    trade.setpoints.insert(resource_id.clone(), mw.collect());
                }
            }
            Event::LedgerEntryAdded(entry) => {
                self.trades.entry(entry.market_date).or_default().settlement +=
                    entry.amount.unwrap_or_default();
            }
            Event::ReviewCompleted(review) => {
                self.trades.entry(review.market_date).or_default().review = Some(review.clone());
            }
            _ => {}
        }
        if let Event::ProposalSuspended(_)
        | Event::ProposalRejected(_)
        | Event::ReviewCompleted(_)
        | Event::EnvelopeSuspended(_)
        | Event::EnvelopeRequested(_)
        | Event::EnvelopeChanged(_) = event
        {
            self.news.push((self.now, event));
        }
    }

    fn note_release(&mut self, released: &ProposalReleased) {
        let Some(proposal) = self.undecided.remove(&released.proposal.proposal_id) else { return };
        let Some(date) = proposal.market_date else { return };
        let trade = self.trades.entry(date).or_default();
        match released.authority {
            Authority::Envelope { .. } => trade.released_alone += 1,
            Authority::People { .. } => trade.released_by_people += 1,
        }
        let in_force = match proposal.bid().map(|bid| &bid.product) {
            None => &mut trade.plan,
            Some(product) if product.is_day_ahead() => &mut trade.bid,
            Some(product) => &mut trade.entered.entry(product.clone()).or_default().bid,
        };
        *in_force = Some(proposal);
    }
}

fn drivers_of(prices: &PriceDay) -> Prices {
    let drivers = prices.drivers.iter().map(|(name, day)| (name.clone(), vec![day.clone()]));
    Prices { drivers: drivers.collect(), ..Prices::default() }
}

/// One thing that the desk does for a day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Duty {
    Deliver,
    Bid,
    Clear,
}

/// Every duty for those days in the order of the calendar, with the position of its day. So a bid
/// knows nothing of the day that is running while it is made. [`crate::timetable`] has the other
/// products too.
pub fn timetable(days: &[PriceDay]) -> Vec<(Duty, usize)> {
    let mut duties: Vec<_> = (0..days.len())
        .flat_map(|at| [(-1, Duty::Bid), (-1, Duty::Clear), (1, Duty::Deliver)].map(|it| (it, at)))
        .map(|((offset, duty), at)| (days[at].date().plus_days(offset), duty, at))
        .collect();
    duties.sort();
    duties.into_iter().map(|(_, duty, at)| (duty, at)).collect()
}
