use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;
use clap::Args;
use vppflow_domain::proposal::{Allocation, Shortfall, ShortfallCause};
use vppflow_domain::series::totals;
use vppflow_domain::units::Mw;
use vppflow_sim::problem::{Solved, solve};

use super::Outcome;
use crate::Context;
use crate::print::{grouped, table};

/// A summary lists at most this many units, shortfalls and missed levels. `--json` has all.
const ROWS: usize = 20;

#[derive(Args)]
#[command(after_help = "Example: vppflow plan examples/problem.json")]
pub struct Plan {
    /// JSON with `target_mw` and `resources`; - is standard input
    file: PathBuf,
}

impl Plan {
    pub fn run(self, Context { out, .. }: &Context) -> Outcome {
        let problem = vppflow_files::read_long_text(&self.file)?;
        let solved = solve(problem.as_bytes()).with_context(|| self.file.display().to_string())?;
        out.either(&solved.plan, || text(&solved))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn text(Solved { day, plan }: &Solved) -> String {
    let (resources, cost, short) =
        (grouped(plan.allocations.len()), grouped(plan.cost), grouped(plan.shortfall_mwh));
    let mut parts = vec![format!(
        "Plan for {}. Resources: {resources}. Cost: {cost}. Shortfall: {short} MWh.",
        day.date()
    )];
    if !plan.converged {
        parts.push(
            "The optimiser did not converge: the plan is safe, but may be far from the best."
                .into(),
        );
    }

    let mut units: BTreeMap<_, Vec<&Allocation>> = BTreeMap::new();
    plan.allocations.iter().for_each(|it| units.entry(&it.unit_id).or_default().push(it));
    let units = units.into_iter().map(|(unit, allocations)| {
        let total = totals(allocations.iter().map(|it| &it.mw.values[..]), day.intervals());
        let energy = |side: fn(Mw, Mw) -> Mw| {
            grouped(
                (total.iter().map(|&mw| side(mw, Mw::ZERO)).sum::<Mw>() * day.hours())
                    .abs()
                    .rounded(),
            )
        };
        let peak = total.iter().map(|mw| mw.abs()).max().unwrap_or_default();
        [
            unit.to_string(),
            grouped(allocations.len()),
            energy(Mw::max),
            energy(Mw::min),
            grouped(peak.rounded()),
        ]
    });
    parts
        .extend(listing(["Unit", "Resources", "Delivers, MWh", "Absorbs, MWh", "Peak, MW"], units));

    let clock = |time| day.zone().label(time);
    let shortfalls = plan
        .shortfalls
        .iter()
        .map(|it| [clock(it.from), clock(it.until), grouped(it.mwh), cause(it)]);
    parts.extend(listing(["Short from", "Until", "MWh", "Because"], shortfalls));
    let levels = plan.missed_levels.iter().map(|it| {
        let by = it.leaves_at.map_or("24:00".into(), clock);
        [it.resource_id.to_string(), by, grouped(it.final_mwh), grouped(it.reached_mwh)]
    });
    parts.extend(listing(["Cannot refill", "By", "Level, MWh", "Reaches, MWh"], levels));
    let overloads = plan.overloads.iter().map(|it| {
        let (from, until) = (day.label(it.first_interval), day.label(it.last_interval + 1));
        [it.connection_id.to_string(), from, until, grouped(it.mw)]
    });
    parts.extend(listing(["Overloaded by its load", "From", "Until", "By up to, MW"], overloads));
    parts.join("\n\n")
}

fn cause(shortfall: &Shortfall) -> String {
    let id = shortfall.limit_of.as_ref().map_or("", |id| id.as_str());
    match shortfall.cause {
        ShortfallCause::Power => "power runs out".into(),
        ShortfallCause::StoredEnergy => "the stores are too empty or too full".into(),
        ShortfallCause::Resolution => "the award is finer than a kW".into(),
        ShortfallCause::Past => "the time has passed".into(),
        ShortfallCause::Reserve => "power or energy is kept for reserve".into(),
        ShortfallCause::Connection => format!("the connection {id} is at its limit"),
        ShortfallCause::Cycles => format!("{id} has used the day's cycles"),
        ShortfallCause::Ramp => format!("{id} cannot ramp fast enough"),
        ShortfallCause::Runs => format!("{id} is held by its limits on runs, rests and calls"),
        ShortfallCause::Trip => format!("{id} is away, or must be ready for a trip"),
        ShortfallCause::OwnUse => format!("{id} covers its own load first, and does not buy"),
        ShortfallCause::Baseline => format!("{id} has no baseline"),
    }
}

fn listing<const N: usize>(
    header: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
) -> Option<String> {
    match rows.len() {
        0 => None,
        1..=ROWS => Some(table(header, rows)),
        all => Some(format!("{}\n… and {} more.", table(header, rows.take(ROWS)), all - ROWS)),
    }
}
