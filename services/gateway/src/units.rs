//! Every unit's days, and the tasks that bring the units and the pool up to date with them.
//!
//! The commands of other gateways' units are kept too, so that a unit which is added to the file
//! gets the command that it is already under, and so that a halt can name those that are missing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tokio::sync::mpsc::Sender;
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet};
use vppflow_client::{Client, UnitState};
use vppflow_domain::id::Token;
use vppflow_domain::input::{Failure, Receipt};
use vppflow_domain::time::{Date, Timestamp};

use crate::courier::{Courier, Progress, TaskReport};
use crate::held::{Held, Hold};
use crate::intervals::Intervals;
use crate::order::Order;
use crate::{Site, Undelivered, now};
use vppflow_connector::Error;
use vppflow_connector::db::{Change, ServiceDb};

const PREFIX: &str = "command/";

pub(crate) type Key = (Token, Date);
/// Says why a unit may not have a permit, if it may not.
pub(crate) type Holds<'a> = &'a dyn Fn(&Token) -> Option<Hold>;

/// Nothing here is stored or sent until [`save`](Self::save), which does so in that order.
#[derive(Debug)]
pub(crate) struct Units {
    pub(crate) site: Site,
    pub(crate) intervals: watch::Sender<Intervals>,
    days: BTreeMap<Key, UnitDay>,
    changed: BTreeSet<Key>,
    /// Those whose tasks may no longer be the right ones.
    dirty: BTreeSet<Key>,
    /// It has one once it has read all that the pool has said. Until then it only ends permits.
    client: Option<Client>,
    /// Whether the next save lets the devices follow their permits.
    pub(crate) is_to_play: bool,
    tasks: JoinSet<()>,
    news: Sender<TaskReport>,
}

#[derive(Debug)]
struct UnitDay {
    held: Held,
    /// The revision that its device has been shown since the gateway started.
    loaded: Option<u32>,
    delivery: Option<Delivery>,
    report: Option<(Receipt, Task)>,
}

#[derive(Debug)]
struct Delivery {
    revision: u32,
    failures: u32,
    last: Option<Failure>,
    /// The failure that the pool is told of.
    reportable: Option<Failure>,
    is_refused: bool,
    _task: Task,
}

