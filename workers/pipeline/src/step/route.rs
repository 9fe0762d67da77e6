//! Which handler decides which kind.

use serde::de::DeserializeOwned;
use vppflow_domain::draft::Draft;
use vppflow_domain::id::Id;
use vppflow_domain::kind::Kind;
use vppflow_domain::refusal::Refusal;
use {
    vppflow_approval as approval, vppflow_award as award, vppflow_bid as bid,
    vppflow_execution as execution, vppflow_metering as metering,
};

use super::gateway_halt;
use super::spelling::Spelling;
use crate::body::Body;

pub fn route(
    pool: &mut Draft<'_>,
    kind: Kind,
    id: &Id,
    body: Body<'_>,
) -> Result<Vec<String>, Refusal> {
    let spelling = Spelling::of(pool, kind, &body)?;
    let decided = match kind {
        Kind::Pool => hand(pool, body, approval::pool::decide),
        Kind::Resources => hand(pool, body, approval::resources::decide),
        Kind::Envelope => hand(pool, body, |pool, it| approval::envelope::decide(pool, id, it)),
        Kind::Decision => hand(pool, body, approval::decision::decide),
        Kind::Control => hand(pool, body, |pool, it| approval::control::decide(pool, id, it)),
        Kind::GatewayHalt => hand(pool, body.with_text_of("control"), gateway_halt::decide),
        Kind::Tick => hand(pool, body, approval::tick::decide),
        Kind::Narration => hand(pool, body, approval::narration::decide),
        Kind::Contract => hand(pool, body, |pool, it| bid::contract::decide(pool, id, it)),
        Kind::Prices => hand(pool, body, bid::prices::decide),
        Kind::SituationRequest => hand(pool, body, bid::situation_request::decide),
        Kind::BidRequest => hand(pool, body, bid::bid_request::decide),
        Kind::Bid => hand(pool, body.with_text_of("evidence"), bid::bid::decide),
        Kind::Award => hand(pool, body, |pool, it| award::award::decide(pool, id, it)),
        Kind::Availability => hand(pool, body, award::availability::decide),
        Kind::Receipt => hand(pool, body, execution::receipt::decide),
        Kind::Execution => hand(pool, body, execution::execution::decide),
        Kind::Simulate => hand(pool, body, execution::simulate::decide),
        Kind::Metering => hand(pool, body, metering::metering::decide),
        Kind::SiteReadings => hand(pool, body, metering::site_readings::decide),
        Kind::Adjustment => hand(pool, body, |pool, it| metering::adjustment::decide(pool, id, it)),
        Kind::Closing => hand(pool, body, metering::closing::decide),
    };
    decided.map_err(|refusal| spelling.apply_to(refusal))
}

fn hand<T: DeserializeOwned>(
    pool: &mut Draft<'_>,
    body: Body<'_>,
    decide: impl FnOnce(&mut Draft<'_>, T) -> Result<(), Refusal>,
) -> Result<Vec<String>, Refusal> {
    let (input, ignored_fields) = body.parse()?;
    decide(pool, input).map(|()| ignored_fields)
}
