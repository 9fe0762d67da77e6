//! The archive: compressed files in a directory or an S3 store, and their catalogue in a stream.
//!
//! The catalogue alone says what counts as archived. It goes back with the streams when those are
//! restored, and a file's name has its digest, so files of a forgotten future do no harm.
//! `docs/protocols.md` gives the steps, and why each may be cut short.

mod archiver;
mod buckets;
mod catalogue;
mod chunk;
mod consumers;
mod files;
mod removal;
mod replay;
mod snapshots;
#[cfg(test)]
mod tests;
mod trim;

use serde_json::{Value, json};
use vppflow_client::wire::names::{CATALOGUE, INPUTS, OUTPUTS};
use vppflow_client::wire::{Link, StreamInfo};

pub(crate) use self::archiver::Archiver;
pub(crate) use self::catalogue::Chunk;
pub(crate) use self::consumers::consumers_behind;
pub(crate) use self::files::{Files, StoredFile};
pub(crate) use self::replay::{Records, Replay};
pub(crate) use self::snapshots::Snapshots;
use crate::Error;
use crate::nats::streams::{self, ID, Streams};

/// In the catalogue's metadata: where the archive was last said to be, and the name of a file that
/// tells it from any other place.
const LOCATION: &str = "vppflow.archive";
const MARKER: &str = "vppflow.marker";
/// An entry has about 300 bytes.
const CATALOGUE_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Archive {
    link: Link,
    pub(crate) files: Files,
    marker: String,
}

/// Where the catalogue's settings say that its archive is.
pub(crate) fn location(config: &Value) -> &str {
    config["metadata"][LOCATION].as_str().unwrap_or_default()
}

impl Archive {
    /// The streams' archive, if they have one. `named` is where it is from here, if not where they say.
    pub(crate) async fn find(link: &Link, named: Option<&str>) -> Result<Option<Self>, Error> {
        let catalogue = streams::find(link, CATALOGUE).await?;
        catalogue.map(|catalogue| Self::of(link, &catalogue, named)).transpose()
    }

    pub(crate) fn of(
        link: &Link,
        catalogue: &StreamInfo,
        named: Option<&str>,
    ) -> Result<Self, Error> {
        let text = |key| catalogue.config["metadata"][key].as_str().unwrap_or_default();
        let files = Files::open(named.unwrap_or(location(&catalogue.config)), text(ID))?;
        Ok(Self { link: link.clone(), files, marker: text(MARKER).into() })
    }

    /// Gives the streams an archive there if they have none, and otherwise checks that it is theirs.
    pub(crate) async fn provide(link: &Link, streams: &Streams, named: &str) -> Result<(), Error> {
        let catalogue = match &streams.catalogue {
            Some(catalogue) => catalogue.clone(),
            None => {
                let (files, marker) =
                    (Files::open(named, &streams.id)?, format!("archive-{}.json", link.unique()));
                files.put_marker(&marker).await?;
                let stream = json!({
                    "name": CATALOGUE,
                    "subjects": ["vpp.archive.>"],
                    "storage": "file",
                    "discard": "new",
                    "allow_rollup_hdrs": true,
                    "max_bytes": CATALOGUE_BYTES,
                    "num_replicas": streams::replicas(&streams.outputs),
                    "metadata": { ID: streams.id, LOCATION: files.location(), MARKER: marker },
                });
                streams::create(link, stream).await?
            }
        };
        let archive = Self::of(link, &catalogue, Some(named))?;
        archive.check().await?;
        archive.note_location(&catalogue).await
    }

    /// So that commands find it with no flag.
    pub(crate) async fn note_location(&self, catalogue: &StreamInfo) -> Result<(), Error> {
        let mut config = catalogue.config.clone();
        config["metadata"][LOCATION] = self.files.location().into();
        streams::update(&self.link, catalogue, config).await
    }

    /// Refuses a place that the other workers do not write to: each machine's own directory, or a
    /// copy that has fallen behind. Since a file is added only after this, one place has them all.
    pub(crate) async fn check(&self) -> Result<(), Error> {
        if !self.files.has(&self.marker).await? {
            let cause = format!("it is not these streams' archive, since it lacks {}", self.marker);
            let remedy = "Name with --archive the one place that all workers share, \
                          which `vppflow status` shows";
            return Err(self.files.error(cause, remedy));
        }
        for stream in [OUTPUTS, INPUTS] {
            if let Some(Chunk { file, .. }) = Chunk::last(&self.link, stream).await?.value
                && !self.files.has(&file.name).await?
            {
                return Err(self.files.lacks(&file.name));
            }
        }
        Ok(())
    }

    pub(crate) fn marker(&self) -> &str {
        &self.marker
    }
}
