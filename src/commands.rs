//! One module for each command.

mod acknowledge;
mod actor;
mod alerts;
mod audit;
mod backtest;
mod backup;
mod bid;
mod close;
mod completions;
mod connector;
mod console;
mod control;
mod decide;
mod demo;
mod dev;
mod export;
mod gateway;
mod inputs;
mod key;
mod local_stop;
mod narrator;
mod plan;
mod prices;
mod query;
mod ready;
mod reconcile;
mod run;
mod scenario;
mod schemas;
mod send;
mod show;
mod skip;
mod statement;
mod status;
mod table_flags;
mod trace;
mod watch;
mod worker;

use std::process::ExitCode;

use clap::Subcommand;
use vppflow_domain::input::{ControlAction, Verdict};

use crate::Context;

/// A command's exit status, or why it failed.
type Outcome = anyhow::Result<ExitCode>;

#[derive(Subcommand)]
pub enum Command {
    /// Play a month through a local server and the workers, and print what happened
    Demo(demo::Demo),
    /// Replay a price history through the pipeline, and print what the bids would have earned
    Backtest(backtest::Backtest),
    /// Run scenario files, in process or on a local server of their own
    Scenario(scenario::Scenario),
    /// Run a local server, a worker and the console until interrupted
    Dev(dev::Dev),
    /// Run a worker, and create the streams if they are absent
    Worker(worker::Worker),
    /// Serve the web console, where people see what waits and decide it
    Console(console::Console),
    /// Command a live pool's units over Modbus TCP, MQTT or HTTP, and report what they do
    Gateway(gateway::Gateway),
    /// Forward alerts to Alertmanager or to a webhook
    Alerts(alerts::Alerts),
    /// Have a language model put reviews and forecasts into words
    Narrator(narrator::Narrator),
    /// Run the pipeline on a file of inputs and queries, with no server
    Run(run::Run),
    /// Publish an input, and wait for its result
    Send(send::Send),
    /// Ask a pool for a day's bid
    Bid(bid::Bid),
    /// Print one of a pool's views
    Show(show::Show),
    /// Print events as they happen
    Watch(watch::Watch),
    /// Approve a proposal in the inbox
    #[command(after_help = "`vppflow show POOL inbox` lists what waits.\n\
        Example: vppflow approve my-pool plan-2026-03-15-7 --by ops-lead")]
    Approve(decide::Decide),
    /// Reject a proposal in the inbox
    #[command(after_help = "`vppflow show POOL inbox` lists what waits.\n\
        Example: vppflow reject my-pool plan-2026-03-15-7 --by ops-lead --comment 'Too deep'")]
    Reject(decide::Decide),
    /// Say that you are dealing with a firing alert
    Acknowledge(acknowledge::Acknowledge),
    /// End the permits of a pool or of some units, give them no more, and wait until each has confirmed
    #[command(
        after_help = "Example: vppflow halt my-pool --by ops-lead --reason 'Substation fault'"
    )]
    Halt(control::Control),
    /// Start a halted pool again, or units that were halted by name
    #[command(
        after_help = "Example: vppflow resume my-pool --by ops-lead --reason 'Fault cleared'"
    )]
    Resume(control::Control),
    /// At a gateway's machine, end its units' permits with no NATS, until the stop is lifted
    LocalStop(local_stop::LocalStop),
    /// Make a key to sign with, or show its public half
    Key(key::Key),
    /// Write a day's released bid as a table, or for Nord Pool or regelleistung.net
    Export(export::Export),
    /// Export a proposal's history as a trace, or import or audit an agent's
    Trace(trace::Trace),
    /// Hold the exchange's statement against the books, and list what differs
    Reconcile(reconcile::Reconcile),
    /// Close a month for good
    Close(close::Close),
    /// Write a month's statements for the owners, as xlsx and CSV
    Statement(statement::Statement),
    /// Report on workers, shards, lag and storage
    Status(status::Status),
    /// Ask one worker whether it is ready, as a health check
    Ready(ready::Ready),
    /// Copy the streams and their archive to a directory, while all goes on
    Backup(backup::Backup),
    /// Put a backup in place of the streams; running workers wait, and then go on from it
    Restore(backup::Restore),
    /// Reject an input that stops every worker that tries it
    Skip(skip::Skip),
    /// Print the stored inputs as lines for `run`
    Inputs(inputs::Inputs),
    /// Verify a pool's journal, and recompute every decision in it
    Audit(audit::Audit),
    /// Read a price file, and say what was understood
    Prices(prices::Prices),
    /// Solve one dispatch problem
    Plan(plan::Plan),
    /// Write the JSON Schemas and the AsyncAPI document
    Schemas(schemas::Schemas),
    /// Print the script that makes a shell complete these commands
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Demo(it) => it.run(context),
            Self::Backtest(it) => it.run(context),
            Self::Scenario(it) => it.run(context),
            Self::Dev(it) => serving(it.run(context)),
            Self::Worker(it) => serving(it.run(context)),
            Self::Console(it) => serving(it.run(context)),
            Self::Gateway(it) => serving(it.run(context)),
            Self::Alerts(it) => serving(it.run(context)),
            Self::Narrator(it) => serving(it.run(context)),
            Self::Run(it) => it.run(),
            Self::Send(it) => asking(it.run(context)),
            Self::Bid(it) => asking(it.run(context)),
            Self::Show(it) => asking(it.run(context)),
            Self::Watch(it) => asking(it.run(context)),
            Self::Approve(it) => asking(it.run(context, Verdict::Approve)),
            Self::Reject(it) => asking(it.run(context, Verdict::Reject)),
            Self::Acknowledge(it) => asking(it.run(context)),
            Self::Halt(it) => asking(it.run(context, ControlAction::Halt)),
            Self::Resume(it) => asking(it.run(context, ControlAction::Resume)),
            Self::LocalStop(it) => serving(it.run(context)),
            Self::Key(it) => it.run(context),
            Self::Export(it) => asking(it.run(context)),
            Self::Trace(it) => asking(it.run(context)),
            Self::Reconcile(it) => asking(it.run(context)),
            Self::Close(it) => asking(it.run(context)),
            Self::Statement(it) => asking(it.run(context)),
            Self::Status(it) => asking(it.run(context)),
            Self::Ready(it) => asking(it.run(context)),
            Self::Backup(it) => serving(it.run(context)),
            Self::Restore(it) => serving(it.run(context)),
            Self::Skip(it) => asking(it.run(context)),
            Self::Inputs(it) => asking(it.run(context)),
            // The connection needs a thread of its own while this one recomputes.
            Self::Audit(it) => serving(it.run(context)),
            Self::Prices(it) => it.run(context),
            Self::Plan(it) => it.run(context),
            Self::Schemas(it) => it.run(context),
            Self::Completions(it) => it.run(context),
        }
    }
}

fn serving(command: impl Future<Output = Outcome>) -> Outcome {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(command);
    // A decision that hangs must not keep a worker that was told to stop.
    runtime.shutdown_background();
    outcome
}

fn asking(command: impl Future<Output = Outcome>) -> Outcome {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(command)
}
