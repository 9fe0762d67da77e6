//! A month of a pool that runs the plant, through the real pipeline.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use vppflow_domain::event::Event;
use vppflow_domain::input::Award;
use vppflow_domain::kind::Kind;
use vppflow_domain::resource::ResourceKind;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Hours, Mw};
use vppflow_pipeline::InProcess;
use vppflow_sim::demo::plant::{OPERATOR, connections, token};
use vppflow_sim::desk::{Desk, METERING_TIME};
use vppflow_sim::history::{PriceDay, PriceHistory};

use super::plant::{Day, INTERVAL_MINUTES, MINUTES, Plant};
use super::{figure, float};

/// How long a person takes over a plan that waits, which is what the desk allows for it.
const APPROVAL_MINUTES: usize = 5;

#[derive(Clone, Copy)]
pub enum Loop<'a> {
    /// It bids, and hears of each day on the morning after.
    Open,
    /// It is given those awards, and gets telemetry as a gateway sends it.
    Closed(&'a [Award]),
}

struct Run<'a> {
    desk: Desk<'a>,
    plant: Plant,
    way: Loop<'a>,
    /// What each machine has done in each minute since its last reading.
    unread: Vec<Vec<f64>>,
    minutes_waited: usize,
}

/// The MWh by which the plant misses the awards, and those awards.
pub fn play(
    plant: Plant,
    prices: &PriceHistory,
    days: &[Day],
    way: Loop<'_>,
) -> Result<(f64, Vec<Award>)> {
    let (mut link, first) = (InProcess::default(), prices.days[0].date());
    let desk = Desk::open(&mut link, token("imbalance"), prices.market.clone(), first);
    let unread = vec![Vec::new(); plant.0.len()];
    let mut run = Run { desk, plant, way, unread, minutes_waited: 0 };
    run.set_up()?;
    let mut awards = vec![run.trade(&prices.days[0], &days[0], 0)?];
    let (mut missed, mut yesterday) = (0.0, Vec::<Vec<Mw>>::new());
    let hours = Hours::from_minutes(INTERVAL_MINUTES as u16);
    for (number, day) in days.iter().enumerate() {
        let (date, mut done) = (prices.days[number].date(), Vec::new());
        for minute in 0..MINUTES {
            run.desk.now = run.desk.market.day(date).start().plus_minutes(minute as i64);
            run.report(day, minute)?;
            if minute == METERING_TIME.minutes_after_midnight() && number > 0 {
                let resources = run.plant.0.iter().map(|it| &it.resource);
                let meters = Vec::from_iter(resources.zip(yesterday.iter().map(Vec::as_slice)));
                run.desk.meter(&prices.days[number - 1], &meters)?;
            }
            let is_bid_time = minute == run.desk.market.bid_time.minutes_after_midnight();
            if let Some(next) = days.get(number + 1).filter(|_| is_bid_time) {
                let now = run.desk.now;
                awards.push(run.trade(&prices.days[number + 1], next, number + 1)?);
                run.desk.now = now;
            }
            run.approve()?;
            done.push(run.operate(day, date, minute));
        }
        let mean = |place: usize, minutes: &[Vec<f64>]| {
            minutes.iter().map(|mw| mw[place]).sum::<f64>() / INTERVAL_MINUTES as f64
        };
        let means =
            |place| done.chunks(INTERVAL_MINUTES).map(move |it| figure(mean(place, it)).parse());
        yesterday =
            (0..run.plant.0.len()).map(|it| means(it).collect()).collect::<Result<_, _>>()?;
        for (at, &mwh) in awards[number].awarded_mwh.values.iter().enumerate() {
            let delivered: Mw = yesterday.iter().map(|mw| mw[at]).sum();
            missed += float(delivered - mwh / hours).abs() * INTERVAL_MINUTES as f64 / 60.0;
        }
    }
    let rejected = run.desk.news.iter().find(|it| matches!(it.1, Event::ProposalRejected(_)));
    ensure!(rejected.is_none(), "the safety chain rejected the pool's own plan: {rejected:?}");
    Ok((missed, awards))
}

