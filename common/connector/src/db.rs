//! A connector's redb: labels, and records in JSON. Each write is on the disk when it returns.

use std::path::{Path, PathBuf};

use redb::{Database, DatabaseError, ReadableDatabase, ReadableTable, TableDefinition};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

/// The version of the table, and of every record that a connector keeps in it.
const FORMAT: &str = "1";
const PAGE_CACHE_BYTES: usize = 8 << 20;
const RECORDS: TableDefinition<&str, &[u8]> = TableDefinition::new("records");

/// A key, and its new record or `None` to remove it.
#[derive(Debug)]
pub struct Change(String, Option<Vec<u8>>);

impl Change {
    pub fn put(key: impl Into<String>, record: &impl Serialize) -> Self {
        Self(key.into(), Some(serde_json::to_vec(record).expect("records have text keys")))
    }

    pub const fn remove(key: String) -> Self {
        Self(key, None)
    }
}

#[derive(Debug)]
pub struct ServiceDb {
    path: PathBuf,
    database: Database,
}

impl ServiceDb {
    pub fn open(dir: &Path, name: &str) -> Result<Self, Error> {
        let path = dir.join(format!("{name}.redb"));
        let failed = |cause: String| Error::Storage { path: path.clone(), cause };
        std::fs::create_dir_all(dir).map_err(|cause| failed(cause.to_string()))?;
        let mut builder = Database::builder();
        builder.set_cache_size(PAGE_CACHE_BYTES).set_check_integrity_on_open(true);
        let store = match builder.create(&path) {
            Ok(database) => Self { path, database },
            Err(DatabaseError::DatabaseAlreadyOpen) => return Err(Error::InUse(path)),
            Err(cause) => return Err(failed(cause.to_string())),
        };
        // A table cannot be read before its first write.
        store.write([])?;
        store.require("format", FORMAT, "Run the release that wrote it.")?;
        Ok(store)
    }

    pub fn label(&self, label: &str) -> Result<Option<String>, Error> {
        self.get(&format!("label/{label}"))
    }

    /// Gives a new store that label, and refuses an old one that has another.
    pub fn require(
        &self,
        label: &'static str,
        wanted: &str,
        remedy: &'static str,
    ) -> Result<(), Error> {
        match self.label(label)? {
            None => self.write([Change::put(format!("label/{label}"), &wanted)]),
            Some(found) if found == wanted => Ok(()),
            Some(found) => {
                let (path, wanted) = (self.path.clone(), wanted.to_owned());
                Err(Error::MadeForOther { path, label, found, wanted, remedy })
            }
        }
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Error> {
        self.guarded(|| {
            let records = self.database.begin_read()?.open_table(RECORDS)?;
            let record = records.get(key)?;
            Ok(record.map(|json| serde_json::from_slice(json.value())).transpose()?)
        })
    }

    /// The first `most` records whose keys have that prefix and follow `after`, in key order.
    pub fn scan<T: DeserializeOwned>(
        &self,
        prefix: &str,
        after: &str,
        most: usize,
    ) -> Result<Vec<(String, T)>, Error> {
        self.guarded(|| {
            let records = self.database.begin_read()?.open_table(RECORDS)?;
            let mut found = Vec::new();
            for entry in records.range(prefix.max(after)..)? {
                let (key, json) = entry?;
                if found.len() == most || !key.value().starts_with(prefix) {
                    break;
                }
                if key.value() != after {
                    found.push((key.value().to_owned(), serde_json::from_slice(json.value())?));
                }
            }
            Ok(found)
        })
    }

    pub fn write(&self, changes: impl IntoIterator<Item = Change>) -> Result<(), Error> {
        self.guarded(|| {
            let transaction = self.database.begin_write()?;
            let mut records = transaction.open_table(RECORDS)?;
            for Change(key, record) in changes {
                match record {
                    Some(json) => drop(records.insert(key.as_str(), json.as_slice())?),
                    None => drop(records.remove(key.as_str())?),
                }
            }
            drop(records);
            Ok(transaction.commit()?)
        })
    }

    fn guarded<T>(
        &self,
        work: impl FnOnce() -> Result<T, Box<dyn std::error::Error>>,
    ) -> Result<T, Error> {
        work().map_err(|cause| Error::Storage { path: self.path.clone(), cause: cause.to_string() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_format_or_a_second_process_is_refused() {
        let dir = tempfile::tempdir().unwrap();
        let store = ServiceDb::open(dir.path(), "s").unwrap();
        assert!(matches!(ServiceDb::open(dir.path(), "s"), Err(Error::InUse(_))));
        store.write([Change::put("label/format", &"2")]).unwrap();
        drop(store);
        let refusal = ServiceDb::open(dir.path(), "s").unwrap_err().to_string();
        assert!(refusal.contains("the format 2, not 1"), "{refusal}");
    }

    #[test]
    fn a_scan_pages_through_its_prefix_alone() {
        let dir = tempfile::tempdir().unwrap();
        let store = ServiceDb::open(dir.path(), "s").unwrap();
        store.write([1, 2, 3].map(|n| Change::put(format!("a/{n}"), &n))).unwrap();
        let page = |after| store.scan::<u8>("a/", after, 2).unwrap();
        assert_eq!(page(""), [("a/1".into(), 1), ("a/2".into(), 2)]);
        assert_eq!(page("a/2"), [("a/3".into(), 3)]);
    }
}
