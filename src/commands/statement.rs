use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, ensure};
use clap::Args;
use serde_json::json;
use vppflow_domain::id::Token;
use vppflow_domain::refusal::quoted;
use vppflow_domain::statement::{MonthStatus, MonthSummary, OwnerStatement};
use vppflow_domain::time::Month;
use vppflow_files::export::{Format, MonthStatement, statement};
use vppflow_pipeline::views::{Request, View};

use super::Outcome;
use super::query::{Reach, Remote};
use crate::Context;
use crate::print::{books, listed, wrong_usage};

#[derive(Args)]
#[command(after_help = "Example: vppflow statement my-pool 2026-03")]
pub struct Statement {
    pool: Token,
    /// Such as 2026-03
    month: Month,
    /// A file to write, ending in .xlsx or .csv; give it again for another [default: POOL-MONTH.xlsx and .csv]
    #[arg(long, value_name = "FILE")]
    out: Vec<PathBuf>,
    /// Write this owner's statement alone, without the pool's figures
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    #[command(flatten)]
    reach: Reach,
}

impl Statement {
    pub async fn run(self, context: &Context) -> Outcome {
        let Self { pool, month, mut out, owner, reach } = self;
        if let Some(error) = out.iter().find_map(|file| Format::of(file).err()) {
            return Err(wrong_usage(&error.to_string()));
        }
        let remote = reach.pool(context, pool).await?;
        let (summary, owners) = fetch(&remote, month, owner.clone()).await?;
        let (pool, only_for) = (remote.pool.as_str(), owner.as_deref());
        let of = MonthStatement { pool, summary: &summary, owners: &owners, only_for };
        if out.is_empty() {
            out = ["xlsx", "csv"].map(|it| format!("{}.{it}", of.file_stem()).into()).into();
        }
        for file in &out {
            std::fs::write(file, statement(of, Format::of(file)?)?)
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        context.out.either(&json!({"files": out, "summary": summary}), || {
            let files = listed(out.iter().map(|file| file.display()));
            format!("{}\n\nWrote {files}.", books::statement(&summary, &owners))
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

async fn fetch(
    remote: &Remote,
    month: Month,
    owner: Option<String>,
) -> anyhow::Result<(MonthSummary, Vec<OwnerStatement>)> {
    let request = Request { month: Some(month), owner, ..Request::default() };
    let summary = async || remote.typed::<MonthSummary>(View::Months, request.clone()).await;
    let before = summary().await?.pop().with_context(|| {
        format!(
            "{month} has no statement. `vppflow show {} months` lists those that do.",
            remote.pool
        )
    })?;
    let owners: Vec<OwnerStatement> = remote.typed(View::Statements, request.clone()).await?;
    if let Some(owner) = request.owner.as_deref().filter(|_| owners.is_empty()) {
        anyhow::bail!("{month} has nothing for the owner {}. Check the name.", quoted(owner));
    }
    // The statements come a page at a time, and the pages of an open month may not fit together.
    ensure!(
        before.status == MonthStatus::Closed || summary().await?.pop().as_ref() == Some(&before),
        "something was booked for {month} while it was being read. Run the command again."
    );
    Ok((before, owners))
}
