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

    /// Both values, or whatever is wrong with either.
    pub(crate) fn both<A, B>(one: Result<A, Self>, other: Result<B, Self>) -> Result<(A, B), Self> {
        match (one, other) {
            (Err(one), Err(other)) if one != other => Err(Self(format!("{one}\n  {other}"))),
            (one, other) => Ok((one?, other?)),
        }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self::at(path.display(), self)
    }
}

/// The faults of one table, so that its author can correct them all in one go.
#[derive(Debug, Default)]
pub struct Faults {
    listed: Vec<FileError>,
    further: usize,
}

impl Faults {
    const MAX_LISTED: usize = 30;

    pub fn add(&mut self, fault: FileError) {
        match self.listed.len() {
            Self::MAX_LISTED => self.further += 1,
            _ => self.listed.push(fault),
        }
    }

    pub fn count(&self) -> usize {
        self.listed.len() + self.further
    }

    /// The value, or nothing and one more fault.
    pub fn keep<T>(&mut self, result: Result<T, FileError>) -> Option<T> {
        result.map_err(|fault| self.add(fault)).ok()
    }

    /// All the values, or all the faults.
    pub fn gather<T>(all: impl Iterator<Item = Result<T, FileError>>) -> Result<Vec<T>, FileError> {
        let mut faults = Self::default();
        let values = all.filter_map(|result| faults.keep(result)).collect();
        faults.check().map(|()| values)
    }

    pub fn check(mut self) -> Result<(), FileError> {
        if self.listed.len() < 2 {
            return self.listed.pop().map_or(Ok(()), Err);
        }
        let count = self.count();
        let which = if self.further > 0 { ", of which these come first" } else { "" };
        let lines: String = self.listed.iter().map(|fault| format!("\n  {fault}")).collect();
        Err(FileError(format!("There are {count} errors{which}:{lines}")))
    }
}
