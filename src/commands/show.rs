use std::process::ExitCode;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use vppflow_domain::id::{Id, Token};
use vppflow_pipeline::views::{Audience, Cursor, Request, View};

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
    /// The proposal, for `lineage`, `trace` and `proposals`
    #[arg(long, value_name = "ID")]
    proposal: Option<Id>,
    /// For `cards`: TRADING_DESK, RESOURCE_POOL or OPERATIONS_DASHBOARD
    #[arg(long)]
    audience: Option<Audience>,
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
        let Self { pool, view, proposal: proposal_id, audience, limit, after, reach } = self;
        match view {
            View::Lineage | View::Trace if proposal_id.is_none() => {
                Err(wrong_usage(&format!("`{view}` needs --proposal ID")))
            }
            View::Cards if audience.is_none() => Err(wrong_usage(
                "`cards` needs --audience TRADING_DESK, RESOURCE_POOL or OPERATIONS_DASHBOARD",
            )),
            _ => Ok(()),
        }?;
        let request = Request { limit, after, proposal_id, audience };
        let reply = reach.pool(context, pool).await?.items(view, request).await?;
        if context.out.json {
            context.out.as_json(&reply)?;
        } else {
            context.out.line(print::views::text(view, &reply.items)?)?;
            reply
                .next
                .iter()
                .try_for_each(|next| context.out.note(format!("More: --after {next}")))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
