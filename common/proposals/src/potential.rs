//! The potential of a unit: its resources' offered power times their recent fulfilment.

use std::collections::BTreeMap;

use serde_json::json;
use vppflow_domain::event::PotentialAssessed;
use vppflow_domain::id::Token;
use vppflow_domain::units::Mw;
use vppflow_plant::FleetCapability;
use vppflow_state::{ToolCall, ToolOutputs};

pub fn assess(capability: &FleetCapability) -> PotentialAssessed {
    let mut units: BTreeMap<Token, Vec<Mw>> = BTreeMap::new();
    for asset in capability.assets(0) {
        let factor = capability.factor_of(&asset);
        let sums = units.entry(asset.unit_id).or_insert_with(|| vec![Mw::ZERO; asset.max_mw.len()]);
        sums.iter_mut().zip(asset.max_mw).for_each(|(sum, mw)| *sum += mw * factor);
    }
    units.values_mut().flatten().for_each(|mw| *mw = mw.rounded());
    PotentialAssessed { market_date: capability.day().date(), units }
}

/// The assessment as a step of a proposal's lineage.
pub fn tool_call(
    capability: &FleetCapability,
    assessed: &PotentialAssessed,
    outputs: ToolOutputs,
) -> ToolCall {
    let factor = |unit| (unit, capability.factor(unit).rounded());
    let factors: BTreeMap<_, _> = assessed.units.keys().map(factor).collect();
    let inputs = json!({"market_date": assessed.market_date, "mean_fulfilment": factors});
    ToolCall { tool: "potential-assessment".into(), inputs, outputs }
}
