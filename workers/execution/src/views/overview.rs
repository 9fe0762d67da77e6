//! The whole plant at one moment.

use vppflow_domain::event::AlertCode;
use vppflow_domain::units::Mw;
use vppflow_state::{GatewayHeard, Order, Pool, alerts};
use vppflow_views::{GatewayContact, Overview, StateCount};

use super::gates::gates;
use super::loadings::loadings;
use super::moment::Moment;
use super::units::{known_sum, with_reports};

const UNITS_SHOWN: usize = 20;
const CONNECTIONS_SHOWN: usize = 10;
const GATEWAYS_SHOWN: usize = 20;

pub fn overview(moment: &Moment<'_, '_>) -> Overview {
    let (pool, capability) = (moment.pool, &moment.capability);
    let market_date = capability.day().date();
    let (commitments, reports) = (pool.commitments(market_date), pool.reports(market_date));
    let (units, loadings) = (with_reports(moment, &reports, None), loadings(moment));
    let position = commitments.has_position().then(|| commitments.position_mw());
    let is_commanded = capability.commands().next().is_some();
    let alike = units.chunk_by(|one, next| one.state == next.state);
    Overview {
        at: moment.at,
        market_date,
        plan_id: pool.plan_in_force(market_date).map(|it| it.reference.proposal_id.clone()),
        position_mw: position.into_iter().flatten().map(Mw::rounded).collect(),
        commanded_mw: if is_commanded { capability.commanded_total() } else { Vec::new() },
        reported_mw: reports.total(),
        setpoint_mw: known_sum(units.iter().map(|it| it.setpoint_mw)),
        delivered_mw: known_sum(units.iter().map(|it| it.delivered_mw)),
        measured_until: units.iter().filter_map(|it| it.measured_until).min(),
        stored_mwh: known_sum(units.iter().map(|it| it.stored_mwh)),
        capacity_mwh: known_sum(units.iter().map(|it| it.capacity_mwh)),
        states: alike.map(|all| StateCount { state: all[0].state, units: all.len() }).collect(),
        units: units.into_iter().take(UNITS_SHOWN).collect(),
        connections: loadings.len(),
        loadings: loadings.into_iter().take(CONNECTIONS_SHOWN).collect(),
        gateways: gateways(pool),
        gates: gates(pool, moment.at),
    }
}

fn gateways(pool: &Pool<'_>) -> Vec<GatewayContact> {
    let mut all = pool.scan::<GatewayHeard>(.., Order::Ascending, usize::MAX);
    all.sort_by_key(|(_, heard)| heard.0);
    let shown = all.into_iter().take(GATEWAYS_SHOWN).map(|(name, heard)| GatewayContact {
        silent: alerts::is_firing(pool, AlertCode::GatewaySilent, &name),
        name,
        heard_at: heard.0,
    });
    shown.collect()
}
