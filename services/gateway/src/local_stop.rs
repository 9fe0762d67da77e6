//! Stopping a gateway's units from its own machine, which needs no NATS.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use vppflow_client::UnitState;
use vppflow_domain::id::Token;

use crate::station::{Housekeeping, Station};
use crate::stop_file::{self, Stop};
use crate::{NAME, Site};
use vppflow_connector::Error;
use vppflow_connector::db::ServiceDb;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

type States = BTreeMap<Token, UnitState>;

/// A stop that is on the disk. Any gateway on that directory obeys it until it is lifted.
#[derive(Debug)]
pub struct LocalStop<'a> {
    dir: &'a Path,
    stop: Stop,
}

impl<'a> LocalStop<'a> {
    /// `pool` is the one that the person means, if that is known.
    pub fn place(
        dir: &'a Path,
        pool: Option<&Token>,
        reason: Option<String>,
    ) -> Result<Self, Error> {
        check_directory(dir, pool)?;
        Ok(Self { dir, stop: Stop::place(dir, reason)? })
    }

    /// False if there was none.
    pub fn lift(dir: &Path, pool: Option<&Token>) -> Result<bool, Error> {
        check_directory(dir, pool)?;
        Stop::lift(dir)
    }

    /// Waits until every unit has confirmed, or for `patience`. If no gateway is running, this
    /// ends the permits itself, and only then needs the units' secrets from `site`.
    pub async fn carry_out<E: From<Error>>(
        &self,
        site: impl FnOnce() -> Result<Site, E>,
        patience: Duration,
    ) -> Result<States, E> {
        let deadline = Instant::now() + patience;
        let store = loop {
            let answers = self.stop.answers(self.dir);
            if answers.as_ref().is_some_and(are_confirmed) {
                return Ok(answers.unwrap_or_default());
            }
            match ServiceDb::open(self.dir, NAME) {
                Err(Error::InUse(_)) if Instant::now() < deadline => sleep(POLL_INTERVAL).await,
                Err(Error::InUse(path)) => return Ok(answers.ok_or(Error::StopUnheard(path))?),
                opened => break opened?,
            }
        };
        let (mut housekeeping, news) = Housekeeping::new();
        let mut station = Station::open(Arc::new(store), self.dir, site()?, news)?;
        while !are_confirmed(&station.units.own_states()) && Instant::now() < deadline {
            station.attend(housekeeping.next().await)?;
        }
        Ok(station.units.own_states())
    }
}

fn are_confirmed(units: &States) -> bool {
    units.values().all(UnitState::is_confirmed)
}

/// In a mistyped directory a stop would end no permit, or another pool's, and seem to have worked.
fn check_directory(dir: &Path, pool: Option<&Token>) -> Result<(), Error> {
    if let Some((meant, served)) =
        pool.zip(stop_file::named_pool(dir)).filter(|(one, other)| *one != other)
    {
        let dir = dir.display();
        return Err(Error::Settings(format!(
            "nothing was done: {dir} belongs to a gateway of the pool {served}, not {meant}. Give this gateway's own --dir."
        )));
    }
    let path = dir.join(format!("{NAME}.redb"));
    if path.try_exists().is_ok_and(|exists| !exists) {
        let dir = dir.display();
        return Err(Error::Settings(format!("no gateway has run on {dir}. Give its own --dir.")));
    }
    Ok(())
}
