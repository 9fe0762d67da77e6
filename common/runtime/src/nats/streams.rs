//! Making the streams, and refusing those on which the promises would not hold.

use std::time::Duration;

use serde_json::{Value, json};
use vppflow_client::Error as NatsError;
use vppflow_client::wire::names::{CATALOGUE, INPUTS, OUTPUTS};
use vppflow_client::wire::{Link, Lookup, PATIENCE, StreamInfo, code, persist};

use super::{JOURNALS, journal_subject, presence};
use crate::journal::{FORMAT, Limits, ShardId};
use crate::{Error, WorkerConfig};

const DEFAULT_SHARDS: u16 = 16;
const DEFAULT_INPUT_BYTES: u64 = 1 << 30;
const DEFAULT_OUTPUT_BYTES: u64 = 4 << 30;

/// The object store writes chunks of 128 KiB.
const PAYLOAD_LEAST: usize = 256 << 10;
/// NATS's default, which every subscriber takes. A larger `max_payload` serves inputs only.
const PAYLOAD_MOST: usize = 1 << 20;
/// Room in a message for its subject and headers.
const ENVELOPE_BYTES: usize = 4 << 10;
/// The server's default bound on an atomic batch.
pub(super) const BATCH_MESSAGES: usize = 1_000;

/// The server drops an input whose `Nats-Msg-Id` any pool has used within this window, while a pool
/// knows its own repeats. So it is the least that the server allows: 0 would mean two minutes.
const DUPLICATE_WINDOW: Duration = Duration::from_millis(100);

pub(crate) const ID: &str = "vppflow.id";
const SHARDS: &str = "vppflow.shards";
const FORMAT_KEY: &str = "vppflow.format";
/// Made up by the last restore.
pub(crate) const RESTORED: &str = "vppflow.restored";
/// A stream that is there only while a restore is under way.
pub(crate) const RESTORING: &str = "VPP_RESTORING";
/// In the catalogue, before a stream's name: the sequence up to which messages may have left it.
pub(crate) const TRIMMED: &str = "vpp.archive.trimmed.";
/// The server that answers adds this to a stream's metadata.
const SERVER_VERSION: &str = "_nats.ver";

/// The two streams, as they were when they were checked.
#[derive(Clone, Debug)]
pub(crate) struct Streams {
    /// Made up when they were created. Both carry it, and so does every worker's redb.
    pub(crate) id: String,
    pub(crate) shards: u16,
    pub(crate) inputs: StreamInfo,
    pub(crate) outputs: StreamInfo,
    /// Empty if they have never been restored.
    pub(crate) restored: String,
    pub(crate) catalogue: Option<StreamInfo>,
    /// Messages of `VPP_OUT` up to this sequence may have left for the archive.
    pub(crate) trimmed: u64,
}

/// Refuses a version before 2.12.8. Up to 2.11 the server ignores a batch's fence, and up to 2.12.7
/// it checks it on the subject before the transform, which no record has.
pub(crate) fn check_version(server: &str, version: &str) -> Result<(), Error> {
    // A candidate's last number, as in 2.12.8-RC.1, is none, and so before any.
    let numbers = version.split('.').take(3).map(|number| number.parse::<u32>().ok());
    if numbers.ge([2, 12, 8].map(Some)) {
        return Ok(());
    }
    Err(Error::ServerTooOld { server: server.into(), version: version.into() })
}

/// What the server takes at once, if it is fit for a worker.
pub(crate) fn limits(link: &Link) -> Result<Limits, Error> {
    check_version("the NATS server", &link.nats().server_info().version)?;
    let bytes = link.nats().max_payload();
    if bytes < PAYLOAD_LEAST {
        return Err(Error::PayloadTooSmall { bytes, least: PAYLOAD_LEAST });
    }
    let message_bytes = bytes.min(PAYLOAD_MOST) - ENVELOPE_BYTES;
    Ok(Limits { message_bytes, batch_messages: BATCH_MESSAGES })
}

