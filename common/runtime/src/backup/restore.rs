//! Putting a backup in place of the streams. The workers wait meanwhile, and then rebuild their state.

use std::path::Path;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use vppflow_client::wire::names::{CATALOGUE, INPUTS, OUTPUTS};
use vppflow_client::wire::{Link, PATIENCE, RETRY_PAUSE, persist};
use vppflow_client::{Connection, Error as NatsError};

use super::{Backup, MANIFEST, StreamCopy, transfer};
use crate::Error;
use crate::archive::{self, Archive, Files};
use crate::journal::FORMAT;
use crate::nats::streams::{self, RESTORED, RESTORING};
use crate::nats::{buckets, presence};

/// A worker looks every few seconds whether a restore has begun.
const WORKERS_PAUSE_WITHIN: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug)]
pub struct Restore<'a> {
    pub dir: &'a Path,
    /// Where the archive is to be, if not where it was.
    pub archive: Option<&'a str>,
    /// Whether streams that have had inputs may be deleted for it.
    pub replace: bool,
    /// By default, as many as the present streams have, or else as the backup's had.
    pub replicas: Option<u8>,
}

impl Restore<'_> {
    /// Nothing is deleted before the whole backup has been read. After a failure it can be run again.
    pub async fn run(self, connection: &Connection) -> Result<Backup, Error> {
        let backup = self.read().await?;
        let link = Link::open(connection, "vppflow restore").await?;
        streams::limits(&link)?;
        let was_cut_short = streams::is_being_restored(&link).await?;
        let present = self.check_present(&link, was_cut_short).await?;
        let replicas = self.replicas.map(u64::from).or(present);
        let replicas = replicas
            .or(backup.streams.last().and_then(|it| it.config["num_replicas"].as_u64()))
            .unwrap_or(1);
        self.put_archive_in_place(&backup).await?;

        let notice = json!({ "name": RESTORING, "subjects": ["vpp.restoring"], "max_bytes": 1_024, "num_replicas": replicas });
        streams::create(&link, notice).await?;
        let paused = async {
            self.await_workers(&link).await?;
            // A publisher may have been quicker.
            self.check_present(&link, was_cut_short).await
        };
        if let Err(error) = paused.await {
            if !was_cut_short {
                delete(&link, RESTORING).await?;
            }
            return Err(error);
        }
        let buckets = buckets::list(&link).await?;
        for stream in
            [INPUTS, OUTPUTS, CATALOGUE].into_iter().chain(buckets.iter().map(|it| it.name()))
        {
            delete(&link, stream).await?;
        }
        // The inputs are last, so publishers are refused until all is there.
        for copy in &backup.streams {
            transfer::upload(&link, copy, self.dir, replicas).await?;
        }
        let link = &link;
        let read = |name| {
            persist(PATIENCE, move || async move {
                link.stream(name, None).await.map_err(NatsError::unavailable)
            })
        };
        let outputs = read(OUTPUTS).await?;
        let mut config = outputs.config.clone();
        config["metadata"][RESTORED] = link.unique().into();
        streams::update(link, &outputs, config).await?;
        if backup.marker.is_some() {
            let catalogue = read(CATALOGUE).await?;
            Archive::of(link, &catalogue, self.archive)?.note_location(&catalogue).await?;
        }
        delete(link, RESTORING).await?;
        Ok(backup)
    }

    fn cannot(&self, cause: impl Into<String>) -> Error {
        Error::CannotRestore { dir: self.dir.into(), cause: cause.into() }
    }

    async fn read(&self) -> Result<Backup, Error> {
        let unfit = |cause: String| {
            self.cannot(format!("{MANIFEST} cannot be read ({cause}). Name a directory that `vppflow backup` has finished"))
        };
        let json =
            std::fs::read(self.dir.join(MANIFEST)).map_err(|cause| unfit(cause.to_string()))?;
        let manifest: Value =
            serde_json::from_slice(&json).map_err(|cause| unfit(cause.to_string()))?;
        if let Some(found) = manifest["format"].as_u64().filter(|found| *found > FORMAT) {
            return Err(Error::NewerFormat {
                what: self.dir.display().to_string(),
                found,
                known: FORMAT,
            });
        }
        let backup: Backup =
            serde_json::from_value(manifest).map_err(|cause| unfit(cause.to_string()))?;
        for copy in &backup.streams {
            transfer::check(copy, self.dir).await?;
        }
        let files = backup.files_in(self.dir)?;
        for file in backup.archive.iter().filter(|_| backup.has_archive) {
            files.verify(file).await.map_err(|_| {
                let name = &file.name;
                self.cannot(format!("its copy of {name} is missing or damaged. Use another backup"))
            })?;
        }
        Ok(backup)
    }

    /// Gives the replicas of the streams that are there, if any are.
    async fn check_present(&self, link: &Link, was_cut_short: bool) -> Result<Option<u64>, Error> {
        let (inputs, outputs) =
            (streams::find(link, INPUTS).await?, streams::find(link, OUTPUTS).await?);
        let is_used = [&inputs, &outputs].into_iter().flatten().any(|it| it.state.last_seq > 0);
        if is_used && !self.replace && !was_cut_short {
            return Err(self.cannot("the server's streams are in use. Back them up if you can, and then give --replace to lose what they hold"));
        }
        Ok(outputs.as_ref().map(streams::replicas))
    }

    async fn put_archive_in_place(&self, backup: &Backup) -> Result<(), Error> {
        let Some(StreamCopy { config, .. }) = backup.streams.iter().find(|it| it.name == CATALOGUE)
        else {
            return Ok(());
        };
        let files =
            Files::open(self.archive.unwrap_or(archive::location(config)), &backup.streams_id)?;
        if backup.has_archive {
            return backup.copy_archive(&backup.files_in(self.dir)?, &files).await;
        }
        for name in backup.marker.iter().chain(backup.archive.iter().map(|file| &file.name)) {
            if !files.has(name).await? {
                return Err(files.lacks(name));
            }
        }
        Ok(())
    }

    async fn await_workers(&self, link: &Link) -> Result<(), Error> {
        let started = Instant::now();
        loop {
            let running =
                Vec::from_iter(presence::roll_call(link).await?.into_iter().map(|it| it.id));
            if running.is_empty() {
                return Ok(());
            }
            if started.elapsed() > WORKERS_PAUSE_WITHIN {
                return Err(self.cannot(format!(
                    "these workers do not pause: {}. Stop them, and try again",
                    running.join(", ")
                )));
            }
            sleep(RETRY_PAUSE).await;
        }
    }
}

async fn delete(link: &Link, stream: &str) -> Result<(), Error> {
    let call = format!("STREAM.DELETE.{stream}");
    match persist(PATIENCE, || link.api(&call, &Value::Null)).await {
        Ok(IgnoredAny) | Err(NatsError::NoStreams) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
