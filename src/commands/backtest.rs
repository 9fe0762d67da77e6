use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::units::Figure;
use vppflow_files::Options;
use vppflow_sim::backtest::{self, Actuals, LEARNING_DAYS, Portfolio, Report, Table};
use vppflow_sim::history::{self, PriceHistory};

use super::Outcome;
use super::table_flags::TableFlags;
use crate::Context;
use crate::print::{table, table_of, wrong_usage};

/// The page and the JSON have them all.
const RESOURCES_PRINTED: usize = 20;

#[derive(Args)]
#[command(
    after_help = "Example: vppflow backtest --prices 2025.csv --resources examples/battery.toml \
                  --report report.html"
)]
pub struct Backtest {
    /// The price history. Trading starts on its eighth whole day
    #[arg(long, value_name = "FILE")]
    prices: PathBuf,
    /// The resources and their connections, as JSON, TOML or a table
    #[arg(long, value_name = "FILE")]
    resources: PathBuf,
    /// How auctions of reserve cleared, such as regelleistung.net's results. Give it once for each file
    #[arg(long, value_name = "FILE")]
    reserve_prices: Vec<PathBuf>,
    /// The prices of the intraday auctions, with a column for each. Give it once for each file
    #[arg(long, value_name = "FILE")]
    intraday_prices: Vec<PathBuf>,
    /// A table of what PV resources gave, with a column for each
    #[arg(long, value_name = "FILE")]
    measured_output: Option<PathBuf>,
    /// A table of the consumption at connections, with a column for each
    #[arg(long, value_name = "FILE")]
    measured_load: Option<PathBuf>,
    /// The place of every PV resource that has none, such as 52.5,13.4
    #[arg(long, value_name = "LATITUDE,LONGITUDE", value_parser = place, allow_hyphen_values = true)]
    place: Option<[Figure; 2]>,
    /// A table of bilateral contracts
    #[arg(long, value_name = "FILE")]
    contracts: Option<PathBuf>,
    /// hubei, shandong, shanxi, guangdong, de-lu, nl, or a file with a pool's `market`
    /// [default: the one that the prices point to]
    #[arg(long)]
    market: Option<PathBuf>,
    /// Write an HTML page with charts there
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Keep every input there, as lines for `vppflow run`
    #[arg(long, value_name = "FILE")]
    save_inputs: Option<PathBuf>,
    /// Write each resource's set-points and what it delivered there, as CSV
    #[arg(long, value_name = "FILE")]
    save_setpoints: Option<PathBuf>,
    /// Print a line such as "day 3 of 358" on standard error after each day
    #[arg(long)]
    progress: bool,
    #[command(flatten)]
    table: TableFlags,
}

impl Backtest {
    pub fn run(self, Context { out, .. }: &Context) -> Outcome {
        let Self {
            prices,
            resources,
            market,
            report: page,
            save_inputs,
            save_setpoints,
            table,
            ..
        } = self;
        let optional = [&market, &self.measured_output, &self.measured_load, &self.contracts];
        for written in [&page, &save_inputs, &save_setpoints].into_iter().flatten() {
            let read = [&prices, &resources].into_iter().chain(optional.into_iter().flatten());
            check_spares(written, read.chain(&self.reserve_prices).chain(&self.intraday_prices))?;
        }
        let options = table.options(market.as_deref().map(named_market).transpose()?);
        let mut history = PriceHistory::read(&prices, &options)?;
        // The other flags describe the price file.
        let Options { decimal, encoding, .. } = options;
        let market = Some(history.market.clone());
        let options = &Options { market, decimal, encoding, ..Options::default() };
        self.reserve_prices.iter().try_for_each(|path| history.read_reserves(path, options))?;
        self.intraday_prices.iter().try_for_each(|path| history.read_intraday(path, options))?;
        let mut portfolio = Portfolio::read(&resources, options, self.place)?;
        self.contracts.iter().try_for_each(|path| portfolio.read_contracts(path, options))?;
        let mut actuals = Actuals::default();
        self.measured_output
            .iter()
            .try_for_each(|path| actuals.read_outputs(path, options, &portfolio))?;
        self.measured_load
            .iter()
            .try_for_each(|path| actuals.read_loads(path, options, &portfolio))?;
        let create = |path: &Path| {
            File::create(path).with_context(|| format!("cannot write {}", path.display()))
        };
        let setpoints = save_setpoints.as_deref().map(create).transpose()?;

        // It draws on standard error, and only if that is a terminal.
        let days = history.days.len().saturating_sub(LEARNING_DAYS);
        let bar = ProgressBar::new(days as u64)
            .with_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} days, {eta} left")?)
            .with_finish(ProgressFinish::AndClear);
        let report = backtest::run(&history, &portfolio, &actuals, move |day| {
            setpoints.iter().try_for_each(|file| day.write_csv(file, bar.position() == 0))?;
            bar.inc(1);
            if self.progress {
                writeln!(std::io::stderr(), "day {} of {days}", bar.position())?;
            }
            Ok(())
        })?;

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

fn place(text: &str) -> Result<[Figure; 2], &'static str> {
    let degrees = |text: &str, most: i64| {
        text.trim().parse().ok().filter(|it: &Figure| it.abs() <= Figure::whole(most))
    };
    let place = text
        .split_once(',')
        .and_then(|(north, east)| Some([degrees(north, 90)?, degrees(east, 180)?]));
    place.ok_or("give degrees north and east, such as 52.5,13.4")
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
    let section = |Table { text, columns, rows, .. }| {
        format!("{}\n{text}", table_of(&columns, rows)).trim_end().to_owned() + "\n\n"
    };
    let tables: String = report.tables(RESOURCES_PRINTED).into_iter().map(section).collect();
    format!("\n{}\n\n{standings}\n\n{tables}{findings}\n{}", report.heading(), Report::ASSUMPTIONS)
}
