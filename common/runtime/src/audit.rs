//! Checking one pool's journal against its inputs, against its published events, and against what
//! the machine decides when it is handed those inputs again. `docs/audit.md` says what that proves.

mod chain;
mod compare;
mod examine;
mod exhibit;
mod export;
mod gather;
mod report;
mod scratch;

use std::io::BufRead;
use std::path::Path;

use vppflow_client::Connection;
use vppflow_domain::digest::Digest;
use vppflow_domain::id::Token;
use vppflow_state::Machine;

use self::examine::Examiner;
use self::export::{Line, Reader, Writer};
use self::gather::Gatherer;
use crate::Error;

pub use self::report::{Difference, Fault, Finding, Interrupted, KeptHead, Place, Report};

/// What is to be checked.
#[derive(Clone, Copy)]
pub struct Audit<'a> {
    pub machine: &'a dyn Machine,
    pub pool: &'a Token,
    /// Heads that were kept elsewhere. Each must be a link of the chain.
    pub heads: &'a [Digest],
}

impl Audit<'_> {
    /// Audits what the streams and their archive hold now, and with `export` also writes it to that new file.
    /// Workers may be running or not. It computes on the thread that polls it.
    pub async fn of_server(
        self,
        connection: &Connection,
        archive: Option<&str>,
        export: Option<&Path>,
    ) -> Result<Report, Error> {
        let mut export = export.map(|path| Writer::create(path, self.pool)).transpose()?;
        let (mut gatherer, mut examiner) =
            (Gatherer::open(connection, archive, self.pool).await?, Examiner::new(self)?);
        while let Some(exhibit) = gatherer.next().await? {
            export.iter_mut().try_for_each(|export| export.add(&exhibit))?;
            examiner.examine(exhibit)?;
        }
        let (records, waiting) = (examiner.records(), gatherer.waiting());
        if records + waiting == 0 && self.heads.is_empty() {
            return Err(Error::NothingToAudit(self.pool.clone()));
        }
        export.map(|export| export.finish(records, waiting)).transpose()?;
        Ok(examiner.finish(waiting))
    }

    /// Audits an export, with no server. `path` names it in errors.
    pub fn of_export(self, lines: impl BufRead, path: &Path) -> Result<Report, Error> {
        let (mut export, mut examiner) =
            (Reader::open(lines, path, self.pool)?, Examiner::new(self)?);
        let mut end = None;
        while let Some(line) = export.next()? {
            if end.take().is_some() {
                examiner.incomplete("The export goes on after its last line.".into());
            }
            match line {
                Ok(Line::Record(exhibit)) => examiner.examine(exhibit)?,
                Ok(Line::End { records, waiting }) => end = Some((records, waiting)),
                Err(cause) => examiner.pass_over(&cause),
            }
        }
        let found = examiner.records();
        if end == Some((0, 0)) && found == 0 && self.heads.is_empty() {
            return Err(Error::NothingToAudit(self.pool.clone()));
        }
        match end {
            Some((records, _)) if records == found => {}
            Some((records, _)) => examiner.incomplete(format!(
                "The export was written with {records} records, and has {found}."
            )),
            None => examiner.incomplete(format!(
                "The export breaks off after record {found}: its last line is missing."
            )),
        }
        Ok(examiner.finish(end.map_or(0, |(_, waiting)| waiting)))
    }
}

impl std::fmt::Debug for Audit<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Audit").field("pool", &self.pool).finish_non_exhaustive()
    }
}
