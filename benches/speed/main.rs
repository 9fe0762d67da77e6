//! Measures the release binary against its targets. `docs/performance.md` gives the methods.

mod baseline;
mod closing;
mod commands;
mod console;
mod devices;
mod figures;
mod history;
mod imbalance;
mod input_cost;
mod large_award;
mod large_day;
mod large_pool;
mod latency;
mod limits;
mod oracle;
mod planning;
mod plant;
mod rig;
mod roof;
mod scaling;
mod script;
mod takeover;
mod throughput;

use std::time::Instant;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

use crate::figures::Table;

#[derive(Parser)]
struct Options {
    /// The parts to run [default: all]
    #[arg(value_delimiter = ',')]
    parts: Vec<Part>,
    /// How many pools trade for a year in the part `history`
    #[arg(long, default_value_t = 100)]
    history_pools: usize,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Part {
    Throughput,
    Latency,
    Takeover,
    Scaling,
    History,
    Planning,
    Limits,
    LargeAward,
    InputCost,
    LargeDay,
    Closing,
    Console,
    Roof,
    Fault,
    Polling,
    Imbalance,
}

#[tokio::main]
async fn main() -> Result<()> {
    let Options { parts, history_pools, .. } = Options::parse();
    let parts = if parts.is_empty() { Part::value_variants() } else { &parts };
    let table = &mut Table::default();
    for part in parts {
        let started = Instant::now();
        match part {
            Part::Throughput => throughput::measure(table).await,
            Part::Latency => latency::measure(table).await,
            Part::Takeover => takeover::measure(table).await,
            Part::Scaling => scaling::measure(table).await,
            Part::History => history::measure(table, history_pools).await,
            Part::Planning => planning::measure(table),
            Part::Limits => limits::measure(table),
            Part::Closing => closing::measure(table).await,
            Part::LargeAward => large_award::measure(table).await,
            Part::Fault => devices::measure_fault(table).await,
            Part::Polling => devices::measure_polling(table).await,
            Part::Imbalance => imbalance::measure(table),
            Part::InputCost => input_cost::measure(table).await,
            Part::LargeDay => large_day::measure(table).await,
            Part::Roof => roof::measure(table),
            Part::Console => console::measure(table).await,
        }
        .with_context(|| format!("{part:?} could not be measured"))?;
        eprintln!("{part:?} took {:.0?}.", started.elapsed());
    }
    println!("\n{table}");
    Ok(())
}
