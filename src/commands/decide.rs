use clap::Args;
use serde_json::json;
use vppflow_domain::digest::Digest;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::input::Verdict;
use vppflow_domain::kind::Kind;
use vppflow_pipeline::views::{InboxItem, ProposalItem, Request, View};

use super::Outcome;
use super::query::{Act, Reach};
use crate::{Context, print};

#[derive(Args)]
#[command(after_help = "`vppflow show POOL inbox` lists what waits.\n\
                        Example: vppflow approve my-pool plan-2026-03-15-21 --by ops-lead")]
pub struct Decide {
    pool: Token,
    proposal: Id,
    /// Why
    #[arg(long)]
    comment: Option<String>,
    /// Decide only if the proposal has this digest
    #[arg(long)]
    digest: Option<Digest>,
    #[command(flatten)]
    act: Act,
    #[command(flatten)]
    reach: Reach,
}

impl Decide {
    pub async fn run(self, context: &Context, verdict: Verdict) -> Outcome {
        let (by, mut body) = self.act.begin(context, Kind::Decision)?;
        let remote = self.reach.pool(context, self.pool).await?;
        let named = Request { proposal_id: Some(self.proposal.clone()), ..Request::default() };
        let ProposalItem { proposal, .. } = remote.one(View::Proposals, named).await?;
        context.out.note(format!("{}: {}", proposal.id, print::events::proposal(&proposal)))?;
        let inbox: Vec<InboxItem> = remote.typed(View::Inbox, Request::default()).await?;
        for item in inbox.iter().filter(|item| item.suspension.proposal.proposal_id == proposal.id)
        {
            item.suspension
                .reasons
                .iter()
                .try_for_each(|why| context.out.note(format!("  {why}")))?;
        }

        body["proposal_id"] = json!(proposal.id);
        body["digest"] = json!(self.digest.unwrap_or(proposal.digest));
        body["decision"] = json!(verdict);
        body["approver"] = json!({"id": by});
        body["comment"] = json!(self.comment);
        remote.send(Kind::Decision, body.to_string().into()).await
    }
}
