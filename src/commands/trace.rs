use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, anyhow};
use clap::{Args, Subcommand};
use serde_json::json;
use vppflow_domain::evidence::Requirements;
use vppflow_domain::id::{Id, Token};
use vppflow_pipeline::views::{LineageItem, Request, Status, View};
use vppflow_sim::script;
use vppflow_state::EVIDENCE_AUDIT;
use vppflow_trace::Naming;

use super::Outcome;
use super::query::{Reach, pages};
use crate::Context;
use crate::print::{self, wrong_usage};

#[derive(Args)]
#[command(after_help = "Example: vppflow trace audit examples/traces/native.jsonl --pool my-pool")]
pub struct Trace {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Print a proposal's history as a canonical trace
    #[command(after_help = "Example: vppflow trace export my-pool plan-2026-03-15-7 > plan.jsonl")]
    Export(Export),
    /// Print an agent's trace as a canonical trace
    #[command(after_help = "Example: vppflow trace import examples/traces/native.jsonl")]
    Import(Given),
    /// Hold a trace's claim against what the trace shows
    #[command(
        after_help = "The exit status is 1 if a bid with this evidence would go to a person.\n\
        Example: vppflow trace audit run.jsonl --artifact /desk/bid.json --verifier ./check.sh"
    )]
    Audit(Audit),
}

#[derive(Args)]
struct Export {
    pool: Token,
    proposal: Id,
    /// Print the trace that came with this bid instead
    #[arg(long)]
    evidence: bool,
    /// Play these lines for `run`, and ask no server; - is standard input
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    #[command(flatten)]
    reach: Reach,
}

#[derive(Args)]
struct Given {
    /// A native, typed or canonical trace, or a NeMo trajectory; - is standard input
    file: PathBuf,
    /// The run's id [default: the trace's own]
    #[arg(long, value_name = "ID")]
    run_id: Option<Id>,
    /// The revision of the agent's runtime [default: the trace's own]
    #[arg(long, value_name = "REVISION")]
    runtime_revision: Option<String>,
}

#[derive(Args)]
struct Audit {
    #[command(flatten)]
    given: Given,
    /// A path that must have been written; give the flag for each
    #[arg(long, value_name = "PATH")]
    artifact: Vec<String>,
    /// A command that verifies the work; give the flag for each
    #[arg(long, value_name = "COMMAND")]
    verifier: Vec<String>,
    /// Whether a verifier must have passed [default: true, if there is a --verifier]
    #[arg(long, value_name = "BOOL")]
    verifier_required: Option<bool>,
    /// Take those three from this pool's `policy.evidence`
    #[arg(long, conflicts_with_all = ["artifact", "verifier", "verifier_required"])]
    pool: Option<Token>,
    /// Whether the run used up its rounds [default: as the trace says]
    #[arg(long, value_name = "BOOL")]
    exhausted: Option<bool>,
    #[command(flatten)]
    reach: Reach,
}

impl Trace {
    pub async fn run(self, context: &Context) -> Outcome {
        match self.action {
            Action::Export(it) => it.run(context).await,
            Action::Import(it) => write(context, &it.read()?),
            Action::Audit(it) => it.run(context).await,
        }
    }
}

impl Export {
    async fn run(self, context: &Context) -> Outcome {
        let Self { pool, proposal, evidence, from, reach } = self;
        let view = if evidence { View::Lineage } else { View::Trace };
        let request = Request { proposal_id: Some(proposal.clone()), ..Request::default() };
        let reply = match from {
            None => reach.pool(context, pool).await?.items(view, request).await?,
            Some(file) => {
                let pipeline = script::replay(vppflow_files::open_lines(&file)?)??;
                let ask = |body: Vec<u8>| pipeline.query(pool.as_str(), &view.to_string(), &body);
                pages(request, async |body| Ok(ask(body))).await?
            }
        };
        let lines = reply.items.iter().map(|item| item.get());
        let text = if evidence {
            let calls = lines.map(serde_json::from_str).collect::<Result<Vec<LineageItem>, _>>()?;
            let audit = calls.iter().find(|call| call.tool == EVIDENCE_AUDIT);
            let trace = audit.and_then(|call| call.inputs["trace"].as_str());
            trace.with_context(|| format!("{proposal} came with no evidence."))?.to_owned()
        } else {
            lines.collect::<Vec<_>>().join("\n")
        };
        write(context, &vppflow_trace::decode(&text, &Naming::default())?)
    }
}

impl Given {
    fn read(self) -> anyhow::Result<vppflow_trace::Trace> {
        let Self { file, run_id, runtime_revision } = self;
        let name =
            if file == Path::new("-") { "standard input".into() } else { file.to_string_lossy() };
        vppflow_trace::decode(
            &vppflow_files::read_long_text(&file)?,
            &Naming { run_id, runtime_revision },
        )
        .map_err(|error| anyhow!("{name} is no trace: {}.", print::plain(&error.to_string())))
    }
}

impl Audit {
    async fn run(self, context: &Context) -> Outcome {
        let trace = self.given.read()?;
        let required = match self.pool {
            Some(pool) => {
                let remote = self.reach.pool(context, pool).await?;
                let Status { settings, .. } = remote.one(View::Status, Request::default()).await?;
                settings.policy.evidence
            }
            None => {
                let given = Requirements {
                    required_artifacts: self.artifact,
                    verifier_required: self.verifier_required,
                    verifier_commands: self.verifier,
                };
                given.check("evidence").map_err(|refusal| wrong_usage(&refusal.message))?;
                (given != Requirements::default()).then_some(given)
            }
        };
        let is_required = required.is_some();
        let audit = vppflow_trace::audit(&trace, &required.unwrap_or_default(), self.exhausted);
        let doubts = vppflow_safety::doubts(&audit, is_required);
        let reasons: Vec<_> = doubts.into_iter().map(|doubt| doubt.in_english()).collect();
        let mut report = json!(audit);
        report["reasons"] = json!(reasons);
        context.out.either(&report, || {
            let reasons = reasons.iter().map(|reason| format!("\n{}", print::plain(reason)));
            format!("{}{}", print::evidence::audit(&audit), reasons.collect::<String>())
        })?;
        Ok(if reasons.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// The trace alone goes to standard output, so that it can be piped.
fn write(context: &Context, trace: &vppflow_trace::Trace) -> Outcome {
    context.out.stream(trace.to_string().trim_end())?;
    let gaps = trace.summary().observation_gaps;
    if !gaps.is_empty() {
        eprintln!("The trace has gaps: {}.", print::plain(&print::listed(gaps)));
    }
    Ok(ExitCode::SUCCESS)
}
