use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use vppflow_domain::envelope::{EnvelopeStatus, Scope};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::input::EnvelopeDocument;
use vppflow_domain::kind::Kind;
use vppflow_domain::market::Market;
use vppflow_domain::proposal::ProposalType;
use vppflow_domain::time::{Date, Month, Timestamp};
use vppflow_files::message::{self, Stamp};
use vppflow_pipeline::body::Body;
use vppflow_pipeline::views::{Audience, Cursor, EnvelopeTrial, InboxItem, Request, Status, View};

use super::Outcome;
use super::query::{Items, Reach, Remote};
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
    /// The resource, for `resource_day`, `resources` and `reliability`
    #[arg(long, value_name = "ID")]
    resource: Option<Id>,
    /// The unit, for `now`
    #[arg(long, value_name = "ID")]
    unit: Option<Token>,
    /// For `units`: only those whose name, or a resource's id, contains this
    #[arg(long, value_name = "TEXT")]
    matching: Option<String>,
    /// The moment, for `now`, `units`, `loadings`, `overview` and `resource_day`
    #[arg(long, value_name = "TIME")]
    at: Option<Timestamp>,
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
    /// For `envelope_trial`: the envelope's file, as `vppflow send` would take it
    #[arg(long, value_name = "FILE")]
    envelope: Option<PathBuf>,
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
        let Self { date: market_date, connection: connection_id, month, owner, envelope, .. } =
            self;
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
            View::ResourceDay if resource_id.is_none() => {
                Err(wrong_usage("`resource_day` needs --resource ID"))
            }
            View::ToolCalls if seq.is_none() => Err(wrong_usage("`tool_calls` needs --seq SEQ")),
            View::EnvelopeTrial if envelope.is_none() => {
                Err(wrong_usage("`envelope_trial` needs --envelope FILE"))
            }
            _ => Ok(()),
        }?;
        let request = Request {
            limit,
            after,
            reversed,
            proposal_id,
            resource_id,
            unit_id: self.unit,
            matching: self.matching,
            at: self.at,
            key: None,
            connection_id,
            market_date,
            seq,
            firing,
            audience,
            report_id,
            month,
            owner,
            envelope: envelope.as_deref().map(read_trial).transpose()?,
        };
        let remote = reach.pool(context, pool).await?;
        let reply = remote.items(view, request).await?;
        if context.out.json {
            context.out.as_json(&reply)?;
        } else {
            let market = async || market_of(&remote).await;
            context.out.line(print::views::text(view, &reply.items, market).await?)?;
            if view == View::Inbox {
                brief_on_plans(context, &remote, &reply).await?;
            }
            reply
                .next
                .iter()
                .try_for_each(|next| context.out.note(format!("More: --after {next}")))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn market_of(remote: &Remote) -> anyhow::Result<Market> {
    let Status { settings, .. } = remote.one(View::Status, Request::default()).await?;
    Ok(settings.market)
}

/// Says of each plan in the inbox why it was made, and what it changes.
async fn brief_on_plans(context: &Context, remote: &Remote, inbox: &Items) -> anyhow::Result<()> {
    let waiting = print::views::typed::<InboxItem>(&inbox.items)?.into_iter();
    let waiting = waiting.map(|it| it.suspension.proposal);
    for plan in waiting.filter(|it| it.proposal_type == ProposalType::DispatchPlan) {
        let named = Request { proposal_id: Some(plan.proposal_id), ..Request::default() };
        let briefing = remote.one(View::Briefings, named).await?;
        if let Some(text) = print::briefing::text(&briefing, &market_of(remote).await?) {
            context.out.line(format!("\n{text}"))?;
        }
    }
    Ok(())
}

fn read_trial(file: &Path) -> anyhow::Result<EnvelopeTrial> {
    let name = || file.display().to_string();
    let json = message::read(file, Kind::Envelope, &Stamp::default())?;
    let json = json.with_context(|| format!("{} is a table. Write it as TOML or JSON.", name()))?;
    let mut body = Body::read(json.as_bytes()).with_context(name)?;
    ["id", "received_at", "signature"].into_iter().for_each(|field| body.discard(field));
    let (EnvelopeDocument { scope, bounds, status, .. }, _) = body.parse().with_context(name)?;
    let Scope { proposal_type, mut timescales, mut products, .. } = scope;
    timescales.retain(|_| status != EnvelopeStatus::Revoked);
    products.take_if(|_| status == EnvelopeStatus::Revoked);
    Ok(EnvelopeTrial { proposal_type, timescales, products, bounds })
}
