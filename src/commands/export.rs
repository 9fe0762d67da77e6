use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;
use clap::Args;
use serde_json::json;
use vppflow_domain::event::{LedgerEntry, LedgerKind};
use vppflow_domain::id::Token;
use vppflow_domain::time::Date;
use vppflow_files::export::{Format, bid};
use vppflow_pipeline::views::{ProposalItem, Request, Status, View};

use super::Outcome;
use super::query::Reach;
use crate::Context;
use crate::print::wrong_usage;

#[derive(Args)]
#[command(after_help = "Example: vppflow export my-pool 2026-03-15 bid.xlsx")]
pub struct Export {
    pool: Token,
    /// The day of delivery
    date: Date,
    /// The file to write, ending in .csv or .xlsx
    file: PathBuf,
    #[command(flatten)]
    reach: Reach,
}

impl Export {
    pub async fn run(self, context: &Context) -> Outcome {
        let Self { pool, date, file, reach } = self;
        let format = Format::of(&file).map_err(|error| wrong_usage(&error.to_string()))?;
        let remote = reach.pool(context, pool).await?;
        let ledger: Vec<LedgerEntry> = remote.typed(View::Ledger, Request::default()).await?;
        let submitted = ledger
            .into_iter()
            .rfind(|it| it.kind == LedgerKind::BidSubmitted && it.market_date == date);
        let submitted = submitted.with_context(|| {
            format!(
                "no bid has been released for {date}. Send a bid_request, or look in the inbox."
            )
        })?;
        let named = Request { proposal_id: Some(submitted.reference), ..Request::default() };
        let ProposalItem { proposal, .. } = remote.one(View::Proposals, named).await?;
        let Status { settings, .. } = remote.one(View::Status, Request::default()).await?;

        let segments =
            &proposal.bid().context("the ledger names a proposal that is no bid")?.segments;
        std::fs::write(&file, bid(&settings.market.day(date), segments, format)?)
            .with_context(|| format!("cannot write {}", file.display()))?;
        context.out.either(
            &json!({"file": file, "proposal_id": proposal.id, "digest": proposal.digest}),
            || {
                format!(
                    "Wrote {} to {}. Its digest is {}.",
                    proposal.id,
                    file.display(),
                    proposal.digest
                )
            },
        )?;
        Ok(ExitCode::SUCCESS)
    }
}