impl Streams {
    /// Makes the streams if there are none, and raises their limits to those that were asked for.
    pub(crate) async fn provide(link: &Link, config: &WorkerConfig) -> Result<Self, Error> {
        // VPP_OUT is made first and looked for last, so that no other worker's start can make it
        // seem to be missing.
        let has_inputs = find(link, INPUTS).await?.is_some();
        let outputs = match find(link, OUTPUTS).await? {
            Some(outputs) => outputs,
            None if has_inputs => return Err(missing(OUTPUTS)),
            None => {
                let shards = config.shards.unwrap_or(DEFAULT_SHARDS);
                let bytes = config.output_bytes.unwrap_or(DEFAULT_OUTPUT_BYTES);
                let replicas = config.replicas.unwrap_or(1).into();
                let stream = new_stream(outputs_shape(), &link.unique(), shards, bytes, replicas);
                create(link, stream).await?
            }
        };
        let (id, shards) = identity(OUTPUTS, &outputs)?;
        if let Some(asked) = config.shards.filter(|asked| *asked != shards) {
            let fault = format!("the streams were made with {shards} shards, not {asked}");
            return Err(Error::Settings(fault));
        }
        if !has_inputs && find(link, INPUTS).await?.is_none() {
            if outputs.state.last_seq > 0 {
                return Err(missing(INPUTS));
            }
            let bytes = config.input_bytes.unwrap_or(DEFAULT_INPUT_BYTES);
            let stream = new_stream(inputs_shape(shards), &id, shards, bytes, replicas(&outputs));
            create(link, with_least_window(stream)).await?;
        }
        let streams = Self::open(link).await?;
        refuse_earlier_workers(link, &streams).await?;
        let inputs = raised(&streams.inputs, config.input_bytes, config.replicas);
        update(link, &streams.inputs, in_this_format(with_least_window(inputs))).await?;
        let outputs = raised(&streams.outputs, config.output_bytes, config.replicas);
        update(link, &streams.outputs, in_this_format(outputs)).await?;
        if let Some(catalogue) = &streams.catalogue {
            update(link, catalogue, raised(catalogue, None, config.replicas)).await?;
        }
        Ok(streams)
    }

    /// Reads the streams that there are, with the count of each shard's records.
    pub(crate) async fn open(link: &Link) -> Result<Self, Error> {
        let outputs = persist(PATIENCE, || link.stream(OUTPUTS, Some(JOURNALS))).await?;
        let inputs = persist(PATIENCE, || link.stream(INPUTS, None)).await?;
        // In a cluster or behind a leaf node, that is not the server at the connection's end.
        if let Some(version) = outputs.config["metadata"][SERVER_VERSION].as_str() {
            check_version(&format!("the server that leads {OUTPUTS}"), version)?;
        }
        let (id, shards) = identity(OUTPUTS, &outputs)?;
        if identity(INPUTS, &inputs)?.0 != id {
            return Err(Error::DamagedStreams(format!("{INPUTS} and {OUTPUTS} were made apart")));
        }
        check_shape(INPUTS, &inputs, inputs_shape(shards))?;
        check_shape(OUTPUTS, &outputs, outputs_shape())?;
        let (restored, catalogue) = (restored(&outputs), find(link, CATALOGUE).await?);
        // It is read last, since it is written before anything leaves.
        let trimmed = if catalogue.is_some() { trimmed(link, OUTPUTS).await? } else { 0 };
        Ok(Self { id, shards, inputs, outputs, restored, catalogue, trimmed })
    }

    pub(crate) fn records(&self, shard: ShardId) -> u64 {
        self.outputs.state.subjects.get(&journal_subject(shard)).copied().unwrap_or(0)
    }
}

