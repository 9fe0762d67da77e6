use std::collections::BTreeSet;

use clap::Args;
use serde_json::json;
use vppflow_client::HaltPatience;
use vppflow_domain::id::Token;
use vppflow_domain::input::ControlAction;
use vppflow_domain::kind::Kind;

use super::Outcome;
use super::actor::Act;
use super::query::Reach;
use crate::{Context, print};

#[derive(Args)]
pub struct Control {
    pool: Token,
    /// Only this unit; give it once for each. Resuming the whole pool leaves such a unit halted
    #[arg(long = "unit", value_name = "ID")]
    units: Vec<Token>,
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
        let remote = self.reach.pool(context, self.pool).await.map_err(|error| match action {
            ControlAction::Halt if error.is::<vppflow_client::Error>() => {
                error.context("nothing was halted. Without NATS, run `vppflow local-stop` at each gateway's machine")
            }
            _ => error,
        })?;
        let actor = match action {
            ControlAction::Halt => actor.named_for_a_halt(&remote).await?,
            ControlAction::Resume => actor,
        };
        let mut body =
            json!({"action": action, "by": actor.name(&remote).await?, "reason": self.reason});
        if !self.units.is_empty() {
            body["unit_ids"] = json!(BTreeSet::from_iter(&self.units));
        }
        // Only a simulation takes a halt that is not signed, and it has no units to wait for.
        if action == ControlAction::Resume || !actor.signs() {
            return actor.act(&remote, Kind::Control, body).await;
        }

        let id = actor.stamp(Kind::Control, &mut body);
        let body = actor.seal(&remote, Kind::Control, &body.to_string()).await?;
        let mut patience = HaltPatience::for_units(remote.timeout);
        if context.out.json {
            // A program reads the decision's events, and would take their absence for a failure.
            patience.for_the_pool = remote.timeout;
        }
        let report = remote.client.halt(&remote.pool, &id, body, patience).await?;
        Ok(print::halt::report(context.out, &report)?)
    }
}
