//! The resources to trade with.

use std::path::{Path, PathBuf};

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::input::FleetChange;
use vppflow_domain::kind::Kind;
use vppflow_domain::refusal::Refusal;
use vppflow_files::message::{self, Stamp};
use vppflow_files::{Options, inputs};
use vppflow_pipeline::body::Body;
use vppflow_plant::FleetCapability;

use crate::Error;
use crate::desk::Desk;

#[derive(Clone, Debug)]
pub struct Fleet {
    path: PathBuf,
    /// A long table comes in several.
    parts: Vec<FleetChange>,
    /// What was understood of a table.
    pub(super) notes: Vec<String>,
}

impl Fleet {
    /// Reads a `resources` input in JSON or TOML, or a table.
    pub fn read(path: &Path, options: &Options) -> Result<Self, Error> {
        let (bodies, notes) = match message::read(path, Kind::Resources, &Stamp::default())? {
            Some(body) => (vec![body], Vec::new()),
            None => {
                let table = inputs::read(path, Kind::Resources, options)?;
                (table.bodies.iter().map(ToString::to_string).collect(), table.notes)
            }
        };
        let parts = bodies.iter().map(|body| parse(body)).collect::<Result<_, _>>();
        let parts = parts.map_err(|refusal| Error::Refused { path: path.into(), refusal })?;
        Ok(Self { path: path.into(), parts, notes })
    }

    /// Registers the resources, which is where their figures are checked.
    pub(super) fn enrol(&self, desk: &mut Desk<'_>) -> Result<(), Error> {
        let send = |(number, part)| desk.send(Kind::Resources, number, part);
        (1..).zip(&self.parts).try_for_each(send).map_err(|error| match error {
            Error::Rejected { refusal, .. } => Error::Refused { path: self.path.clone(), refusal },
            other => other,
        })
    }

    /// The enrolled resources on a day, each store at its `initial_mwh`.
    pub(super) fn capability(&self, day: MarketDay) -> FleetCapability {
        FleetCapability::fresh(
            day,
            self.parts.iter().flat_map(|part| part.resources.clone()),
            self.parts.iter().flat_map(|part| part.connections.clone()).collect(),
        )
    }
}

fn parse(body: &str) -> Result<FleetChange, Refusal> {
    let mut body = Body::read(body.as_bytes())?;
    ["id", "received_at", "signature"].into_iter().for_each(|field| body.discard(field));
    Ok(body.parse()?.0)
}
