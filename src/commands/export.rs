use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;
use clap::{Args, ValueEnum};
use serde_json::json;
use vppflow_domain::event::{LedgerEntry, LedgerKind};
use vppflow_domain::id::Token;
use vppflow_domain::product::Product;
use vppflow_domain::time::Date;
use vppflow_files::export::{self, Format, NordPoolAccount, ReleasedBid};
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
    /// The file to write: .csv or .xlsx for a table, and .json for an operator
    file: PathBuf,
    /// DAY_AHEAD, or one of the market's products, such as IDA1 or FCR
    #[arg(long, default_value = "DAY_AHEAD")]
    product: Product,
    /// Whose format to write
    #[arg(long, default_value = "table")]
    format: Layout,
    /// Nord Pool's code of the area, such as AMP or NL; or 50Hertz, Amprion, TenneT or TransnetBW
    #[arg(long)]
    area: Option<String>,
    /// For Nord Pool: your portfolio's name
    #[arg(long, value_name = "NAME")]
    portfolio: Option<String>,
    /// For Nord Pool: the auction, as `GET /auctions/{id}` gave it
    #[arg(long, value_name = "FILE")]
    auction: Option<PathBuf>,
    #[command(flatten)]
    reach: Reach,
}

#[derive(Clone, Copy, ValueEnum)]
enum Layout {
    Table,
    NordPool,
    Regelleistung,
}

/// A layout, with all that it needs.
enum Target<'a> {
    Table(Format),
    NordPool(NordPoolAccount<'a>),
    Regelleistung { area: &'a str },
}

impl Export {
    pub async fn run(self, context: &Context) -> Outcome {
        let Self { pool, date, file, product, format, area, portfolio, auction, reach } = self;
        let is_json = file.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
        let target = match (format, &area, &portfolio, &auction) {
            (Layout::Table, None, None, None) if !is_json => {
                Format::of(&file).map(Target::Table).map_err(|error| error.to_string())
            }
            (Layout::Table, ..) => Err("a table is a .csv or .xlsx file, and needs no --area, \
                --portfolio or --auction. For JSON, give --format nord-pool or regelleistung"
                .into()),
            _ if !is_json => {
                Err("an operator's format is JSON: give a name that ends in .json".into())
            }
            (Layout::NordPool, Some(area), Some(portfolio), Some(auction)) => {
                Ok(Target::NordPool(NordPoolAccount { portfolio, area, auction }))
            }
            (Layout::NordPool, ..) => {
                Err("nord-pool needs --area, --portfolio and --auction".into())
            }
            (Layout::Regelleistung, Some(area), None, None) => Ok(Target::Regelleistung { area }),
            (Layout::Regelleistung, ..) => {
                Err("regelleistung needs --area, and no --portfolio or --auction".into())
            }
        };
        let target = target.map_err(|cause| wrong_usage(&cause))?;
        let remote = reach.pool(context, pool).await?;
        let Status { settings, .. } = remote.one(View::Status, Request::default()).await?;
        settings.market.find_auction(&product, date, "--product")?;
        let ledger: Vec<LedgerEntry> = remote.typed(View::Ledger, Request::default()).await?;
        let submitted = ledger.into_iter().rfind(|it| {
            it.kind == LedgerKind::BidSubmitted && it.market_date == date && it.product == product
        });
        let submitted = submitted.with_context(|| {
            format!(
                "no bid has been released for {date} in {product}. Ask for one with `vppflow bid`, \
                 or look in the inbox."
            )
        })?;
        let named = Request { proposal_id: Some(submitted.reference), ..Request::default() };
        let ProposalItem { proposal, .. } = remote.one(View::Proposals, named).await?;

        let bid = ReleasedBid::of(&proposal, &settings.market)
            .context("the ledger names a proposal that is no bid")?;
        let bytes = match target {
            Target::Table(format) => bid.table(format),
            Target::NordPool(account) => export::curve_order(&bid, account),
            Target::Regelleistung { area } => export::capacity_bids(&bid, area),
        };
        std::fs::write(&file, bytes?)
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
