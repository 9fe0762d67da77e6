//! The checks that the streams are whole and are the ones that the redb was folded from: all of
//! them before a worker starts, and the cheap ones for as long as it runs.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::sync::watch;
use tokio::time::sleep;
use vppflow_client::wire::names::{INPUTS, OUTPUTS};
use vppflow_client::wire::{Link, Lookup, PATIENCE, StreamInfo, persist};

use super::journal_subject;
use super::streams::{self, Streams};
use super::survey::{Survey, survey};
use crate::Error;
use crate::journal::{Mark, Position};
use crate::metrics::{self, Metrics};

const INTERVAL: Duration = Duration::from_secs(5);
/// A leader may be a moment behind the replica that a worker reads, so a fault must be found this
/// many times running, this far apart.
const STRIKES: usize = 3;
const STRIKE_INTERVAL: Duration = Duration::from_secs(1);
/// A stream is reported once it is this full.
const FILLING_PERCENT: u64 = 70;
/// In the metadata of `VPP_IN`: how many lost inputs an operator has accepted.
const INPUTS_LOST: &str = "vppflow.inputs-lost";

/// Says that a stream is filling up, if it is.
pub(crate) fn filling(stream: &StreamInfo) -> Option<String> {
    let most = stream.max_bytes()?;
    let percent = u128::from(stream.state.bytes) * 100 / u128::from(most.max(1));
    (percent >= FILLING_PERCENT.into()).then(|| {
        format!("the stream {} is {percent}% full: raise its max_bytes of {most}, or see to the archive", stream.name())
    })
}

/// Refuses streams that have lost anything which deciding depends on.
pub(crate) async fn check_whole(link: &Link, streams: &Streams) -> Result<(), Error> {
    // Inputs look lost for a moment if they are archived while they are being counted, or are
    // counted on a replica that is still catching up, as after a restore.
    let strikes = if streams::replicas(&streams.inputs) > 1 { 10 * STRIKES } else { STRIKES };
    for _ in (1..strikes).filter(|_| streams.catalogue.is_some()) {
        match count_again(link, streams).await {
            Err(Error::InputsLost { .. }) => tokio::time::sleep(STRIKE_INTERVAL).await,
            checked => return checked,
        }
    }
    count_again(link, streams).await
}

async fn count_again(link: &Link, streams: &Streams) -> Result<(), Error> {
    let surveys =
        try_join_all((0..streams.shards).map(|shard| survey(link, shard, streams.shards))).await?;
    // Both streams only grow. So counts from after the survey are at least what it found,
    let later = Streams::open(link).await?;
    let marks: Vec<Mark> = surveys.iter().map(|survey| survey.mark.clone()).collect();
    check_reach(&later, &marks)?;
    let is_bare = |it: &Survey| it.mark.number == 0 && it.waiting > 0;
    let is_purged = removed(&later.outputs) > later.trimmed;
    if let Some(shard) = surveys.iter().position(is_bare).filter(|_| is_purged) {
        let fault = format!("{OUTPUTS} was purged, and shard {shard} has inputs but no journal");
        return Err(Error::DamagedStreams(fault));
    }
    // and it accounts for every input from before it.
    let found: u64 = surveys.iter().map(|survey| survey.mark.decided + survey.waiting).sum();
    let count = streams.inputs.state.last_seq.saturating_sub(found).min(removed(&streams.inputs));
    let accepted = streams.inputs.config["metadata"][INPUTS_LOST].as_str();
    if count > accepted.and_then(|count| count.parse().ok()).unwrap_or(0) {
        return Err(Error::InputsLost { count });
    }
    Ok(())
}

/// Refuses a redb that was folded from records which the journal does not have.
pub(crate) async fn check_positions(
    link: &Link,
    positions: &[Position],
    dir: &Path,
) -> Result<(), Error> {
    for (shard, position) in (0..).zip(positions).filter(|(_, position)| position.seq > 0) {
        let stored = persist(PATIENCE, || link.get(OUTPUTS, Lookup::At(position.seq))).await?;
        let is_same = match stored {
            Some(it) => it.subject == journal_subject(shard) && Some(it.time) == position.time,
            None => position.seq <= Streams::open(link).await?.trimmed,
        };
        if !is_same {
            let number = position.mark.number;
            let cause = format!("it has record {number} of shard {shard}, and the journal has not");
            return Err(Error::OtherStreams { dir: dir.into(), cause });
        }
    }
    Ok(())
}

/// Watches the streams under a running worker, which has folded up to `marks`. It ends only on a
/// fault that must stop the worker.
pub(crate) async fn oversee(
    link: Link,
    mut checked: Streams,
    marks: watch::Receiver<Vec<Mark>>,
    metrics: Arc<Metrics>,
) -> Error {
    let mut strikes = 0;
    loop {
        for stream in [&checked.inputs, &checked.outputs] {
            let label = ("stream", stream.name());
            metrics::set(&metrics.stream_bytes, label, stream.state.bytes);
            metrics::set(&metrics.stream_max_bytes, label, stream.max_bytes().unwrap_or(u64::MAX));
            if let Some(warning) = filling(stream) {
                tracing::warn!("{warning}");
            }
        }
        sleep(if strikes == 0 { INTERVAL } else { STRIKE_INTERVAL }).await;
        let marks = marks.borrow().clone();
        match check_again(&link, &checked, &marks).await {
            Ok(streams) => (checked, strikes) = (streams, 0),
            Err(Error::Nats(error)) => tracing::warn!(%error, "cannot check the streams"),
            Err(fault) if strikes + 1 == STRIKES || matches!(fault, Error::BeingRestored) => {
                return fault;
            }
            Err(_) => strikes += 1,
        }
    }
}

async fn check_again(link: &Link, before: &Streams, marks: &[Mark]) -> Result<Streams, Error> {
    if streams::is_being_restored(link).await? {
        return Err(Error::BeingRestored);
    }
    let streams = match Streams::open(link).await {
        Ok(streams) if streams.restored != before.restored => return Err(Error::BeingRestored),
        Ok(streams) if streams.id == before.id => streams,
        Ok(_) | Err(Error::Nats(vppflow_client::Error::NoStreams)) => {
            return Err(Error::DamagedStreams("a stream was deleted under this worker".into()));
        }
        Err(error) => return Err(error),
    };
    check_reach(&streams, marks)?;
    if removed(&streams.inputs) != removed(&before.inputs) {
        check_whole(link, &streams).await?;
    }
    Ok(streams)
}

/// Refuses streams that do not reach to each shard's mark.
fn check_reach(streams: &Streams, marks: &[Mark]) -> Result<(), Error> {
    for (shard, Mark { number, cursor, .. }) in (0..).zip(marks) {
        let (records, last) = (streams.records(shard), streams.inputs.state.last_seq);
        // The archive takes all of a shard's records but the last.
        let least = if streams.trimmed > 0 { 1.min(*number) } else { *number };
        let fault = if records < least {
            format!("the journal of shard {shard} has {records} of its {number} records")
        } else if last < *cursor {
            format!("input {cursor} was decided, and {INPUTS} ends at {last}")
        } else {
            continue;
        };
        return Err(Error::DamagedStreams(fault));
    }
    Ok(())
}

const fn removed(stream: &StreamInfo) -> u64 {
    stream.state.last_seq.saturating_sub(stream.state.messages)
}
