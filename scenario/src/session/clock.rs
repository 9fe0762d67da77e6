//! How time passes in a run.
//!
//! A simulation takes the run's clock as each input's `received_at`. In process, a live pool takes
//! it as the stream's time, and the run wakes the pool as workers would. On a server a live pool
//! goes by the server's time, which can be waited for and not set.

use serde_json::json;
use vppflow_domain::kind::Kind;
use vppflow_domain::time::Timestamp;

use super::{Session, Tally, Way};
use crate::node::Node;
use crate::report::Stop;
use crate::time::Time;

/// How often one move of the clock may wake a live pool: some years' worth.
const ALARMS_MOST: usize = 10_000;

pub fn wall_clock() -> Timestamp {
    Timestamp::new(jiff::Timestamp::now())
}

impl Session<'_> {
    pub(super) const fn goes_by_the_server(&self) -> bool {
        self.is_live && matches!(self.way, Way::Server(_))
    }

    pub(super) fn now(&self) -> Option<Timestamp> {
        if self.goes_by_the_server() { Some(wall_clock()) } else { self.clock }
    }

    /// Brings `$now`, `$today` and `$tomorrow` up to date.
    pub(super) fn tell_the_time(&mut self) {
        let Some((now, market)) = self.now().zip(self.market.as_ref()) else { return };
        let today = market.time_zone.date_at(now);
        let told =
            [("now", json!(now)), ("today", json!(today)), ("tomorrow", json!(today.plus_days(1)))];
        self.kept.extend(told.map(|(name, value)| (name.to_owned(), value)));
    }

    /// Sets the clock going, once the pool's mode and market are known.
    pub(super) fn start_the_clock(&mut self, at: Option<&Node>) -> Result<(), Stop> {
        match at.or(self.scenario.start.as_ref()) {
            Some(start) => self.clock = Some(self.resolve(start)?),
            None if self.is_live => self.clock = Some(wall_clock()),
            None => {}
        }
        self.tell_the_time();
        Ok(())
    }

    /// Moves the clock, and has deadlines act. Gives the position of the first event of that.
    pub(super) fn advance(
        &mut self,
        number: usize,
        time: &Node,
        tally: &mut Tally,
    ) -> Result<usize, Stop> {
        let (first, before) = (self.events.len(), self.clock);
        self.move_the_clock(time)?;
        if !self.is_live {
            if self.clock < before {
                return Err(time
                    .fault("That is before the clock's time. `at` can go back.")
                    .into());
            }
            let tick = json!({"id": format!("step-{number}"), "received_at": self.clock});
            self.wake(Kind::Tick, &tick.to_string())?;
        }
        tally.details.extend(self.now().map(|now| format!("time: {now}")));
        Ok(first)
    }

    pub(super) fn move_the_clock(&mut self, time: &Node) -> Result<(), Stop> {
        let target = self.resolve(time)?;
        if self.goes_by_the_server() {
            self.wait_for(target)?;
        } else if self.is_live {
            if Some(target) < self.clock {
                return Err(time.fault("A live pool's time never goes back.").into());
            }
            self.ring_alarms(target, time)?;
        }
        self.clock = Some(target);
        self.tell_the_time();
        Ok(())
    }

    fn resolve(&self, node: &Node) -> Result<Timestamp, Stop> {
        let node = self.fill(node)?;
        match Time::read(&node)? {
            Time::Local(_) | Time::Exact(_) if self.goes_by_the_server() => {
                Err(Stop::Skipped(format!(
                    "On a server a live pool has the real time, which cannot be set to {node}. Run it in process."
                )))
            }
            time => Ok(time.resolve(&node, self.market.as_ref(), self.now())?),
        }
    }

    fn ring_alarms(&mut self, target: Timestamp, time: &Node) -> Result<(), Stop> {
        for _ in 0..ALARMS_MOST {
            let Way::InProcess(pipeline) = &self.way else { return Ok(()) };
            let alarm = pipeline.alarm(self.scenario.pool.as_str());
            let Some(alarm) = alarm.filter(|alarm| alarm.at <= target) else { return Ok(()) };
            self.clock = self.clock.max(Some(alarm.at));
            self.wake(alarm.kind, &alarm.body)?;
        }
        Err(time.fault(format!("That is more than {ALARMS_MOST} deadlines away.")).into())
    }

    fn wake(&mut self, kind: Kind, body: &str) -> Result<(), Stop> {
        self.publish(kind, body.as_bytes(), true)?;
        match self.events.last().and_then(|result| result["data"]["error"]["message"].as_str()) {
            Some(message) => Err(Stop::Error(format!("The {kind} was rejected. {message}"))),
            None => Ok(()),
        }
    }

    fn wait_for(&mut self, target: Timestamp) -> Result<(), Stop> {
        let wait =
            jiff::Timestamp::now().duration_until(target.instant()).try_into().unwrap_or_default();
        if wait > self.patience() {
            return Err(Stop::Skipped(format!(
                "On a server a live pool has the real time, and {target} is past the scenario's \
                 deadline. Run it in process."
            )));
        }
        self.pause(wait)?;
        self.await_status(|status| {
            let next = status["next_deadline"].as_str().and_then(|it| it.parse::<Timestamp>().ok());
            next.is_none_or(|next| next > target)
        })?;
        self.catch_up(usize::MAX)
    }
}
