//! Reading what a stream holds now, to its end and no further.

use std::collections::VecDeque;

use tokio::time::{Instant, sleep};

use super::{Link, Lookup, PATIENCE, RETRY_PAUSE, Reader, Stored, persist};
use crate::Error;

/// The messages on some subjects that were stored when it was opened, in order.
#[derive(Debug)]
pub struct Backlog {
    reader: Reader,
    stream: &'static str,
    ready: VecDeque<Stored>,
    /// The sequence of the last message that it gave, and of the last that it will give.
    given: u64,
    last: u64,
}

impl Backlog {
    pub async fn open(
        link: &Link,
        stream: &'static str,
        subjects: Vec<String>,
        after: u64,
    ) -> Result<Self, Error> {
        let mut last = 0;
        for subject in &subjects {
            let found = persist(PATIENCE, || link.get(stream, Lookup::Last(subject))).await?;
            last = last.max(found.map_or(0, |message| message.seq));
        }
        let reader = Reader::new(link, stream, subjects, after);
        Ok(Self { reader, stream, ready: VecDeque::new(), given: after, last })
    }

    /// The next message, or `None` after the last.
    pub async fn next(&mut self) -> Result<Option<Stored>, Error> {
        let started = Instant::now();
        while self.given < self.last {
            if let Some(message) = self.ready.pop_front() {
                self.given = message.seq;
                return Ok((message.seq <= self.last).then_some(message));
            }
            if started.elapsed() > PATIENCE {
                let (stream, given) = (self.stream, self.given);
                return Err(Error::unavailable(format!("nothing in {stream} follows {given}")));
            }
            match self.reader.read().await {
                Err(error) if error.is_passing() => sleep(RETRY_PAUSE).await,
                messages => self.ready.extend(messages?),
            }
        }
        Ok(None)
    }
}
