use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use vppflow_domain::market::{Market, Profile};
use vppflow_files::Options;
use vppflow_sim::backtest::{self, Fleet, LEARNING_DAYS, Report};
use vppflow_sim::history::{self, PriceHistory};

use super::Outcome;
use super::table_flags::TableFlags;
use crate::Context;
use crate::print::{table, wrong_usage};

#[derive(Args)]
#[command(
    after_help = "Example: vppflow backtest --prices 2025.csv --resources examples/battery.toml \
                  --report report.html"
)]
pub struct Backtest {
    /// The price history. Trading starts on its eighth whole day
    #[arg(long, value_name = "FILE")]
    prices: PathBuf,
    /// The resources, as JSON, TOML or a table
    #[arg(long, value_name = "FILE")]
    resources: PathBuf,
    /// hubei, shandong, shanxi, guangdong, de-lu, or a file with a pool's `market`
    /// [default: the one that the prices point to]
    #[arg(long)]
    market: Option<PathBuf>,
    /// Write an HTML page with charts there
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Keep every input there, as lines for `vppflow run`
    #[arg(long, value_name = "FILE")]
    save_inputs: Option<PathBuf>,
    #[command(flatten)]
    table: TableFlags,
}

impl Backtest {
    pub fn run(self, Context { out, .. }: &Context) -> Outcome {
        let Self { prices, resources, market, report: page, save_inputs, table } = self;
        for written in page.iter().chain(&save_inputs) {
            check_spares(written, [&prices, &resources].into_iter().chain(&market))?;
        }
        let options = table.options(market.as_deref().map(named_market).transpose()?);
        let history = PriceHistory::read(&prices, &options)?;
        // The other flags describe the price file.
        let Options { decimal, encoding, .. } = options;
        let market = Some(history.market.clone());
        let fleet =
            Fleet::read(&resources, &Options { market, decimal, encoding, ..Options::default() })?;

        // It draws on standard error, and only if that is a terminal.
        let bar = ProgressBar::new(history.days.len().saturating_sub(LEARNING_DAYS) as u64)
            .with_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} days, {eta} left")?)
            .with_finish(ProgressFinish::AndClear);
        let report = backtest::run(&history, &fleet, move || bar.inc(1))?;

        // The files come first, so that `| head` does not cost them, and the figures come anyway.
        let subject = format!("{} on {}", name(&resources), name(&prices));
        let page_written = write(page.as_deref(), || report.page(&subject));
        let inputs_written = write(save_inputs.as_deref(), || report.inputs.join("\n") + "\n");
        report.notes.iter().try_for_each(|note| out.note(note))?;
        out.either(&report, || text(&report))?;
        page_written.and(inputs_written)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn named_market(name: &Path) -> anyhow::Result<Market> {
    match name.to_string_lossy().parse::<Profile>() {
        Ok(profile) => Ok(profile.into()),
        Err(_) if name.is_file() => Ok(history::read_market(name)?),
        Err(error) => Err(wrong_usage(&format!("--market names no file and no profile: {error}"))),
    }
}

/// Refuses to write over a file that is being read.
fn check_spares<'a>(
    written: &Path,
    mut read: impl Iterator<Item = &'a PathBuf>,
) -> anyhow::Result<()> {
    let Ok(target) = written.canonicalize() else { return Ok(()) };
    if read.any(|path| path.canonicalize().is_ok_and(|path| path == target)) {
        let path = written.display();
        return Err(wrong_usage(&format!("{path} is one of the inputs. Write to another file.")));
    }
    Ok(())
}

fn write(path: Option<&Path>, content: impl FnOnce() -> String) -> anyhow::Result<()> {
    let Some(path) = path else { return Ok(()) };
    std::fs::write(path, content()).with_context(|| format!("cannot write {}", path.display()))
}

/// Without its directory, since a report is passed on.
fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn text(report: &Report) -> String {
    let profit = format!("Profit {}", report.currency());
    let standings = table(["", profit.trim_end(), "Share"], report.standings());
    let findings = report.findings().join("\n");
    format!("\n{}\n\n{standings}\n\n{findings}\n{}", report.heading(), Report::ASSUMPTIONS)
}
