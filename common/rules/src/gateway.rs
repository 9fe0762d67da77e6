//! The simulation gateway, which accepts every command at once, and the receipts of any gateway.

use vppflow_domain::draft::Draft;
use vppflow_domain::event::{AlertCode, Event, ProposalResolved, Severity};
use vppflow_domain::input::Receipt;
use vppflow_domain::proposal::ProposalRef;
use vppflow_safety::Clearance;

use crate::alerts;

/// Publishes a released plan's commands, and answers them.
pub(crate) fn deliver(pool: &mut Draft<'_>, proposal: ProposalRef, clearance: Clearance) {
    let units: Vec<_> = clearance.commands.iter().map(|command| command.unit_id.clone()).collect();
    for command in clearance.commands {
        pool.record(Event::DispatchCommand(command));
    }
    let proposal_digest = proposal.digest;
    for unit_id in units {
        receive(pool, Receipt { proposal_digest, unit_id, accepted: true, error: None });
    }
    for record in &clearance.left_out {
        let (unit, cause) = (&record.record_id, &record.error.message);
        let summary = format!("{unit} was left out of {}. {cause}", proposal.proposal_id);
        alerts::raise(pool, AlertCode::CommandRefused, unit, Severity::Critical, summary);
    }
    pool.record(Event::ProposalConfirmed(ProposalResolved {
        proposal,
        resolved_by: "simulation-gateway".into(),
        failed_records: clearance.left_out,
    }));
}

/// Keeps a receipt. A unit's refusal alerts until it accepts a command again.
pub fn receive(pool: &mut Draft<'_>, receipt: Receipt) {
    pool.record(Event::GatewayReceipt(receipt.clone()));
    let unit = &receipt.unit_id;
    if receipt.accepted {
        return alerts::resolve(pool, AlertCode::CommandRefused, unit);
    }
    let cause = receipt.error.map_or("it gave no reason".into(), |error| error.message);
    let summary = format!("{unit} refused its command: {cause}");
    alerts::raise(pool, AlertCode::CommandRefused, unit, Severity::Critical, summary);
}
