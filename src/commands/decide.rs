use std::io::{IsTerminal, stdin};

use anyhow::ensure;
use clap::Args;
use serde_json::json;
use vppflow_domain::digest::Digest;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::input::Verdict;
use vppflow_domain::kind::Kind;
use vppflow_domain::proposal::ProposalStatus;
use vppflow_pipeline::views::{ProposalItem, Request, Status, View};
use vppflow_views::Briefing;

use super::Outcome;
use super::actor::Act;
use super::query::Reach;
use crate::{Context, print};

#[derive(Args)]
pub struct Decide {
    pool: Token,
    proposal: Id,
    /// Why
    #[arg(long)]
    comment: Option<String>,
    /// Decide only if the proposal has this digest
    #[arg(long)]
    digest: Option<Digest>,
    /// Sign without asking first
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    act: Act,
    #[command(flatten)]
    reach: Reach,
}

impl Decide {
    pub async fn run(self, context: &Context, verdict: Verdict) -> Outcome {
        let actor = self.act.actor(context)?;
        let remote = self.reach.pool(context, self.pool).await?;
        let by = actor.name(&remote).await?;
        let named = || Request { proposal_id: Some(self.proposal.clone()), ..Request::default() };
        let ProposalItem { proposal, .. } = remote.one(View::Proposals, named()).await?;
        let Status { settings, .. } = remote.one(View::Status, Request::default()).await?;
        // What is signed is the digest, so it must be the digest of what is shown.
        ensure!(
            proposal.is_intact(remote.pool.as_str()),
            "{} does not have the digest that it claims. Tell an admin.",
            proposal.id
        );

        let (out, market) = (context.out, &settings.market);
        out.aside(print::proposal::detail(&proposal, market, out.long))?;
        let briefing: Briefing = remote.one(View::Briefings, named()).await?;
        print::briefing::text(&briefing, market).iter().try_for_each(|text| out.aside(text))?;
        let suspension =
            briefing.suspension.filter(|_| briefing.status == ProposalStatus::Suspended);
        for why in suspension.iter().flat_map(|it| &it.data.reasons) {
            out.note(format!("It waits because: {why}"))?;
        }
        if actor.signs() && !self.yes && stdin().is_terminal() {
            eprint!("Sign as {by}? [y/N] ");
            let answer = stdin().lines().next().transpose()?.unwrap_or_default();
            ensure!(matches!(answer.trim(), "y" | "Y" | "yes"), "nothing was signed.");
        }
        let body = json!({
            "proposal_id": proposal.id,
            "digest": self.digest.unwrap_or(proposal.digest),
            "decision": verdict,
            "approver": {"id": by},
            "comment": self.comment,
        });
        let exit = actor.act(&remote, Kind::Decision, body).await?;
        let Briefing { status, authority, .. } = remote.one(View::Briefings, named()).await?;
        ensure!(
            status != ProposalStatus::Superseded || authority.is_some(),
            "{} was out of date, and was not released. Look in the inbox for its successor.",
            proposal.id
        );
        Ok(exit)
    }
}
