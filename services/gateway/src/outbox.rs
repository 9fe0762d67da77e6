//! Telemetry on the disk, until the stream has it. It leaves in the order in which it was made.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;
use vppflow_connector::Error;
use vppflow_connector::db::{Change, ServiceDb};

/// About 100 days of quarter hours, for up to 1,000 resources. Beyond that the oldest is dropped.
const WAITING_MOST: u64 = 10_000;
/// The numbers of the messages that wait.
const WAITING: &str = "telemetry-waiting";

#[derive(Debug)]
pub(crate) struct Outbox {
    store: Arc<ServiceDb>,
    waiting: Mutex<Range<u64>>,
    most: u64,
}

impl Outbox {
    pub(crate) fn open(store: Arc<ServiceDb>) -> Result<Self, Error> {
        let waiting = Mutex::new(store.get(WAITING)?.unwrap_or_default());
        Ok(Self { store, waiting, most: WAITING_MOST })
    }

    pub(crate) fn len(&self) -> u64 {
        let waiting = self.lock();
        waiting.end - waiting.start
    }

    /// Gives how many old messages had to make room.
    pub(crate) fn push(&self, bodies: &[Value]) -> Result<u64, Error> {
        let mut waiting = self.lock();
        let end = waiting.end + bodies.len() as u64;
        let start = waiting.start.max(end.saturating_sub(self.most));
        let added =
            (waiting.end..).zip(bodies).map(|(number, body)| Change::put(key(number), body));
        let dropped = (waiting.start..start).map(|number| Change::remove(key(number)));
        self.store.write(added.chain(dropped).chain([Change::put(WAITING, &(start..end))]))?;
        Ok(start - std::mem::replace(&mut *waiting, start..end).start)
    }

    pub(crate) fn oldest(&self) -> Result<Option<(u64, Value)>, Error> {
        let number = self.lock().start;
        Ok(self.store.get(&key(number))?.map(|body| (number, body)))
    }

    /// Removes that message, unless it has been dropped meanwhile.
    pub(crate) fn remove(&self, number: u64) -> Result<(), Error> {
        let mut waiting = self.lock();
        if waiting.start == number {
            waiting.start += 1;
            self.store.write([Change::remove(key(number)), Change::put(WAITING, &*waiting)])?;
        }
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, Range<u64>> {
        self.waiting.lock().expect("a panic ends the gateway")
    }
}

fn key(number: u64) -> String {
    format!("telemetry/{number:020}")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_newest_are_kept_in_order_across_a_restart() {
        let dir = tempfile::tempdir().unwrap();
        let store = Arc::new(ServiceDb::open(dir.path(), "g").unwrap());
        let outbox = Outbox { most: 3, ..Outbox::open(Arc::clone(&store)).unwrap() };
        assert_eq!(outbox.push(&[json!("a"), json!("b")]).unwrap(), 0);
        let (under_way, _) = outbox.oldest().unwrap().unwrap();
        assert_eq!(outbox.push(&[json!("c"), json!("d")]).unwrap(), 1);
        outbox.remove(under_way).unwrap();

        let outbox = Outbox::open(store).unwrap();
        let sent = std::iter::from_fn(|| {
            let (number, body) = outbox.oldest().unwrap()?;
            outbox.remove(number).unwrap();
            Some(body)
        });
        assert_eq!(Vec::from_iter(sent), ["b", "c", "d"]);
        assert_eq!(outbox.len(), 0);
    }
}
