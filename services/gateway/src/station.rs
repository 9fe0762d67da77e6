//! All that a gateway knows, and what it does on each thing that it learns. It needs no NATS.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc::{self, Receiver, Sender};
use tokio::time::{Interval, MissedTickBehavior, interval};
use vppflow_client::{Client, Received, UnitState};
use vppflow_domain::event::Event;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::input::Failure;

use crate::Site;
use crate::courier::TaskReport;
use crate::held::Hold;
use crate::latch::{self, Latch};
use crate::order::{Checked, Order};
use crate::signed_halt::SignedHalt;
use crate::stop_file::{self, Stop};
use crate::units::Units;
use vppflow_connector::Error;
use vppflow_connector::db::{Change, ServiceDb};
use vppflow_connector::feed::REMEDY;

/// The stream's sequence of the last event that changed anything.
const POSITION: &str = "position";
/// How often it looks for a local stop, and at what its tasks have achieved.
const LOOK_INTERVAL: Duration = Duration::from_millis(50);
/// So much news is stored in one write. Tasks with more wait.
const NEWS_AT_ONCE: usize = 4_096;

#[derive(Debug)]
pub(crate) struct Station {
    store: Arc<ServiceDb>,
    dir: PathBuf,
    pool: Token,
    pub(crate) units: Units,
    pub(crate) latch: Latch,
    stop: Option<Stop>,
    /// What it last answered to that stop.
    answered: Option<BTreeMap<Token, UnitState>>,
    /// `Some` while it reads what came in its absence, with the commands that it is to refuse.
    catching_up: Option<Vec<(Order, Failure)>>,
}

/// What a station must attend to, whether or not NATS is there.
#[derive(Debug)]
pub(crate) struct Housekeeping {
    news: Receiver<TaskReport>,
    looks: Interval,
}

impl Housekeeping {
    pub(crate) fn new() -> (Self, Sender<TaskReport>) {
        let ((sender, news), mut looks) = (mpsc::channel(NEWS_AT_ONCE), interval(LOOK_INTERVAL));
        looks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        (Self { news, looks }, sender)
    }

    /// Waits for the next look, so that the news since the last one costs a single write.
    pub(crate) async fn next(&mut self) -> Vec<TaskReport> {
        self.looks.tick().await;
        self.arrived()
    }

    /// The news that is there already.
    pub(crate) fn arrived(&mut self) -> Vec<TaskReport> {
        std::iter::from_fn(|| self.news.try_recv().ok()).take(NEWS_AT_ONCE).collect()
    }
}

impl Station {
    /// Goes on at once with any halt that it was delivering.
    pub(crate) fn open(
        store: Arc<ServiceDb>,
        dir: &Path,
        site: Site,
        news: Sender<TaskReport>,
    ) -> Result<Self, Error> {
        let pool = site.pool.clone();
        store.require("pool", pool.as_str(), REMEDY)?;
        stop_file::name_pool(dir, &pool)?;
        let (units, latch) = (Units::load(&store, site, news)?, Latch::load(&store)?);
        let (stop, catching_up) = (Stop::find(dir), Some(Vec::new()));
        let mut station =
            Self { store, dir: dir.into(), pool, units, latch, stop, answered: None, catching_up };
        station.settle_all(Vec::new())?;
        station.units.connect();
        Ok(station)
    }

    /// Whether it has devices to tend, or ending the process could leave a unit with a permit that
    /// it should not have.
    pub(crate) fn has_work_off_nats(&self) -> bool {
        self.units.site.has_resources()
            || self.stop.is_some()
            || self.latch.holds_any()
            || self.units.is_halting()
    }

    pub(crate) fn position(&self) -> Result<u64, Error> {
        Ok(self.store.get(POSITION)?.unwrap_or_default())
    }

    pub(crate) fn forget_position(&self) -> Result<(), Error> {
        self.store.write([Change::remove(POSITION.into())])
    }

    /// It has read all that the pool has said, so the units may have their permits.
    pub(crate) fn go_online(&mut self, client: Client) -> Result<(), Error> {
        self.units.go_online(client);
        for (order, failure) in self.catching_up.take().unwrap_or_default() {
            self.units.refuse(&order, failure);
        }
        self.play()
    }

    /// Lets the devices follow the permits that they have, as far as it knows of no halt.
    pub(crate) fn play(&mut self) -> Result<(), Error> {
        self.units.is_to_play = true;
        self.settle_all(Vec::new())
    }

    pub(crate) fn attend(&mut self, news: Vec<TaskReport>) -> Result<(), Error> {
        self.units.site.metrics.note_loop();
        news.into_iter().for_each(|news| self.units.hear(news));
        let stop = Stop::find(&self.dir);
        if stop == self.stop {
            self.save(Vec::new())?;
        } else {
            let what = if stop.is_some() { "stopping the units" } else { "the stop is lifted" };
            tracing::warn!("{what}, as someone at this machine has asked");
            (self.stop, self.answered) = (stop, None);
            self.settle_all(Vec::new())?;
        }
        let Some(stop) = &self.stop else { return Ok(()) };
        let states = self.units.own_states();
        if self.answered.replace(states.clone()).as_ref() != Some(&states)
            && let Err(error) = stop.answer(&self.dir, states)
        {
            tracing::error!(%error, "cannot answer a local stop");
        }
        Ok(())
    }

