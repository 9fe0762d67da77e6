//! The files of one set of streams, in a directory or an S3 store. Every read is checked by its digest.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ClientConfigKey, ObjectStore, ObjectStoreExt, RetryConfig};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use tokio::io::{AsyncWrite, AsyncWriteExt};
use vppflow_domain::digest::Digest;

use crate::Error;
use crate::journal::FORMAT;

const S3: &str = "s3://";
/// Whoever calls tries again later, and can say meanwhile what is wrong.
const RETRIES: usize = 3;
const RETRY_TIME: Duration = Duration::from_secs(20);
/// A file is read in parts of this size, and written in parts of about the same.
const PART_BYTES: u64 = 8 << 20;
/// For one part, on a slow line.
const REQUEST_TIME: &str = "5m";

/// A file as the catalogue lists it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredFile {
    pub(crate) name: String,
    pub(crate) digest: Digest,
}

#[derive(Clone, Debug)]
pub(crate) struct Files {
    store: Arc<dyn ObjectStore>,
    root: Path,
    location: String,
}

impl Files {
    /// It touches nothing yet. Each set of streams has a folder of its own, named by their id.
    pub(crate) fn open(location: &str, streams: &str) -> Result<Self, Error> {
        let failed = |cause: &dyn Display| Error::Archive {
            location: location.into(),
            cause: cause.to_string(),
            remedy: "Correct --archive, or for S3 the AWS_ variables",
        };
        let (store, root, location): (Arc<dyn ObjectStore>, _, _) = match location.strip_prefix(S3)
        {
            Some(path) => {
                #[expect(deprecated, reason = "the other provider needs a C++ toolchain")]
                let provider = rustls::crypto::ring::default_provider();
                // It fails only if that is done already.
                _ = provider.install_default();
                let (bucket, prefix) = path.split_once('/').unwrap_or((path, ""));
                let retry = RetryConfig {
                    max_retries: RETRIES,
                    retry_timeout: RETRY_TIME,
                    ..Default::default()
                };
                let builder =
                    AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry);
                let builder = builder
                    .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), REQUEST_TIME);
                (
                    Arc::new(builder.build().map_err(|it| failed(&it))?),
                    Path::parse(prefix),
                    location.into(),
                )
            }
            None if location.contains("://") => {
                return Err(failed(&"it is neither a directory nor s3://BUCKET/PREFIX"));
            }
            None => {
                let mut dir = std::path::PathBuf::new();
                for part in std::path::absolute(location).map_err(|it| failed(&it))?.components() {
                    if part == std::path::Component::ParentDir {
                        _ = dir.pop()
                    } else {
                        dir.push(part)
                    }
                }
                let store = Arc::new(LocalFileSystem::new().with_fsync(true));
                (store, Path::from_absolute_path(&dir), dir.display().to_string())
            }
        };
        Ok(Self { store, root: root.map_err(|it| failed(&it))?.join(streams), location })
    }

    pub(crate) fn location(&self) -> &str {
        &self.location
    }

    /// The store itself has failed.
    pub(crate) fn failed(&self, cause: impl Display) -> Error {
        let remedy = if self.location.starts_with(S3) {
            "Check that the bucket exists, and check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, \
             AWS_ENDPOINT and AWS_ALLOW_HTTP"
        } else {
            "Check that this user can read and write it, and that its disk has room"
        };
        self.error(cause, remedy)
    }

    pub(crate) fn error(&self, cause: impl Display, remedy: &'static str) -> Error {
        Error::Archive { location: self.location.clone(), cause: cause.to_string(), remedy }
    }

    pub(crate) fn lacks(&self, name: &str) -> Error {
        let remedy = "If this is a copy or another place, name with --archive the one that all \
                      workers share. Otherwise copy that file from a backup";
        self.error(format_args!("it lacks {name}"), remedy)
    }

    fn path(&self, name: &str) -> Path {
        name.split('/').fold(self.root.clone(), Path::join)
    }

    pub(crate) async fn has(&self, name: &str) -> Result<bool, Error> {
        match self.store.head(&self.path(name)).await {
            Err(object_store::Error::NotFound { .. }) => Ok(false),
            found => found.map(|_| true).map_err(|cause| self.failed(cause)),
        }
    }

    pub(crate) async fn put(&self, name: &str, bytes: Bytes) -> Result<(), Error> {
        self.store.put(&self.path(name), bytes.into()).await.map(drop).map_err(|it| self.failed(it))
    }

    /// Writes the file by whose name workers know that they all mean the same place.
    pub(crate) async fn put_marker(&self, name: &str) -> Result<(), Error> {
        self.put(name, format!("{{\"format\": {FORMAT}}}\n").into()).await
    }

    /// Writes a file of any size, and reads it back.
    pub(crate) async fn upload(
        &self,
        file: &StoredFile,
        from: &std::path::Path,
    ) -> Result<(), Error> {
        let mut to = BufWriter::new(Arc::clone(&self.store), self.path(&file.name));
        let copy = async {
            tokio::io::copy_buf(
                &mut tokio::io::BufReader::with_capacity(
                    1 << 20,
                    tokio::fs::File::open(from).await?,
                ),
                &mut to,
            )
            .await?;
            to.shutdown().await
        };
        copy.await.map_err(|cause| self.failed(cause))?;
        self.verify(file).await
    }

    /// Copies a file to other files, unless they have it whole.
    pub(crate) async fn copy_to(&self, other: &Self, file: &StoredFile) -> Result<(), Error> {
        if other.verify(file).await.is_ok() {
            return Ok(());
        }
        let mut to = BufWriter::new(Arc::clone(&other.store), other.path(&file.name));
        self.download(file, &mut to).await?;
        to.shutdown().await.map_err(|cause| other.failed(cause))?;
        other.verify(file).await
    }

    pub(crate) async fn verify(&self, file: &StoredFile) -> Result<(), Error> {
        self.download(file, &mut tokio::io::sink()).await
    }

    /// What it has written counts only if it succeeds.
    pub(crate) async fn download(
        &self,
        file: &StoredFile,
        to: &mut (impl AsyncWrite + Unpin),
    ) -> Result<(), Error> {
        let (mut parts, mut hasher) =
            (std::pin::pin!(self.parts(&file.name).await?), Sha256::new());
        while let Some(part) = parts.try_next().await? {
            hasher.update(&part);
            to.write_all(&part).await.map_err(|cause| self.failed(cause))?;
        }
        to.flush().await.map_err(|cause| self.failed(cause))?;
        match Digest::from(hasher) == file.digest {
            true => Ok(()),
            false => Err(self
                .error(format_args!("{} is damaged", file.name), "Copy that file from a backup")),
        }
    }

    async fn parts(
        &self,
        name: &str,
    ) -> Result<impl Stream<Item = Result<Bytes, Error>> + use<'_>, Error> {
        let path = self.path(name);
        let size = match self.store.head(&path).await {
            Err(object_store::Error::NotFound { .. }) => return Err(self.lacks(name)),
            found => found.map_err(|cause| self.failed(cause))?.size,
        };
        let starts = futures_util::stream::iter((0..size).step_by(PART_BYTES as usize));
        Ok(
            starts.then(move |start| {
                let (path, range) = (path.clone(), start..size.min(start + PART_BYTES));
                async move {
                    self.store.get_range(&path, range).await.map_err(|cause| self.failed(cause))
                }
            }),
        )
    }

    pub(crate) async fn delete(&self, name: &str) -> Result<(), Error> {
        match self.store.delete(&self.path(name)).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(cause) => Err(self.failed(cause)),
        }
    }
}
