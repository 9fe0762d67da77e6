//! Trading days, played in this process first, so that they can be published with no waiting.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use bytes::Bytes;
use serde_json::{Value, json};
use vppflow_domain::digest::Digest;
use vppflow_domain::event::Event;
use vppflow_domain::id::Token;
use vppflow_domain::input::Contract;
use vppflow_domain::kind::Kind;
use vppflow_domain::limits::POLICY_DAYS;
use vppflow_domain::proposal::Proposal;
use vppflow_domain::units::{Mwh, Ratio};
use vppflow_pipeline::InProcess;
use vppflow_sim::desk::{Desk, Duty, timetable};
use vppflow_sim::history::{PriceDay, PriceHistory};
use vppflow_sim::link::Link;
use vppflow_state::RawInput;

use crate::plant;

/// How many different fleets are played. Further pools repeat them under their own names.
pub const FLEETS: usize = 4;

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
        Self { pools, days, resources: 10, known_days: 31, solves: true }
    }

    pub fn script(self) -> Result<Script> {
        let prices = &plant::prices(self.known_days + self.days);
        let recordings = std::thread::scope(|scope| {
            let start = |fleet| scope.spawn(move || self.record(fleet, prices));
            let threads: Vec<_> = (0..FLEETS.min(self.pools)).map(start).collect();
            threads.into_iter().map(|it| it.join().expect("no panic")).collect::<Result<Vec<_>>>()
        })?;
        let in_turns = |stage: usize| {
            let stages: Vec<&Vec<Recorded>> = recordings.iter().map(|it| &it[stage]).collect();
            let turns = stages.iter().map(|inputs| inputs.len()).max().unwrap_or_default();
            let turns = (0..turns).flat_map(|turn| (0..self.pools).map(move |pool| (turn, pool)));
            turns
                .filter_map(|(turn, pool)| Some(stages[pool % FLEETS].get(turn)?.sent_to(pool)))
                .collect()
        };
        Ok(Script { set_up: in_turns(0), trading: in_turns(1) })
    }

    /// One pool's set-up, and its days.
    fn record(self, fleet: usize, prices: &PriceHistory) -> Result<[Vec<Recorded>; 2]> {
        let (known, days) = prices.days.split_at(self.known_days);
        let (mut recorder, pool) = (Recorder::default(), pool_name(fleet));
        let mut desk =
            Desk::open(&mut recorder, pool.parse()?, prices.market.clone(), days[0].date());
        // A request to widen an envelope names its pool, and so could not be repeated for others.
        let policy = json!({"widen_after_compliant_days": POLICY_DAYS});
        for (kind, id, body) in plant::documents(&pool, policy) {
            desk.send(kind, id, body)?;
        }
        let resources = plant::fleet(self.resources, fleet);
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

#[derive(Debug)]
struct Recorded {
    input: Input,
    /// The proposal whose digest it gives, with the `seq` that announced it.
    names: Option<(u64, Arc<Proposal>)>,
}

impl Recorded {
    /// The same input for another pool with this fleet, whose proposals have other digests.
    fn sent_to(&self, pool: usize) -> Input {
        let pool = pool_name(pool);
        let mut body = String::from_utf8_lossy(&self.input.body).replace(&self.input.pool, &pool);
        if let Some((seq, named)) = &self.names {
            let day = named.market_date.zip(named.timescale);
            let own = Proposal::new(&pool, *seq, day, named.payload.clone());
            body = body.replace(&named.digest.to_string(), &own.digest.to_string());
        }
        Input { pool, body: body.into(), ..self.input.clone() }
    }
}

#[derive(Debug, Default)]
struct Recorder {
    pipeline: InProcess,
    proposals: BTreeMap<Digest, (u64, Arc<Proposal>)>,
    inputs: Vec<Recorded>,
}

impl Link for Recorder {
    fn send(
        &mut self,
        pool: &Token,
        kind: &str,
        body: &[u8],
    ) -> Result<Vec<Event>, vppflow_sim::Error> {
        let fields: BTreeMap<String, Value> = serde_json::from_slice(body)?;
        let mut digests = fields.values().filter_map(|value| value.as_str()?.parse().ok());
        let names = digests.find_map(|digest: Digest| self.proposals.get(&digest).cloned());

        let pool = pool.as_str();
        let decision = self.pipeline.send(RawInput { pool, kind, body, at: None });
        let mut events = Vec::new();
        for output in decision.outputs() {
            events.push((output.event.topic(), output.to_cloud_event(pool).to_json().into()));
            if let Event::ProposalCreated(proposal) = output.event {
                self.proposals.insert(proposal.digest, (output.seq, proposal));
            }
        }
        let (body, events) = (Bytes::copy_from_slice(body), events.into());
        let input = Input { pool: pool.into(), kind: kind.into(), body, events };
        self.inputs.push(Recorded { input, names });
        Ok(decision.outputs().map(|output| output.event).collect())
    }
}
