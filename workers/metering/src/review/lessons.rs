//! What a review keeps of each unit and each finding.

use std::collections::BTreeMap;

use vppflow_domain::event::{DispatchCommand, Finding, FindingDetail, Gap};
use vppflow_domain::id::Id;
use vppflow_domain::units::{Money, Mw};
use vppflow_plant::{Delivery, FleetCapability};
use vppflow_state::{Memory, ReviewKey, UnitResult, UnitResults};

use crate::membership::Membership;
use crate::settlement::Performance;

/// In the order of their ids. `resources` is `None` while the day has no gap.
pub fn of_units(
    capability: &FleetCapability,
    delivery: &Delivery,
    resources: Option<&BTreeMap<Id, Performance>>,
) -> UnitResults {
    let (members, last) = (Membership::of(capability), capability.day().intervals() - 1);
    let result = |command: &DispatchCommand| {
        let commanded: Mw = command.mw.values.iter().flatten().map(|mw| mw.abs()).sum();
        let cost = |resources: &BTreeMap<Id, Performance>| {
            // A resource that changed units counts once, where it ended the day.
            let own = command.setpoints.iter().map(|it| &it.resource_id);
            let own = own.filter(|id| members.holds(&command.unit_id, id, last));
            let own = own.filter_map(|id| resources.get(id));
            let lost = own.map(|it| {
                it.delivered_cost - it.commanded_cost - it.activated_cost - it.real_time_amount
            });
            lost.sum::<Money>().rounded()
        };
        UnitResult {
            unit_id: command.unit_id.clone(),
            commanded_mwh: (commanded * capability.day().hours()).rounded(),
            fulfilment: delivery.fulfilment.get(&command.unit_id).map(|share| share.rounded()),
            response_cost: resources.map(cost),
        }
    };
    UnitResults(capability.commands().map(result).collect())
}

/// What the pool remembers of a finding.
pub fn of_finding(
    key: ReviewKey,
    finding: &Finding,
    gap: Option<Gap>,
    UnitResults(units): &UnitResults,
) -> Memory {
    let (topic, cost) = match &finding.detail {
        FindingDetail::Response { unit_id, .. } => {
            let at = units.binary_search_by_key(&unit_id, |unit| &unit.unit_id);
            (format!("response:{unit_id}"), at.ok().and_then(|at| units[at].response_cost))
        }
        FindingDetail::MissingReport { unit_id } => (format!("reporting:{unit_id}"), None),
        FindingDetail::Capacity { .. } => ("capacity".into(), gap.map(|gap| gap.capacity)),
        FindingDetail::Metering { .. } => ("metering".into(), None),
        FindingDetail::Forecast { .. } => ("forecast".into(), gap.map(|gap| gap.forecast)),
    };
    let text = finding.summary.clone();
    Memory { topic, text, cost, market_date: key.date, report_id: key.report_id() }
}
