//! What one publisher's tables leave unsaid, as a small TOML file. Users write them too.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::text::{self, MIB};
use crate::wording::listed;
use crate::words::Words;
use crate::{FileError, Options};

macro_rules! built_in {
    ($($name:literal)+) => { &[$(($name, include_str!(concat!("../layouts/", $name, ".toml")))),+] };
}

/// The first that recognises a file is the one that is used.
const BUILT_IN: &[(&str, &str)] = built_in!(
    "aemo" "aemo-units" "caiso" "enedis" "entsoe" "esb" "fluvius" "jepx" "nem12" "omie" "omie-pt" "pjm"
);

/// Headings are compared without regard to case, spacing and punctuation.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layout {
    #[serde(skip)]
    pub name: String,
    /// A built-in layout also names the columns of a publisher's other editions.
    #[serde(skip)]
    pub is_built_in: bool,
    /// A sentence for the notes.
    pub note: String,
    /// Cells that the top of a sheet has. `|` parts the spellings of one.
    recognise: Vec<String>,
    /// For a table that has none.
    pub headings: Vec<String>,
    /// The columns that give dates and times.
    pub time: Vec<String>,
    /// The columns that tell series apart.
    pub keys: Vec<String>,
    /// The series that are prices, as `--column` would name them.
    pub prices: Vec<String>,
    /// A row is read if it has these values under these headings.
    pub only: BTreeMap<String, String>,
    /// An empty figure is zero in a row that has one of these values under its heading.
    pub zero: BTreeMap<String, String>,
    pub flags: Options,
}

impl Layout {
    /// The built-in layout of that name, or else the one in that file.
    pub fn named(name: &str) -> Result<Self, FileError> {
        if let Some((name, toml)) = BUILT_IN.iter().find(|(known, _)| *known == name) {
            return Self::parse(name, toml);
        }
        let path = Path::new(name);
        if !path.exists() {
            let names = listed(BUILT_IN.iter().map(|(name, _)| name));
            return Err(FileError::new(format!(
                "There is no layout {name:?}. Give --layout a file, or one of {names}."
            )));
        }
        let toml = text::read_bytes(path, MIB).and_then(|bytes| text::decode(&bytes));
        toml.and_then(|toml| Self::parse(name, &toml)).map_err(|error| error.in_file(path))
    }

    /// `tops` are the cells at the top of each sheet.
    pub fn recognising(tops: &[Vec<Words>]) -> Option<Self> {
        let all = BUILT_IN.iter().map(|(name, toml)| Self::parse(name, toml));
        all.map(|layout| layout.expect("the built-in layouts are tested"))
            .find(|layout| tops.iter().any(|top| layout.recognises(top)))
    }

    fn parse(name: &str, toml: &str) -> Result<Self, FileError> {
        let layout = toml::from_str(toml).map_err(|error| {
            let line = toml[..error.span().map_or(0, |span| span.start)].split('\n').count();
            FileError::new(format!("line {line}: This is no layout: {}.", error.message()))
        })?;
        let is_built_in = BUILT_IN.iter().any(|(known, _)| *known == name);
        Ok(Self { name: name.into(), is_built_in, ..layout })
    }

    /// Whether the top of a sheet has the cells that mark this layout, and one of its columns of time.
    pub fn recognises(&self, top: &[Words]) -> bool {
        let has = |cell: &str| {
            let cell = Words::of(cell);
            top.iter().any(|words| words.joined() == cell.joined())
        };
        self.recognise.iter().all(|spellings| spellings.split('|').any(has))
            && (self.time.is_empty() || self.time.iter().any(|name| has(name)))
            || self.recognise.is_empty() && !self.headings.is_empty()
    }

    /// The cells that [`Self::recognises`] looks for.
    pub fn marks(&self) -> String {
        listed(self.recognise.iter().chain(&self.time).map(|cell| format!("{cell:?}")))
    }
}

/// Whether one of a layout's lists names that column.
pub fn lists(names: &[String], column: &str) -> bool {
    names.iter().any(|name| Words::alike(name, column))
}