impl Run<'_> {
    /// Its envelopes cover every bid and plan, and bad days do not suspend them.
    fn set_up(&mut self) -> Result<()> {
        let desk = &mut self.desk;
        let person = json!({"id": OPERATOR, "kind": "HUMAN", "roles": ["ops-lead", "admin"]});
        let policy = json!({"suspend_after_deviations": 100});
        let pool = json!({"mode": "SIMULATION", "market": desk.market, "policy": policy, "people": [person]});
        desk.send(Kind::Pool, desk.pool.clone(), pool)?;
        let resources = Vec::from_iter(self.plant.0.iter().map(|it| &it.described));
        desk.send(
            Kind::Resources,
            1,
            json!({"resources": resources, "connections": connections()}),
        )?;
        for kind in ["BID", "DISPATCH_PLAN"] {
            let scope = json!({"proposal_type": kind, "timescales": ["DAY_AHEAD", "INTRADAY"], "resource_set": desk.pool});
            let approval = json!({"approved_by": [OPERATOR]});
            let envelope =
                json!({"scope": scope, "bounds": {"max_total_mw": 100}, "approval": approval});
            desk.send(Kind::Envelope, kind, envelope)?;
        }
        Ok(())
    }

    fn trade(&mut self, prices: &PriceDay, day: &Day, number: usize) -> Result<Award> {
        let (desk, date) = (&mut self.desk, prices.date());
        let park =
            self.plant.0.iter().map(|it| &it.resource).find(|it| it.kind == ResourceKind::Pv);
        let park = park.context("the demo has a solar park")?;
        let expected = day.forecast.iter().map(|share| figure(share * float(park.rating())));
        let expected =
            json!({"id": park.id, "expected_mw": desk.market.day(date).series(expected)});
        desk.send(
            Kind::PowerForecast,
            date,
            json!({"market_date": date, "resources": [expected]}),
        )?;
        if let Loop::Closed(awards) = self.way {
            let award = Award { bid_proposal_digest: None, ..awards[number].clone() };
            desk.send(Kind::Award, date, &award)?;
            if number == 0 {
                desk.approve_all(OPERATOR)?;
            }
            return Ok(award);
        }
        desk.bid(prices)?;
        desk.approve_all(OPERATOR)?;
        desk.clear(prices)?;
        desk.approve_all(OPERATOR)?;
        desk.trades[&date].award.clone().context("the exchange has cleared it")
    }

    /// Every resource at the end of an interval, and at once one whose fault begins or ends.
    fn report(&mut self, day: &Day, minute: usize) -> Result<()> {
        let mut readings = Vec::<Value>::new();
        for (place, (machine, unread)) in self.plant.0.iter().zip(&mut self.unread).enumerate() {
            let trip = &day.trips[place];
            let is_due =
                minute.is_multiple_of(INTERVAL_MINUTES) || [trip.start, trip.end].contains(&minute);
            if is_due && !unread.is_empty() {
                let mw = unread.iter().sum::<f64>() / unread.len() as f64;
                let store = machine.store.as_ref().filter(|_| !machine.is_away(minute));
                readings.push(json!({
                    "id": machine.resource.id, "mw": figure(mw), "stored_mwh": store.map(|it| figure(it.mwh)),
                    "fault": trip.contains(&minute).then_some("tripped"),
                }));
                unread.clear();
            }
        }
        if matches!(self.way, Loop::Closed(_)) && !readings.is_empty() {
            self.desk.send(Kind::Telemetry, self.desk.now, json!({"resources": readings}))?;
        }
        Ok(())
    }

    fn approve(&mut self) -> Result<()> {
        self.minutes_waited = if self.desk.has_waiting() { self.minutes_waited + 1 } else { 0 };
        if self.minutes_waited > APPROVAL_MINUTES {
            self.desk.now = self.desk.now.plus_minutes(-(APPROVAL_MINUTES as i64));
            self.desk.approve_all(OPERATOR)?;
        }
        Ok(())
    }

    fn operate(&mut self, day: &Day, date: Date, minute: usize) -> Vec<f64> {
        let commanded = &self.desk.trades[&date].setpoints;
        let setpoint =
            |id| commanded.get(id).map_or(0.0, |mw| float(mw[minute / INTERVAL_MINUTES]));
        let setpoints = Vec::from_iter(self.plant.0.iter().map(|it| setpoint(&it.resource.id)));
        let done = self.plant.run(day, minute, &setpoints);
        self.unread.iter_mut().zip(&done).for_each(|(unread, &mw)| unread.push(mw));
        done
    }
}
