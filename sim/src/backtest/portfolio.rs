//! The resources, connections and contracts to trade with.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::input::{Contract, FleetChange};
use vppflow_domain::kind::Kind;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::resource::ResourceKind;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Figure, Mw};
use vppflow_files::message::{self, Stamp};
use vppflow_files::{Options, inputs};
use vppflow_pipeline::body::Body;
use vppflow_plant::{Connections, Fleet, FleetCapability, FleetRecords, PowerForecasts};

use crate::Error;
use crate::desk::Desk;

#[derive(Clone, Debug)]
pub struct Portfolio {
    pub(super) path: PathBuf,
    /// A long table comes in several.
    parts: Vec<FleetChange>,
    pub(super) fleet: Arc<Fleet>,
    pub(super) connections: Arc<Connections>,
    contracts: BTreeMap<Date, Vec<Contract>>,
    contracts_path: PathBuf,
    /// What was understood of its tables.
    pub(super) notes: Vec<String>,
}

impl Portfolio {
    /// Reads a `resources` input in JSON or TOML, or a table. `place` is the latitude and longitude
    /// of each PV resource that has none.
    pub fn read(path: &Path, options: &Options, place: Option<[Figure; 2]>) -> Result<Self, Error> {
        let (mut parts, notes) = read_inputs::<FleetChange>(path, Kind::Resources, options)?;
        let resources = parts.iter_mut().flat_map(|part| &mut part.resources);
        for resource in resources.filter(|it| it.kind == ResourceKind::Pv) {
            if let Some([north, east]) =
                place.filter(|_| resource.latitude.or(resource.longitude).is_none())
            {
                (resource.latitude, resource.longitude) = (Some(north), Some(east));
            }
        }
        let resources = parts.iter().flat_map(|part| part.resources.clone());
        Ok(Self {
            path: path.into(),
            fleet: Fleet(resources.map(|it| (it.id.clone(), it.into())).collect()).into(),
            connections: Arc::new(parts.iter().flat_map(|part| part.connections.clone()).collect()),
            contracts: BTreeMap::new(),
            contracts_path: PathBuf::new(),
            parts,
            notes,
        })
    }

    /// Reads a `contract` input, or a table of any number of them.
    pub fn read_contracts(&mut self, path: &Path, options: &Options) -> Result<(), Error> {
        let (all, notes) = read_inputs::<Contract>(path, Kind::Contract, options)?;
        if all.iter().any(|it| it.replaces.is_some()) {
            let cause = "A contract in it replaces another. Give each once, as it finally was.";
            return Err(Error::Unusable { path: path.into(), cause: cause.into() });
        }
        all.into_iter().for_each(|it| self.contracts.entry(it.market_date).or_default().push(it));
        self.contracts_path = path.into();
        self.notes.extend(notes);
        Ok(())
    }

    /// Registers the resources, which is where their figures are checked.
    pub(super) fn enrol(&self, desk: &mut Desk<'_>) -> Result<(), Error> {
        for (number, part) in (1..).zip(&self.parts) {
            desk.send(Kind::Resources, number, part).map_err(|error| error.in_file(&self.path))?;
        }
        Ok(())
    }

    /// A sentence on each kind of store that states no efficiency. A simulation would only alert,
    /// and nobody reads a backtest's alerts.
    pub(super) fn missing_efficiencies(&self) -> Vec<String> {
        let all = self.fleet.0.values();
        let (depots, others): (Vec<_>, Vec<_>) = all
            .filter(|it| it.energy.as_ref().is_some_and(|it| !it.states_an_efficiency()))
            .partition(|it| it.max_mw.furthest() == Mw::ZERO);
        let kinds = [
            (others, "round_trip_efficiency", "0.88 for a grid battery"),
            (depots, "charge_efficiency", "0.92 for a depot"),
        ];
        let sentences = kinds.into_iter().filter_map(|(stores, field, example)| {
            Some(format!(
                "{field} is missing for {} ({} such in all). Give it, such as {example}, or 1 for a \
                 store that loses nothing.",
                stores.first()?.id,
                stores.len()
            ))
        });
        sentences.collect()
    }

    pub(super) fn contracts(&self, date: Date) -> &[Contract] {
        self.contracts.get(&date).map_or(&[], Vec::as_slice)
    }

    pub(super) fn book_contracts(&self, desk: &mut Desk<'_>, date: Date) -> Result<(), Error> {
        let send =
            |(number, contract)| desk.send(Kind::Contract, format!("{date}-{number}"), contract);
        (1..)
            .zip(self.contracts(date))
            .try_for_each(send)
            .map_err(|it| it.in_file(&self.contracts_path))
    }

    /// A note on the contracts that are for other days. It is an error if all are.
    pub(super) fn untraded_contracts(
        &self,
        is_traded: impl Fn(Date) -> bool,
    ) -> Result<Option<String>, Error> {
        let others = Vec::from_iter(self.contracts.keys().filter(|&&date| !is_traded(date)));
        let (Some(first), count) = (others.first(), others.len()) else { return Ok(None) };
        if count == self.contracts.len() {
            let cause = format!(
                "Its contracts start on {first}, and none is for a traded day. Check their dates."
            );
            return Err(Error::Unusable { path: self.contracts_path.clone(), cause });
        }
        Ok(Some(format!(
            "Days with contracts that are left out, as they are not traded: {count}, from {first}."
        )))
    }

    /// The fleet with no past, in that sun and with that load.
    pub(super) fn capability(
        &self,
        day: MarketDay,
        forecasts: Arc<PowerForecasts>,
    ) -> FleetCapability {
        let (fleet, connections) = (Arc::clone(&self.fleet), Arc::clone(&self.connections));
        FleetCapability::new(
            day,
            FleetRecords { fleet, connections, forecasts, ..FleetRecords::default() },
        )
    }
}

/// The bodies that a file comes to, and what was understood of it.
fn read_inputs<T: DeserializeOwned>(
    path: &Path,
    kind: Kind,
    options: &Options,
) -> Result<(Vec<T>, Vec<String>), Error> {
    let (bodies, notes) = match message::read(path, kind, &Stamp::default())? {
        Some(body) => (vec![body], Vec::new()),
        None => {
            let table = inputs::read(path, kind, options)?;
            (table.bodies.iter().map(ToString::to_string).collect(), table.notes)
        }
    };
    let parsed = bodies.iter().map(|body| parse(body)).collect::<Result<_, _>>();
    Ok((parsed.map_err(|refusal| Error::Refused { path: path.into(), refusal })?, notes))
}

fn parse<T: DeserializeOwned>(body: &str) -> Result<T, Refusal> {
    let mut body = Body::read(body.as_bytes())?;
    ["id", "received_at", "signature"].into_iter().for_each(|field| body.discard(field));
    Ok(body.parse()?.0)
}
