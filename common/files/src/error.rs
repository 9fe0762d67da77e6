//! Why a file was not read or written.

use std::fmt::{self, Display};
use std::path::Path;

/// How many faults an error lists before it counts the rest.
const MAX_LISTED: usize = 30;

/// One fault or several, each in whole sentences that give the place, the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileError(Faults);

impl FileError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(Faults { listed: vec![message.into()], further: 0 })
    }

    pub(crate) fn at(place: impl Display, message: impl Display) -> Self {
        Self::new(format!("{place}: {message}"))
    }

    /// Both values, or whatever is wrong with either.
    pub(crate) fn both<A, B>(one: Result<A, Self>, other: Result<B, Self>) -> Result<(A, B), Self> {
        let mut faults = Faults::default();
        faults.keep(one).zip(faults.keep(other)).ok_or(Self(faults))
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self::at(path.display(), self)
    }
}

impl Display for FileError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [only] = &self.0.listed[..] {
            return formatter.write_str(only);
        }
        let which = if self.0.further > 0 { ", of which these come first" } else { "" };
        write!(formatter, "There are {} errors{which}:", self.0.count())?;
        self.0.listed.iter().try_for_each(|fault| write!(formatter, "\n  {fault}"))
    }
}

impl std::error::Error for FileError {}

/// The faults of one table, so that its author can correct them all in one go.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Faults {
    listed: Vec<String>,
    further: usize,
}

impl Faults {
    pub fn add(&mut self, FileError(more): FileError) {
        self.further += more.further;
        for fault in more.listed {
            match self.listed.len() {
                _ if self.listed.contains(&fault) => {}
                MAX_LISTED => self.further += 1,
                _ => self.listed.push(fault),
            }
        }
    }

    pub fn count(&self) -> usize {
        self.listed.len() + self.further
    }

    /// The value, or nothing and its faults.
    pub fn keep<T>(&mut self, result: Result<T, FileError>) -> Option<T> {
        result.map_err(|fault| self.add(fault)).ok()
    }

    /// All the values, or all the faults.
    pub fn gather<T>(all: impl Iterator<Item = Result<T, FileError>>) -> Result<Vec<T>, FileError> {
        let mut faults = Self::default();
        let values = all.filter_map(|result| faults.keep(result)).collect();
        faults.check().map(|()| values)
    }

    pub fn check(self) -> Result<(), FileError> {
        if self.listed.is_empty() { Ok(()) } else { Err(FileError(self)) }
    }
}
