//! What units delivered, against what they were told.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::units::{Mw, Ratio};

use crate::FleetCapability;

/// Fulfilments are carried with this many places, and printed with three.
const FULFILMENT_PLACES: u32 = 12;

/// What each unit says that it delivered in a day.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reports(pub BTreeMap<Token, Vec<Option<Mw>>>);

/// A day's commands in force, held against its reports. Halted intervals have no command.
#[derive(Debug, Default)]
pub struct Delivery {
    /// Delivered energy in the commanded direction, capped at the command, over commanded energy.
    pub fulfilment: BTreeMap<Token, Ratio>,
    /// The commanded resources of the units that have a fulfilment.
    pub resources: BTreeMap<Id, Token>,
    /// The units that were told to do something and reported on none of it.
    pub silent: Vec<Token>,
    pub commanded: Vec<Mw>,
    /// The pool's total in each interval where every unit with something to do has reported.
    pub reported: Vec<Option<Mw>>,
}

impl Delivery {
    pub fn of(capability: &FleetCapability, reports: &Reports) -> Self {
        let total = |at: usize| reports.0.values().filter_map(|unit| unit[at]).reduce(|a, b| a + b);
        let mut delivery = Self {
            commanded: capability.commanded_total(),
            reported: (0..capability.day().intervals()).map(total).collect(),
            ..Self::default()
        };
        for command in capability.commands() {
            let unit = &command.unit_id;
            let (mut asked, mut met, mut was_asked) = (Mw::ZERO, Mw::ZERO, false);
            for (at, mw) in command.mw.values.iter().enumerate() {
                let Some(mw) = mw.filter(|mw| !mw.is_zero()) else { continue };
                was_asked = true;
                match reports.0.get(unit).and_then(|report| report[at]) {
                    None => delivery.reported[at] = None,
                    Some(delivered) => {
                        asked += mw.abs();
                        met += delivered.clamp(mw.min(Mw::ZERO), mw.max(Mw::ZERO)).abs();
                    }
                }
            }
            match met.share_of(asked) {
                Some(share) => {
                    delivery.fulfilment.insert(unit.clone(), share.rounded_to(FULFILMENT_PLACES));
                    let working = command.setpoints.iter().filter(|setpoint| {
                        setpoint.mw.values.iter().flatten().any(|mw| !mw.is_zero())
                    });
                    delivery
                        .resources
                        .extend(working.map(|one| (one.resource_id.clone(), unit.clone())));
                }
                None if was_asked => delivery.silent.push(unit.clone()),
                None => {}
            }
        }
        delivery
    }
}
