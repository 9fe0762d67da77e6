//! Why a file was not read or written.

use std::fmt::Display;
use std::path::Path;

/// Whole sentences that give the place, the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct FileError(String);

impl FileError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    pub(crate) fn at(place: impl Display, message: impl Display) -> Self {
        Self(format!("{place}: {message}"))
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self::at(path.display(), self)
    }
}
