//! Booking a day: at first its income, and from then on only what has changed.

mod estimates;
mod own_use;
mod performance;
mod terms;

use std::collections::BTreeMap;

use vppflow_domain::event::{AlertCode, Event, LedgerEntry, LedgerKind};
use vppflow_domain::id::Id;
use vppflow_domain::settlement::Terms;
use vppflow_domain::statement::Contribution;
use vppflow_domain::time::Date;
use vppflow_plant::FleetCapability;
use vppflow_state::{Contributions, Draft, Fact, Settlement, alerts};

use crate::meters::Readout;

pub use estimates::keep_ratings;
pub(crate) use performance::Performance;

pub(crate) struct Settled {
    pub terms: Terms,
    pub resources: BTreeMap<Id, Performance>,
}

/// Settles a day on its present figures. `None` while a price is missing.
pub(crate) fn settle(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    readout: &Readout,
    reference: Id,
) -> Option<Settled> {
    let date = capability.day().date();
    let terms = settle_for_the_pool(pool, capability, readout, reference)?;
    let resources = performance::of_resources(pool, capability, readout, &terms);
    let known = pool.read::<Contributions>(&date);
    let gone = known.0.keys().filter(|id| !resources.contains_key(*id));
    let changed: BTreeMap<Id, Contribution> = (resources.iter())
        .map(|(id, resource)| (id, resource.contribution))
        .chain(gone.map(|id| (id, Contribution::default())))
        .filter(|(id, now)| known.0.get(*id).copied().unwrap_or_default() != *now)
        .map(|(id, now)| (id.clone(), now))
        .collect();
    if !changed.is_empty() {
        pool.record(Fact::Contributed { date, changed });
    }
    Some(Settled { terms, resources })
}

/// The same, but the resources' contributions stay as they are.
pub(crate) fn settle_for_the_pool(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    readout: &Readout,
    reference: Id,
) -> Option<Terms> {
    let date = capability.day().date();
    let settlement = terms::gather(pool, capability, readout);
    set_pending(pool, date, settlement.is_none());
    let terms = settlement.as_ref()?.terms.clone();
    book(pool, date, settlement?, reference);
    Some(terms)
}

/// Notes whether a metered day waits for something, so that its month is not closed unawares.
pub(crate) fn set_pending(pool: &mut Draft<'_>, date: Date, pending: bool) {
    if pool.day(date).pending != pending {
        pool.record(Fact::Pending { date, pending });
    }
    if !pending {
        alerts::resolve(pool, AlertCode::SettlementMissing, date);
    }
}

fn book(pool: &mut Draft<'_>, date: Date, mut settlement: Settlement, reference: Id) {
    let total = settlement.terms.total();
    let (revision, kind, amount) = match pool.settlement(date) {
        None => (1, LedgerKind::Settlement, total),
        Some((_, earlier)) if earlier.terms == settlement.terms => return,
        Some((last, earlier)) => (last + 1, LedgerKind::Correction, total - earlier.terms.total()),
    };
    if revision == 1 || !amount.is_zero() {
        settlement.entry_seq = Some(pool.next_seq());
        let entry = LedgerEntry::new(kind, date, reference);
        pool.record(Event::LedgerEntryAdded(LedgerEntry {
            amount: Some(amount.rounded()),
            ..entry
        }));
    }
    pool.record(Fact::Settled { date, revision, settlement: settlement.into() });
}
