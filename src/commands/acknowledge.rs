use clap::Args;
use serde_json::json;
use vppflow_domain::id::Token;
use vppflow_domain::kind::Kind;

use super::Outcome;
use super::actor::Act;
use super::query::Reach;
use crate::Context;

#[derive(Args)]
#[command(after_help = "`vppflow show POOL alerts` lists the keys.\n\
    Example: vppflow acknowledge my-pool my-pool/resource_fault/battery --by ops-lead --note 'On my way'")]
pub struct Acknowledge {
    pool: Token,
    /// The alert's key
    alert: String,
    /// What you are doing about it
    #[arg(long)]
    note: Option<String>,
    #[command(flatten)]
    act: Act,
    #[command(flatten)]
    reach: Reach,
}

impl Acknowledge {
    pub async fn run(self, context: &Context) -> Outcome {
        let actor = self.act.actor(context)?;
        let remote = self.reach.pool(context, self.pool).await?;
        let body = json!({"key": self.alert, "by": actor.name(&remote).await?, "note": self.note});
        actor.act(&remote, Kind::Acknowledgement, body).await
    }
}
