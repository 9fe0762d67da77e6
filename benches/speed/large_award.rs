//! From a published award to the last command, for the largest fleet, against `vppflow plan`.

use anyhow::{Result, ensure};
use futures_util::{FutureExt, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_domain::series::Series;
use vppflow_domain::units::{Hours, Mw, Mwh};

use crate::figures::{Table, Target, percentile};
use crate::oracle::{Demand, Oracle, time_plan};
use crate::planning::{LARGEST, LOADS};
use crate::plant;
use crate::rig::Rig;
use crate::script::{Input, pool_name};

/// Each is in a new pool, so that no plan is in force.
const TRIALS: usize = 3;
pub const RESOURCES_IN_AN_INPUT: usize = 2_500;

#[derive(Deserialize)]
struct Problem {
    target_mw: Series<Mw>,
    resources: Vec<Value>,
}

pub async fn measure(table: &mut Table) -> Result<()> {
    let Some(oracle) = Oracle::find(table, "large-award")? else { return Ok(()) };
    for load in LOADS {
        let path = oracle.generate(LARGEST, Demand::Load(load))?;
        let (command, mut trials) = (time_plan(&path)?, Vec::new());
        let problem: Problem = serde_json::from_slice(&std::fs::read(path)?)?;
        let mut rig = Rig::start(1).await?;
        let _worker = rig.worker("worker");
        let pools: Vec<String> = (0..TRIALS).map(pool_name).collect();
        for pool in &pools {
            rig.play(&problem.set_up(pool)).await?;
        }
        for pool in &pools {
            let subject = format!("vpp.out.{pool}.simulated.*");
            let mut commands = rig.jetstream.client().subscribe(subject).await?;
            // The result follows the last command.
            trials.push(rig.play(&[problem.award(pool)]).await?);
            ensure!(commands.next().now_or_never().is_some(), "the plan was not released");
        }
        let own = percentile(&trials, 50);
        table.add(
            format_args!("Award to last command ÷ plan, {LARGEST} resources, load {load}"),
            (own.div_duration_f64(command), "×"),
            Target::AtMost(3.0),
            format_args!("{own:.2?}; plan {command:.2?}"),
        );
    }
    Ok(())
}

impl Problem {
    fn set_up(&self, pool: &str) -> Vec<Input> {
        // Else a plan that falls short would wait for a person.
        let policy = json!({"shortfall_tolerance_mwh": Mwh::LARGEST});
        let documents = plant::documents(pool, policy);
        let documents = documents.map(|(kind, id, body)| Input::of(pool, kind, id, body));
        let parts = self.resources.chunks(RESOURCES_IN_AN_INPUT).enumerate().map(|(part, list)| {
            Input::of(pool, Kind::Resources, &part.to_string(), json!({"resources": list}))
        });
        documents.into_iter().chain(parts).collect()
    }

    fn award(&self, pool: &str) -> Input {
        let Series { interval_minutes, date, ref values } = self.target_mw;
        let hours = Hours::from_minutes(interval_minutes);
        let values = values.iter().map(|&mw| mw * hours).collect();
        let prices = plant::prices(1, 0).days.remove(0).day_ahead;
        let award = json!({
            "market_date": date,
            "awarded_mwh": Series { interval_minutes, date, values },
            "clearing_price_per_mwh": Series { date, ..prices },
        });
        Input::of(pool, Kind::Award, "award", award)
    }
}
