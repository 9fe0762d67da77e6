//! Each day planned once, knowing its sun, its trips and what each store will do.

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};
use vppflow_domain::input::Award;
use vppflow_domain::resource::ResourceKind;
use vppflow_domain::units::Hours;
use vppflow_sim::demo::plant::connections;
use vppflow_sim::problem::solve;

use super::plant::{Day, INTERVAL_MINUTES, INTERVALS, MINUTES, Machine, Plant};
use super::{figure, float};

/// The MWh by which those plans miss the awards.
pub fn play(mut plant: Plant, days: &[Day], awards: &[Award]) -> Result<f64> {
    let (hours, mut missed) = (Hours::from_minutes(INTERVAL_MINUTES as u16), 0.0);
    for (day, award) in days.iter().zip(awards) {
        let target = Vec::from_iter(award.awarded_mwh.values.iter().map(|&mwh| mwh / hours));
        let known = plant.0.iter().enumerate().map(|(place, it)| as_it_was(day, place, it));
        let problem = json!({
            "target_mw": {"interval_minutes": INTERVAL_MINUTES, "date": award.market_date, "values": target},
            "resources": Vec::from_iter(known), "connections": connections(),
        });
        let plan = solve(problem.to_string().as_bytes()).map_err(|it| anyhow!("{it}"))?.plan;
        missed += f64::try_from(plan.shortfall_mwh.value())?;
        for Machine { resource, store, .. } in &mut plant.0 {
            let own = plan.allocations.iter().find(|it| it.resource_id == resource.id);
            let mw = &own.context("a plan has every resource")?.mw.values;
            for store in store.iter_mut() {
                (0..MINUTES).for_each(|at| store.run(at, float(mw[at / INTERVAL_MINUTES])));
            }
        }
    }
    Ok(missed)
}

fn as_it_was(day: &Day, place: usize, machine: &Machine) -> Value {
    let mut resource = machine.described.clone();
    for (side, field) in ["min_mw", "max_mw"].into_iter().enumerate() {
        let mean = |interval: usize| {
            let minutes = interval * INTERVAL_MINUTES..(interval + 1) * INTERVAL_MINUTES;
            let sum: f64 = minutes.map(|minute| day.limits(place, machine, minute)[side]).sum();
            figure(sum / INTERVAL_MINUTES as f64)
        };
        resource[field] = (0..INTERVALS).map(mean).collect();
    }
    if let Some(store) = &machine.store {
        resource["energy"]["initial_mwh"] = json!(figure(store.mwh));
        // It would otherwise have to end the day as it began it.
        let described = &machine.described["energy"];
        resource["energy"]["final_mwh"] = described["initial_mwh"].clone();
    }
    if machine.resource.kind == ResourceKind::Pv {
        resource["kind"] = json!("GENERATOR");
    }
    resource
}