/// Dropping it cuts off even a request under way.
#[derive(Debug)]
struct Task(AbortHandle);

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Units {
    pub(crate) fn load(
        store: &ServiceDb,
        site: Site,
        news: Sender<TaskReport>,
    ) -> Result<Self, Error> {
        let stored = store.scan::<Held>(PREFIX, "", usize::MAX)?.into_iter();
        let days = stored.map(|(_, held)| (key_of(&held.given), UnitDay::new(held))).collect();
        let (changed, dirty, intervals, tasks) = Default::default();
        let units = Self {
            site,
            intervals,
            days,
            changed,
            dirty,
            client: None,
            is_to_play: false,
            tasks,
            news,
        };
        units.days.values().for_each(|day| units.learn_intervals(day.held.latest()));
        Ok(units)
    }

    /// Begins to poll the devices, and to listen to the broker.
    pub(crate) fn connect(&mut self) {
        for task in self.site.take_tasks() {
            self.tasks.spawn(task);
        }
    }

    fn learn_intervals(&self, order: &Order) {
        if !order.is_halt() {
            let learnt = Intervals::new(order.interval_minutes, order.permit.not_after());
            self.intervals.send_if_modified(|known| std::mem::replace(known, learnt) != learnt);
        }
    }

    pub(crate) fn go_online(&mut self, client: Client) {
        self.client = Some(client);
    }

    pub(crate) fn record(&mut self, order: Order) -> Key {
        let key = key_of(&order);
        self.learn_intervals(&order);
        match self.days.get_mut(&key) {
            Some(day) => day.held.record(order),
            None => drop(self.days.insert(key.clone(), UnitDay::new(Held::new(order)))),
        }
        self.changed.insert(key.clone());
        key
    }

    /// Works out what the unit is to be given on that day.
    pub(crate) fn settle(&mut self, key: Key, holds: Holds<'_>) {
        let Some(UnitDay { held, .. }) = self.days.get_mut(&key) else { return };
        let hold = holds(&key.0).filter(|_| self.site.units.contains_key(&key.0));
        let (hold, now) = (hold.as_ref(), now());
        let has_advanced = self.client.is_some() && held.advance(hold, now);
        if hold.is_some_and(|hold| held.end(hold, now)) || has_advanced {
            self.changed.insert(key.clone());
        }
        self.dirty.insert(key);
    }

    pub(crate) fn settle_all(&mut self, holds: Holds<'_>) {
        for key in Vec::from_iter(self.days.keys().cloned()) {
            self.settle(key, holds);
        }
    }

    pub(crate) fn hear(&mut self, TaskReport { unit, date, progress }: TaskReport) {
        let key = (unit, date);
        let Some(UnitDay { held, delivery, report, .. }) = self.days.get_mut(&key) else { return };
        match progress {
            Progress::Attempted { revision, .. } if revision != held.given.revision() => return,
            Progress::Attempted { outcome: Ok(()), .. } => held.delivered = true,
            Progress::Attempted { outcome: Err(undelivered), .. } => {
                let attempts = self.site.attempts.get();
                delivery.iter_mut().for_each(|it| it.fail(&undelivered, attempts));
                self.dirty.insert(key);
                return;
            }
            Progress::Reported(receipt) => {
                let Some((receipt, _)) = report.take_if(|(sent, _)| *sent == receipt) else {
                    return;
                };
                held.reported = Some(receipt);
            }
        }
        self.changed.insert(key.clone());
        self.dirty.insert(key);
    }

    /// Answers a command that no unit may be given.
    pub(crate) fn refuse(&mut self, order: &Order, failure: Failure) {
        if let Some(client) = self.client.clone()
            && self.site.units.contains_key(&order.unit)
        {
            let courier = self.courier(key_of(order), order.day_ends());
            self.tasks.spawn(courier.report(client, order.receipt(Some(failure))));
        }
    }

    /// Removes the dates for which no command is taken any more.
    pub(crate) fn forget_past_days(&mut self) {
        let past = self.days.extract_if(.., |(_, date), _| date.ends_everywhere() <= now());
        self.changed.extend(past.map(|(key, _)| key));
    }

    /// Stores what has changed, together with `more`, and then starts the tasks that it calls for.
    pub(crate) fn save(
        &mut self,
        store: &ServiceDb,
        holds: Holds<'_>,
        mut more: Vec<Change>,
    ) -> Result<(), Error> {
        more.extend(std::mem::take(&mut self.changed).into_iter().map(|key| {
            let name = format!("{PREFIX}{}/{}", key.1, key.0);
            match self.days.get(&key) {
                Some(day) => Change::put(name, &day.held),
                None => Change::remove(name),
            }
        }));
        if !more.is_empty() {
            store.write(more)?;
        }
        let dirty = std::mem::take(&mut self.dirty);
        dirty.iter().for_each(|key| self.show_device(key));
        if std::mem::take(&mut self.is_to_play) {
            self.site.units.values().for_each(|device| device.play());
        }
        dirty.into_iter().for_each(|key| self.start_tasks(key, holds));
        while let Some(ended) = self.tasks.try_join_next() {
            if let Err(Ok(panic)) = ended.map_err(|error| error.try_into_panic()) {
                std::panic::resume_unwind(panic);
            }
        }
        Ok(())
    }

    fn show_device(&mut self, key: &Key) {
        if let (Some(device), Some(day)) = (self.site.units.get(&key.0), self.days.get_mut(key)) {
            let revision = day.held.given.revision();
            if day.loaded.replace(revision) != Some(revision) {
                device.load(&day.held.given);
            }
        }
    }

    fn start_tasks(&mut self, key: Key, holds: Holds<'_>) {
        let (Some(device), now) = (self.site.units.get(&key.0).cloned(), now()) else { return };
        let Some(mut day) = self.days.remove(&key) else { return };
        let (held, revision, hold) = (&day.held, day.held.given.revision(), holds(&key.0));
        day.delivery.take_if(|delivery| delivery.revision != revision);
        let may_go = !held.given.runs(now) || (self.client.is_some() && hold.is_none());
        if day.delivery.is_none() && !held.delivered && may_go {
            let courier = self.courier(key.clone(), held.day_ends);
            let task = courier.deliver(Arc::clone(&device), held.given.clone());
            day.delivery = Some(Delivery::new(revision, Task(self.tasks.spawn(task))));
        }

        let failure = day.delivery.as_ref().and_then(|delivery| delivery.reportable.as_ref());
        let due = held.receipt(hold.as_ref(), failure, now);
        let due = due.filter(|due| held.reported.as_ref() != Some(due) && now < held.day_ends);
        day.report.take_if(|(sent, _)| Some(&*sent) != due.as_ref());
        if let (None, Some(receipt), Some(client)) = (&day.report, due, self.client.clone()) {
            let task = self.courier(key.clone(), held.day_ends).report(client, receipt.clone());
            day.report = Some((receipt, Task(self.tasks.spawn(task))));
        }
        self.days.insert(key, day);
    }

    fn courier(&self, (unit, date): Key, day_ends: Timestamp) -> Courier {
        Courier { pool: self.site.pool.clone(), unit, date, day_ends, news: self.news.clone() }
    }

    /// How far a halt has come at each of its own units.
    pub(crate) fn own_states(&self) -> BTreeMap<Token, UnitState> {
        let mut states = self.states();
        states.retain(|unit, _| self.site.units.contains_key(unit));
        states
    }

    /// The same for every unit that it knows of.
    pub(crate) fn states(&self) -> BTreeMap<Token, UnitState> {
        let (own, now) = (&self.site.units, now());
        let mut states: BTreeMap<_, _> =
            own.keys().map(|unit| (unit.clone(), UnitState::NoPermit)).collect();
        for ((unit, _), day) in self.days.iter().filter(|(_, day)| now < day.held.day_ends) {
            let state = match (own.contains_key(unit), day.held.latest().is_halt()) {
                (true, _) => day.state(now),
                (false, true) => UnitState::NoReceipt,
                (false, false) => UnitState::NoGateway,
            };
            let other_days = states.remove(unit).unwrap_or(UnitState::NoPermit);
            states.insert(unit.clone(), state.and(other_days));
        }
        states
    }

    /// Whether a halt is on its way to a unit.
    pub(crate) fn is_halting(&self) -> bool {
        let is_open =
            |held: &Held| !held.delivered && held.given.is_halt() && now() < held.day_ends;
        self.days.values().any(|day| day.delivery.is_some() && is_open(&day.held))
    }
}

impl UnitDay {
    const fn new(held: Held) -> Self {
        Self { held, loaded: None, delivery: None, report: None }
    }

    fn state(&self, now: Timestamp) -> UnitState {
        match self.delivery.as_ref().and_then(|delivery| delivery.last.as_ref()) {
            _ if self.held.is_halted(now) => UnitState::Ended,
            Some(failure) => UnitState::Failing { message: failure.message.clone() },
            None => UnitState::Waiting,
        }
    }
}

impl Delivery {
    const fn new(revision: u32, task: Task) -> Self {
        let (last, reportable) = (None, None);
        Self { revision, failures: 0, last, reportable, is_refused: false, _task: task }
    }

    /// The pool hears of silence after `attempts`, and of a unit's own no, which says more, at once.
    fn fail(&mut self, undelivered: &Undelivered, attempts: u32) {
        self.failures = self.failures.saturating_add(1);
        self.last = Some(undelivered.failure());
        let is_refusal = matches!(undelivered, Undelivered::Refused(_));
        if !self.is_refused && (is_refusal || self.failures == attempts) {
            (self.reportable, self.is_refused) = (self.last.clone(), is_refusal);
        }
    }
}

fn key_of(order: &Order) -> Key {
    (order.unit.clone(), order.date)
}
