//! The potential of a unit: its offered power times its recent fulfilment.

use std::collections::BTreeMap;

use serde_json::json;
use vppflow_domain::event::PotentialAssessed;
use vppflow_domain::id::Token;
use vppflow_domain::series::totals;
use vppflow_domain::units::Mw;
use vppflow_plant::FleetCapability;
use vppflow_state::{ToolCall, ToolOutputs};

pub fn assess(capability: &FleetCapability) -> PotentialAssessed {
    let assets = capability.assets(0);
    let mut offered: BTreeMap<&Token, Vec<&[Mw]>> = BTreeMap::new();
    for asset in &assets {
        offered.entry(&asset.unit_id).or_default().push(&asset.max_mw);
    }
    let potential = |(unit, rows): (&Token, Vec<&[Mw]>)| {
        let (factor, offered) =
            (capability.factor(unit), totals(rows, capability.day().intervals()));
        (unit.clone(), offered.into_iter().map(|mw| (mw * factor).rounded()).collect())
    };
    let units = offered.into_iter().map(potential).collect();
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
