//! A store that states no efficiency would be planned as if it lost nothing.

use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::input::FleetChange;
use vppflow_domain::reason;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::resource::{Energy, Resource};
use vppflow_domain::units::Ratio;
use vppflow_plant::{Fleet, efficiency_missing};
use vppflow_state::{Draft, alerts};

/// A live pool refuses such a store, unless it has it so already. A simulation alerts on the first.
/// Each store leaves with both its efficiencies.
pub fn require(pool: &mut Draft<'_>, change: &mut FleetChange) -> Result<(), Refusal> {
    let (fleet, mut unstated) = (pool.read::<Fleet>(&()), Vec::new());
    let is_lossless = |energy: &Energy| energy.efficiencies() == (Ratio::ONE, Ratio::ONE);
    for (at, Resource { id, energy, .. }) in change.resources.iter_mut().enumerate() {
        let Some(energy) = energy else { continue };
        if energy.states_an_efficiency() {
            alerts::resolve(pool, AlertCode::EfficiencyMissing, id);
        } else if !fleet.0.get(id).and_then(|it| it.energy.as_ref()).is_some_and(is_lossless) {
            unstated.push((at, &*id));
        }
        energy.spell_out_efficiencies();
    }
    for id in &change.retire {
        alerts::resolve(pool, AlertCode::EfficiencyMissing, id);
    }
    let Some(&(at, id)) = unstated.first() else { return Ok(()) };
    if pool.is_live() {
        return Err(efficiency_missing(id, at));
    }
    let reasons = [reason::efficiency_unstated(id, unstated.len())];
    alerts::raise(pool, AlertCode::EfficiencyMissing, id, Severity::Warning, reasons);
    Ok(())
}
