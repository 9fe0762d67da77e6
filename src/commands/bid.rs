use clap::Args;
use serde_json::json;
use vppflow_domain::id::Token;
use vppflow_domain::input::BidRequest;
use vppflow_domain::kind::Kind;
use vppflow_domain::product::Product;
use vppflow_domain::time::Date;

use super::Outcome;
use super::actor::Act;
use super::query::Reach;
use crate::Context;

#[derive(Args)]
#[command(after_help = "`vppflow send POOL bid FILE` sends a bid of your own.\n\
    Example: vppflow bid my-pool 2026-03-15 --product FCR")]
pub struct Bid {
    pool: Token,
    /// The day of delivery
    date: Date,
    /// DAY_AHEAD, or one of the market's products, such as IDA1 or FCR
    #[arg(long, default_value = "DAY_AHEAD")]
    product: Product,
    #[command(flatten)]
    act: Act,
    #[command(flatten)]
    reach: Reach,
}

impl Bid {
    pub async fn run(self, context: &Context) -> Outcome {
        let Self { pool, date, product, act, reach } = self;
        let (actor, remote) = (act.actor(context)?, reach.pool(context, pool).await?);
        actor.act(&remote, Kind::BidRequest, json!(BidRequest { market_date: date, product })).await
    }
}
