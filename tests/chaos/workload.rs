//! What the tests publish: whole trading days, with bad and repeated inputs among them.

use fastrand::Rng;
use serde_json::{Value, json};
use vppflow_domain::event::Event;
use vppflow_domain::id::Token;
use vppflow_pipeline::InProcess;
use vppflow_sim::history::PriceHistory;
use vppflow_sim::link::Link;
use vppflow_sim::{Error, demo};

const POOLS_LEAST: usize = 6;
/// A contract, a bid, an award, its delivery and its metering. Some days have approvals too.
const INPUTS_IN_A_DAY: usize = 5;
/// One input in this many is followed by a bad or a repeated one.
const NOISE_ONE_IN: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub pool: Token,
    pub kind: String,
    pub body: Vec<u8>,
}

impl Input {
    pub fn new(pool: &str, kind: &str, body: &Value) -> Self {
        Self { pool: pool.parse().unwrap(), kind: kind.into(), body: body.to_string().into() }
    }
}

/// That many inputs of several pools, which take turns.
pub fn trading_days(count: usize, dice: &mut Rng) -> Vec<Input> {
    let pools = count.div_ceil(demo::DAYS * INPUTS_IN_A_DAY).max(POOLS_LEAST);
    let each = count.div_ceil(pools);
    let mut months = Vec::new();
    for number in 0..pools {
        let history = shuffled_prices(each.div_ceil(INPUTS_IN_A_DAY), dice);
        let pool = format!("pool-{number}");
        months.push(Recorder { noise: Some(dice), ..Recorder::new(&pool) }.play(&history));
    }
    let turns = (0..each).flat_map(|turn| months.iter().map(move |month| month[turn].clone()));
    turns.take(count).collect()
}

pub fn demo_month() -> Vec<Input> {
    Recorder::new("pool").play(&PriceHistory::synthetic())
}

/// A pool of flexible loads of 10 kW, whose plans are released unattended.
pub fn fleet(pool: &str, resources: usize, units: usize) -> Vec<Input> {
    let people = json!([{"id": "lead", "kind": "HUMAN", "roles": ["ops-lead"]}]);
    let resource = |number: usize| {
        json!({
            "id": format!("load-{number}"), "unit_id": format!("unit-{}", number % units),
            "kind": "FLEXIBLE_LOAD", "max_mw": "0.010", "cost_per_mwh": 100 + number % 400,
        })
    };
    let resources: Vec<_> = (0..resources).map(resource).collect();
    let envelope = json!({
        "id": "plans", "bounds": {}, "approval": {"approved_by": ["lead"]},
        "scope": {"proposal_type": "DISPATCH_PLAN", "timescales": ["DAY_AHEAD"], "resource_set": pool},
    });
    vec![
        Input::new(pool, "pool", &json!({"id": pool, "mode": "SIMULATION", "people": people})),
        Input::new(pool, "resources", &json!({"id": "fleet", "resources": resources})),
        Input::new(pool, "envelope", &envelope),
    ]
}

/// An award that takes all of a [`fleet`] of that many resources, all day.
pub fn full_award(pool: &str, resources: usize, date: &str) -> Input {
    let series =
        |value: String| json!({"interval_minutes": 15, "date": date, "values": vec![value; 96]});
    // 10 kW for a quarter of an hour is 25 ten-thousandths of a MWh.
    let mwh = format!("{}.{:04}", resources * 25 / 10_000, resources * 25 % 10_000);
    let award = json!({
        "id": date, "market_date": date,
        "awarded_mwh": series(mwh), "clearing_price_per_mwh": series("600".into()),
    });
    Input::new(pool, "award", &award)
}

/// The made-up month with its days in another order, so that no two pools trade alike.
fn shuffled_prices(days: usize, dice: &mut Rng) -> PriceHistory {
    let mut history = PriceHistory::synthetic();
    let mut others = history.days.clone();
    dice.shuffle(&mut others);
    history.days.truncate(days);
    for (day, other) in history.days.iter_mut().zip(others) {
        day.day_ahead.values = other.day_ahead.values;
        day.real_time.values = other.real_time.values;
    }
    history
}

/// One of those inputs again: as it was, or spoilt.
fn noise(earlier: &[Input], dice: &mut Rng) -> Input {
    let mut again = earlier[dice.usize(..earlier.len())].clone();
    match dice.u8(..8) {
        0 => again.body.truncate(dice.usize(..again.body.len())),
        1 => again.body.insert(dice.usize(..again.body.len()), 0xff),
        2 => again.body = replaced(&again.body, r#""id":"#, r#""other":1,"id":"#),
        3 => again.kind = "misspelt".into(),
        _ => {}
    }
    again
}

fn replaced(body: &[u8], from: &str, to: &str) -> Vec<u8> {
    str::from_utf8(body).unwrap().replace(from, to).into()
}

/// Plays the demo as another pool, to write its inputs down. They name proposals, whose ids and
/// digests depend on every event before them, so the noise has to be played too.
struct Recorder<'a> {
    pool: &'a str,
    noise: Option<&'a mut Rng>,
    pipeline: InProcess,
    sound: Vec<Input>,
    sent: Vec<Input>,
}

impl<'a> Recorder<'a> {
    fn new(pool: &'a str) -> Self {
        let (sound, sent) = (Vec::new(), Vec::new());
        Self { pool, noise: None, pipeline: InProcess::default(), sound, sent }
    }

    fn play(mut self, history: &PriceHistory) -> Vec<Input> {
        demo::play(&mut self, history).expect("every input of a trading day is accepted");
        self.sent
    }

    fn record(&mut self, input: Input) -> Result<Vec<Event>, Error> {
        let events = Link::send(&mut self.pipeline, &input.pool, &input.kind, &input.body);
        self.sent.push(input);
        events
    }
}

impl Link for Recorder<'_> {
    fn send(&mut self, demo: &Token, kind: &str, body: &[u8]) -> Result<Vec<Event>, Error> {
        let body = replaced(body, &format!("\"{demo}\""), &format!("\"{}\"", self.pool));
        let body: Value = serde_json::from_slice(&body)?;
        let input = Input::new(self.pool, kind, &body);
        self.sound.push(input.clone());
        let events = self.record(input)?;
        if let Some(dice) = &mut self.noise
            && dice.usize(..NOISE_ONE_IN) == 0
        {
            let noise = noise(&self.sound, dice);
            self.record(noise)?;
        }
        Ok(events)
    }
}
