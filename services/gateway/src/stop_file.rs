//! The files in a gateway's directory by which a person at its machine stops its units.
//!
//! A running gateway has its redb locked, and a stop must outlast any process, so it is a file.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use vppflow_client::UnitState;
use vppflow_domain::id::Token;
use vppflow_domain::input::Failure;

use crate::held::Hold;
use vppflow_connector::Error;
use vppflow_connector::feed::nonce;

/// The units are stopped for as long as this is there, whatever it holds.
const STOP: &str = "local-stop.json";
/// Where the gateway says how far the stop has come.
const ANSWERS: &str = "local-stop-answers.json";
/// Where it says which pool it serves.
const POOL: &str = "pool.json";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stop {
    id: String,
    reason: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Answers {
    id: String,
    units: BTreeMap<Token, UnitState>,
}

impl Stop {
    pub(crate) fn place(dir: &Path, reason: Option<String>) -> Result<Self, Error> {
        let stop = Self { id: nonce(), reason };
        replace(dir, STOP, &stop)?;
        sync(dir)?;
        Ok(stop)
    }

    /// False if there was none.
    pub(crate) fn lift(dir: &Path) -> Result<bool, Error> {
        drop(fs::remove_file(dir.join(ANSWERS)));
        match fs::remove_file(dir.join(STOP)) {
            Ok(()) => sync(dir).map(|()| true),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(false),
            Err(cause) => Err(unusable(dir.join(STOP), &cause)),
        }
    }

    pub(crate) fn find(dir: &Path) -> Option<Self> {
        let path = dir.join(STOP);
        // Unlike reading, this works for a process that has run out of descriptors.
        if path.try_exists().is_ok_and(|exists| !exists) {
            return None;
        }
        Some(read(&path).unwrap_or_default())
    }

    pub(crate) fn hold(&self) -> Hold {
        let reason = self.reason.as_deref().unwrap_or("no reason given");
        let message = format!(
            "it was stopped at its gateway's machine ({reason}). Lift that there, with `vppflow \
             local-stop --lift`."
        );
        let refusal = Some(Failure::new("stopped_locally", message));
        Hold { cause: format!("local_stop/{}", self.id), refusal }
    }

    pub(crate) fn answer(
        &self,
        dir: &Path,
        units: BTreeMap<Token, UnitState>,
    ) -> Result<(), Error> {
        replace(dir, ANSWERS, &Answers { id: self.id.clone(), units })
    }

    pub(crate) fn answers(&self, dir: &Path) -> Option<BTreeMap<Token, UnitState>> {
        let answers: Answers = read(&dir.join(ANSWERS))?;
        (answers.id == self.id).then_some(answers.units)
    }
}

pub(crate) fn name_pool(dir: &Path, pool: &Token) -> Result<(), Error> {
    if named_pool(dir).as_ref() == Some(pool) { Ok(()) } else { replace(dir, POOL, pool) }
}

pub(crate) fn named_pool(dir: &Path) -> Option<Token> {
    read(&dir.join(POOL))
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// Whoever reads it sees the old file or the new one, whole.
fn replace(dir: &Path, name: &str, content: &impl Serialize) -> Result<(), Error> {
    let (path, draft) = (dir.join(name), dir.join(format!("{name}.{}", nonce())));
    let json = serde_json::to_vec(content).expect("it has text keys");
    let written = File::create(&draft).and_then(|mut file| file.write_all(&json));
    written.and_then(|()| fs::rename(&draft, &path)).map_err(|cause| {
        drop(fs::remove_file(&draft));
        unusable(path, &cause)
    })
}

fn sync(dir: &Path) -> Result<(), Error> {
    File::open(dir).and_then(|it| it.sync_all()).map_err(|cause| unusable(dir.into(), &cause))
}

fn unusable(path: PathBuf, cause: &io::Error) -> Error {
    Error::Storage { path, cause: cause.to_string() }
}
