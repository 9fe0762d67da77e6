use clap::Args;
use serde_json::json;
use vppflow_domain::id::Token;
use vppflow_domain::input::ControlAction;
use vppflow_domain::kind::Kind;

use super::Outcome;
use super::actor::Act;
use super::query::Reach;
use crate::Context;

#[derive(Args)]
pub struct Control {
    pool: Token,
    /// Why
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    act: Act,
    #[command(flatten)]
    reach: Reach,
}

impl Control {
    pub async fn run(self, context: &Context, action: ControlAction) -> Outcome {
        let actor = self.act.actor(context)?;
        let remote = self.reach.pool(context, self.pool).await?;
        let body =
            json!({"action": action, "by": actor.name(&remote).await?, "reason": self.reason});
        actor.act(&remote, Kind::Control, body).await
    }
}
