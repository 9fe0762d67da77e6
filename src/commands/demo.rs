mod live;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, ensure};
use clap::Args;
use serde::Serialize;
use vppflow_client::Connection;
use vppflow_domain::market::{Market, Profile};
use vppflow_pipeline::InProcess;
use vppflow_runtime::local::find_server;
use vppflow_sim::demo::{self, Gate, Period, Report};
use vppflow_sim::history::PriceHistory;
use vppflow_sim::link::LocalPlant;

use super::table_flags::TableFlags;
use super::{Outcome, console, serving, worker};
use crate::Context;
use crate::print::{grouped, table, wrong_usage};
use crate::settings::{ConsoleSettings, ProgramSettings};

#[derive(Args)]
#[command(after_help = "Example: vppflow demo --prices may.xlsx")]
pub struct Demo {
    /// Play the first month of this price file [default: a made-up month]
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,
    /// hubei, shandong, shanxi, guangdong, de-lu or nl [default: the one that the file points to].
    /// Without a file, de-lu plays a made-up month with reserve and the intraday auctions
    #[arg(long)]
    market: Option<Profile>,
    /// Use no server, even if there is one
    #[arg(long)]
    in_process: bool,
    /// Keep every input there, as lines for `vppflow run`
    #[arg(long, value_name = "FILE")]
    save_inputs: Option<PathBuf>,
    /// Then serve the console until interrupted, with something in the inbox
    #[arg(long, conflicts_with = "in_process")]
    serve: bool,
    /// Instead, run a live pool on simulated Modbus and MQTT devices until interrupted, and trip one
    #[arg(long, conflicts_with_all = ["prices", "market", "in_process", "save_inputs", "serve"])]
    live: bool,
    #[command(flatten)]
    console: ConsoleSettings,
    #[command(flatten)]
    program: ProgramSettings,
    #[command(flatten)]
    table: TableFlags,
}

#[derive(Serialize)]
struct Printed<'a> {
    /// `nats` or `in_process`.
    ran_on: &'a str,
    notes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    console: Option<&'a str>,
    #[serde(flatten)]
    report: &'a Report,
}

impl Demo {
    pub fn run(self, context @ Context { out, settings }: &Context) -> Outcome {
        if self.live {
            return live::run(context, self.program, self.console);
        }
        let history = match (&self.prices, self.market) {
            (Some(path), market) => {
                PriceHistory::read(path, &self.table.options(market.map(Market::from)))?
            }
            (None, None | Some(Profile::Hubei)) => PriceHistory::synthetic(),
            (None, Some(Profile::DeLu)) => PriceHistory::synthetic_german(),
            (None, Some(other)) => {
                let cause = format!(
                    "Only hubei and de-lu have a made-up month. Give {other} its --prices."
                );
                return Err(wrong_usage(&cause));
            }
        };
        history.notes.iter().try_for_each(|note| out.note(note))?;
        let days = history.days.len().min(demo::DAYS);
        let s = if days == 1 { "" } else { "s" };
        let playing = format!("\nPlaying {days} day{s} of the {} market", history.market.profile);

        let named = settings.under(self.program)?.nats_server;
        let server = if self.in_process { None } else { find_server(named.as_deref())? };
        ensure!(
            server.is_some() || !self.serve,
            "--serve needs a nats-server, and none was found. Install 2.12.8 or later on PATH, or \
             name it in VPPFLOW_NATS_SERVER; in a checkout, `make console` sees to that."
        );
        let console = self.serve.then(|| console::bind(context, self.console)).transpose()?;
        let page = console.as_ref().map(vppflow_console::Console::url);
        let program = std::env::current_exe()?;
        let mut plant = server.map(|server| LocalPlant::start(&server, &program)).transpose()?;
        let (ran_on, report) = if let Some(plant) = &mut plant {
            out.aside(format!(
                "{playing} through nats-server and {} worker processes.",
                plant.workers()
            ))?;
            let play = if self.serve { demo::play_and_leave_open } else { demo::play };
            ("nats", play(plant, &history)?)
        } else {
            let why = if self.in_process { "" } else { ": no nats-server was found" };
            out.aside(format!("{playing} in process{why}."))?;
            ("in_process", demo::play(&mut InProcess::default(), &history)?)
        };

        if let Some(path) = &self.save_inputs {
            std::fs::write(path, report.inputs.join("\n") + "\n")
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        let printed =
            Printed { ran_on, notes: &history.notes, console: page.as_deref(), report: &report };
        let Some(((console, page), plant)) = console.zip(page.as_ref()).zip(plant.as_ref()) else {
            out.either(&printed, || text(&report))?;
            return Ok(ExitCode::SUCCESS);
        };
        serving(async {
            let stop = worker::stop_asked(false)?;
            let served = console::connect(console, Connection::to(plant.url())).await?;
            out.either(&printed, || {
                let month = text(&report);
                format!("{month}\n\nSomething waits for you at {page}. Ctrl-C ends the demo.")
            })?;
            console::until(stop, served).await
        })
    }
}

fn text(report: &Report) -> String {
    let story = report.story.iter().map(|moment| format!("{}  {}\n", moment.date, moment.text));
    let row = |name: String, it: Period| {
        [
            name,
            grouped(it.awarded_mwh.rounded_to(1)),
            grouped(it.metered_mwh.rounded_to(1)),
            it.deviation_pct.map(|pct| format!("{}%", pct.rounded_to(1))).unwrap_or_default(),
            it.released_alone.to_string(),
            it.released_by_people.to_string(),
            grouped(it.settlement),
        ]
    };
    let weeks = report.weeks().map(|week| row(week.from.to_string(), week));
    let settled = format!("Settled\n{}", report.currency);
    let header = [
        "Week\nfrom",
        "Awarded\nMWh",
        "Metered\nMWh",
        "Worst\ndeviation",
        "Released\nalone",
        "Released by\na person",
        &settled,
    ];
    let figures = table(header, weeks.chain([row("Total".into(), report.total)]));
    format!("\n{}\n{}{figures}", story.collect::<String>(), timetable(report))
}

fn timetable(Report { timetable, currency, .. }: &Report) -> String {
    let Some(first) = timetable.first() else { return String::new() };
    let row = |it: &Gate| {
        let gate = format!("{} {}", it.closes_on, it.closes_at);
        let incomes = [it.income, it.income_of_the_month].map(|it| grouped(it.rounded_to(0)));
        let [day, month] = incomes;
        [gate, it.product.to_string(), it.result.clone(), day, month]
    };
    let (day, month) = (format!("That day\n{currency}"), format!("The month\n{currency}"));
    let result = format!("For {}", first.market_date);
    table(["Gate", "Product", &result, &day, &month], timetable.iter().map(row)) + "\n\n"
}
