use std::process::ExitCode;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::time::{Date, Month};
use vppflow_pipeline::views::{Audience, Cursor, Request, Status, View};

use super::Outcome;
use super::query::Reach;
use crate::Context;
use crate::print::{self, wrong_usage};

#[derive(Args)]
#[command(after_help = "Example: vppflow show my-pool inbox")]
pub struct Show {
    pool: Token,
    #[arg(value_parser = PossibleValuesParser::new(View::ALL.map(|view| view.to_string())).try_map(|name| name.parse::<View>()))]
    view: View,
    /// The proposal, for `lineage`, `trace`, `proposals` and `briefings`
    #[arg(long, value_name = "ID")]
    proposal: Option<Id>,
    /// The resource, for `reliability`
    #[arg(long, value_name = "ID")]
    resource: Option<Id>,
    /// For `connections`: that one, and those above it
    #[arg(long, value_name = "ID")]
    connection: Option<Id>,
    /// The date, for `day`, `power_forecasts`, `settlements` and `baselines`
    #[arg(long)]
    date: Option<Date>,
    /// The event, for `events` and `tool_calls`
    #[arg(long)]
    seq: Option<u64>,
    /// For `alerts`: only those that are firing
    #[arg(long)]
    firing: bool,
    /// Start from the end
    #[arg(long)]
    reversed: bool,
    /// For `cards`: TRADING_DESK, RESOURCE_POOL or OPERATIONS_DASHBOARD
    #[arg(long)]
    audience: Option<Audience>,
    /// The one report, for `reports`
    #[arg(long, value_name = "ID")]
    report: Option<Id>,
    /// The one month, for `settlements`, `baselines`, `months` and `statements`
    #[arg(long)]
    month: Option<Month>,
    /// The one owner, for `statements`
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    /// Show at most this many items [default: all]
    #[arg(long, value_name = "COUNT")]
    limit: Option<usize>,
    /// Go on from where --limit stopped
    #[arg(long, value_name = "NEXT")]
    after: Option<Cursor>,
    #[command(flatten)]
    reach: Reach,
}

impl Show {
    pub async fn run(self, context: &Context) -> Outcome {
        let Self { pool, view, audience, limit, after, reversed, seq, firing, reach, .. } = self;
        let Self { proposal: proposal_id, resource: resource_id, report: report_id, .. } = self;
        let Self { date: market_date, connection: connection_id, month, owner, .. } = self;
        match view {
            View::Lineage | View::Trace if proposal_id.is_none() => {
                Err(wrong_usage(&format!("`{view}` needs --proposal ID")))
            }
            View::Cards if audience.is_none() => Err(wrong_usage(
                "`cards` needs --audience TRADING_DESK, RESOURCE_POOL or OPERATIONS_DASHBOARD",
            )),
            View::Day | View::PowerForecasts if market_date.is_none() => {
                Err(wrong_usage(&format!("`{view}` needs --date DATE")))
            }
            View::ToolCalls if seq.is_none() => Err(wrong_usage("`tool_calls` needs --seq SEQ")),
            _ => Ok(()),
        }?;
        let request = Request {
            limit,
            after,
            reversed,
            proposal_id,
            resource_id,
            connection_id,
            market_date,
            seq,
            firing,
            audience,
            report_id,
            month,
            owner,
        };
        let remote = reach.pool(context, pool).await?;
        let reply = remote.items(view, request).await?;
        if context.out.json {
            context.out.as_json(&reply)?;
        } else {
            let text = if view == View::Settlements && !reply.items.is_empty() {
                let Status { settings, .. } = remote.one(View::Status, Request::default()).await?;
                print::books::settlements(
                    &print::views::typed(&reply.items)?,
                    Some(&settings.market),
                )
            } else {
                print::views::text(view, &reply.items)?
            };
            context.out.line(text)?;
            reply
                .next
                .iter()
                .try_for_each(|next| context.out.note(format!("More: --after {next}")))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
