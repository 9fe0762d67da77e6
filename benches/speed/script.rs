//! Trading days, played in this process first, so that they can be published with no waiting.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use bytes::Bytes;
use rayon::prelude::*;
use serde_json::{Value, json};
use vppflow_domain::event::Event;
use vppflow_domain::id::Token;
use vppflow_domain::input::Contract;
use vppflow_domain::kind::Kind;
use vppflow_domain::limits::POLICY_DAYS;
use vppflow_domain::units::{Mwh, Ratio};
use vppflow_pipeline::InProcess;
use vppflow_sim::desk::{Desk, Duty, timetable};
use vppflow_sim::history::PriceDay;
use vppflow_sim::link::Link;
use vppflow_state::RawInput;

use crate::plant;

/// What each pool is and does.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    pub pools: usize,
    pub resources: usize,
    /// Days of prices that it knows when it starts.
    pub known_days: usize,
    pub days: usize,
    /// Whether it bids and is awarded. If not, it is sent only contracts, prices and readings.
    pub solves: bool,
    /// Whether the events are kept too, for the baseline to publish.
    pub keeps_events: bool,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub pool: String,
    pub kind: String,
    pub body: Bytes,
    /// The topic and bytes of each event that it causes.
    pub events: Arc<[(String, Bytes)]>,
}

impl Input {
    /// One whose events are not known beforehand.
    pub fn of(pool: &str, kind: Kind, id: &str, mut body: Value) -> Self {
        body["id"] = id.into();
        let (kind, body) = (kind.to_string(), body.to_string().into());
        Self { pool: pool.into(), kind, body, events: [].into() }
    }
}

/// The inputs of all pools, which take turns.
#[derive(Debug)]
pub struct Script {
    pub set_up: Vec<Input>,
    pub trading: Vec<Input>,
}

impl Workload {
    /// Trading days of ten resources, with a month of prices to forecast from.
    pub const fn of(pools: usize, days: usize) -> Self {
        Self { pools, days, resources: 10, known_days: 31, solves: true, keeps_events: true }
    }

    pub fn script(self) -> Result<Script> {
        let pools = (0..self.pools).into_par_iter().map(|pool| self.record(pool));
        let pools: Vec<_> = pools.collect::<Result<_>>()?;
        let in_turns = |stage: usize| {
            let turns = pools.iter().map(|it| it[stage].len()).max().unwrap_or_default();
            let turn = |turn| pools.iter().filter_map(move |it| it[stage].get(turn).cloned());
            (0..turns).flat_map(turn).collect()
        };
        Ok(Script { set_up: in_turns(0), trading: in_turns(1) })
    }

    /// One pool's set-up, and its days. Its fleet and its prices are its own.
    fn record(self, number: usize) -> Result<[Vec<Input>; 2]> {
        let prices = plant::prices(self.known_days + self.days, number);
        let (known, days) = prices.days.split_at(self.known_days);
        let (mut recorder, pool) = (
            Recorder { keeps_events: self.keeps_events, ..Recorder::default() },
            pool_name(number),
        );
        let mut desk =
            Desk::open(&mut recorder, pool.parse()?, prices.market.clone(), days[0].date());
        let policy = json!({"widen_after_compliant_days": POLICY_DAYS});
        for (kind, id, body) in plant::documents(&pool, policy) {
            desk.send(kind, id, body)?;
        }
        let resources = plant::fleet(self.resources, number);
        desk.send(Kind::Resources, 1, json!({"resources": resources}))?;
        let known: Vec<_> = known.iter().map(|day| &day.day_ahead).collect();
        desk.send(Kind::Prices, "known", json!({"day_ahead": known}))?;
        let set_up = desk.inputs.len();

        let fulfilment = BTreeMap::from([(plant::LOADS.parse()?, Ratio::thousandths(970))]);
        for (duty, at) in timetable(days) {
            let day = &days[at];
            match duty {
                Duty::Bid => {
                    desk.send(Kind::Contract, day.date(), contract(&desk, day))?;
                    if self.solves {
                        desk.bid(day)?;
                    }
                }
                Duty::Clear if self.solves => desk.clear(day)?,
                Duty::Clear => {
                    desk.send(Kind::Prices, day.date(), json!({"day_ahead": [day.day_ahead]}))?;
                }
                Duty::Deliver => desk.deliver(day, fulfilment.clone())?,
            }
            desk.approve_all(plant::OPERATOR)?;
        }
        for (date, trade) in &desk.trades {
            ensure!(trade.review.is_some(), "{pool} did not review {date}");
            ensure!(trade.plan.is_some() == self.solves, "{pool} released no plan for {date}");
        }
        let trading = recorder.inputs.split_off(set_up);
        Ok([recorder.inputs, trading])
    }
}

pub fn pool_name(number: usize) -> String {
    format!("pool-{number:04}")
}

fn contract(desk: &Desk<'_>, prices: &PriceDay) -> Contract {
    let day = desk.market.day(prices.date());
    Contract {
        market_date: day.date(),
        contracted_mwh: day.series(vec![Mwh::thousandths(500); day.intervals()]),
        price_per_mwh: prices.real_time.clone(),
        contract_id: None,
        replaces: None,
        resource_id: None,
    }
}

#[derive(Debug, Default)]
struct Recorder {
    pipeline: InProcess,
    keeps_events: bool,
    inputs: Vec<Input>,
}

impl Link for Recorder {
    fn send(
        &mut self,
        pool: &Token,
        kind: &str,
        body: &[u8],
    ) -> Result<Vec<Event>, vppflow_sim::Error> {
        let pool = pool.as_str();
        let decision = self.pipeline.send(RawInput { pool, kind, body, at: None });
        let kept = decision.published().filter(|_| self.keeps_events);
        let events =
            kept.map(|(topic, event)| (topic.to_string(), event.to_json().into())).collect();
        let body = Bytes::copy_from_slice(body);
        self.inputs.push(Input { pool: pool.into(), kind: kind.into(), body, events });
        Ok(decision.outputs().map(|output| output.event).collect())
    }
}
