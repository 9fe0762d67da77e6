use clap::Args;
use serde_json::json;
use vppflow_domain::id::Token;
use vppflow_domain::input::ControlAction;
use vppflow_domain::kind::Kind;

use super::Outcome;
use super::query::{Act, Reach};
use crate::Context;

#[derive(Args)]
#[command(after_help = "Example: vppflow halt my-pool --by ops-lead --reason 'Substation fault'")]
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
        let (by, mut body) = self.act.begin(context, Kind::Control)?;
        (body["action"], body["by"], body["reason"]) =
            (json!(action), json!(by), json!(self.reason));
        self.reach
            .pool(context, self.pool)
            .await?
            .send(Kind::Control, body.to_string().into())
            .await
    }
}