/// A worker of an earlier format could not read what this one writes. Once the streams have this
/// format, none starts.
async fn refuse_earlier_workers(link: &Link, streams: &Streams) -> Result<(), Error> {
    if streams.outputs.config["metadata"][FORMAT_KEY].as_str() == Some(&FORMAT.to_string()) {
        return Ok(());
    }
    let earlier = presence::roll_call(link).await?.into_iter().filter(|it| it.format < FORMAT);
    let workers = Vec::from_iter(earlier.map(|it| it.id));
    if workers.is_empty() { Ok(()) } else { Err(Error::EarlierWorkers(workers.join(", "))) }
}

fn in_this_format(mut stream: Value) -> Value {
    stream["metadata"][FORMAT_KEY] = FORMAT.to_string().into();
    stream
}

pub(crate) fn restored(outputs: &StreamInfo) -> String {
    outputs.config["metadata"][RESTORED].as_str().unwrap_or_default().into()
}

pub(crate) async fn is_being_restored(link: &Link) -> Result<bool, Error> {
    Ok(find(link, RESTORING).await?.is_some())
}

/// The sequence up to which messages may have left that stream. There must be a catalogue.
pub(crate) async fn trimmed(link: &Link, stream: &str) -> Result<u64, Error> {
    let subject = format!("{TRIMMED}{stream}");
    let entry = persist(PATIENCE, || link.get(CATALOGUE, Lookup::Last(&subject))).await?;
    let read = entry.map_or(Ok(0), |entry| serde_json::from_slice(&entry.body));
    Ok(read.map_err(|cause| NatsError::malformed(subject, cause))?)
}

/// The number of shards, whatever else about the streams has been changed.
pub(crate) async fn shards(link: &Link) -> Result<u16, Error> {
    Ok(identity(OUTPUTS, &persist(PATIENCE, || link.stream(OUTPUTS, None)).await?)?.1)
}

pub(crate) fn replicas(stream: &StreamInfo) -> u64 {
    stream.config["num_replicas"].as_u64().unwrap_or(1)
}

fn inputs_shape(shards: u16) -> Value {
    let partition = format!("{{{{partition({shards},1)}}}}");
    let dest = ["vpp.shard", &partition, "{{wildcard(1)}}", "{{wildcard(2)}}"].join(".");
    shape(json!({
        "name": INPUTS,
        "subjects": ["vpp.in.*.*"],
        "subject_transform": { "src": "vpp.in.*.*", "dest": dest },
    }))
}

/// Events are written under `vpp.commit`, so that subscribers see only those that were stored.
fn outputs_shape() -> Value {
    shape(json!({
        "name": OUTPUTS,
        "subjects": ["vpp.commit.>"],
        "allow_atomic": true,
        "subject_transform": { "src": "vpp.commit.>", "dest": "vpp.>" },
        "republish": { "src": "vpp.out.>", "dest": "vpp.out.>" },
    }))
}

/// Adds the settings under which a stream drops nothing.
fn shape(mut stream: Value) -> Value {
    stream["storage"] = json!("file");
    stream["retention"] = json!("limits");
    stream["discard"] = json!("new");
    stream["max_age"] = json!(0);
    stream["max_msgs_per_subject"] = json!(-1);
    stream
}

fn new_stream(mut shape: Value, id: &str, shards: u16, bytes: u64, replicas: u64) -> Value {
    shape["metadata"] =
        json!({ ID: id, SHARDS: shards.to_string(), FORMAT_KEY: FORMAT.to_string() });
    shape["max_bytes"] = json!(bytes);
    shape["num_replicas"] = json!(replicas);
    shape
}

fn with_least_window(mut inputs: Value) -> Value {
    inputs["duplicate_window"] = json!(DUPLICATE_WINDOW.as_nanos() as u64);
    inputs
}

fn check_shape(stream: &'static str, found: &StreamInfo, shape: Value) -> Result<(), Error> {
    let mut settings = shape.as_object().into_iter().flatten();
    let Some((name, value)) = settings.find(|(name, value)| found.config[name] != **value) else {
        return Ok(());
    };
    let fault = format!("{name} is {}, and must be {value}", found.config[name]);
    Err(Error::UnfitStream { stream, fault })
}

