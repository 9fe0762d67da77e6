//! The alerts that a webhook has yet to hear of. All that wait go in one message.

use serde_json::Value;
use tokio::time::Instant;

use super::digest::Digest;
use super::{Notice, Outbox, Template};
use crate::Error;
use crate::store::{Change, Store};

const PREFIX: &str = "queue/";
/// The id of the last event that was taken. It alone can be handed out a second time.
const LAST_EVENT: &str = "last-event";
const QUEUE_MOST: usize = 5_000;

#[derive(Debug)]
pub(super) struct Queue {
    template: Template,
    opened: Instant,
    /// They are numbered from 0, and always leave together.
    waiting: Vec<Notice>,
}

fn key(number: usize) -> String {
    format!("{PREFIX}{number:010}")
}

impl Queue {
    pub(super) fn open(store: &Store, template: Template) -> Result<Self, Error> {
        let waiting = store.scan(PREFIX, "", usize::MAX)?.into_iter().map(|(_, notice)| notice);
        Ok(Self { template, opened: Instant::now(), waiting: waiting.collect() })
    }
}

impl Outbox for Queue {
    fn take(&mut self, store: &Store, notice: Notice) -> Result<(), Error> {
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

    fn compose(&mut self, _: &Store) -> Result<Option<Value>, Error> {
        Ok(Digest::of(&self.waiting).map(|digest| self.template.fill(&digest)))
    }

    fn sent(&mut self, store: &Store) -> Result<(), Error> {
        store.write((0..self.waiting.len()).map(|number| Change::remove(key(number))))?;
        self.waiting.clear();
        Ok(())
    }
}
