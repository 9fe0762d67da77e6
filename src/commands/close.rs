use clap::Args;
use serde_json::json;
use vppflow_domain::id::Token;
use vppflow_domain::kind::Kind;
use vppflow_domain::time::Month;

use super::Outcome;
use super::actor::Act;
use super::query::Reach;
use crate::Context;

#[derive(Args)]
#[command(after_help = "Example: vppflow close my-pool 2026-03 --by bookkeeper")]
pub struct Close {
    pool: Token,
    /// Such as 2026-03
    month: Month,
    /// Close it even if days of it are not settled; they then come in a later statement
    #[arg(long)]
    allow_unsettled: bool,
    #[command(flatten)]
    act: Act,
    #[command(flatten)]
    reach: Reach,
}

impl Close {
    pub async fn run(self, context: &Context) -> Outcome {
        let actor = self.act.actor(context)?;
        let remote = self.reach.pool(context, self.pool).await?;
        let by = actor.name(&remote).await?;
        let body = json!({"month": self.month, "allow_unsettled": self.allow_unsettled, "by": by});
        actor.act(&remote, Kind::Closing, body).await
    }
}