/// The id and the number of shards in a stream's metadata.
fn identity(stream: &'static str, found: &StreamInfo) -> Result<(String, u16), Error> {
    let unfit = |key| Error::UnfitStream { stream, fault: format!("its metadata has no {key}") };
    let text = |key| found.config["metadata"][key].as_str().ok_or_else(|| unfit(key));
    let format = text(FORMAT_KEY)?.parse().map_err(|_| unfit(FORMAT_KEY))?;
    if format > FORMAT {
        let what = format!("the stream {stream}");
        return Err(Error::NewerFormat { what, found: format, known: FORMAT });
    }
    let shards = text(SHARDS)?.parse().ok().filter(|shards| *shards > 0);
    Ok((text(ID)?.to_owned(), shards.ok_or_else(|| unfit(SHARDS))?))
}

fn missing(stream: &str) -> Error {
    Error::DamagedStreams(format!("the stream {stream} is gone, while the other is still there"))
}

pub(crate) async fn find(link: &Link, name: &str) -> Result<Option<StreamInfo>, Error> {
    match persist(PATIENCE, || link.stream(name, None)).await {
        Err(NatsError::NoStreams) => Ok(None),
        found => Ok(Some(found?)),
    }
}

/// Gives the stream, whether this call or another worker's made it.
pub(crate) async fn create(link: &Link, stream: Value) -> Result<StreamInfo, Error> {
    match configure(link, "CREATE", &stream).await {
        Ok(()) | Err(Error::Nats(NatsError::Refused { code: code::STREAM_NAME_IN_USE, .. })) => {}
        Err(error) => return Err(error),
    }
    // In a cluster, the other worker's stream takes a moment to show.
    let name = stream["name"].as_str().unwrap_or_default();
    let read = || async { link.stream(name, None).await.map_err(NatsError::unavailable) };
    Ok(persist(PATIENCE, read).await?)
}

/// Limits only ever go up, so that workers with different settings do not undo each other.
pub(super) fn raised(stream: &StreamInfo, bytes: Option<u64>, replicas: Option<u8>) -> Value {
    let mut raised = stream.config.clone();
    for (name, asked) in [("max_bytes", bytes), ("num_replicas", replicas.map(u64::from))] {
        if raised[name].as_u64().is_some_and(|has| Some(has) < asked) {
            raised[name] = json!(asked);
        }
    }
    raised
}

pub(crate) async fn update(link: &Link, stream: &StreamInfo, config: Value) -> Result<(), Error> {
    if config == stream.config { Ok(()) } else { configure(link, "UPDATE", &config).await }
}

async fn configure(link: &Link, verb: &str, stream: &Value) -> Result<(), Error> {
    let name = stream["name"].as_str().unwrap_or_default();
    let call = format!("STREAM.{verb}.{name}");
    let attempt = || async {
        match link.api::<Value>(&call, stream).await {
            // The servers of a cluster that is starting are not all there yet.
            Err(NatsError::Refused { code: code::NO_SUITABLE_PEERS, description })
                if !description.contains("insufficient") =>
            {
                Err(NatsError::Unavailable(description))
            }
            outcome => outcome,
        }
    };
    match persist(PATIENCE, attempt).await {
        Err(NatsError::Refused { code, description }) if code::NO_ROOM.contains(&code) => {
            let number = |key: &str| stream[key].as_u64().unwrap_or_default();
            let (bytes, replicas) = (number("max_bytes"), number("num_replicas"));
            Err(Error::NoRoom { stream: name.into(), bytes, replicas, cause: description })
        }
        outcome => Ok(outcome.map(drop)?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        for version in ["2.9.25", "2.11.17", "2.12.0", "2.12.7", "2.12.8-RC.1", "unknown"] {
            assert!(check_version("", version).is_err(), "{version}");
        }
        for version in ["2.12.8", "2.12.10", "2.14.0-RC.1", "2.100.0", "3.0.0"] {
            assert!(check_version("", version).is_ok(), "{version}");
        }
    }
}
