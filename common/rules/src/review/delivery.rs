//! What units delivered, against what they were told.

use std::collections::BTreeMap;

use vppflow_domain::id::{Id, Token};
use vppflow_domain::state::{Outlook, Pool, Reports};
use vppflow_domain::units::{Mw, Ratio};

/// Fulfilments are carried with this many places, and printed with three.
const FULFILMENT_PLACES: u32 = 12;

/// A day's commands in force, held against its reports. Halted intervals have no command.
#[derive(Debug, Default)]
pub struct Delivery {
    /// Delivered energy in the commanded direction, capped at the command, over commanded energy.
    pub fulfilment: BTreeMap<Token, Ratio>,
    /// The commanded resources of the units that have a fulfilment.
    pub(super) resources: BTreeMap<Id, Token>,
    /// The units that were told to do something and reported on none of it.
    pub(super) silent: Vec<Token>,
    pub(super) commanded: Vec<Mw>,
    /// The pool's total in each interval where every unit with something to do has reported.
    pub(super) reported: Vec<Option<Mw>>,
}

impl Delivery {
    pub fn of(pool: &Pool<'_>, outlook: &Outlook) -> Self {
        let reports = pool.read::<Reports>(&outlook.day().date());
        let total = |at: usize| reports.0.values().filter_map(|unit| unit[at]).reduce(|a, b| a + b);
        let mut delivery = Self {
            commanded: outlook.commanded_total(),
            reported: (0..outlook.day().intervals()).map(total).collect(),
            ..Self::default()
        };
        for command in outlook.commands() {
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
