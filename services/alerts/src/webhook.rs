//! The alerts that a webhook has yet to hear of. All that wait go in one message.

use serde_json::Value;
use tokio::time::Instant;
use vppflow_domain::event::AlertState;

use crate::digest::AlertBatch;
use crate::{Notice, Outbox, PublicUrl, Template};
use vppflow_connector::Error;
use vppflow_connector::db::{Change, ServiceDb};

const PREFIX: &str = "queue/";
/// What was firing when a new forwarder read the history, until that is queued.
const FIRING: &str = "firing/";
/// The id of the last event that was taken. It alone can be handed out a second time.
const LAST_EVENT: &str = "last-event";
const QUEUE_MOST: usize = 5_000;

#[derive(Debug)]
pub(crate) struct Queue {
    template: Template,
    console: Option<PublicUrl>,
    opened: Instant,
    /// They are numbered from 0, and always leave together.
    waiting: Vec<Notice>,
}

fn key(number: usize) -> String {
    format!("{PREFIX}{number:010}")
}

/// Takes an alert from before the forwarder's time, which is news only if it is still firing.
pub(crate) fn recall(store: &ServiceDb, notice: &Notice) -> Result<(), Error> {
    let key = format!("{FIRING}{}", notice.key);
    let is_firing = notice.state == AlertState::Firing;
    store.write([if is_firing { Change::put(key, notice) } else { Change::remove(key) }])
}

impl Queue {
    /// What was recalled joins the queue.
    pub(crate) fn open(
        store: &ServiceDb,
        template: Template,
        console: Option<PublicUrl>,
    ) -> Result<Self, Error> {
        let queued = store.scan(PREFIX, "", usize::MAX)?.into_iter().map(|(_, notice)| notice);
        let (mut waiting, mut changes) = (Vec::from_iter(queued), Vec::new());
        let mut firing = store.scan::<Notice>(FIRING, "", usize::MAX)?;
        firing.sort_by_key(|(_, notice)| notice.time);
        for (recalled, notice) in firing {
            changes.extend([Change::remove(recalled), Change::put(key(waiting.len()), &notice)]);
            waiting.push(notice);
        }
        store.write(changes)?;
        Ok(Self { template, console, opened: Instant::now(), waiting })
    }
}

impl Outbox for Queue {
    fn take(&mut self, store: &ServiceDb, notice: Notice) -> Result<(), Error> {
        if store.get::<String>(LAST_EVENT)?.as_ref() != Some(&notice.event_id) {
            let queued = Change::put(key(self.waiting.len()), &notice);
            store.write([queued, Change::put(LAST_EVENT, &notice.event_id)])?;
            self.waiting.push(notice);
        }
        Ok(())
    }

    fn has_room(&self) -> bool {
        self.waiting.len() < QUEUE_MOST
    }

    fn due(&self) -> Option<Instant> {
        (!self.waiting.is_empty()).then_some(self.opened)
    }

    fn compose(&mut self, _: &ServiceDb) -> Result<Option<Value>, Error> {
        Ok(AlertBatch::of(&self.waiting, self.console.as_ref())
            .map(|digest| self.template.fill(&digest)))
    }

    fn sent(&mut self, store: &ServiceDb) -> Result<(), Error> {
        store.write((0..self.waiting.len()).map(|number| Change::remove(key(number))))?;
        self.waiting.clear();
        Ok(())
    }
}