    pub(crate) fn tidy(&mut self) -> Result<(), Error> {
        self.units.forget_past_days();
        self.save(Vec::new())
    }

    /// Takes one of the pool's events. It is on the disk when this returns.
    pub(crate) fn read(&mut self, received: Received) -> Result<(), Error> {
        let position = Change::put(POSITION, &received.stream_seq);
        match received.event.event_type.as_str() {
            "ControlChanged" => self.read_control(&received, position),
            "DispatchCommand" => {
                match (Order::check(&self.pool, received), &mut self.catching_up) {
                    (Checked::Fit(order), _) => self.read_order(order, position),
                    (Checked::Unfit(order, failure), Some(unfit)) => {
                        unfit.push((order, failure));
                        Ok(())
                    }
                    (Checked::Unfit(order, failure), None) => {
                        self.units.refuse(&order, failure);
                        Ok(())
                    }
                    (Checked::Ignored, _) => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    fn read_order(&mut self, order: Order, position: Change) -> Result<(), Error> {
        let is_held = holds(self.stop.as_ref(), &self.latch)(&order.unit).is_some();
        let mut is_due = self.catching_up.is_none();
        if is_due && is_held && !order.is_halt() {
            match latch::control_in(&order.event.cause) {
                // A resume's commands come just before the word that the pool is running.
                Some(id) if !latch::is_spent(&self.store, id)? => {
                    self.latch.await_resume();
                    is_due = false;
                }
                _ => self.latch.doubt(&order.unit),
            }
        }
        let key = self.units.record(order);
        if is_due {
            self.units.settle(key, &holds(self.stop.as_ref(), &self.latch));
        }
        self.save(vec![position])
    }

    fn read_control(&mut self, received: &Received, position: Change) -> Result<(), Error> {
        let Ok(Event::ControlChanged(control)) = received.event.event() else {
            tracing::error!(event = received.event.id, "cannot read who may halt the pool");
            return Ok(());
        };
        let (mut changes, mut is_new) = (vec![position], false);
        if let Some(id) = &control.control_id {
            is_new = !latch::is_spent(&self.store, id.as_str())?;
            changes.push(latch::spend(id));
        }
        self.latch.hear(control, &received.event.cause, is_new);
        changes.push(self.latch.change());
        if self.catching_up.is_some() { self.save(changes) } else { self.settle_all(changes) }
    }

    /// Carries out a halt that someone has published, or says why it does not. One that names only
    /// other gateways' units is theirs to carry out.
    pub(crate) fn halt(&mut self, mut halt: SignedHalt) -> Result<Result<(), String>, Error> {
        if let Err(reason) = halt.verify(&self.pool, &self.latch.keys) {
            return Ok(Err(reason));
        }
        if let Some(units) = &mut halt.units {
            units.retain(|unit| self.units.site.units.contains_key(unit));
            if units.is_empty() {
                return Ok(Ok(()));
            }
        }
        let (id, units) = (halt.id.clone(), halt.units.clone());
        if self.latch.take(halt, latch::is_spent(&self.store, id.as_str())?) {
            let whose = if units.is_some() { "the named units' permits" } else { "every permit" };
            tracing::warn!(halt = id.as_str(), "ending {whose}");
            self.settle_all(vec![self.latch.change()])?;
        }
        let what = if units.is_some() { "a unit that it names" } else { "the pool" };
        let is_in_effect = self.latch.is_in_effect(units.as_ref());
        Ok(is_in_effect.then_some(()).ok_or_else(|| format!("{what} has been resumed since")))
    }

    /// How far a halt has come at those of the `named` units that are its own, or else at every unit.
    pub(crate) fn answer(&self, named: Option<&BTreeSet<Token>>) -> BTreeMap<Token, UnitState> {
        let Some(named) = named else { return self.units.states() };
        let mut states = self.units.own_states();
        states.retain(|unit, _| named.contains(unit));
        states
    }

    pub(crate) fn hear_rejection(&mut self, id: Id) -> Result<(), Error> {
        let spent = latch::spend(&id);
        self.latch.hear_rejection(id);
        self.settle_all(vec![spent, self.latch.change()])
    }

    fn settle_all(&mut self, changes: Vec<Change>) -> Result<(), Error> {
        self.units.settle_all(&holds(self.stop.as_ref(), &self.latch));
        self.save(changes)
    }

    fn save(&mut self, changes: Vec<Change>) -> Result<(), Error> {
        self.units.save(&self.store, &holds(self.stop.as_ref(), &self.latch), changes)
    }
}

fn holds(stop: Option<&Stop>, latch: &Latch) -> impl Fn(&Token) -> Option<Hold> {
    move |unit| stop.map(Stop::hold).or_else(|| latch.hold(unit))
}
